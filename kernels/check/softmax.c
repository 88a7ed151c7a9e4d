#include "kernels/check/check.h"

static const float SCALE = 0.25f;

/* Scores near `middle` = 200 overflow exp() in FP32 unless the largest is taken off first. */
static void check_softmax(struct check *check, int rows, int columns, double middle)
{
    struct floats scores = check_input(check, (size_t)rows * columns, middle - 8, middle + 8);
    struct floats losses = check_input(check, rows, 0, 1);
    struct indices targets = check_indices(check, rows, columns);
    op_softmax_loss(
        check_device(check),
        &(struct softmax_loss){scores.device, targets.device, losses.device, rows, columns, SCALE});
    for (int i = 0; i < rows; i++) {
        double *row = scores.expected + (size_t)i * columns, sum = 0;
        for (int j = 0; j < columns; j++)
            sum += exp(row[j]);
        losses.expected[i] += log(sum) - row[targets.host[i]];
        for (int j = 0; j < columns; j++)
            row[j] = SCALE * (exp(row[j]) / sum - (j == targets.host[i]));
    }
    check_compare(check, "scores", scores, CHECK_FP32);
    check_compare(check, "losses", losses, CHECK_FP32);
}

void check_softmax_loss(struct check *check)
{
    check_softmax(check, 5, 7, -200);
    check_softmax(check, check_size(check, 4, 300), 701, 200);
    check_softmax(check, check_size(check, 2, 40), check_size(check, 9001, 40943), 0);
}

void check_soft_target_loss(struct check *check)
{
    int rows = check_size(check, 11, 1025), columns = 230;
    struct floats scores = check_input(check, (size_t)rows * columns, 192, 208);
    struct floats targets = check_input(check, (size_t)rows * columns, 0, 0.02);
    struct floats losses = check_input(check, rows, 0, 1);
    op_soft_target_loss(check_device(check),
                        &(struct soft_target_loss){scores.device, targets.device, losses.device,
                                                   rows, columns, SCALE});
    for (int i = 0; i < rows; i++) {
        const float *target = targets.host + (size_t)i * columns;
        double *row = scores.expected + (size_t)i * columns, sum = 0, weight = 0;
        for (int j = 0; j < columns; j++) {
            sum += exp(row[j]);
            weight += target[j];
        }
        for (int j = 0; j < columns; j++) {
            losses.expected[i] += target[j] * (log(sum) - row[j]);
            row[j] = SCALE * (weight * exp(row[j]) / sum - target[j]);
        }
    }
    check_compare(check, "scores", scores, CHECK_FP32);
    check_compare(check, "losses", losses, CHECK_FP32);
}

void check_sampled_softmax_loss(struct check *check)
{
    enum {
        TABLE_ROWS = 23,
        WIDTH = 50,
        COLUMNS = 75
    };
    const float offset = 1.5f;
    int rows = check_size(check, 13, 1025);
    struct floats scores = check_input(check, (size_t)rows * COLUMNS, -6, 2);
    struct floats queries = check_input(check, (size_t)rows * WIDTH, -2, 2);
    struct floats table = check_input(check, (size_t)TABLE_ROWS * WIDTH, -1, 1);
    struct floats d_targets = check_output(check, rows), losses = check_input(check, rows, 0, 1);
    struct indices targets = check_indices(check, rows, TABLE_ROWS);
    struct indices samples = check_indices(check, COLUMNS, TABLE_ROWS);
    op_sampled_softmax_loss(
        check_device(check),
        &(struct sampled_softmax_loss){scores.device, queries.device, table.device, targets.device,
                                       samples.device, d_targets.device, losses.device, rows,
                                       COLUMNS, WIDTH, offset, SCALE});
    for (int i = 0; i < rows; i++) {
        double *row = scores.expected + (size_t)i * COLUMNS, target = 0;
        for (int j = 0; j < WIDTH; j++)
            target += (double)queries.host[i * WIDTH + j] * table.host[targets.host[i] * WIDTH + j];
        double sum = exp(target);
        for (int j = 0; j < COLUMNS; j++) {
            row[j] = samples.host[j] == targets.host[i] ? 0 : exp(row[j] + offset);
            sum += row[j];
        }
        for (int j = 0; j < COLUMNS; j++)
            row[j] *= SCALE / sum;
        d_targets.expected[i] = SCALE * (exp(target) / sum - 1);
        losses.expected[i] += log(sum) - target;
    }
    check_compare(check, "scores", scores, CHECK_FP32);
    check_compare(check, "d_targets", d_targets, CHECK_FP32);
    check_compare(check, "losses", losses, CHECK_FP32);
}

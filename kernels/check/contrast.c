#include "kernels/check/check.h"

static const float SCALE = 0.25f;
/* Each score's gradient is rounded to 8 bits. */
static const double BF16_TOLERANCE = 1.0 / 256;

/*
 * Quarters, whose products sum exactly in any order, so that a score rounds to BF16 here as it does
 * on the device. For BF16 each is made a little smaller, which rounding undoes and cutting off does
 * not. `expected` holds the factors as the device multiplies them.
 */
static struct floats random_factor(struct check *check, size_t count, double largest, bool bf16)
{
    struct floats factor = check_input(check, count, -largest, largest);
    for (size_t i = 0; i < count; i++)
        factor.host[i] = rintf(4 * factor.host[i]) / 4 * (bf16 ? 1 - 0x1p-11f : 1);
    check_update(check, factor);
    for (size_t i = 0; i < count; i++)
        factor.expected[i] = check_round(factor.expected[i], BF16_BITS);
    return factor;
}

static void check_shape(struct check *check, struct contrast op)
{
    size_t rows = op.table_rows, width = op.width;
    struct floats queries = random_factor(check, op.count * width, 0.5, op.bf16);
    struct floats table = random_factor(check, rows * width, 1, op.bf16);
    struct floats losses = check_input(check, op.count, 0, 1);
    struct floats d_queries = check_output(check, queries.count);
    struct floats d_table = check_output(check, table.count);
    struct indices targets = check_indices(check, op.count, op.table_rows);
    op.queries = queries.device;
    op.table = table.device;
    op.targets = targets.device;
    op.losses = losses.device;
    op.d_queries = d_queries.device;
    op.d_table = d_table.device;
    op.scale = SCALE;
    op.scratch = check_output(check, contrast_scratch_bytes(&op) / sizeof(float)).device;
    op_contrast(check_device(check), &op);

    bool rounds_scores = op.bf16 && device_kind(check_device(check)) == DEVICE_CUDA;
    double *scores = check_host_memory(check, rows, sizeof *scores);
    for (size_t i = 0; i < (size_t)op.count; i++) {
        const double *query = queries.expected + i * width;
        double sum = 0;
        for (size_t row = 0; row < rows; row++) {
            double score = 0;
            for (size_t j = 0; j < width; j++)
                score += query[j] * table.expected[row * width + j];
            scores[row] = rounds_scores ? check_round(score, BF16_BITS) : score;
            sum += exp(scores[row]);
        }
        losses.expected[i] += log(sum) - scores[targets.host[i]];
        for (size_t row = 0; row < rows; row++) {
            double d_score = SCALE * (exp(scores[row]) / sum - (row == (size_t)targets.host[i]));
            for (size_t j = 0; j < width; j++) {
                d_queries.expected[i * width + j] += d_score * table.expected[row * width + j];
                d_table.expected[row * width + j] += d_score * query[j];
            }
        }
    }
    check_compare(check, "losses", losses, CHECK_FP32);
    check_compare(check, "d_queries", d_queries, op.bf16 ? 2 * BF16_TOLERANCE : CHECK_FP32);
    check_compare(check, "d_table", d_table, op.bf16 ? 2 * BF16_TOLERANCE : CHECK_FP32);
}

void check_contrast(struct check *check)
{
    int many = check_size(check, 21, 301);
    for (int bf16 = 0; bf16 <= device_has_bf16(check_device(check)); bf16++) {
        check_shape(
            check,
            (struct contrast){.count = 5, .table_rows = 3, .width = 2, .at_once = 5, .bf16 = bf16});
        check_shape(
            check,
            (struct contrast){
                .count = many, .table_rows = 135, .width = 50, .at_once = many / 2, .bf16 = bf16});
        check_shape(check, (struct contrast){.count = check_size(check, 2, 9),
                                             .table_rows = check_size(check, 20500, 50001),
                                             .width = check_size(check, 8, 200),
                                             .at_once = 9,
                                             .bf16 = bf16});
    }
}

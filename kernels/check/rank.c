#include "kernels/check/check.h"

void check_filtered_rank(struct check *check)
{
    int rows = check_size(check, 6, 200), columns = check_size(check, 1301, 5003);
    struct floats scores = check_input(check, (size_t)rows * columns, 0, 50);
    struct floats ranks = check_output(check, rows);
    struct indices targets = check_indices(check, rows, columns);
    for (size_t i = 0; i < scores.count; i++)
        scores.host[i] = floorf(scores.host[i]); /* many ties */
    scores.host[targets.host[0]] = NAN;
    check_update(check, scores);

    int32_t *answers = check_host_memory(check, scores.count, sizeof *answers);
    int32_t *starts = check_host_memory(check, rows + 1, sizeof *starts);
    for (int i = 0; i < rows; i++) {
        const float *row = scores.host + (size_t)i * columns;
        float target = row[targets.host[i]];
        starts[i + 1] = starts[i];
        ranks.expected[i] = 1;
        for (int j = 0; j < columns; j++)
            if (j == targets.host[i] || check_uniform(check) < 0.3)
                answers[starts[i + 1]++] = j;
            else if (row[j] >= target || isnan(target))
                ranks.expected[i]++;
    }
    int32_t *begins = check_device_copy(check, starts, rows + 1, sizeof *starts);
    op_filtered_rank(
        check_device(check),
        &(struct filtered_rank){scores.device, targets.device,
                                check_device_copy(check, answers, starts[rows], sizeof *answers),
                                begins, begins + 1, ranks.device, rows, columns});
    check_compare(check, "ranks", ranks, 0);
}

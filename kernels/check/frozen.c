#include "kernels/check/check.h"

static const float levels[16] = NF4_LEVELS;

/* Random bits in a format, and the numbers that they stand for. */
struct known {
    struct frozen matrix;
    size_t count;
    double *numbers;
};

/* A sign, one of the four exponents below 1, and random bits of fraction. */
static uint32_t random_float(struct check *check, int exponent_bits, int fraction_bits,
                             double *number)
{
    uint32_t sign = check_uniform(check) < 0.5;
    uint32_t fraction = (uint32_t)ldexp(check_uniform(check), fraction_bits);
    int exponent = -1 - (int)(check_uniform(check) * 4), bias = (1 << (exponent_bits - 1)) - 1;
    *number = ldexp(1 + ldexp(fraction, -fraction_bits), exponent) * (sign ? -1 : 1);
    return (sign << exponent_bits | (exponent + bias)) << fraction_bits | fraction;
}

static struct known random_matrix_of(struct check *check, enum frozen_format format, int rows,
                                     int columns)
{
    struct known known = {.matrix = {format, rows, .columns = columns}};
    known.count = (size_t)known.matrix.rows * known.matrix.columns;
    known.numbers = check_host_memory(check, known.count, sizeof(double));
    struct floats scales = check_input(check, known.count / NF4_BLOCK, 0.5, 1);
    void *bits = check_host_memory(check, known.count, sizeof(float));
    for (size_t i = 0; i < known.count; i++) {
        double *number = &known.numbers[i];
        if (format == FROZEN_F32) {
            ((uint32_t *)bits)[i] = random_float(check, 8, 23, number);
        } else if (format == FROZEN_NF4) {
            int code = (int)(check_uniform(check) * 16);
            ((uint8_t *)bits)[i / 2] |= code << i % 2 * 4;
            *number = levels[code] * scales.host[i / NF4_BLOCK];
        } else {
            ((uint16_t *)bits)[i] = format == FROZEN_F16 ? random_float(check, 5, 10, number)
                                                         : random_float(check, 8, 7, number);
        }
    }
    known.matrix.values = check_device_copy(check, bits, frozen_bytes(format, known.count), 1);
    known.matrix.scales = scales.device;
    return known;
}

static struct known random_matrix(struct check *check, enum frozen_format format)
{
    return random_matrix_of(check, format, check_size(check, 24, 520), check_size(check, 40, 328));
}

void check_frozen_rows(struct check *check)
{
    for (enum frozen_format format = 0; format < FROZEN_NF4; format++) {
        struct known table = random_matrix(check, format);
        int count = check_size(check, 57, 2001), width = table.matrix.columns;
        struct indices rows = check_indices(check, count, table.matrix.rows);
        struct floats batch = check_output(check, (size_t)count * width);
        op_frozen_rows(check_device(check),
                       &(struct frozen_rows){table.matrix, rows.device, batch.device, count});
        for (int i = 0; i < count * width; i++)
            batch.expected[i] = table.numbers[rows.host[i / width] * width + i % width];
        check_compare(check, "batch", batch, 0);
    }
}

enum factors {
    IN_FP32,
    IN_BF16,
    IN_FP8,
};

/* A factor as the device multiplies it. FP8's scales are powers of two, which change no bit. */
static double as_factor(double number, enum factors factors)
{
    if (factors == IN_FP32)
        return number;
    return check_round(number, factors == IN_FP8 ? FP8_BITS : BF16_BITS);
}

/* In FP8, the input's rows differ in size by far more than one scale for all could span. */
static double row_size(size_t row, bool fp8)
{
    return fp8 && row % 2 ? 0x1p-30 : 1;
}

static void check_product(struct check *check, struct known known, bool backward, bool accumulate,
                          enum factors factors)
{
    bool fp8 = factors == IN_FP8, bf16 = factors == IN_BF16;
    size_t count = check_size(check, 7, 67), columns = known.matrix.columns;
    size_t inner = backward ? (size_t)known.matrix.rows : columns, outer = known.count / inner;
    struct floats input = check_input(check, count * inner, -1, 1);
    struct floats output =
        accumulate ? check_input(check, count * outer, -1, 1) : check_output(check, count * outer);
    for (size_t i = 0; i < input.count; i++)
        input.host[i] *= (float)row_size(i / inner, fp8 && !accumulate);
    check_update(check, input);
    size_t scratch_bytes = frozen_scratch_bytes(&known.matrix, count, fp8);
    op_frozen_product(check_device(check),
                      &(struct frozen_product){
                          known.matrix, input.device, output.device, (int)count, backward,
                          accumulate, check_output(check, scratch_bytes / 4).device, fp8, bf16});
    for (size_t i = 0; i < known.count; i++)
        known.numbers[i] = as_factor(known.numbers[i], factors);
    for (size_t i = 0; i < input.count; i++) {
        double factor = as_factor(input.host[i], factors),
               *sums = &output.expected[i / inner * outer];
        for (size_t j = 0, k = i % inner; j < outer; j++)
            sums[j] += factor * known.numbers[backward ? k * columns + j : j * columns + k];
    }
    if (!fp8) {
        check_compare(check, "output", output, CHECK_FP32);
        return;
    }
    /* The product is rounded to 8 bits, and Hopper's FP8 sums keep only about 14. */
    for (size_t at = 0; at < output.count; at += outer)
        check_compare(
            check, "a row of the output",
            (struct floats){output.host + at, output.device + at, output.expected + at, outer},
            1.0 / 192);
}

static void check_both_ways(struct check *check, enum frozen_format format, int few, int many,
                            enum factors factors)
{
    check_product(check, random_matrix_of(check, format, few, many), false, format % 2, factors);
    check_product(check, random_matrix_of(check, format, many, few), true, format / 2, factors);
}

void check_frozen_product(struct check *check)
{
    const struct device *device = check_device(check);
    enum factors usual = device_kind(device) == DEVICE_CUDA ? IN_BF16 : IN_FP32;
    int few = check_size(check, 48, 272), many = check_size(check, 144, 2096);
    for (enum frozen_format format = 0; format <= FROZEN_NF4; format++) {
        check_product(check, random_matrix(check, format), false, format % 2, usual);
        check_product(check, random_matrix(check, format), true, format / 2, usual);
        if (device_has_fp8(device))
            check_both_ways(check, format, few, many, IN_FP8);
        /* Deeper than the CPU's blocks, and with a last tile that is cut short. */
        if (usual == IN_FP32)
            check_both_ways(check, format, few + 8, many - 8, IN_FP32);
        if (usual == IN_FP32 && device_has_bf16(device))
            check_both_ways(check, format, few + 8, many - 8, IN_BF16);
    }
}

static double nearest_level(double number)
{
    double nearest = levels[0];
    for (int i = 1; i < 16; i++)
        if (fabs(levels[i] - number) < fabs(nearest - number))
            nearest = levels[i];
    return nearest;
}

/* Compares distances from the original, since a number between two levels may take either. */
void check_quantise(struct check *check)
{
    for (enum frozen_format format = 0; format < FROZEN_NF4; format++) {
        struct known from = random_matrix(check, format);
        struct floats scales = check_output(check, from.count / NF4_BLOCK);
        struct frozen to = {FROZEN_NF4, from.matrix.rows, from.matrix.columns,
                            check_output(check, from.count / 8).device, scales.device};
        op_quantise(check_device(check), &(struct quantise){from.matrix, to});
        for (size_t i = 0; i < from.count; i++)
            scales.expected[i / NF4_BLOCK] =
                fmax(scales.expected[i / NF4_BLOCK], fabs(from.numbers[i]));
        check_compare(check, "scales", scales, 0);

        uint8_t *codes = check_host_memory(check, from.count / 2, 1);
        device_download(check_device(check), codes, to.values, from.count / 2);
        struct floats distances = check_output(check, from.count);
        for (size_t i = 0; i < from.count; i++) {
            double scaled = from.numbers[i] / scales.expected[i / NF4_BLOCK];
            distances.host[i] = (float)fabs(levels[codes[i / 2] >> i % 2 * 4 & 15] - scaled);
        }
        check_update(check, distances);
        for (size_t i = 0; i < from.count; i++) {
            double scaled = from.numbers[i] / scales.expected[i / NF4_BLOCK];
            distances.expected[i] = fabs(nearest_level(scaled) - scaled);
        }
        check_compare(check, "distances", distances, CHECK_FP32);
    }
}

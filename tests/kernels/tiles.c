/*
 * Whatever multiplies on the CPU against float64, with each kernel that this processor can run.
 * ops.c meets only the best one. The BF16 kernel is also compiled here with its special
 * product spelt out, so that the rest of it is checked on any processor with AVX2.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernels/check/check.h"
#include "kernels/cpu/tiles.h"

#ifdef __x86_64__

#include "kernels/cpu/tiles_avx512.h"

/* VDPBF16PS as Intel's manual defines it: the upper halves' product is added, then the lower's. */
static void add_pair_products(float *sums, float a, const float *b)
{
    uint32_t a_bits, b_bits[LANES];
    memcpy(&a_bits, &a, sizeof a_bits);
    memcpy(b_bits, b, sizeof b_bits);
    for (int i = 0; i < LANES; i++) {
        sums[i] += float_of(a_bits & 0xffff0000) * float_of(b_bits[i] & 0xffff0000);
        sums[i] += float_of(a_bits << 16) * float_of(b_bits[i] << 16);
    }
}

#define TARGET __attribute__((target("avx2,fma")))
#define ADD_PAIR_PRODUCTS(sums, a, b) add_pair_products((float *)&(sums), a, (float *)&(b))

#include "kernels/cpu/tile_kernel.h"

static tile_kernel *spelt_out_bf16(void)
{
    return tiles_avx2() ? multiply_by_tiles : NULL;
}

#else

static tile_kernel *spelt_out_bf16(void)
{
    return NULL;
}

#endif

static void expect_agreement(const char *kernel, void (*run)(struct check *))
{
    for (int large = 0; large <= 1; large++) {
        struct device *device = device_open(DEVICE_CPU, large ? 3 : 1);
        assert_int_equal(device_has_bf16(device), cpu_tiles.bf16 != NULL);
        struct check_result result = check_run(&(struct check_case){kernel, run}, device, large, 1);
        device_close(device);
        if (result.failure[0])
            fail_msg("%s: %s", kernel, result.failure);
    }
}

static void check_with(const char *name, tile_kernel *kernel)
{
    cpu_tiles = (struct tile_kernels){.fp32 = kernel};
    expect_agreement(name, check_matmul);
    expect_agreement(name, check_frozen_product);
    expect_agreement(name, check_contrast);
    expect_agreement(name, check_attention);
    expect_agreement(name, check_attention_backward);
}

static void fp32_products_agree(void **state)
{
    (void)state;
    check_with("OpenBLAS", NULL);
    if (tiles_avx2())
        check_with("AVX2", tiles_avx2());
    if (tiles_avx512())
        check_with("AVX-512", tiles_avx512());
}

static void bf16_products_agree(void **state)
{
    (void)state;
    cpu_tiles = (struct tile_kernels){.bf16 = spelt_out_bf16()};
    expect_agreement("BF16, spelt out", check_contrast);
    expect_agreement("BF16, spelt out", check_frozen_product);
    cpu_tiles.bf16 = tiles_avx512_bf16();
    if (cpu_tiles.bf16) {
        expect_agreement("AVX-512 BF16", check_contrast);
        expect_agreement("AVX-512 BF16", check_frozen_product);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fp32_products_agree),
                                       cmocka_unit_test(bf16_products_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

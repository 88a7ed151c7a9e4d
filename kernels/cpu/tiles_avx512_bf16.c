#include "kernels/cpu/tiles.h"

#ifdef __x86_64__

#define TARGET __attribute__((target("avx512f,avx512bw,avx512bf16,fma")))
#define ADD_PAIR_PRODUCTS(sums, a, b)                                                              \
    ((sums) = _mm512_dpbf16_ps(sums, (__m512bh)_mm512_set1_ps(a), (__m512bh)(b)))
#define ROUND_TO_PAIRS(first, second) ((vector)_mm512_cvtne2ps_pbh(second, first))

#include "kernels/cpu/tiles_avx512.h"

#include "kernels/cpu/tile_kernel.h"

#endif

tile_kernel *tiles_avx512_bf16(void)
{
#ifdef __x86_64__
    if (tiles_avx512() && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512bf16"))
        return multiply_by_tiles;
#endif
    return NULL;
}

#include "kernels/cpu/tiles.h"

#ifdef __x86_64__

#define TARGET __attribute__((target("avx512f,fma")))

#include "kernels/cpu/tiles_avx512.h"

#include "kernels/cpu/tile_kernel.h"

#endif

tile_kernel *tiles_avx512(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("fma"))
        return multiply_by_tiles;
#endif
    return NULL;
}

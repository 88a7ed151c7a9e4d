/*
 * Stands in for libcuda, with two cards that do what eros-gpu-test's kernel says. $FAKE_CUDA is
 * "asleep" for a driver that a suspend has broken, or "wrong" for a bad bit on the second card.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ERROR_UNKNOWN 999
#define CELLS_MAX (1U << 20)

static uint32_t cells[CELLS_MAX];
static int cards[2];
static const int *current;

static bool is(const char *fault)
{
    const char *chosen = getenv("FAKE_CUDA");
    return chosen && strcmp(chosen, fault) == 0;
}

int cuGetErrorName(int status, const char **name)
{
    *name = status == ERROR_UNKNOWN ? "CUDA_ERROR_UNKNOWN" : NULL;
    return !*name;
}

int cuInit(unsigned flags)
{
    return is("asleep") ? ERROR_UNKNOWN : flags != 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 2;
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = index;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = &cards[device];
    return 0;
}

int cuCtxSetCurrent(void *context)
{
    current = context;
    return 0;
}

int cuModuleLoadData(void **module, const void *image)
{
    *module = (void *)image;
    return !current;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    *function = strstr(module, name);
    return !*function;
}

int cuMemAlloc_v2(uint64_t *memory, size_t bytes)
{
    *memory = (uintptr_t)cells;
    return bytes > sizeof cells;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra)
{
    (void)function, (void)shared_bytes, (void)stream, (void)extra;
    uint32_t count = grid_x * grid_y * grid_z * block_x * block_y * block_z;
    if (count > CELLS_MAX || *(uint64_t *)arguments[0] != (uintptr_t)cells)
        return 1;
    for (uint32_t i = 0; i < count; i++)
        cells[i] = i * i + *(uint32_t *)arguments[1];
    cells[77] ^= is("wrong") && current == &cards[1];
    return 0;
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes)
{
    memcpy(to, cells, bytes);
    return from != (uintptr_t)cells;
}

/*
 * eros-gpu-test: has each card compute a few megabytes, and checks them.
 *
 * It needs only what comes with NVIDIA's driver: it loads libcuda when it runs, and the driver
 * compiles its one kernel. It is a program of its own since CUDA cannot start again in a process
 * in which it has failed.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "lib/base/log.h"
#include "lib/base/options.h"

#define THREADS 256U
#define BLOCKS 4096U
#define CELLS ((size_t)THREADS * BLOCKS)

static const struct usage usage = {
    .about = "Runs a kernel on each NVIDIA card. eros-agent starts this.\n",
};

/* cells[i] = i * i + salt, for one thread's i. The salt tells a result from an earlier one. */
static const char kernel[] = ".version 6.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry fill(.param .u64 cells, .param .u32 salt)\n"
                             "{\n"
                             "    .reg .u32 %block, %width, %thread, %i, %value;\n"
                             "    .reg .u64 %cell, %offset;\n"
                             "    mov.u32 %block, %ctaid.x;\n"
                             "    mov.u32 %width, %ntid.x;\n"
                             "    mov.u32 %thread, %tid.x;\n"
                             "    mad.lo.u32 %i, %block, %width, %thread;\n"
                             "    ld.param.u32 %value, [salt];\n"
                             "    mad.lo.u32 %value, %i, %i, %value;\n"
                             "    ld.param.u64 %cell, [cells];\n"
                             "    cvta.to.global.u64 %cell, %cell;\n"
                             "    mul.wide.u32 %offset, %i, 4;\n"
                             "    add.u64 %cell, %cell, %offset;\n"
                             "    st.global.u32 [%cell], %value;\n"
                             "    ret;\n"
                             "}\n";

/* As in cuda.h, which the driver lacks. Each returns 0 on success. */
static struct {
    int (*cuGetErrorName)(int status, const char **name);
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int index);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuModuleLoadData)(void **module, const void *image);
    int (*cuModuleGetFunction)(void **function, void *module, const char *name);
    int (*cuMemAlloc_v2)(uint64_t *memory, size_t bytes);
    int (*cuLaunchKernel)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, void *stream, void **arguments, void **extra);
    int (*cuMemcpyDtoH_v2)(void *to, uint64_t from, size_t bytes);
} cuda;

#define FIND(name) (cuda.name = (__typeof__(cuda.name))dlsym(library, #name))

static int load_driver(struct error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library && FIND(cuGetErrorName) && FIND(cuInit) && FIND(cuDeviceGetCount) &&
        FIND(cuDeviceGet) && FIND(cuDevicePrimaryCtxRetain) && FIND(cuCtxSetCurrent) &&
        FIND(cuModuleLoadData) && FIND(cuModuleGetFunction) && FIND(cuMemAlloc_v2) &&
        FIND(cuLaunchKernel) && FIND(cuMemcpyDtoH_v2))
        return 0;
    return fail(error, "cannot load the driver's CUDA library: %s", dlerror());
}

static bool succeeded(int status, const char *call, struct error *error)
{
    const char *name = NULL;
    if (status == 0)
        return true;
    cuda.cuGetErrorName(status, &name);
    error_set(error, 0, "%s gave %s (%d)", call, name ? name : "an error", status);
    return false;
}

#define CALL(name, ...) succeeded(cuda.name(__VA_ARGS__), #name, error)

/* The program's end frees what this takes on the card. The copy waits for the kernel. */
static int fill_on_card(uint32_t *cells, int index, uint32_t salt, struct error *error)
{
    int device;
    void *context;
    void *module;
    void *function;
    uint64_t memory;
    void *arguments[] = {&memory, &salt};
    bool has_run =
        CALL(cuDeviceGet, &device, index) && CALL(cuDevicePrimaryCtxRetain, &context, device) &&
        CALL(cuCtxSetCurrent, context) && CALL(cuModuleLoadData, &module, kernel) &&
        CALL(cuModuleGetFunction, &function, module, "fill") &&
        CALL(cuMemAlloc_v2, &memory, CELLS * sizeof *cells) &&
        CALL(cuLaunchKernel, function, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL) &&
        CALL(cuMemcpyDtoH_v2, cells, memory, CELLS * sizeof *cells);
    return has_run ? 0 : -1;
}

static int test_card(int index, struct error *error)
{
    static uint32_t cells[CELLS];
    uint32_t salt = arc4random();
    if (fill_on_card(cells, index, salt, error) < 0)
        return -1;
    for (uint32_t i = 0; i < CELLS; i++)
        if (cells[i] != i * i + salt)
            return fail(error, "its result is wrong at cell %u", i);
    return 0;
}

static int test_cards(struct error *error)
{
    int count;
    setenv("CUDA_CACHE_DISABLE", "1", true); /* or it writes to root's home */
    if (load_driver(error) < 0 || !CALL(cuInit, 0) || !CALL(cuDeviceGetCount, &count))
        return -1;
    for (int index = 0; index < count; index++)
        if (test_card(index, error) < 0)
            return fail_in(error, "card %d", index);
    return count > 0 ? 0 : fail(error, "CUDA finds no card");
}

int main(int argc, char **argv)
{
    struct error error;
    if (options_parse(argc, argv, NULL, &usage, &error) < 0 || test_cards(&error) < 0)
        return complain(&error);
    return EXIT_SUCCESS;
}

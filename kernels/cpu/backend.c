#include "kernels/cpu/backend.h"

#include <cblas.h>
#include <stdio.h>
#include <sys/mman.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "kernels/cpu/tiles.h"
#include "kernels/host_memory.h"

static void open_cpu(struct device *device)
{
    /* Two pools of spinning threads would fight for the cores, so OpenMP's runs the products too.
     */
    openblas_set_num_threads(1);
#ifdef __SSE__
    /* Tiny probabilities are denormal, which slows some CPUs a hundredfold. Threads inherit this.
     */
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    device->has_bf16 = cpu_tiles.bf16;
    snprintf(device->name, sizeof device->name, "CPU, %d thread%s", device->threads,
             device->threads == 1 ? "" : "s");
}

static void do_nothing(struct device *device)
{
    (void)device;
}

static void *allocate(struct device *device, size_t bytes)
{
    (void)device;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE); /* random rows of a large table otherwise miss the TLB */
    return memory;
}

static void release(struct device *device, void *memory, size_t bytes)
{
    (void)device;
    munmap(memory, bytes);
}

static size_t spare_bytes(struct device *device)
{
    (void)device;
    return host_spare_bytes();
}

static void copy(struct device *device, void *to, const void *from, size_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
}

static void upload(struct device *device, const struct upload *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        copy(device, pieces[i].to, pieces[i].host, pieces[i].bytes);
}

static void run_afresh(struct device *device, struct replay *replay, void (*queue)(void *),
                       void *context)
{
    (void)device;
    (void)replay;
    queue(context);
}

static void zero(struct device *device, void *memory, size_t bytes)
{
    (void)device;
    memset(memory, 0, bytes);
}

#define CPU_ENTRY(name) cpu_##name,

const struct backend *backend_cpu(void)
{
    static const struct backend backend = {.open = open_cpu,
                                           .close = do_nothing,
                                           .alloc = allocate,
                                           .release = release,
                                           .spare_bytes = spare_bytes,
                                           .upload = upload,
                                           .download = copy,
                                           .copy = copy,
                                           .zero = zero,
                                           .wait = do_nothing,
                                           .replay = run_afresh,
                                           ALL_OPS(CPU_ENTRY)};
    return &backend;
}

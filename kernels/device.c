#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kernels/backend.h"

struct allocation {
    struct allocation *next;
    void *memory;
    size_t bytes;
};

static bool runs(const struct device *device)
{
    return device->backend && !device->fault[0];
}

void device_fail(struct device *device, const char *format, ...)
{
    if (device->fault[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(device->fault, sizeof device->fault, format, arguments);
    va_end(arguments);
}

struct device *device_open(enum device_kind kind, int threads)
{
    struct device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    device->kind = kind;
    device->threads = threads > 0 ? threads : 1;
    if (kind == DEVICE_PLAN) {
        snprintf(device->name, sizeof device->name, "this host");
        return device;
    }
    device->backend = kind == DEVICE_CUDA ? backend_cuda() : backend_cpu();
    if (device->backend)
        device->backend->open(device);
    else
        device_fail(device, "this program was built without CUDA");
    return device;
}

void device_close(struct device *device)
{
    if (!device)
        return;
    while (device->allocations)
        device_free(device, device->allocations->memory);
    if (device->backend)
        device->backend->close(device);
    free(device);
}

enum device_kind device_kind(const struct device *device)
{
    return device->kind;
}

int device_threads(const struct device *device)
{
    return device->threads;
}

const char *device_name(const struct device *device)
{
    return device->name;
}

bool device_has_bf16(const struct device *device)
{
    return device->has_bf16;
}

bool device_has_fp8(const struct device *device)
{
    return device->has_fp8;
}

const char *device_fault(const struct device *device)
{
    return device->fault[0] ? device->fault : NULL;
}

/* A plan hands out addresses that no memory backs, so that callers can offset them as usual. */
static void *reserve_addresses(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *device_alloc(struct device *device, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        device_fail(device, "%zu items of %zu bytes are too many to allocate", count, size);
    if (device->fault[0])
        return NULL;
    bytes = bytes ? bytes : 1;
    struct allocation *allocation = malloc(sizeof *allocation);
    void *memory = NULL;
    if (allocation)
        memory = device->backend ? device->backend->alloc(device, bytes) : reserve_addresses(bytes);
    if (!memory) {
        device_fail(device, "out of memory on %s: %.0f MB more are needed beside %.0f MB in use",
                    device->name, (double)bytes / 1e6, (double)device->bytes / 1e6);
        free(allocation);
        return NULL;
    }
    *allocation = (struct allocation){device->allocations, memory, bytes};
    device->allocations = allocation;
    device->bytes += bytes;
    if (device->bytes > device->peak_bytes)
        device->peak_bytes = device->bytes;
    return memory;
}

void device_free(struct device *device, void *memory)
{
    if (!memory)
        return;
    struct allocation **link = &device->allocations;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    struct allocation *allocation = *link;
    if (!allocation) {
        device_fail(device, "freed memory that %s did not allocate", device->name);
        return;
    }
    if (device->backend)
        device->backend->release(device, memory, allocation->bytes);
    else
        munmap(memory, allocation->bytes);
    device->bytes -= allocation->bytes;
    *link = allocation->next;
    free(allocation);
}

size_t device_bytes(const struct device *device)
{
    return device->bytes;
}

size_t device_peak_bytes(const struct device *device)
{
    return device->peak_bytes;
}

size_t device_spare_bytes(struct device *device)
{
    return runs(device) ? device->backend->spare_bytes(device) : 0;
}

void device_upload(struct device *device, void *to, const void *host, size_t bytes)
{
    if (bytes)
        device_upload_all(device, &(struct upload){to, host, bytes}, 1);
}

void device_upload_all(struct device *device, const struct upload *pieces, size_t count)
{
    if (runs(device))
        device->backend->upload(device, pieces, count);
}

void device_download(struct device *device, void *host, const void *from, size_t bytes)
{
    if (runs(device) && bytes)
        device->backend->download(device, host, from, bytes);
}

void device_copy(struct device *device, void *to, const void *from, size_t bytes)
{
    if (runs(device) && bytes)
        device->backend->copy(device, to, from, bytes);
}

void device_zero(struct device *device, void *memory, size_t bytes)
{
    if (runs(device) && bytes)
        device->backend->zero(device, memory, bytes);
}

void *device_clone(struct device *device, const void *host, size_t count, size_t size)
{
    void *memory = device_alloc(device, count, size);
    device_upload(device, memory, host, count * size);
    return memory;
}

void device_wait(struct device *device)
{
    if (runs(device))
        device->backend->wait(device);
}

void device_replay(struct device *device, struct replay *replay, void (*queue)(void *context),
                   void *context)
{
    if (runs(device))
        device->backend->replay(device, replay, queue, context);
}

#define DEFINE_OP(name)                                                                            \
    void op_##name(struct device *device, const struct name *arguments)                            \
    {                                                                                              \
        if (runs(device))                                                                          \
            device->backend->op_##name(device, arguments);                                         \
    }
ALL_OPS(DEFINE_OP)

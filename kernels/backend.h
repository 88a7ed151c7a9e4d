/* What the back ends share with device.c. Models include only ops.h. */
#ifndef EROS_KERNELS_BACKEND_H
#define EROS_KERNELS_BACKEND_H

#include "kernels/ops.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    DEVICE_ALIGNMENT = 256
};

#define BACKEND_FIELD(name) void (*op_##name)(struct device *, const struct name *);

struct backend {
    void (*open)(struct device *device);
    void (*close)(struct device *device);
    void *(*alloc)(struct device *device, size_t bytes); /* zeroed, or NULL */
    void (*release)(struct device *device, void *memory, size_t bytes);
    size_t (*spare_bytes)(struct device *device);
    void (*upload)(struct device *device, const struct upload *pieces, size_t count);
    void (*download)(struct device *device, void *host, const void *from, size_t bytes);
    void (*copy)(struct device *device, void *to, const void *from, size_t bytes);
    void (*zero)(struct device *device, void *memory, size_t bytes);
    void (*wait)(struct device *device);
    void (*replay)(struct device *device, struct replay *replay, void (*queue)(void *),
                   void *context);
    ALL_OPS(BACKEND_FIELD)
};

struct device {
    enum device_kind kind;
    const struct backend *backend; /* NULL for a plan */
    void *state;                   /* the back end's own */
    int threads;
    bool has_bf16, has_fp8;
    struct allocation *allocations;
    size_t bytes, peak_bytes;
    char name[256];
    char fault[512];
};

/* Keeps only the first failure. */
void device_fail(struct device *device, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* It only queues other operations, so it serves both back ends. */
void contrast_in_fp32(struct device *device, const struct contrast *op);

const struct backend *backend_cpu(void);
/* NULL in a build without CUDA. */
const struct backend *backend_cuda(void);

#define DECLARE_BACKEND_OPS(name)                                                                  \
    void cpu_##name(struct device *device, const struct name *op);                                 \
    void cuda_##name(struct device *device, const struct name *op);
ALL_OPS(DECLARE_BACKEND_OPS)

#ifdef __cplusplus
}
#endif

#endif

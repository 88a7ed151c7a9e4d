/*
 * The operations that every model is written against, and the device that runs them.
 *
 * An operation NAME takes one `struct NAME` of arguments, whose pointers are device memory:
 *
 *     op_matmul(device, &(struct matmul){.a = a, ...});
 *
 * It is queued and returns nothing. The first failure sticks to the device and turns all later
 * calls into no-ops, so a caller asks device_fault() once, after a download or a wait.
 *
 * A family of operations is four files of one name: ops/ declares it, cpu/ and cuda/ define
 * cpu_NAME and cuda_NAME, and check/ defines check_NAME, which holds the float64 reference. List
 * the family below and in local.mk. The link fails if any of the three functions is missing.
 */
#ifndef EROS_KERNELS_OPS_H
#define EROS_KERNELS_OPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/ops/adagrad.h"
#include "kernels/ops/adamw.h"
#include "kernels/ops/attention.h"
#include "kernels/ops/complex.h"
#include "kernels/ops/contrast.h"
#include "kernels/ops/frozen.h"
#include "kernels/ops/matmul.h"
#include "kernels/ops/norm.h"
#include "kernels/ops/rank.h"
#include "kernels/ops/rotary.h"
#include "kernels/ops/rows.h"
#include "kernels/ops/softmax.h"
#include "kernels/ops/sparse.h"
#include "kernels/ops/swiglu.h"

#define ALL_OPS(X)                                                                                 \
    ADAMW_OPS(X)                                                                                   \
    ATTENTION_OPS(X)                                                                               \
    FROZEN_OPS(X)                                                                                  \
    NORM_OPS(X)                                                                                    \
    ROTARY_OPS(X)                                                                                  \
    SWIGLU_OPS(X)                                                                                  \
    ADAGRAD_OPS(X)                                                                                 \
    COMPLEX_OPS(X)                                                                                 \
    CONTRAST_OPS(X)                                                                                \
    RANK_OPS(X)                                                                                    \
    SOFTMAX_OPS(X)                                                                                 \
    SPARSE_OPS(X)                                                                                  \
    MATMUL_OPS(X)                                                                                  \
    ROWS_OPS(X)

#ifdef __cplusplus
extern "C" {
#endif

enum device_kind {
    DEVICE_CPU,
    DEVICE_CUDA,
    DEVICE_PLAN, /* counts allocations without making them, and runs nothing */
};

struct device;

/* NULL only without memory: a device that could not be opened has a fault. */
struct device *device_open(enum device_kind kind, int threads);
/* What this build or host lacks for DEVICE_CUDA, or NULL. It opens no card. */
const char *device_cuda_lacks(void);
/* Also frees whatever is still allocated. Takes NULL. */
void device_close(struct device *device);

enum device_kind device_kind(const struct device *device);
/* How many the host may use. */
int device_threads(const struct device *device);
/* For people: "NVIDIA GeForce RTX 5060", "CPU, 2 threads". */
const char *device_name(const struct device *device);
/* Whether it multiplies in BF16: a card on tensor cores, a processor with AVX-512 BF16. */
bool device_has_bf16(const struct device *device);
/* Whether it has them for FP8. */
bool device_has_fp8(const struct device *device);
/* The first failure, or NULL. */
const char *device_fault(const struct device *device);

/* Zeroed and aligned to 256 bytes. NULL, with a fault, if there is no room. */
void *device_alloc(struct device *device, size_t count, size_t size);
#define DEVICE_NEW(device, type, count) ((type *)device_alloc(device, count, sizeof(type)))
void device_free(struct device *device, void *memory);
size_t device_bytes(const struct device *device);
size_t device_peak_bytes(const struct device *device);
/* What could still be allocated. */
size_t device_spare_bytes(struct device *device);

struct upload {
    void *to;
    const void *host;
    size_t bytes;
};

/* An upload takes its turn in the queue and does not wait for it, yet `host` may be reused at once.
 * Several pieces cost a card no more than one. */
void device_upload(struct device *device, void *to, const void *host, size_t bytes);
void device_upload_all(struct device *device, const struct upload *pieces, size_t count);
/* Waits for queued work. */
void device_download(struct device *device, void *host, const void *from, size_t bytes);
void device_copy(struct device *device, void *to, const void *from, size_t bytes);
void device_zero(struct device *device, void *memory, size_t bytes);
/* Allocates and uploads. */
void *device_clone(struct device *device, const void *host, size_t count, size_t size);
void device_wait(struct device *device);

/* Zeroed before its first use. The device owns what it points to. */
struct replay {
    bool has_run;
    struct recording *recording;
};

/*
 * Queues the work of queue(context). A card records that work once, and from then on launches all
 * of it with one call. So for one `replay`, `queue` must always make the same calls with the same
 * arguments; only what the memory holds may differ. It may not allocate, upload, download or wait.
 */
void device_replay(struct device *device, struct replay *replay, void (*queue)(void *context),
                   void *context);

#define DECLARE_OP(name) void op_##name(struct device *device, const struct name *arguments);
ALL_OPS(DECLARE_OP)

#ifdef __cplusplus
}
#endif

#endif

/*
 * Chooses and opens the device that a command runs on. 'auto' looks for a card on the PCI bus, not
 * through the driver, so that a broken driver fails the job instead of leaving it on the CPU.
 */
#ifndef EROS_KG_COMPUTE_H
#define EROS_KG_COMPUTE_H

#include "kernels/ops.h"
#include "lib/base/cleanup.h"
#include "lib/base/options.h"

enum {
    COMPUTE_MAX_THREADS = 64 /* as many callers as OpenBLAS has buffers for */
};

/* Zeroed, it means auto, with the threads that the environment gives. */
struct compute_options {
    const char *device;
    int threads;
};

#define COMPUTE_OPTIONS(options)                                                                   \
    OPTION_TEXT("device", "auto|cpu|cuda", &(options)->device,                                     \
                "auto means CUDA if the machine has an NVIDIA card"),                              \
        OPTION_INTEGER("threads", &(options)->threads, 1, COMPUTE_MAX_THREADS,                     \
                       "CPU threads (OMP_NUM_THREADS, else the CPUs allowed)")

#define AUTO_DEVICE AUTO(release_device)
void release_device(struct device **device);

/* A card that is present but does not work is an error, never a reason to use the CPU. */
struct device *compute_open(const struct compute_options *options, struct error *error);

/* Reads the value of --precision. NULL means fp32. */
int compute_parse_precision(const char *name, bool *bf16, struct error *error);

/* Turns the device's fault, if it has one, into an error. */
int compute_check(const struct device *device, struct error *error);

/* "cpu" or "cuda", as --device spells it. */
const char *compute_kind_name(const struct device *device);

/* Looks in the /sys and /dev under `root`, so it sees a card whose driver is broken or missing. */
bool compute_has_nvidia_card(const char *root);

#endif

/* NVIDIA's management library, loaded at run time so that one build serves hosts without it. */
#ifndef EROS_GPU_NVML_H
#define EROS_GPU_NVML_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

struct nvml;

struct nvml_card {
    char name[96];
    char uuid[96];
    unsigned long long memory_bytes;
    unsigned pci_domain, pci_bus, pci_device;
};

/* Succeeds with a NULL session if the host has no NVML. */
int nvml_open(struct nvml **session, struct error *error);
/* Takes a NULL session too, so it suits AUTO(). */
void nvml_close(struct nvml **session);
/* Whether the driver's library has been replaced since the session was opened. Takes NULL. */
bool nvml_is_outdated(const struct nvml *session);

#define NVML_DRIVER_SIZE 80

struct nvml_driver {
    char version[NVML_DRIVER_SIZE];
    int cuda; /* the newest that it runs: 12080 is 12.8. 0 if it lacks libcuda */
};

/* What the driver cannot tell stays empty. */
struct nvml_driver nvml_driver_read(const struct nvml *session);

/* A NULL session has no cards. */
int nvml_card_count(const struct nvml *session, struct error *error);
/* Cards are numbered from 0 as nvidia-smi numbers them. That may change with a reboot. */
int nvml_card_read(const struct nvml *session, int index, struct nvml_card *card,
                   struct error *error);

#define NVML_PROCESSES_MAX 256

struct nvml_process {
    pid_t pid;
    unsigned long long memory_bytes;
    unsigned load; /* percent of the card's time */
};

struct nvml_usage {
    unsigned long long sampled_until; /* start with 0; each call gives the load since the last */
    size_t count;
    struct nvml_process processes[NVML_PROCESSES_MAX];
};

/* Who uses a card, for computing or for graphics. What a card cannot tell counts as 0. */
int nvml_usage_read(const struct nvml *session, int index, struct nvml_usage *usage,
                    struct error *error);

#endif

/*
 * NVIDIA's management library, loaded at run time so that one build serves hosts without it.
 *
 * A card is faulty only if it cannot be found, or cannot give its name and memory. Every other
 * query is optional: drivers and cards differ in what they answer, and some fail now and then.
 */
#ifndef EROS_GPU_NVML_H
#define EROS_GPU_NVML_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

struct nvml;

struct nvml_card {
    char name[96];
    char uuid[96]; /* "" if it is not known */
    unsigned long long memory_bytes;
    bool has_pci;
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

/* Loads are percentages of the last second. */
struct nvml_process {
    pid_t pid;
    bool draws; /* and does not just compute */
    int memory_mib;
    int load;       /* on the engine that it keeps busiest */
    int video_load; /* on the decoder or the encoder */
};

struct nvml_usage {
    int total_mib;
    int free_mib;
    bool has_processes; /* none is missing because a query failed */
    bool has_loads;
    size_t count;
    struct nvml_process processes[NVML_PROCESSES_MAX];
};

/* Who uses a card, for computing or for graphics. What a card cannot tell counts as 0. */
int nvml_usage_read(const struct nvml *session, int index, struct nvml_usage *usage,
                    struct error *error);
/* How fast the card runs now, against its top speed. 0 if it cannot tell. */
int nvml_clock_percent(const struct nvml *session, int index);

#endif

/* The GPUs of this host. */
#ifndef EROS_GPU_INVENTORY_H
#define EROS_GPU_INVENTORY_H

#include <stdbool.h>

#include "lib/gpu/nvml.h"

/* Of unlike cards, `model` and `memory_mib` describe the one with the least memory. */
struct gpu_inventory {
    int count;
    char model[64];
    int memory_mib;
    bool placeholder;
};

/*
 * A host without NVML has no cards; one whose NVML fails is an error.
 * EROS_PLACEHOLDER_GPU="NAME,MIB" declares one placeholder card, and NVML is then not asked.
 */
int gpu_inventory_read(struct gpu_inventory *inventory, struct error *error);
/* The same for a caller that looks often. It opens a NULL session, which the caller closes. */
int gpu_inventory_look(struct gpu_inventory *inventory, struct nvml **session, struct error *error);

#endif

#include "tests/unit/fake-nvml/fake.h"

#include <stdio.h>
#include <string.h>

enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    DRIVER_NOT_LOADED = 9,
    GPU_IS_LOST = 15
};

struct fake_nvml fake_nvml;

int nvmlInit_v2(void)
{
    if (fake_nvml.driver_missing)
        return DRIVER_NOT_LOADED;
    fake_nvml.open_sessions++;
    return SUCCESS;
}

int nvmlShutdown(void)
{
    fake_nvml.open_sessions--;
    return SUCCESS;
}

const char *nvmlErrorString(int status)
{
    if (status == DRIVER_NOT_LOADED)
        return "Driver Not Loaded";
    return status == GPU_IS_LOST ? "GPU is lost" : "Uninitialized";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    for (*count = 0; fake_nvml.cards[*count].name;)
        ++*count;
    return fake_nvml.open_sessions > 0 ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct fake_card **card)
{
    *card = &fake_nvml.cards[index];
    return (*card)->lost ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetName(const struct fake_card *card, char *name, unsigned size)
{
    snprintf(name, size, "%s", card->name);
    return SUCCESS;
}

int nvmlDeviceGetUUID(const struct fake_card *card, char *uuid, unsigned size)
{
    snprintf(uuid, size, "%s", card->uuid ? card->uuid : "GPU-0");
    return SUCCESS;
}

/* The two records are filled by offset, so that a wrong layout in the caller shows. */
int nvmlDeviceGetMemoryInfo(const struct fake_card *card, unsigned long long memory[3])
{
    memory[0] = card->memory_mib << 20;
    memory[1] = memory[2] = memory[0] / 2;
    return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(const struct fake_card *card, unsigned pci[17])
{
    memset(pci, 0, 17 * sizeof *pci);
    pci[5] = card->pci_bus;
    return SUCCESS;
}

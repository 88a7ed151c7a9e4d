#include "gpu/nvml.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/cleanup.h"

/* These mirror nvmlMemory_t and nvmlPciInfo_t. Every call returns 0 on success. */
struct memory_info {
    unsigned long long total, free, used;
};

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

struct nvml {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_string)(int status);
    int (*get_count)(unsigned *count);
    int (*get_handle)(unsigned index, void **device);
    int (*get_name)(void *device, char *name, unsigned size);
    int (*get_uuid)(void *device, char *uuid, unsigned size);
    int (*get_memory)(void *device, struct memory_info *memory);
    int (*get_pci)(void *device, struct pci_info *pci);
};

static int find_functions(struct nvml *nvml, struct error *error)
{
    const struct {
        const char *name;
        void **slot;
    } functions[] = {
        {"nvmlInit_v2", (void **)&nvml->init},
        {"nvmlShutdown", (void **)&nvml->shutdown},
        {"nvmlErrorString", (void **)&nvml->error_string},
        {"nvmlDeviceGetCount_v2", (void **)&nvml->get_count},
        {"nvmlDeviceGetHandleByIndex_v2", (void **)&nvml->get_handle},
        {"nvmlDeviceGetName", (void **)&nvml->get_name},
        {"nvmlDeviceGetUUID", (void **)&nvml->get_uuid},
        {"nvmlDeviceGetMemoryInfo", (void **)&nvml->get_memory},
        {"nvmlDeviceGetPciInfo_v3", (void **)&nvml->get_pci},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        *functions[i].slot = dlsym(nvml->library, functions[i].name);
        if (!*functions[i].slot)
            return fail(error, "NVML lacks %s: update the NVIDIA driver", functions[i].name);
    }
    return 0;
}

static int start(struct nvml *nvml, struct error *error)
{
    if (find_functions(nvml, error) < 0)
        return -1;
    int status = nvml->init();
    return status ? fail(error, "NVML cannot start: %s", nvml->error_string(status)) : 0;
}

int nvml_open(struct nvml **session, struct error *error)
{
    *session = NULL;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return 0;
    struct nvml *nvml = calloc(1, sizeof *nvml);
    if (nvml)
        nvml->library = library;
    if ((nvml ? start(nvml, error) : fail_memory(error)) < 0) {
        dlclose(library);
        free(nvml);
        return -1;
    }
    *session = nvml;
    return 0;
}

void nvml_close(struct nvml **session)
{
    if (!*session)
        return;
    (*session)->shutdown();
    dlclose((*session)->library);
    free(*session);
    *session = NULL;
}

int nvml_card_count(const struct nvml *session, struct error *error)
{
    unsigned count = 0;
    int status = session ? session->get_count(&count) : 0;
    if (status)
        return fail(error, "NVML cannot count the GPUs: %s", session->error_string(status));
    return (int)count;
}

int nvml_card_read(const struct nvml *session, int index, struct nvml_card *card,
                   struct error *error)
{
    void *device;
    struct memory_info memory;
    struct pci_info pci;
    int status = session->get_handle((unsigned)index, &device);
    if (!status)
        status = session->get_name(device, card->name, sizeof card->name);
    if (!status)
        status = session->get_uuid(device, card->uuid, sizeof card->uuid);
    if (!status)
        status = session->get_memory(device, &memory);
    if (!status)
        status = session->get_pci(device, &pci);
    if (status)
        return fail(error, "NVML cannot read GPU %d: %s", index, session->error_string(status));
    card->memory_bytes = memory.total;
    card->pci_domain = pci.domain;
    card->pci_bus = pci.bus;
    card->pci_device = pci.device;
    return 0;
}

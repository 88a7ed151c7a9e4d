#include "lib/gpu/nvml.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "lib/base/cleanup.h"

/* Every call returns 0 on success. */
enum {
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
};

/* These mirror nvmlMemory_t, nvmlPciInfo_t, nvmlProcessInfo_t and nvmlProcessUtilizationSample_t.
 */
struct memory_info {
    unsigned long long total, free, used;
};

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

struct process_info {
    unsigned pid;
    unsigned long long memory; /* all ones if unknown */
    unsigned gpu_instance, compute_instance;
};

struct load_sample {
    unsigned pid;
    unsigned long long time;
    unsigned multiprocessors, memory, encoder, decoder;
};

typedef int list_processes_t(void *device, unsigned *count, struct process_info *processes);

struct nvml {
    void *library;
    ino_t file; /* the library's, when it was loaded */
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_string)(int status);
    int (*get_driver)(char *version, unsigned size);
    int (*get_cuda)(int *version);
    int (*get_count)(unsigned *count);
    int (*get_handle)(unsigned index, void **device);
    int (*get_name)(void *device, char *name, unsigned size);
    int (*get_uuid)(void *device, char *uuid, unsigned size);
    int (*get_memory)(void *device, struct memory_info *memory);
    int (*get_pci)(void *device, struct pci_info *pci);
    list_processes_t *get_computing;
    list_processes_t *get_drawing;
    int (*get_load)(void *device, struct load_sample *samples, unsigned *count,
                    unsigned long long since);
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
        {"nvmlSystemGetDriverVersion", (void **)&nvml->get_driver},
        {"nvmlSystemGetCudaDriverVersion_v2", (void **)&nvml->get_cuda},
        {"nvmlDeviceGetCount_v2", (void **)&nvml->get_count},
        {"nvmlDeviceGetHandleByIndex_v2", (void **)&nvml->get_handle},
        {"nvmlDeviceGetName", (void **)&nvml->get_name},
        {"nvmlDeviceGetUUID", (void **)&nvml->get_uuid},
        {"nvmlDeviceGetMemoryInfo", (void **)&nvml->get_memory},
        {"nvmlDeviceGetPciInfo_v3", (void **)&nvml->get_pci},
        {"nvmlDeviceGetComputeRunningProcesses_v3", (void **)&nvml->get_computing},
        {"nvmlDeviceGetGraphicsRunningProcesses_v3", (void **)&nvml->get_drawing},
        {"nvmlDeviceGetProcessUtilization", (void **)&nvml->get_load},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        *functions[i].slot = dlsym(nvml->library, functions[i].name);
        if (!*functions[i].slot)
            return fail(error, "NVML lacks %s: update the NVIDIA driver", functions[i].name);
    }
    return 0;
}

/* What the library's path now leads to, or 0. */
static ino_t file_now(const struct nvml *nvml)
{
    struct link_map *map;
    struct stat file;
    bool found = dlinfo(nvml->library, RTLD_DI_LINKMAP, &map) == 0 && stat(map->l_name, &file) == 0;
    return found ? file.st_ino : 0;
}

bool nvml_is_outdated(const struct nvml *session)
{
    return session && file_now(session) != session->file;
}

static int start(struct nvml *nvml, struct error *error)
{
    nvml->file = file_now(nvml);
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

struct nvml_driver nvml_driver_read(const struct nvml *session)
{
    struct nvml_driver driver = {0};
    if (session->get_driver(driver.version, sizeof driver.version))
        *driver.version = '\0';
    if (session->get_cuda(&driver.cuda))
        driver.cuda = 0;
    return driver;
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

/* None of these says that the card is faulty. */
static int unless_harmless(int status)
{
    return status == NOT_SUPPORTED || status == NOT_FOUND || status == INSUFFICIENT_SIZE ? 0
                                                                                         : status;
}

/* A process that both computes and draws is in both lists, each time with all of its memory. */
static void note_process(struct nvml_usage *usage, struct nvml_process seen)
{
    size_t i = 0;
    while (i < usage->count && usage->processes[i].pid != seen.pid)
        i++;
    if (i == NVML_PROCESSES_MAX)
        return;
    struct nvml_process *known = &usage->processes[i];
    if (i == usage->count)
        usage->processes[usage->count++] = seen;
    known->memory_bytes = MAX(known->memory_bytes, seen.memory_bytes);
    known->load = MAX(known->load, seen.load);
}

static int read_memory_users(list_processes_t *list, void *device, struct nvml_usage *usage)
{
    struct process_info found[NVML_PROCESSES_MAX];
    unsigned count = COUNT_OF(found);
    int status = list(device, &count, found);
    for (unsigned i = 0; !status && i < count; i++)
        note_process(usage, (struct nvml_process){.pid = (pid_t)found[i].pid,
                                                  .memory_bytes = found[i].memory == ULLONG_MAX
                                                                      ? 0
                                                                      : found[i].memory});
    return unless_harmless(status);
}

static int read_loads(const struct nvml *session, void *device, struct nvml_usage *usage)
{
    /* Some drivers count records that they have not written. */
    struct load_sample samples[4 * NVML_PROCESSES_MAX] = {0};
    unsigned count = COUNT_OF(samples);
    /* Samples bear the time of day in microseconds, and that clock may have been set back. */
    struct timeval now;
    gettimeofday(&now, NULL);
    usage->sampled_until = MIN(usage->sampled_until, now.tv_sec * 1000000ULL + now.tv_usec);
    int status = session->get_load(device, samples, &count, usage->sampled_until);
    for (unsigned i = 0; !status && i < count; i++) {
        note_process(usage, (struct nvml_process){.pid = (pid_t)samples[i].pid,
                                                  .load = samples[i].multiprocessors});
        usage->sampled_until = MAX(usage->sampled_until, samples[i].time);
    }
    return unless_harmless(status);
}

int nvml_usage_read(const struct nvml *session, int index, struct nvml_usage *usage,
                    struct error *error)
{
    void *device;
    usage->count = 0;
    int status = session->get_handle((unsigned)index, &device);
    if (!status)
        status = read_memory_users(session->get_computing, device, usage);
    if (!status)
        status = read_memory_users(session->get_drawing, device, usage);
    if (!status)
        status = read_loads(session, device, usage);
    return status ? fail(error, "NVML cannot read GPU %d: %s", index, session->error_string(status))
                  : 0;
}

#include "lib/gpu/nvml.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "lib/base/cleanup.h"

#define SAMPLES_MAX (2U * NVML_PROCESSES_MAX)
#define LOAD_MICROSECONDS 1100000 /* some cards take a sample only once a second */
#define GRAPHICS_CLOCK 0

/* Every call returns 0 on success. */
enum {
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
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

/* And these nvmlProcessUtilizationInfo_v1_t and nvmlProcessesUtilizationInfo_v1_t. */
struct engines_sample {
    unsigned long long time;
    unsigned pid;
    unsigned multiprocessors, memory, encoder, decoder, jpeg, flow;
};

struct engines_query {
    unsigned version; /* its size, with the version's number in the top byte */
    unsigned count;
    unsigned long long since;
    struct engines_sample *samples;
};

typedef int list_processes_t(void *device, unsigned *count, struct process_info *processes);

struct nvml {
    void *library;
    ino_t file; /* the library's, when it was loaded */
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_string)(int status);
    int (*get_count)(unsigned *count);
    int (*get_handle)(unsigned index, void **device);
    int (*get_name)(void *device, char *name, unsigned size);
    int (*get_memory)(void *device, struct memory_info *memory);
    /* From here on they may be NULL. */
    int (*get_driver)(char *version, unsigned size);
    int (*get_cuda)(int *version);
    int (*get_uuid)(void *device, char *uuid, unsigned size);
    int (*get_pci)(void *device, struct pci_info *pci);
    list_processes_t *get_computing;
    list_processes_t *get_drawing;
    int (*get_load)(void *device, struct load_sample *samples, unsigned *count,
                    unsigned long long since);
    int (*get_engines)(void *device, struct engines_query *query);
    int (*get_clock)(void *device, int clock, unsigned *megahertz);
    int (*get_most_clock)(void *device, int clock, unsigned *megahertz);
};

static int find_functions(struct nvml *nvml, struct error *error)
{
    const struct {
        const char *name;
        void **slot;
        bool is_needed;
    } functions[] = {
        {"nvmlInit_v2", (void **)&nvml->init, true},
        {"nvmlShutdown", (void **)&nvml->shutdown, true},
        {"nvmlErrorString", (void **)&nvml->error_string, true},
        {"nvmlDeviceGetCount_v2", (void **)&nvml->get_count, true},
        {"nvmlDeviceGetHandleByIndex_v2", (void **)&nvml->get_handle, true},
        {"nvmlDeviceGetName", (void **)&nvml->get_name, true},
        {"nvmlDeviceGetMemoryInfo", (void **)&nvml->get_memory, true},
        {"nvmlSystemGetDriverVersion", (void **)&nvml->get_driver, false},
        {"nvmlSystemGetCudaDriverVersion_v2", (void **)&nvml->get_cuda, false},
        {"nvmlDeviceGetUUID", (void **)&nvml->get_uuid, false},
        {"nvmlDeviceGetPciInfo_v3", (void **)&nvml->get_pci, false},
        {"nvmlDeviceGetComputeRunningProcesses_v3", (void **)&nvml->get_computing, false},
        {"nvmlDeviceGetGraphicsRunningProcesses_v3", (void **)&nvml->get_drawing, false},
        {"nvmlDeviceGetProcessUtilization", (void **)&nvml->get_load, false},
        {"nvmlDeviceGetProcessesUtilizationInfo", (void **)&nvml->get_engines, false},
        {"nvmlDeviceGetClockInfo", (void **)&nvml->get_clock, false},
        {"nvmlDeviceGetMaxClockInfo", (void **)&nvml->get_most_clock, false},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        *functions[i].slot = dlsym(nvml->library, functions[i].name);
        if (!*functions[i].slot && functions[i].is_needed)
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
    if (!session->get_driver || session->get_driver(driver.version, sizeof driver.version))
        *driver.version = '\0';
    if (!session->get_cuda || session->get_cuda(&driver.cuda))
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
    struct pci_info pci = {0};
    int status = session->get_handle((unsigned)index, &device);
    if (!status)
        status = session->get_name(device, card->name, sizeof card->name);
    if (!status)
        status = session->get_memory(device, &memory);
    if (status)
        return fail(error, "NVML cannot read GPU %d: %s", index, session->error_string(status));
    card->memory_bytes = memory.total;
    if (!session->get_uuid || session->get_uuid(device, card->uuid, sizeof card->uuid))
        *card->uuid = '\0';
    card->has_pci = session->get_pci && !session->get_pci(device, &pci);
    card->pci_domain = pci.domain;
    card->pci_bus = pci.bus;
    card->pci_device = pci.device;
    return 0;
}

/* NULL if there is no room for it. */
static struct nvml_process *find_process(struct nvml_usage *usage, unsigned pid)
{
    for (size_t i = 0; i < usage->count; i++)
        if (usage->processes[i].pid == (pid_t)pid)
            return &usage->processes[i];
    if (usage->count == NVML_PROCESSES_MAX)
        return NULL;
    usage->processes[usage->count] = (struct nvml_process){.pid = (pid_t)pid};
    return &usage->processes[usage->count++];
}

/*
 * A process that both computes and draws is in both lists, each time with all of its memory.
 * Returns whether the list is whole. One that the driver never keeps counts as empty.
 */
static bool read_processes(list_processes_t *list, void *device, bool draws,
                           struct nvml_usage *usage)
{
    struct process_info found[NVML_PROCESSES_MAX];
    unsigned count = COUNT_OF(found);
    int status = list ? list(device, &count, found) : NOT_SUPPORTED;
    for (unsigned i = 0; !status && i < MIN(count, COUNT_OF(found)); i++) {
        struct nvml_process *process = find_process(usage, found[i].pid);
        if (!process)
            return false;
        process->draws |= draws;
        if (found[i].memory != ULLONG_MAX)
            process->memory_mib = MAX(process->memory_mib, (int)(found[i].memory >> 20));
    }
    return !status || status == NOT_SUPPORTED;
}

/* Some drivers count records that they have not written, or give shares above 100. */
static void note_load(struct nvml_usage *usage, const struct engines_sample *sample)
{
    unsigned video = MAX(sample->encoder, sample->decoder);
    unsigned load = MAX(MAX(sample->multiprocessors, video), MAX(sample->jpeg, sample->flow));
    struct nvml_process *process = sample->pid ? find_process(usage, sample->pid) : NULL;
    if (!process || load > 100)
        return;
    process->load = MAX(process->load, (int)load);
    process->video_load = MAX(process->video_load, (int)video);
}

static int read_all_engines(const struct nvml *session, void *device, unsigned long long since,
                            struct nvml_usage *usage)
{
    struct engines_sample samples[SAMPLES_MAX] = {0};
    struct engines_query query = {.version = sizeof query | 1U << 24,
                                  .count = SAMPLES_MAX,
                                  .since = since,
                                  .samples = samples};
    int status = session->get_engines ? session->get_engines(device, &query) : NOT_SUPPORTED;
    for (unsigned i = 0; !status && i < MIN(query.count, SAMPLES_MAX); i++)
        note_load(usage, &samples[i]);
    return status;
}

/* The older query knows nothing of the engines for JPEG and optical flow. */
static int read_main_engines(const struct nvml *session, void *device, unsigned long long since,
                             struct nvml_usage *usage)
{
    struct load_sample samples[SAMPLES_MAX] = {0};
    unsigned count = SAMPLES_MAX;
    int status =
        session->get_load ? session->get_load(device, samples, &count, since) : NOT_SUPPORTED;
    for (unsigned i = 0; !status && i < MIN(count, SAMPLES_MAX); i++)
        note_load(usage, &(struct engines_sample){.pid = samples[i].pid,
                                                  .multiprocessors = samples[i].multiprocessors,
                                                  .encoder = samples[i].encoder,
                                                  .decoder = samples[i].decoder});
    return status;
}

/* Returns whether the driver told. It finds no sample on a card that nobody loads. */
static bool read_loads(const struct nvml *session, void *device, struct nvml_usage *usage)
{
    struct timeval now; /* samples bear the time of day */
    gettimeofday(&now, NULL);
    unsigned long long since = now.tv_sec * 1000000ULL + now.tv_usec - LOAD_MICROSECONDS;
    int status = read_all_engines(session, device, since, usage);
    if (status && status != NOT_FOUND)
        status = read_main_engines(session, device, since, usage);
    return !status || status == NOT_FOUND;
}

int nvml_usage_read(const struct nvml *session, int index, struct nvml_usage *usage,
                    struct error *error)
{
    void *device;
    struct memory_info memory;
    int status = session->get_handle((unsigned)index, &device);
    if (!status)
        status = session->get_memory(device, &memory);
    if (status)
        return fail(error, "NVML cannot read GPU %d: %s", index, session->error_string(status));
    usage->total_mib = (int)(memory.total >> 20);
    usage->free_mib = (int)(memory.free >> 20);
    usage->count = 0;
    usage->has_processes = read_processes(session->get_computing, device, false, usage);
    usage->has_processes &= read_processes(session->get_drawing, device, true, usage);
    usage->has_loads = read_loads(session, device, usage);
    return 0;
}

int nvml_clock_percent(const struct nvml *session, int index)
{
    void *device;
    unsigned now, most;
    if (!session->get_clock || !session->get_most_clock ||
        session->get_handle((unsigned)index, &device) ||
        session->get_clock(device, GRAPHICS_CLOCK, &now) ||
        session->get_most_clock(device, GRAPHICS_CLOCK, &most) || most == 0)
        return 0;
    return (int)(100ULL * now / most);
}

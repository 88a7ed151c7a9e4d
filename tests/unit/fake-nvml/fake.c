#include "tests/unit/fake-nvml/fake.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/time.h>

#define RESTING_MEGAHERTZ 180
#define WORKING_MEGAHERTZ 2497
#define MOST_MEGAHERTZ 3090
#define SAMPLE_MICROSECONDS 200000
#define SAMPLES_KEPT 100 /* the driver wants room for them all */

enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    DRIVER_NOT_LOADED = 9,
    FUNCTION_NOT_FOUND = 13,
    GPU_IS_LOST = 15,
    VERSION_MISMATCH = 25,
};

struct fake_nvml fake_nvml;

static struct fake_process read_process(char *line)
{
    struct fake_process process = {.draws = *line == 'd'};
    char *rest = line + strcspn(line, " ");
    process.pid = strtoul(rest, &rest, 10);
    process.memory_mib = strtoul(rest, &rest, 10);
    process.load = strtoul(rest, &rest, 10);
    process.decoder = strtoul(rest, &rest, 10);
    process.encoder = strtoul(rest, &rest, 10);
    return process;
}

static void read_scene(const char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return;
    struct fake_card *card = fake_nvml.cards;
    *card = (struct fake_card){.name = "NVIDIA GeForce RTX 5060", .memory_mib = 8151};
    fake_nvml.old_driver = false;
    char line[80];
    for (int count = 0; count < FAKE_PROCESSES_MAX && fgets(line, sizeof line, file);) {
        struct fake_process process = read_process(line);
        if (strcmp(line, "lost\n") == 0)
            card->lost = true;
        else if (strcmp(line, "old\n") == 0)
            fake_nvml.old_driver = true;
        else if (strncmp(line, "clock ", 6) == 0)
            card->megahertz = strtoul(line + 6, NULL, 10);
        else if (strncmp(line, "fails ", 6) == 0)
            card->optional_status = (int)strtol(line + 6, NULL, 10);
        else if (process.pid && (kill((pid_t)process.pid, 0) == 0 || errno != ESRCH))
            card->processes[count++] = process;
    }
    fclose(file);
}

int nvmlInit_v2(void)
{
    if (fake_nvml.driver_missing)
        return DRIVER_NOT_LOADED;
    fake_nvml.open_sessions++;
    fake_nvml.starts++;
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

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    snprintf(version, size, "%s", fake_nvml.old_driver ? "535.54.03" : "575.57.08");
    return SUCCESS;
}

int nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    *version = fake_nvml.old_driver ? 12020 : 12090;
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    read_scene(getenv("FAKE_NVML_FILE"));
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
    return card->optional_status;
}

/* The records are filled by offset, so that a wrong layout in the caller shows. */
int nvmlDeviceGetMemoryInfo(const struct fake_card *card, unsigned long long memory[3])
{
    unsigned long long used_mib = FAKE_RESERVED_MIB;
    for (const struct fake_process *process = card->processes; process->pid; process++)
        used_mib += process->memory_mib;
    memory[0] = card->memory_mib << 20;
    memory[2] = MIN(used_mib, card->memory_mib) << 20;
    memory[1] = memory[0] - memory[2];
    return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(const struct fake_card *card, unsigned pci[17])
{
    memset(pci, 0, 17 * sizeof *pci);
    pci[5] = card->pci_bus;
    return card->optional_status;
}

int nvmlDeviceGetClockInfo(const struct fake_card *card, int clock, unsigned *megahertz)
{
    unsigned load = 0;
    bool computes = false;
    for (const struct fake_process *process = card->processes; process->pid; process++) {
        load += process->load;
        computes |= !process->draws;
    }
    *megahertz = computes || load > 50 ? WORKING_MEGAHERTZ : RESTING_MEGAHERTZ;
    if (card->megahertz)
        *megahertz = card->megahertz;
    return clock == 0 ? card->optional_status : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxClockInfo(const struct fake_card *card, int clock, unsigned *megahertz)
{
    *megahertz = MOST_MEGAHERTZ;
    return clock == 0 ? card->optional_status : NOT_SUPPORTED;
}

static int list_processes(const struct fake_card *card, bool draws, unsigned *count,
                          unsigned long long records[][3])
{
    if (card->optional_status)
        return card->optional_status;
    unsigned room = *count;
    *count = 0;
    for (const struct fake_process *process = card->processes; process->pid; process++)
        if (process->draws == draws && ++*count <= room) {
            records[*count - 1][0] = process->pid;
            records[*count - 1][1] = process->memory_mib << 20;
        }
    return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const struct fake_card *card, unsigned *count,
                                            unsigned long long records[][3])
{
    return list_processes(card, false, count, records);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(const struct fake_card *card, unsigned *count,
                                             unsigned long long records[][3])
{
    return list_processes(card, true, count, records);
}

/* The card's last sample, in microseconds of the time of day. */
static unsigned long long sampled_at(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec * 1000000ULL + now.tv_usec - now.tv_usec % SAMPLE_MICROSECONDS;
}

static bool has_load(const struct fake_process *process)
{
    return process->load || process->decoder || process->encoder || process->jpeg;
}

int nvmlDeviceGetProcessUtilization(const struct fake_card *card, unsigned records[][8],
                                    unsigned *count, unsigned long long since)
{
    if (card->optional_status)
        return card->optional_status;
    if (*count < SAMPLES_KEPT)
        return INSUFFICIENT_SIZE;
    unsigned long long time = sampled_at();
    *count = 0;
    for (const struct fake_process *process = card->processes; process->pid; process++)
        if (has_load(process) && time > since) {
            unsigned *record = records[(*count)++];
            record[0] = process->pid;
            memcpy(&record[2], &time, sizeof time);
            record[4] = process->load;
            record[6] = process->encoder;
            record[7] = process->decoder;
        }
    return *count ? SUCCESS : NOT_FOUND;
}

struct engines_query {
    unsigned version;
    unsigned count;
    unsigned long long since;
    unsigned (*records)[10];
};

int nvmlDeviceGetProcessesUtilizationInfo(const struct fake_card *card, struct engines_query *query)
{
    if (fake_nvml.old_driver)
        return FUNCTION_NOT_FOUND;
    if (card->optional_status)
        return card->optional_status;
    if (query->version != 0x1000018)
        return VERSION_MISMATCH;
    if (query->count < SAMPLES_KEPT)
        return INSUFFICIENT_SIZE;
    unsigned long long time = sampled_at();
    query->count = 0;
    for (const struct fake_process *process = card->processes; process->pid; process++)
        if (has_load(process) && time > query->since) {
            unsigned *record = query->records[query->count++];
            memcpy(record, &time, sizeof time);
            record[2] = process->pid;
            record[3] = process->load;
            record[5] = process->encoder;
            record[6] = process->decoder;
            record[7] = process->jpeg;
        }
    return query->count ? SUCCESS : NOT_FOUND;
}

#include "kernels/cpu/backend.h"

#include <cblas.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

static void open_cpu(struct device *device)
{
    /* Two pools of spinning threads would fight for the cores, so OpenMP's runs the products too.
     */
    openblas_set_num_threads(1);
#ifdef __SSE__
    /* Tiny probabilities are denormal, which slows some CPUs a hundredfold. Threads inherit this.
     */
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    snprintf(device->name, sizeof device->name, "CPU, %d thread%s", device->threads,
             device->threads == 1 ? "" : "s");
}

static void do_nothing(struct device *device)
{
    (void)device;
}

static void *allocate(struct device *device, size_t bytes)
{
    (void)device;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE); /* random rows of a large table otherwise miss the TLB */
    return memory;
}

static void release(struct device *device, void *memory, size_t bytes)
{
    (void)device;
    munmap(memory, bytes);
}

/* The number on the first line that fits the format, or `missing`. */
static size_t read_number(const char *folder, const char *name, const char *format, size_t missing)
{
    char text[PATH_MAX + 64];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return missing;
    size_t number = missing;
    while (fgets(text, sizeof text, file) && sscanf(text, format, &number) != 1)
        continue;
    fclose(file);
    return number;
}

/* A job's --mem is a limit on a cgroup (version 2) above the process. Cached files give way. */
static size_t spare_in_cgroups(void)
{
    char line[PATH_MAX], folder[PATH_MAX + 16] = "";
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return SIZE_MAX;
    while (fgets(line, sizeof line, groups))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, sizeof folder, "/sys/fs/cgroup%.*s", (int)strcspn(line + 3, "\n"),
                     line + 3);
    fclose(groups);
    size_t spare = SIZE_MAX;
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        size_t limit = read_number(folder, "memory.max", "%zu", SIZE_MAX);
        size_t used = read_number(folder, "memory.stat", "anon %zu", 0);
        spare = MIN(spare, limit - MIN(used, limit));
    }
    return spare;
}

static size_t spare_bytes(struct device *device)
{
    (void)device;
    size_t host = 1024 * read_number("/proc", "meminfo", "MemAvailable: %zu", SIZE_MAX / 1024);
    size_t job = spare_in_cgroups();
    return MIN(host, job);
}

static void copy(struct device *device, void *to, const void *from, size_t bytes,
                 enum copy_direction direction)
{
    (void)device;
    (void)direction;
    memcpy(to, from, bytes);
}

static void zero(struct device *device, void *memory, size_t bytes)
{
    (void)device;
    memset(memory, 0, bytes);
}

#define CPU_ENTRY(name) cpu_##name,

const struct backend *backend_cpu(void)
{
    static const struct backend backend = {open_cpu, do_nothing,  allocate,
                                           release,  spare_bytes, copy,
                                           zero,     do_nothing,  ALL_OPS(CPU_ENTRY)};
    return &backend;
}

#include "kg/compute.h"

#include <glob.h>
#include <omp.h>
#include <strings.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

#define NVIDIA_VENDOR "0x10de"
#define DISPLAY_CLASS "0x03"

static bool attribute_starts(const char *folder, const char *name, const char *prefix)
{
    struct error ignored;
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    AUTO_FREE char *value = path ? file_read(path, 64, NULL, &ignored) : NULL;
    return text_after(value, prefix);
}

bool compute_has_nvidia_card(const char *root)
{
    char path[PATH_MAX];
    /* Some containers are given the driver's files but no PCI bus. */
    TEXT_PUT(path, "%s/dev/nvidiactl", root);
    bool found = access(path, F_OK) == 0;
    glob_t devices = {0};
    TEXT_PUT(path, "%s/sys/bus/pci/devices/*", root);
    glob(path, GLOB_NOSORT, NULL, &devices);
    for (size_t i = 0; i < devices.gl_pathc && !found; i++)
        found = attribute_starts(devices.gl_pathv[i], "vendor", NVIDIA_VENDOR) &&
                attribute_starts(devices.gl_pathv[i], "class", DISPLAY_CLASS);
    globfree(&devices);
    return found;
}

static int choose_kind(const char *name, enum device_kind *kind, struct error *error)
{
    if (!name || strcasecmp(name, "auto") == 0)
        *kind = compute_has_nvidia_card("") ? DEVICE_CUDA : DEVICE_CPU;
    else if (strcasecmp(name, "cuda") == 0)
        *kind = DEVICE_CUDA;
    else if (strcasecmp(name, "cpu") == 0)
        *kind = DEVICE_CPU;
    else
        return fail_usage(error, "--device takes auto, cpu or cuda, not '%s'", name);
    return 0;
}

struct device *compute_open(const struct compute_options *options, struct error *error)
{
    enum device_kind kind;
    if (choose_kind(options->device, &kind, error) < 0)
        return NULL;
    int threads = options->threads ? options->threads : omp_get_max_threads();
    struct device *device =
        device_open(kind, threads < COMPUTE_MAX_THREADS ? threads : COMPUTE_MAX_THREADS);
    if (device && !device_fault(device))
        return device;
    if (device)
        error_set(error, 0, "cannot use a GPU: %s. Pass --device cpu to run on the CPU",
                  device_fault(device));
    else
        error_set(error, 0, "out of memory");
    device_close(device);
    return NULL;
}

int compute_parse_precision(const char *name, bool *bf16, struct error *error)
{
    *bf16 = name && strcasecmp(name, "bf16") == 0;
    if (name && !*bf16 && strcasecmp(name, "fp32") != 0)
        return fail_usage(error, "--precision takes bf16 or fp32, not '%s'", name);
    return 0;
}

void release_device(struct device **device)
{
    device_close(*device);
}

int compute_check(const struct device *device, struct error *error)
{
    return device_fault(device) ? fail(error, "%s", device_fault(device)) : 0;
}

const char *compute_kind_name(const struct device *device)
{
    return device_kind(device) == DEVICE_CUDA ? "cuda" : "cpu";
}

#include "kg/text/adapter.h"

#include <errno.h>
#include <limits.h>

#include "kg/safetensors.h"
#include "lib/base/text.h"

struct paths {
    char config[PATH_MAX], adapters[PATH_MAX];
};

static int find_paths(struct paths *paths, const char *folder, struct error *error)
{
    if (TEXT_PUT(paths->config, "%s/adapter_config.json", folder) &&
        TEXT_PUT(paths->adapters, "%s/adapter_model.safetensors", folder))
        return 0;
    return fail(error, "the folder's name is too long: %s", folder);
}

int adapter_read_settings(struct lora_settings *settings, const char *folder, struct error *error)
{
    struct paths paths;
    if (find_paths(&paths, folder, error) < 0)
        return -1;
    AUTO_JSON json_object *description = json_load(paths.config, 1 << 20, error);
    if (!description)
        return -1;
    return lora_read_description(settings, description, error) < 0
               ? fail_in(error, "%s", paths.config)
               : 0;
}

static int remove_stale(const char *path, struct error *error)
{
    return unlink(path) < 0 && errno != ENOENT ? fail_errno(error, "cannot remove %s", path) : 0;
}

int adapter_save(const struct network *network, const char *folder, const char *base_model,
                 struct error *error)
{
    struct paths paths;
    if (find_paths(&paths, folder, error) < 0)
        return -1;
    if (!network->adapter_count)
        return remove_stale(paths.config, error) < 0 ? -1 : remove_stale(paths.adapters, error);

    AUTO_JSON json_object *description = lora_describe(&network->plan.lora, base_model);
    AUTO_JSON json_object *metadata = json_object_new_object();
    json_set_text(metadata, "format", "pt");
    if (safetensors_save(paths.adapters, network->device, network->parameters.tensors,
                         network->adapter_count, metadata, error) < 0)
        return -1;
    return json_save(paths.config, description, 0666, error);
}

int adapter_load(const struct network *network, const char *folder, struct error *error)
{
    struct paths paths;
    if (!network->adapter_count)
        return 0;
    AUTO_SAFETENSORS struct safetensors *file =
        find_paths(&paths, folder, error) < 0 ? NULL : safetensors_open(paths.adapters, error);
    if (!file)
        return -1;
    return safetensors_load(file, network->device, network->parameters.tensors,
                            network->adapter_count, error);
}

#include "lib/stage/stored.h"

#include <errno.h>

#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"

bool stored_tree_is_lost(const char *store, const char *digest)
{
    struct error error;
    AUTO_MANIFEST struct manifest manifest = {0};
    if (blobs_load_manifest(store, digest, &manifest, &error) < 0)
        return error.code == ENODATA;
    for (size_t i = 0; i < manifest.count; i++) {
        char path[PATH_MAX];
        const struct entry *entry = &manifest.entries[i];
        if (entry_is_file(entry) && blobs_path(path, store, entry->digest, &error) == 0 &&
            access(path, F_OK) < 0 && errno == ENOENT)
            return true;
    }
    return false;
}

int stored_parts_merge(struct manifest *merged, const char *store, const json_object *digests,
                       struct error *error)
{
    size_t count = json_count(digests);
    struct manifest *parts = calloc(count + 1, sizeof *parts);
    if (!parts)
        return fail_memory(error);
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = blobs_load_manifest(store, json_object_get_string(json_at(digests, i)), &parts[i],
                                     error);
    if (status == 0 && count > 0)
        status = checkpoint_merge(merged, parts, count, error);
    for (size_t i = 0; i < count; i++)
        manifest_release(&parts[i]);
    free(parts);
    return status;
}

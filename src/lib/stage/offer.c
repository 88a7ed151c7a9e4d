#include "lib/stage/offer.h"

#include <errno.h>

#include "lib/stage/blobs.h"
#include "lib/stage/pieces.h"

#define MISSING_AT_ONCE 10000

int offer_list_missing(const char *store, const char *digest, struct manifest *manifest,
                       json_object *reply, struct error *error)
{
    if (!digest_is_valid(digest))
        return fail_code(error, EINVAL, "the offer names no manifest");
    json_object *missing = json_add_array(reply, "missing");
    blobs_claim(store, digest);
    if (blobs_load_manifest(store, digest, manifest, error) < 0) {
        if (error->code != ENODATA)
            return -1;
        json_append(missing, json_object_new_int(MISSING_MANIFEST));
    }
    for (size_t i = 0; i < manifest->count && json_count(missing) < MISSING_AT_ONCE; i++) {
        const struct entry *entry = &manifest->entries[i];
        if (entry_is_file(entry) && !blobs_claim(store, entry->digest))
            json_append(missing, json_object_new_int64((int64_t)i));
    }
    return missing ? (int)json_count(missing) : fail_memory(error);
}

int offer_name_earlier(const char *store, const char *digest, json_object *reply,
                       struct error *error)
{
    json_object *earlier = json_child(reply, "earlier");
    if (!earlier)
        earlier = json_add_array(reply, "earlier");
    AUTO_MANIFEST struct manifest manifest = {0};
    if (blobs_load_manifest(store, digest, &manifest, error) < 0)
        return error->code == ENODATA ? 0 : -1;
    AUTO_JSON json_object *named = json_object_new_object();
    JSON_FOREACH (file, earlier)
        json_set_flag(named, json_object_get_string(file), true);
    AUTO_JSON json_object *large = manifest_large_files(&manifest, PIECES_LEAST_FILE_BYTES);
    JSON_FOREACH (file, large) {
        const char *name = json_object_get_string(file);
        if (!json_flag(named, name) && blobs_claim(store, name))
            json_append(earlier, json_object_get(file));
        json_set_flag(named, name, true);
    }
    return 0;
}

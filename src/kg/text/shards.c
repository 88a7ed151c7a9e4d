#include "kg/text/shards.h"

#include <string.h>

#include "lib/base/text.h"

/* An index of the most layers that a decoder may have takes a quarter of this. */
enum {
    MOST_SHARDS = 1024,
    MOST_INDEX_BYTES = 1 << 20
};

static int add_file(struct shards *shards, const char *name, struct error *error)
{
    if (shards->count == MOST_SHARDS)
        return fail(error, "%s has more than the limit of %d shards", shards->folder, MOST_SHARDS);
    AUTO_FREE char *path = text_format("%s/%s", shards->folder, name);
    struct safetensors **files = reallocarray(shards->files, shards->count + 1, sizeof(void *));
    if (files)
        shards->files = files;
    if (!path || !files)
        return fail_memory(error);
    if (!(files[shards->count] = safetensors_open(path, error)))
        return -1;
    shards->count++;
    return 0;
}

static int add_listed_files(struct shards *shards, const char *index_path, struct error *error)
{
    AUTO_JSON json_object *index = json_load(index_path, MOST_INDEX_BYTES, error);
    AUTO_JSON json_object *seen = json_object_new_object();
    if (!index)
        return -1;
    json_object *map = json_child(index, "weight_map");
    if (!json_object_is_type(map, json_type_object))
        return fail(error, "%s has no weight_map", index_path);
    json_object_object_foreach (map, tensor, file) {
        const char *name = json_object_get_string(file);
        if (!name || strchr(name, '/'))
            return fail(error, "%s: the file of %s is not in the same folder", index_path, tensor);
        if (!json_flag(seen, name) && add_file(shards, name, error) < 0)
            return -1;
        json_set_flag(seen, name, true);
    }
    return 0;
}

int shards_open(struct shards *shards, const char *folder, struct error *error)
{
    shards->folder = folder;
    AUTO_FREE char *whole = text_format("%s/model.safetensors", folder);
    AUTO_FREE char *index = text_format("%s/model.safetensors.index.json", folder);
    if (!whole || !index)
        return fail_memory(error);
    /* Of the two, transformers takes the single file. */
    return access(whole, F_OK) < 0 && access(index, F_OK) == 0
               ? add_listed_files(shards, index, error)
               : add_file(shards, "model.safetensors", error);
}

void shards_close(struct shards *shards)
{
    for (size_t i = 0; i < shards->count; i++)
        safetensors_close(shards->files[i]);
    free(shards->files);
}

static int find(const struct shards *shards, const char *name, struct stored_tensor *tensor,
                struct error *error)
{
    char wrapped[160];
    TEXT_PUT(wrapped, "model.%s", name);
    for (size_t i = 0; i < shards->count; i++) {
        const char *spelling = safetensors_has(shards->files[i], name) ? name : wrapped;
        if (safetensors_has(shards->files[i], spelling))
            return safetensors_find(shards->files[i], spelling, tensor, error);
    }
    return fail(error, "%s has no tensor %s", shards->folder, wrapped);
}

int shards_find(const struct shards *shards, const char *name, int rows, int columns,
                struct frozen *found, struct stored_tensor *tensor, struct error *error)
{
    static const char *const types[] = {
        [FROZEN_F32] = "F32", [FROZEN_F16] = "F16", [FROZEN_BF16] = "BF16"};
    if (find(shards, name, tensor, error) < 0)
        return -1;
    if (tensor->dimensions != (columns ? 2 : 1) || tensor->shape[0] != rows ||
        (columns && tensor->shape[1] != columns))
        return fail(error, "%s: the shape of %s does not match config.json", shards->folder, name);
    for (enum frozen_format format = 0; format < COUNT_OF(types); format++)
        if (text_equal(tensor->type, types[format])) {
            *found =
                (struct frozen){format, columns ? rows : 1, .columns = columns ? columns : rows};
            return 0;
        }
    return fail(error, "%s: %s is %s, and only F32, F16 and BF16 are supported", shards->folder,
                name, tensor->type);
}

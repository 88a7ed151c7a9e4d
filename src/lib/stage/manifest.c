#include "lib/stage/manifest.h"

#include <errno.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"

#define MANIFEST_VERSION 2 /* version 1 is the same without links, times and notes */
#define FILE_BYTES_MAX (INT64_MAX / 2 / MANIFEST_ENTRIES_MAX) /* 20 TiB, so that sums are safe */

bool time_is_before(struct timespec early, struct timespec late)
{
    return early.tv_sec != late.tv_sec ? early.tv_sec < late.tv_sec : early.tv_nsec < late.tv_nsec;
}

bool entry_is_file(const struct entry *entry)
{
    return !entry->is_folder && !entry->link;
}

static void entry_release(struct entry *entry)
{
    free(entry->path);
    free(entry->link);
}

void manifest_release(struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++)
        entry_release(&manifest->entries[i]);
    free(manifest->note);
    free(manifest->rest);
    free(manifest->entries);
    *manifest = (struct manifest){0};
}

int manifest_check_count(size_t count, struct error *error)
{
    if (count > MANIFEST_ENTRIES_MAX)
        return fail_code(error, EINVAL, "there are more than %d files; pack them into an archive",
                         MANIFEST_ENTRIES_MAX);
    return 0;
}

int manifest_add(struct manifest *manifest, const struct entry *entry, struct error *error)
{
    if (manifest_check_count(manifest->count + 1, error) < 0)
        return -1;
    if (manifest->count == manifest->capacity) {
        size_t capacity = 2 * manifest->capacity + 16;
        struct entry *entries = reallocarray(manifest->entries, capacity, sizeof *entries);
        if (!entries)
            return fail_memory(error);
        manifest->entries = entries;
        manifest->capacity = capacity;
    }
    struct entry *added = &manifest->entries[manifest->count];
    *added = *entry;
    added->path = strdup(entry->path);
    added->link = entry->link ? strdup(entry->link) : NULL;
    if (!added->path || (entry->link && !added->link)) {
        entry_release(added);
        return fail_memory(error);
    }
    manifest->count++;
    return 0;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->path, ((const struct entry *)right)->path);
}

void manifest_sort(struct manifest *manifest)
{
    if (manifest->count == 0)
        return;
    struct entry *entries = manifest->entries;
    qsort(entries, manifest->count, sizeof *entries, by_path);
    size_t kept = 1;
    for (size_t i = 1; i < manifest->count; i++) {
        if (by_path(&entries[kept - 1], &entries[i]) == 0)
            entry_release(&entries[i]);
        else
            entries[kept++] = entries[i];
    }
    manifest->count = kept;
}

const struct entry *manifest_find(const struct manifest *manifest, const char *path)
{
    struct entry wanted = {.path = (char *)path};
    if (manifest->count == 0)
        return NULL;
    return bsearch(&wanted, manifest->entries, manifest->count, sizeof wanted, by_path);
}

bool manifest_holds(const struct manifest *manifest, const struct entry *entry)
{
    const struct entry *found = manifest_find(manifest, entry->path);
    return found && strcmp(found->digest, entry->digest) == 0 &&
           text_equal(found->link, entry->link);
}

int64_t manifest_bytes(const struct manifest *manifest)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < manifest->count; i++)
        if (entry_is_file(&manifest->entries[i]))
            bytes += manifest->entries[i].size;
    return bytes;
}

static bool changed_by_any(const struct manifest *base, const struct manifest *parts, size_t count,
                           const char *path)
{
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = manifest_find(&parts[i], path);
        if (entry && !manifest_holds(base, entry))
            return true;
    }
    return false;
}

int manifest_merge(struct manifest *merged, const struct manifest *base,
                   const struct manifest *parts, size_t part_count, struct error *error)
{
    for (size_t i = 0; i < base->count; i++) {
        const struct entry *entry = &base->entries[i];
        size_t keepers = 0;
        while (keepers < part_count && manifest_holds(&parts[keepers], entry))
            keepers++;
        if (keepers == part_count && manifest_add(merged, entry, error) < 0)
            return -1;
    }
    for (size_t part = 0; part < part_count; part++)
        for (size_t i = 0; i < parts[part].count; i++) {
            const struct entry *entry = &parts[part].entries[i];
            if (!manifest_holds(base, entry) && !changed_by_any(base, parts, part, entry->path) &&
                manifest_add(merged, entry, error) < 0)
                return -1;
        }
    manifest_sort(merged);
    return 0;
}

json_object *manifest_large_files(const struct manifest *manifest, int64_t least_size)
{
    json_object *digests = json_object_new_array();
    for (size_t i = 0; i < manifest->count; i++)
        if (entry_is_file(&manifest->entries[i]) && manifest->entries[i].size >= least_size)
            json_append(digests, json_object_new_string(manifest->entries[i].digest));
    return digests;
}

static void write_entry(json_object *item, const struct entry *entry)
{
    json_set_text(item, "path", entry->path);
    json_set_integer(item, "mode", entry->mode);
    if (entry_is_file(entry)) {
        json_set_integer(item, "size", entry->size);
        json_set_text(item, "sha256", entry->digest);
    }
    json_set_text(item, "link", entry->link);
    if (entry->link_is_rooted)
        json_set_flag(item, "rooted", true);
    if (entry->has_time)
        json_set_integer(item, "modified_ns", entry->modified_ns);
    if (entry->is_inherited)
        json_set_flag(item, "inherited", true);
}

json_object *manifest_to_json(const struct manifest *manifest)
{
    json_object *object = json_object_new_object();
    json_set_integer(object, "version", MANIFEST_VERSION);
    json_set_text(object, "note", manifest->note);
    json_set_text(object, "rest", manifest->rest);
    json_object *entries = json_add_array(object, "entries");
    for (size_t i = 0; i < manifest->count; i++)
        write_entry(json_append(entries, json_object_new_object()), &manifest->entries[i]);
    return object;
}

static int read_entry(struct manifest *manifest, const json_object *item, struct error *error)
{
    char path[PATH_MAX];
    struct entry entry = {.path = path,
                          .is_inherited = json_flag(item, "inherited"),
                          .has_time = json_child(item, "modified_ns"),
                          .modified_ns = json_integer(item, "modified_ns")};
    if (!path_normalise(path, json_text(item, "path")))
        return fail_code(error, EINVAL, "the path '%s' leaves its folder", json_text(item, "path"));
    if (json_child(item, "link")) {
        entry.link = (char *)json_text(item, "link");
        entry.link_is_rooted = json_flag(item, "rooted");
        if (!*entry.link || strlen(entry.link) >= PATH_MAX)
            return fail_code(error, EINVAL, "the link %s has no valid target", path);
    } else if (json_child(item, "sha256")) {
        entry.size = json_integer(item, "size");
        if (!digest_is_valid(json_text(item, "sha256")) || entry.size < 0 ||
            entry.size > FILE_BYTES_MAX)
            return fail_code(error, EINVAL, "%s has no valid digest and size", path);
        TEXT_PUT(entry.digest, "%s", json_text(item, "sha256"));
    } else {
        entry.is_folder = true;
    }
    if (!entry.is_folder && text_equal(path, "."))
        return fail_code(error, EINVAL, "the root of the manifest is no folder");
    entry.mode =
        (mode_t)json_integer(item, "mode") & (entry.is_folder ? FOLDER_MODES : ACCESSPERMS);
    return manifest_add(manifest, &entry, error);
}

static int read_text(char **text, const json_object *object, const char *key, struct error *error)
{
    if (!json_child(object, key))
        return 0;
    free(*text);
    *text = strdup(json_text(object, key));
    return *text ? 0 : fail_memory(error);
}

int manifest_from_json(struct manifest *manifest, const json_object *object, struct error *error)
{
    int64_t version = json_integer(object, "version");
    if (version < 1 || version > MANIFEST_VERSION)
        return fail_code(error, EINVAL, "the manifest is not of version 1 to %d", MANIFEST_VERSION);
    json_object *entries = json_child(object, "entries");
    if (!json_object_is_type(entries, json_type_array))
        return fail_code(error, EINVAL, "the manifest has no list of entries");
    JSON_FOREACH (item, entries)
        if (read_entry(manifest, item, error) < 0)
            return -1;
    manifest_sort(manifest);
    if (read_text(&manifest->note, object, "note", error) < 0)
        return -1;
    return read_text(&manifest->rest, object, "rest", error);
}

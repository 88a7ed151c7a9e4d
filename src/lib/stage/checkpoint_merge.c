/*
 * The part of checkpoint.h that merges. A part claims each path that it has changed, and the
 * folders above it. A path goes to the first part that claims it. One that none claims is as in the
 * base, and stays unless a part has removed it.
 */
#include <string.h>

#include "lib/base/text.h"
#include "lib/stage/checkpoint.h"

/* One part's entry for a path. */
struct candidate {
    const struct entry *entry;
    size_t part;
    bool is_claimed;
};

/* `own` has a candidate for each entry of the part, in their order. */
static void claim(struct candidate *own, const struct manifest *part, size_t index)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s", part->entries[index].path);
    own[index].is_claimed = true;
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        const struct entry *folder = manifest_find(part, path);
        if (folder)
            own[folder - part->entries].is_claimed = true;
    }
}

static void list_candidates(struct candidate *own, const struct manifest *part, size_t number)
{
    for (size_t i = 0; i < part->count; i++)
        own[i] = (struct candidate){&part->entries[i], number, false};
    for (size_t i = 0; i < part->count; i++)
        if (!part->entries[i].is_inherited)
            claim(own, part, i);
}

static int by_path_and_part(const void *left, const void *right)
{
    const struct candidate *first = left;
    const struct candidate *second = right;
    int order = strcmp(first->entry->path, second->entry->path);
    return order ? order : (first->part > second->part) - (first->part < second->part);
}

/* Among the candidates for one path. NULL if the path is removed. */
static const struct entry *choose(const struct candidate *candidates, size_t count,
                                  size_t part_count)
{
    size_t first = 0;
    while (first < count && !candidates[first].is_claimed)
        first++;
    if (first == count)
        return count == part_count ? candidates[0].entry : NULL;
    /* A folder may be claimed only for what it holds, while a later part has changed its mode. */
    const struct entry *winner = candidates[first].entry;
    for (size_t i = first; i < count; i++)
        if (!candidates[i].entry->is_inherited &&
            candidates[i].entry->is_folder == winner->is_folder)
            return candidates[i].entry;
    return winner;
}

static bool has_only_folders_above(const struct manifest *merged, const struct entry *entry)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s", entry->path);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        const struct entry *above = manifest_find(merged, path);
        if (above && !above->is_folder)
            return false;
    }
    return true;
}

/* The candidates are sorted, so `merged` is too, all along. */
static int add_winners(struct manifest *merged, const struct candidate *candidates, size_t total,
                       size_t part_count, struct error *error)
{
    for (size_t start = 0, end = 0; start < total; start = end) {
        while (end < total &&
               text_equal(candidates[end].entry->path, candidates[start].entry->path))
            end++;
        const struct entry *winner = choose(candidates + start, end - start, part_count);
        if (!winner || !has_only_folders_above(merged, winner))
            continue;
        struct entry entry = *winner;
        entry.is_inherited = false;
        if (manifest_add(merged, &entry, error) < 0)
            return -1;
    }
    return 0;
}

const struct entry *checkpoint_find_overruled(const struct manifest *merged,
                                              const struct manifest *part)
{
    for (size_t i = 0; i < part->count; i++) {
        const struct entry *entry = &part->entries[i];
        if (entry_is_file(entry) && !entry->is_inherited && !manifest_holds(merged, entry))
            return entry;
    }
    return NULL;
}

int checkpoint_merge(struct manifest *merged, const struct manifest *parts, size_t count,
                     struct error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += parts[i].count;
    if (count > 0 && parts[0].note && !(merged->note = strdup(parts[0].note)))
        return fail_memory(error);
    struct candidate *candidates = calloc(total + 1, sizeof *candidates);
    if (!candidates)
        return fail_memory(error);
    for (size_t i = 0, listed = 0; i < count; listed += parts[i++].count)
        list_candidates(candidates + listed, &parts[i], i);
    qsort(candidates, total, sizeof *candidates, by_path_and_part);
    int status = add_winners(merged, candidates, total, count, error);
    free(candidates);
    return status;
}

#include "lib/stage/checkpoint_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/checkpoint.h"
#include "lib/stage/listing.h"

/* Gives the path that is to `to` as `path` is to `from`, within which it lies. */
static bool move_path(char moved[PATH_MAX], const char *path, const char *from, const char *to)
{
    const char *rest = text_equal(from, ".") ? path : path + strlen(from);
    char joined[2 * PATH_MAX];
    return TEXT_PUT(joined, "%s/%s", to, rest) && path_normalise(moved, joined);
}

const struct tree *layout_locate(char path[PATH_MAX], const struct checkpoint_layout *layout,
                                 const char *name)
{
    json_object_object_foreach (layout->places, place, where)
        if (path_is_within(name, place) &&
            move_path(path, name, place, json_object_get_string(where)))
            return &layout->work;
    text_put(path, PATH_MAX, "%s", name);
    return &layout->own;
}

static bool is_above_a_place(const struct checkpoint_layout *layout, const char *name)
{
    json_object_object_foreach (layout->places, place, where) {
        (void)where;
        if (path_is_within(place, name) && !text_equal(name, "."))
            return true;
    }
    return false;
}

static int list_place(struct manifest *listed, const struct tree *work, const char *path,
                      struct error *error)
{
    struct error absent;
    AUTO_CLOSE int fd = tree_open(work, path, O_PATH, 0, &absent);
    if (fd < 0 && (absent.code == ENOENT || absent.code == ENOTDIR))
        return 0;
    return listing_make_exact(listed, work, path, NULL, error);
}

/* Only the link would be kept, and none of the saves. */
static int check_no_link(const struct tree *work, const char *path, struct error *error)
{
    char full[PATH_MAX];
    struct stat status;
    if (tree_path(full, work, path, error) < 0)
        return -1;
    ACT_AS(work->user);
    if (stat(full, &status) == 0 && S_ISREG(status.st_mode))
        path_to_parent(full);
    for (size_t root = strlen(work->root); strlen(full) > root; path_to_parent(full))
        if (lstat(full, &status) == 0 && S_ISLNK(status.st_mode))
            return fail_code(
                error, ELOOP,
                "%s is a symbolic link; give '#EROS checkpoint' the folder that it leads to",
                full + root + 1);
    return 0;
}

static int add_place(struct manifest *checkpoint, const struct manifest *files, const char *path,
                     const char *place, struct error *error)
{
    char name[PATH_MAX];
    for (size_t i = 0; i < files->count; i++) {
        struct entry entry = files->entries[i];
        if (!move_path(name, entry.path, path, place))
            return fail_code(error, ENAMETOOLONG, "the path is too long: %s", entry.path);
        entry.path = name;
        if (manifest_add(checkpoint, &entry, error) < 0)
            return -1;
    }
    return 0;
}

/* `checkpoint` has the own folder. Without a `store` the places are only listed. */
static int add_places(struct manifest *checkpoint, const struct checkpoint_layout *layout,
                      const char *store, struct error *error)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        char path[PATH_MAX];
        const struct entry *entry = &checkpoint->entries[i];
        if (layout_locate(path, layout, entry->path) == &layout->work ||
            (!entry->is_folder && is_above_a_place(layout, entry->path)))
            return fail_code(error, EEXIST,
                             "rename $EROS_CHECKPOINT_DIR/%s: the checkpoint needs that name for "
                             "what '#EROS checkpoint' names",
                             entry->path);
    }
    json_object_object_foreach (layout->places, place, where) {
        const char *path = json_object_get_string(where);
        AUTO_MANIFEST struct manifest listed = {0};
        AUTO_MANIFEST struct manifest copied = {0};
        if (check_no_link(&layout->work, path, error) < 0 ||
            list_place(&listed, &layout->work, path, error) < 0 ||
            (store && tree_capture_surveyed(&layout->work, &listed, store, &copied, error) < 0) ||
            add_place(checkpoint, store ? &copied : &listed, path, place, error) < 0)
            return -1;
    }
    manifest_sort(checkpoint);
    return 0;
}

int layout_list(struct manifest *listed, const struct checkpoint_layout *layout,
                struct error *error)
{
    if (listing_make_exact(listed, &layout->own, ".", layout->scratch, error) < 0)
        return -1;
    return add_places(listed, layout, NULL, error);
}

static int note_places(struct manifest *part, const struct checkpoint_layout *layout,
                       struct error *error)
{
    AUTO_JSON json_object *names = json_object_new_array();
    json_object_object_foreach (layout->places, place, where) {
        (void)where;
        json_append(names, json_object_new_string(place));
    }
    if (json_count(names) > 0 && !(part->note = strdup(json_line(names))))
        return fail_memory(error);
    return 0;
}

int layout_capture(const struct checkpoint_layout *layout, const struct manifest *base,
                   const char *store, struct manifest *part, struct error *error)
{
    if (checkpoint_capture(&layout->own, layout->scratch, NULL, store, part, error) < 0 ||
        add_places(part, layout, store, error) < 0)
        return -1;
    checkpoint_mark_inherited(part, base);
    return note_places(part, layout, error);
}

int layout_split(struct manifest *own, struct manifest *work,
                 const struct checkpoint_layout *layout, const struct manifest *checkpoint,
                 struct error *error)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        char path[PATH_MAX];
        struct entry entry = checkpoint->entries[i];
        bool is_own = layout_locate(path, layout, entry.path) == &layout->own;
        entry.path = path;
        if (manifest_add(is_own ? own : work, &entry, error) < 0)
            return -1;
    }
    manifest_sort(work);
    return 0;
}

/* A place that the job had removed whole is in the note alone. */
static bool covers(const struct manifest *checkpoint, const char *place)
{
    struct error no_list;
    const char *note = checkpoint->note ? checkpoint->note : "";
    AUTO_JSON json_object *names = json_parse(note, strlen(note), &no_list);
    JSON_FOREACH (name, names)
        if (path_is_within(place, json_object_get_string(name)))
            return true;
    return false;
}

bool layout_is_covered(const struct checkpoint_layout *layout, const struct manifest *checkpoint)
{
    json_object_object_foreach (layout->places, place, where) {
        (void)where;
        if (!covers(checkpoint, place))
            return false;
    }
    return true;
}

/* Of a place that is not covered, only what is in the way of the checkpoint's files goes. */
static int clear_place(const struct tree *work, const char *path, const struct manifest *wanted,
                       bool is_covered, struct error *error)
{
    AUTO_MANIFEST struct manifest present = {0};
    if (list_place(&present, work, path, error) < 0)
        return -1;
    manifest_sort(&present);
    ACT_AS(work->user);
    char full[PATH_MAX];
    for (const struct entry *entry = present.entries; entry < present.entries + present.count;
         entry++)
        if (entry->is_folder && tree_path(full, work, entry->path, error) == 0)
            chmod(full, entry->mode | S_IRWXU);
    for (size_t i = present.count; i-- > 0;) {
        const struct entry *entry = &present.entries[i];
        const struct entry *successor = manifest_find(wanted, entry->path);
        if (successor ? successor->is_folder && entry->is_folder : !is_covered)
            continue;
        if (tree_path(full, work, entry->path, error) < 0)
            return -1;
        if (remove(full) < 0)
            return fail_errno(error, "cannot remove the input %s", entry->path);
    }
    return 0;
}

int layout_clear(const struct checkpoint_layout *layout, const struct manifest *checkpoint,
                 struct error *error)
{
    AUTO_MANIFEST struct manifest own = {0};
    AUTO_MANIFEST struct manifest wanted = {0};
    if (layout_split(&own, &wanted, layout, checkpoint, error) < 0)
        return -1;
    json_object_object_foreach (layout->places, place, where)
        if (checkpoint->count > 0 && clear_place(&layout->work, json_object_get_string(where),
                                                 &wanted, covers(checkpoint, place), error) < 0)
            return -1;
    return 0;
}

int layout_restore(const struct checkpoint_layout *layout, const struct manifest *checkpoint,
                   struct error *error)
{
    AUTO_MANIFEST struct manifest own = {0};
    AUTO_MANIFEST struct manifest work = {0};
    if (layout_split(&own, &work, layout, checkpoint, error) < 0 ||
        checkpoint_restore(&layout->own, &own, error) < 0)
        return -1;
    return checkpoint_restore(&layout->work, &work, error);
}

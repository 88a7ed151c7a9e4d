/* The part of checkpoint.h that reads and writes a tree. */
#include "lib/stage/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/stage/listing.h"

/* A base without times says nothing of them, and each node has then made up its own. */
static bool is_as_in(const struct manifest *base, const struct entry *entry)
{
    const struct entry *old = base ? manifest_find(base, entry->path) : NULL;
    return old && old->is_folder == entry->is_folder && old->mode == entry->mode &&
           text_equal(old->digest, entry->digest) && text_equal(old->link, entry->link) &&
           old->link_is_rooted == entry->link_is_rooted &&
           (entry->is_folder || !old->has_time || old->modified_ns == entry->modified_ns);
}

void checkpoint_mark_inherited(struct manifest *part, const struct manifest *base)
{
    for (size_t i = 0; i < part->count; i++)
        part->entries[i].is_inherited = is_as_in(base, &part->entries[i]);
}

int checkpoint_capture(const struct tree *tree, const char *scratch, const struct manifest *base,
                       const char *store, struct manifest *part, struct error *error)
{
    struct tree strict = {.user = tree->user, .root = tree->root, .beside = tree->beside};
    AUTO_MANIFEST struct manifest listed = {0};
    if (listing_make_exact(&listed, &strict, ".", scratch, error) < 0 ||
        tree_capture_surveyed(&strict, &listed, store, part, error) < 0)
        return -1;
    checkpoint_mark_inherited(part, base);
    return 0;
}

bool checkpoint_is_unchanged(const struct manifest *part, const struct manifest *base)
{
    if (!base || base->count == 0)
        return part->count == 0 || (part->count == 1 && manifest_find(part, "."));
    for (size_t i = 0; i < part->count; i++)
        if (!is_as_in(base, &part->entries[i]))
            return false;
    return part->count == base->count;
}

int checkpoint_link_text(char text[PATH_MAX], const struct entry *entry, const char *root,
                         struct error *error)
{
    if (entry->link_is_rooted && !text_equal(entry->link, "."))
        return tree_path(text, &(struct tree){.root = root}, entry->link, error);
    text_put(text, PATH_MAX, "%s", entry->link_is_rooted ? root : entry->link);
    return 0;
}

static int open_parent(const struct tree *tree, const struct entry *entry, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s", entry->path);
    return tree_open(tree, dirname(path), O_PATH | O_DIRECTORY, 0, error);
}

static const char *last_name(const struct entry *entry)
{
    const char *slash = strrchr(entry->path, '/');
    return slash ? slash + 1 : entry->path;
}

static int make_link(const struct tree *tree, const struct entry *entry, const char *root,
                     struct error *error)
{
    char wanted[PATH_MAX];
    char present[PATH_MAX] = "";
    if (checkpoint_link_text(wanted, entry, root, error) < 0 ||
        tree_make_room(tree, entry, error) < 0)
        return -1;
    AUTO_CLOSE int parent = open_parent(tree, entry, error);
    if (parent < 0)
        return -1;
    const char *name = last_name(entry);
    bool is_there = readlinkat(parent, name, present, sizeof present - 1) >= 0;
    if (text_equal(present, wanted))
        return 0;
    if ((is_there && unlinkat(parent, name, 0) < 0) || symlinkat(wanted, parent, name) < 0)
        return fail_errno(error, "cannot make the link %s/%s", root, entry->path);
    return 0;
}

static struct timespec time_of(const struct entry *entry)
{
    struct timespec time = {entry->modified_ns / NANOSECONDS, entry->modified_ns % NANOSECONDS};
    if (time.tv_nsec < 0)
        return (struct timespec){time.tv_sec - 1, time.tv_nsec + NANOSECONDS};
    return time;
}

static int set_mode_and_time(const struct tree *tree, const struct entry *entry,
                             struct error *error)
{
    AUTO_CLOSE int parent = open_parent(tree, entry, error);
    if (parent < 0)
        return -1;
    const char *name = last_name(entry);
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, time_of(entry)};
    if ((entry->has_time && utimensat(parent, name, times, AT_SYMLINK_NOFOLLOW) < 0) ||
        (!entry->link && fchmodat(parent, name, entry->mode, AT_SYMLINK_NOFOLLOW) < 0))
        return fail_errno(error, "cannot set the mode and time of %s/%s", tree->root, entry->path);
    return 0;
}

int checkpoint_restore(const struct tree *tree, const struct manifest *manifest,
                       struct error *error)
{
    char real_root[PATH_MAX];
    if (manifest->count == 0)
        return 0;
    ACT_AS(tree->user);
    if (!realpath(tree->root, real_root))
        return fail_errno(error, "cannot use %s", tree->root);
    struct tree direct = {.root = tree->follows_no_links ? tree->root : real_root,
                          .follows_no_links = true};
    const char *full_root = *tree->root == '/' ? tree->root : real_root;
    for (size_t i = 0; i < manifest->count; i++)
        if (manifest->entries[i].link &&
            make_link(&direct, &manifest->entries[i], full_root, error) < 0)
            return -1;
    /* A folder comes after what it holds, since its mode may shut the user out. */
    const struct entry *top = manifest_find(manifest, ".");
    for (size_t i = manifest->count; i-- > 0;)
        if (&manifest->entries[i] != top &&
            set_mode_and_time(&direct, &manifest->entries[i], error) < 0)
            return -1;
    return top ? set_mode_and_time(&direct, top, error) : 0;
}

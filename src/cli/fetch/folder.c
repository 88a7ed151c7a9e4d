/* Brings a plan's files into a hidden store of blobs in the user's folder, and then into place. */
#include <errno.h>
#include <fcntl.h>

#include "cli/fetch/fetch.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"

enum presence {
    ABSENT,
    SAME,
    DIFFERENT,
};

static struct tree tree_of(const struct fetch_folder *folder)
{
    return (struct tree){.root = folder->root, .follows_no_links = true};
}

static bool has_content(const struct tree *tree, const struct entry *entry)
{
    char digest[DIGEST_SIZE];
    struct error unreadable;
    AUTO_CLOSE int fd = tree_open(tree, entry->path, O_RDONLY, 0, &unreadable);
    return fd >= 0 && digest_file(digest, fd, INT64_MAX, NO_COPY) >= 0 &&
           text_equal(digest, entry->digest);
}

static bool has_link(const struct tree *tree, const struct entry *entry, int fd)
{
    char wanted[PATH_MAX];
    char present[PATH_MAX] = "";
    struct error too_long;
    return checkpoint_link_text(wanted, entry, tree->root, &too_long) == 0 &&
           readlinkat(fd, "", present, sizeof present - 1) > 0 && text_equal(present, wanted);
}

/* A file or a link in the place of a folder above the entry is a difference too. */
static enum presence look_for(const struct tree *tree, const struct entry *entry)
{
    struct error error;
    struct stat status;
    AUTO_CLOSE int fd = tree_open(tree, entry->path, O_PATH, 0, &error);
    if (fd < 0)
        return error.code == ENOENT ? ABSENT : DIFFERENT;
    if (fstat(fd, &status) < 0)
        return DIFFERENT;
    bool is_same = S_ISDIR(status.st_mode);
    if (entry->link)
        is_same = has_link(tree, entry, fd);
    else if (!entry->is_folder)
        is_same =
            S_ISREG(status.st_mode) && status.st_size == entry->size && has_content(tree, entry);
    return is_same ? SAME : DIFFERENT;
}

static int list_absent(struct manifest *absent, struct fetch_folder *folder,
                       const struct manifest *files, struct error *error)
{
    bool exists = realpath(folder->name, folder->root);
    if (!exists && errno != ENOENT)
        return fail_errno(error, "cannot use %s", folder->name);
    struct tree tree = tree_of(folder);
    for (size_t i = 0; i < files->count; i++) {
        const struct entry *entry = &files->entries[i];
        enum presence presence = exists ? look_for(&tree, entry) : ABSENT;
        if (presence == DIFFERENT)
            return fail_code(error, EEXIST,
                             "%s/%s would be replaced; move it away, or name another folder",
                             folder->name, entry->path);
        if (presence == ABSENT && !entry->link && manifest_add(absent, entry, error) < 0)
            return -1;
    }
    return 0;
}

static int make_folder(struct fetch_folder *folder, struct error *error)
{
    folder->is_new |= access(folder->name, F_OK) < 0;
    if (folder_create(folder->name, 0777, error) < 0)
        return -1;
    return realpath(folder->name, folder->root) ? 0
                                                : fail_errno(error, "cannot use %s", folder->name);
}

static int make_waiting_room(struct fetch_folder *folder, struct error *error)
{
    if (*folder->waiting)
        return 0;
    if (TEXT_PUT(folder->waiting, "%s/.eros-fetch-XXXXXX", folder->root) &&
        mkdtemp(folder->waiting))
        return 0;
    *folder->waiting = '\0';
    return fail_errno(error, "cannot write to %s", folder->name);
}

static int download(const struct fetch_folder *folder, const struct fetch_plan *plan,
                    const struct kept_job *job, const struct entry *entry, struct batch *batch,
                    struct error *error)
{
    char path[PATH_MAX];
    AUTO(draft_discard) struct draft draft = {0};
    if (blobs_path(path, folder->waiting, entry->digest, error) < 0 ||
        draft_open(&draft, path, 0600, error) < 0)
        return -1;
    AUTO_CLOSE int fd = open(draft.temporary, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot write to %s", folder->name);
    if (kept_download(job, json_text(plan->sources, entry->digest), entry->digest, entry->size, fd,
                      error) < 0)
        return fail_in(error, "%s", entry->path);
    return batch_add(batch, &draft, entry->size, error);
}

/* `uses` says how many of the absent files have each digest. */
static int download_absent(struct fetch_folder *folder, const struct fetch_plan *plan,
                           const struct kept_job *job, const struct manifest *absent,
                           json_object *uses, struct error *error)
{
    AUTO_BATCH struct batch batch = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < absent->count; i++) {
        const struct entry *entry = &absent->entries[i];
        if (!entry_is_file(entry))
            continue;
        int64_t earlier_uses = json_integer(uses, entry->digest);
        json_set_integer(uses, entry->digest, earlier_uses + 1);
        status = make_waiting_room(folder, error);
        if (status == 0 && earlier_uses == 0 && !blobs_claim(folder->waiting, entry->digest))
            status = download(folder, plan, job, entry, &batch, error);
    }
    /* What has arrived serves the next round. */
    return batch_commit(&batch, error) < 0 ? -1 : status;
}

/* What an earlier round brought of an older checkpoint. */
static void drop_unwanted(const struct fetch_folder *folder, const struct manifest *absent)
{
    AUTO_JSON json_object *kept = json_object_new_object();
    for (size_t i = 0; i < absent->count; i++)
        blobs_keep(kept, absent->entries[i].digest);
    if (*folder->waiting)
        blobs_sweep(folder->waiting, kept, time(NULL) + 1);
}

static bool move_into_place(const struct fetch_folder *folder, const struct entry *entry)
{
    char blob[PATH_MAX];
    char path[PATH_MAX];
    struct error error;
    struct tree tree = tree_of(folder);
    mode_t mask = umask(0);
    umask(mask);
    return blobs_path(blob, folder->waiting, entry->digest, &error) == 0 &&
           tree_path(path, &tree, entry->path, &error) == 0 &&
           tree_make_room(&tree, entry, &error) == 0 &&
           chmod(blob, (entry->mode & ~mask) | S_IRUSR) == 0 && rename(blob, path) == 0;
}

/* A blob is copied while another file needs it too, or if it cannot be moved. */
static int place_absent(const struct fetch_folder *folder, const struct manifest *absent,
                        json_object *uses, struct error *error)
{
    struct tree tree = tree_of(folder);
    AUTO_BATCH struct batch batch = {0};
    for (size_t i = 0; i < absent->count; i++) {
        const struct entry *entry = &absent->entries[i];
        int64_t uses_left = json_integer(uses, entry->digest) - 1;
        json_set_integer(uses, entry->digest, uses_left);
        if (!(entry_is_file(entry) && uses_left == 0 && move_into_place(folder, entry)) &&
            tree_publish(&tree, entry, folder->waiting, &batch, error) < 0)
            return -1;
    }
    return batch_commit(&batch, error);
}

static void remove_waiting_room(struct fetch_folder *folder)
{
    struct error ignored;
    if (*folder->waiting)
        folder_remove(folder->waiting, &ignored);
    *folder->waiting = '\0';
}

/* A folder that the user had already keeps its own mode. Undelivered files only get their links. */
static int restore(const struct fetch_folder *folder, const struct fetch_plan *plan,
                   struct error *error)
{
    const struct manifest *files = &plan->files;
    struct tree tree = tree_of(folder);
    AUTO_MANIFEST struct manifest restored = {0};
    for (size_t i = 0; i < files->count; i++)
        if ((plan->is_checkpoint || files->entries[i].link) &&
            (folder->is_new || !text_equal(files->entries[i].path, ".")) &&
            manifest_add(&restored, &files->entries[i], error) < 0)
            return -1;
    return checkpoint_restore(&tree, &restored, error);
}

int fetch_folder_fill(struct fetch_folder *folder, const struct fetch_plan *plan,
                      const struct kept_job *job, struct error *error)
{
    AUTO_MANIFEST struct manifest absent = {0};
    AUTO_JSON json_object *uses = json_object_new_object();
    if (list_absent(&absent, folder, &plan->files, error) < 0 || make_folder(folder, error) < 0)
        return -1;
    drop_unwanted(folder, &absent);
    if (download_absent(folder, plan, job, &absent, uses, error) < 0)
        return -1;
    /* The user may have written something there during a long download. */
    AUTO_MANIFEST struct manifest still_absent = {0};
    if (list_absent(&still_absent, folder, &absent, error) < 0 ||
        place_absent(folder, &still_absent, uses, error) < 0)
        return -1;
    remove_waiting_room(folder);
    if (restore(folder, plan, error) < 0)
        return -1;
    folder->is_new = false; /* so that it stays, even if it is empty */
    return 0;
}

void fetch_folder_release(struct fetch_folder *folder)
{
    remove_waiting_room(folder);
    if (folder->is_new)
        rmdir(folder->name);
}

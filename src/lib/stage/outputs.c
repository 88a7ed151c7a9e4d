/* The part of travel.h that finds what a job has written: its outputs, and the rest. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/listing.h"

#define NAMED_MAX 3
#define COUNTED_MAX 10000 /* which keeps the job's end quick */

struct search {
    struct tree tree; /* it always takes notes */
    struct travel *travel;
    const struct manifest *outputs; /* NULL if the files are only named, and not read */
    struct manifest *rest;
    struct listing_size size;
    bool is_full;
    char path[PATH_MAX];
};

/* Anyone else's file stays as it is, also when the user is root. */
static void unlock(int folder, const char *name, struct stat *status)
{
    mode_t needed = S_ISDIR(status->st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    if ((status->st_mode & needed) != needed && status->st_uid == geteuid() &&
        fchmodat(folder, name, (status->st_mode & ALLPERMS) | needed, AT_SYMLINK_NOFOLLOW) == 0)
        status->st_mode |= needed;
}

static int skip_unreadable(const struct search *search, struct error *error)
{
    return errno == ENOENT ? 0 : listing_skip_unreadable(&search->tree, search->path, errno, error);
}

static int take_file(struct search *search, int fd, const struct stat *status, struct error *error)
{
    struct entry entry = {search->path, .mode = status->st_mode & ACCESSPERMS};
    if ((entry.size = digest_file(entry.digest, fd, status->st_size, NO_COPY)) < 0)
        return skip_unreadable(search, error);
    if (manifest_holds(search->travel->inputs, &entry))
        return 0;
    struct error limit;
    if ((search->is_full = listing_count(&search->size, entry.path, &limit) < 0))
        return listing_skip(&search->tree, entry.path, limit.text, error);
    return manifest_add(search->rest, &entry, error);
}

static int name_file(struct search *search, const struct stat *status, struct error *error)
{
    /* An overlay copies a file that is only opened for writing, and keeps its time. */
    const struct entry *input = manifest_find(search->travel->inputs, search->path);
    if (input && input->size == status->st_size &&
        (!input->has_time || input->modified_ns / NANOSECONDS == status->st_mtime))
        return 0;
    search->is_full = search->rest->count + 1 == COUNTED_MAX;
    return manifest_add(search->rest, &(struct entry){.path = search->path}, error);
}

/* Whether it comes home in some way, or its user has said that it should not. */
static bool needs_no_mention(const struct travel *travel, const char *path)
{
    static const char *const lists[] = {"outputs", "checkpoints", "live"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        JSON_FOREACH (named, json_child(travel->record, lists[i]))
            if (path_is_within(path, json_object_get_string(named)))
                return true;
    return !text_equal(path, ".") && travel_excludes(travel, path);
}

static int visit(struct search *search, int folder, const char *name, int depth,
                 struct error *error);

static int visit_each(struct search *search, int fd, int depth, struct error *error)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    DIR *folder = copy < 0 ? NULL : fdopendir(copy);
    if (!folder) {
        release_descriptor(&copy);
        return fail_errno(error, "cannot read %s", search->path);
    }
    size_t length = depth == 0 ? 0 : strlen(search->path);
    int status = 0;
    for (const struct dirent *item; status == 0 && !search->is_full && (item = readdir(folder));) {
        const char *name = item->d_name;
        if (text_equal(name, ".") || text_equal(name, ".."))
            continue;
        if (text_put(search->path + length, PATH_MAX - length, length ? "/%s" : "%s", name) &&
            strlen(search->tree.root) + 1 + strlen(search->path) < PATH_MAX)
            status = visit(search, fd, name, depth + 1, error);
        else
            status = listing_skip_unreadable(&search->tree, name, ENAMETOOLONG, error);
    }
    closedir(folder);
    return status;
}

static int visit(struct search *search, int folder, const char *name, int depth,
                 struct error *error)
{
    struct stat status;
    struct travel *travel = search->travel;
    if (!search->outputs && needs_no_mention(travel, search->path))
        return 0;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return skip_unreadable(search, error);
    bool is_wanted = S_ISREG(status.st_mode) && !travel_is_log(travel, search->path) &&
                     !travel_is_untouched(travel, search->path, &status) &&
                     !(search->outputs && manifest_find(search->outputs, search->path));
    if (is_wanted && !search->outputs)
        return name_file(search, &status, error);
    if (!is_wanted && !S_ISDIR(status.st_mode))
        return 0;
    if (depth > TREE_DEPTH_MAX)
        return listing_skip(&search->tree, search->path, "too many folders deep", error);
    if (search->outputs)
        unlock(folder, name, &status);
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return skip_unreadable(search, error);
    return is_wanted ? take_file(search, fd, &status, error) : visit_each(search, fd, depth, error);
}

int outputs_survey_rest(struct manifest *rest, struct travel *travel,
                        const struct manifest *outputs, struct error *error)
{
    char unread_notes[1] = "";
    struct search search = {*travel->tree, travel, outputs, rest, .path = "."};
    search.tree.skipped = unread_notes;
    search.tree.skipped_size = sizeof unread_notes;
    search.tree.has_unreadable = NULL;
    ACT_AS(search.tree.user);
    int status = visit(&search, AT_FDCWD, search.tree.root, 0, error);
    manifest_sort(rest);
    return status;
}

void outputs_name_rest(char *text, size_t size, struct travel *travel)
{
    AUTO_MANIFEST struct manifest rest = {0};
    struct error cut_short;
    outputs_survey_rest(&rest, travel, NULL, &cut_short);
    *text = '\0';
    for (size_t i = 0; i < rest.count && i < NAMED_MAX; i++) {
        char shown[PATH_MAX];
        text_append(text, size, "%s%.256s", i ? ", " : "",
                    listing_shown(shown, travel->tree, rest.entries[i].path));
    }
    if (rest.count > NAMED_MAX)
        text_append(text, size, " and %s%zu more", rest.count == COUNTED_MAX ? "at least " : "",
                    rest.count - NAMED_MAX);
}

/* The job may have opened an input for writing, or a copy may have been made of it in place. */
static int keep_changed(struct manifest *outputs, const struct manifest *surveyed,
                        const struct manifest *inputs, struct error *error)
{
    for (size_t i = 0; i < surveyed->count; i++) {
        struct entry entry = surveyed->entries[i];
        const struct entry *input = manifest_find(inputs, entry.path);
        if (entry_is_file(&entry) && manifest_holds(inputs, &entry)) {
            /* Make and its like go by times, so a file that was written again must get a new one.
             */
            if (!input->has_time ||
                input->modified_ns / NANOSECONDS == entry.modified_ns / NANOSECONDS)
                continue;
            entry.is_inherited = true;
        }
        entry.has_time = false;
        if (manifest_add(outputs, &entry, error) < 0)
            return -1;
    }
    return 0;
}

int outputs_survey(struct manifest *outputs, struct travel *travel, struct error *error)
{
    AUTO_MANIFEST struct manifest listed = {0};
    AUTO_MANIFEST struct manifest surveyed = {0};
    struct error later;
    int status = listing_make_travelling(&listed, travel, error);
    status |= tree_survey_listed(travel->tree, &listed, NULL, &surveyed, status ? &later : error);
    return status | keep_changed(outputs, &surveyed, travel->inputs, status ? &later : error);
}

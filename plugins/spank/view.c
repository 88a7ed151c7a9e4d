#include "plugins/spank/view.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/config/job_view.h"
#include "lib/config/scratch.h"
#include "plugins/spank/mount_point.h"
#include "plugins/spank/mounts.h"

json_object *view_load(const struct config *config, uint32_t job_id, uid_t user,
                       struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, VIEW_FILE, config->run_dir, (long long)job_id);
    AUTO_JSON json_object *view = json_load(path, JOB_VIEW_BYTES_MAX, error);
    if (!view)
        return NULL;
    if (json_integer(view, "version") != JOB_VIEW_VERSION)
        error_set(error, EINVAL, "eros-agent and spank/eros are of different releases");
    else if (json_integer(view, "uid") != user)
        error_set(error, ENOENT, "%s is of another user's job", path);
    else
        return json_object_get(view);
    return NULL;
}

/* The user owns part of the way, and could lead us to any folder with a link. */
static int open_in_scratch(const struct config *config, const char *path, struct error *error)
{
    AUTO_CLOSE int scratch = open(config->scratch_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = scratch < 0 ? -1 : open_folder_exactly(scratch, path, O_PATH);
    return fd < 0 ? fail_errno(error, "cannot open %s/%s", config->scratch_dir, path) : fd;
}

static int open_in_attempt(const json_object *view, const struct config *config, const char *part,
                           struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/%s", json_text(view, "key"), part);
    return open_in_scratch(config, path, error);
}

static int show_environment(const json_object *view, const struct config *config,
                            struct error *error)
{
    AUTO_CLOSE int lower = open_in_scratch(config, json_text(view, "environment"), error);
    AUTO_CLOSE int upper = lower < 0 ? -1 : open_in_attempt(view, config, SCRATCH_WORK, error);
    AUTO_CLOSE int work = upper < 0 ? -1 : open_in_attempt(view, config, SCRATCH_OVERLAY, error);
    if (work < 0)
        return -1;
    if (mount_overlay(upper, lower, work) < 0)
        return fail_errno(error, "cannot mount the cached environment with overlayfs");
    return 0;
}

struct building {
    const struct config *config;
    const struct job_user *user;
    const char *needed; /* a path that must be shown even where it could yield, or NULL */
    json_object *shown; /* the paths of the places so far */
};

static bool lies_in_shown(const struct building *building, const char *path)
{
    JSON_FOREACH (place, building->shown)
        if (path_below(path, json_object_get_string(place)))
            return true;
    return false;
}

/* The agent removes them when the node has no job left. Those in the job's folders go with it. */
static void list_for_removal(const struct building *building, const json_object *made)
{
    char list[PATH_MAX];
    TEXT_PUT(list, "%s/" SCRATCH_MOUNT_POINTS, building->config->scratch_dir);
    JSON_FOREACH (folder, made) {
        if (lies_in_shown(building, json_text(folder, "path")))
            continue;
        AUTO_FREE char *line = text_format("%s\n", json_line(folder));
        AUTO_CLOSE int fd = open(list, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (line && fd >= 0)
            file_write_all(fd, line, strlen(line));
    }
}

/* An empty one may be only another job's mount point. */
static bool yields(const struct building *building, const json_object *place)
{
    const char *path = json_text(place, "path");
    if (!json_flag(place, "unless_own") || text_equal(path, building->needed) ||
        lies_in_shown(building, path))
        return false;
    struct stat status;
    WITH_RIGHTS_OF(building->user);
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == building->user->uid && !folder_is_empty(path);
}

/* Programs that run as root trust /tmp to be root's, and sticky. So must the job's own be. */
static int match_if_shared(int source, int target, const json_object *place, struct error *error)
{
    struct stat status;
    if (fstat(target, &status) < 0 || !folder_is_everybodys(&status))
        return 0;
    if (!json_flag(place, "required"))
        return fail(error, "all of the node's programs share that folder");
    AUTO_CLOSE int folder = open_folder_exactly(source, ".", O_RDONLY);
    if (folder < 0 || fchown(folder, 0, 0) < 0 || fchmod(folder, S_ISVTX | ACCESSPERMS) < 0)
        return fail_errno(error, "cannot give it to root");
    return 0;
}

static int show_place(const struct building *building, const json_object *place,
                      struct error *error)
{
    const struct config *config = building->config;
    const char *path = json_text(place, "path");
    if (yields(building, place))
        return 0;
    AUTO_JSON json_object *made = json_object_new_array();
    AUTO_CLOSE int target = mount_point_open(path, building->user, config, made, error);
    list_for_removal(building, made);
    /* Only now, since the mount point may have cost us our root folder. */
    AUTO_CLOSE int source =
        target < 0 ? -1 : open_in_scratch(config, json_text(place, "source"), error);
    if (source < 0 || match_if_shared(source, target, place, error) < 0)
        return -1;
    if (mount_bind(source, target) < 0)
        return fail_errno(error, "cannot mount it");
    json_append(building->shown, json_object_new_string(path));
    return 0;
}

static void restore_umask(const mode_t *mask)
{
    umask(*mask);
}

int view_build(const json_object *view, const struct config *config, const struct job_user *user,
               bool needs_submit_dir, char note[VIEW_NOTE_SIZE], struct error *error)
{
    *note = '\0';
    /* The job's umask must not shut its user out of a mount point, nor others who share that. */
    AUTO(restore_umask) mode_t mask = umask(0);
    if (json_child(view, "environment") && show_environment(view, config, error) < 0)
        return -1;
    AUTO_JSON json_object *shown = json_object_new_array();
    struct building building = {config, user,
                                needs_submit_dir ? json_text(view, "submit_dir") : NULL, shown};
    JSON_FOREACH (place, json_child(view, "places")) {
        if (show_place(&building, place, error) == 0)
            continue;
        error_prefix(error, "the job's %s cannot be shown at that path", json_text(place, "path"));
        if (json_flag(place, "required"))
            return -1;
        text_append(note, VIEW_NOTE_SIZE, "%s%s", *note ? "; " : "", error->text);
    }
    return 0;
}

bool view_shows_submit_dir(const json_object *view, const struct config *config)
{
    char start[PATH_MAX];
    return path_join(start, config->scratch_dir, json_text(view, "start")) &&
           file_is_same(start, json_text(view, "submit_dir"));
}

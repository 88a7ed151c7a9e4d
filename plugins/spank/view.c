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

/* The agent removes them when the node has no job left. Those in the job's own folders go with it.
 */
static void list_for_removal(const json_object *made, const json_object *shown,
                             const struct config *config, const struct job_user *user)
{
    char list[PATH_MAX];
    TEXT_PUT(list, "%s/" SCRATCH_MOUNT_POINTS, config->scratch_dir);
    JSON_FOREACH (path, made) {
        bool is_jobs_own = false;
        JSON_FOREACH (place, shown)
            is_jobs_own |=
                path_below(json_object_get_string(path), json_object_get_string(place)) != NULL;
        if (is_jobs_own)
            continue;
        AUTO_JSON json_object *entry = json_object_new_object();
        json_set_integer(entry, "uid", user->uid);
        json_set_integer(entry, "gid", user->gid);
        json_set(entry, "path", json_object_get(path));
        AUTO_FREE char *line = entry ? text_format("%s\n", json_line(entry)) : NULL;
        AUTO_CLOSE int fd = open(list, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (line && fd >= 0)
            file_write_all(fd, line, strlen(line));
    }
}

static bool is_users_own(const char *path, const struct job_user *user)
{
    struct stat status;
    WITH_RIGHTS_OF(user);
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == user->uid;
}

/* `shown` has the paths of the places before this one. */
static int show_place(const json_object *place, json_object *shown, const struct config *config,
                      const struct job_user *user, struct error *error)
{
    const char *path = json_text(place, "path");
    if (json_flag(place, "unless_own") && is_users_own(path, user))
        return 0;
    AUTO_JSON json_object *made = json_object_new_array();
    AUTO_CLOSE int target = mount_point_open(path, user, config, made, error);
    list_for_removal(made, shown, config, user);
    /* Only now, since the mount point may have cost us our root folder. */
    AUTO_CLOSE int source =
        target < 0 ? -1 : open_in_scratch(config, json_text(place, "source"), error);
    if (source < 0)
        return -1;
    if (mount_bind(source, target) < 0)
        return fail_errno(error, "cannot mount it");
    json_append(shown, json_object_new_string(path));
    return 0;
}

int view_build(const json_object *view, const struct config *config, const struct job_user *user,
               char note[VIEW_NOTE_SIZE], struct error *error)
{
    *note = '\0';
    if (json_child(view, "environment") && show_environment(view, config, error) < 0)
        return -1;
    AUTO_JSON json_object *shown = json_object_new_array();
    JSON_FOREACH (place, json_child(view, "places")) {
        if (show_place(place, shown, config, user, error) == 0)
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

#include "agent/work/view.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/work/user_cache.h"
#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/base/root_folder.h"
#include "lib/base/text.h"
#include "lib/config/job_view.h"
#include "lib/job/job_paths.h"
#include "lib/job/places.h"
#include "lib/stage/cache.h"
#include "lib/stage/tree.h"

/* No view appears while mount points are being removed: that would take its mounts away. */
static pthread_mutex_t views = PTHREAD_MUTEX_INITIALIZER;

struct describing {
    struct local_attempt *attempt;
    char scratch[PATH_MAX]; /* without links */
};

static struct tree tree_of(char root[PATH_MAX], const struct describing *describing)
{
    text_put(root, PATH_MAX, "%s/%s", describing->scratch, describing->attempt->key);
    return (struct tree){
        .user = &describing->attempt->user, .root = root, .follows_no_links = true};
}

static bool is_work_folder(const void *context, const char *path)
{
    char root[PATH_MAX];
    char below[PATH_MAX];
    struct error absent;
    struct tree tree = tree_of(root, context);
    TEXT_PUT(below, SCRATCH_WORK "/%s", path);
    AUTO_CLOSE int fd = tree_open(&tree, below, O_PATH | O_DIRECTORY, 0, &absent);
    return fd >= 0;
}

static int make_users_folder(char source[PATH_MAX], const struct describing *describing, char *path,
                             struct error *error)
{
    char root[PATH_MAX];
    struct tree tree = tree_of(root, describing);
    text_put(source, PATH_MAX, "%s/%s", describing->attempt->key, path);
    return tree_make_room(&tree, &(struct entry){path, .is_folder = true, .mode = 0700}, error);
}

static int add_place(json_object *view, const struct describing *describing,
                     const struct place *place, struct error *error)
{
    char source[PATH_MAX];
    char path[PATH_MAX] = SCRATCH_HOME;
    if (place->kind == PLACE_OF_WORK)
        TEXT_PUT(path, SCRATCH_WORK "/%s", place->source);
    if (place->kind != PLACE_OF_CACHE && make_users_folder(source, describing, path, error) < 0)
        return -1;
    /* Without it the job only fetches more. */
    if (place->kind == PLACE_OF_CACHE && user_cache_provide(source, describing->attempt, error) < 0)
        return 0;
    json_object *item = json_append(json_child(view, "places"), json_object_new_object());
    json_set_text(item, "path", place->path);
    json_set_text(item, "source", source);
    json_set_flag(item, "required", place->is_required);
    json_set_flag(item, "unless_own", place->yields);
    return 0;
}

static int add_environment(json_object *view, const struct local_attempt *attempt,
                           const json_object *record, struct error *error)
{
    char path[PATH_MAX];
    if (!*attempt->environments)
        return 0;
    TEXT_PUT(path, SCRATCH_CACHE "/%s/" CACHE_FOLDER_FILES "%s", attempt->environments,
             job_root(record));
    json_set_text(view, "environment", path);
    local_attempt_path(path, attempt, SCRATCH_OVERLAY);
    return folder_create(path, 0700, error);
}

static int publish(json_object *view, const struct local_attempt *attempt, struct error *error)
{
    const char *run_dir = attempt->agent->config.run_dir;
    char path[PATH_MAX];
    HOLD(&views);
    TEXT_PUT(path, VIEWS_FOLDER, run_dir);
    if (root_folder_create(path, 0700, error) < 0)
        return -1;
    TEXT_PUT(path, VIEW_LOCK_FILE, run_dir, attempt->key);
    AUTO_CLOSE int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return fail_errno(error, "cannot create %s", path);
    TEXT_PUT(path, VIEW_FILE, run_dir, (long long)attempt->job_id);
    return json_save(path, view, 0600, error);
}

int view_describe(struct local_attempt *attempt, const json_object *record, struct error *error)
{
    struct describing describing = {.attempt = attempt};
    agent_real_scratch(describing.scratch, attempt->agent);
    AUTO_JSON json_object *view = json_object_new_object();
    char start[PATH_MAX];
    char path[PATH_MAX];
    TEXT_PUT(path, SCRATCH_WORK "/%s", job_start(record));
    AUTO(places_release) struct places places = {0};
    if (make_users_folder(start, &describing, path, error) < 0 ||
        add_environment(view, attempt, record, error) < 0 ||
        places_find(&places, record, is_work_folder, &describing, error) < 0)
        return -1;
    json_set_integer(view, "version", JOB_VIEW_VERSION);
    json_set_text(view, "key", attempt->key);
    json_set_integer(view, "uid", attempt->user.uid);
    json_set_text(view, "submit_dir", json_text(record, "submit_dir"));
    json_set_text(view, "start", start);
    json_set_flag(view, "is_batch_host", local_attempt_is_on_batch_host(attempt));
    json_add_array(view, "places");
    for (size_t i = 0; i < places.count; i++)
        if (add_place(view, &describing, &places.items[i], error) < 0)
            return -1;
    return publish(view, attempt, error);
}

static bool has_views(const struct config *config)
{
    char path[PATH_MAX];
    TEXT_PUT(path, VIEWS_FOLDER, config->run_dir);
    return rmdir(path) < 0 && errno != ENOENT;
}

static void remove_mount_point(const json_object *made)
{
    char parent[PATH_MAX];
    struct error gone;
    struct identity owner;
    const char *path = json_text(made, "path");
    TEXT_PUT(parent, "%s", path);
    identity_load(&owner, (uid_t)json_integer(made, "uid"), (gid_t)json_integer(made, "gid"));
    ACT_AS(&owner);
    AUTO_CLOSE int fd = identity_open(NULL, dirname(parent), O_PATH | O_NOFOLLOW, 0, &gone);
    if (fd >= 0)
        unlinkat(fd, strrchr(path, '/') + 1, AT_REMOVEDIR);
}

/* The last come first, since they may lie in the others. One that is no longer empty stays. */
static void remove_mount_points(const struct config *config)
{
    char path[PATH_MAX];
    struct error error;
    TEXT_PUT(path, "%s/" SCRATCH_MOUNT_POINTS, config->scratch_dir);
    AUTO_FREE char *list = file_read(path, JOB_VIEW_BYTES_MAX, NULL, &error);
    for (char *line = list ? strchr(list, '\0') : NULL; line != list; *line = '\0') {
        char *before = memrchr(list, '\n', (size_t)(line - list) - 1);
        line = before ? before + 1 : list;
        AUTO_JSON json_object *made = json_parse(line, strcspn(line, "\n"), &error);
        if (made)
            remove_mount_point(made);
    }
    unlink(path);
}

void view_withdraw(struct local_attempt *attempt)
{
    const struct agent *agent = attempt->agent;
    char path[PATH_MAX];
    struct error error;
    local_attempt_path(path, attempt, SCRATCH_OVERLAY);
    folder_remove(path, &error);
    user_cache_unpin(attempt);

    HOLD(&views);
    TEXT_PUT(path, VIEW_LOCK_FILE, agent->config.run_dir, attempt->key);
    unlink(path);
    /* A later attempt of the job may be here already. */
    TEXT_PUT(path, VIEW_FILE, agent->config.run_dir, (long long)attempt->job_id);
    AUTO_JSON json_object *view = json_load(path, JOB_VIEW_BYTES_MAX, &error);
    if (text_equal(json_text(view, "key"), attempt->key))
        unlink(path);
    if (!has_views(&agent->config))
        remove_mount_points(&agent->config);
}

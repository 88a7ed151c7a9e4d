#include "plugins/spank/step.h"

#include <errno.h>
#include <sysexits.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/job_view.h"
#include "lib/config/scratch.h"
#include "lib/job/envelope.h"
#include "lib/slurm/abi.h"
#include "plugins/spank/homes.h"
#include "plugins/spank/namespace.h"
#include "plugins/spank/view.h"
#include "plugins/spank/view_socket.h"

static struct {
    uint32_t job_id;
    struct job_user user;
    struct config config;
    struct view_socket socket;
    int lock;
    bool has_failed;
    struct error failure;
} step = {.lock = -1};

static void leave_namespace(void)
{
    release_descriptor(&step.lock);
    step.lock = -1;
}

static int hide_homes(struct error *error)
{
    return namespace_create(error) < 0 ? -1 : homes_hide(step.user.uid, error);
}

/* An admin's plain job may be there to look after the homes, or to mount something. */
static int begin_plain(struct error *error)
{
    return step.user.uid == 0 ? 0 : hide_homes(error);
}

static int build_for_launcher(char note[VIEW_NOTE_SIZE], struct error *error)
{
    AUTO_JSON json_object *view = view_load(&step.config, step.job_id, step.user.uid, error);
    if (!view)
        return error->code == ENOENT ? 0 : -1;
    step.lock = namespace_take_turn(&step.config, json_text(view, "key"), error);
    if (step.lock < 0 || view_build(view, &step.config, &step.user, false, note, error) < 0)
        return -1;
    return namespace_share(step.lock, error);
}

static void answer_launcher(json_object *reply)
{
    char note[VIEW_NOTE_SIZE] = "";
    struct error error;
    if (build_for_launcher(note, &error) < 0) {
        leave_namespace();
        json_set_text(reply, "error", error.text);
    }
    json_set_text(reply, "note", note);
}

static bool has_envelope(spank_t spank)
{
    int count = 0;
    char **arguments = NULL;
    struct error unreadable;
    if (spank_get_item(spank, S_JOB_ARGV, &count, &arguments) != ESPANK_SUCCESS || count < 1)
        return false;
    AUTO_FREE char *stored = file_read(arguments[0], ENVELOPE_BYTES_MAX, NULL, &unreadable);
    return stored && envelope_script(stored) != stored;
}

static int begin_batch(spank_t spank, struct error *error)
{
    spank_unsetenv(spank, VIEW_SOCKET_VARIABLE);
    if (!has_envelope(spank))
        return begin_plain(error);
    if (hide_homes(error) < 0)
        return -1;
    step.socket = (struct view_socket){.user = step.user.uid, .answer = answer_launcher};
    if (config_load(&step.config, error) < 0 || view_socket_open(&step.socket, error) < 0)
        return -1;
    if (spank_setenv(spank, VIEW_SOCKET_VARIABLE, step.socket.name, true) != ESPANK_SUCCESS)
        return fail(error, "cannot set " VIEW_SOCKET_VARIABLE);
    return 0;
}

static int enter_view(const json_object *view, bool needs_submit_dir, struct error *error)
{
    char note[VIEW_NOTE_SIZE] = "";
    step.lock = namespace_take_turn(&step.config, json_text(view, "key"), error);
    int has_joined = step.lock < 0 ? -1 : namespace_join(step.lock, error);
    if (has_joined < 0)
        return -1;
    /* The batch step can join no other, and would mount a second overlay. */
    if (!has_joined && json_flag(view, "is_batch_host") && json_child(view, "environment"))
        return fail(error, "the job's script is not running yet, or no longer");
    if (!has_joined && (hide_homes(error) < 0 || view_build(view, &step.config, &step.user,
                                                            needs_submit_dir, note, error) < 0))
        return -1;
    /* Slurm would run the tasks in whatever the node has at that path, or in /tmp. */
    if (needs_submit_dir && !view_shows_submit_dir(view, &step.config))
        return fail(error, "this node cannot show the submit directory%s%s", *note ? ": " : "",
                    note);
    return namespace_share(step.lock, error);
}

static bool variable_is(spank_t spank, const char *name, const char *wanted)
{
    char value[PATH_MAX];
    return spank_getenv(spank, name, value, sizeof value) == ESPANK_SUCCESS &&
           (!wanted || text_equal(value, wanted));
}

static int begin_srun(spank_t spank, struct error *error)
{
    bool is_from_script = variable_is(spank, ATTEMPT_VARIABLE, NULL);
    /* A mistake in eros.conf is not to stop plain jobs. */
    if (config_load(&step.config, error) < 0)
        return is_from_script ? -1 : begin_plain(error);
    AUTO_JSON json_object *view = view_load(&step.config, step.job_id, step.user.uid, error);
    if (!view)
        return error->code == ENOENT ? begin_plain(error) : -1;
    /* A step that is started from outside the job ends with the attempt as well. */
    spank_setenv(spank, ATTEMPT_VARIABLE, json_text(view, "key"), true);
    bool needs_submit_dir =
        is_from_script && variable_is(spank, "SLURM_SUBMIT_DIR", json_text(view, "submit_dir"));
    return enter_view(view, needs_submit_dir, error);
}

static int begin(spank_t spank, struct error *error)
{
    uint32_t step_id;
    struct job_user *user = &step.user;
    if (spank_get_item(spank, S_JOB_ID, &step.job_id) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_STEPID, &step_id) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_UID, &user->uid) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_GID, &user->gid) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &user->groups, &user->group_count) !=
            ESPANK_SUCCESS)
        return fail(error, "Slurm does not say whose step this is");
    if (step_id == SLURM_EXTERN_CONT)
        return 0; /* it runs nothing of the user's */
    return step_id == SLURM_BATCH_SCRIPT ? begin_batch(spank, error) : begin_srun(spank, error);
}

void step_begin(spank_t spank)
{
    step.has_failed = begin(spank, &step.failure) < 0;
    if (!step.has_failed)
        return;
    leave_namespace();
    slurm_error("spank/eros: %s", step.failure.text);
}

/*
 * Slurm ignores the failure of an optional plugin, and drains the node for that of a required one.
 */
void step_check_task(void)
{
    if (!step.has_failed)
        return;
    dprintf(STDERR_FILENO, "eros: %s\n", step.failure.text);
    _exit(EX_CONFIG);
}

void step_end(void)
{
    view_socket_close(&step.socket);
    leave_namespace();
    config_release(&step.config);
}

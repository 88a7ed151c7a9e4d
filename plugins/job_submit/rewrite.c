#include "plugins/job_submit/rewrite.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/config/inbox.h"
#include "lib/job/envelope.h"
#include "lib/job/job_id.h"
#include "lib/job/mark.h"
#include "lib/job/own_commits.h"
#include "lib/planner/steering.h"
#include "lib/slurm/holders.h"
#include "lib/slurm/jobdesc.h"
#include "lib/slurm/record_hash.h"
#include "plugins/job_submit/descriptor.h"
#include "plugins/job_submit/files.h"
#include "plugins/job_submit/origin.h"
#include "plugins/job_submit/site.h"
#include "plugins/job_submit/variables.h"

#define PARTITIONS_LENGTH_MAX 1024 /* Slurm's own */

/* Slurm checks these only after the plugin, and by then the paths are ours. */
static int check_lengths(const job_desc_msg_t *job, struct error *error)
{
    const struct {
        const char *name;
        const char *text;
        size_t most;
    } fields[] = {
        {"the submit directory", job->work_dir, PATH_MAX - 1},
        {"--input", job->std_in, PATH_MAX - 1},
        {"--output", job->std_out, PATH_MAX - 1},
        {"--error", job->std_err, PATH_MAX - 1},
        {"--partition", job->partition, PARTITIONS_LENGTH_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].text && strlen(fields[i].text) > fields[i].most)
            return fail_code(error, ESLURM_PATHNAME_TOO_LONG, "%s is longer than %zu characters",
                             fields[i].name, fields[i].most);
    return 0;
}

static int check_resume(const job_desc_msg_t *job, struct error *error)
{
    const char *resume = variable_of(job, RESUME_VARIABLE);
    if (!text_equal(resume, "") && !job_id_is_valid(resume))
        return fail(error, RESUME_VARIABLE " cannot be '%.64s'; give " JOB_ID_FORM, resume);
    return 0;
}

static int read_placement(struct placement *placement, const job_desc_msg_t *job,
                          const struct variants *variants, struct error *error)
{
    *placement = (struct placement){.partitions = job->partition,
                                    .required_nodes = jobdesc_expand_nodes(job->req_nodes),
                                    .excluded_nodes = jobdesc_expand_nodes(job->exc_nodes),
                                    .refused = variants_refused(variants),
                                    .patience = variants->wait,
                                    .is_exclusive = job->shared == JOB_SHARED_NONE,
                                    .is_due = job->begin_time <= time(NULL) && job->priority != 0 &&
                                              text_equal(job->dependency, "") && !job->deadline};
    if ((!placement->required_nodes && !text_equal(job->req_nodes, "")) ||
        (!placement->excluded_nodes && !text_equal(job->exc_nodes, "")))
        return fail_code(error, ESLURM_INVALID_NODE_NAME,
                         "--nodelist and --exclude each take a list of up to %d nodes", NODES_MAX);
    return 0;
}

static int choose(struct plan *plan, const struct variants *variants,
                  const struct placement *placement, const struct snapshot *snapshot,
                  struct error *error)
{
    plan_job(plan, variants, placement, snapshot);
    if (!plan->hopeless)
        return 0;
    char reasons[sizeof error->text];
    plan_explain(reasons, sizeof reasons, plan, variants, "\n  ");
    return fail_code(error, ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE,
                     "no variant could ever run on this cluster:\n  %s", reasons);
}

/* Of variants that no known node suits, the last is the likeliest to be accepted. */
static int last_permitted(const struct variants *variants)
{
    int variant = variants->count - 1;
    while (variant > 0 && variants->items[variant].is_forbidden)
        variant--;
    return variant;
}

/*
 * With DenyOnLimit Slurm rejects a job that is over a limit, though another variant may be within
 * it. Only erosd knows the limits, so the job is submitted small, and parked until erosd shapes it.
 */
static bool must_wait_for_limits(const job_desc_msg_t *job, const struct variants *variants)
{
    return slurm_enforces_limits(&slurm_conf) && !job->deadline &&
           variants->count - __builtin_popcount(variants_refused(variants)) > 1;
}

static void leave_to_erosd(job_desc_msg_t *job, const struct variants *variants)
{
    struct shape least = variants_least(variants);
    descriptor_set_shape(job, &least, variants->other_gres);
    replace_string(&job->features, "");
    job->begin_time = PARKED_UNTIL;
}

static void apply_plan(job_desc_msg_t *job, const struct plan *plan,
                       const struct variants *variants, const struct files *files)
{
    bool planned = plan->fallback != NO_VARIANT;
    int variant = planned ? plan->fallback : last_permitted(variants);
    descriptor_set_shape(job, &variants->items[variant].shape, variants->other_gres);
    /* Slurm refuses a feature that it does not know, and cancels a job parked past its deadline. */
    bool constrained = planned && (!files->predates_slurmctld || job->deadline);
    char constraint[PLAN_CONSTRAINT_MAX] = "";
    if (constrained)
        jobdesc_constraint(constraint, &variants->items[plan->fallback].shape, &files->snapshot);
    replace_string(&job->features, constraint);
    /* With erosd away, nodes may be on: Slurm would start the last variant instead of the best. */
    if (!constrained || plan->needs_erosd || (files->snapshot.stale && !job->deadline))
        job->begin_time = PARKED_UNTIL;
    /* Only erosd can keep Slurm from a crowded card. */
    else if (plan->meets_crowding)
        job->begin_time = job->deadline ? MAX(job->begin_time, time(NULL) + STEERING_DELAY_SECONDS)
                                        : PARKED_UNTIL;
}

/* Others may pass a job that is delayed, so this is done only where steering has a use. */
static void delay_for_steering(job_desc_msg_t *job, const json_object *record,
                               const struct shape *shape, const struct placement *placement,
                               const struct files *files)
{
    time_t until = time(NULL) + STEERING_DELAY_SECONDS;
    bool waits_anyway =
        job->begin_time >= until || job->priority == 0 || !text_equal(job->dependency, "");
    if (waits_anyway || job->array_inx || job->deadline)
        return;
    char key[HOLDERS_KEY_SIZE];
    char holders[HOLDERS_LIST_SIZE];
    holders_key(key, job->user_id, record);
    struct steering steering = {.input_holders = holders_list(holders, files->holders, key)};
    struct nodeset avoided = steering_nodes_to_avoid(&steering, shape, placement, &files->snapshot);
    /* Only erosd knows where another job's checkpoint lies. */
    if (nodeset_count(&avoided) > 0 || json_child(record, "resume"))
        job->begin_time = until;
}

static void describe_plan(char notice[NOTICE_MAX], const struct plan *plan,
                          const struct variants *variants, const struct snapshot *snapshot,
                          bool waits_for_limits)
{
    if (!snapshot->document || snapshot->stale) {
        text_put(notice, NOTICE_MAX,
                 "erosd is not running; the job waits for it to choose a variant");
        return;
    }
    const char *name = plan->chosen == NO_VARIANT ? NULL : variants->items[plan->chosen].name;
    char reasons[NOTICE_MAX];
    plan_explain(reasons, sizeof reasons, plan, variants, "\n  ");
    if (!name)
        text_put(notice, NOTICE_MAX, "the job waits\n  %s", reasons);
    else if (variants->count > 1 || !text_equal(name, "default"))
        text_put(notice, NOTICE_MAX, "chose variant %s%s%s%s", name,
                 waits_for_limits ? ", if your limits allow it" : "", *reasons ? "\n  " : "",
                 reasons);
}

static int record_job(json_object *record, const job_desc_msg_t *job,
                      const struct directives *directives, struct error *error)
{
    struct job_folders folders = origin_folders(job);
    origin_record_aliases(record, job);
    if (resolve_paths(record, directives, &folders, error) < 0)
        return -1;
    json_set(record, "ladder", variants_to_json(directives->variants));
    json_set_text(record, "stdin", job->std_in);
    json_set_text(record, "stdout", job->std_out);
    json_set_text(record, "stderr", job->std_err);
    json_set_flag(record, "append", job->open_mode == OPEN_MODE_APPEND);
    if (job->warn_signal) {
        json_set_integer(record, "signal", job->warn_signal);
        json_set_flag(record, "signals_shell", job->warn_flags & KILL_JOB_BATCH);
    }
    const char *resume = variable_of(job, RESUME_VARIABLE);
    if (!text_equal(resume, ""))
        json_set_text(record, "resume", resume);
    return 0;
}

/* The submit directory does not exist on the node, and Slurm fails a job whose paths do not. */
static void move_to_scratch(job_desc_msg_t *job, const char *scratch_dir, const char *token)
{
    char path[PATH_MAX];
    bool own_stderr = job->std_err && !text_equal(job->std_err, job->std_out);
    inbox_path(path, scratch_dir, job->user_id, "%j", token, STREAM_STDERR);
    replace_string(&job->std_err, own_stderr ? path : "");
    inbox_path(path, scratch_dir, job->user_id, "%j", token, STREAM_STDOUT);
    replace_string(&job->std_out, path);
    replace_string(&job->std_in, "/dev/null");
    replace_string(&job->work_dir, scratch_dir);
    job->open_mode = OPEN_MODE_TRUNCATE;
}

int rewrite_job(job_desc_msg_t *job, const char *script, const struct directives *directives,
                uint32_t submitter, char notice[NOTICE_MAX], struct error *error)
{
    struct variants *variants = directives->variants;
    if (check_lengths(job, error) < 0 || check_resume(job, error) < 0 ||
        descriptor_resolve(job, variants, error) < 0 ||
        site_judge_variants(job, variants, submitter, error) < 0)
        return -1;

    AUTO(files_give_back) const struct files *files = files_borrow(error);
    if (!files) {
        slurm_error("job_submit/eros: %s", error->text);
        error->code = 0;
        return fail_in(error, "tell the administrator");
    }
    const struct config *config = &files->config;
    variants_spread(variants, &files->snapshot);
    struct plan plan;
    AUTO(placement_release) struct placement placement = {0};
    if (read_placement(&placement, job, variants, error) < 0 ||
        choose(&plan, variants, &placement, &files->snapshot, error) < 0)
        return -1;

    AUTO_JSON json_object *record = json_object_new_object();
    if (record_job(record, job, directives, error) < 0)
        return -1;
    json_set_flag(record, "never_commits", !script_names_commit(script));
    /* The launcher has the user's environment, where EROS_CONF may name any file. */
    json_set_text(record, "controller", config->controller);
    json_set_integer(record, "port", config->port);
    char token[JOB_TOKEN_SIZE];
    job_token_create(token, record);
    json_set_text(record, "token", token);
    AUTO_FREE char *wrapped = envelope_wrap(config->launcher, record, script);
    bool waits_for_limits = must_wait_for_limits(job, variants);
    bool has_variant = plan.chosen != NO_VARIANT && !waits_for_limits;
    AUTO_FREE char *comment =
        mark_write(job->admin_comment, has_variant ? variants->items[plan.chosen].name : "");
    if (!wrapped || !comment)
        return fail_memory(error);
    replace_string(&job->script, wrapped);
    replace_string(&job->admin_comment, comment);
    variables_drop_resume(job);
    move_to_scratch(job, config->scratch_dir, token);
    if (waits_for_limits)
        leave_to_erosd(job, variants);
    else
        apply_plan(job, &plan, variants, files);
    if (has_variant)
        delay_for_steering(job, record, &variants->items[plan.chosen].shape, &placement, files);
    describe_plan(notice, &plan, variants, &files->snapshot, waits_for_limits);
    /* --no-kill would let a job lose a node and still count as completed. */
    job->kill_on_node_fail = 1;
    return 0;
}

/* Why a job has not started. Several things can keep it at once, and each is told. */
#include "erosd/planning/keep_nodes.h"
#include "erosd/planning/request.h"
#include "erosd/planning/wake_for_jobs.h"
#include "erosd/power/requeue.h"
#include "erosd/reports/explanation.h"
#include "lib/base/text.h"
#include "lib/planner/match.h"

#define YEAR_SECONDS (360L * 86400) /* Slurm's guess behind a job that has no time limit */

struct slurm_reason {
    const char *name; /* or its start */
    const char *meaning;
    const char *next;
};

static const char busy_next[] = "It starts when other jobs end; 'squeue' lists them.";
static const char limit_next[] = "It starts once it is within that limit; an admin can raise it.";

/* Slurm's names are the same in each release. Its numbers are not. */
static const struct slurm_reason slurm_reasons[] = {
    {"Resources", "Other jobs are using the nodes that it needs", busy_next},
    {"Priority", "Jobs of higher priority are ahead of it", busy_next},
    {"JobArrayTaskLimit", "Its array is running as many tasks as it may",
     "It starts when another task of the array ends."},
    {"Licenses", "The licences that it needs are in use", busy_next},
    {"Reservation", "Its reservation has not begun", "It starts when that reservation does."},
    {"ReqNodeNotAvail", "A node that it needs is off, drained or reserved",
     "It starts when that node is free to take it."},
    {"BadConstraints", "No node has the features that it asks for",
     "Change them with 'scontrol update', or cancel it."},
    {"Partition", "It asks for more than its partition allows",
     "Lower the request with 'scontrol update', or cancel it."},
    {"QOS", "A limit of its QOS keeps it", limit_next},
    {"Assoc", "A limit of its account keeps it", limit_next},
    {"Max", "A limit of its account keeps it", limit_next},
    {"", "Slurm keeps it", "'man squeue' explains that reason, under JOB REASON CODES."},
};

/*
 * Without accounting, the main scheduler of 23.11 gives this for any job, and backfill starts it.
 */
static const struct slurm_reason no_accounting = {
    "InvalidAccount",
    "Other jobs are using the nodes or are ahead of it, which this Slurm misnames", busy_next};

static void explain_hold(struct explanation *why, const slurm_job_info_t *info)
{
    const char *reason = job_reason_name(info);
    bool by_user = text_equal(reason, "JobHeldUser");
    if (by_user)
        explanation_reason(why, "held", "Its user holds it.");
    else
        explanation_reason(why, "held", "An admin or Slurm holds it (%s).",
                           info->state_desc ? info->state_desc : reason);
    explanation_next(why, "It stays until %s runs 'scontrol release %s'.",
                     by_user ? "its user" : "an admin", why->id);
}

static void explain_dependency(struct explanation *why, const slurm_job_info_t *info)
{
    if (text_equal(job_reason_name(info), "DependencyNeverSatisfied")) {
        explanation_reason(why, "dependency", "Its dependency can never be met: %s.",
                           info->dependency);
        explanation_next(why, "Cancel it, or run 'scontrol update job=%s dependency='.", why->id);
    } else {
        explanation_reason(why, "dependency", "It depends on other jobs: %s.", info->dependency);
        explanation_next(why, "It goes on once that dependency is met.");
    }
}

/* What keeps it whichever nodes are on. */
static void explain_own_terms(struct explanation *why, const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    const char *reason = job_reason_name(info);
    time_t begin = info->eligible_time;
    if (begin == PARKED_UNTIL)
        begin = job->variants ? job->variants->begin : 0;
    if (info->priority == 0)
        explain_hold(why, info);
    if (!text_equal(info->dependency, ""))
        explain_dependency(why, info);
    if (begin > time(NULL)) {
        explanation_reason(why, "begin_time", "Its begin time has not come.");
        explanation_next(why, "It may start in %s.", SPAN(begin - time(NULL)));
    }
    if (text_equal(reason, "PartitionDown") || text_equal(reason, "PartitionInactive")) {
        explanation_reason(why, "partition", "Partition %s starts no jobs (%s).", info->partition,
                           reason);
        explanation_next(why, "It stays until an admin brings the partition up.");
    }
}

/*
 * Slurm takes the nodes that erosd keeps for unavailable, even to the job that they are kept for.
 */
static bool explain_kept_nodes(struct explanation *why, const slurm_job_info_t *info)
{
    const reserve_info_t *kept = kept_nodes(&why->controller->cluster);
    if (!kept || !job_waits_for_nodes(info))
        return false;
    if (kept_for(kept) == info->job_id) {
        explanation_reason(why, "slurm", "Other jobs are using the nodes that it needs.");
        explanation_next(why, "It starts when they end. Reservation %s keeps %s for it.",
                         kept->name, kept->node_list);
        return true;
    }
    if (!text_list_has("ReqNodeNotAvail,Reservation", job_reason_name(info)))
        return false;
    explanation_reason(why, "slurm", "Job %u is ahead of it, and has %s kept for it.",
                       kept_for(kept), kept->node_list);
    explanation_next(why, "%s Until then those nodes take only jobs with a --time under %s.",
                     busy_next, SPAN(kept->start_time - time(NULL)));
    return true;
}

static void explain_slurms_reason(struct explanation *why, const slurm_job_info_t *info)
{
    const char *reason = job_reason_name(info);
    if (explain_kept_nodes(why, info))
        return;
    if (!job_has_been_tried(info)) {
        explanation_reason(why, "due", "Nothing is known to keep it.");
        explanation_next(why, "Slurm considers it in its next round of scheduling.");
        return;
    }
    const struct slurm_reason *known = slurm_reasons;
    while (!text_after(reason, known->name))
        known++;
    if (text_equal(reason, no_accounting.name) &&
        !why->controller->cluster.settings->accounting_storage_enforce)
        known = &no_accounting;
    explanation_reason(why, "slurm", "%s (%s).", known->meaning,
                       info->state_desc ? info->state_desc : reason);
    explanation_next(why, "%s", known->next);
    int64_t start = info->start_time - time(NULL);
    if (start > 0 && start < YEAR_SECONDS)
        explanation_next(why, "By the jobs' time limits, Slurm expects that in %s.", SPAN(start));
}

static bool shares_partition(const struct snapshot *snapshot, const struct snapshot_node *node,
                             const char *partitions)
{
    for (int i = 0; i < snapshot->partition_count; i++)
        if (partition_is_among(&snapshot->partitions[i], partitions) &&
            text_list_has(node->partitions, snapshot->partitions[i].name))
            return true;
    return false;
}

/* Returns how many there are. */
static size_t add_missing_nodes(struct explanation *why, const struct job *job)
{
    const struct snapshot *snapshot = &why->controller->snapshot;
    AUTO(placement_release) struct placement placement = job_placement(job);
    for (int i = 0; i < snapshot->node_count; i++) {
        const struct snapshot_node *node = &snapshot->nodes[i];
        if (!node->usable && shares_partition(snapshot, node, placement.partitions) &&
            !text_list_has(placement.excluded_nodes, node->name))
            explanation_node(why, node_find(why->controller, node->name));
    }
    return json_count(json_child(why->reply, "nodes"));
}

/* Returns whether a better variant than `chosen` may yet become possible. */
static bool add_variants(struct explanation *why, const struct job *job, const struct plan *plan,
                         int chosen)
{
    bool wants_nodes = false;
    for (int i = 0; i < job->variants->count; i++) {
        char reason[PLAN_REASON_SIZE];
        enum variant_prospect prospect =
            variant_prospect(reason, job, i, &why->controller->snapshot);
        bool better = chosen == NO_VARIANT || i < chosen;
        wants_nodes |= better && prospect == VARIANT_LATER;
        if (plan->settles && i < plan->available && prospect == VARIANT_NOW) {
            TEXT_PUT(reason, "%s", plan->reasons[i]);
            prospect = VARIANT_LATER;
        }
        const char *verdict = "in_reserve";
        if (i == chosen) {
            verdict = "chosen";
            TEXT_PUT(reason, "the best that can run now");
        } else if (prospect == VARIANT_NOW) {
            TEXT_PUT(reason, "could run now");
        } else if (better) {
            verdict = "passed_over";
        }
        explanation_variant(why, job->variants->items[i].name, verdict, reason);
    }
    return wants_nodes;
}

static void explain_no_variant(struct explanation *why, const struct job *job,
                               const struct plan *plan)
{
    if (job->awaits_wake) {
        explanation_reason(why, "waking", "Nodes are being woken for it.");
        explanation_next(why, "It starts when they are up. If a wake fails, it takes the best "
                              "variant that the other nodes allow.");
    } else if (plan->awaited != NO_VARIANT) {
        explanation_reason(why, "holding_out", "Its '#EROS wait' lets it hold out for variant %s.",
                           job->variants->items[plan->awaited].name);
    } else if (plan->meets_crowding) {
        explanation_reason(why, "crowded",
                           "Programs outside Slurm leave too little GPU memory free.");
        explanation_next(why,
                         "It starts by itself once they free some, or other nodes can take it. "
                         "A variant with a smaller --vram could start sooner.");
    } else if (plan_wants_measurement(plan)) {
        explanation_reason(why, "links", "A link between its nodes has yet to be measured.");
        explanation_next(why, "It starts if that finds the link good enough; see 'eros paths'.");
    } else if (plan->fallback != NO_VARIANT && !json_count(json_child(why->reply, "nodes"))) {
        explanation_reason(why, "links", "Its nodes are on, but their links are not good enough.");
        explanation_next(why, "It starts once a measurement finds them better; see 'eros paths'.");
    } else if (plan->fallback != NO_VARIANT) {
        explanation_reason(why, "no_nodes", "No variant can run on the nodes that can take work.");
        explanation_next(why, "It starts by itself once enough nodes are back. "
                              "'eros forecast SCRIPT' tells when that is likely.");
    } else if (variants_refused(job->variants)) {
        explanation_reason(why, "policy", "The site's rules leave it no variant that could run.");
        explanation_next(why,
                         "Cancel it and ask for less, unless an admin changes the limit or the "
                         "reservation that is named above.");
    } else {
        explanation_reason(why, "impossible", "No variant can run on the nodes that are known.");
        explanation_next(why,
                         "Cancel it and ask for less, unless a node has yet to be heard, or an "
                         "admin adds nodes or raises the limits.");
    }
}

static void explain_waking(struct explanation *why)
{
    explanation_reason(why, "waking", "Nodes are being woken for it.");
    explanation_next(why, "It starts when they are up, or when others have room.");
}

static void explain_ours(struct explanation *why, const struct job *job)
{
    struct plan plan;
    job_plan(&plan, job, &why->controller->snapshot, NULL);
    int chosen = job->awaits_wake ? NO_VARIANT : plan.chosen;
    bool wants_nodes = add_variants(why, job, &plan, chosen);
    if (wants_nodes || job->awaits_room || (chosen == NO_VARIANT && !plan.hopeless))
        add_missing_nodes(why, job);
    if (chosen == NO_VARIANT)
        explain_no_variant(why, job, &plan);
    else if (job->awaits_room)
        explain_waking(why);
    else if (!explanation_has_reason(why))
        explain_slurms_reason(why, job->info);
    if (*plan.holding_note)
        explanation_next(why, "%s", plan.holding_note);
    if (chosen != NO_VARIANT && wants_nodes)
        explanation_next(why,
                         "If a better variant becomes possible before it starts, it takes that.");
}

static void explain_plain(struct explanation *why, const struct job *job)
{
    bool has_own_terms = explanation_has_reason(why);
    size_t missing = has_own_terms ? 0 : add_missing_nodes(why, job);
    AUTO(job_request_release) struct job_request request;
    bool is_read = job_request_read(&request, why->controller, job->info);
    struct finding finding = {0};
    /* Slurm may say "Resources" of a job whose nodes are off. */
    bool lacks_nodes = missing > 0 && is_read &&
                       judge_variant(&finding, &request.shape, &request.placement,
                                     &why->controller->snapshot) == LATER;
    if (job->awaits_room) {
        explain_waking(why);
    } else if (lacks_nodes) {
        explanation_reason(why, "no_nodes", "Of the nodes in eros.conf it %s.", finding.reason);
        explanation_next(why, "Slurm starts it once enough nodes are back.");
    } else if (!has_own_terms) {
        explain_slurms_reason(why, job->info);
    }
    if (missing > 0 && !shape_wakes_nodes(&request.shape, false))
        explanation_next(why, "Without a GPU, #EROS lines or '-C power_on', a job wakes no node.");
}

void explain_pending(struct explanation *why, const struct job *job)
{
    if (requeue_is_under_way(job->info)) {
        explanation_reason(why, "requeuing", "Slurm is clearing away its last run.");
        explanation_next(why, "It is planned again once its old nodes have let go of it.");
        return;
    }
    explain_own_terms(why, job);
    if (job->variants) {
        explain_ours(why, job);
    } else if (!job->ours) {
        explain_plain(why, job);
    } else if (job->unreadable) {
        explanation_reason(why, "unreadable", "erosd cannot read the record of its variants.");
        explanation_next(why, "Cancel it and submit it again.");
    } else {
        explanation_reason(why, "unplanned", "erosd has not read its variants yet.");
        explanation_next(why, "It is planned once the jobs before it are.");
    }
}

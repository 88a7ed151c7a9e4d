/* From an attempt's first state to the start of its script, which fences the attempts before it. */
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/machine/orders.h"
#include "erosd/machine/rules.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

static void announce(struct attempt *attempt, const char *cause)
{
    char nodes[REASON_SIZE] = "";
    for (int i = 0; i < attempt->member_count; i++)
        TEXT_APPEND(nodes, "%s%s", i ? "," : "", attempt->members[i].name);
    note(attempt, "%s%sattempt %lld: %s on %s", cause, *cause ? "; " : "",
         (long long)attempt->number, attempt->variant, nodes);
}

/* Whoever requeues a completed job wants it done again. */
static void inherit_catalogue(struct attempt *attempt, const struct attempt *previous)
{
    attempt->fence = previous->fence;
    attempt->outputs_fence = previous->outputs_fence;
    attempt->accounted_until = previous->accounted_until;
    if (previous->outcome == OUTCOME_COMPLETED && previous->is_delivered) {
        attempt->fence = attempt->outputs_fence = attempt->number;
        return;
    }
    if (previous->phase != PHASE_REQUEUED)
        attempt->outputs_fence = attempt->number;
    attempt->checkpoint_time = previous->checkpoint_time;
    attempt->catalogue.count = previous->catalogue.count;
    memcpy(attempt->catalogue.items, previous->catalogue.items,
           (size_t)previous->catalogue.count * sizeof(struct listing));
}

void attempt_begin(struct attempt *attempt, const struct attempt *previous)
{
    attempt->phase = PHASE_PINNING;
    attempt->standing = STANDING_CURRENT;
    if (!previous) {
        if (attempt->number > 1)
            announce(attempt, "erosd had lost its record of the job");
        return;
    }
    TEXT_PUT(attempt->inputs, "%s", previous->inputs);
    attempt->has_lost_inputs = previous->has_lost_inputs;
    if (previous->phase == PHASE_REQUEUED) {
        attempt->failed_launches = previous->failed_launches;
        attempt->continuations = previous->continuations;
        attempt->cut_off_attempt = previous->cut_off_attempt;
    }
    inherit_catalogue(attempt, previous);
    TEXT_PUT(attempt->notes, "%s", previous->notes);
    if (previous->phase != PHASE_CLOSED)
        note_log_backlog(attempt, previous);
    announce(attempt, previous->reason);
}

void attempt_begin_unfit(struct attempt *attempt, const struct attempt *previous,
                         const char *reason, bool is_final)
{
    attempt_begin(attempt, previous);
    if (!is_final) {
        int64_t failed_before = attempt->failed_launches;
        stop_begin(attempt, attempt->started, "%s", reason);
        attempt->failed_launches = failed_before + 1;
        return;
    }
    TEXT_PUT(attempt->reason, "%s", reason);
    note(attempt, "%s", reason);
    attempt->wait_status = W_EXITCODE(EX_CONFIG, 0);
    results_begin(attempt, ENDING_FORCED, OUTCOME_FAILED);
}

/* The choice is made anew at each step, so work that turns up during staging is still used. */
void start_choose_checkpoint(struct attempt *attempt, const struct view *view)
{
    if (attempt->phase != PHASE_STAGING)
        return;
    struct selection checkpoint;
    catalogue_newest(&checkpoint, &attempt->catalogue, listing_is_fit_to_start_from, view);
    uint64_t hash = text_hash(TEXT_HASH_START, attempt->inputs);
    for (int i = 0; i < attempt->catalogue.count; i++) {
        struct listing *listing = &attempt->catalogue.items[i];
        listing->is_start = checkpoint.has[i];
        if (listing->is_start)
            hash = text_hash(hash, listing->part.manifest);
    }
    int64_t staging = (int64_t)(hash >> 2) + 1;
    if (staging == attempt->staging)
        return;
    attempt->staging = staging;
    for (int i = 0; i < attempt->member_count; i++)
        attempt->members[i].phase = MEMBER_NEW;
}

static bool is_not_suspect(const struct listing *listing, const void *unused)
{
    (void)unused;
    return !listing->is_suspect;
}

static void note_work_left_behind(struct attempt *attempt, const struct view *view)
{
    struct selection newest;
    struct selection start;
    catalogue_newest(&newest, &attempt->catalogue, is_not_suspect, NULL);
    catalogue_start(&start, &attempt->catalogue);
    const struct listing *absent = NULL;
    for (int i = 0; i < attempt->catalogue.count; i++)
        if (newest.needs[i] && !listing_is_in_reach(&attempt->catalogue.items[i], view))
            absent = &attempt->catalogue.items[i];
    if (!absent)
        return;
    const struct part *left = &newest.newest->part;
    int64_t seconds = left->seconds;
    if (start.newest && start.newest->part.attempt == left->attempt)
        seconds -= start.newest->part.seconds;
    char span[QUANTITY_SIZE];
    note(attempt,
         "the newest checkpoint is on %s, which is away; the job %s, and %s of work is "
         "left behind",
         absent->part.node, start.newest ? "goes on from an older one" : "starts over",
         duration_text(span, MAX(seconds, 1)));
}

/* Whether the start has this part's work, in the part itself or in a later one of its node. */
static bool is_behind_start(const struct part *part, const struct catalogue *catalogue,
                            const struct selection *start)
{
    if (!start->newest || part->attempt != start->newest->part.attempt)
        return start->newest && part->attempt < start->newest->part.attempt;
    if (part->step == 0 || part->round < start->round)
        return part->round <= start->round;
    for (int i = 0; i < catalogue->count; i++) {
        const struct part *used = &catalogue->items[i].part;
        if (start->has[i] && used->rank == part->rank)
            return part_compare(part, used) >= 0;
    }
    return false;
}

/* The script's work builds on its start, so what came after that in earlier attempts is void. */
static void raise_fence(struct attempt *attempt)
{
    struct catalogue *catalogue = &attempt->catalogue;
    struct selection start;
    catalogue_start(&start, catalogue);
    bool is_kept[CATALOGUE_MAX];
    for (int i = 0; i < catalogue->count; i++) {
        const struct listing *listing = &catalogue->items[i];
        attempt->accounted_until = MAX(attempt->accounted_until, listing->part.time);
        if (listing->part.kind == PART_CHECKPOINT)
            is_kept[i] = listing->is_suspect || is_behind_start(&listing->part, catalogue, &start);
        else
            is_kept[i] = listing->part.kind == PART_LOG;
    }
    catalogue_keep_marked(catalogue, is_kept);
    attempt->fence = attempt->outputs_fence = attempt->number;
}

void start_script_when_staged(struct attempt *attempt, const struct view *view)
{
    if (attempt->phase != PHASE_STAGING || attempt->standing != STANDING_CURRENT)
        return;
    for (int i = 0; i < attempt->member_count; i++) {
        const struct member *member = &attempt->members[i];
        if (member->phase != MEMBER_STAGED || !node_is_present(view, member->name))
            return;
    }
    note_work_left_behind(attempt, view);
    raise_fence(attempt);
    attempt->script_started = view->now;
    attempt->slurm_started_at = view->slurm_started_at;
    attempt_enter(attempt, PHASE_RUNNING);
}

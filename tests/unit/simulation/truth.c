/*
 * The rules, judged by what really happened: which commits returned, which disks hold what, how
 * each script ended, and what erosd was told. The machines' states only say when to look.
 */
#include <string.h>

#include "tests/unit/simulation/world.h"

static struct truth *const truth = &world.truth;

static const struct part *head_of(const struct commit *commit)
{
    return &commit->parts[commit->part_count - 1];
}

static bool is_step(const struct commit *commit)
{
    return head_of(commit)->step > 0;
}

static void forget_newest(void)
{
    truth->round = NULL;
    memset(truth->steps, 0, sizeof truth->steps);
}

static int64_t attempt_of_newest(void)
{
    for (int rank = 0; rank < WIDTH_MAX; rank++)
        if (truth->steps[rank])
            return head_of(truth->steps[rank])->attempt;
    return truth->round ? head_of(truth->round)->attempt : 0;
}

void truth_add_commit(const struct script *script, const struct part *parts, int count)
{
    if (truth->commit_count == COMMITS_MAX)
        broken("the job commits for ever");
    counts.commits++;
    struct commit *commit = &truth->commits[truth->commit_count++];
    *commit = (struct commit){.part_count = count,
                              .made_at = ++world.counter,
                              .progress = script->progress,
                              .is_bad = happens(world.setting.bad_commit_chance)};
    memcpy(commit->parts, parts, (size_t)count * sizeof *parts);
    if (parts->attempt < truth->fence) {
        commit->validity = truth->has_lost_database ? COMMIT_IN_DOUBT : COMMIT_FENCED;
        return;
    }
    if (attempt_of_newest() != parts->attempt)
        forget_newest();
    if (is_step(commit)) {
        truth->steps[parts->rank] = commit;
    } else {
        truth->round = commit;
        for (int rank = 0; rank < WIDTH_MAX; rank++)
            if (truth->steps[rank] && truth->steps[rank]->made_at < script->answered_at[rank])
                truth->steps[rank] = NULL;
    }
    /* A fault may have struck one node's part while the round went on. */
    commit->is_destroyed = script->has_damaged_round && !is_step(commit);
    truth_check_nothing_lost();
}

struct commit *truth_commit_of(const struct part *part)
{
    for (int i = truth->commit_count - 1; i >= 0; i--)
        for (int j = 0; j < truth->commits[i].part_count; j++)
            if (part_equal(&truth->commits[i].parts[j], part))
                return &truth->commits[i];
    return NULL;
}

static bool is_on_a_disk(const struct part *part)
{
    for (int i = 0; i < world.setting.node_count; i++)
        if (agent_holds(&world.nodes[i], part))
            return true;
    return parts_have(&world.controller.home, part);
}

static bool all_are_on_a_disk(const struct part *parts, int count)
{
    for (int i = 0; i < count; i++)
        if (!is_on_a_disk(&parts[i]))
            return false;
    return true;
}

void truth_excuse_losses(void)
{
    for (int i = 0; i < truth->commit_count; i++) {
        struct commit *commit = &truth->commits[i];
        commit->is_destroyed |= !all_are_on_a_disk(commit->parts, commit->part_count);
    }
    for (int number = 1; number <= world.controller.last_number; number++) {
        struct script *script = &world.scripts[number];
        if (script->round)
            script->has_damaged_round |= !all_are_on_a_disk(script->parts, script->part_count);
    }
}

/*
 * A peer is not told which of a member's rounds were whole, and cannot keep them all. So two that
 * failed may displace the last whole one, which is lost if a fault has taken its maker's copy.
 */
void truth_excuse_displaced(const struct site *peer, const struct part *received)
{
    if (!truth->round || received->kind != PART_CHECKPOINT || received->rank == 0 ||
        received->step > 0 || received->attempt != head_of(truth->round)->attempt)
        return;
    int later_rounds = 0;
    for (int i = 0; i < peer->state.copy_count; i++) {
        const struct part *part = &peer->state.copies[i].part;
        later_rounds += part->kind == PART_CHECKPOINT && part->rank == received->rank &&
                        part->step == 0 && part->round > head_of(truth->round)->round;
    }
    if (later_rounds >= 2)
        truth_excuse_losses();
}

/* The fences go with it, so work that was left behind may again be the newest. */
void truth_note_lost_database(void)
{
    truth->has_lost_database = true;
    for (int i = 0; i < truth->commit_count; i++)
        if (truth->commits[i].validity == COMMIT_FENCED)
            truth->commits[i].validity = COMMIT_IN_DOUBT;
    if (attempt_of_newest() != truth->fence)
        forget_newest();
    truth_excuse_losses();
}

static bool is_keeping_over(void)
{
    return truth->kept_from && world.now >= truth->kept_from + world.setting.keep_for;
}

static void check_is_kept(const struct commit *commit)
{
    if (!commit || commit->is_destroyed || all_are_on_a_disk(commit->parts, commit->part_count))
        return;
    const struct part *head = head_of(commit);
    broken("the last copy of a part of commit %lld.%lld of attempt %lld is dropped",
           (long long)head->round, (long long)head->step, (long long)head->attempt);
}

void truth_check_nothing_lost(void)
{
    if (truth->has_completed || is_keeping_over() ||
        (truth->has_lost_database && world.controller.has_retired_job)) {
        forget_newest();
        return;
    }
    check_is_kept(truth->round);
    for (int rank = 0; rank < WIDTH_MAX; rank++)
        check_is_kept(truth->steps[rank]);
}

/* Home, or on a present node that has said so and would not be told to drop it. */
static bool is_known_in_reach(const struct part *part, const struct attempt *attempt)
{
    struct view view = controller_view();
    for (int i = 0; i < world.setting.node_count; i++) {
        const struct node *node = &world.nodes[i];
        if (node->presence == NODE_PRESENT && parts_have(&node->known, part) &&
            attempt_wish(attempt, part, node->name, &view) != WISH_DROP)
            return true;
    }
    return parts_have(&world.controller.home, part);
}

static bool could_start_from(const struct commit *commit, const struct attempt *attempt)
{
    for (int i = 0; i < commit->part_count; i++)
        if (!is_known_in_reach(&commit->parts[i], attempt))
            return false;
    return commit->validity == COMMIT_VALID;
}

static const struct part *part_of_rank(const struct start *parts, int64_t rank)
{
    for (int i = 0; i < parts->count; i++)
        if (parts->items[i].rank == rank)
            return &parts->items[i];
    return NULL;
}

/* Whether the start has each node's share of the commit, or a later one. */
static bool is_covered(const struct commit *commit, const struct start *start)
{
    if (start->count > 0 && start->items[0].attempt > head_of(commit)->attempt)
        return true;
    for (int i = 0; i < commit->part_count; i++) {
        const struct part *used = part_of_rank(start, commit->parts[i].rank);
        if (!used || part_compare(used, &commit->parts[i]) > 0)
            return false;
    }
    return true;
}

static void check_is_whole(const struct start *start)
{
    const struct commit *round = NULL;
    for (int i = 0; i < start->count; i++) {
        const struct part *part = &start->items[i];
        const struct commit *commit = truth_commit_of(part);
        if (!commit || part->attempt != start->items[0].attempt ||
            part_of_rank(start, part->rank) != part || !is_covered(commit, start) ||
            (!is_step(commit) && round && round != commit))
            broken("a script starts from a torn round");
        if (commit->validity == COMMIT_FENCED)
            broken("a script starts from work that was fenced");
        if (!is_step(commit))
            round = commit;
    }
}

/* What the attempt's nodes really have in their checkpoint folders. NULL if all were wiped. */
static const struct start *staged_start(int64_t number)
{
    const struct start *start = NULL;
    for (int rank = 0; rank < world.setting.width; rank++) {
        const struct site *site =
            agent_site(&world.nodes[world.scripts[number].nodes[rank]], number);
        if (!site || !site->has_staged)
            continue;
        bool is_alike = !start || start->count == site->staged.count;
        for (int i = 0; start && is_alike && i < start->count; i++)
            is_alike = part_equal(&site->staged.items[i], &start->items[i]);
        if (!is_alike)
            broken("the nodes start from different checkpoints");
        start = &site->staged;
    }
    return start;
}

static void move_fence(int64_t number, const struct start *start)
{
    truth->fence = number;
    truth->kept_from = world.job.state >= JOB_ENDED ? truth->kept_from : 0;
    forget_newest();
    for (int i = 0; i < truth->commit_count; i++) {
        struct commit *commit = &truth->commits[i];
        if (commit->validity == COMMIT_VALID && (!start || !is_covered(commit, start)))
            commit->validity = !start || is_step(commit) ? COMMIT_IN_DOUBT : COMMIT_FENCED;
    }
    /* Until the script commits, its start is the job's newest work. */
    for (int i = 0; start && i < start->count; i++) {
        struct commit *commit = truth_commit_of(&start->items[i]);
        commit->validity = COMMIT_VALID;
        if (is_step(commit))
            truth->steps[start->items[i].rank] = commit;
        else
            truth->round = commit;
    }
    truth_excuse_losses();
}

static bool has_outputs(const struct parts *parts, int64_t number, int rank)
{
    for (int i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->kind == PART_OUTPUTS && part->attempt == number && part->rank == rank)
            return true;
    }
    return false;
}

static bool results_are_known_in_reach(int64_t number)
{
    for (int rank = 0; rank < world.setting.width; rank++) {
        bool is_in_reach = has_outputs(&world.controller.home, number, rank);
        for (int i = 0; i < world.setting.node_count; i++)
            is_in_reach |= world.nodes[i].presence == NODE_PRESENT &&
                           has_outputs(&world.nodes[i].known, number, rank);
        if (!is_in_reach)
            return false;
    }
    return true;
}

static void check_start(const struct attempt *before, const struct attempt *after)
{
    const struct script *last = &world.scripts[truth->fence];
    if (truth->published_attempt && !world.scripts[truth->published_attempt].is_spoilt)
        broken("a script runs again after results were published");
    if (last->has_finished && last->wait_status == 0 && !last->is_spoilt &&
        results_are_known_in_reach(truth->fence))
        broken("a finished script runs again though its results are in reach");
    truth->published_attempt = 0;
    const struct start *start = staged_start(after->number);
    if (start)
        check_is_whole(start);
    for (int i = 0; start && i < truth->commit_count; i++) {
        const struct commit *commit = &truth->commits[i];
        if (!is_covered(commit, start) && could_start_from(commit, before))
            broken("a script starts without commit %lld.%lld, which is in reach",
                   (long long)head_of(commit)->round, (long long)head_of(commit)->step);
    }
    move_fence(after->number, start);
}

static bool has_absent_node(const struct script *script, int first_rank)
{
    for (int rank = first_rank; rank < world.setting.width; rank++)
        if (world.nodes[script->nodes[rank]].presence != NODE_PRESENT)
            return true;
    return false;
}

/* erosd knew that the script had ended, and has it run again. */
static void check_results_given_up(const struct attempt *attempt)
{
    const struct script *script = &world.scripts[attempt->results_of];
    if (!script->has_finished || script->is_spoilt || attempt->results_of != attempt->number ||
        has_absent_node(script, 1))
        return;
    if (script->wait_status != 0 && truth->commit_count > 0)
        return; /* the checkpoint before may be tried */
    struct view view = controller_view();
    if (!has_absent_node(script, 0) || !view.others_can_run(view.world) ||
        world.now - script->ended_at < script->ended_at - script->saved_at)
        broken("a finished script's results are given up too soon");
}

static void check_completed(int64_t number)
{
    const struct script *script = &world.scripts[number];
    if (!script->has_finished || script->wait_status != 0)
        broken("a script that did not finish counts as completed");
    for (int rank = 0; rank < world.setting.width; rank++)
        if (!script->is_published[rank])
            broken("a job counts as completed without its results");
}

static void doubt_start_of_failed_script(const struct attempt *attempt)
{
    if (attempt->wait_status == 0)
        return;
    for (int i = 0; i < truth->commit_count; i++) {
        struct commit *commit = &truth->commits[i];
        if (commit->validity == COMMIT_VALID && head_of(commit)->attempt < attempt->number)
            commit->validity = COMMIT_IN_DOUBT;
    }
}

void truth_check_step(const struct attempt *before, const struct attempt *after)
{
    if (after->script_started && !before->script_started)
        check_start(before, after);
    if (before->ending == ENDING_FINISHED && after->outcome != OUTCOME_COMPLETED &&
        (after->phase == PHASE_STOPPING || after->phase == PHASE_REQUEUED))
        check_results_given_up(before);
    if (after->phase == PHASE_STOPPING || after->phase == PHASE_REQUEUED)
        if (strstr(after->reason, "checkpoint before"))
            doubt_start_of_failed_script(after);
    bool is_ending = after->ending == ENDING_FORCED || after->phase == PHASE_PUBLISHING ||
                     after->phase == PHASE_CLOSED;
    if (is_ending && !truth->kept_from)
        truth->kept_from = world.now;
    if (after->phase == PHASE_CLOSED && before->phase != PHASE_CLOSED &&
        after->outcome == OUTCOME_COMPLETED && !is_keeping_over())
        check_completed(after->results_of);
}

/* A user who requeues a job that is over wants it done again. */
void truth_check_succession(const struct attempt *previous)
{
    bool is_rerun = truth->is_rerun_asked ||
                    (previous && previous->phase == PHASE_CLOSED && truth->was_requeued_by_user);
    truth->is_rerun_asked = truth->was_requeued_by_user = false;
    if (!is_rerun) {
        if (previous && previous->ending == ENDING_FINISHED)
            check_results_given_up(previous);
        return;
    }
    world.scripts[truth->fence].is_spoilt = true;
    for (int i = 0; i < truth->commit_count; i++)
        if (truth->has_completed || truth->commits[i].validity == COMMIT_FENCED)
            truth->commits[i].validity = COMMIT_IN_DOUBT;
    if (truth->has_completed)
        forget_newest();
    truth->has_completed = false;
    truth->published_attempt = 0;
}

void truth_check_publication(const struct parts *outputs)
{
    const struct attempt *attempt = world.controller.attempt;
    for (int i = 0; i < outputs->count; i++) {
        const struct part *part = &outputs->items[i];
        const struct script *script = &world.scripts[part->attempt];
        if (script->is_published[part->rank] ||
            (truth->published_attempt && truth->published_attempt != part->attempt))
            broken("results are published twice");
        if (part->attempt < truth->fence && !truth->has_lost_database)
            broken("the results of a fenced attempt are published");
        if (attempt->ending == ENDING_FINISHED &&
            (!script->has_finished || text_equal(part->manifest, TORN_OUTPUTS)))
            broken("unfinished outputs are published as results");
        truth->published_attempt = part->attempt;
        truth->has_ever_published = true;
    }
}

void truth_note_published(const struct parts *outputs)
{
    if (outputs->count == 0)
        return;
    counts.publications++;
    struct script *script = &world.scripts[outputs->items[0].attempt];
    for (int i = 0; i < outputs->count; i++)
        script->is_published[outputs->items[i].rank] = true;
    truth->has_completed = script->has_finished && script->wait_status == 0;
    for (int rank = 0; rank < world.setting.width; rank++)
        truth->has_completed &= script->is_published[rank];
}

/* The jobs that depend on this one start now. */
void truth_check_exit(int64_t wait_status)
{
    if (wait_status == 0)
        check_completed(truth->published_attempt);
}

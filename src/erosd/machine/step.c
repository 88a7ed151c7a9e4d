#include "erosd/machine/step.h"

#include "erosd/machine/rules.h"

static void move_on(struct attempt *attempt, const struct view *view)
{
    job_follow(attempt, view);
    stop_notice_causes(attempt, view);
    results_adopt(attempt, view);
    start_choose_checkpoint(attempt, view);
    start_script_when_staged(attempt, view);
    results_collect(attempt, view);
    stop_finish(attempt, view);
    keeping_tidy(attempt, view);
    if (attempt->phase == PHASE_CLOSED && attempt->standing == STANDING_FORGOTTEN &&
        !view->may_start_again && keeping_is_over(attempt, view) &&
        attempt->task == FILE_TASK_NONE && !*attempt->notes)
        keeping_retire(attempt, view->now);
}

static enum file_task due_task(const struct attempt *attempt, int64_t now)
{
    if (*attempt->notes)
        return FILE_TASK_NOTES;
    if (now < attempt->retry_at)
        return FILE_TASK_NONE;
    if (attempt->phase == PHASE_PINNING)
        return FILE_TASK_PIN;
    return attempt->phase == PHASE_PUBLISHING ? FILE_TASK_PUBLISH : FILE_TASK_NONE;
}

static unsigned start_task(struct attempt *attempt, int64_t now)
{
    if (attempt->task != FILE_TASK_NONE)
        return 0;
    attempt->task = due_task(attempt, now);
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        const struct part *part = &listing->part;
        if (attempt->task == FILE_TASK_PUBLISH && part->kind == PART_OUTPUTS &&
            part->attempt == attempt->results_of && listing->is_home &&
            listing->publication == UNPUBLISHED)
            listing->publication = BEING_PUBLISHED;
    }
    return attempt->task == FILE_TASK_NONE ? 0 : EFFECT_TASK;
}

static bool has_final_outcome(const struct attempt *attempt)
{
    return attempt->phase == PHASE_CLOSED || attempt->phase == PHASE_RETIRED;
}

unsigned attempt_step(struct attempt *next, const struct attempt *attempt,
                      const struct event *event, const struct view *view)
{
    if (attempt->phase == PHASE_RETIRED)
        return 0;
    struct view seen = *view;
    if (event->kind == EVENT_RELAUNCHED)
        seen.standing = STANDING_REQUEUED;
    events_take(next, event, &seen);
    unsigned effects = 0;
    if (next->phase != PHASE_RETIRED) {
        move_on(next, &seen);
        effects |= start_task(next, view->now) | job_ask_for_requeue(next, &seen);
        effects |= job_end_without_launcher(next, &seen);
    }
    if (event->kind == EVENT_RELAUNCHED)
        effects |= job_answer_launcher(next, event->launcher, view->now);
    if (has_final_outcome(next) && !has_final_outcome(attempt))
        effects |= EFFECT_ENDED;
    if (attempt_differs(next, attempt, true))
        effects |= EFFECT_STORE | EFFECT_TELL;
    else if (event->kind == EVENT_LOG_PIECE)
        effects |= EFFECT_STORE;
    else if (event->kind == EVENT_FORESEEN)
        effects |= EFFECT_TELL;
    return effects;
}

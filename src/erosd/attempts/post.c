#include "erosd/attempts/post.h"

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/launch_outcome.h"
#include "erosd/state/attempt_store.h"
#include "erosd/state/counters.h"
#include "lib/base/log.h"

static void tell(const struct controller *controller, const char *name)
{
    struct node *node = *name ? node_find(controller, name) : NULL;
    if (node)
        node_tell(node);
}

static void tell_nodes(const struct controller *controller, const struct attempt *attempt)
{
    for (int i = 0; i < attempt->member_count; i++)
        tell(controller, attempt->members[i].name);
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        for (int i = 0; i < HOLDERS_A_PART; i++)
            tell(controller, listing->holders[i]);
    tell(controller, attempt->log_carrier);
}

static void log_change(const struct attempt *attempt, const struct attempt *next)
{
    long long job_id = attempt->job_id;
    long long number = attempt->number;
    if (next->phase == PHASE_STOPPING && attempt->phase != PHASE_STOPPING)
        log_line("job %lld: stopping attempt %lld: %s", job_id, number, next->reason);
    if (attempt_is_over(next) && !attempt_is_over(attempt))
        log_line("job %lld: attempt %lld is over: %s%s%s", job_id, number,
                 outcome_name(next->outcome), *next->reason ? ": " : "", next->reason);
    if (attempt_is_over(attempt) && !attempt_is_over(next))
        log_line("job %lld: attempt %lld had finished after all", job_id, number);
}

static void swap_in(struct controller *controller, struct attempt *attempt, struct attempt *next,
                    const struct event *event, unsigned effects)
{
    HOLD(&controller->lock);
    count_launch_outcome(controller, attempt, next, event);
    /* Those that the old state names may have something to drop. */
    if (effects & EFFECT_TELL)
        tell_nodes(controller, attempt);
    attempt_adopt(attempt, next);
    if (!(effects & EFFECT_TELL))
        return;
    tell_nodes(controller, attempt);
    pthread_cond_broadcast(&controller->news);
    controller_kick(controller);
}

int attempt_post(struct controller *controller, struct attempt *attempt, const struct event *event,
                 struct error *error)
{
    assert(thread_holds(&controller->posting) && !thread_holds(&controller->lock));
    AUTO_ATTEMPT struct attempt *next = attempt_copy(attempt, event->part_count);
    if (!next)
        return fail_code(error, EAGAIN, "out of memory");
    unsigned effects;
    {
        struct attempt_view seen;
        struct event judged = *event;
        HOLD(&controller->lock);
        judged.is_excused = failure_is_excused(controller, attempt, event);
        effects = attempt_step(next, attempt, &judged, attempt_view(&seen, controller, attempt));
    }
    if (effects & EFFECT_STORE &&
        attempt_store(controller, next, effects & EFFECT_TELL, error) < 0) {
        error->code = EAGAIN;
        return -1;
    }
    if (effects & EFFECT_TASK && !file_task_start(controller, attempt->key))
        next->task = FILE_TASK_NONE; /* the next step asks again */
    log_change(attempt, next);
    swap_in(controller, attempt, next, event, effects);
    if (effects & EFFECT_ENDED)
        counters_note_end(controller, attempt);
    return (int)effects;
}

int attempt_post_to(struct controller *controller, const char *key, const struct event *event,
                    struct error *error)
{
    assert(controller_is_unlocked(controller));
    HOLD(&controller->posting);
    struct attempt *attempt = attempt_find(controller, key, error);
    return attempt ? attempt_post(controller, attempt, event, error) : -1;
}

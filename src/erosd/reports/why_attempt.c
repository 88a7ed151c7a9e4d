/* Where an attempt stands, from its inputs to its results. */
#include <string.h>

#include "erosd/network/traffic.h"
#include "erosd/reports/explanation.h"
#include "erosd/reports/status.h"
#include "lib/base/text.h"

#define NAMES_SHOWN 4
#define NAMES_SIZE ((size_t)(NAMES_SHOWN + 1) * (NODE_NAME_MAX + 2))

typedef bool member_test_t(const struct member *member);

static bool is_any(const struct member *member)
{
    (void)member;
    return true;
}

static bool lacks_inputs(const struct member *member)
{
    return member->phase == MEMBER_NEW;
}

static const char *name_members(char names[NAMES_SIZE], const struct attempt *attempt,
                                member_test_t *is_meant)
{
    int count = 0;
    *names = '\0';
    for (int i = 0; i < attempt->member_count; i++)
        if (is_meant(&attempt->members[i]) && count++ < NAMES_SHOWN)
            text_append(names, NAMES_SIZE, "%s%s", *names ? ", " : "", attempt->members[i].name);
    if (count > NAMES_SHOWN)
        text_append(names, NAMES_SIZE, " and %d more", count - NAMES_SHOWN);
    return count ? names : "its nodes";
}

/* As they were judged when the attempt began. */
static void add_variants(struct explanation *why, const struct attempt *attempt)
{
    char lines[sizeof attempt->passed_over];
    TEXT_PUT(lines, "%s", attempt->passed_over);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *name = strsep(&line, " ");
        char reason[2 * PLAN_REASON_SIZE];
        TEXT_PUT(reason, "at its start: %s", line ? line : "");
        explanation_variant(why, name, "passed_over", reason);
    }
    if (*attempt->variant)
        explanation_variant(why, attempt->variant, "chosen", "");
}

/* Returns whether there are any. */
static bool add_absent_members(struct explanation *why, const struct attempt *attempt)
{
    for (int i = 0; i < attempt->member_count; i++) {
        const struct node *node = node_find(why->controller, attempt->members[i].name);
        if (node && node_is_absent(node))
            explanation_node(why, node);
    }
    return json_count(json_child(why->reply, "nodes")) > 0;
}

static void explain_retry(struct explanation *why, const struct attempt *attempt)
{
    explanation_next(why, "Mend that, and it goes on by itself: the next try is in %s.",
                     SPAN(attempt->retry_at - time(NULL)));
}

static void explain_pinning(struct explanation *why, const struct attempt *attempt)
{
    if (attempt->obstacle) {
        explanation_reason(why, "inputs_blocked", "Its inputs cannot be copied yet: %s.",
                           attempt->obstacle_text);
        explain_retry(why, attempt);
    } else {
        explanation_reason(why, "pinning",
                           "Its inputs are being copied from the submit directory.");
        explanation_next(why, "Its nodes then fetch them, and the script starts.");
    }
}

static void explain_staging(struct explanation *why, const struct attempt *attempt)
{
    char names[NAMES_SIZE];
    explanation_reason(why, "staging", "Its inputs are on their way to %s; it began %s ago.",
                       name_members(names, attempt, lacks_inputs),
                       SPAN(time(NULL) - attempt->started));
    if (attempt->obstacle)
        explanation_reason(why, "staging", "They are held up: %s.", attempt->obstacle_text);
    add_absent_members(why, attempt);
    explanation_next(why, "The script starts once every node has them.");
}

static void explain_moving_up(struct explanation *why, const struct attempt *attempt,
                              const struct job *job)
{
    if (!job || !job->variants || variants_find(job->variants, attempt->variant) <= 0)
        return;
    if (job->variants->promote && job->info->requeue)
        explanation_next(why, "It moves up once idle nodes have allowed a better variant for %s.",
                         SPAN(why->controller->config.promote_after));
    else
        explanation_next(why, "It keeps this variant when nodes return; see '#EROS promote'.");
}

static void explain_running(struct explanation *why, const struct attempt *attempt,
                            const struct job *job)
{
    char names[NAMES_SIZE];
    explanation_reason(why, "running", "It has run as %s on %s for %s.", attempt->variant,
                       name_members(names, attempt, is_any), SPAN(time(NULL) - attempt->started));
    if (attempt->checkpoint_time)
        explanation_next(why, "If it is interrupted, it goes on from its checkpoint of %s ago.",
                         SPAN(time(NULL) - attempt->checkpoint_time));
    else
        explanation_next(why, "It has no checkpoint, so an interruption makes it start over.");
    if (add_absent_members(why, attempt))
        explanation_next(why, "Silence may be the network's, so it stays until other nodes have "
                              "room for it or Slurm gives the node up.");
    explain_moving_up(why, attempt, job);
}

static void explain_stopping(struct explanation *why, const struct attempt *attempt,
                             const struct job *job)
{
    explanation_reason(why, "stopping", "It is being stopped: %s.", attempt->reason);
    explanation_next(why, "It has up to %s to write a checkpoint, and is then %s.",
                     SPAN(why->controller->config.stop_timeout),
                     job && job->info->requeue ? "requeued" : "ended");
}

static void explain_collecting(struct explanation *why, const struct attempt *attempt)
{
    char names[NAMES_SIZE];
    name_members(names, attempt, is_any);
    const struct node *away = away_with_results(why->controller, attempt);
    if (away) {
        explanation_reason(why, "undelivered",
                           "Its script has ended, but its results are still on %s.", away->name);
        explanation_node(why, away);
        if (attempt->ending == ENDING_FINISHED)
            explanation_next(why,
                             "They are delivered when the node is back. The script runs again only "
                             "if another node is free and the wait lasts as long as that takes.");
        else
            explanation_next(why, "They are delivered when the node is back, within %s.",
                             SPAN(attempt->kept_until - time(NULL)));
    } else if (attempt->obstacle) {
        explanation_reason(why, "undelivered", "Its results cannot come home yet: %s.",
                           attempt->obstacle_text);
        explanation_next(why, "Mend that, and they are delivered by themselves.");
    } else {
        explanation_reason(why, "collecting",
                           "Its script has ended, and its results are on their way "
                           "from %s.",
                           names);
        explanation_next(why, "They are then put in the submit directory.");
    }
}

static void explain_publishing(struct explanation *why, const struct attempt *attempt)
{
    if (attempt->obstacle) {
        explanation_reason(why, "undelivered", "Its results cannot be delivered: %s.",
                           attempt->obstacle_text);
        explain_retry(why, attempt);
        explanation_next(why, "They are kept for %s; 'eros fetch %s --undelivered' copies them.",
                         SPAN(attempt->kept_until - time(NULL)), why->id);
    } else {
        explanation_reason(why, "publishing", "Its results are being put in the submit directory.");
        explanation_next(why, "The job then ends.");
    }
}

static void explain_closed(struct explanation *why, const struct attempt *attempt)
{
    AUTO_JSON json_object *report = attempt_report(attempt);
    char code[32] = "";
    if (json_integer(report, "exit_code"))
        TEXT_PUT(code, ", with exit code %d", (int)json_integer(report, "exit_code"));
    explanation_reason(why, "ended", "Its last attempt ended %s ago as '%s'%s%s%s.",
                       SPAN(time(NULL) - attempt->ended), outcome_name(attempt->outcome), code,
                       *attempt->reason ? ": " : "", attempt->reason);
    if (attempt->obstacle)
        explanation_reason(why, "ended", "Its files were given up: %s.", attempt->obstacle_text);
    if (attempt->phase == PHASE_CLOSED && attempt->catalogue.count > 0)
        explanation_next(why, "'eros fetch %s --list' shows what is kept of it, for %s more.",
                         why->id, SPAN(attempt->kept_until - time(NULL)));
}

void explain_attempt(struct explanation *why, const struct attempt *attempt, const struct job *job)
{
    json_set_text(why->reply, "variant", attempt->variant);
    add_variants(why, attempt);
    switch (attempt->phase) {
    case PHASE_PINNING:
        explain_pinning(why, attempt);
        break;
    case PHASE_STAGING:
        explain_staging(why, attempt);
        break;
    case PHASE_RUNNING:
        explain_running(why, attempt, job);
        break;
    case PHASE_STOPPING:
        explain_stopping(why, attempt, job);
        break;
    case PHASE_COLLECTING:
        explain_collecting(why, attempt);
        break;
    case PHASE_PUBLISHING:
        explain_publishing(why, attempt);
        break;
    default:
        explain_closed(why, attempt);
        return;
    }
    char slowed[TRAFFIC_TEXT_SIZE];
    if (traffic_explain(slowed, sizeof slowed, why->controller, attempt))
        explanation_reason(why, "slowed", "%s", slowed);
}

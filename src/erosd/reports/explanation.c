#include "erosd/reports/explanation.h"

#include <stdarg.h>

#include "erosd/power/wake.h"
#include "erosd/state/contact.h"
#include "erosd/state/withheld.h"
#include "lib/base/text.h"
#include "lib/net/refusals.h"

#define SENTENCE_SIZE 1024
#define DAY_SECONDS 86400

void explanation_open(struct explanation *why, const struct controller *controller,
                      json_object *reply)
{
    assert(thread_holds(&controller->lock));
    *why = (struct explanation){.controller = controller, .reply = reply};
    json_add_array(reply, "reasons");
    json_add_array(reply, "variants");
    json_add_array(reply, "nodes");
    json_add_array(reply, "next");
    json_add_array(reply, "attempts");
}

static void add_sentence(struct explanation *why, const char *list, const char *format,
                         va_list arguments)
{
    char sentence[SENTENCE_SIZE];
    vsnprintf(sentence, sizeof sentence, format, arguments);
    json_append(json_child(why->reply, list), json_object_new_string(sentence));
}

void explanation_reason(struct explanation *why, const char *cause, const char *format, ...)
{
    if (!explanation_has_reason(why))
        json_set_text(why->reply, "cause", cause);
    va_list arguments;
    va_start(arguments, format);
    add_sentence(why, "reasons", format, arguments);
    va_end(arguments);
}

void explanation_next(struct explanation *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_sentence(why, "next", format, arguments);
    va_end(arguments);
}

bool explanation_has_reason(const struct explanation *why)
{
    return json_child(why->reply, "cause");
}

void explanation_variant(struct explanation *why, const char *name, const char *verdict,
                         const char *reason)
{
    json_object *entry = json_append(json_child(why->reply, "variants"), json_object_new_object());
    json_set_text(entry, "name", name);
    json_set_text(entry, "verdict", verdict);
    json_set_text(entry, "reason", reason);
}

static int quiet_seconds_left(const struct node *node)
{
    int64_t local_time = node_local_time(node);
    int left = 0;
    while (left < DAY_SECONDS && hours_include(&node->config->quiet_hours, local_time + left))
        left += 60;
    return left;
}

/* False unless its hours, or a pause that has an end, keep it out now. */
static bool foresee_terms(char *text, const struct node *node)
{
    int64_t now = time(NULL);
    int64_t opens_at = lending_opens_at(&node->lending, now);
    const char *verb = node_is_absent(node) ? " It is lent again" : "It returns";
    if (opens_at == now || node->lending.paused_until == FOR_EVER)
        return false;
    if (opens_at == FOR_EVER)
        text_append(text, SENTENCE_SIZE, "%s once its owner gives it LendHours.", verb);
    else if (opens_at == node->lending.paused_until)
        text_append(text, SENTENCE_SIZE, "%s in %s, when its owner's pause ends.", verb,
                    SPAN(opens_at - now));
    else
        text_append(text, SENTENCE_SIZE, "%s in %s, when its LendHours (%s) begin.", verb,
                    SPAN(opens_at - now), node->lending.hours.text);
    return true;
}

static void foresee_absent(char *text, const struct controller *controller, const struct node *node)
{
    struct error obstacle;
    int quiet = quiet_seconds_left(node);
    if (node->wake.phase != WAKE_IDLE)
        text_put(text, SENTENCE_SIZE, "It is being woken, and has %s more to answer.",
                 SPAN(node->wake.since + controller->config.wake_timeout - time(NULL)));
    else if (node->config->wake.count == 0)
        text_put(text, SENTENCE_SIZE, "Only its owner can switch it on: waking is off for it.");
    else if (wake_check(controller, node, false, &obstacle) == 0)
        text_put(text, SENTENCE_SIZE, "It is woken once a job needs it, or by 'eros wake'.");
    else if (text_equal(obstacle.text, VETO_QUIET_HOURS) && quiet < DAY_SECONDS)
        text_put(text, SENTENCE_SIZE, "It is not woken: %s, which end in %s.", obstacle.text,
                 SPAN(quiet));
    else
        text_put(text, SENTENCE_SIZE, "It is not woken: %s.", obstacle.text);
    foresee_terms(text, node);
}

static const char *usual_course(const char *state)
{
    static const char *const courses[][2] = {
        {PRESENCE_LEAVING, "It is going off."},
        {PRESENCE_PAUSED, "It returns when its owner runs 'eros resume'."},
        {PRESENCE_PAUSING, "Its owner has paused it, from when its running jobs have ended."},
        {PRESENCE_HOURS, "It returns when its LendHours begin."},
        {PRESENCE_GPU_FAULT, "It returns once its GPU passes the test; see 'eros doctor'."},
        {PRESENCE_TESTING, "It takes work once its GPU has passed the test."},
        {PRESENCE_DISK_FULL, "It returns once its scratch disk has room."},
        {PRESENCE_WRONG_VERSION, "It returns once it and the controller have the same release."},
        {STATE_LAUNCH_FAULT, "It is tried again after a rest, of 16 minutes at most."},
        {STATE_MAINTENANCE, "It returns when its reservation for maintenance ends."},
        {"drained", "It returns when an admin resumes it."},
        {"registering", "It takes work once slurmd has registered."},
        {"going_to_sleep", "It is being put to sleep, and can be woken afterwards."},
        {STATE_UNKNOWN, "Its agent has never been heard; see 'eros doctor'."},
    };
    for (size_t i = 0; i < COUNT_OF(courses); i++)
        if (text_equal(state, courses[i][0]))
            return courses[i][1];
    return "An admin must mend it; see 'eros doctor'.";
}

void explanation_node(struct explanation *why, const struct node *node)
{
    json_object *entry =
        json_append(json_child(why->reply, "nodes"), describe_node(why->controller, node));
    const char *state = json_text(entry, "state");
    char next[SENTENCE_SIZE] = "";
    bool is_unheard = !node->heard || node_is_absent(node);
    const char *skew = is_unheard ? refusals_skew_of(node->contact->slurm_address) : NULL;
    if (skew)
        TEXT_PUT(next,
                 "It is on, but its clock is so far %s the controller's that munge refuses it. "
                 "Run 'timedatectl set-ntp true' on both.",
                 skew);
    else if (node_is_absent(node))
        foresee_absent(next, why->controller, node);
    else if (text_equal(state, PRESENCE_BUSY))
        TEXT_PUT(next, "It returns once its owner has left it alone for at least %s.",
                 SPAN(node->config->free_after));
    else if (!node_awaits_terms(node) || !foresee_terms(next, node))
        TEXT_PUT(next, "%s", usual_course(state));
    const node_info_t *info = node_in_slurm(why->controller, node);
    if (info && node_is_withheld(node, info) && !text_equal(state, "drained"))
        TEXT_APPEND(next, " It is also drained (%s), until an admin resumes it.",
                    node->admin_reason);
    else if (text_equal(state, STATE_SILENT) && !skew)
        TEXT_APPEND(next, " If it is only cut off, it returns with its network.");
    json_set_text(entry, "next", next);
}

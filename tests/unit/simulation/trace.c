/* The why of a run, which is written only when a failed one is repeated. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/simulation/world.h"

#define LINES_KEPT 4096
#define LINE_SIZE 640

bool is_tracing;
static char lines_kept[LINES_KEPT][LINE_SIZE];
static int line_count;

void trace(const char *format, ...)
{
    char *line = lines_kept[line_count++ % LINES_KEPT];
    int used = snprintf(line, LINE_SIZE, "%lld ", (long long)world.now);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, LINE_SIZE - used, format, arguments);
    va_end(arguments);
}

void trace_print(int lines)
{
    if (lines > LINES_KEPT)
        lines = LINES_KEPT;
    for (int i = line_count > lines ? line_count - lines : 0; i < line_count; i++)
        puts(lines_kept[i % LINES_KEPT]);
}

/* Such as "C2/0:17.0", for the checkpoint of attempt 2 and rank 0 in round 17. */
static void append_part(char line[LINE_SIZE], const struct part *part)
{
    text_append(line, LINE_SIZE, " %c%lld/%lld", "CORLY"[part->kind], (long long)part -> attempt,
                (long long)part -> rank);
    if (part->kind == PART_CHECKPOINT)
        text_append(line, LINE_SIZE, ":%lld.%lld", (long long)part->round, (long long)part->step);
    if (part->kind == PART_OUTPUTS)
        text_append(line, LINE_SIZE, ":%s%s", part->manifest, part->is_clean ? "" : "(unclean)");
}

void trace_attempt(const struct attempt *attempt, const struct event *event, unsigned effects)
{
    static const char *const names[] = {
        "look",      "relaunched",  "script ended", "terminated", "report",
        "arrived",   "log piece",   "log written",  "foreseen",   "pinned",
        "published", "noted",       "task failed",  "obstacle",   "interrupt",
        "part lost", "inputs lost", "record made",  "next begun",
    };
    if (!is_tracing || !(effects & (EFFECT_TELL | EFFECT_BEGIN_NEXT)))
        return;
    char line[LINE_SIZE] = "";
    for (int i = 0; i < attempt->member_count; i++)
        TEXT_APPEND(line, " %s=%lld", attempt->members[i].name,
                    (long long)attempt->members[i].phase);
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        append_part(line, &listing->part);
        TEXT_APPEND(line, "@%s%s%s%s%s%s%s", listing->holders[0], listing->holders[1],
                    listing->holders[2], listing->is_home ? "H" : "",
                    listing->is_sending ? ">" : "", listing->is_start ? "*" : "",
                    listing->is_suspect ? "?" : "");
    }
    trace("erosd #%lld %s %s: %s %s, standing %lld%s [%s]%s", (long long)attempt->number,
          names[event->kind], event->node ? event->node : "", phase_name(attempt->phase),
          outcome_name(attempt->outcome), (long long)attempt->standing,
          attempt->owes_exit ? ", owes exit" : "", attempt->reason, line);
}

void trace_site(const struct node *node, const struct site *site, const struct local_event *event)
{
    static const char *const names[] = {
        "look",      "recovered", "order",     "fetched ahead", "staged",  "exited",
        "interrupt", "quiet",     "astir",     "flushed",       "cleared", "round",
        "made",      "received",  "passed on", "discard",       "log",
    };
    if (!is_tracing)
        return;
    const struct local_state *state = &site->state;
    char line[LINE_SIZE] = "";
    for (int i = 0; i < state->copy_count; i++) {
        append_part(line, &state->copies[i].part);
        TEXT_APPEND(line, "=%c", "-KSHD"[state->copies[i].wish]);
    }
    trace("    %s #%lld %s: phase %lld, action %lld, end %lld%s", node->name,
          (long long)site->number, names[event->kind], (long long)state->phase,
          (long long)state->order.action, (long long)state->end, line);
}

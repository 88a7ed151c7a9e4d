/* What several rules ask of the view, and the lines that they write to the job's log. */
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "erosd/machine/orders.h"
#include "erosd/machine/rules.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

bool node_is_present(const struct view *view, const char *node)
{
    return *node && view->node(view->world, node).presence == NODE_PRESENT;
}

const char *node_loss(const struct view *view, const char *node, const char *boot_id)
{
    struct node_view seen = view->node(view->world, node);
    if (seen.presence == NODE_OFF)
        return "went off";
    if (*seen.boot_id && strcmp(seen.boot_id, boot_id) != 0)
        return "rebooted";
    return seen.presence == NODE_SILENT ? "fell silent" : NULL;
}

bool node_is_given_up(const struct view *view, const char *node, const char *boot_id)
{
    struct node_view seen = view->node(view->world, node);
    if (seen.presence == NODE_SILENT && strcmp(seen.boot_id, boot_id) == 0)
        return view->others_can_run(view->world);
    return node_loss(view, node, boot_id) != NULL;
}

bool listing_is_in_reach(const struct listing *listing, const void *view)
{
    for (int i = 0; !listing->is_home && i < HOLDERS_A_PART; i++)
        if (node_is_present(view, listing->holders[i]))
            return true;
    return listing->is_home;
}

bool listing_is_fit_to_start_from(const struct listing *listing, const void *view)
{
    return !listing->is_suspect && listing_is_in_reach(listing, view);
}

bool is_delivering(const struct attempt *attempt)
{
    return attempt->phase == PHASE_COLLECTING || attempt->phase == PHASE_PUBLISHING;
}

bool log_is_on_its_way(const struct attempt *attempt, const struct view *view)
{
    const struct member *host = attempt->members;
    bool host_sends = host->phase != MEMBER_GONE && node_is_present(view, host->name);
    return attempt_log_backlog(attempt) > 0 &&
           (host_sends || node_is_present(view, attempt->log_carrier));
}

bool rest_is_awaited(const struct attempt *attempt, const struct listing *outputs)
{
    const struct part *part = &outputs->part;
    return attempt->keeps_rest && part->kind == PART_OUTPUTS &&
           part->attempt == attempt->results_of && listing_is_held_by(outputs, part->node) &&
           !catalogue_find_kind(&attempt->catalogue, PART_REST, part->attempt, part->rank);
}

void note(struct attempt *attempt, const char *format, ...)
{
    char line[NOTES_SIZE / 3];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_printable(line);
    if (strlen(attempt->notes) + strlen(line) + 1 < sizeof attempt->notes)
        TEXT_APPEND(attempt->notes, "%s\n", line);
}

void note_log_backlog(struct attempt *attempt, const struct attempt *source)
{
    int64_t backlog = attempt_log_backlog(source);
    if (backlog == 0)
        return;
    char size[QUANTITY_SIZE];
    const struct member *host = source->members;
    const char *at_least = host->phase < MEMBER_STOPPED ? "at least " : "";
    size_text(size, (double)backlog);
    if (host->phase == MEMBER_GONE)
        note(attempt, "the last %s of attempt %lld's log were lost on %s", size,
             (long long)source->number, host->name);
    else
        note(attempt,
             "%sthe last %s of attempt %lld's log are missing here; once %s has sent them, they "
             "are in the file beside this one that ends in " LATE_LOG_SUFFIX,
             at_least, size, (long long)source->number, host->name, (long long)source->number);
}

void note_what_is_kept(struct attempt *attempt, const struct view *view)
{
    char span[QUANTITY_SIZE];
    long long job_id = attempt->job_id;
    duration_text(span, MAX(attempt->kept_until - view->now, 0));
    bool has_undelivered = false;
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        has_undelivered |= listing_is_undelivered(listing);
    if (has_undelivered)
        note(attempt,
             "what the job wrote but did not deliver is kept for %s: eros fetch %lld "
             "--undelivered",
             span, job_id);
    struct selection checkpoint;
    catalogue_newest(&checkpoint, &attempt->catalogue, listing_is_any, NULL);
    if (checkpoint.newest && attempt->outcome != OUTCOME_COMPLETED)
        note(attempt,
             "the job's checkpoint is kept for %s: 'eros fetch %lld' copies it, and "
             "'EROS_RESUME=%lld sbatch SCRIPT' goes on from it",
             span, job_id, job_id);
}

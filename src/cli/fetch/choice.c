/* Chooses among the items of erosd's list, which come newest first. */
#include <sys/param.h>

#include "cli/fetch/fetch.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

static bool is_home(const json_object *item)
{
    return json_flag(item, "is_home");
}

static bool is_in_reach(const json_object *item)
{
    return is_home(item) || json_flag(item, "is_in_reach");
}

static json_object *list_candidates(const json_object *list, enum wish wish)
{
    json_object *candidates = json_object_new_array();
    bool skips_one = wish == WISH_PREVIOUS;
    JSON_FOREACH (item, json_child(list, "items")) {
        const char *kind = json_text(item, "kind");
        bool is_undelivered = text_equal(kind, "undelivered") || text_equal(kind, "log");
        if (wish == WISH_UNDELIVERED ? !is_undelivered : !text_equal(kind, "checkpoint"))
            continue;
        if (!skips_one)
            json_append(candidates, json_object_get(item));
        skips_one = false;
    }
    return candidates;
}

static json_object *first_in_reach(const json_object *items)
{
    JSON_FOREACH (item, items)
        if (is_in_reach(item))
            return item;
    return NULL;
}

static void tell_of_wait(struct choice *choice, const json_object *item)
{
    char size[QUANTITY_SIZE];
    char holders[HOLDERS_SIZE];
    if (!choice->has_told_of_wait)
        log_line("waiting for %s to come home from %s",
                 size_text(size, (double)json_integer(item, "bytes")), kept_holders(holders, item));
    choice->has_told_of_wait = true;
}

/* Two commits may fall within one second, so times alone do not tell which is the older. */
static bool is_new_enough(const struct choice *choice, const json_object *item)
{
    JSON_FOREACH (parts, choice->outdated)
        if (json_object_equal(parts, json_child(item, "parts")))
            return false;
    return json_integer(item, "time") >= choice->least_time;
}

/* The newest may never be home while the job commits, so one as new as it was at first will do. */
static json_object *choose_checkpoint(struct choice *choice, const json_object *candidates)
{
    json_object *chosen = json_object_new_array();
    const json_object *best = first_in_reach(candidates);
    if (!choice->outdated) {
        choice->least_time = json_integer(best, "time");
        choice->outdated = json_object_new_array();
        JSON_FOREACH (item, candidates)
            if (item != best && is_in_reach(item))
                json_append(choice->outdated, json_object_get(json_child(item, "parts")));
    }
    JSON_FOREACH (item, candidates) {
        if (is_home(item) && (item == best || is_new_enough(choice, item))) {
            json_append(chosen, json_object_get(item));
            return chosen;
        }
    }
    tell_of_wait(choice, best);
    return chosen;
}

static json_object *choose_all(struct choice *choice, const json_object *candidates)
{
    AUTO_JSON json_object *chosen = json_object_new_array();
    JSON_FOREACH (item, candidates) {
        if (is_home(item)) {
            json_append(chosen, json_object_get(item));
        } else if (is_in_reach(item)) {
            tell_of_wait(choice, item);
            return json_object_new_array();
        }
    }
    return json_object_get(chosen);
}

json_object *choice_make(struct choice *choice, const json_object *list, const char *job_id,
                         struct error *error)
{
    static const char *const names[] = {[WISH_NEWEST] = "checkpoint",
                                        [WISH_PREVIOUS] = "previous checkpoint",
                                        [WISH_UNDELIVERED] = "undelivered work"};
    char holders[HOLDERS_SIZE];
    AUTO_JSON json_object *candidates = list_candidates(list, choice->wish);
    if (json_count(candidates) == 0) {
        error_set(error, 0, "no %s of job %s is kept; 'eros fetch %s --list' shows what is",
                  names[choice->wish], job_id, job_id);
        return NULL;
    }
    if (!first_in_reach(candidates)) {
        error_set(error, 0, "the %s of job %s is on %s, out of reach; try again when that is on",
                  names[choice->wish], job_id, kept_holders(holders, json_at(candidates, 0)));
        return NULL;
    }
    json_object *chosen = choice->wish == WISH_UNDELIVERED ? choose_all(choice, candidates)
                                                           : choose_checkpoint(choice, candidates);
    if (!chosen)
        error_set(error, 0, "out of memory");
    return chosen;
}

static void tell_of_newer(const json_object *newest, const json_object *chosen)
{
    char lead[QUANTITY_SIZE];
    char holders[HOLDERS_SIZE];
    int64_t seconds = json_integer(newest, "time") - json_integer(chosen, "time");
    if (!is_in_reach(newest))
        log_line("a checkpoint of attempt %lld is %s newer, but is on %s, out of reach",
                 (long long)json_integer(newest, "attempt"), duration_text(lead, MAX(seconds, 1)),
                 kept_holders(holders, newest));
}

bool choice_tell_of_absent(const struct choice *choice, const json_object *list,
                           const json_object *chosen)
{
    AUTO_JSON json_object *candidates = list_candidates(list, choice->wish);
    if (choice->wish != WISH_UNDELIVERED) {
        tell_of_newer(json_at(candidates, 0), json_at(chosen, 0));
        return false;
    }
    JSON_FOREACH (item, candidates) {
        char size[QUANTITY_SIZE];
        char holders[HOLDERS_SIZE];
        if (!is_in_reach(item))
            log_line("%s more, of attempt %lld, are on %s, out of reach",
                     size_text(size, (double)json_integer(item, "bytes")),
                     (long long)json_integer(item, "attempt"), kept_holders(holders, item));
    }
    return json_count(chosen) < json_count(candidates);
}

void choice_release(struct choice *choice)
{
    json_object_put(choice->outdated);
}

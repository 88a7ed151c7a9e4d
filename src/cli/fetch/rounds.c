/* Repeats a fetch until it has one whole checkpoint, or all that is undelivered. */
#include <errno.h>

#include "cli/fetch/fetch.h"
#include "cli/table.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define PAUSE_SECONDS 1.0
#define SAME_FAILURES_MAX 3
#define SILENCES_MAX 30 /* of an erosd that has answered before, and may be restarting */

enum round_end {
    ROUND_FAILED = -1,
    ROUND_DONE,
    ROUND_DONE_IN_PART,
    ROUND_WAITS,
};

static void print_result(const struct fetch_plan *plan, const json_object *item, const char *folder)
{
    char size[QUANTITY_SIZE];
    char age[AGE_SIZE];
    char line[PATH_MAX];
    size_text(size, (double)manifest_bytes(&plan->files));
    if (plan->is_checkpoint)
        TEXT_PUT(line, "The checkpoint of attempt %lld (%s, %s old) is in %s",
                 (long long)json_integer(item, "attempt"), size,
                 age_of(age, json_integer(item, "time")), folder);
    else
        TEXT_PUT(line, "The undelivered files (%s) are in %s", size, folder);
    puts(text_printable(line));
}

static enum round_end run_round(const struct kept_job *job, const json_object *list,
                                struct choice *choice, struct fetch_folder *folder,
                                struct error *error)
{
    AUTO_JSON json_object *items = choice_make(choice, list, job->id, error);
    if (json_count(items) == 0)
        return items ? ROUND_WAITS : ROUND_FAILED;
    AUTO(fetch_plan_release) struct fetch_plan plan = {0};
    if (fetch_plan_make(&plan, job, items, error) < 0 ||
        fetch_folder_fill(folder, &plan, job, error) < 0)
        return ROUND_FAILED;
    print_result(&plan, json_at(items, 0), folder->name);
    return choice_tell_of_absent(choice, list, items) ? ROUND_DONE_IN_PART : ROUND_DONE;
}

struct failures {
    struct error last;
    int count; /* of that same one in a row */
};

static bool may_pass(struct failures *failures, const struct error *error)
{
    failures->count = text_equal(error->text, failures->last.text) ? failures->count + 1 : 1;
    failures->last = *error;
    if (error->code == EAGAIN)
        return failures->count < SILENCES_MAX;
    return (error->code == ESTALE || error->code == ENODATA) && failures->count < SAME_FAILURES_MAX;
}

int fetch_kept(const struct kept_job *job, enum wish wish, const char *folder, struct error *error)
{
    AUTO(choice_release) struct choice choice = {.wish = wish};
    AUTO(fetch_folder_release) struct fetch_folder target = {.name = folder};
    AUTO_JSON json_object *last_list = NULL;
    struct failures failures = {0};
    while (!*job->client->abandon) {
        AUTO_JSON json_object *list = kept_list(job, error);
        if (!list && !last_list)
            return -1;
        bool has_news = list && !json_object_equal(list, last_list);
        if (has_news) {
            json_object_put(last_list);
            last_list = json_object_get(list);
        }
        enum round_end end = list ? run_round(job, list, &choice, &target, error) : ROUND_FAILED;
        if (end == ROUND_DONE || end == ROUND_DONE_IN_PART)
            return end == ROUND_DONE_IN_PART;
        /* A job that commits is news, but a blob that is rotten time after time is not. */
        bool is_overtaken = end == ROUND_FAILED && error->code == ESTALE && has_news;
        if (is_overtaken || (end == ROUND_WAITS && failures.last.code != ENODATA))
            failures.count = 0;
        if (end == ROUND_FAILED && !may_pass(&failures, error))
            return -1;
        if (end == ROUND_FAILED && error->code == ENODATA && failures.count == 1)
            log_line("%s; erosd looks for another copy", error->text);
        if (!is_overtaken)
            clock_sleep(PAUSE_SECONDS);
    }
    return fail_code(error, EINTR, "interrupted");
}

/* erosd's list of what it keeps of a job. */
#include <time.h>

#include "cli/fetch/fetch.h"
#include "cli/table.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

json_object *kept_list(const struct kept_job *job, struct error *error)
{
    char route[ROUTE_MAX];
    TEXT_PUT(route, KEPT_ROUTE "%s", job->id);
    json_object *list = client_post(job->client, route, NULL, error);
    if (!list)
        error_prefix(error, "erosd");
    return list;
}

const char *kept_holders(char text[HOLDERS_SIZE], const json_object *item)
{
    *text = '\0';
    JSON_FOREACH (holder, json_child(item, "holders"))
        text_append(text, HOLDERS_SIZE, "%s%s", *text ? "," : "", json_object_get_string(holder));
    return *text ? text : "no known node";
}

static void add_item(struct libscols_table *table, const json_object *item)
{
    char attempt[24];
    char age[AGE_SIZE];
    char size[QUANTITY_SIZE];
    char holders[HOLDERS_SIZE];
    char place[2 * HOLDERS_SIZE];
    TEXT_PUT(attempt, "%lld", (long long)json_integer(item, "attempt"));
    kept_holders(holders, item);
    if (json_flag(item, "is_home"))
        TEXT_PUT(place, "the controller%s%s", *holders ? " and " : "", holders);
    else
        TEXT_PUT(place, "%s, %s", kept_holders(holders, item),
                 json_flag(item, "is_in_reach") ? "on its way home" : "out of reach");
    table_add(table,
              (const char *[]){json_text(item, "kind"), attempt, json_text(item, "variant"),
                               age_of(age, json_integer(item, "time")),
                               size_text(size, (double)json_integer(item, "bytes")), place, NULL});
}

void kept_print(const json_object *list)
{
    const json_object *items = json_child(list, "items");
    if (json_count(items) == 0) {
        printf("Nothing is kept of job %lld.\n", (long long)json_integer(list, "job_id"));
        return;
    }
    struct libscols_table *table =
        table_create((const char *[]){"KIND", "ATTEMPT", "VARIANT", "AGE", "SIZE", "WHERE", NULL});
    JSON_FOREACH (item, items)
        add_item(table, item);
    table_print(table);
    char date[32] = "";
    struct tm local;
    time_t until = json_integer(list, "kept_until");
    if (until && localtime_r(&until, &local))
        strftime(date, sizeof date, "%F %R", &local);
    printf("\nKept %s%s.\n", until ? "until " : "while the job lives", date);
}

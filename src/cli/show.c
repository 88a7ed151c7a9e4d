#include "cli/show.h"

#include <sys/param.h>
#include <time.h>

#include "cli/table.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/slurm/jobdesc.h"

const char *node_state_of(const json_object *node)
{
    return json_flag(node, "asleep") ? "asleep" : json_text(node, "state");
}

static bool are_alike(const json_object *left, const json_object *right, const char *key)
{
    return text_equal(node_state_of(left), node_state_of(right)) &&
           (!key || text_equal(json_text(left, key), json_text(right, key)));
}

json_object *group_nodes(const json_object *nodes, const char *key)
{
    json_object *groups = json_object_new_array();
    JSON_FOREACH (node, nodes) {
        size_t i = 0;
        while (i < json_count(groups) && !are_alike(json_at(json_at(groups, i), 0), node, key))
            i++;
        if (i == json_count(groups))
            json_append(groups, json_object_new_array());
        json_append(json_at(groups, i), json_object_get(node));
    }
    return groups;
}

char *name_nodes(const json_object *nodes)
{
    char names[NODE_LIST_SIZE] = "";
    JSON_FOREACH (node, nodes)
        TEXT_APPEND(names, "%s%s", *names ? "," : "",
                    json_object_is_type(node, json_type_string) ? json_object_get_string(node)
                                                                : json_text(node, "name"));
    /* Few stay in their order, in which an attempt's batch host is the first. */
    return json_count(nodes) > NODE_ROWS_MAX / 2 ? jobdesc_compress_nodes(names)
                                                 : text_format("%s", names);
}

const char *ages_of(char text[AGES_SIZE], const json_object *group)
{
    int64_t latest = 0;
    int64_t earliest = INT64_MAX;
    JSON_FOREACH (node, group) {
        latest = MAX(latest, json_integer(node, "since"));
        earliest = MIN(earliest, json_integer(node, "since"));
    }
    char longest[AGE_SIZE];
    if (!text_equal(age_of(text, latest), age_of(longest, earliest)))
        text_append(text, AGES_SIZE, "-%s", longest);
    return text;
}

void print_attempts(const json_object *attempts, size_t first)
{
    for (const json_object *attempt; (attempt = json_at(attempts, first)); first++) {
        const char *reason = json_text(attempt, "reason");
        AUTO_FREE char *nodes = name_nodes(json_child(attempt, "nodes"));
        AUTO_FREE char *line = text_format(
            "attempt %lld: %s on %s, %s%s%s", (long long)json_integer(attempt, "attempt"),
            json_text(attempt, "variant"), nodes ? nodes : "", json_text(attempt, "outcome"),
            *reason ? ": " : "", reason);
        print_wrapped(0, line ? line : "");
    }
}

int print_staleness(const json_object *report)
{
    char age[AGE_SIZE];
    int64_t silence = json_integer(report, "slurm_silent_for");
    if (silence)
        printf("slurmctld has not answered for %s, so this is out of date. Run 'eros doctor'.\n",
               age_of(age, time(NULL) - silence));
    return silence != 0;
}

#include <pwd.h>

#include "base/program.h"
#include "base/text.h"
#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "net/client.h"
#include "plan/features.h"
#include "plan/units.h"

static const char usage[] = "Usage: eros status [--job ID] [--json]\n"
                            "Shows each node and each #EROS job, or one job's attempts.\n";

static void print_nodes(const json_object *nodes)
{
    struct libscols_table *table =
        table_create((const char *[]){"NODE", "STATE", "FOR", "GPU", "NOTE", NULL});
    JSON_FOREACH (node, nodes) {
        const json_object *gpu = json_child(node, "gpu");
        char age[AGE_SIZE];
        char card[128];
        char cards[160] = "-";
        features_of_card(card, sizeof card, json_text(gpu, "model"),
                         (int)json_integer(gpu, "memory_mib"));
        if (gpu)
            TEXT_PUT(cards, "%d x %s%s", (int)json_integer(gpu, "count"), card,
                     json_flag(gpu, "placeholder") ? " (placeholder)" : "");
        table_add(table, (const char *[]){json_text(node, "name"), json_text(node, "state"),
                                          age_of(age, json_integer(node, "since")), cards,
                                          json_text(node, "detail"), NULL});
    }
    table_print(table);
}

static void join_nodes(char *text, size_t size, const json_object *nodes)
{
    text[0] = '\0';
    JSON_FOREACH (node, nodes)
        text_append(text, size, "%s%s", *text ? "," : "", json_object_get_string(node));
}

static void print_jobs(const json_object *jobs)
{
    struct libscols_table *table = table_create(
        (const char *[]){"JOB", "USER", "STATE", "VARIANT", "SAVED", "NODES OR NOTE", NULL});
    JSON_FOREACH (job, jobs) {
        char age[AGE_SIZE];
        char user[64];
        char last[4096];
        const struct passwd *entry = getpwuid((uid_t)json_integer(job, "uid"));
        TEXT_PUT(user, "%lld", (long long)json_integer(job, "uid"));
        join_nodes(last, sizeof last, json_child(job, "nodes"));
        if (*json_text(job, "note"))
            TEXT_PUT(last, "%s", json_text(job, "note"));
        const char *variant = json_text(job, "variant");
        table_add(table,
                  (const char *[]){json_text(job, "id"), entry ? entry->pw_name : user,
                                   json_text(job, "state"), *variant ? variant : "-",
                                   age_of(age, json_integer(job, "last_checkpoint")), last, NULL});
    }
    table_print(table);
}

static void print_attempts(const json_object *attempts)
{
    JSON_FOREACH (attempt, attempts) {
        char nodes[4096];
        const char *reason = json_text(attempt, "reason");
        join_nodes(nodes, sizeof nodes, json_child(attempt, "nodes"));
        printf("attempt %lld: %s on %s, %s%s%s\n", (long long)json_integer(attempt, "attempt"),
               json_text(attempt, "variant"), nodes, json_text(attempt, "outcome"),
               *reason ? ": " : "", reason);
    }
}

int command_status(int argc, char **argv)
{
    bool as_json = false;
    int job_id = 0;
    for (int i = 1; i < argc; i++) {
        if (text_equal(argv[i], "--json"))
            as_json = true;
        else if (!text_equal(argv[i], "--job") || !argv[i + 1] ||
                 !parse_count(argv[++i], 1, INT_MAX, &job_id))
            return program_explain(argv[i], usage);
    }
    char route[ROUTE_MAX];
    TEXT_PUT(route, job_id ? "/v1/jobs/%d" : "/v1/status", job_id);
    struct error error;
    AUTO_JSON json_object *status = ask_erosd(route, NULL, &error);
    if (!status)
        return complain(&error);
    if (as_json) {
        puts(json_pretty(status));
    } else if (job_id) {
        print_attempts(json_child(status, "attempts"));
    } else {
        print_nodes(json_child(status, "nodes"));
        puts(json_count(json_child(status, "jobs")) ? "" : "\nNo #EROS jobs.");
        print_jobs(json_child(status, "jobs"));
    }
    return EXIT_SUCCESS;
}

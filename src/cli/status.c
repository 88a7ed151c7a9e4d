#include <pwd.h>
#include <sys/param.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/show.h"
#include "cli/status_here.h"
#include "cli/table.h"
#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/features.h"
#include "lib/net/client.h"

#define JOB_LINES_LEAST 4
#define NOTE_SIZE 4096
#define ID_COLUMNS 16

static const struct usage usage = {
    .about = "On a machine that is lent, it shows that machine; elsewhere, the cluster.\n",
};

/* Each of these takes the lines that it may use, and returns those that it did. */
static int print_each_node(const json_object *nodes, int lines)
{
    bool has_placeholder = false;
    struct libscols_table *table =
        table_create((const char *[]){"NODE", "STATE", "FOR", "GPU", "NOTE", NULL});
    JSON_FOREACH (node, nodes) {
        const json_object *gpu = json_child(node, "gpu");
        char age[AGE_SIZE];
        char card[128];
        char cards[160] = "-";
        features_of_card(card, sizeof card, json_text(gpu, "model"),
                         (int)json_integer(gpu, "memory_mib"));
        has_placeholder |= json_flag(gpu, "placeholder");
        if (gpu)
            TEXT_PUT(cards, "%d x %s%s", (int)json_integer(gpu, "count"), card,
                     json_flag(gpu, "placeholder") ? "*" : "");
        table_add(table, (const char *[]){json_text(node, "name"), node_state_of(node),
                                          age_of(age, json_integer(node, "since")), cards,
                                          json_text(node, "detail"), NULL});
    }
    int printed = table_print_within(table, lines - has_placeholder);
    if (has_placeholder)
        puts("* a placeholder, not a real card");
    return printed + has_placeholder;
}

static int print_node_groups(const json_object *nodes, int lines)
{
    AUTO_JSON json_object *groups = group_nodes(nodes, NULL);
    struct libscols_table *table =
        table_create((const char *[]){"STATE", "COUNT", "FOR", "NODES", NULL});
    JSON_FOREACH (group, groups) {
        const json_object *first = json_at(group, 0);
        bool has_detail = json_count(group) == 1 && *json_text(first, "detail");
        AUTO_FREE char *names = name_nodes(group);
        char ages[AGES_SIZE];
        char count[16];
        char last[NOTE_SIZE];
        TEXT_PUT(count, "%zu", json_count(group));
        TEXT_PUT(last, "%s%s%s", names ? names : "", has_detail ? ": " : "",
                 has_detail ? json_text(first, "detail") : "");
        table_add(table,
                  (const char *[]){node_state_of(first), count, ages_of(ages, group), last, NULL});
    }
    return table_print_within(table, lines);
}

static void compose_note(char note[NOTE_SIZE], const json_object *job)
{
    const char *reason = json_text(job, "slurm_reason");
    const char *own = *json_text(job, "note") ? json_text(job, "note") : json_text(job, "slowed");
    AUTO_FREE char *nodes = name_nodes(json_child(job, "nodes"));
    /* A waiting job is parked, and Slurm's reason then tells only of that. */
    bool is_slurms = text_equal(json_text(job, "state"), "pending") && !text_equal(reason, "None");
    const char *first = nodes ? nodes : "";
    if (is_slurms)
        first = reason;
    text_put(note, NOTE_SIZE, "%s%s%s", first, *first && *own ? "; " : "", own);
}

static void add_job(struct libscols_table *table, const json_object *job)
{
    char age[AGE_SIZE];
    char user[64];
    char note[NOTE_SIZE];
    const struct passwd *entry = getpwuid((uid_t)json_integer(job, "uid"));
    char variant[128];
    TEXT_PUT(variant, "%s", json_text(job, "variant"));
    if (!*variant && !text_equal(json_text(job, "kind"), "eros"))
        TEXT_PUT(variant, "(%s)", json_text(job, "kind"));
    AUTO_FREE char *id = text_wrap(json_text(job, "id"), ID_COLUMNS, 1);
    TEXT_PUT(user, "%lld", (long long)json_integer(job, "uid"));
    compose_note(note, job);
    table_add(table,
              (const char *[]){id, entry ? entry->pw_name : user, json_text(job, "state"),
                               *variant ? variant : "-",
                               age_of(age, json_integer(job, "last_checkpoint")), note, NULL});
}

enum urgency {
    STUCK,
    OWN,
    STARTED,
    QUEUED,
    URGENCY_COUNT,
};

static enum urgency urgency_of(const json_object *job)
{
    if (json_flag(job, "undelivered"))
        return STUCK;
    if (json_integer(job, "uid") == getuid())
        return OWN;
    return json_child(job, "nodes") ? STARTED : QUEUED;
}

static void print_left_out(const json_object *counts)
{
    char line[512] = "";
    json_object_object_foreach (counts, state, count)
        TEXT_APPEND(line, "%s%d %s", *line ? ", " : "Not shown: ", json_object_get_int(count),
                    state);
    AUTO_FREE char *fitted = text_wrap(line, screen_columns(), 1);
    printf("%s\n'eros status --all' lists everything, and 'eros why JOB' explains one job.\n",
           fitted ? fitted : "");
}

static void print_jobs(const json_object *jobs, int lines)
{
    struct libscols_table *table = table_create(
        (const char *[]){"JOB", "USER", "STATE", "VARIANT", "SAVED", "NODES OR NOTE", NULL});
    if (json_count(jobs) < (size_t)lines) {
        JSON_FOREACH (job, jobs)
            add_job(table, job);
        table_print_within(table, lines);
        return;
    }
    AUTO_JSON json_object *left_out = json_object_new_object();
    lines -= 2;
    int rows = 1;
    for (enum urgency urgency = 0; urgency < URGENCY_COUNT; urgency++)
        JSON_FOREACH (job, jobs) {
            const char *state = json_text(job, "state");
            if (urgency_of(job) != urgency)
                continue;
            if (rows++ < lines)
                add_job(table, job);
            else
                json_set_integer(left_out, state, json_integer(left_out, state) + 1);
        }
    table_print_within(table, lines);
    print_left_out(left_out);
}

static void print_status(const json_object *status, bool all)
{
    const json_object *nodes = json_child(status, "nodes");
    const json_object *jobs = json_child(status, "jobs");
    /* The prompt takes a line, and another stands between the tables. */
    int lines = (all ? INT_MAX : screen_lines()) - 2 - print_staleness(status);
    int for_nodes = lines - (int)MIN(json_count(jobs) + 1, (size_t)MAX(lines, 0) / 2);
    bool each = json_count(nodes) <= (size_t)MAX(for_nodes - 2, NODE_ROWS_MAX);
    lines -= each ? print_each_node(nodes, for_nodes) : print_node_groups(nodes, for_nodes);
    puts(json_count(jobs) ? "" : "\nNo jobs.");
    print_jobs(jobs, MAX(lines, JOB_LINES_LEAST));
}

static int show_this_machine(bool as_json)
{
    struct error error;
    AUTO_JSON json_object *summary = ask_agent_briefly("/v1/status", &error);
    if (!summary)
        return complain(&error);
    if (as_json)
        puts(json_pretty(summary));
    else
        print_status_here(summary);
    return EXIT_SUCCESS;
}

/*
 * A screen gets this machine alone. A pipe gets the cluster first, as on any other host, so that a
 * script reads the same lines everywhere. Either part will do if the other cannot be had.
 */
static int show_on_node(void)
{
    struct error error;
    AUTO_JSON json_object *summary = ask_agent_briefly("/v1/status", &error);
    if (!summary)
        complain(&error);
    if (!summary || screen_is_unlimited()) {
        AUTO_JSON json_object *status = ask_erosd_briefly("/v1/status", &error);
        if (status)
            print_status(status, false);
        else
            complain(&error);
        if (!summary)
            return status ? EXIT_SUCCESS : EXIT_FAILURE;
        if (status)
            putchar('\n');
    }
    print_status_here(summary);
    return EXIT_SUCCESS;
}

int command_status(int argc, char **argv)
{
    bool as_json = false;
    bool all = false;
    bool here = false;
    bool cluster = false;
    int job_id = 0;
    const struct option_spec specs[] = {
        OPTION_FLAG("here", &here, "what runs on this machine, on what terms, and its week"),
        OPTION_FLAG("cluster", &cluster, "the nodes and the jobs, on one screen"),
        OPTION_FLAG("all", &all, "every node and job, however many there are"),
        OPTION_INTEGER("job", &job_id, 1, INT_MAX, "one job's attempts"),
        OPTION_FLAG("json", &as_json, "the same as JSON; the cluster, unless --here is given"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    cluster |= all || job_id;
    if (here && cluster) {
        log_line("--here shows this machine, and goes with no option but --json");
        return EXIT_USAGE;
    }
    screen_unlimit_pipes();
    if (here)
        return show_this_machine(as_json);
    if (!cluster && !as_json && agent_is_here())
        return show_on_node();
    char route[ROUTE_MAX];
    TEXT_PUT(route, job_id ? "/v1/jobs/%d" : "/v1/status", job_id);
    AUTO_JSON json_object *status = ask_erosd(route, NULL, &error);
    if (!status)
        return complain_of_erosd(&error);
    if (as_json)
        puts(json_pretty(status));
    else if (job_id)
        print_attempts(json_child(status, "attempts"), 0);
    else
        print_status(status, all);
    return EXIT_SUCCESS;
}

/* `eros traffic`: asks erosd for the sums, and prints them as a table. */
#include <math.h>
#include <pwd.h>
#include <string.h>
#include <time.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "cli/table.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/traffic/records.h"

#define COLUMN_COUNT 10
#define CELL_SIZE 272
#define PARAGRAPH_SIZE 2048
#define NAMED_NODES_MAX 8
#define SMALL_ROW_BYTES 50000 /* each job has a few such, of the messages that run it */

/* Headers are only reckoned, so the unexplained rest can fall below 0. */
static const char *bytes_text(char text[CELL_SIZE], int64_t bytes)
{
    char size[QUANTITY_SIZE];
    text_put(text, CELL_SIZE, "%s%s", bytes < 0 ? "-" : "", size_text(size, fabs((double)bytes)));
    return text;
}

static const char *time_text(char text[CELL_SIZE], time_t when)
{
    strftime(text, CELL_SIZE, "%m-%d %H:%M", localtime(&when));
    return text;
}

static const char *cell_of(char text[CELL_SIZE], const json_object *row, const char *key)
{
    const char *word = json_text(row, key);
    if (text_equal(key, "minute"))
        return time_text(text, json_integer(row, key));
    if (json_object_is_type(json_child(row, key), json_type_int))
        return bytes_text(text, json_integer(row, key));
    bool staged =
        text_equal(key, "program") && text_equal(json_text(row, "source"), SOURCE_STAGING);
    text_put(text, CELL_SIZE, staged ? "[%s]" : "%s", *word ? word : "-");
    return text;
}

static int64_t bytes_of(const json_object *row)
{
    return json_integer(row, "down") + json_integer(row, "up");
}

/* Only those that the rows have. Returns how many. */
static size_t choose_columns(const char **headings, const char **keys, const json_object *first)
{
    static const struct column {
        const char *heading;
        const char *key;
    } all[COLUMN_COUNT] = {{"MINUTE", "minute"},
                           {"NODE", "node"},
                           {"USER", "user"},
                           {"JOB", "job"},
                           {"NAME", "name"},
                           {"PROGRAM", "program"},
                           {"DOWN", "down"},
                           {"UP", "up"},
                           {"DOWN/MIN", "down_per_minute"},
                           {"UP/MIN", "up_per_minute"}};
    size_t count = 0;
    for (const struct column *column = all; column < all + COLUMN_COUNT; column++) {
        bool repeats = json_child(first, "minute") && strstr(column->key, "_per_minute");
        if (json_child(first, column->key) && !repeats) {
            headings[count] = column->heading;
            keys[count++] = column->key;
        }
    }
    return count;
}

static void print_rows(const json_object *rows)
{
    const char *headings[COLUMN_COUNT + 1] = {0};
    const char *keys[COLUMN_COUNT];
    size_t count = choose_columns(headings, keys, json_at(rows, 0));
    bool has_large = false;
    JSON_FOREACH (row, rows)
        has_large |= bytes_of(row) >= SMALL_ROW_BYTES;
    int small_rows = 0;
    int64_t small_bytes = 0;
    struct libscols_table *table = table_create(headings);
    JSON_FOREACH (row, rows) {
        if (has_large && bytes_of(row) < SMALL_ROW_BYTES) {
            small_rows++;
            small_bytes += bytes_of(row);
            continue;
        }
        char texts[COLUMN_COUNT][CELL_SIZE];
        const char *cells[COLUMN_COUNT + 1] = {0};
        for (size_t i = 0; i < count; i++)
            cells[i] = cell_of(texts[i], row, keys[i]);
        table_add(table, cells);
    }
    table_print(table);
    char text[CELL_SIZE];
    if (small_rows)
        printf("... and %s in small rows, which --json lists.\n", bytes_text(text, small_bytes));
}

static void add_comparison(struct libscols_table *table, const json_object *node, const char *way)
{
    const json_object *bytes = json_child(node, way);
    char texts[4][CELL_SIZE];
    double share = (double)json_integer(bytes, "unexplained") /
                   fmax(1, (double)json_integer(bytes, "interfaces"));
    cell_of(texts[3], bytes, "unexplained");
    TEXT_APPEND(texts[3], " (%.1f%%)", 100 * share);
    table_add(table,
              (const char *[]){json_text(node, "node"), way, cell_of(texts[0], bytes, "interfaces"),
                               cell_of(texts[1], bytes, "jobs"),
                               cell_of(texts[2], bytes, "headers"), texts[3], NULL});
}

static void print_nodes(const json_object *nodes)
{
    struct libscols_table *table = table_create(
        (const char *[]){"NODE", "WAY", "INTERFACES", "ALL JOBS", "HEADERS", "UNEXPLAINED", NULL});
    JSON_FOREACH (node, nodes) {
        add_comparison(table, node, "down");
        add_comparison(table, node, "up");
    }
    putchar('\n');
    table_print(table);
}

static void print_note(const char *text)
{
    putchar('\n');
    print_wrapped(0, text);
}

/* One note for each reason, however many nodes share it. */
static void print_missing(const json_object *missing)
{
    AUTO_JSON json_object *told = json_object_new_object();
    JSON_FOREACH (gap, missing) {
        const char *reason = json_text(gap, "reason");
        if (json_flag(told, reason))
            continue;
        json_set_flag(told, reason, true);
        char text[PARAGRAPH_SIZE] = "Missing: what jobs moved on their own sockets on ";
        int count = 0;
        JSON_FOREACH (other, missing)
            if (text_equal(json_text(other, "reason"), reason) && count++ < NAMED_NODES_MAX)
                TEXT_APPEND(text, "%s%s", count > 1 ? ", " : "", json_text(other, "node"));
        if (count > NAMED_NODES_MAX)
            TEXT_APPEND(text, " and %d more", count - NAMED_NODES_MAX);
        TEXT_APPEND(text, " (%s).", reason);
        print_note(text);
    }
}

static void print_fetchers(const json_object *fetchers)
{
    JSON_FOREACH (fetcher, fetchers) {
        char bytes[CELL_SIZE];
        char text[PARAGRAPH_SIZE];
        TEXT_PUT(text,
                 "%s's job '%s' keeps fetching from outside the cache: %s in %lld runs. "
                 "As an '#EROS input', a file crosses to each node once.",
                 json_text(fetcher, "user"), json_text(fetcher, "name"),
                 cell_of(bytes, fetcher, "down"), (long long)json_integer(fetcher, "runs"));
        print_note(text);
    }
}

static void traffic_print(const json_object *report)
{
    const json_object *rows = json_child(report, "rows");
    char since[CELL_SIZE];
    printf(json_count(rows) ? "Traffic of #EROS jobs since %s; [staging] is in brackets.\n\n"
                            : "No traffic of #EROS jobs since %s.\n",
           time_text(since, json_integer(report, "since")));
    if (json_count(rows))
        print_rows(rows);
    if (json_flag(report, "truncated"))
        print_note("There are more rows; narrow the report with --since, --user, --job or --node.");
    if (json_count(json_child(report, "nodes")))
        print_nodes(json_child(report, "nodes"));
    if (json_integer(report, "hidden_nodes"))
        print_note("A node's interface counters are shown to root and to its owners only.");
    print_missing(json_child(report, "missing"));
    print_fetchers(json_child(report, "fetchers"));
}

static const struct usage usage = {
    .about = "Shows the bytes that #EROS jobs have moved down to the nodes and up from them.\n",
};

static int read_groups(json_object *question, const char *list, struct error *error)
{
    static const char *const known[] = {"user", "job", "program", "node", "minute"};
    json_object *groups = json_add_array(question, "by");
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        size_t i = 0;
        while (i < COUNT_OF(known) &&
               (strlen(known[i]) != length || strncasecmp(known[i], list, length) != 0))
            i++;
        if (i == COUNT_OF(known))
            return fail_usage(error, "--by takes user, job, program, node and minute, not '%.*s'",
                              (int)length, list);
        json_append(groups, json_object_new_string(known[i]));
    }
    return 0;
}

static int read_user(json_object *question, const char *user, struct error *error)
{
    const struct passwd *entry = getpwnam(user);
    int number = 0;
    if (!entry && !parse_count(user, 0, INT_MAX, &number))
        return fail_usage(error, "there is no user '%s'", user);
    json_set_integer(question, "uid", entry ? entry->pw_uid : (uid_t)number);
    return 0;
}

static int read_question(int argc, char **argv, json_object *question, bool *as_json,
                         struct error *error)
{
    int seconds = 3600;
    const char *groups = "user,job,program";
    const char *user = NULL;
    const char *job = NULL;
    const char *node = NULL;
    const struct option_spec specs[] = {
        OPTION_PARSED("since", "PERIOD", &seconds, parse_period,
                      "a period with its unit, such as 10m",
                      "how far back, such as 10m or 2d (1h)"),
        OPTION_TEXT("by", "LIST", &groups, "any of user, job, program, node and minute"),
        OPTION_TEXT("user", "USER", &user, "only this user's jobs"),
        OPTION_TEXT("job", "ID", &job, "only this job"),
        OPTION_TEXT("node", "NODE", &node, "only this node"),
        OPTION_FLAG("json", as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    char id[JOB_OPERAND_SIZE];
    if (options_parse(argc, argv, specs, &usage, error) < 0 ||
        read_groups(question, groups, error) < 0 ||
        (user && read_user(question, user, error) < 0) || (job && operand_job(id, job, error) < 0))
        return -1;
    json_set_integer(question, "since", time(NULL) - seconds);
    if (job)
        json_set_text(question, "job", id);
    if (node)
        json_set_text(question, "node", node);
    return 0;
}

static void name_users(const json_object *rows)
{
    int64_t named = -1;
    char name[64] = "";
    JSON_FOREACH (row, rows) {
        int64_t uid = json_integer(row, "uid");
        if (!json_child(row, "uid"))
            return;
        const struct passwd *entry = uid == named ? NULL : getpwuid((uid_t)uid);
        if (entry)
            TEXT_PUT(name, "%s", entry->pw_name);
        else if (uid != named)
            TEXT_PUT(name, "%lld", (long long)uid);
        named = uid;
        json_set_text(row, "user", name);
    }
}

int command_traffic(int argc, char **argv)
{
    struct error error;
    bool as_json = false;
    AUTO_JSON json_object *question = json_object_new_object();
    if (read_question(argc, argv, question, &as_json, &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *report = ask_erosd("/v1/traffic", question, &error);
    if (!report)
        return complain(&error);
    name_users(json_child(report, "rows"));
    name_users(json_child(report, "fetchers"));
    if (as_json)
        puts(json_pretty(report));
    else
        traffic_print(report);
    return EXIT_SUCCESS;
}

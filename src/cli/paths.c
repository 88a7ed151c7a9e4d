#include <string.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define CELL_SIZE 64

static const struct usage usage = {
    .about = "Shows each path between a node and the controller, and the links measured\n"
             "between nodes.\n",
};

static const char *round_trip(char text[CELL_SIZE], const json_object *item)
{
    return latency_text(text, (double)json_integer(item, "round_trip_us"));
}

static void print_paths(const json_object *paths)
{
    struct libscols_table *table = table_create((const char *[]){
        "NODE", "ADDRESS", "STATE", "RTT", "RETRANS", "DOWN", "UP", "FAILOVERS", NULL});
    JSON_FOREACH (path, paths) {
        char cells[6][CELL_SIZE];
        TEXT_PUT(cells[0], "%s%s", json_text(path, "address"),
                 json_flag(path, "carries_slurm") ? "*" : "");
        TEXT_PUT(cells[1], "%lld", (long long)json_integer(path, "retransmissions"));
        TEXT_PUT(cells[2], "%lld", (long long)json_integer(path, "failovers"));
        table_add(table,
                  (const char *[]){
                      json_text(path, "node"), cells[0], json_text(path, "state"),
                      json_child(path, "heard_at") ? round_trip(cells[3], path) : NULL, cells[1],
                      size_text(cells[4], (double)json_integer(path, "bytes_to_node")),
                      size_text(cells[5], (double)json_integer(path, "bytes_from_node")), cells[2],
                      NULL});
    }
    table_print(table);
}

static void print_links(const json_object *links)
{
    struct libscols_table *table =
        table_create((const char *[]){"BETWEEN", "AND", "BANDWIDTH", "RTT", "AGE", NULL});
    JSON_FOREACH (link, links) {
        const json_object *nodes = json_child(link, "nodes");
        char cells[3][CELL_SIZE];
        table_add(table, (const char *[]){
                             json_object_get_string(json_at(nodes, 0)),
                             json_object_get_string(json_at(nodes, 1)),
                             rate_text(cells[0], (double)json_integer(link, "bits_per_second")),
                             round_trip(cells[1], link),
                             age_of(cells[2], json_integer(link, "measured_at")), NULL});
    }
    table_print(table);
}

static void print_report(const json_object *report)
{
    char age[AGE_SIZE];
    print_paths(json_child(report, "paths"));
    if (json_count(json_child(report, "paths")))
        printf("* Slurm's address. Counts cover the %s since erosd started.\n\n",
               age_of(age, json_integer(report, "counted_since")));
    else
        puts("No node has been heard since erosd started.");
    print_links(json_child(report, "links"));
    if (!json_count(json_child(report, "links")))
        puts("No link between nodes has been measured yet.");
    JSON_FOREACH (failure, json_child(report, "link_failures"))
        print_wrapped(0, json_object_get_string(failure));
}

static int measure(char *pair, struct error *error)
{
    const char *from = strsep(&pair, " ");
    if (!pair || strchr(pair, ' '))
        return fail_usage(error, "--measure takes two nodes");
    AUTO_JSON json_object *request = json_object_new_object();
    json_set_text(request, "from", from);
    json_set_text(request, "to", pair);
    AUTO_JSON json_object *reply = ask_erosd("/v1/links", request, error);
    return reply ? 0 : -1;
}

int command_paths(int argc, char **argv)
{
    bool as_json = false;
    char pair[256] = "";
    const struct option_spec specs[] = {
        OPTION_WORDS("measure", "NODE NODE", pair, "as root: first measure the link between these"),
        OPTION_FLAG("json", &as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    if (*pair && measure(pair, &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *report = ask_erosd("/v1/paths", NULL, &error);
    if (!report)
        return complain(&error);
    if (as_json)
        puts(json_pretty(report));
    else
        print_report(report);
    return EXIT_SUCCESS;
}

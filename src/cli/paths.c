#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define CELL_SIZE 64

static const char usage[] =
    "Usage: eros paths [--json] [--measure NODE NODE]\n"
    "Shows each path between a node and the controller, and the links measured\n"
    "between nodes. With --measure, root first has that link measured.\n";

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

int command_paths(int argc, char **argv)
{
    bool as_json = false;
    AUTO_JSON json_object *pair = json_object_new_object();
    for (int i = 1; i < argc; i++) {
        if (text_equal(argv[i], "--json")) {
            as_json = true;
        } else if (text_equal(argv[i], "--measure") && i + 2 < argc) {
            json_set_text(pair, "from", argv[++i]);
            json_set_text(pair, "to", argv[++i]);
        } else {
            return program_explain(text_equal(argv[i], "--measure") ? NULL : argv[i], usage);
        }
    }
    struct error error;
    if (json_child(pair, "from")) {
        AUTO_JSON json_object *measured = ask_erosd("/v1/links", pair, &error);
        if (!measured)
            return complain(&error);
    }
    AUTO_JSON json_object *report = ask_erosd("/v1/paths", NULL, &error);
    if (!report)
        return complain(&error);
    if (as_json)
        puts(json_pretty(report));
    else
        print_report(report);
    return EXIT_SUCCESS;
}

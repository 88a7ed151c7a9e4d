#include <string.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "cli/show.h"
#include "cli/table.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"

#define ATTEMPTS_SHOWN 4
#define TEXT_SIZE 8192
#define NAMES_WIDTH 24

static const struct usage usage = {
    .operands = "JOB",
    .least = 1,
    .most = 1,
    .about = "Says what a job waits for, why each variant was passed over, and what comes next.\n"
             "JOB is an id, such as 12, or 12_3 for a task of an array.\n",
};

static void print_paragraph(const char *opening, const json_object *sentences)
{
    char text[TEXT_SIZE];
    TEXT_PUT(text, "%s", opening);
    JSON_FOREACH (sentence, sentences)
        TEXT_APPEND(text, " %s", json_object_get_string(sentence));
    print_wrapped(0, text);
}

static void print_standing(const json_object *story)
{
    const char *name = json_text(story, "name");
    const char *state = json_text(story, "state");
    char opening[TEXT_SIZE];
    TEXT_PUT(opening, "Job %.40s%s%.40s%s %s %s.%s", json_text(story, "id"), *name ? " (" : "",
             name, *name ? ")" : "", text_equal(state, "ended") ? "has" : "is", state,
             json_flag(story, "managed") ? "" : " It has no #EROS lines, so it is left to Slurm.");
    print_paragraph(opening, json_child(story, "reasons"));
}

static void print_variants(const json_object *variants)
{
    struct libscols_table *table =
        table_create((const char *[]){"VARIANT", "VERDICT", "REASON", NULL});
    JSON_FOREACH (variant, variants) {
        char verdict[32];
        TEXT_PUT(verdict, "%s", json_text(variant, "verdict"));
        for (char *mark; (mark = strchr(verdict, '_'));)
            *mark = ' ';
        table_add(table, (const char *[]){json_text(variant, "name"), verdict,
                                          json_text(variant, "reason"), NULL});
    }
    table_print(table);
}

static void add_nodes(struct libscols_table *table, const json_object *group)
{
    const json_object *first = json_at(group, 0);
    /* How a node came to be off is of no use to a job that waits for it. */
    bool tells_more =
        !text_equal(json_text(first, "state"), PRESENCE_OFF) || json_child(first, "wake_failure");
    const char *detail = json_count(group) == 1 && tells_more ? json_text(first, "detail") : "";
    AUTO_FREE char *names = name_nodes(group);
    AUTO_FREE char *cut_names = text_wrap(names ? names : "", NAMES_WIDTH, 1);
    char ages[AGES_SIZE];
    char next[TEXT_SIZE] = "";
    if (*detail)
        TEXT_PUT(next, "(%s) ", detail);
    TEXT_APPEND(next, "%s", json_text(first, "next"));
    table_add(table,
              (const char *[]){cut_names, node_state_of(first), ages_of(ages, group), next, NULL});
}

static void print_nodes(const json_object *nodes)
{
    struct libscols_table *table =
        table_create((const char *[]){"NODE", "STATE", "FOR", "OUTLOOK", NULL});
    bool few = json_count(nodes) <= NODE_ROWS_MAX / 2;
    AUTO_JSON json_object *groups = group_nodes(nodes, few ? "name" : "next");
    size_t left_out = 0;
    JSON_FOREACH (group, groups) {
        if (group_index < NODE_ROWS_MAX)
            add_nodes(table, group);
        else
            left_out += json_count(group);
    }
    table_print(table);
    if (left_out)
        printf("%zu more are in the output of --json.\n", left_out);
}

/* Starts a paragraph if the list has anything for one. */
static bool opens_section(const json_object *list)
{
    return json_count(list) > 0 && putchar('\n');
}

static void print_story(const json_object *story)
{
    const json_object *attempts = json_child(story, "attempts");
    size_t count = json_count(attempts);
    print_staleness(story);
    print_standing(story);
    if (opens_section(json_child(story, "variants")))
        print_variants(json_child(story, "variants"));
    if (opens_section(json_child(story, "nodes")))
        print_nodes(json_child(story, "nodes"));
    if (opens_section(attempts))
        print_attempts(attempts, count > ATTEMPTS_SHOWN ? count - ATTEMPTS_SHOWN : 0);
    if (opens_section(json_child(story, "next")))
        print_paragraph("Next:", json_child(story, "next"));
}

int command_why(int argc, char **argv)
{
    bool as_json = false;
    char id[JOB_OPERAND_SIZE];
    const struct option_spec specs[] = {
        OPTION_FLAG("json", &as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    struct error error;
    int first = options_parse(argc, argv, specs, &usage, &error);
    if (first < 0 || operand_job(id, argv[first], &error) < 0)
        return complain(&error);
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/why/%s", id);
    AUTO_JSON json_object *story = ask_erosd(route, NULL, &error);
    if (!story)
        return complain_of_erosd(&error);
    if (as_json)
        puts(json_pretty(story));
    else
        print_story(story);
    return EXIT_SUCCESS;
}

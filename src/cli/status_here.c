#include "cli/status_here.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/table.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/moment.h"
#include "lib/net/protocol.h"

#define LABEL_COLUMNS 11
#define TEXT_SIZE 1024
#define TEXT_LINES 2
#define CARDS_SHOWN 2 /* on a screen; a pipe gets them all */
#define USERS_SHOWN 4
#define JOB_LINES_LEAST 3

#define FIGURE(object, key) ((long long)json_integer(object, key))

/* The lines below the jobs are gathered first, since the jobs get what those leave. */
struct page {
    FILE *out;
    int lines;
};

static void add_text(struct page *page, const char *label, const char *text)
{
    int indent = label ? LABEL_COLUMNS : 0;
    AUTO_FREE char *wrapped = text_wrap(text, MAX(screen_columns() - indent, 1), TEXT_LINES);
    for (char *rest = wrapped, *line; (line = strsep(&rest, "\n")); label = "") {
        fprintf(page->out, "%-*s%s\n", indent, label ? label : "", line);
        page->lines++;
    }
}

static void add_state(struct page *page, const json_object *summary)
{
    char text[TEXT_SIZE];
    char moment[MOMENT_SIZE];
    TEXT_PUT(text, "%s ", json_text(summary, "node"));
    if (!text_equal(json_text(summary, "state"), PRESENCE_ON))
        TEXT_APPEND(text, "takes no jobs now: %s.", json_text(summary, "detail"));
    else if (json_child(summary, "lent_until"))
        TEXT_APPEND(text, "is lent to the cluster until %s.",
                    moment_text(moment, json_integer(summary, "lent_until")));
    else
        TEXT_APPEND(text, "is lent to the cluster.");
    add_text(page, NULL, text);
}

static void add_term(struct page *page, const char *label, const char *value, const char *setter)
{
    char text[TEXT_SIZE];
    TEXT_PUT(text, "%s", value);
    if (*setter)
        TEXT_APPEND(text, " (set by %s)", setter);
    add_text(page, label, text);
}

static void add_card(struct page *page, const char *label, const json_object *card, bool yields)
{
    char text[TEXT_SIZE];
    TEXT_PUT(text, "%lld of %lld MiB free; jobs can have %lld in all", FIGURE(card, "free_mib"),
             FIGURE(card, "total_mib"), FIGURE(card, "room_mib"));
    add_text(page, label, text);
    TEXT_PUT(text, "You use %lld MiB", FIGURE(card, "others_mib"));
    if (json_child(card, "others_load"))
        TEXT_APPEND(text, " at %lld%% load", FIGURE(card, "others_load"));
    if (FIGURE(card, "others_video_load") > 0)
        TEXT_APPEND(text, " (%lld%% for video)", FIGURE(card, "others_video_load"));
    if (json_child(card, "idle_load"))
        TEXT_APPEND(text, "; this desktop idles at %lld%%", FIGURE(card, "idle_load"));
    add_text(page, "", text);
    if (!yields)
        return;
    TEXT_PUT(text, "Jobs leave when you use over %lld MiB", FIGURE(card, "busy_mib"));
    if (json_child(card, "others_load"))
        TEXT_APPEND(text, " or %lld%%", FIGURE(card, "busy_load"));
    add_text(page, "", text);
}

static void add_cards(struct page *page, const json_object *summary)
{
    const json_object *cards = json_child(summary, "cards");
    size_t count = json_count(cards);
    size_t shown = screen_is_unlimited() ? count : MIN(count, CARDS_SHOWN);
    bool yields = strstr(json_text(summary, "yield_to"), "gpu");
    char text[64] = "GPU";
    if (count == 0)
        add_text(page, text, "none is watched");
    for (size_t i = 0; i < shown; i++) {
        if (count > 1)
            TEXT_PUT(text, "GPU %zu", i);
        add_card(page, text, json_at(cards, i), yields);
    }
    TEXT_PUT(text, "and %zu more, in 'eros status --here | less'", count - shown);
    if (shown < count)
        add_text(page, "", text);
}

static void add_disk(struct page *page, const json_object *disk)
{
    char text[TEXT_SIZE];
    char sizes[4][QUANTITY_SIZE];
    TEXT_PUT(text, "%s of %s free, %s kept for you, %s of cache",
             size_text(sizes[0], json_real(disk, "free")),
             size_text(sizes[1], json_real(disk, "size")),
             size_text(sizes[2], json_real(disk, "reserve")),
             size_text(sizes[3], json_real(disk, "cache")));
    add_text(page, "Disk", text);
}

static void add_week(struct page *page, const json_object *week)
{
    char text[TEXT_SIZE];
    char span[QUANTITY_SIZE];
    long long jobs = FIGURE(week, "jobs");
    long long returns = FIGURE(week, "times_taken_back");
    TEXT_PUT(text, "%lld new job%s, %s of work; you took it back %lld time%s", jobs,
             jobs == 1 ? "" : "s", duration_text(span, llround(json_real(week, "seconds"))),
             returns, returns == 1 ? "" : "s");
    add_text(page, "This week", text);
    const json_object *users = json_child(week, "users");
    *text = '\0';
    for (size_t i = 0; i < MIN(json_count(users), USERS_SHOWN); i++)
        TEXT_APPEND(text, "%s%s (%s)", i ? ", " : "For ", json_text(json_at(users, i), "user"),
                    duration_text(span, llround(json_real(json_at(users, i), "seconds"))));
    if (json_count(users) > USERS_SHOWN)
        TEXT_APPEND(text, " and %zu more", json_count(users) - USERS_SHOWN);
    if (*text)
        add_text(page, "", text);
}

static void add_all_but_jobs(struct page *page, const json_object *summary)
{
    add_text(page, NULL, "");
    add_term(page, "Hours", json_text(summary, "lend_hours"), json_text(summary, "hours_set_by"));
    add_term(page, "Yields to", json_text(summary, "yield_to"), json_text(summary, "yield_set_by"));
    add_cards(page, summary);
    add_disk(page, json_child(summary, "disk"));
    add_week(page, json_child(summary, "week"));
    add_text(page, NULL, "");
    add_text(page, NULL, "'eros pause' takes this machine back, and 'eros lend' sets the terms.");
    if (!screen_is_unlimited())
        add_text(page, NULL, "'eros status --cluster' shows the other machines and all jobs.");
}

static const json_object *find_job(const json_object *jobs, const char *key, int64_t id)
{
    JSON_FOREACH (job, jobs)
        if (json_integer(job, key) == id)
            return job;
    return NULL;
}

/* Its memory on all cards, and its load on the busiest. */
static void write_card_use(char *text, size_t size, const json_object *cards, int64_t id)
{
    long long mebibytes = 0;
    long long load = 0;
    JSON_FOREACH (card, cards) {
        const json_object *use = find_job(json_child(card, "jobs"), "id", id);
        mebibytes += FIGURE(use, "memory_mib");
        load = MAX(load, FIGURE(use, "load"));
    }
    if (mebibytes == 0 && load == 0)
        text_put(text, size, "-");
    else
        text_put(text, size, "%lld MiB, %lld%%", mebibytes, load);
}

static void add_job(struct libscols_table *table, const json_object *job,
                    const json_object *summary)
{
    char id[24];
    char age[AGE_SIZE];
    char cpus[24] = "stopped";
    char memory[QUANTITY_SIZE];
    char card[48];
    char disk[QUANTITY_SIZE];
    const json_object *files =
        find_job(json_child(json_child(summary, "disk"), "jobs"), "job", FIGURE(job, "id"));
    TEXT_PUT(id, "%lld", FIGURE(job, "id"));
    if (!json_flag(job, "suspended"))
        TEXT_PUT(cpus, "%.1f", json_real(job, "cpus"));
    write_card_use(card, sizeof card, json_child(summary, "cards"), FIGURE(job, "id"));
    table_add(table, (const char *[]){
                         "", id, json_text(job, "user"), age_of(age, json_integer(job, "started")),
                         cpus, size_text(memory, json_real(job, "memory_bytes")), card,
                         size_text(disk, json_real(files, "bytes")), json_text(job, "name"), NULL});
}

/* The rows are indented, so that a script takes none for a row of the cluster's tables. */
static void print_jobs(const json_object *summary, int lines)
{
    const json_object *jobs = json_child(summary, "jobs");
    size_t count = json_count(jobs);
    if (count == 0) {
        puts("No job runs here.");
        return;
    }
    size_t shown = count < (size_t)lines ? count : (size_t)lines - 2;
    struct libscols_table *table = table_create(
        (const char *[]){"", "JOB", "FOR", "AGE", "CPUS", "MEMORY", "GPU", "DISK", "NAME", NULL});
    for (size_t i = 0; i < shown; i++)
        add_job(table, json_at(jobs, i), summary);
    table_print_within(table, (int)shown + 1);
    if (shown < count)
        printf("  and %zu more, in 'eros status --here | less'\n", count - shown);
}

void print_status_here(const json_object *summary)
{
    struct page top = {stdout, 0};
    add_state(&top, summary);
    add_text(&top, NULL, "");
    AUTO_FREE char *below = NULL;
    size_t size;
    struct page bottom = {open_memstream(&below, &size), 0};
    if (!bottom.out)
        return;
    add_all_but_jobs(&bottom, summary);
    fclose(bottom.out);
    /* The prompt takes a line. */
    print_jobs(summary, MAX(screen_lines() - 1 - top.lines - bottom.lines, JOB_LINES_LEAST));
    fputs(below, stdout);
}

/* A node's records, through the ledger, to the rows of a report. */
#include "erosd/network/ledger.h"
#include "lib/traffic/records.h"
#include "tests/unit/check.h"

#define MB 1000000L
#define NOON 1800000000L

static struct ledger *ledger;
static struct records records;
static struct error error;

static int open_ledger(void **state)
{
    (void)state;
    return (ledger = ledger_open(":memory:", &error)) ? 0 : -1;
}

static int close_ledger(void **state)
{
    (void)state;
    ledger_close(ledger);
    return 0;
}

/* Odd jobs are user 1's. One without a program stages its inputs. */
static void move(time_t when, int job, const char *program, enum direction way, int64_t bytes)
{
    char key[16];
    TEXT_PUT(key, "%d.1.a", job);
    struct mover mover = {key, job, job % 2, program ? SOURCE_SOCKETS : SOURCE_STAGING,
                          program ? program : "inputs"};
    records_add_move(&records, when, &mover, way, bytes);
}

static json_object *batch_of(const char *node, const char *name)
{
    json_object *batch = records_take(&records);
    json_object *moves = json_child(batch, "moves");
    json_set_text(batch, "node", node);
    JSON_FOREACH (row, moves) {
        char task[24];
        TEXT_PUT(task, "90_%d", (int)json_integer(row, "job_id"));
        json_set_text(row, "name", name);
        json_set_text(row, "job", text_equal(name, "array") ? task : NULL);
    }
    return batch;
}

static void deliver(const char *node, const char *name)
{
    AUTO_JSON json_object *batch = batch_of(node, name);
    assert_string_equal(ledger_add(ledger, batch, &error) < 0 ? error.text : "", "");
}

/* JSON is written here with single quotes, which json-c reads. */
static void expect(json_object *(*ask)(struct ledger *, json_object *, struct error *),
                   const char *question, const char *answer)
{
    AUTO_JSON json_object *asked = json_tokener_parse(question);
    AUTO_JSON json_object *wanted = json_tokener_parse(answer);
    AUTO_JSON json_object *rows = ask(ledger, asked, &error);
    assert_string_equal(rows ? json_line(rows) : error.text, json_line(wanted));
}

static void expect_total(const char *question, int64_t down)
{
    AUTO_JSON json_object *asked = json_tokener_parse(question);
    AUTO_JSON json_object *rows = ledger_moves(ledger, asked, &error);
    assert_non_null(rows);
    assert_int_equal(json_integer(json_at(rows, 0), "down"), down);
}

TEST(a_batch_that_comes_again_or_late_counts_once)
{
    move(NOON, 1, NULL, DOWN, 100);
    AUTO_JSON json_object *first = batch_of("a", "x");
    assert_int_equal(ledger_add(ledger, first, &error), 0);
    assert_int_equal(ledger_add(ledger, first, &error), 0);
    move(NOON, 1, NULL, DOWN, 20);
    deliver("a", "x");
    assert_int_equal(ledger_add(ledger, first, &error), 0);
    records = (struct records){0}; /* the agent restarts */
    move(NOON, 1, NULL, DOWN, 3);
    deliver("a", "x");
    expect_total("{'since': 0}", 123);
}

TEST(a_bad_batch_leaves_nothing_and_can_be_mended)
{
    move(NOON, 1, NULL, DOWN, 100);
    AUTO_JSON json_object *batch = batch_of("a", "x");
    json_append(json_child(batch, "wire"), json_object_new_object());
    assert_int_equal(ledger_add(ledger, batch, &error), -1);
    expect_total("{'since': 0}", 0);
    json_add_array(batch, "wire");
    assert_int_equal(ledger_add(ledger, batch, &error), 0);
    expect_total("{'since': 0}", 100);
}

TEST(rows_are_grouped_and_narrowed_as_asked)
{
    move(NOON, 1, NULL, DOWN, 100);
    move(NOON + 59, 1, NULL, DOWN, 100);
    move(NOON + 60, 1, "'; --", UP, 50);
    deliver("a", "x");
    move(NOON + 60, 2, NULL, DOWN, 7);
    move(NOON + 60, 4, NULL, DOWN, 1);
    deliver("b", "array");
    expect(ledger_moves, "{'since': 0, 'by': ['user']}",
           "[{'uid':1,'down':200,'up':50,'minutes':2,'down_per_minute':100,'up_per_minute':25},"
           " {'uid':0,'down':8,'up':0,'minutes':1,'down_per_minute':8,'up_per_minute':0}]");
    expect(ledger_moves, "{'since': 1800000060, 'job': '1', 'by': ['minute','job','program']}",
           "[{'minute':1800000060,'job':'1','name':'x','source':'sockets','program':\"'; --\","
           "  'down':0,'up':50,'minutes':1,'down_per_minute':0,'up_per_minute':50}]");
    expect_total("{'since': 1800000060}", 8);
    expect_total("{'since': 0, 'node': 'a'}", 200);
    expect_total("{'since': 0, 'uid': 0}", 8);
    expect_total("{'since': 0, 'job': '90'}", 8);
    expect_total("{'since': 0, 'job': '90_2'}", 7);
    expect_total("{'since': 0, 'job': '9'}", 0);
}

TEST(what_no_job_moved_is_unexplained)
{
    move(NOON, 1, NULL, DOWN, 700);
    records_add_wire(&records, NOON, &(struct wire_bytes){{1000, 30}, {40, 30}}, "");
    records_add_wire(&records, NOON + 60, &(struct wire_bytes){{100, 0}, {10, 0}}, "off");
    deliver("a", "x");
    expect(ledger_nodes, "{'since': 0}",
           "[{'node':'a','gap':'off',"
           "  'down':{'interfaces':1100,'jobs':700,'headers':50,'unexplained':350},"
           "  'up':{'interfaces':30,'jobs':0,'headers':30,'unexplained':0}}]");
}

TEST(only_repeated_fetching_from_outside_is_pointed_out)
{
    for (int job = 1; job <= 5; job += 2) {
        expect(ledger_fetchers, "{}", "[]");
        move(NOON, job, "curl", DOWN, 5 * MB);
        deliver("a", "fetches");
        move(NOON, job + 10, NULL, DOWN, 5 * MB);
        deliver("a", "stages");
        move(NOON, job + 20, "peer", DOWN, 5 * MB);
        deliver("a", "splits");
        move(NOON, job + 20, "peer", UP, 5 * MB);
        deliver("b", "splits");
    }
    expect(ledger_fetchers, "{}", "[{'uid':1,'name':'fetches','runs':3,'down':15000000}]");
    expect(ledger_fetchers, "{'uid': 0}", "[]");
}

TEST(both_ends_keep_a_bounded_number_of_rows)
{
    for (long minute = 0; minute < RECORDS_ROWS_MAX + 10; minute++)
        move(NOON + 60 * minute, 1, NULL, DOWN, 1);
    deliver("a", "x");
    expect_total("{'since': 0}", RECORDS_ROWS_MAX);
    assert_int_equal(ledger_prune(ledger, NOON + 600, LEDGER_ROWS_MAX, &error), 0);
    expect_total("{'since': 0}", RECORDS_ROWS_MAX - 10);
    assert_int_equal(ledger_prune(ledger, NOON, 100, &error), 0);
    expect_total("{'since': 0}", 100);
    expect_total("{'since': 1800006000}", 100);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_ledger, close_ledger)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_batch_that_comes_again_or_late_counts_once),
        CASE(a_bad_batch_leaves_nothing_and_can_be_mended),
        CASE(rows_are_grouped_and_narrowed_as_asked),
        CASE(what_no_job_moved_is_unexplained),
        CASE(only_repeated_fetching_from_outside_is_pointed_out),
        CASE(both_ends_keep_a_bounded_number_of_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

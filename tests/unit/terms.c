/* Who may change an owner's terms and pauses, and which of the owner's uses take a node back. */
#include "tests/unit/check.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "agent/host/input.h"
#include "agent/owner/activity_rules.h"
#include "agent/owner/owner_use.h"
#include "agent/owner/pause_list.h"
#include "agent/owner/term_list.h"
#include "lib/base/file.h"

#define ANN 61001 /* sits at the machine */
#define BOB 61002
#define FREE_AFTER 120
#define GIB (1LL << 30)

static struct error error;
static struct terms configured;

static int put(struct term_list *list, uid_t user, const char *text)
{
    struct term_entry entry = {.user = user, .overrules = user == 0, .is_at_seat = user == ANN};
    TEXT_PUT(entry.text, "%s", text);
    return term_list_put(list, &entry, &configured, &error);
}

static const char *in_force(const struct term_list *list)
{
    static struct terms terms;
    static char uses[YIELD_TEXT_SIZE];
    struct term_list stored = {.term = list->term};
    AUTO_JSON json_object *entries = term_list_to_json(list);
    term_list_from_json(&stored, entries);
    terms = configured;
    term_list_apply(&stored, &terms);
    if (list->term == TERM_HOURS)
        return lend_hours_text(&terms.lend_hours);
    return yield_text(uses, terms.yield_to);
}

TEST(nobody_loosens_what_another_has_set_whoever_came_first)
{
    struct term_list list = {.term = TERM_HOURS};
    configured = (struct terms){.yield_to = YIELD_DEFAULT};
    assert_int_equal(put(&list, ANN, "18-8"), 0);
    assert_fails(put(&list, BOB, "17:59-8"), error, "61001, who has set LendHours, may loosen");
    assert_int_equal(put(&list, BOB, "Sat 20-6"), 0);
    assert_fails(put(&list, ANN, "18-8"), error, "61002");
    assert_int_equal(put(&list, BOB, "20-6"), 0);
    assert_int_equal(put(&list, BOB, ""), 0);
    assert_string_equal(in_force(&list), "18-8");
    assert_int_equal(put(&list, BOB, "never"), 0);
    assert_int_equal(put(&list, ANN, ""), 0);
    assert_string_equal(in_force(&list), "never");
    assert_int_equal(put(&list, 0, "weekends"), 0);
    assert_fails(put(&list, BOB, "always"), error, "only root");
    assert_fails(put(&list, 0, "9-5"), error, "LendHours cannot be '9-5'");
    assert_string_equal(in_force(&list), "weekends");
}

TEST(a_default_binds_all_but_the_person_at_the_machine)
{
    struct term_list list = {.term = TERM_YIELD};
    configured = (struct terms){.yield_to = YIELD_DEFAULT};
    assert_fails(put(&list, BOB, "cpu, memory"), error, "the person at this machine's screen");
    assert_int_equal(put(&list, ANN, "gpu"), 0);
    assert_string_equal(in_force(&list), "gpu");
    assert_int_equal(put(&list, BOB, "gpu"), 0);
    assert_int_equal(put(&list, ANN, ""), 0);
    assert_string_equal(in_force(&list), "gpu, memory, cpu");
    assert_int_equal(put(&list, BOB, ""), 0);
    assert_int_equal(put(&list, ANN, "gpu"), 0);
    configured.yield_to = YIELD_KEYBOARD;
    assert_string_equal(in_force(&list), "gpu, keyboard");
    assert_fails(put(&list, ANN, "gpu"), error, "Owners in eros.conf");
    assert_int_equal(put(&list, ANN, "gpu keyboard"), 0);
    assert_int_equal(put(&list, 0, "none"), 0);
    assert_string_equal(in_force(&list), "none");
}

TEST(new_hours_in_the_file_lend_none_that_a_person_has_kept)
{
    static const char *const cases[][3] = {
        {"18-8", "Sat-Sun", "Sat 00:00-Sat 08:00; Sat 18:00-Sun 08:00; Sun 18:00-Mon 00:00"},
        {"Sun 20-6", "22-8", "Sun 22:00-Mon 06:00"},
        {"Mon-Fri 18-8", "Tue 20-6", "Tue 20-6"},
        {"always", "weekends", "weekends"},
        {"weekdays", "weekends", "never"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct term_list list = {.term = TERM_HOURS};
        configured = (struct terms){0};
        assert_int_equal(put(&list, BOB, cases[i][0]), 0);
        assert_int_equal(lend_hours_parse(cases[i][1], &configured.lend_hours, &error), 0);
        assert_string_equal(in_force(&list), cases[i][2]);
    }
}

TEST(a_pause_after_the_jobs_counts_from_their_end)
{
    struct pause_list list = {0};
    pause_list_put(&list, (struct pause){ANN, true, FOR_EVER, 600});
    pause_list_put(&list, (struct pause){BOB, true, 1000, 0});
    AUTO_JSON json_object *stored = pause_list_to_json(&list);
    pause_list_from_json(&list, stored);
    assert_false(pause_list_advance(&list, 999, true));
    assert_null(pause_list_longest(&list, false));
    assert_true(pause_list_advance(&list, 1000, true));
    assert_null(pause_list_find(&list, BOB));
    assert_true(pause_list_advance(&list, 5000, false));
    assert_int_equal(pause_list_longest(&list, false)->until, 5600);
    assert_true(pause_list_advance(&list, 5600, false));
    assert_int_equal(list.count, 0);
}

TEST(the_first_releases_pause_opens)
{
    static const char file[] = "{\"version\":1,\"until\":253402300799,\"uid\":61001}";
    AUTO_JSON json_object *stored = json_parse(file, strlen(file), &error);
    struct pause_list list;
    pause_list_from_json(&list, stored);
    assert_int_equal(list.count, 1);
    assert_int_equal(pause_list_longest(&list, false)->user, ANN);
    assert_int_equal(pause_list_longest(&list, false)->until, FOR_EVER);
}

static struct use_record record;
static double now;

/* Returns the seconds for which the owner had the node. */
static int load_for(int seconds, double busy_cpus, int cpus)
{
    int held = 0;
    for (int passed = 0; passed < seconds; passed += CPU_LOOK_SECONDS) {
        now += CPU_LOOK_SECONDS;
        held += CPU_LOOK_SECONDS * judge_cpu(&record, busy_cpus, cpus, now, FREE_AFTER);
    }
    return held;
}

TEST(a_render_takes_the_cpus_and_compiles_or_one_thread_do_not)
{
    static const int sizes[] = {2, 4, 16, 128};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int cpus = sizes[i];
        record = (struct use_record){0};
        assert_int_equal(load_for(3600, 1.1, cpus), 0);
        for (int build = 0; build < 20; build++)
            assert_int_equal(load_for(45, cpus, cpus) + load_for(45, 0.2, cpus), 0);
        load_for(100, 0, cpus);
        /* It stops for a moment between its frames. */
        double render = cpus > 4 ? 6 : 1.8;
        assert_int_equal(load_for(30, render, cpus) + load_for(5, 1, cpus), 0);
        assert_int_equal(load_for(600, render, cpus), 575);
        assert_int_equal(load_for(600, 0.2, cpus), FREE_AFTER - CPU_LOOK_SECONDS);
    }
}

static int want_for(int seconds, struct memory_look look)
{
    int held = 0;
    for (int passed = 0; passed < seconds; passed++)
        held += judge_memory(&record, look, ++now, FREE_AFTER);
    return held;
}

TEST(memory_counts_when_the_owner_wants_it_and_little_is_left)
{
    const struct memory_look calm = {0};
    const struct memory_look thrashing = {.is_short = true, .faults = 400};
    record = (struct use_record){0};
    assert_true(memory_is_short(GIB, 16 * GIB));
    assert_false(memory_is_short(2 * GIB, 16 * GIB));
    assert_false(memory_is_short(3 * GIB, 128 * GIB));
    assert_int_equal(want_for(600, (struct memory_look){true, 2, 1e6}), 0);
    assert_int_equal(want_for(600, (struct memory_look){false, 400, 1e9}), 0);
    assert_int_equal(want_for(2, thrashing) + want_for(60, calm), 0);
    assert_int_equal(want_for(3, (struct memory_look){true, 0, 1e8}), 1);
    assert_int_equal(want_for(200, calm), FREE_AFTER - 1);
    assert_int_equal(want_for(3, thrashing) + want_for(5000, calm), 2 * FREE_AFTER);
    assert_int_equal(want_for(3, thrashing) + want_for(5000, calm), FREE_AFTER);
}

static bool is_anns(const struct process *process)
{
    return process->user == ANN;
}

#define PROCESS(id, parent_id, owner, ticks, ...)                                                  \
    {                                                                                              \
        .pid = (id), .parent = (parent_id), .user = (owner), .cpu_ticks = (ticks), __VA_ARGS__     \
    }

TEST(an_ended_process_counts_once_and_a_jobs_never)
{
    struct process before[] = {
        PROCESS(10, 1, ANN, 100, .resident_pages = 50),
        PROCESS(11, 10, ANN, 200, .resident_pages = 900),
        PROCESS(12, 11, ANN, 300, .major_faults = 7),
        PROCESS(20, 1, ANN, 1000, .in_attempt = true),
        PROCESS(30, 1, BOB, 1000, .resident_pages = 1),
    };
    struct process after[] = {
        PROCESS(10, 1, ANN, 640, .resident_pages = 60, .major_faults = 9),
        PROCESS(12, 10, ANN, 2, .start_ticks = 77),
        PROCESS(20, 1, ANN, 9000, .in_attempt = true),
        PROCESS(30, 1, BOB, 9000, .resident_pages = 9000),
    };
    struct owner_use use = owner_use_between(&(struct processes){before, COUNT_OF(before)},
                                             &(struct processes){after, COUNT_OF(after)}, is_anns);
    assert_int_equal(use.cpu_ticks, 42);
    assert_int_equal(use.major_faults, 2);
    assert_int_equal(use.grown_pages, 10);
}

static bool is_this_test(const struct process *process)
{
    return process->pid == getpid();
}

TEST(processes_that_come_and_go_between_two_looks_count)
{
    AUTO(processes_release) struct processes before;
    AUTO(processes_release) struct processes after;
    owner_use_look(&before);
    for (int i = 0; i < 10; i++) {
        if (fork() == 0) {
            while (clock() < CLOCKS_PER_SEC / 50)
                ;
            _exit(0);
        }
        wait(NULL);
    }
    owner_use_look(&after);
    for (size_t i = 0; i < after.count; i++)
        after.items[i].in_attempt = false; /* the tests may run in a job */
    struct owner_use use = owner_use_between(&before, &after, is_this_test);
    assert_true(use.cpu_ticks >= sysconf(_SC_CLK_TCK) / 5 - 2);
}

TEST(a_process_at_the_lowest_priority_is_not_the_owners)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], &(char){0}, 1));
    }
    struct process process;
    assert_int_equal(setpriority(PRIO_PROCESS, (id_t)child, 19), 0);
    assert_true(process_read(&process, child));
    assert_true(process.is_background);
    assert_false(owner_use_counts(&process));
    close(ends[0]);
    close(ends[1]);
    wait(NULL);
}

/* A pipe stands in for an event device: it too wakes its readers with each write. */
TEST(input_is_noticed_and_never_read)
{
    char folder[] = "/tmp/eros-input-XXXXXX";
    char path[PATH_MAX];
    char typed[8] = "";
    struct input_watch watch = {.folder = mkdtemp(folder)};
    assert_int_equal(utimensat(AT_FDCWD, folder, (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
    assert_false(input_was_seen(&watch));
    TEXT_PUT(path, "%s/event3", folder);
    assert_int_equal(mkfifo(path, 0600), 0);
    AUTO_CLOSE int keyboard = open(path, O_RDWR | O_NONBLOCK);
    assert_false(input_was_seen(&watch));
    for (int key = 0; key < 3; key++) {
        assert_int_equal(write(keyboard, &"abc"[key], 1), 1);
        assert_true(input_was_seen(&watch));
        assert_false(input_was_seen(&watch));
    }
    assert_int_equal(read(keyboard, typed, sizeof typed), 3);
    input_close(&watch);
    assert_int_equal(folder_remove(folder, &error), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nobody_loosens_what_another_has_set_whoever_came_first),
        cmocka_unit_test(a_default_binds_all_but_the_person_at_the_machine),
        cmocka_unit_test(new_hours_in_the_file_lend_none_that_a_person_has_kept),
        cmocka_unit_test(a_pause_after_the_jobs_counts_from_their_end),
        cmocka_unit_test(the_first_releases_pause_opens),
        cmocka_unit_test(a_render_takes_the_cpus_and_compiles_or_one_thread_do_not),
        cmocka_unit_test(memory_counts_when_the_owner_wants_it_and_little_is_left),
        cmocka_unit_test(an_ended_process_counts_once_and_a_jobs_never),
        cmocka_unit_test(processes_that_come_and_go_between_two_looks_count),
        cmocka_unit_test(a_process_at_the_lowest_priority_is_not_the_owners),
        cmocka_unit_test(input_is_noticed_and_never_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

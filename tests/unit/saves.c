/* When a save has settled: real files, looked at once a second by a clock that the test moves. */
#include "tests/unit/folder.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "lib/job/own_commits.h"
#include "lib/stage/checkpoint.h"
#include "lib/stage/fetch.h"
#include "lib/stage/save_watch.h"

#define SETTLE_TIME 10
#define OUT "work/out"
#define WATCHED(test) cmocka_unit_test_setup_teardown(test, begin, end)

static struct checkpoint_layout layout;
static struct save_watch watch;
static struct settling settling;
static double now;
static bool is_ending;
static int commits;

static int begin(void **state)
{
    if (enter_folder(state) || folder_create(OUT, 0777, &error) || mkdir("own", 0777))
        return -1;
    layout = (struct checkpoint_layout){
        {.root = "own"}, {.root = "work"}, NULL, json_object_new_object()};
    json_set_text(layout.places, "project/out", "out");
    watch = (struct save_watch){.settle_time = SETTLE_TIME};
    settling = (struct settling){.settle_time = SETTLE_TIME};
    now = 1000;
    is_ending = false;
    commits = 0;
    return save_watch_begin(&watch, &layout, now, &error);
}

static int end(void **state)
{
    save_watch_release(&watch);
    json_object_put(layout.places);
    return remove_folder(state);
}

/* Returns how many commits these seconds have had. */
static int pass(int seconds)
{
    int before = commits;
    for (int i = 0; i < seconds; i++) {
        assert_int_equal(save_watch_look(&watch, &layout, ++now, &error), 0);
        settling_look(&settling, &watch.signs, 1);
        if (!is_ending && settling_state(&settling) == SAVE_SETTLED) {
            settling_note_commit(&settling);
            commits++;
        }
    }
    return commits - before;
}

static int open_to_write(const char *path, int flags)
{
    int fd = open(path, O_WRONLY | O_CREAT | flags, 0644);
    assert_true(fd >= 0);
    return fd;
}

/* Each call writes other bytes, and one more of them. */
static void put(int fd)
{
    static int count;
    count++;
    assert_true(dprintf(fd, "%*d\n", count, count) > 0);
}

static void save(const char *path)
{
    AUTO_CLOSE int fd = open_to_write(path, O_TRUNC);
    put(fd);
}

static void append(const char *path)
{
    AUTO_CLOSE int fd = open_to_write(path, O_APPEND);
    put(fd);
}

static void hear(struct signal_news news)
{
    now += 0.01;
    assert_int_equal(save_watch_signal(&watch, &layout, now, &news, &error), 0);
    is_ending = true;
}

static void send_signal(bool may_follow_answer)
{
    hear((struct signal_news){.may_follow_answer = may_follow_answer});
}

/* Files are stamped by the real clock, which the test cannot move. */
static void let_signal_arrive(void)
{
    watch.answers_from_ns = 0;
}

static bool is_clean(struct stop_facts stop)
{
    pass(1);
    return !settling_doubt(&settling, &stop);
}

/* The script died of SIGTERM, and one more process ended so. */
static struct stop_facts ended(enum ended which, int wait_status)
{
    struct stop_facts stop = {0};
    stop_facts_add(&stop, ENDED_SCRIPT, SIGTERM);
    stop_facts_add(&stop, which, wait_status);
    return stop;
}

static const struct stop_facts terminated = {0};

TEST(a_save_with_pauses_is_committed_once_when_it_is_quiet)
{
    assert_int_equal(pass(30), 0);
    mkdir(OUT "/checkpoint-1", 0777);
    assert_int_equal(pass(30), 0);
    save(OUT "/checkpoint-1/model");
    assert_int_equal(pass(SETTLE_TIME - 1), 0);
    save("own/optimizer");
    assert_int_equal(pass(SETTLE_TIME - 1), 0);
    unlink("own/optimizer");
    assert_int_equal(pass(SETTLE_TIME), 0);
    assert_int_equal(pass(1), 1);
    assert_int_equal(pass(200), 0);
}

TEST(a_removal_alone_is_no_save)
{
    save(OUT "/model");
    assert_int_equal(pass(20), 1);
    unlink(OUT "/model");
    assert_int_equal(pass(60), 0);
}

TEST(a_file_that_is_open_holds_a_save_up_however_slowly_it_is_written)
{
    for (int round = 0; round < 2; round++) {
        save(OUT "/step");
        int fd = open_to_write(OUT "/model", round ? 0 : O_TRUNC);
        for (int i = 0; i < 10; i++) {
            put(fd);
            assert_int_equal(pass(20), 0);
            if (round > 0)
                save(OUT "/step");
        }
        assert_string_equal(watch.open_path, "out/model");
        close(fd);
        assert_int_equal(pass(SETTLE_TIME), 0);
        assert_int_equal(pass(1), 1);
    }
}

TEST(logs_neither_hold_up_a_save_nor_count_as_one)
{
    AUTO_CLOSE int events = open_to_write(OUT "/events.out.tfevents.1.host", 0);
    AUTO_CLOSE int unnamed = open_to_write(OUT "/history", 0);
    for (int second = 0; second < 300; second++) {
        put(events);
        put(unnamed);
        append(OUT "/metrics.csv");
        if (second % 100 == 50)
            write_file(OUT "/last.ckpt", "renamed in", 0644);
        assert_int_equal(pass(1), second % 100 == 50 + SETTLE_TIME);
    }
}

/* Returns how many commits these minutes of a line each have had. */
static int append_for(int minutes, const char *path)
{
    int before = commits;
    for (int i = 0; i < minutes; i++) {
        append(path);
        pass(60);
    }
    return commits - before;
}

TEST(a_job_that_only_appends_is_committed_every_five_minutes)
{
    save(OUT "/settings");
    assert_int_equal(append_for(1, OUT "/done"), 1);
    assert_int_equal(append_for(20, OUT "/done"), 4);
    append(OUT "/done");
    assert_int_equal(pass(900), 1);
    assert_int_equal(append_for(10, OUT "/train.log"), 0);

    assert_int_equal(truncate(OUT "/settings", 2 << 20), 0);
    assert_int_equal(append_for(20, OUT "/done"), 1);
}

TEST(a_file_that_grows_fast_is_no_log)
{
    AUTO_CLOSE int fd = open_to_write(OUT "/model", 0);
    pass(1);
    assert_int_equal(ftruncate(fd, 10 << 20), 0);
    pass(20);
    save(OUT "/config");
    assert_int_equal(pass(60), 0);
}

TEST(a_job_that_is_never_quiet_is_committed_between_its_saves)
{
    for (int round = 0; round < 20; round++) {
        save(OUT "/a");
        assert_int_equal(pass(3), 0);
        save(OUT "/b");
        pass(6);
    }
    assert_in_range(commits, 4, 6);
}

TEST(one_long_save_is_not_taken_for_many)
{
    for (int shard = 0; shard < 30; shard++) {
        char path[32];
        TEXT_PUT(path, OUT "/shard-%d", shard);
        save(path);
        assert_int_equal(pass(3), 0);
    }
    assert_int_equal(pass(SETTLE_TIME), 1);
}

TEST(a_save_that_a_signal_cuts_short_is_never_committed)
{
    save(OUT "/a");
    pass(1);
    int fd = open_to_write(OUT "/b", 0);
    put(fd);
    send_signal(false);
    put(fd); /* as when a handler exits, and the buffers are flushed */
    close(fd);
    assert_int_equal(pass(60), 0);
    assert_false(is_clean(terminated));
    assert_false(is_clean(ended(ENDED_SCRIPT, 0)));
}

TEST(a_save_that_answers_a_signal_is_committed_unless_the_job_is_killed_or_crashes)
{
    save(OUT "/a");
    pass(2);
    send_signal(false);
    save(OUT "/a");
    assert_true(is_clean(terminated));
    assert_true(is_clean(ended(ENDED_SCRIPT, W_EXITCODE(143, 0))));
    assert_false(is_clean((struct stop_facts){.was_forced = true}));
    assert_false(is_clean(ended(ENDED_SCRIPT, W_EXITCODE(1, 0))));
    assert_false(is_clean(ended(ENDED_SCRIPT, W_EXITCODE(128 + SIGKILL, 0))));
    assert_false(is_clean(ended(ENDED_SCRIPT, SIGSEGV)));
    assert_true(is_clean(ended(ENDED_ORPHAN, SIGTERM)));
    assert_false(is_clean(ended(ENDED_ORPHAN, W_EXITCODE(1, 0))));
    assert_false(is_clean(ended(ENDED_ORPHAN, SIGKILL)));
    assert_false(is_clean(ended(ENDED_SRUN, W_EXITCODE(143, 0))));
}

TEST(an_answer_to_a_warning_outlasts_only_a_sigterm_that_the_job_has_brought_about)
{
    send_signal(false);
    save(OUT "/a");
    send_signal(true);
    assert_true(is_clean(terminated));
    send_signal(false);
    assert_false(is_clean(terminated));
}

TEST(an_answer_to_a_warning_that_has_settled_outlasts_any_sigterm)
{
    send_signal(false);
    save(OUT "/a");
    pass(SETTLE_TIME + 1);
    send_signal(false);
    assert_true(is_clean(terminated));
}

TEST(a_save_that_a_signal_met_must_be_made_again)
{
    save(OUT "/a");
    int fd = open_to_write(OUT "/b", 0);
    put(fd);
    send_signal(false);
    let_signal_arrive();
    close(fd);
    save(OUT "/status");
    assert_false(is_clean(terminated));
    save(OUT "/b");
    assert_false(is_clean(terminated));
    save(OUT "/a");
    assert_true(is_clean(terminated));
}

TEST(a_later_folder_stands_for_the_one_that_a_signal_met)
{
    mkdir(OUT "/step-9", 0777);
    mkdir(OUT "/step-10", 0777);
    save(OUT "/step-9/model");
    pass(2);
    send_signal(false);
    save(OUT "/step-10/config");
    assert_false(is_clean(terminated));
    save(OUT "/step-10/model");
    assert_true(is_clean(terminated));
}

TEST(an_open_log_does_not_hide_a_quick_answer)
{
    int fd = open_to_write(OUT "/train.txt", 0);
    pass(SETTLE_TIME + 1);
    put(fd);
    send_signal(false);
    save(OUT "/a");
    close(fd);
    assert_true(is_clean(terminated));
}

TEST(a_save_on_another_node_shows_an_open_file_to_be_a_log)
{
    AUTO_CLOSE int fd = open_to_write(OUT "/train.txt.rank1", 0);
    assert_int_equal(pass(2 * SETTLE_TIME), 0);
    watch.begun_at = now;
    assert_int_equal(pass(SETTLE_TIME), 1);
}

TEST(an_answer_that_beats_the_news_of_the_signal_needs_a_clean_exit)
{
    int log = open_to_write(OUT "/train.txt", 0);
    pass(20);
    save(OUT "/a");
    assert_int_equal(pass(20), 1);
    save(OUT "/a");
    close(log);
    hear((struct signal_news){.is_late = true, .age = 600});
    assert_true(is_clean(ended(ENDED_SRUN, 0)));
    assert_false(is_clean(terminated));
    assert_false(is_clean(ended(ENDED_ORPHAN, W_EXITCODE(143, 0))));
}

TEST(late_news_does_not_make_an_answer_of_what_was_cut_short)
{
    save(OUT "/a");
    assert_int_equal(pass(20), 1);
    assert_int_equal(truncate(OUT "/a", 1), 0);
    hear((struct signal_news){.is_late = true, .age = 600});
    assert_false(is_clean(ended(ENDED_SRUN, 0)));
    unlink(OUT "/a");
    save(OUT "/b");
    hear((struct signal_news){.is_late = true, .age = -600});
    assert_false(is_clean(ended(ENDED_SRUN, 0)));
}

TEST(a_script_that_requeues_itself_vouches_for_its_save)
{
    save(OUT "/a");
    send_signal(false);
    assert_true(is_clean((struct stop_facts){.has_yielded = true}));
    assert_false(is_clean((struct stop_facts){.has_yielded = true, .has_killed_orphan = true}));
}

static int pass_with_progress(int seconds)
{
    int before = commits;
    for (int i = 0; i < seconds; i++) {
        write_file(OUT "/progress.new", i % 2 ? "odd" : "even", 0644);
        assert_int_equal(rename(OUT "/progress.new", OUT "/progress"), 0);
        pass(1);
    }
    return commits - before;
}

TEST(a_progress_file_neither_hurries_a_save_nor_holds_it_up)
{
    assert_in_range(pass_with_progress(100), 2, 4);
    for (int round = 0; round < 10; round++) {
        save(OUT "/a");
        assert_int_equal(pass_with_progress(6), 0);
        save(OUT "/b");
        assert_int_equal(pass_with_progress(SETTLE_TIME), 0);
        assert_int_equal(pass_with_progress(2), 1);
        pass_with_progress(round * 4);
    }
    send_signal(false);
    save(OUT "/a");
    assert_true(is_clean(terminated));
}

TEST(a_progress_file_spoils_only_the_first_copies_of_a_save)
{
    pass_with_progress(100);
    save(OUT "/a");
    pass_with_progress(1);
    for (int copy = 0; copy < 3; copy++) {
        struct save_signs before = settling.seen;
        pass_with_progress(1);
        assert_int_equal(settling_keeps_copy(&settling, &before), copy == 2);
    }
}

TEST(what_logs_have_gained_is_committed_at_a_clean_stop)
{
    save(OUT "/done.jsonl");
    assert_int_equal(pass(20), 1);
    send_signal(false);
    append(OUT "/done.jsonl");
    assert_true(is_clean(terminated));
    unlink(OUT "/done.jsonl");
    assert_false(is_clean(terminated));
}

static void put_back(const struct manifest *checkpoint)
{
    AUTO_MANIFEST struct manifest own = {0};
    AUTO_MANIFEST struct manifest work = {0};
    struct fetch fetch = {.cache = cache_open("cache", 0), .store = STORE};
    bool failed = layout_clear(&layout, checkpoint, &error) < 0 ||
                  layout_split(&own, &work, &layout, checkpoint, &error) < 0 ||
                  fetch_tree(&fetch, &own, &layout.own, &error) < 0 ||
                  fetch_tree(&fetch, &work, &layout.work, &error) < 0 ||
                  layout_restore(&layout, checkpoint, &error) < 0;
    cache_close(fetch.cache);
    assert_string_equal(failed ? error.text : "", "");
}

TEST(places_come_back_over_the_inputs_with_their_times)
{
    json_set_text(layout.places, "project/state.pt", "state.pt");
    json_set_text(layout.places, "project/gone", "gone");
    write_file(OUT "/model", "trained", 0644);
    write_file("work/state.pt", "state", 0644);
    write_file("own/step", "7", 0644);
    assert_int_equal(symlink("model", OUT "/last"), 0);
    assert_int_equal(utimensat(AT_FDCWD, OUT "/model", (struct timespec[]){{5, 0}, {5, 0}}, 0), 0);
    AUTO_MANIFEST struct manifest checkpoint = {0};
    assert_int_equal(layout_capture(&layout, NULL, STORE, &checkpoint, &error), 0);
    assert_non_null(manifest_find(&checkpoint, "project/out/model"));

    layout.own.root = "new-own";
    layout.work.root = "new";
    json_set_text(layout.places, "project/other", "other");
    static const char *const folders[] = {"new-own", "new/out/old", "new/out/last", "new/gone",
                                          "new/other"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        assert_int_equal(folder_create(folders[i], 0777, &error), 0);
    write_file("new/out/model", "an input that is longer", 0444);
    write_file("new/other/input", "stays", 0644);
    assert_false(layout_is_covered(&layout, &checkpoint));
    put_back(&checkpoint);
    assert_file("new/out/last", "trained");
    assert_file("new/state.pt", "state");
    assert_file("new/other/input", "stays");
    assert_file("new-own/step", "7");
    struct stat status;
    assert_int_equal(stat("new/out/model", &status), 0);
    assert_int_equal(status.st_mtime, 5);
    assert_int_equal(access("new/out/old", F_OK) + access("new/gone", F_OK), -2);
    assert_int_equal(access("new-own/project", F_OK), -1);

    json_object_object_del(layout.places, "project/out");
    put_back(&checkpoint);
    assert_file("new-own/project/out/model", "trained");
}

TEST(the_own_folder_cannot_have_a_places_name)
{
    AUTO_MANIFEST struct manifest part = {0};
    write_file("own/project", "x", 0644);
    assert_fails(layout_capture(&layout, NULL, STORE, &part, &error), error,
                 "rename $EROS_CHECKPOINT_DIR/project");
}

TEST(a_place_behind_a_link_is_refused)
{
    AUTO_MANIFEST struct manifest part = {0};
    assert_int_equal(symlink("out", "work/link"), 0);
    json_set_text(layout.places, "project/link/run", "link/run");
    assert_fails(layout_capture(&layout, NULL, STORE, &part, &error), error,
                 "link is a symbolic link");
}

TEST(a_script_that_commits_is_known_by_its_text)
{
    assert_true(script_names_commit("#!/bin/sh\nsave && eros checkpoint"));
    assert_true(script_names_commit("train --command '/usr/bin/eros  checkpoint'\n"));
    assert_true(script_names_commit("run([\"eros\", \"checkpoint\"])\n"));
    assert_false(script_names_commit("#eros checkpoint out\n  # no eros checkpoint\ntrue\n"));
    assert_false(script_names_commit("ls eros checkpoints eros-checkpoint\n"));
    assert_false(script_names_commit(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCHED(a_save_with_pauses_is_committed_once_when_it_is_quiet),
        WATCHED(a_removal_alone_is_no_save),
        WATCHED(a_file_that_is_open_holds_a_save_up_however_slowly_it_is_written),
        WATCHED(logs_neither_hold_up_a_save_nor_count_as_one),
        WATCHED(a_job_that_only_appends_is_committed_every_five_minutes),
        WATCHED(a_file_that_grows_fast_is_no_log),
        WATCHED(a_job_that_is_never_quiet_is_committed_between_its_saves),
        WATCHED(one_long_save_is_not_taken_for_many),
        WATCHED(a_save_that_a_signal_cuts_short_is_never_committed),
        WATCHED(a_save_that_answers_a_signal_is_committed_unless_the_job_is_killed_or_crashes),
        WATCHED(an_answer_to_a_warning_outlasts_only_a_sigterm_that_the_job_has_brought_about),
        WATCHED(an_answer_to_a_warning_that_has_settled_outlasts_any_sigterm),
        WATCHED(a_save_that_a_signal_met_must_be_made_again),
        WATCHED(a_later_folder_stands_for_the_one_that_a_signal_met),
        WATCHED(an_open_log_does_not_hide_a_quick_answer),
        WATCHED(a_save_on_another_node_shows_an_open_file_to_be_a_log),
        WATCHED(an_answer_that_beats_the_news_of_the_signal_needs_a_clean_exit),
        WATCHED(late_news_does_not_make_an_answer_of_what_was_cut_short),
        WATCHED(a_script_that_requeues_itself_vouches_for_its_save),
        WATCHED(a_progress_file_neither_hurries_a_save_nor_holds_it_up),
        WATCHED(a_progress_file_spoils_only_the_first_copies_of_a_save),
        WATCHED(what_logs_have_gained_is_committed_at_a_clean_stop),
        WATCHED(places_come_back_over_the_inputs_with_their_times),
        WATCHED(the_own_folder_cannot_have_a_places_name),
        WATCHED(a_place_behind_a_link_is_refused),
        cmocka_unit_test(a_script_that_commits_is_known_by_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

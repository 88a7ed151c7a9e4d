/* erosd's state machine, one why at a time. */
#include <sys/wait.h>

#include "erosd/machine/orders.h"
#include "tests/unit/check.h"

#define KEEP_FOR 1000

static struct attempt *attempt;
static struct view view;
static enum presence presences[3];
static struct cut cuts[3];
static bool has_other_nodes;
static char job_log[4 * NOTES_SIZE];
static struct local_report reports[3];

static struct node_view view_node(const void *unused, const char *name)
{
    (void)unused;
    return (struct node_view){presences[*name - 'a'], "boot", cuts[*name - 'a']};
}

static bool others_can_run(const void *unused)
{
    (void)unused;
    return has_other_nodes;
}

static unsigned step(const struct event *event)
{
    AUTO_ATTEMPT struct attempt *next = attempt_copy(attempt, event->part_count);
    unsigned effects = attempt_step(next, attempt, event, &view);
    attempt_adopt(attempt, next);
    return effects;
}

/* Lines for the log are written at once. */
static unsigned post(struct event event)
{
    unsigned effects = step(&event);
    while (attempt->task == FILE_TASK_NOTES) {
        char notes[NOTES_SIZE];
        TEXT_PUT(notes, "%s", attempt->notes);
        TEXT_APPEND(job_log, "%s", notes);
        effects |= step(&(struct event){.kind = EVENT_NOTED, .text = notes});
    }
    return effects;
}

static unsigned pass(int seconds)
{
    view.now += seconds;
    view.slurm_seen_at = view.now;
    return post((struct event){.kind = EVENT_LOOK});
}

static void report(const char *node, const struct part *parts, int count)
{
    post((struct event){.kind = EVENT_REPORT,
                        .node = node,
                        .parts = parts,
                        .part_count = count,
                        .report = attempt_member(attempt, node) ? &reports[*node - 'a'] : NULL});
}

static void arrive(const struct part *part)
{
    post((struct event){.kind = EVENT_PART_ARRIVED, .parts = part, .part_count = 1});
}

/* The job's next attempt, up to its staging. Each letter is a node. */
static void stage_on(const char *nodes)
{
    AUTO_ATTEMPT struct attempt *previous = attempt;
    attempt = attempt_create((int)strlen(nodes), previous ? previous->catalogue.count : 0);
    attempt->number = previous ? previous->number + 1 : 1;
    attempt->started = view.start_time = view.now;
    attempt->launcher = (struct launcher){.host = {*nodes}, .boot_id = "boot"};
    for (int rank = 0; nodes[rank]; rank++)
        attempt->members[rank] = (struct member){.name = {nodes[rank]}, .boot_id = "boot"};
    memset(reports, 0, sizeof reports);
    attempt_begin(attempt, previous);
    pass(0);
    post((struct event){.kind = EVENT_PINNED, .digest = "inputs"});
}

static void report_staged(const char *node, const struct part *parts, int count)
{
    reports[*node - 'a'] =
        (struct local_report){.phase = LOCAL_STAGED, .staging = attempt->staging};
    report(node, parts, count);
}

static void report_stopped(const char *node, const struct part *parts, int count)
{
    reports[*node - 'a'].phase = LOCAL_STOPPED;
    report(node, parts, count);
}

static void end_script(int exit_code)
{
    post((struct event){.kind = EVENT_SCRIPT_ENDED, .wait_status = W_EXITCODE(exit_code, 0)});
}

/* Of attempt 1, whose ranks are on a and b, and which commits a round a minute. */
static struct part commit(int round, int rank, int siblings)
{
    struct part part = {.attempt = 1,
                        .rank = rank,
                        .round = 10 + round,
                        .siblings = siblings,
                        .time = 1000 + 60 * round,
                        .seconds = (int64_t)60 * round,
                        .node = {(char)('a' + rank)}};
    TEXT_PUT(part.manifest, "%d.%d", round, rank);
    return part;
}

static struct part outputs(int exit_code)
{
    return (struct part){.kind = PART_OUTPUTS,
                         .attempt = attempt->number,
                         .siblings = 1,
                         .wait_status = W_EXITCODE(exit_code, 0),
                         .is_clean = true,
                         .node = {*attempt->members[0].name},
                         .manifest = "outputs"};
}

static enum wish wish(const struct part *part, const char *node)
{
    return attempt_wish(attempt, part, node, &view);
}

static int start_round(void)
{
    struct selection start;
    catalogue_start(&start, &attempt->catalogue);
    return start.newest ? (int)start.round - 10 : 0;
}

static void begin_job(const char *nodes)
{
    attempt_release(&attempt);
    view = (struct view){.now = 1000,
                         .stop_timeout = 10,
                         .keep_for = KEEP_FOR,
                         .may_requeue = true,
                         .node = view_node,
                         .others_can_run = others_can_run};
    memset(presences, 0, sizeof presences);
    memset(cuts, 0, sizeof cuts);
    has_other_nodes = true;
    *job_log = '\0';
    stage_on(nodes);
    for (int rank = 0; nodes[rank]; rank++)
        report_staged(attempt->members[rank].name, NULL, 0);
    assert_int_equal(attempt->phase, PHASE_RUNNING);
}

/* Its first commit is home, and its second only on a. */
static void commit_twice(struct part parts[2])
{
    begin_job("a");
    parts[0] = commit(1, 0, 1);
    parts[1] = commit(2, 0, 1);
    report("a", parts, 2);
    arrive(&parts[0]);
}

static void lose_a(void)
{
    presences[0] = NODE_OFF;
    assert_true(pass(1) & EFFECT_REQUEUE);
}

TEST(work_on_a_present_node_is_fetched_from_there)
{
    struct part parts[2];
    commit_twice(parts);
    post((struct event){.kind = EVENT_INTERRUPT, .text = "moved"});
    report_stopped("a", parts, 2);
    stage_on("b");
    assert_int_equal(start_round(), 2);
}

TEST(a_peer_stands_in_for_an_absent_node)
{
    struct part parts[2];
    commit_twice(parts);
    report("c", &parts[1], 1);
    assert_int_equal(wish(&parts[1], "c"), WISH_KEEP);
    lose_a();
    assert_int_equal(wish(&parts[1], "c"), WISH_SEND);
    stage_on("b");
    assert_int_equal(start_round(), 2);
}

TEST(a_checkpoint_is_used_when_its_node_returns)
{
    struct part parts[2];
    commit_twice(parts);
    lose_a();
    pass(10 * KEEP_FOR);
    presences[0] = NODE_PRESENT;
    stage_on("a");
    assert_int_equal(start_round(), 2);
}

TEST(another_node_goes_on_at_once_and_says_what_is_left_behind)
{
    struct part parts[2];
    commit_twice(parts);
    lose_a();
    stage_on("b");
    report_staged("b", NULL, 0);
    assert_int_equal(attempt->phase, PHASE_RUNNING);
    assert_int_equal(start_round(), 1);
    assert_contains(job_log, "is on a, which is away; the job goes on from an older one, and 1m");
}

TEST(results_are_awaited_as_long_as_they_take_to_redo)
{
    begin_job("a");
    pass(100);
    end_script(0);
    lose_a();
    view.standing = STANDING_REQUEUED;
    pass(99);
    assert_true(attempt_awaits_results(attempt));
    pass(1);
    assert_int_equal(attempt->phase, PHASE_REQUEUED);
}

TEST(results_are_awaited_while_no_other_node_is_free)
{
    begin_job("a");
    has_other_nodes = false;
    end_script(0);
    lose_a();
    view.standing = STANDING_REQUEUED;
    pass(10 * KEEP_FOR);
    presences[0] = NODE_PRESENT;
    struct part results = outputs(0);
    report_stopped("a", &results, 1);
    arrive(&results);
    post((struct event){.kind = EVENT_PUBLISHED, .is_whole = true});
    assert_int_equal(attempt->phase, PHASE_CLOSED);
    assert_int_equal(attempt->outcome, OUTCOME_COMPLETED);
}

/* The script has finished on a, and only c has reported its outputs, and has gone. */
static void lose_peer_with_results(void)
{
    begin_job("a");
    end_script(0);
    report_stopped("a", NULL, 0);
    struct part results = outputs(0);
    report("c", &results, 1);
    presences[2] = NODE_OFF;
    pass(1);
    pass(100);
}

TEST(results_are_awaited_from_a_present_node_when_its_peer_has_gone)
{
    lose_peer_with_results();
    assert_int_equal(attempt->phase, PHASE_COLLECTING);
}

TEST(results_are_not_awaited_from_a_node_that_lost_them_with_its_power)
{
    lose_peer_with_results();
    reports[0].is_interrupted = true;
    report_stopped("a", NULL, 0);
    pass(1);
    assert_int_equal(attempt->phase, PHASE_REQUEUED);
}

TEST(a_job_whose_results_came_from_a_peer_says_what_its_log_lacks)
{
    begin_job("a");
    end_script(0);
    presences[0] = NODE_OFF;
    struct part results = outputs(0);
    results.log_bytes = 5000;
    report("c", &results, 1);
    arrive(&results);
    post((struct event){.kind = EVENT_PUBLISHED, .is_whole = true});
    assert_int_equal(attempt->outcome, OUTCOME_COMPLETED);
    assert_contains(job_log, "kB of attempt 1's log are missing here");
}

TEST(a_job_that_has_just_closed_is_not_run_again_at_once)
{
    begin_job("a");
    pass(100);
    end_script(0);
    struct part results = outputs(0);
    report_stopped("a", &results, 1);
    arrive(&results);
    post((struct event){.kind = EVENT_PUBLISHED, .is_whole = true});
    struct launcher launcher = {.host = "b", .boot_id = "boot", .restart_count = 1};
    struct event relaunch = {.kind = EVENT_RELAUNCHED, .launcher = &launcher};
    assert_false(post(relaunch) & EFFECT_BEGIN_NEXT);
    view.now += 10;
    assert_true(post(relaunch) & EFFECT_BEGIN_NEXT);
}

static void fail_soon_on_b(void)
{
    report_staged("b", NULL, 0);
    pass(5);
    end_script(1);
    struct part results = outputs(1);
    report_stopped("b", &results, 1);
    pass(1);
}

TEST(the_checkpoint_before_is_tried_once)
{
    begin_job("a");
    struct part parts[] = {commit(1, 0, 1), commit(2, 0, 1), commit(3, 0, 1)};
    for (int i = 0; i < 3; i++) {
        report("a", &parts[i], 1);
        arrive(&parts[i]);
    }
    lose_a();
    stage_on("b");
    assert_int_equal(start_round(), 3);
    fail_soon_on_b();
    assert_int_equal(attempt->phase, PHASE_REQUEUED);
    stage_on("b");
    assert_int_equal(start_round(), 2);
    fail_soon_on_b();
    assert_int_equal(attempt->phase, PHASE_COLLECTING);
    assert_int_equal(attempt->outcome, OUTCOME_FAILED);
}

/* Returns the phase once the outputs are home, and Slurm has been heard again. */
static int64_t fail_after_restart_of_slurm(int seconds)
{
    begin_job("a");
    int64_t restart = view.now; /* in the script's first second */
    pass(seconds);
    end_script(1);
    struct part results = outputs(1);
    report_stopped("a", &results, 1);
    arrive(&results);
    assert_int_equal(attempt->phase, PHASE_COLLECTING);
    view.slurm_started_at = restart;
    pass(1);
    return attempt->phase;
}

TEST(a_script_that_fails_as_slurmctld_restarts_is_tried_again)
{
    assert_int_equal(fail_after_restart_of_slurm(0), PHASE_REQUEUED);
    assert_int_equal(fail_after_restart_of_slurm(30), PHASE_REQUEUED);
    assert_int_equal(fail_after_restart_of_slurm(31), PHASE_PUBLISHING);
}

/* The script fails after 100 s, from whose start the cut's times count. Returns the phase. */
static int64_t fail_after_cut(int began, int ended)
{
    cuts[0] = (struct cut){view.now + began, view.now + ended};
    pass(100);
    end_script(1);
    struct part results = outputs(1);
    report_stopped("a", &results, 1);
    arrive(&results);
    pass(1);
    return attempt->phase;
}

TEST(a_script_that_fails_as_its_node_is_cut_off_is_tried_again)
{
    static const struct {
        int began;
        int ended;
        enum phase phase;
    } cases[] = {{50, 100, PHASE_REQUEUED},
                 {50, 70, PHASE_REQUEUED},
                 {50, 69, PHASE_PUBLISHING},
                 {101, 101, PHASE_PUBLISHING}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin_job("a");
        assert_int_equal(fail_after_cut(cases[i].began, cases[i].ended), cases[i].phase);
    }
    begin_job("a");
    view.may_requeue = false;
    assert_int_equal(fail_after_cut(50, 100), PHASE_PUBLISHING);
}

TEST(a_cut_excuses_no_two_attempts_in_a_row)
{
    begin_job("a");
    assert_int_equal(fail_after_cut(50, 100), PHASE_REQUEUED);
    stage_on("a");
    report_staged("a", NULL, 0);
    assert_int_equal(fail_after_cut(50, 100), PHASE_PUBLISHING);
}

TEST(a_job_continues_at_most_n_times)
{
    begin_job("a");
    view.continues = 2;
    for (int i = 0; i < 2; i++) {
        view.end_time = view.now + 100;
        pass(90);
        report_stopped("a", NULL, 0);
        assert_int_equal(attempt->phase, PHASE_REQUEUED);
        view.end_time = 0;
        stage_on("a");
        report_staged("a", NULL, 0);
    }
    view.end_time = view.now + 100;
    pass(99);
    assert_int_equal(attempt->phase, PHASE_RUNNING);
}

TEST(a_checkpoint_is_kept_for_its_time)
{
    struct part parts[2];
    commit_twice(parts);
    lose_a();
    view.standing = STANDING_FORGOTTEN;
    view.outcome = OUTCOME_CANCELLED;
    pass(1);
    assert_contains(job_log, "EROS_RESUME=");
    pass(KEEP_FOR - 1);
    assert_int_equal(wish(&parts[1], "a"), WISH_KEEP);
    pass(1);
    assert_int_equal(attempt->phase, PHASE_RETIRED);
}

TEST(a_script_that_had_finished_completes_though_slurm_forgets_its_job)
{
    begin_job("a");
    view.standing = STANDING_FORGOTTEN;
    pass(1);
    struct part results = outputs(0);
    report_stopped("a", &results, 1);
    arrive(&results);
    post((struct event){.kind = EVENT_PUBLISHED, .is_whole = true});
    assert_int_equal(attempt->phase, PHASE_CLOSED);
    assert_int_equal(attempt->outcome, OUTCOME_COMPLETED);
}

TEST(a_running_job_that_slurm_forgets_says_so_and_keeps_its_checkpoint)
{
    struct part parts[2];
    commit_twice(parts);
    view.standing = STANDING_FORGOTTEN;
    pass(1);
    assert_contains(job_log, "Slurm has forgotten the job");
    assert_non_null(catalogue_find(&attempt->catalogue, &parts[1]));
}

static void fail_launch_on_a(bool is_excused)
{
    stage_on("a");
    reports[0] = (struct local_report){
        .phase = LOCAL_STOPPED, .is_interrupted = true, .is_launch_failure = true};
    post((struct event){
        .kind = EVENT_REPORT, .node = "a", .report = reports, .is_excused = is_excused});
}

TEST(only_launches_that_are_not_excused_use_up_tries)
{
    begin_job("a");
    lose_a();
    presences[0] = NODE_PRESENT;
    for (int i = 1; i < 3 * LAUNCH_TRIES; i++) {
        fail_launch_on_a(i <= 2 * LAUNCH_TRIES);
        assert_int_equal(attempt->phase, PHASE_REQUEUED);
    }
    fail_launch_on_a(false);
    assert_contains(job_log, "giving up after 5 tries");
}

TEST(a_slow_node_finishes_the_round_that_a_fast_one_has_sent)
{
    begin_job("ab");
    struct part fast[5];
    struct part slow[5];
    for (int i = 0; i < 5; i++) {
        fast[i] = commit(i + 1, 0, 2);
        slow[i] = commit(i + 1, 1, 0);
        report("a", fast, i + 1);
        report("b", slow, i + 1);
        arrive(&fast[0]);
        assert_int_equal(wish(&slow[0], "b"), WISH_SEND);
    }
    arrive(&slow[0]);
    assert_int_equal(attempt_order(attempt, 1, "b", &view).home_round, slow[0].round);
    assert_int_equal(wish(&fast[4], "a"), WISH_SEND);
    assert_int_equal(wish(&slow[4], "b"), WISH_SEND);
}

TEST(the_last_two_are_kept)
{
    begin_job("a");
    struct part parts[4];
    for (int i = 0; i < 4; i++) {
        parts[i] = commit(i + 1, 0, 1);
        report("a", &parts[i], 1);
        arrive(&parts[i]);
    }
    assert_int_equal(attempt->catalogue.count, 2);
    assert_non_null(catalogue_find(&attempt->catalogue, &parts[2]));
    assert_non_null(catalogue_find(&attempt->catalogue, &parts[3]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_on_a_present_node_is_fetched_from_there),
        cmocka_unit_test(a_peer_stands_in_for_an_absent_node),
        cmocka_unit_test(a_checkpoint_is_used_when_its_node_returns),
        cmocka_unit_test(another_node_goes_on_at_once_and_says_what_is_left_behind),
        cmocka_unit_test(results_are_awaited_as_long_as_they_take_to_redo),
        cmocka_unit_test(results_are_awaited_while_no_other_node_is_free),
        cmocka_unit_test(results_are_awaited_from_a_present_node_when_its_peer_has_gone),
        cmocka_unit_test(results_are_not_awaited_from_a_node_that_lost_them_with_its_power),
        cmocka_unit_test(a_job_whose_results_came_from_a_peer_says_what_its_log_lacks),
        cmocka_unit_test(a_job_that_has_just_closed_is_not_run_again_at_once),
        cmocka_unit_test(the_checkpoint_before_is_tried_once),
        cmocka_unit_test(a_script_that_fails_as_slurmctld_restarts_is_tried_again),
        cmocka_unit_test(a_script_that_fails_as_its_node_is_cut_off_is_tried_again),
        cmocka_unit_test(a_cut_excuses_no_two_attempts_in_a_row),
        cmocka_unit_test(a_job_continues_at_most_n_times),
        cmocka_unit_test(a_checkpoint_is_kept_for_its_time),
        cmocka_unit_test(a_script_that_had_finished_completes_though_slurm_forgets_its_job),
        cmocka_unit_test(a_running_job_that_slurm_forgets_says_so_and_keeps_its_checkpoint),
        cmocka_unit_test(only_launches_that_are_not_excused_use_up_tries),
        cmocka_unit_test(a_slow_node_finishes_the_round_that_a_fast_one_has_sent),
        cmocka_unit_test(the_last_two_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

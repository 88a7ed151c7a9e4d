/* Traces of an RTX 5060 in a desktop, look by look. Loads waver as a real card's do. */
#include "tests/unit/check.h"

#include <sys/param.h>

#include "lib/gpu/card_use.h"

#define TOTAL_MIB 8151
#define RESERVED_MIB 450
#define HOUR 3600
#define NEVER (-1)
#define RESTING 6 /* percent of the top clock */
#define WORKING 80

enum role {
    SERVER,
    COMPOSITOR,
    PROGRAM,
    JOB,
    ROLES
};

/* A role is on the card while it has memory. */
static struct {
    int memory_mib[ROLES];
    int load[ROLES];
    int video_load;
    int waver; /* the compositor's load is up to this much lower */
    int clock_percent;
    int hidden_mib;
    int64_t login_ms;
    bool program_computes;
    bool is_unlisted;
    bool node_works;
} scene;

static struct card_use use;
static struct card_limits limits;
static double now;
static unsigned looks;
static json_object *stored;
static int stores;

static void restart_agent(void)
{
    use = (struct card_use){.idle = idle_load_from_json(stored)};
}

static void desktop_idles_at(int load)
{
    memset(&scene, 0, sizeof scene);
    scene.memory_mib[SERVER] = 400;
    scene.memory_mib[COMPOSITOR] = 200;
    scene.load[SERVER] = load / 4;
    scene.load[COMPOSITOR] = load - load / 4;
    scene.clock_percent = RESTING;
    scene.login_ms = 30000;
}

static void begin(int idle_load)
{
    use = (struct card_use){0};
    limits = (struct card_limits){.memory_mib = 1536, .load = -1, .free_after = 120};
    now = 100;
    looks = stores = 0;
    json_object_put(stored);
    stored = NULL;
    desktop_idles_at(idle_load);
}

static void put(enum role role, int memory_mib, int load)
{
    scene.memory_mib[role] = memory_mib;
    scene.load[role] = load;
}

static void look(void)
{
    static struct nvml_usage usage;
    struct card_user users[ROLES];
    const int64_t after_login_ms[ROLES] = {0, 2500, 600000, 700000};
    usage.total_mib = TOTAL_MIB;
    usage.free_mib = TOTAL_MIB - RESERVED_MIB - scene.hidden_mib;
    usage.has_processes = usage.has_loads = !scene.is_unlisted;
    usage.count = 0;
    looks++;
    for (enum role role = 0; role < ROLES; role++) {
        usage.free_mib -= scene.memory_mib[role];
        if (!scene.memory_mib[role] || scene.is_unlisted)
            continue;
        int dip = role == COMPOSITOR ? (int)(looks * 7919 % 101) * scene.waver / 100 : 0;
        users[usage.count] =
            (struct card_user){.kind = role == JOB ? CARD_USER_JOB : CARD_USER_OTHER,
                               .uid = 1000,
                               .started_ms = scene.login_ms + after_login_ms[role]};
        usage.processes[usage.count++] = (struct nvml_process){
            .draws = role < PROGRAM || (role == PROGRAM && !scene.program_computes),
            .memory_mib = scene.memory_mib[role],
            .load = scene.load[role] - dip,
            .video_load = role == PROGRAM ? scene.video_load : 0};
    }
    now += use.last.has_job ? CARD_LOOK_SECONDS_BESIDE_JOB : CARD_LOOK_SECONDS;
    struct card_sample sample = card_sample_add_up(&usage, users);
    sample.time = now;
    sample.clock_percent = scene.clock_percent;
    sample.node_works = scene.node_works;
    if (card_use_judge(&use, &sample, &limits)) {
        json_object_put(stored);
        stored = idle_load_to_json(&use.idle);
        stores++;
    }
}

/* Milliseconds until the card is, or is not, its owner's; NEVER within those seconds. */
static int until(bool is_used, double seconds)
{
    for (double start = now; now - start < seconds;) {
        look();
        if ((use.verdict != CARD_UNUSED) == is_used)
            return (int)((now - start) * 1000);
    }
    return NEVER;
}

#define assert_lent_for(seconds) assert_int_equal(until(true, seconds), NEVER)
#define assert_kept_for(seconds) assert_int_equal(until(false, seconds), NEVER)

static void start_job(int memory_mib)
{
    assert_lent_for(20);
    put(JOB, memory_mib, 95);
    scene.clock_percent = WORKING;
    assert_lent_for(20);
}

TEST(an_idle_desktop_is_lent_from_the_first_look)
{
    for (int load = 0; load <= IDLE_LOAD_MAX; load += 10) {
        begin(load);
        assert_lent_for(HOUR);
        assert_int_equal(use.idle.percent, load);
        start_job(6000);
        assert_lent_for(HOUR);
    }
    begin(40);
    scene.waver = 30;
    assert_lent_for(24 * HOUR);
    assert_in_range(use.idle.percent, 30, 40);
    assert_in_range(stores, 48, 60);
}

TEST(what_is_learnt_outlasts_a_restart_beside_a_job_and_a_login_screen)
{
    begin(40);
    start_job(6000);
    restart_agent();
    assert_lent_for(HOUR);

    desktop_idles_at(0);
    scene.login_ms = 9000;
    restart_agent();
    start_job(6000);
    desktop_idles_at(40);
    put(JOB, 6000, 95);
    assert_lent_for(HOUR);
}

TEST(a_desktops_bursts_pass)
{
    begin(5);
    start_job(4000);
    for (int burst = 0; burst < 100; burst++) {
        scene.load[COMPOSITOR] = 70;
        assert_lent_for(3);
        scene.load[COMPOSITOR] = 4;
        assert_lent_for(4);
        put(PROGRAM, 100, 60);
        look();
        put(PROGRAM, 100, 0);
        assert_lent_for(10);
    }
}

TEST(a_film_is_noticed_and_never_learnt)
{
    for (int idle = 0; idle <= 40; idle += 40) {
        begin(idle);
        assert_lent_for(60);
        put(PROGRAM, 250, 3);
        scene.video_load = 3;
        scene.load[COMPOSITOR] += 8;
        assert_int_equal(until(true, 60), 5000);
        assert_int_equal(use.verdict, CARD_VIDEO);
        assert_kept_for(12 * HOUR);
        assert_int_equal(use.idle.percent, idle);
        desktop_idles_at(idle);
        assert_int_equal(until(false, HOUR), 120000);
    }
}

TEST(a_player_that_decodes_in_spurts_is_noticed)
{
    begin(5);
    start_job(3000);
    put(PROGRAM, 250, 3);
    for (int i = 0; i < 40 && use.verdict == CARD_UNUSED; i++) {
        scene.video_load = i % 3 ? 2 : 0;
        look();
    }
    assert_int_equal(use.verdict, CARD_VIDEO);
}

TEST(a_film_that_the_cpu_decodes_is_not_learnt)
{
    begin(5);
    assert_lent_for(60);
    put(PROGRAM, 250, 8);
    scene.load[COMPOSITOR] = 30;
    assert_int_equal(until(true, 60), 5000);
    assert_kept_for(3 * HOUR);
    restart_agent();
    assert_kept_for(HOUR);
    assert_int_equal(use.idle.percent, 5);
}

TEST(a_game_that_runs_when_the_agent_starts_is_neither_lent_nor_learnt)
{
    begin(10);
    put(PROGRAM, 700, 30);
    assert_kept_for(12 * HOUR);
    assert_int_equal(use.idle.percent, 0);

    /* Where another card drives the screen, it is the first to draw, and the clock tells. */
    begin(0);
    put(SERVER, 0, 0);
    put(COMPOSITOR, 0, 0);
    put(PROGRAM, 700, 40);
    scene.clock_percent = WORKING;
    assert_kept_for(12 * HOUR);

    scene.clock_percent = 0;
    scene.program_computes = true;
    assert_kept_for(12 * HOUR);
}

TEST(a_burst_at_the_agents_start_costs_no_more_than_it_lasts_and_stops_no_job)
{
    begin(80);
    assert_kept_for(3);
    desktop_idles_at(5);
    assert_int_equal(until(false, HOUR), 1000);

    begin(80);
    scene.node_works = true;
    assert_lent_for(3);
}

TEST(a_game_cannot_hide_in_the_desktops_idle_load)
{
    begin(40);
    start_job(2000);
    scene.load[SERVER] = scene.load[COMPOSITOR] = 2; /* the card runs faster now */
    put(PROGRAM, 500, 30);
    assert_int_equal(until(true, 60), 5000);
    assert_int_equal(use.verdict, CARD_LOAD);
}

TEST(a_desktop_whose_idle_load_changes_is_learnt_anew)
{
    begin(5);
    assert_lent_for(60);
    desktop_idles_at(40);
    assert_int_equal(until(true, 60), 5000);
    for (int evening = 0; evening < 5; evening++) {
        restart_agent();
        assert_kept_for(HOUR);
    }
    assert_in_range(until(false, 2 * HOUR), 1, 2 * HOUR * 1000);
    desktop_idles_at(5);
    assert_lent_for(7 * HOUR);
    assert_int_equal(use.idle.percent, 5);

    desktop_idles_at(40);
    scene.login_ms += 5000000;
    assert_lent_for(HOUR);
}

TEST(a_game_beside_a_job_has_the_card_within_two_seconds)
{
    /* It loads at 100 to 3,200 MiB a look, and has yet to draw. */
    for (int step = 100; step <= 3200; step *= 2) {
        begin(40);
        start_job(6144);
        int looked = 0;
        while (use.verdict == CARD_UNUSED && ++looked < 100) {
            put(PROGRAM, MIN(looked * step, 957), 0);
            look();
        }
        assert_int_equal(use.verdict, CARD_SQUEEZED);
        assert_in_range(looked, 1, 3);
    }
    /* Beside a small job, its load or its memory tells. */
    begin(40);
    start_job(1000);
    put(PROGRAM, 300, 50);
    assert_int_equal(until(true, 60), 1000);
    begin(40);
    start_job(1000);
    put(PROGRAM, 1000, 0);
    assert_int_equal(until(true, 60), 1000);
    assert_int_equal(use.verdict, CARD_MEMORY);
}

TEST(a_job_yields_to_growth_only_when_little_is_left)
{
    begin(5);
    start_job(6000);
    put(PROGRAM, 150, 0);
    assert_lent_for(60);
    put(JOB, 6850, 95); /* the job's own growth leaves 101 MiB */
    assert_lent_for(60);
    put(PROGRAM, 160, 0);
    assert_int_equal(until(true, 60), 500);

    begin(5);
    start_job(6900);
    for (int i = 0; i < 100; i++) {
        scene.memory_mib[COMPOSITOR] = 200 + i % 3 * 10;
        assert_lent_for(1);
    }

    begin(5);
    start_job(7095);
    scene.memory_mib[COMPOSITOR] += 4;
    assert_int_equal(until(true, 60), 500);
}

TEST(an_admins_limits_mean_what_they_say)
{
    begin(40);
    limits.load = 25;
    assert_kept_for(24 * HOUR);

    begin(40);
    limits = (struct card_limits){.memory_mib = 4096, .load = 60, .free_after = 120};
    put(PROGRAM, 3000, 20);
    scene.video_load = 20;
    assert_lent_for(HOUR);
    put(PROGRAM, 3000, 21);
    assert_int_equal(until(true, 60), 5000);

    begin(90);
    limits.load = 100;
    put(PROGRAM, 100, 90);
    assert_lent_for(HOUR);
}

TEST(room_is_what_would_be_free_without_jobs)
{
    const int room_mib = TOTAL_MIB - RESERVED_MIB - 600;
    begin(5);
    look();
    assert_int_equal(use.room_mib, room_mib);
    start_job(4000);
    scene.hidden_mib = 2000; /* the job's managed memory */
    put(PROGRAM, 100, 0);
    look();
    assert_int_equal(use.room_mib, room_mib - 100);
    put(JOB, 0, 0);
    look();
    assert_int_equal(use.room_mib, room_mib - 100);
    look(); /* it has leaked */
    assert_int_equal(use.room_mib, room_mib - 2100);
    scene.hidden_mib = 0;
    look();
    assert_int_equal(use.room_mib, room_mib - 100);
}

TEST(a_query_that_fails_stops_no_job_and_crowds_no_card)
{
    begin(40);
    scene.node_works = true;
    start_job(7000);
    int room_mib = use.room_mib;
    scene.is_unlisted = true;
    assert_lent_for(60);
    assert_int_equal(use.room_mib, room_mib);
    scene.is_unlisted = false;
    assert_lent_for(60);
    assert_int_equal(use.idle.percent, 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_desktop_is_lent_from_the_first_look),
        cmocka_unit_test(what_is_learnt_outlasts_a_restart_beside_a_job_and_a_login_screen),
        cmocka_unit_test(a_desktops_bursts_pass),
        cmocka_unit_test(a_film_is_noticed_and_never_learnt),
        cmocka_unit_test(a_player_that_decodes_in_spurts_is_noticed),
        cmocka_unit_test(a_film_that_the_cpu_decodes_is_not_learnt),
        cmocka_unit_test(a_game_that_runs_when_the_agent_starts_is_neither_lent_nor_learnt),
        cmocka_unit_test(a_burst_at_the_agents_start_costs_no_more_than_it_lasts_and_stops_no_job),
        cmocka_unit_test(a_game_cannot_hide_in_the_desktops_idle_load),
        cmocka_unit_test(a_desktop_whose_idle_load_changes_is_learnt_anew),
        cmocka_unit_test(a_game_beside_a_job_has_the_card_within_two_seconds),
        cmocka_unit_test(a_job_yields_to_growth_only_when_little_is_left),
        cmocka_unit_test(an_admins_limits_mean_what_they_say),
        cmocka_unit_test(room_is_what_would_be_free_without_jobs),
        cmocka_unit_test(a_query_that_fails_stops_no_job_and_crowds_no_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

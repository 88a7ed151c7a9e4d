#include "tests/unit/controller.h"

#include "erosd/planning/policy.h"
#include "erosd/planning/snapshots.h"
#include "erosd/planning/wake_for_jobs.h"
#include "erosd/power/sleep.h"
#include "erosd/power/wake.h"
#include "lib/job/directives.h"

#define NODE_COUNT 3
#define JOBS_MAX 4

struct controller controller;

static struct node_config configs[NODE_COUNT + 1];
static node_info_t nodes[NODE_COUNT];
static slurm_job_info_t infos[JOBS_MAX];
static struct job jobs[JOBS_MAX];
static reserve_info_t reservation;
static partition_info_t partition = {.name = (char *)"all",
                                     .flags = PART_FLAG_DEFAULT,
                                     .node_inx = (int32_t[]){0, NODE_COUNT - 1, -1},
                                     .max_nodes = INFINITE,
                                     .max_time = INFINITE,
                                     .default_time = 60,
                                     .def_mem_per_cpu = 512};
static node_info_msg_t all_nodes = {.record_count = NODE_COUNT, .node_array = nodes};
static partition_info_msg_t all_partitions = {.record_count = 1, .partition_array = &partition};
static reserve_info_msg_t all_reservations = {.reservation_array = &reservation};
static slurm_conf_t settings;

static void release(void)
{
    for (int i = 0; i < controller.config.node_count; i++) {
        free(controller.nodes[i].contact);
        free(controller.nodes[i].links);
    }
    for (size_t i = 0; i < controller.queue.count; i++)
        free(jobs[i].variants);
    free(controller.nodes);
    snapshot_release(&controller.snapshot);
    store_close(controller.store);
}

static void describe_nodes(void)
{
    for (int i = 0; i < NODE_COUNT; i++) {
        configs[i] = (struct node_config){.name = {(char)('a' + i)},
                                          .wake = {1, {WAKE_RELAY}},
                                          .relays = "r",
                                          .sleep_command = "true"};
        nodes[i] = (node_info_t){.name = configs[i].name,
                                 .node_state = NODE_STATE_IDLE,
                                 .cpus_efctv = 4,
                                 .real_memory = 4096,
                                 .gres = (char *)"gpu:1"};
    }
    configs[NODE_COUNT] = (struct node_config){.name = "r", .relay_only = true};
}

void begin_with(const char *letters)
{
    release();
    describe_nodes();
    all_reservations.record_count = 0;
    struct error error;
    controller =
        (struct controller){.config = {.nodes = configs,
                                       .node_count = NODE_COUNT + 1,
                                       .loss_timeout = 600,
                                       .wake_timeout = 120,
                                       .wake_retry = 60,
                                       .wake_grace = 600,
                                       .sleep_after = 600},
                            .posting = PTHREAD_MUTEX_INITIALIZER,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .work = PTHREAD_COND_INITIALIZER,
                            .store = store_open(":memory:", &error),
                            .cluster = {&all_nodes, &all_partitions, &all_reservations, &settings},
                            .queue.jobs = jobs};
    assert_non_null(controller.store);
    assert_int_equal(nodes_load(&controller, &error), 0);
    hear("r", PRESENCE_ON);
    for (int i = 0; i < NODE_COUNT; i++) {
        hear(configs[i].name, letters[i] == 'O' ? PRESENCE_ON : PRESENCE_OFF);
        controller.nodes[i].since -= 3600;
    }
}

struct node *node_named(const char *name)
{
    return node_find(&controller, name);
}

struct node_config *config_of(const char *name)
{
    return &configs[*name - 'a'];
}

node_info_t *slurms_node(const char *name)
{
    return &nodes[*name - 'a'];
}

void hear(const char *name, const char *state)
{
    AUTO_JSON json_object *heartbeat = json_object_new_object();
    json_set_integer(heartbeat, "protocol", PROTOCOL_VERSION);
    json_set_text(heartbeat, "state", state);
    json_set_text(heartbeat, "boot_id", "1");
    HOLD(&controller.lock);
    node_hear(&controller, node_named(name), heartbeat);
}

static struct variants *variants_of(const char *script)
{
    struct error error;
    AUTO(directives_release) struct directives directives = {0};
    assert_int_equal(directives_parse(&directives, script, &error), 0);
    struct shape base = shape_unset();
    struct variants *variants = directives.variants;
    directives.variants = NULL;
    variants_resolve(variants, &base);
    return variants;
}

struct job *submit(const char *script)
{
    size_t index = controller.queue.count++;
    infos[index] = (slurm_job_info_t){.job_id = (uint32_t)index + 1,
                                      .array_task_id = NO_VAL,
                                      .job_state = JOB_PENDING,
                                      .state_reason = WAIT_RESOURCES,
                                      .priority = 1,
                                      .partition = partition.name,
                                      .submit_time = time(NULL) - 10,
                                      .eligible_time = time(NULL) - 10,
                                      .time_limit = 60,
                                      .num_nodes = 1,
                                      .num_cpus = 1,
                                      .shared = NO_VAL16};
    jobs[index] = (struct job){
        .info = &infos[index], .ours = script, .variants = script ? variants_of(script) : NULL};
    return &jobs[index];
}

slurm_job_info_t *slurms_job(const struct job *job)
{
    return &infos[job - jobs];
}

void reserve(const char *name, time_t starts_in)
{
    static int32_t range[] = {0, 0, -1};
    range[0] = range[1] = *name - 'a';
    reservation = (reserve_info_t){.name = (char *)"r1",
                                   .node_cnt = 1,
                                   .node_inx = range,
                                   .start_time = time(NULL) + starts_in,
                                   .end_time = time(NULL) + starts_in + 86400};
    all_reservations.record_count = 1;
}

void run_round(void)
{
    struct error error;
    assert_int_equal(renew_snapshot(&controller, &error), 0);
    assert_int_equal(apply_policy(&controller, &error), 0);
    assert_int_equal(advance_wakes(&controller, &error), 0);
    assert_int_equal(wake_for_jobs(&controller, &error), 0);
    assert_int_equal(advance_sleep(&controller, &error), 0);
}

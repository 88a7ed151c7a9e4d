#include "node/gpu_watch.h"

#include <strings.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "gpu/nvml.h"
#include "node/processes.h"

#define LOOK_SECONDS 1.0
#define BUSY_LOOKS 5 /* in a row; a desktop's own bursts are shorter */
#define TEST_SECONDS 60
#define RETEST_SECONDS 10
#define CARDS_MAX 16
#define TESTED_FILE "gpu-tested" /* in RunDir, which a boot empties */

struct watch {
    struct agent *agent;
    char tested_path[PATH_MAX];
    struct nvml *nvml;
    struct nvml_usage usage[CARDS_MAX];
    int busy_looks;
    double busy_at;
    double test_at;
    double time_asleep;
};

/* The admin's command; else ours, if there is a real card and this build can drive it. */
static const char *test_command(const struct agent *agent)
{
    static const char ours[] = EROS_GPU_TEST;
    const char *given = agent->node->gpu_test;
    if (*given)
        return strcasecmp(given, "none") == 0 ? "" : given;
    return agent->gpus.count > 0 && !agent->gpus.placeholder ? ours : "";
}

void gpu_watch_retest(struct agent *agent)
{
    bool has_test;
    {
        HOLD(&agent->lock);
        agent->gpu_test_due = true;
        has_test = *test_command(agent);
    }
    if (has_test)
        agent_set_condition(agent, CONDITION_TESTING, "testing the GPU");
}

static int read_cards(struct watch *watch, struct error *error)
{
    struct agent *agent = watch->agent;
    struct gpu_inventory gpus;
    int status = gpu_inventory_read(&gpus, error);
    if (status == 0 && gpus.count < agent->gpus.count)
        status = fail(error, "only %d of %d GPUs answer", gpus.count, agent->gpus.count);
    if (status == 0 && gpus.count > 0 && !gpus.placeholder && !watch->nvml)
        status = nvml_open(&watch->nvml, error);
    HOLD(&agent->lock);
    agent->gpus_known = status == 0;
    if (agent->gpus_known)
        agent->gpus = gpus;
    return status;
}

/* Returns 1, and says why, if programs outside Slurm use more of a card than a desktop does. */
static int find_foreign_load(struct watch *watch, char reason[REASON_SIZE], struct error *error)
{
    const struct node_config *node = watch->agent->node;
    for (int card = 0; watch->nvml && card < watch->agent->gpus.count && card < CARDS_MAX; card++) {
        struct nvml_usage *usage = &watch->usage[card];
        if (nvml_usage_read(watch->nvml, card, usage, error) < 0)
            return -1;
        long long memory_mib = 0;
        long long load = 0;
        for (size_t i = 0; i < usage->count; i++)
            if (process_is_foreign(usage->processes[i].pid)) {
                memory_mib += (long long)(usage->processes[i].memory_bytes >> 20);
                load += usage->processes[i].load;
            }
        /* What the owner runs is not the cluster's business, so no program is named. */
        if (memory_mib > node->busy_memory_mib)
            return text_put(reason, REASON_SIZE, "others use over %d MiB of the GPU",
                            node->busy_memory_mib);
        if (load > node->busy_load)
            return text_put(reason, REASON_SIZE, "others use over %d%% of the GPU",
                            node->busy_load);
    }
    return 0;
}

static void judge_load(struct watch *watch, const char *reason)
{
    watch->busy_looks = reason ? watch->busy_looks + 1 : 0;
    if (watch->busy_looks == BUSY_LOOKS)
        agent_set_condition(watch->agent, CONDITION_BUSY, reason);
    if (watch->busy_looks >= BUSY_LOOKS)
        watch->busy_at = clock_seconds();
    else if (!reason && clock_seconds() - watch->busy_at >= watch->agent->node->free_after)
        agent_set_condition(watch->agent, CONDITION_BUSY, NULL);
}

static void report_fault(struct watch *watch, const struct error *error)
{
    agent_set_condition(watch->agent, CONDITION_GPU_FAULT, error->text);
    unlink(watch->tested_path);
    HOLD(&watch->agent->lock);
    watch->agent->gpu_test_due = true;
}

static void look(struct watch *watch)
{
    struct error error;
    char reason[REASON_SIZE];
    int loaded = read_cards(watch, &error) < 0 ? -1 : find_foreign_load(watch, reason, &error);
    judge_load(watch, loaded > 0 ? reason : NULL);
    if (loaded < 0) {
        nvml_close(&watch->nvml);
        report_fault(watch, &error);
    }
}

/* The test would disturb an owner who is using the card, and might fail for want of memory. */
static bool claim_test(const struct watch *watch)
{
    struct agent *agent = watch->agent;
    HOLD(&agent->lock);
    bool due = agent->gpu_test_due && agent->gpus_known && clock_seconds() >= watch->test_at &&
               agent_condition(agent) > CONDITION_PAUSED && watch->busy_looks == 0 &&
               !*agent->conditions[CONDITION_BUSY];
    agent->gpu_test_due &= !due;
    return due;
}

static void test_card(struct watch *watch)
{
    struct agent *agent = watch->agent;
    struct error error;
    const char *command = test_command(agent);
    if (*command && shell_run(command, agent->node->name, TEST_SECONDS, &error) < 0) {
        error_prefix(&error, "the GPU's self-test failed");
        report_fault(watch, &error);
        watch->test_at = clock_seconds() + RETEST_SECONDS;
    } else {
        file_replace(watch->tested_path, "", 0, 0644, &error);
        agent_set_condition(agent, CONDITION_GPU_FAULT, NULL);
    }
    agent_set_condition(agent, CONDITION_TESTING, NULL);
}

/* Of the two clocks only ours counts time asleep, so this sees a suspend that nobody announced. */
static bool has_slept(struct watch *watch)
{
    struct timespec awake;
    clock_gettime(CLOCK_MONOTONIC, &awake);
    double before = watch->time_asleep;
    watch->time_asleep = clock_seconds() - (double)awake.tv_sec - (double)awake.tv_nsec / 1e9;
    return watch->time_asleep - before > LOOK_SECONDS;
}

static void *keep_watch(void *argument)
{
    for (struct watch *watch = argument;; look(watch)) {
        if (has_slept(watch))
            gpu_watch_retest(watch->agent);
        if (claim_test(watch))
            test_card(watch);
        clock_sleep(LOOK_SECONDS);
    }
    return NULL;
}

bool gpu_watch_start(struct agent *agent)
{
    static struct watch watch;
    watch.agent = agent;
    TEXT_PUT(watch.tested_path, "%s/" TESTED_FILE, agent->config.run_dir);
    has_slept(&watch);
    look(&watch);
    if (access(watch.tested_path, F_OK) < 0)
        gpu_watch_retest(agent);
    return thread_start(keep_watch, &watch);
}

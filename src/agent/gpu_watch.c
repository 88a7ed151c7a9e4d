#include "agent/gpu_watch.h"

#include <strings.h>
#include <sys/stat.h>
#include <time.h>

#include "agent/host/steps.h"
#include "agent/owner/card.h"
#include "agent/state/local_attempt.h"
#include "cli/doctor/facts.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/shell.h"
#include "lib/base/text.h"
#include "lib/gpu/nvml.h"

#define ASLEEP_SECONDS 1.0
#define TEST_SECONDS 60
#define LIBRARIES_SECONDS 5 /* the doctor waits 8 for all */
#define RETEST_SECONDS 10
#define TESTED_FILE "gpu-tested" /* in RunDir, which a boot empties */

struct watch {
    struct agent *agent;
    char tested_path[PATH_MAX];
    struct nvml *nvml;
    struct card_findings findings;
    double test_at;
    double time_asleep;
};

/* The admin's command; else ours, if there is a real card. */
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
    int status = gpu_inventory_look(&gpus, &watch->nvml, error);
    if (status == 0 && gpus.count < agent->gpus.count)
        status = fail(error, "only %d of %d GPUs answer", gpus.count, agent->gpus.count);
    if (gpus.count == 0)
        nvml_close(&watch->nvml); /* a session may not see a card that appears later */
    HOLD(&agent->lock);
    agent->gpus_known = status == 0;
    if (agent->gpus_known)
        agent->gpus = gpus;
    return status;
}

static void report_fault(struct watch *watch, const struct error *error)
{
    agent_set_condition(watch->agent, CONDITION_GPU_FAULT, error->text);
    unlink(watch->tested_path);
    HOLD(&watch->agent->lock);
    watch->agent->gpu_test_due = true;
}

static bool has_attempts(struct agent *agent)
{
    HOLD(&agent->lock);
    return local_attempts_are_before(agent, LOCAL_CLEARED);
}

static void look(struct watch *watch, bool node_works)
{
    struct agent *agent = watch->agent;
    struct error error;
    /* After an update of the driver, CUDA fails until a reboot, but an open session still works. */
    if (nvml_is_outdated(watch->nvml)) {
        nvml_close(&watch->nvml);
        gpu_watch_retest(agent);
    }
    if (read_cards(watch, &error) < 0 ||
        card_look(agent, watch->nvml, node_works, &watch->findings, &error) < 0) {
        nvml_close(&watch->nvml);
        report_fault(watch, &error);
        card_look(agent, NULL, node_works, &watch->findings, &error);
    }
}

/* The test would disturb an owner who is using the card, and might fail for want of memory. */
static bool claim_test(const struct watch *watch)
{
    struct agent *agent = watch->agent;
    HOLD(&agent->lock);
    bool due = agent->gpu_test_due && agent->gpus_known && clock_seconds() >= watch->test_at &&
               agent_condition(agent) > CONDITION_PAUSED && !watch->findings.is_wanted &&
               !agent_is_with_owner(agent);
    agent->gpu_test_due &= !due;
    return due;
}

static void test_card(struct watch *watch)
{
    struct agent *agent = watch->agent;
    struct error error;
    const char *command = test_command(agent);
    if (*command && shell_run(command, agent->node->name, TEST_SECONDS, &error) < 0) {
        error_prefix(&error, SELF_TEST_FAILED);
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
    return watch->time_asleep - before > ASLEEP_SECONDS;
}

static void *keep_watch(void *argument)
{
    for (struct watch *watch = argument;;) {
        if (has_slept(watch))
            gpu_watch_retest(watch->agent);
        if (claim_test(watch))
            test_card(watch);
        clock_sleep(watch->findings.next_look);
        look(watch, has_attempts(watch->agent));
    }
    return NULL;
}

/* The session is the watching thread's, so this opens another. */
static void describe_driver(json_object *facts)
{
    struct error ignored; /* the watch reports the same fault */
    AUTO(nvml_close) struct nvml *session = NULL;
    if (nvml_open(&session, &ignored) < 0 || !session)
        return;
    struct nvml_driver driver = nvml_driver_read(session);
    json_set_text(facts, "driver", driver.version);
    json_set_integer(facts, "cuda", driver.cuda);
}

/* This leaves the card alone. A node without the workloads lacks nothing. */
static void describe_workloads(json_object *facts, const char *node)
{
    struct error error;
    if (access(EROS_KG, X_OK) == 0 &&
        shell_run(EROS_KG " selftest --libraries", node, LIBRARIES_SECONDS, &error) < 0)
        json_set_text(facts, "workloads_fault", error.text);
}

json_object *gpu_watch_facts(struct agent *agent)
{
    json_object *facts = json_object_new_object();
    char path[PATH_MAX];
    struct stat tested;
    TEXT_PUT(path, "%s/" TESTED_FILE, agent->config.run_dir);
    if (stat(path, &tested) == 0)
        json_set_integer(facts, "tested_at", tested.st_mtime);
    describe_driver(facts);
    if (json_child(facts, "driver"))
        describe_workloads(facts, agent->node->name);
    HOLD(&agent->lock);
    json_set_integer(facts, "count", agent->gpus.count);
    json_set_flag(facts, "placeholder", agent->gpus.placeholder);
    json_set_flag(facts, "has_test", *test_command(agent));
    json_set_text(facts, "fault", agent->conditions[CONDITION_GPU_FAULT]);
    return facts;
}

bool gpu_watch_start(struct agent *agent)
{
    static struct watch watch;
    watch.agent = agent;
    TEXT_PUT(watch.tested_path, "%s/" TESTED_FILE, agent->config.run_dir);
    has_slept(&watch);
    card_recover(agent);
    look(&watch, steps_are_running());
    if (access(watch.tested_path, F_OK) < 0)
        gpu_watch_retest(agent);
    return thread_start(keep_watch, &watch);
}

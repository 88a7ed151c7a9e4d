/* Slurm, and the launchers that it starts. */
#include <sys/wait.h>

#include "tests/unit/simulation/world.h"

#define SLURMD_TIMEOUT 25
#define KILL_WAIT 10
#define MIN_JOB_AGE 20

static struct job *const job = &world.job;

static void enter(enum job_state state)
{
    job->is_completing |= job->state == JOB_RUNNING;
    job->state = state;
    job->since = world.now;
}

void slurm_requeue(void)
{
    TRACE("Slurm requeues the job");
    enter(JOB_PENDING);
    job->restart_count++;
    job->outcome = OUTCOME_NONE;
}

void slurm_end(enum outcome outcome)
{
    TRACE("Slurm ends the job: %s", outcome_name(outcome));
    enter(JOB_ENDED);
    job->outcome = outcome;
    if (!world.truth.kept_from)
        world.truth.kept_from = world.now;
}

static bool can_take_job(const struct node *node)
{
    return is_online(node) && node->presence == NODE_PRESENT && !node->launch.is_alive &&
           !node->halts_at && world.now >= node->paused_until;
}

static void start_job(void)
{
    const struct attempt *attempt = world.controller.attempt;
    if (attempt && attempt_awaits_results(attempt) && !happens(0.02))
        return;
    int nodes[WIDTH_MAX] = {0};
    int found = 0;
    int first = one_of(world.setting.node_count);
    for (int i = 0; i < world.setting.node_count && found < world.setting.width; i++) {
        int index = (first + i) % world.setting.node_count;
        if (can_take_job(&world.nodes[index]))
            nodes[found++] = index;
    }
    if (found < world.setting.width)
        return;
    for (int rank = 0; rank < found; rank++) {
        job->nodes[rank] = nodes[rank];
        job->boots[rank] = world.nodes[nodes[rank]].boots;
    }
    enter(JOB_RUNNING);
    job->start_time = world.now;
    job->exit_status = NO_STATUS;
    struct node *host = &world.nodes[nodes[0]];
    host->launch = (struct launch){.is_alive = true, .restart_count = job->restart_count};
    TRACE("Slurm starts the job on %s", host->name);
}

static bool has_failed_node(void)
{
    for (int rank = 0; rank < world.setting.width; rank++) {
        const struct node *node = &world.nodes[job->nodes[rank]];
        if (is_online(node) ? node->boots != job->boots[rank]
                            : world.now - node->slurm_heard_at > SLURMD_TIMEOUT)
            return true;
    }
    return false;
}

static void watch_running_job(void)
{
    int limit = world.setting.time_limit;
    if (has_failed_node()) {
        if (world.setting.may_requeue)
            slurm_requeue();
        else
            slurm_end(OUTCOME_FAILED);
    } else if (job->exit_status != NO_STATUS && is_online(&world.nodes[job->nodes[0]])) {
        slurm_end(job->exit_status == 0 ? OUTCOME_COMPLETED : OUTCOME_FAILED);
    } else if (limit && world.now >= job->start_time + limit) {
        slurm_end(OUTCOME_TIMEOUT);
    }
}

void slurm_turn(void)
{
    for (int i = 0; i < world.setting.node_count; i++)
        if (is_online(&world.nodes[i]))
            world.nodes[i].slurm_heard_at = world.now;
    const struct node *host = &world.nodes[job->nodes[0]];
    if (job->is_completing)
        job->is_completing =
            host->launch.is_alive && world.now - host->slurm_heard_at <= SLURMD_TIMEOUT;
    else if (job->state == JOB_PENDING)
        start_job();
    else if (job->state == JOB_RUNNING)
        watch_running_job();
    else if (job->state == JOB_ENDED && world.now - job->since > MIN_JOB_AGE)
        enter(JOB_FORGOTTEN);
}

static bool is_current(const struct launch *launch)
{
    return job->state == JOB_RUNNING && job->restart_count == launch->restart_count;
}

static void terminate(struct node *node)
{
    struct launch *launch = &node->launch;
    TRACE("    %s: the launcher gets SIGTERM", node->name);
    launch->terminated_at = world.now;
    if (launch->has_started_script)
        return;
    launch->has_news = true;
    launch->news = EVENT_TERMINATED;
    launch->wait_status = NO_STATUS;
}

static void follow_verdict(struct node *node, const struct attempt *attempt)
{
    struct launch *launch = &node->launch;
    int64_t wait_status;
    enum launch_verdict verdict = attempt_verdict(attempt, launch->terminated_at, &wait_status);
    if (verdict == LAUNCH_RUN && !launch->has_started_script && !launch->terminated_at)
        script_start(node, launch->number);
    if (verdict != LAUNCH_EXIT)
        return;
    TRACE("    %s: the launcher exits with %lld", node->name, (long long)wait_status);
    launch->is_alive = false;
    if (!is_current(launch))
        return;
    truth_check_exit(wait_status);
    job->exit_status = wait_status == NO_STATUS ? W_EXITCODE(1, 0) : wait_status;
}

void launcher_turn(struct node *node)
{
    struct launch *launch = &node->launch;
    if (!launch->is_alive)
        return;
    if (!is_current(launch) && is_online(node) && !launch->terminated_at)
        terminate(node);
    if (launch->terminated_at && world.now - launch->terminated_at > KILL_WAIT) {
        script_kill(node);
        return;
    }
    bool has_script = launch->has_started_script && world.scripts[launch->number].is_running;
    if (has_script || !reaches_erosd(node) || mishap())
        return;
    if (!launch->number) {
        launch->number = controller_greet(node);
        return;
    }
    const struct attempt *attempt = world.controller.attempt;
    if (!attempt || attempt->launcher.restart_count != launch->restart_count)
        return;
    if (!launch->has_news) {
        follow_verdict(node, attempt);
        return;
    }
    struct event event = {.kind = launch->news,
                          .wait_status = launch->wait_status,
                          .text = launch->could_not_start ? "cannot start" : NULL};
    launch->has_news = !controller_post(&event) || mishap();
}

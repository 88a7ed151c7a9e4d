#include "kg/text/training/parallel.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"

enum {
    ROUNDS_PLANNED_AHEAD = 3, /* so a plan never queues behind a gradient that is needed later */
    ROUNDS_TO_JUDGE = 3,
    GRADIENTS_IN_STATE = 6
};

/* In seconds: for workers to load before the leader begins alone, and for a slow one to recover. */
static const double FIRST_WAIT = 5, PATIENCE = 10;

void parallel_free(struct parallel_training *training)
{
    peers_free(&training->peers);
    pending_free(&training->pending);
    replica_free(&training->replica);
}

static void attach(struct parallel_training *training, struct text_trainer *trainer,
                   struct team *team, int interval)
{
    training->interval = interval;
    training->trainer = trainer;
    training->peers.team = team;
    training->peers.replica = &training->replica;
    training->peers.pending = &training->pending;
    training->step_losses = tensor_new(trainer->branch->device, "step", BATCH_MOST_PAIRS, 0);
    trainer->skips_steps = true;
}

static int open_replica(struct parallel_training *training, struct error *error)
{
    const struct text_trainer *trainer = training->trainer;
    return replica_open(&training->replica, &trainer->branch->network->parameters,
                        &trainer->training, trainer->schedule.rate, error);
}

static void replay_or_guess(struct parallel_training *training, const struct run *run)
{
    const struct run *own = pending_run(&training->pending, run->round, training->peers.rank);
    /* With a fixed interval no result may depend on what has happened to come already. */
    if (run->gradient && !training->interval)
        replica_replay(&training->replica, run->first, run->steps, run->gradient, 1);
    else
        replica_replay(&training->replica, run->first, run->steps, own->gradient,
                       (float)run->steps / (float)MAX(own->steps, 1));
}

/* A round's runs are taken to be interleaved, so each earlier node is one step ahead. */
static void guess_state_before(struct parallel_training *training, const struct run *run)
{
    const struct pending_rounds *pending = &training->pending;
    replica_restore(&training->replica);
    for (int64_t round = pending->merged_rounds; round < run->round; round++)
        for (int node = 0; node < pending->nodes; node++)
            replay_or_guess(training, pending_run(pending, round, node));
    for (int node = 0; node < run->node; node++) {
        const struct run *earlier = pending_run(pending, run->round, node);
        replica_replay(&training->replica, earlier->first, MIN(earlier->steps, 1), NULL, 0);
    }
}

/* How many steps all nodes take for each one of this run. */
static int steps_in_parallel(const struct pending_rounds *pending, const struct run *run)
{
    int total = 0;
    for (int node = 0; node < pending->nodes; node++)
        total += pending_run(pending, run->round, node)->steps;
    return (int)lround((double)total / run->steps);
}

static int take_step(struct parallel_training *training, struct run *run, int index,
                     struct error *error)
{
    struct device *device = training->trainer->branch->device;
    int64_t step = run->first + index;
    float losses[BATCH_MOST_PAIRS];
    device_zero(device, training->step_losses.data, sizeof losses);
    if (text_trainer_add_gradient(training->trainer, step, &training->step_losses, error) < 0)
        return -1;
    bool finite = replica_collect(&training->replica);
    device_download(device, losses, training->step_losses.data, sizeof losses);
    if (compute_check(device, error) < 0)
        return -1;
    run->losses[index] = 0;
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        run->losses[index] += losses[i];
    if (!finite || !isfinite(run->losses[index]))
        return training_fail_diverged(step + 1, error);
    if (index + 1 < run->steps)
        replica_step(&training->replica, step, steps_in_parallel(&training->pending, run));
    return 0;
}

static int take_run(struct parallel_training *training, struct run *run, struct error *error)
{
    double began = clock_seconds();
    for (int index = 0; index < run->steps; index++) {
        if (peers_receive(&training->peers, -1, error) < 0)
            return -1;
        if (index == 0)
            guess_state_before(training, run);
        if (take_step(training, run, index, error) < 0)
            return -1;
    }
    if (!(run->gradient = replica_finish_run(&training->replica, error)))
        return -1;
    return peers_send_run(&training->peers, run, clock_seconds() - began, error);
}

static int longest_round(const struct pending_rounds *pending)
{
    return rounds_longest(pending->total_steps, pending->nodes);
}

static void drop_straggler(struct parallel_training *training)
{
    struct node_speeds speeds = peers_speeds(&training->peers);
    int node = rounds_find_straggler(&speeds, longest_round(&training->pending));
    if (!node || !training->straggling_since) {
        training->straggling_since = node ? clock_seconds() : 0;
        training->straggling_from_round = training->pending.merged_rounds;
        return;
    }
    if (clock_seconds() < training->straggling_since + PATIENCE ||
        training->pending.merged_rounds < training->straggling_from_round + ROUNDS_TO_JUDGE)
        return;
    struct error why = {0};
    error_set(&why, 0,
              "%s slows the training: it needs %.2g s for a step and %.2g s for an "
              "exchange, and this node %.2g s for a step",
              link_peer(training->peers.nodes[node].link), speeds.nodes[node].step,
              speeds.nodes[node].exchange, speeds.nodes[0].step);
    peers_drop(&training->peers, node, &why);
}

static int plan_until(struct parallel_training *training, int64_t rounds, struct error *error)
{
    const struct pending_rounds *pending = &training->pending;
    while (pending->planned_rounds < rounds && pending->planned_steps < pending->total_steps &&
           peers_have_worker(&training->peers)) {
        struct node_speeds speeds = peers_speeds(&training->peers);
        int64_t remaining = pending->total_steps - pending->planned_steps;
        int steps[ROUND_MOST_NODES];
        if (training->interval)
            rounds_share_equally(&speeds, training->interval, remaining, steps);
        else
            rounds_share(&speeds, longest_round(pending), remaining, steps);
        if (peers_send_plan(&training->peers, steps, error) < 0)
            return -1;
    }
    return 0;
}

/* The leader plans the second round only now, when it has timed a step. */
static int learn_plan(struct parallel_training *training, int64_t round, struct error *error)
{
    const struct pending_rounds *pending = &training->pending;
    if (training->peers.rank == 0)
        return plan_until(training, round ? pending->merged_rounds + ROUNDS_PLANNED_AHEAD : 1,
                          error);
    while (pending->planned_rounds <= round && pending->planned_steps < pending->total_steps)
        if (peers_receive(&training->peers, 0, error) < 0)
            return -1;
    return 0;
}

/* Takes this node's runs up to the round after the one that is merged next. */
static int work_ahead(struct parallel_training *training, struct error *error)
{
    const struct pending_rounds *pending = &training->pending;
    for (; training->worked_rounds <= pending->merged_rounds + 1; training->worked_rounds++) {
        if (learn_plan(training, training->worked_rounds, error) < 0)
            return -1;
        if (training->worked_rounds == pending->planned_rounds)
            break;
        struct run *run = pending_run(pending, training->worked_rounds, training->peers.rank);
        if (run->steps && take_run(training, run, error) < 0)
            return -1;
    }
    return 0;
}

/* Heartbeats show only that a worker lives. This bounds the wait for one that does no work. */
static void drop_if_overdue(struct parallel_training *training, int node, double waited)
{
    struct node_speeds speeds = peers_speeds(&training->peers);
    if (waited < PATIENCE + RUN_MOST_STEPS * speeds.nodes[0].step +
                     (GRADIENTS_IN_STATE + 2) * speeds.nodes[node].exchange)
        return;
    struct error why = {0};
    error_set(&why, 0, "the gradient of %s is %.0f s late",
              link_peer(training->peers.nodes[node].link), waited);
    peers_drop(&training->peers, node, &why);
}

static int complete_round(struct parallel_training *training, struct error *error)
{
    struct peers *peers = &training->peers;
    double began = clock_seconds();
    for (struct run *run; (run = pending_missing(&training->pending));) {
        if (peers->rank == 0 && !peers->nodes[run->node].link) {
            if (take_run(training, run, error) < 0)
                return -1;
            began = clock_seconds();
        } else if (peers_receive(peers, run->node, error) < 0) {
            return -1;
        } else if (peers->rank == 0 && !training->interval && !run->gradient &&
                   peers->nodes[run->node].link) {
            drop_if_overdue(training, run->node, clock_seconds() - began);
        }
    }
    return 0;
}

static void merge(struct parallel_training *training)
{
    struct pending_rounds *pending = &training->pending;
    training->first_step = pending->merged_steps;
    replica_restore(&training->replica);
    for (int node = 0; node < pending->nodes; node++) {
        const struct run *run = pending_run(pending, pending->merged_rounds, node);
        replica_replay(&training->replica, run->first, run->steps, run->gradient, 1);
        memcpy(training->losses + (run->first - training->first_step), run->losses,
               run->steps * sizeof *run->losses);
    }
    replica_agree(&training->replica);
    pending_retire(pending);
}

/* Merges one more round. After a failure too, the device holds the agreed state. */
static int advance(struct parallel_training *training, struct error *error)
{
    if (work_ahead(training, error) < 0 || complete_round(training, error) < 0) {
        replica_restore(&training->replica);
        return -1;
    }
    merge(training);
    return 0;
}

int parallel_follow(struct parallel_training *training, struct text_trainer *trainer,
                    struct team *team, int interval, struct error *error)
{
    attach(training, trainer, team, interval);
    if (open_replica(training, error) < 0 ||
        team_offer(team, trainer->training.contents.settings, error) < 0)
        return -1;
    log_line("this worker is ready to train");
    if (peers_follow(&training->peers, error) < 0)
        return -1;
    while (training->pending.merged_steps < training->pending.total_steps)
        if (advance(training, error) < 0)
            return -1;
    return 0;
}

/* Begins the rounds once no worker is loading any more, or the wait for them is over. */
static int gather(struct parallel_training *training, struct error *error)
{
    struct team *team = training->peers.team;
    const struct training *position = &training->trainer->training;
    int admitted = team_gather(team, position->contents.settings, 0);
    if (checkpoint_check_stop(error) < 0)
        return -1;
    if (team_outstanding(team) && clock_seconds() < training->gather_until)
        return 0;
    training->gather_until = 0;
    if (!admitted)
        return 0;
    log_line("%d nodes train together from step %lld", MIN(admitted + 1, ROUND_MOST_NODES),
             (long long)position->steps_done);
    if (open_replica(training, error) < 0 || peers_lead(&training->peers, error) < 0)
        return -1;
    return learn_plan(training, 0, error);
}

static void add_loss(const struct parallel_training *training, int64_t step)
{
    const struct training *position = &training->trainer->training;
    float sum, *slot = position->losses->data + step % (int64_t)tensor_count(position->losses);
    device_download(position->contents.device, &sum, slot, sizeof sum);
    sum += training->losses[step - training->first_step];
    device_upload(position->contents.device, slot, &sum, sizeof sum);
}

/* A round is merged at its first step. Its other steps only count their lessons and losses. */
static int lead_step(void *argument, int64_t step, struct error *error)
{
    struct parallel_training *training = argument;
    struct text_trainer *trainer = training->trainer;
    const struct pending_rounds *pending = &training->pending;
    if (training->gather_until && gather(training, error) < 0)
        return -1;
    if (step >= pending->planned_steps) {
        trainer->skips_steps = training->gather_until > 0;
        return text_trainer_step(trainer, step, error);
    }
    if (step == pending->merged_steps) {
        if (advance(training, error) < 0)
            return -1;
        if (!training->interval)
            drop_straggler(training);
        if (learn_plan(training, training->worked_rounds, error) < 0)
            return -1;
    }
    add_loss(training, step);
    trainer->training.tensors_ahead = step + 1 < pending->merged_steps;
    return text_trainer_batch_size(trainer, step);
}

void parallel_lead(struct parallel_training *training, struct text_trainer *trainer,
                   struct team *team, int interval)
{
    attach(training, trainer, team, interval);
    training->gather_until = clock_seconds() + team_wait(team);
    trainer->training.trainer = training;
    trainer->training.step = lead_step;
    /* A worker that joins later must be sent the state, and changes the result. */
    team_gather(team, trainer->training.contents.settings,
                interval ? team_wait(team) : fmin(FIRST_WAIT, team_wait(team)));
}

void parallel_record(const struct parallel_training *training, json_object *metrics)
{
    const struct pending_rounds *pending = &training->pending;
    if (!pending->merged_rounds)
        return;
    json_object *team = json_add_object(metrics, "parallel");
    json_set_integer(team, "rounds", pending->merged_rounds);
    json_set_integer(team, "gradient_bytes", (int64_t)replica_gradient_bytes(&training->replica));
    json_object *nodes = json_add_array(team, "nodes");
    struct node_speeds speeds = peers_speeds(&training->peers);
    for (int node = 0; node < pending->nodes; node++) {
        json_object *report = json_append(nodes, json_object_new_object());
        json_set_integer(report, "steps", training->peers.nodes[node].steps_taken);
        json_set_real(report, "step_seconds", speeds.nodes[node].step);
        json_set_real(report, "exchange_seconds", speeds.nodes[node].exchange);
    }
}

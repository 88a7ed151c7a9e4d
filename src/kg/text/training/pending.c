#include "kg/text/training/pending.h"

#include <float.h>
#include <sys/param.h>

#include "kg/memory.h"

static const double MOST_SECONDS = 1e6;

int pending_open(struct pending_rounds *pending, int nodes, int64_t steps_done, int64_t total_steps,
                 struct error *error)
{
    *pending = (struct pending_rounds){nodes, .planned_steps = steps_done,
                                       .merged_steps = steps_done, .total_steps = total_steps};
    return (pending->runs = NEW(struct run, (size_t)PENDING_MOST_ROUNDS * nodes, error)) ? 0 : -1;
}

json_object *pending_start_header(const struct pending_rounds *pending, int rank)
{
    json_object *header = payload_new_header("start");
    json_set_integer(header, "rank", rank);
    json_set_integer(header, "nodes", pending->nodes);
    json_set_integer(header, "steps", pending->merged_steps);
    return header;
}

int pending_open_as_told(struct pending_rounds *pending, const json_object *header,
                         int64_t total_steps, int *rank, struct error *error)
{
    int64_t nodes, told_rank, steps;
    if (!payload_integer(json_child(header, "nodes"), 2, ROUND_MOST_NODES, &nodes) ||
        !payload_integer(json_child(header, "rank"), 1, nodes - 1, &told_rank) ||
        !payload_integer(json_child(header, "steps"), 0, total_steps, &steps))
        return fail(error, "it sent a rank or a position that cannot be");
    *rank = (int)told_rank;
    return pending_open(pending, (int)nodes, steps, total_steps, error);
}

void pending_free(struct pending_rounds *pending)
{
    while (pending->merged_rounds < pending->planned_rounds)
        pending_retire(pending);
    free(pending->runs);
}

struct run *pending_run(const struct pending_rounds *pending, int64_t round, int node)
{
    return &pending->runs[round % PENDING_MOST_ROUNDS * pending->nodes + node];
}

struct run *pending_missing(const struct pending_rounds *pending)
{
    for (int node = 0; node < pending->nodes; node++) {
        struct run *run = pending_run(pending, pending->merged_rounds, node);
        if (run->steps && !run->gradient)
            return run;
    }
    return NULL;
}

bool pending_awaits(const struct pending_rounds *pending, int node)
{
    for (int64_t round = pending->merged_rounds; round < pending->planned_rounds; round++) {
        const struct run *run = pending_run(pending, round, node);
        if (run->steps && !run->gradient)
            return true;
    }
    return false;
}

void pending_retire(struct pending_rounds *pending)
{
    for (int node = 0; node < pending->nodes; node++) {
        struct run *run = pending_run(pending, pending->merged_rounds, node);
        pending->merged_steps += run->steps;
        free(run->gradient);
        *run = (struct run){0};
    }
    pending->merged_rounds++;
}

json_object *pending_plan_header(const struct pending_rounds *pending, const int *steps)
{
    json_object *header = payload_new_header("plan");
    json_set_integer(header, "first", pending->planned_steps);
    json_object *list = json_add_array(header, "steps");
    for (int node = 0; node < pending->nodes; node++)
        json_append(list, json_object_new_int(steps[node]));
    return header;
}

int pending_enter_plan(struct pending_rounds *pending, const struct payload *payload,
                       struct error *error)
{
    const json_object *list = json_child(payload->header, "steps");
    int64_t first, left = pending->total_steps - pending->planned_steps;
    if (!payload_integer(json_child(payload->header, "first"), pending->planned_steps,
                         pending->planned_steps, &first) ||
        json_count(list) != (size_t)pending->nodes || payload->size > 0 ||
        pending->planned_rounds - pending->merged_rounds == PENDING_MOST_ROUNDS)
        return fail(error, "it sent a plan that does not follow the last");
    int64_t steps[ROUND_MOST_NODES] = {0}, total = 0;
    for (int node = 0; node < pending->nodes; total += steps[node++])
        if (!payload_integer(json_at(list, node), 0, MIN(RUN_MOST_STEPS, left - total),
                             &steps[node]))
            return fail(error, "it sent a plan with steps that node %d cannot take", node);
    if (total == 0)
        return fail(error, "it sent a plan without a step");
    for (int node = 0; node < pending->nodes; first += steps[node++])
        *pending_run(pending, pending->planned_rounds, node) =
            (struct run){pending->planned_rounds, first, node, .steps = (int)steps[node]};
    pending->planned_steps = first;
    pending->planned_rounds++;
    return 0;
}

json_object *pending_run_header(const struct run *run)
{
    json_object *header = payload_new_header("run");
    json_set_integer(header, "round", run->round);
    json_set_integer(header, "node", run->node);
    json_set_real(header, "step_seconds", run->step_seconds);
    json_set_real(header, "receiving_seconds", run->receiving_seconds);
    json_object *losses = json_add_array(header, "losses");
    for (int i = 0; i < run->steps; i++)
        json_append(losses, json_object_new_double(run->losses[i]));
    return header;
}

static struct run *find_awaited(const struct pending_rounds *pending, const json_object *header,
                                int sender)
{
    int64_t round, node;
    if (!payload_integer(json_child(header, "round"), pending->merged_rounds,
                         pending->planned_rounds - 1, &round) ||
        !payload_integer(json_child(header, "node"), 0, pending->nodes - 1, &node) ||
        (sender >= 0 && node != sender))
        return NULL;
    struct run *run = pending_run(pending, round, (int)node);
    return run->steps && !run->gradient ? run : NULL;
}

static bool read_measures(struct run *run, const json_object *header)
{
    const json_object *losses = json_child(header, "losses");
    if (json_count(losses) != (size_t)run->steps)
        return false;
    for (int i = 0; i < run->steps; i++) {
        double loss;
        if (!payload_real(json_at(losses, i), -FLT_MAX, FLT_MAX, &loss))
            return false;
        run->losses[i] = (float)loss;
    }
    return payload_real(json_child(header, "step_seconds"), 0, MOST_SECONDS, &run->step_seconds) &&
           payload_real(json_child(header, "receiving_seconds"), 0, MOST_SECONDS,
                        &run->receiving_seconds);
}

struct run *pending_enter_run(struct pending_rounds *pending, const struct replica *replica,
                              struct payload *payload, int sender, struct error *error)
{
    struct run *run =
        payload_is(payload, "run") ? find_awaited(pending, payload->header, sender) : NULL;
    if (!run) {
        error_set(error, 0, "it sent something other than an awaited gradient");
    } else if (payload->size != replica_gradient_bytes(replica)) {
        error_set(error, 0, "it sent a gradient of %zu bytes, not %zu", payload->size,
                  replica_gradient_bytes(replica));
    } else if (!replica_is_plausible(replica, payload->bytes, run->steps) ||
               !read_measures(run, payload->header)) {
        error_set(error, 0, "it sent a gradient, a loss or a time that training cannot have made");
    } else {
        run->gradient = payload->bytes;
        payload->bytes = NULL;
        return run;
    }
    return NULL;
}

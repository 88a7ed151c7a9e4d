#include "kg/text/training/peers.h"

#include <math.h>
#include <sys/param.h>

#include "kg/command.h"
#include "kg/memory.h"
#include "lib/base/clock.h"

enum {
    LARGEST_PROBE = 256 << 10
};

/* In seconds. The first bounds how late SIGTERM, or another worker's gradient, is noticed. */
static const double MOMENT = 0.01, PROBE_PATIENCE = 30;
/* Bounds on the time of a step. */
static const double LEAST_SECONDS = 1e-6, MOST_SECONDS = 1e6;

void peers_free(struct peers *peers)
{
    for (size_t node = 0; node < COUNT_OF(peers->nodes); node++)
        payload_free(&peers->nodes[node].incoming);
}

void peers_drop(struct peers *peers, int node, const struct error *why)
{
    struct peer *peer = &peers->nodes[node];
    team_drop(peers->team, peer->place, why);
    payload_free(&peer->incoming);
    peer->link = NULL;
}

bool peers_have_worker(const struct peers *peers)
{
    for (int node = 1; node < peers->pending->nodes; node++)
        if (peers->nodes[node].link)
            return true;
    return false;
}

static void send_to_worker(struct peers *peers, int node, json_object *header, const void *bytes,
                           size_t size)
{
    struct error why = {0};
    struct link *link = peers->nodes[node].link;
    if (link && payload_send(link, header, bytes, size, &why) < 0)
        peers_drop(peers, node, &why);
}

/* Waits for the peer's next payload, which must be of this kind and size. */
static int expect(struct peer *peer, const char *kind, size_t size, double patience,
                  struct error *error)
{
    double deadline = clock_seconds() + patience;
    payload_free(&peer->incoming);
    for (int status = 0; status == 0;) {
        if (checkpoint_check_stop(error) < 0 ||
            (status = payload_receive(&peer->incoming, peer->link, size, MOMENT, error)) < 0)
            return -1;
        if (status == 0 && clock_seconds() > deadline)
            return fail(error, "%s sent no %s within %g s", link_peer(peer->link), kind, patience);
    }
    if (!payload_is(&peer->incoming, kind) || peer->incoming.size != size)
        return fail(error, "%s sent no %s of %zu bytes", link_peer(peer->link), kind, size);
    return 0;
}

static size_t probe_bytes(const struct peers *peers)
{
    return MIN(LARGEST_PROBE, replica_gradient_bytes(peers->replica));
}

static void note_transfer(struct peer *peer, size_t gradient_bytes)
{
    const struct payload *payload = &peer->incoming;
    timing_add(&peer->sending,
               (payload->ended - payload->began) * (double)gradient_bytes / (double)payload->size);
}

/* Fails only for SIGTERM. */
static int await_probe(struct peers *peers, int node, double asked, struct error *error)
{
    struct peer *peer = &peers->nodes[node];
    if (!peer->link)
        return 0;
    if (expect(peer, "probe", probe_bytes(peers), PROBE_PATIENCE, error) < 0) {
        if (error->code == ERROR_STOPPED)
            return -1;
        peers_drop(peers, node, error);
        return 0;
    }
    peer->round_trip = fmax(0, peer->incoming.began - asked);
    note_transfer(peer, replica_gradient_bytes(peers->replica));
    payload_free(&peer->incoming);
    return 0;
}

/* Numbers the admitted workers from 1, and returns how many nodes there are. */
static int enrol_workers(struct peers *peers)
{
    int nodes = 1;
    for (int place = 0; place < team_size(peers->team); place++) {
        struct link *link = team_worker(peers->team, place);
        if (link && nodes < ROUND_MOST_NODES) {
            peers->nodes[nodes++] = (struct peer){link, .place = place};
        } else if (link) {
            struct error why = {0};
            error_set(&why, 0, "%s is not needed, since at most %d nodes train", link_peer(link),
                      ROUND_MOST_NODES);
            team_drop(peers->team, place, &why);
        }
    }
    return nodes;
}

int peers_lead(struct peers *peers, struct error *error)
{
    const struct training *training = peers->replica->training;
    int nodes = enrol_workers(peers);
    if (pending_open(peers->pending, nodes, training->steps_done, training_total_steps(training),
                     error) < 0)
        return -1;

    double asked = clock_seconds();
    for (int node = 1; node < nodes; node++) {
        AUTO_JSON json_object *start = pending_start_header(peers->pending, node);
        send_to_worker(peers, node, start, NULL, 0);
    }
    for (int node = 1; node < nodes; node++)
        if (await_probe(peers, node, asked, error) < 0)
            return -1;

    /* Before the first step, every node has drawn the same values from the seed. */
    AUTO_JSON json_object *state = payload_new_header("state");
    for (int node = 1; node < nodes && training->steps_done > 0; node++)
        send_to_worker(peers, node, state, peers->replica->agreed,
                       replica_state_bytes(peers->replica));
    return 0;
}

int peers_follow(struct peers *peers, struct error *error)
{
    struct peer *leader = &peers->nodes[0];
    leader->link = team_leader(peers->team);
    if (expect(leader, "start", 0, INFINITY, error) < 0)
        return -1;
    if (pending_open_as_told(peers->pending, leader->incoming.header,
                             training_total_steps(peers->replica->training), &peers->rank,
                             error) < 0)
        return fail_in(error, "cannot train with %s", link_peer(leader->link));

    AUTO_JSON json_object *header = payload_new_header("probe");
    AUTO_FREE char *probe = NEW(char, probe_bytes(peers), error);
    if (!probe || payload_send(leader->link, header, probe, probe_bytes(peers), error) < 0)
        return -1;
    if (peers->pending->merged_steps > 0) {
        if (expect(leader, "state", replica_state_bytes(peers->replica), INFINITY, error) < 0)
            return -1;
        if (replica_adopt(peers->replica, leader->incoming.bytes, error) < 0)
            return fail_in(error, "cannot train with %s", link_peer(leader->link));
    }
    payload_free(&leader->incoming);
    return 0;
}

static void pass_on(struct peers *peers, const struct run *run)
{
    AUTO_JSON json_object *header = pending_run_header(run);
    for (int node = 1; node < peers->pending->nodes; node++)
        if (node != run->node)
            send_to_worker(peers, node, header, run->gradient,
                           replica_gradient_bytes(peers->replica));
}

static void note_run(struct peer *peer, const struct run *run)
{
    peer->steps_taken += run->steps;
    timing_add(&peer->step, fmax(run->step_seconds, LEAST_SECONDS));
    if (run->receiving_seconds > 0)
        timing_add(&peer->receiving, run->receiving_seconds);
}

static int enter(struct peers *peers, int sender, struct error *error)
{
    struct peer *peer = &peers->nodes[sender];
    struct payload *payload = &peer->incoming;
    if (sender == 0 && payload_is(payload, "plan"))
        return pending_enter_plan(peers->pending, payload, error);
    const struct run *run =
        pending_enter_run(peers->pending, peers->replica, payload, sender ? sender : -1, error);
    if (!run)
        return -1;
    note_transfer(peer, payload->size);
    if (peers->rank == 0) {
        note_run(peer, run);
        pass_on(peers, run);
    }
    return 0;
}

static int receive_from(struct peers *peers, int node, double seconds, struct error *error)
{
    struct peer *peer = &peers->nodes[node];
    size_t largest = replica_gradient_bytes(peers->replica);
    /* After its last gradient a worker speaks of scoring, which is not to be read here. */
    for (; node == 0 || pending_awaits(peers->pending, node); seconds = 0) {
        int status = payload_receive(&peer->incoming, peer->link, largest, seconds, error);
        if (status <= 0)
            return status;
        if (enter(peers, node, error) < 0)
            return fail_in(error, "cannot train with %s", link_peer(peer->link));
        payload_free(&peer->incoming);
    }
    return 0;
}

int peers_receive(struct peers *peers, int await, struct error *error)
{
    if (peers->rank > 0)
        return receive_from(peers, 0, await < 0 ? 0 : MOMENT, error);
    for (int node = 1; node < peers->pending->nodes; node++) {
        struct error why = {0};
        if (peers->nodes[node].link &&
            receive_from(peers, node, node == await ? MOMENT : 0, &why) < 0)
            peers_drop(peers, node, &why);
    }
    return checkpoint_check_stop(error);
}

int peers_send_run(struct peers *peers, struct run *run, double seconds, struct error *error)
{
    struct peer *leader = &peers->nodes[0];
    run->step_seconds = seconds / run->steps;
    run->receiving_seconds = timing_typical(&leader->sending, 0);
    if (peers->rank == 0) {
        note_run(leader, run);
        pass_on(peers, run);
        return 0;
    }
    AUTO_JSON json_object *header = pending_run_header(run);
    return payload_send(leader->link, header, run->gradient, replica_gradient_bytes(peers->replica),
                        error);
}

int peers_send_plan(struct peers *peers, const int *steps, struct error *error)
{
    AUTO_JSON json_object *header = pending_plan_header(peers->pending, steps);
    if (pending_enter_plan(peers->pending, &(struct payload){.header = header}, error) < 0)
        return -1;
    for (int node = 1; node < peers->pending->nodes; node++)
        send_to_worker(peers, node, header, NULL, 0);
    return 0;
}

struct node_speeds peers_speeds(const struct peers *peers)
{
    /* Until a worker has reported, it is taken to be as fast as the leader. */
    double own_step = timing_typical(&peers->nodes[0].step, MOST_SECONDS);
    struct node_speeds speeds = {peers->pending->nodes, {{true, own_step, 0}}};
    int workers = 0;
    for (int node = 1; node < speeds.count; node++)
        workers += peers->nodes[node].link != NULL;
    for (int node = 1; node < speeds.count; node++) {
        const struct peer *peer = &peers->nodes[node];
        double sending = timing_typical(&peer->sending, 0);
        double receiving = timing_typical(&peer->receiving, sending);
        /* The leader's gradient comes while this worker's goes, and the other workers' after that.
         */
        double exchange = fmax(sending, receiving) + (workers - 1) * receiving + peer->round_trip;
        speeds.nodes[node] = (struct node_speed){peer->link != NULL,
                                                 timing_typical(&peer->step, own_step), exchange};
    }
    return speeds;
}

#include "kg/team/team.h"

#include <stdatomic.h>
#include <string.h>

#include "kg/checkpoint.h"
#include "kg/memory.h"
#include "kg/team/messages.h"
#include "kg/team/remote_graph.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

enum worker_state {
    WORKER_ABSENT, /* not called, or gone */
    WORKER_CALLED,
    WORKER_LINKED, /* its offer is outstanding */
    WORKER_ADMITTED
};

struct worker {
    struct meeting meeting;
    enum worker_state state;
    struct call call;
    pthread_t caller;
    const char *task;
    /* The calling thread fills the last two, and then sets this. */
    atomic_bool call_ended;
    struct link *link;
    struct error failure;
};

struct team {
    /* A leader's. */
    char *addresses, *task;
    struct worker *workers;
    int count;
    bool can_take_graph; /* a worker that has done so is no longer among `workers` */
    double wait;

    /* A worker's. */
    struct link *leader;
    struct worker_task given;
};

struct team *team_new(struct error *error)
{
    return NEW(struct team, 1, error);
}

static void end_call(struct worker *worker)
{
    pthread_join(worker->caller, NULL);
    worker->state = worker->link ? WORKER_LINKED : WORKER_ABSENT;
}

void team_close(struct team *team, bool succeeded)
{
    if (!team)
        return;
    for (int i = 0; i < team->count; i++)
        call_cancel(&team->workers[i].call);
    for (int i = 0; i < team->count; i++) {
        struct worker *worker = &team->workers[i];
        if (worker->state == WORKER_CALLED)
            end_call(worker);
        if (worker->link && succeeded)
            link_say_done(worker->link);
    }
    for (int i = 0; i < team->count; i++)
        link_close(team->workers[i].link);
    free(team->workers);
    free(team->addresses);
    free(team->task);
    free(team);
}

bool team_is_worker(const struct team *team)
{
    return team && team->leader;
}

int team_size(const struct team *team)
{
    return team && team->task ? team->count : 0;
}

bool team_can_take_graph(const struct team *team)
{
    return team && team->can_take_graph;
}

int team_set_workers(struct team *team, const char *addresses, bool has_graph,
                     const struct meeting *meeting, struct error *error)
{
    if (!(team->addresses = strdup(addresses)))
        return fail_memory(error);
    if (!(team->workers = NEW(struct worker, TEAM_MOST_WORKERS, error)))
        return -1;
    int count = 0;
    for (char *rest = addresses[0] ? team->addresses : NULL; rest; count++) {
        if (count == TEAM_MOST_WORKERS)
            return fail_usage(error, "--workers takes at most %d nodes", TEAM_MOST_WORKERS);
        struct worker *worker = &team->workers[count];
        *worker = (struct worker){.meeting = *meeting, .call = CALL_DEFAULTS};
        worker->meeting.address = strsep(&rest, ",");
        worker->meeting.role = "worker";
        if (meeting_check_address("workers", worker->meeting.address, error) < 0)
            return -1;
    }
    team->count = count;
    team->can_take_graph = has_graph && count > 0;
    team->wait = meeting->wait;
    return 0;
}

static struct link *call_worker(const struct meeting *meeting, struct call *call, const char *task,
                                struct error *error)
{
    struct link *link = meeting_join(meeting, call, error);
    if (link && link_send(link, MESSAGE_TASK, task, strlen(task), error) < 0)
        release_link(&link);
    return link;
}

struct graph_branch *team_give_graph(struct team *team, struct error *error)
{
    struct meeting meeting = team->workers[0].meeting;
    meeting.role = "graph node";
    team->can_take_graph = false;
    team->count--;
    for (int i = 0; i < team->count; i++)
        team->workers[i].meeting = team->workers[i + 1].meeting;
    AUTO_JSON json_object *task = worker_task_write(&(struct worker_task){.serves_graph = true});
    struct call call = CALL_DEFAULTS;
    struct link *link = call_worker(&meeting, &call, json_line(task), error);
    return link ? remote_graph_open(link, error) : NULL;
}

static void *call_in_background(void *argument)
{
    struct worker *worker = argument;
    worker->link = call_worker(&worker->meeting, &worker->call, worker->task, &worker->failure);
    worker->call_ended = true;
    return NULL;
}

int team_call(struct team *team, const struct graph_identity *graph, int prompt_version,
              struct error *error)
{
    struct worker_task share = {.prompt_version = prompt_version};
    if (graph)
        share.graph = *graph;
    AUTO_JSON json_object *task = worker_task_write(&share);
    team->can_take_graph = false;
    if (!(team->task = strdup(json_line(task))))
        return fail_memory(error);
    for (int i = 0; i < team->count; i++) {
        struct worker *worker = &team->workers[i];
        worker->task = team->task;
        if ((errno = pthread_create(&worker->caller, NULL, call_in_background, worker)) != 0)
            return fail_errno(error, "cannot start a thread");
        worker->state = WORKER_CALLED;
    }
    return 0;
}

void team_drop(struct team *team, int index, const struct error *why)
{
    log_line("%s; going on without it", why->text);
    release_link(&team->workers[index].link);
    team->workers[index].state = WORKER_ABSENT;
}

static int hear_offer(struct worker *worker, json_object *settings, struct error *error)
{
    for (int i = 0; i < LINK_MOST_WAITING; i++) {
        AUTO_FREE struct message *message = NULL;
        int status = link_poll(worker->link, 0, &message, error);
        if (status <= 0)
            return status;
        if (message->kind != MESSAGE_OFFER)
            continue;
        if (offer_match(message, settings, error) < 0) {
            link_say_done(worker->link);
            return fail_in(error, "cannot work with %s", link_peer(worker->link));
        }
        log_line("%s takes a share", link_peer(worker->link));
        worker->state = WORKER_ADMITTED;
        return 0;
    }
    return 0;
}

static int look_after(struct worker *worker, json_object *settings, struct error *error)
{
    if (worker->state == WORKER_CALLED && worker->call_ended) {
        end_call(worker);
        if (!worker->link)
            return fail(error, "%s", worker->failure.text);
    }
    return worker->state == WORKER_LINKED ? hear_offer(worker, settings, error) : 0;
}

int team_outstanding(const struct team *team)
{
    int count = 0;
    for (int i = 0; i < team->count; i++)
        count += team->workers[i].state == WORKER_CALLED || team->workers[i].state == WORKER_LINKED;
    return count;
}

int team_gather(struct team *team, json_object *settings, double seconds)
{
    for (double deadline = clock_seconds() + seconds;; clock_sleep(0.01)) {
        int admitted = 0;
        for (int i = 0; i < team->count; i++) {
            struct error why;
            if (look_after(&team->workers[i], settings, &why) < 0)
                team_drop(team, i, &why);
            admitted += team->workers[i].state == WORKER_ADMITTED;
        }
        if (!team_outstanding(team) || clock_seconds() >= deadline || checkpoint_stopping())
            return admitted;
    }
}

double team_wait(const struct team *team)
{
    return team->wait;
}

void team_await_offers(struct team *team)
{
    for (int i = 0; i < team->count; i++)
        if (team->workers[i].state == WORKER_ADMITTED)
            team->workers[i].state = WORKER_LINKED;
}

struct link *team_worker(struct team *team, int index)
{
    return team->workers[index].state == WORKER_ADMITTED ? team->workers[index].link : NULL;
}

struct team *team_join(struct link *leader, struct error *error)
{
    AUTO_FREE struct message *message = link_receive(leader, error);
    struct team *team = message ? team_new(error) : NULL;
    if (!team)
        return NULL;
    team->leader = leader;
    if (worker_task_read(&team->given, message, error) == 0)
        return team;
    error_prefix(error, "cannot take a task from %s", link_peer(leader));
    free(team);
    return NULL;
}

bool team_wants_graph(const struct team *team)
{
    return team->given.serves_graph;
}

const struct graph_identity *team_graph(const struct team *team)
{
    return team->given.graph.width ? &team->given.graph : NULL;
}

int team_prompt_version(const struct team *team)
{
    return team->given.prompt_version;
}

int team_offer(struct team *team, json_object *settings, struct error *error)
{
    const char *line = json_line(settings);
    return link_send(team->leader, MESSAGE_OFFER, line, strlen(line), error);
}

struct link *team_leader(struct team *team)
{
    return team->leader;
}

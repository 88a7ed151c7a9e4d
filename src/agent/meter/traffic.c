#include "agent/meter/traffic.h"

#include "agent/meter/meter.h"
#include "lib/base/clock.h"

#define AHEAD_SECONDS 0.05
#define PIECE_BYTES (64 << 10)
/* A report or a few lines of log need not wait for the job's own files. */
#define SMALL_BYTES 2048
#define SMALL_AHEAD_SECONDS 2.0
#define NAP_SECONDS 0.05 /* the allowance may rise meanwhile */

bool traffic_start(struct agent *agent)
{
    struct meter *meter = agent->meter = malloc(sizeof *meter);
    if (!meter)
        return false;
    *meter = (struct meter){.agent = agent,
                            .admitting = PTHREAD_MUTEX_INITIALIZER,
                            .storing = PTHREAD_MUTEX_INITIALIZER,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    meter_recover(meter);
    if (agent->node->count_sockets)
        meter_sweep();
    return thread_start(meter_run, meter) && thread_start(meter_post_run, meter) &&
           (!agent->node->auto_throttle || thread_start(meter_probe_run, meter));
}

/* Returns how many seconds ahead of its allowance the counter then is. */
static double charge(struct byte_counter *counter, enum direction way, size_t size)
{
    struct account *account = counter->account;
    struct meter *meter = account->meter;
    enum flow flow = flow_of(counter->kind);
    HOLD(&meter->lock);
    double now = clock_seconds();
    counter->bytes[way] += (int64_t)size;
    return fmax(pacer_add(&account->pacers[way][flow], (double)size,
                          account->shares[way].allowance[flow], now),
                pacer_add(&meter->pacers[way], (double)size, meter->limits[way], now));
}

static void on_bytes(const struct client *client, bool outgoing, size_t size)
{
    enum direction way = outgoing ? UP : DOWN;
    struct byte_counter *counter = client->meter;
    bool is_message = counter->kind == TRANSFER_LOG && size <= SMALL_BYTES;
    double allowed = is_message ? SMALL_AHEAD_SECONDS : AHEAD_SECONDS;
    double ahead = charge(counter, way, size);
    while (ahead > allowed && !(client->abandon && *client->abandon)) {
        clock_sleep(fmin(NAP_SECONDS, ahead - allowed / 2));
        ahead = charge(counter, way, 0);
    }
}

void traffic_meter(struct client *client, struct local_attempt *attempt, enum transfer_kind kind)
{
    struct account *account = meter_open(attempt);
    client->meter = account ? &account->counters[kind] : NULL;
    client->on_bytes = account ? on_bytes : NULL;
    client->piece_bytes = can_throttle(attempt->agent->node) ? PIECE_BYTES : 0;
}

void traffic_admit(struct local_attempt *attempt)
{
    struct account *account = meter_open(attempt);
    if (account)
        meter_gather(account->meter, account);
}

void traffic_dismiss(const struct local_attempt *attempt)
{
    struct meter *meter = attempt->agent->meter;
    HOLD(&meter->lock);
    for (struct account *account = meter->accounts; account; account = account->next)
        if (account->attempt == attempt)
            account->attempt = NULL;
}

int handle_task(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt = local_attempt_find_for_user(
        agent, json_text(request->json, "attempt"), request->sender, error);
    if (!attempt)
        return -1;
    traffic_admit(attempt);
    return 0;
}

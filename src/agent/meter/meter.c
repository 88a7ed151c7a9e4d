/* Round by round, reads the counters, records them and sets each job's allowance. */
#include "agent/meter/meter.h"

#include <assert.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/traffic/cgroup.h"

#define COUNTING_ROUND_SECONDS 0.5
#define THROTTLING_ROUND_SECONDS 0.1
#define GATHER_SECONDS 2.0 /* for tasks that did not come by eros-task-prolog */
#define BUSY_BYTES_PER_SECOND 20000
#define BUSY_PROBE_SECONDS 0.2
#define IDLE_PROBE_SECONDS 60.0

static const char *const kind_names[TRANSFER_COUNT] = {[TRANSFER_INPUTS] = "inputs",
                                                       [TRANSFER_CHECKPOINT] = "checkpoint",
                                                       [TRANSFER_OUTPUTS] = "outputs",
                                                       [TRANSFER_LOG] = "log"};

static double rate_now(const struct rates *rates, enum direction way)
{
    time_t now = time(NULL);
    struct tm local;
    localtime_r(&now, &local);
    return rates_at(rates, way, now + local.tm_gmtoff);
}

/* Between jobs nothing is read, so the owner's traffic then leaves no trace. */
static void wake_up(struct meter *meter)
{
    tzset();
    interfaces_advance(&meter->interfaces);
    meter->sampled_at = clock_seconds();
    for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
        meter->limits[way] = rate_now(&meter->agent->node->rate_limit, way);
        meter->throttles[way] = (struct throttle){0};
    }
    pthread_cond_broadcast(&meter->changed);
}

struct account *meter_open(struct local_attempt *attempt)
{
    struct meter *meter = attempt->agent->meter;
    HOLD(&meter->lock);
    struct account *account = meter->accounts;
    while (account && account->attempt != attempt)
        account = account->next;
    if (account || !(account = calloc(1, sizeof *account)))
        return account;
    if (!meter->accounts)
        wake_up(meter);
    account->meter = meter;
    account->attempt = attempt;
    account->over = attempt->is_over;
    account->job_id = attempt->job_id;
    account->uid = attempt->user.uid;
    TEXT_PUT(account->key, "%s", attempt->key);
    if (!attempt->agent->node->count_sockets)
        TEXT_PUT(account->gap, "CountSockets is off");
    for (enum transfer_kind kind = 0; kind < TRANSFER_COUNT; kind++)
        account->counters[kind] = (struct byte_counter){.account = account, .kind = kind};
    for (enum direction way = 0; way < DIRECTION_COUNT; way++)
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
            account->shares[way].allowance[flow] = meter->limits[way];
    account->next = meter->accounts;
    return meter->accounts = account;
}

static void record(struct account *account, enum flow flow, const char *program, enum direction way,
                   int64_t bytes)
{
    struct mover mover = {account->key, account->job_id, account->uid,
                          flow == FLOW_SOCKETS ? SOURCE_SOCKETS : SOURCE_STAGING, program};
    records_add_move(&account->meter->records, time(NULL), &mover, way, bytes);
    account->shares[way].moved[flow] += (double)bytes;
}

static void record_sockets(void *account, const char *program, enum direction way, int64_t bytes)
{
    record(account, FLOW_SOCKETS, program, way, bytes);
}

/* The agent's sockets are never in a job's cgroup, so no byte is in both counts. */
void meter_collect(struct account *account)
{
    assert(thread_holds(&account->meter->lock));
    for (struct byte_counter *counter = account->counters;
         counter < account->counters + TRANSFER_COUNT; counter++)
        for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
            if (counter->bytes[way] > 0)
                record(account, flow_of(counter->kind), kind_names[counter->kind], way,
                       counter->bytes[way]);
            counter->bytes[way] = 0;
        }
    if (account->sockets)
        sockets_read(account->sockets, record_sockets, account);
    bool over = !account->attempt || account->attempt->is_over;
    account->meter->has_news |= over != account->over;
    account->over = over;
}

static void govern(struct meter *meter, enum direction way, const struct wire_bytes *wire,
                   double now)
{
    assert(thread_holds(&meter->lock));
    const struct node_config *node = meter->agent->node;
    struct observation seen = {.seconds = now - meter->sampled_at,
                               .wire_bytes = (double)wire->total[way],
                               .header_bytes = (double)wire->headers[way],
                               .queueing = queue_probe_sees_queue(&meter->probe, now),
                               .limit = meter->limits[way] = rate_now(&node->rate_limit, way),
                               .capacity = rate_now(&node->link_rate, way),
                               .automatic = node->auto_throttle};
    struct share *shares = NULL;
    double moved = 0;
    for (struct account *account = meter->accounts; account; account = account->next) {
        account->shares[way].next = shares;
        shares = &account->shares[way];
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
            moved += shares->moved[flow];
    }
    if (moved > BUSY_BYTES_PER_SECOND * seen.seconds)
        meter->busy_at = now;
    throttle_step(&meter->throttles[way], &seen, shares);
}

void meter_allow_sockets(const struct account *account)
{
    assert(thread_holds(&account->meter->lock));
    if (account->sockets)
        sockets_allow(account->sockets, (double[]){account->shares[DOWN].allowance[FLOW_SOCKETS],
                                                   account->shares[UP].allowance[FLOW_SOCKETS]});
}

static void make_round(struct meter *meter)
{
    /* A driver can keep this waiting. While there are accounts, no other thread reads them. */
    struct wire_bytes wire = interfaces_advance(&meter->interfaces);
    HOLD(&meter->lock);
    double now = clock_seconds();
    const char *gap = "";
    for (struct account *account = meter->accounts; account; account = account->next) {
        meter_collect(account);
        gap = *gap ? gap : account->gap;
    }
    records_add_wire(&meter->records, time(NULL), &wire, gap);
    for (enum direction way = 0; way < DIRECTION_COUNT; way++)
        govern(meter, way, &wire, now);
    for (struct account *account = meter->accounts; account; account = account->next)
        meter_allow_sockets(account);
    meter->sampled_at = now;
    pthread_cond_broadcast(&meter->changed);
}

static struct account *take_dismissed(struct meter *meter)
{
    HOLD(&meter->lock);
    for (struct account **link = &meter->accounts, *account; (account = *link);
         link = &account->next)
        if (!account->attempt) {
            meter_collect(account);
            *link = account->next;
            meter->has_news = true;
            pthread_cond_broadcast(&meter->changed);
            return account;
        }
    return NULL;
}

static void close_dismissed(struct meter *meter)
{
    for (struct account *account; (account = take_dismissed(meter)); free(account)) {
        HOLD(&meter->admitting);
        sockets_destroy(account->sockets);
        if (*account->home)
            cgroup_sweep(account->home);
    }
}

static void await_account(struct meter *meter)
{
    HOLD(&meter->lock);
    while (!meter->accounts)
        pthread_cond_wait(&meter->changed, &meter->lock);
}

void *meter_run(void *argument)
{
    struct meter *meter = argument;
    bool throttles = can_throttle(meter->agent->node);
    for (double gather_at = 0;;) {
        await_account(meter);
        clock_sleep(throttles ? THROTTLING_ROUND_SECONDS : COUNTING_ROUND_SECONDS);
        make_round(meter);
        close_dismissed(meter);
        if (clock_seconds() >= gather_at) {
            meter_gather(meter, NULL);
            gather_at = clock_seconds() + GATHER_SECONDS;
        }
    }
    return NULL;
}

/* The few probes of an idle link tell what its round trip is at best. */
static void await_next_probe(struct meter *meter)
{
    double last = clock_seconds();
    clock_sleep(BUSY_PROBE_SECONDS);
    HOLD(&meter->lock);
    while (meter->busy_at < last - 1 &&
           thread_wait_until(&meter->changed, &meter->lock, last + IDLE_PROBE_SECONDS))
        ;
}

void *meter_probe_run(void *argument)
{
    struct meter *meter = argument;
    const struct config *config = &meter->agent->config;
    for (;; await_next_probe(meter)) {
        double round_trip = handshake_seconds(config->controller, config->port);
        HOLD(&meter->lock);
        if (round_trip >= 0)
            queue_probe_add(&meter->probe, round_trip, clock_seconds());
    }
    return NULL;
}

/* An agent around its machines: their stored states, the reports, and the watch on processes. */
#include <string.h>

#include "tests/unit/simulation/world.h"

struct site *agent_site(const struct node *node, int64_t number)
{
    for (int i = 0; i < node->site_count; i++)
        if (node->sites[i]->number == number)
            return node->sites[i];
    return NULL;
}

struct site *agent_add_site(struct node *node, int64_t number, const struct assignment *assignment)
{
    struct site *site = calloc(1, sizeof *site);
    if (!site)
        abort();
    site->number = number;
    site->exit_mark = NO_STATUS;
    local_begin(&site->state, assignment, node->boot_id);
    node->sites[node->site_count++] = site;
    node->must_report = true;
    return site;
}

/* Only the batch host sees the script end. Another node that stops unasked has no results. */
static void note_early_stop(const struct site *site, const struct local_event *event)
{
    bool is_told_to_stop =
        event->kind == LOCAL_EVENT_ORDER &&
        (event->order->action == ACTION_STOP || event->order->action >= ACTION_RELEASE);
    if (site->state.phase < LOCAL_STOPPING && site->exit_mark == NO_STATUS &&
        (is_told_to_stop || event->kind == LOCAL_EVENT_INTERRUPT))
        world.scripts[site->number].is_spoilt = true;
}

bool agent_post(struct node *node, struct site *site, struct local_event event)
{
    static struct local_state next;
    event.now = world.now;
    local_copy(&next, &site->state);
    counts.events++;
    unsigned effects = local_step(&next, &site->state, &event);
    if (effects & LOCAL_STORE && mishap())
        return false;
    note_early_stop(site, &event);
    local_copy(&site->state, &next);
    site->idle_workers = 0;
    if (effects & LOCAL_STORE)
        trace_site(node, site, &event);
    node->must_report |= (effects & LOCAL_REPORT) != 0;
    if (event.kind == LOCAL_EVENT_DISCARD)
        truth_excuse_losses();
    if (event.kind == LOCAL_EVENT_RECEIVED)
        truth_excuse_displaced(site, event.parts);
    if (effects & LOCAL_STORE)
        truth_check_nothing_lost();
    return !(effects & LOCAL_REFUSED);
}

bool agent_post_part(struct node *node, struct site *site, enum local_event_kind kind,
                     const struct part *part)
{
    return agent_post(node, site,
                      (struct local_event){.kind = kind, .parts = part, .part_count = 1});
}

bool agent_holds(const struct node *node, const struct part *part)
{
    const struct site *site = agent_site(node, part->attempt);
    return site && local_find(&site->state, part);
}

/* False if the mark is there, but the state does not show it yet. */
static bool heed_exit_mark(struct node *node, struct site *site)
{
    return site->exit_mark == NO_STATUS || site->state.phase >= LOCAL_STOPPING ||
           agent_post(
               node, site,
               (struct local_event){.kind = LOCAL_EVENT_EXITED, .wait_status = site->exit_mark});
}

static void compose_report(struct node *node)
{
    node->entry_count = node->reported.count = 0;
    for (int i = 0; i < node->site_count; i++) {
        const struct local_state *state = &node->sites[i]->state;
        node->entries[node->entry_count++] = (struct entry){.number = node->sites[i]->number,
                                                            .report = local_report_of(state),
                                                            .first_part = node->reported.count,
                                                            .part_count = state->copy_count};
        for (int j = 0; j < state->copy_count; j++)
            parts_add(&node->reported, &state->copies[j].part);
    }
}

static bool take_entry(struct node *node, const struct entry *entry)
{
    const struct assignment *assignment = entry->is_invited ? &entry->assignment : NULL;
    struct site *site = agent_site(node, entry->number);
    if (!site && !assignment)
        return true;
    if (!site)
        site = agent_add_site(node, entry->number, assignment);
    return heed_exit_mark(node, site) &&
           agent_post(node, site,
                      (struct local_event){.kind = LOCAL_EVENT_ORDER,
                                           .order = &entry->order,
                                           .assignment = assignment,
                                           .parts = node->reported.items + entry->first_part,
                                           .wishes = node->wishes + entry->first_part,
                                           .part_count = entry->part_count});
}

/* The three moves of an exchange are turns of their own. One that fails is begun again. */
void agent_report(struct node *node)
{
    bool has_failed = false;
    if (node->exchange == EXCHANGE_IDLE) {
        if (!node->must_report)
            return;
        node->must_report = false;
        compose_report(node);
        node->exchange = EXCHANGE_ASKED;
    } else if (node->exchange == EXCHANGE_ASKED) {
        has_failed = !reaches_erosd(node) || mishap() || !controller_answer(node) || mishap();
        node->exchange = has_failed ? EXCHANGE_IDLE : EXCHANGE_ANSWERED;
    } else {
        for (int i = 0; i < node->entry_count; i++)
            has_failed |= !take_entry(node, &node->entries[i]);
        node->exchange = EXCHANGE_IDLE;
    }
    node->must_report |= has_failed;
}

static void watch_site(struct node *node, struct site *site)
{
    const struct local_state *state = &site->state;
    if (!heed_exit_mark(node, site))
        return;
    bool has_script = world.scripts[site->number].is_running && node->launch.is_alive &&
                      node->launch.number == site->number;
    bool is_taken_back = node->halts_at || world.now < node->paused_until;
    if (state->phase < LOCAL_STOPPING && is_taken_back)
        agent_post(node, site,
                   (struct local_event){.kind = LOCAL_EVENT_INTERRUPT, .text = "owner"});
    else if (state->phase == LOCAL_STOPPING && !has_script)
        agent_post(node, site,
                   (struct local_event){.kind = LOCAL_EVENT_QUIET, .log_bytes = site->log_bytes});
    else if (state->phase == LOCAL_STOPPED && has_script)
        agent_post(node, site, (struct local_event){.kind = LOCAL_EVENT_ASTIR});
}

void agent_watch(struct node *node)
{
    for (int i = node->site_count - 1; i >= 0; i--) {
        watch_site(node, node->sites[i]);
        if (local_is_done(&node->sites[i]->state)) {
            free(node->sites[i]);
            node->sites[i] = node->sites[--node->site_count];
        }
    }
}

void agent_start(struct node *node)
{
    for (int i = 0; i < node->site_count; i++)
        if (!agent_post(node, node->sites[i],
                        (struct local_event){.kind = LOCAL_EVENT_RECOVERED, .text = node->boot_id}))
            return;
    node->has_agent = node->must_report = true;
}

void agent_crash(struct node *node)
{
    node->has_agent = false;
    node->exchange = EXCHANGE_IDLE;
    for (int i = 0; i < node->site_count; i++) {
        struct site *site = node->sites[i];
        memset(site->workers, 0, sizeof site->workers);
        site->state.has_fetched_ahead = false;
        site->state.stopped_at = 0;
        site->idle_workers = 0;
    }
    if (node->launch.is_alive)
        world.scripts[node->launch.number].round = 0;
}

void agent_wipe(struct node *node)
{
    while (node->site_count > 0)
        free(node->sites[--node->site_count]);
}

/* One run: its setting, the turns of its actors, and its end. */
#include "tests/unit/simulation/world.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define FIRST_SECOND 1000
#define TURNS_A_SECOND 120
#define ACTORS_A_NODE 12
#define SECONDS_TO_END 2000 /* once the faults have stopped */

struct world world;
struct counts counts;

static jmp_buf end_of_run;
static char broken_rule[256];

void broken(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(broken_rule, sizeof broken_rule, format, arguments);
    va_end(arguments);
    longjmp(end_of_run, 1);
}

bool mishap(void)
{
    return world.now < world.setting.calm_at && happens(world.setting.mishap_chance);
}

int node_index(const char *name)
{
    return name[0] - 'a';
}

bool is_online(const struct node *node)
{
    return node->is_on && world.now >= node->cut_until;
}

bool reaches_erosd(const struct node *node)
{
    return is_online(node) && world.controller.is_up;
}

static bool is_on_lan(const struct node *node)
{
    return node->has_agent && (is_online(node) || node->keeps_lan);
}

bool reaches_node(const struct node *from, const struct node *to)
{
    return from == to ? from->has_agent : is_on_lan(from) && is_on_lan(to);
}

bool parts_have(const struct parts *parts, const struct part *part)
{
    for (int i = 0; i < parts->count; i++)
        if (part_equal(&parts->items[i], part))
            return true;
    return false;
}

void parts_add(struct parts *parts, const struct part *part)
{
    if (parts->count == PARTS_MAX)
        broken("parts pile up in one place");
    parts->items[parts->count++] = *part;
}

void parts_remove(struct parts *parts, const struct part *part)
{
    for (int i = parts->count - 1; i >= 0; i--)
        if (part_equal(&parts->items[i], part))
            parts->items[i] = parts->items[--parts->count];
}

/* Each run has only some kinds of fault, so that the common ones do not drown the rare. */
static struct setting random_setting(void)
{
    struct setting setting = {.node_count = 2 + one_of(WORLD_NODES - 1)};
    setting.width = 1 + one_of(setting.node_count == 2 ? 2 : WIDTH_MAX);
    setting.has_peers = happens(0.6);
    setting.may_requeue = happens(0.9);
    setting.work_seconds = 3 + one_of(40);
    setting.time_limit = happens(0.25) ? 20 + one_of(40) : 0;
    setting.continues = happens(0.5) ? one_of(4) : 0;
    setting.keep_for = 30 + one_of(60);
    setting.round_chance = happens(0.85) ? between(0.02, 0.4) : 0;
    setting.step_chance = setting.width > 1 && happens(0.4) ? between(0.02, 0.3) : 0;
    setting.bad_commit_chance = happens(0.15) ? 0.4 : 0;
    setting.script_fails = happens(0.1);
    setting.lacks_an_output = happens(0.1);
    setting.has_unreadable_output = happens(0.05);
    setting.fault_chance = between(0.02, 0.3);
    setting.mishap_chance = happens(0.5) ? between(0, 0.15) : 0;
    setting.fault_kinds = (unsigned)one_of(1 << 30);
    setting.calm_at = FIRST_SECOND + 20 + one_of(150);
    return setting;
}

static void begin(int seed)
{
    controller_free();
    for (int i = 0; i < WORLD_NODES; i++)
        agent_wipe(&world.nodes[i]);
    memset(&world, 0, offsetof(struct world, truth.commits));
    seed_random(seed);
    world.now = FIRST_SECOND;
    world.counter = ROUND_OF_OLD_UNSENT;
    world.setting = random_setting();
    for (int i = 0; i < world.setting.node_count; i++) {
        struct node *node = &world.nodes[i];
        node->name[0] = (char)('a' + i);
        node->slowness = happens(0.3) ? 20 : 2;
    }
    TRACE("%d of %d nodes, peers %d, requeue %d, limit %d, continue %d, keep for %d",
          world.setting.width, world.setting.node_count, world.setting.has_peers,
          world.setting.may_requeue, world.setting.time_limit, world.setting.continues,
          world.setting.keep_for);
}

static void node_turn(struct node *node, int actor)
{
    if (!node->is_on)
        return;
    if (actor == 0)
        launcher_turn(node);
    else if (actor == 1)
        script_turn(node);
    else if (!node->has_agent)
        return;
    else if (actor == 2)
        controller_hear(node);
    else if (actor == 3)
        agent_watch(node);
    else if (actor <= 6)
        agent_report(node);
    else if (node->site_count > 0)
        worker_turn(node, node->sites[one_of(node->site_count)], one_of(WORKER_COUNT));
}

/* A second has few enough turns that any actor may miss it. */
static void pass_second(void)
{
    faults_mend();
    if (world.now < world.setting.calm_at && happens(world.setting.fault_chance))
        faults_strike();
    controller_watch_nodes();
    int reconciler_turn = one_of(TURNS_A_SECOND);
    for (int turn = 0; turn < TURNS_A_SECOND; turn++) {
        int actor = one_of(WORLD_NODES * ACTORS_A_NODE + 3);
        if (turn == reconciler_turn)
            controller_reconcile();
        else if (actor < WORLD_NODES * ACTORS_A_NODE)
            node_turn(&world.nodes[actor / ACTORS_A_NODE], actor % ACTORS_A_NODE);
        else if (actor == WORLD_NODES * ACTORS_A_NODE)
            slurm_turn();
        else
            controller_do_task();
    }
    world.now++;
}

static const char *what_remains(void)
{
    if (world.job.state < JOB_ENDED)
        return "the job does not end";
    if (world.job.state != JOB_FORGOTTEN || world.controller.attempt)
        return "erosd does not retire the job";
    for (int i = 0; i < world.setting.node_count; i++)
        if (world.nodes[i].site_count > 0 || world.nodes[i].launch.is_alive)
            return "a node is left with something of the job";
    return NULL;
}

const char *world_run(int seed)
{
    begin(seed);
    if (setjmp(end_of_run))
        return broken_rule;
    while (what_remains()) {
        if (world.now > world.setting.calm_at + SECONDS_TO_END)
            return what_remains();
        pass_second();
    }
    counts.runs++;
    counts.outcomes[world.job.outcome]++;
    return NULL;
}

#include "lib/planner/planner.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/features.h"
#include "lib/job/constraint.h"
#include "lib/planner/holding_out.h"
#include "lib/planner/match.h"

static void find_available(struct plan *plan, const struct variants *variants,
                           const struct placement *placement, const struct snapshot *snapshot)
{
    for (int i = 0; i < variants->count && plan->available == NO_VARIANT; i++) {
        if (placement->refused & 1U << i) {
            TEXT_PUT(plan->reasons[i], "%s", variants->items[i].refusal);
            continue;
        }
        struct finding finding = {0};
        enum verdict verdict =
            judge_variant(&finding, &variants->items[i].shape, placement, snapshot);
        memcpy(plan->reasons[i], finding.reason, sizeof finding.reason);
        plan->meets_crowding |= finding.meets_crowding;
        if (verdict != NEVER)
            plan->fallback = i;
        if (verdict == NOW) {
            plan->available = i;
            plan->group = finding.group;
        } else if (!plan_wants_measurement(plan)) {
            memcpy(plan->unmeasured, finding.unmeasured, sizeof plan->unmeasured);
        }
    }
}

/*
 * A job that can move up later does not wait for busy nodes. While none of its variants has room it
 * keeps the one that it has, or each job that ends would have a whole queue reshaped twice.
 */
static void settle_for_free_nodes(struct plan *plan, const struct variants *variants,
                                  const struct placement *placement,
                                  const struct snapshot *snapshot)
{
    struct placement crowded = *placement;
    crowded.counts_jobs = true;
    struct plan roomy = {.available = NO_VARIANT};
    find_available(&roomy, variants, &crowded, snapshot);
    int current = placement->shaped_for ? variants_find(variants, placement->shaped_for) : -1;
    if (roomy.available == NO_VARIANT && current > 0 && current > plan->available &&
        !(placement->refused & 1U << current)) {
        struct finding finding = {0};
        if (judge_variant(&finding, &variants->items[current].shape, placement, snapshot) == NOW) {
            roomy.available = current;
            roomy.group = finding.group;
        }
    }
    if (roomy.available <= plan->available)
        return;
    for (int i = plan->available; i < roomy.available; i++)
        memcpy(plan->reasons[i], roomy.reasons[i], PLAN_REASON_SIZE);
    plan->available = plan->fallback = roomy.available;
    plan->group = roomy.group;
    plan->meets_crowding |= roomy.meets_crowding;
    plan->settles = true;
}

void plan_job(struct plan *plan, const struct variants *variants, const struct placement *placement,
              const struct snapshot *snapshot)
{
    plan->available = plan->awaited = plan->fallback = NO_VARIANT;
    plan->unmeasured[0] = plan->unmeasured[1] = 0;
    *plan->holding_note = '\0';
    plan->settles = plan->meets_crowding = false;
    find_available(plan, variants, placement, snapshot);
    if (variants->promote && placement->is_due && placement->patience == 0 &&
        plan->available != NO_VARIANT && plan->available < variants->count - 1)
        settle_for_free_nodes(plan, variants, placement, snapshot);
    if (placement->patience > 0 && !placement->only_nodes)
        consider_holding_out(plan, variants, placement, snapshot);
    bool holds_out = plan->awaited != NO_VARIANT;
    plan->chosen = holds_out ? NO_VARIANT : plan->available;
    plan->needs_erosd =
        holds_out || plan->settles ||
        (plan->fallback != NO_VARIANT && shape_needs_links(&variants->items[plan->fallback].shape));
    plan->hopeless = plan->fallback == NO_VARIANT && snapshot->node_count > 0;
    for (int i = 0; i < snapshot->node_count; i++)
        plan->hopeless &= snapshot->nodes[i].known;
}

bool plan_wants_measurement(const struct plan *plan)
{
    return plan->unmeasured[0] != plan->unmeasured[1];
}

int plan_passed_over(const struct plan *plan, const struct variants *variants)
{
    return plan->available == NO_VARIANT ? variants->count
                                         : plan->available + (plan->chosen == NO_VARIANT);
}

void plan_explain(char *text, size_t size, const struct plan *plan, const struct variants *variants,
                  const char *separator)
{
    text[0] = '\0';
    for (int i = 0; i < plan_passed_over(plan, variants); i++)
        text_append(text, size, "%s%s: %s", i ? separator : "", variants->items[i].name,
                    plan->reasons[i]);
}

static bool allocation_covers(const struct allocation *allocation, const struct shape *shape)
{
    return allocation->cpus >= shape_total_cpus(shape) && allocation->minutes >= shape->minutes &&
           (allocation->memory_per_node_mib == 0 ||
            (shape->memory_mib != 0 && allocation->memory_per_node_mib >=
                                           shape_memory_per_node(shape, allocation->node_count)));
}

int plan_allocation(const struct variants *variants, const struct allocation *allocation,
                    const struct snapshot *snapshot)
{
    struct placement placement = {.partitions = allocation->partition,
                                  .only_nodes = allocation->nodes,
                                  .ignores_crowding = allocation->ignores_crowding};
    for (int i = 0; i < variants->count; i++) {
        struct shape shape = variants->items[i].shape;
        if (variants->items[i].is_forbidden || allocation->node_count < shape.nodes ||
            allocation->node_count > shape.max_nodes ||
            allocation->gpus_per_node < shape.gpus_per_node)
            continue;
        /* A user may trim the time or memory of the variant that the job was shaped for. */
        if (i != allocation->shaped_for && !allocation_covers(allocation, &shape))
            continue;
        if (allocation->any_links)
            shape.min_bandwidth_kbit = shape.max_latency_us = UNSET;
        shape.nodes = shape.max_nodes = allocation->node_count;
        shape.minutes = shape.tasks = UNSET; /* Slurm has already found room for these */
        if (judge_variant(&(struct finding){0}, &shape, &placement, snapshot) == NOW)
            return i;
    }
    return NO_VARIANT;
}

void plan_constraint(char constraint[PLAN_CONSTRAINT_MAX], const struct shape *shape,
                     const struct snapshot *snapshot)
{
    /* Slurm rejects a feature that no node has, so only sizes that exist are named. */
    char sizes[PLAN_CONSTRAINT_MAX / 2] = "";
    bool some_too_small = false;
    for (int i = 0; i < snapshot->node_count; i++) {
        const struct snapshot_node *node = &snapshot->nodes[i];
        char size[32];
        TEXT_PUT(size, FEATURE_VRAM_FORMAT, nearest_gibibytes(node->vram_mib));
        if (node->known && shape_suits_card(shape, node->vram_mib))
            features_add(sizes, sizeof sizes, size, NULL);
        else if (node->known)
            some_too_small = true;
    }
    for (char *comma; (comma = strchr(sizes, ','));)
        *comma = '|';
    char ours[PLAN_CONSTRAINT_MAX];
    constraint_join(ours, sizeof ours, FEATURE_POWER_ON, some_too_small ? sizes : "");
    constraint_join(constraint, PLAN_CONSTRAINT_MAX, ours, shape->constraint);
}

char *plan_exclusions(const struct plan *plan, const struct variants *variants,
                      const struct snapshot *snapshot)
{
    char *list = NULL;
    size_t size;
    FILE *out = variants_needs_links(variants) ? open_memstream(&list, &size) : NULL;
    if (!out)
        return NULL;
    fputs(variants->excluded, out);
    bool confined =
        plan->chosen != NO_VARIANT && shape_needs_links(&variants->items[plan->chosen].shape);
    for (int i = 0; confined && i < snapshot->node_count; i++)
        if (!nodeset_has(&plan->group, i))
            fprintf(out, "%s%s", ftell(out) > 0 ? "," : "", snapshot->nodes[i].name);
    fclose(out);
    return list;
}

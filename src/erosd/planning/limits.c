#include "erosd/planning/limits.h"

#include <stddef.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/base/units.h"

#define NO_FIELD 0
#define OWNER_SIZE 64
#define ANCESTORS_MAX 64

enum measure {
    MOST,
    MOST_A_NODE,
    MOST_MINUTES, /* the resource times the time limit */
    LEAST,
};

#define IN_QOS(field) offsetof(slurmdb_qos_rec_t, field)
#define IN_ASSOCIATION(field) offsetof(slurmdb_assoc_rec_t, field)

/* Each is an array with a value for every resource that Slurm counts. */
static const struct rule {
    const char *name; /* as in sacctmgr */
    enum measure measure;
    size_t in_qos;
    size_t in_association;
    bool binds_children;
} rules[] = {
    {"GrpTRES", MOST, IN_QOS(grp_tres_ctld), IN_ASSOCIATION(grp_tres_ctld), true},
    {"MaxTRESPerAccount", MOST, IN_QOS(max_tres_pa_ctld), NO_FIELD, false},
    {"MaxTRESPerUser", MOST, IN_QOS(max_tres_pu_ctld), NO_FIELD, false},
    {"MaxTRESPerJob", MOST, IN_QOS(max_tres_pj_ctld), IN_ASSOCIATION(max_tres_ctld), false},
    {"MaxTRESPerNode", MOST_A_NODE, IN_QOS(max_tres_pn_ctld), IN_ASSOCIATION(max_tres_pn_ctld),
     false},
    {"MaxTRESMinsPerJob", MOST_MINUTES, IN_QOS(max_tres_mins_pj_ctld),
     IN_ASSOCIATION(max_tres_mins_ctld), false},
    {"MinTRESPerJob", LEAST, IN_QOS(min_tres_pj_ctld), NO_FIELD, false},
};

static int by_id(const void *left, const void *right)
{
    uint32_t first = (*(slurmdb_assoc_rec_t *const *)left)->id;
    uint32_t second = (*(slurmdb_assoc_rec_t *const *)right)->id;
    return (first > second) - (first < second);
}

static void **list_items(slurm_list_t list, size_t *count)
{
    *count = list ? (size_t)slurm_list_count(list) : 0;
    void **items = calloc(*count + 1, sizeof *items);
    if (!items || !list)
        return items;
    void *position = slurm_list_iterator_create(list);
    for (size_t i = 0; i < *count; i++)
        items[i] = slurm_list_next(position);
    slurm_list_iterator_destroy(position);
    return items;
}

void limits_release(struct limits *limits)
{
    slurm_free_assoc_mgr_info_msg(limits->message);
    free(limits->associations);
    free(limits->qualities);
    *limits = (struct limits){0};
}

int limits_renew(struct limits *limits, struct error *error)
{
    struct limits fresh = {0};
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_ASSOC |
                                                     ASSOC_MGR_INFO_FLAG_QOS};
    if (slurm_load_assoc_mgr_info(&request, &fresh.message) != SLURM_SUCCESS || !fresh.message)
        return fail_slurm(error, "load Slurm's limits");
    fresh.associations = list_items(fresh.message->assoc_list, &fresh.association_count);
    fresh.qualities = list_items(fresh.message->qos_list, &fresh.quality_count);
    if (!fresh.associations || !fresh.qualities) {
        limits_release(&fresh);
        return fail_memory(error);
    }
    qsort(fresh.associations, fresh.association_count, sizeof *fresh.associations, by_id);
    limits_release(limits);
    *limits = fresh;
    return 0;
}

static const slurmdb_assoc_rec_t *find_association(const struct limits *limits, uint32_t id)
{
    const slurmdb_assoc_rec_t *wanted = &(slurmdb_assoc_rec_t){.id = id};
    void **found = bsearch(&wanted, limits->associations, limits->association_count,
                           sizeof *limits->associations, by_id);
    return found ? *found : NULL;
}

static const slurmdb_qos_rec_t *find_qos(const struct limits *limits, const char *name)
{
    for (size_t i = 0; name && i < limits->quality_count; i++) {
        const slurmdb_qos_rec_t *qos = limits->qualities[i];
        if (text_equal(qos->name, name))
            return qos;
    }
    return NULL;
}

/* Of two QOSs and an association, the first that sets a limit decides it. */
struct limit_sources {
    const slurmdb_qos_rec_t *qualities[2];
    const slurmdb_assoc_rec_t *associations[ANCESTORS_MAX + 1]; /* the job's own first */
    double factor;                                              /* a QOS's LimitFactor */
};

static struct limit_sources find_sources(const struct limits *limits, const slurm_job_info_t *job,
                                         const partition_info_t *partition)
{
    struct limit_sources sources = {.factor = 1};
    const slurmdb_qos_rec_t *own = find_qos(limits, job->qos);
    bool own_first = own && own->flags & QOS_FLAG_OVER_PART_QOS;
    sources.qualities[!own_first] = own;
    sources.qualities[own_first] = find_qos(limits, partition->qos_char);
    for (int i = 1; i >= 0; i--) {
        const slurmdb_qos_rec_t *qos = sources.qualities[i];
        if (qos && qos->limit_factor > 0 && qos->limit_factor < (double)NO_VAL)
            sources.factor = qos->limit_factor;
    }
    uint32_t id = job->assoc_id;
    for (int i = 0; i < ANCESTORS_MAX && (sources.associations[i] = find_association(limits, id));
         i++)
        id = sources.associations[i]->parent_id;
    return sources;
}

/* False for a resource of which the shape does not tell how much it gets. */
static bool demand_of(uint64_t *demand, const char *resource, const struct shape *shape)
{
    uint64_t nodes = (uint64_t)shape->nodes;
    const char *type = text_after(resource, "gres/gpu:");
    if (text_equal(resource, "node"))
        *demand = nodes;
    else if (text_equal(resource, "cpu"))
        *demand = (uint64_t)shape_total_cpus(shape);
    else if (text_equal(resource, "mem") && shape_memory_per_node(shape, shape->nodes) > 0)
        *demand = nodes * (uint64_t)shape_memory_per_node(shape, shape->nodes);
    else if (text_equal(resource, "gres/gpu") || (type && text_equal(type, shape->gpu_type)))
        *demand = nodes * (uint64_t)MAX(shape->gpus_per_node, 0);
    else
        return false;
    return true;
}

struct limit {
    const char *name;
    enum measure measure;
    const char *resource; /* NULL for time alone */
    uint64_t value;
    const slurmdb_qos_rec_t *qos; /* whose it is: this, or else the association */
    const slurmdb_assoc_rec_t *association;
};

static void describe(char refusal[REFUSAL_SIZE], const struct limit *limit, uint64_t demand)
{
    char owner[OWNER_SIZE];
    if (limit->qos)
        TEXT_PUT(owner, "QOS %s", limit->qos->name);
    else if (!text_equal(limit->association->user, ""))
        TEXT_PUT(owner, "user %s in account %s", limit->association->user,
                 limit->association->acct);
    else
        TEXT_PUT(owner, "account %s", limit->association->acct);
    if (limit->measure == MOST_MINUTES)
        text_put(refusal, REFUSAL_SIZE,
                 "needs more than the %" PRIu64 " minutes that %s of %s allows",
                 limit->value / demand, limit->name, owner);
    else
        text_put(refusal, REFUSAL_SIZE, "needs %s=%" PRIu64 "; %s of %s is %" PRIu64,
                 limit->resource, demand, limit->name, owner, limit->value);
}

static void apply_limit(struct allowance *allowance, const struct limit *limit, uint64_t demand,
                        const struct shape *shape)
{
    if (limit->measure == MOST_A_NODE)
        demand /= (uint64_t)shape->nodes;
    bool is_breached = limit->measure == LEAST ? demand < limit->value : demand > limit->value;
    if (limit->measure == MOST_MINUTES) {
        if (demand == 0)
            return;
        int minutes = (int)MIN(limit->value / demand, MINUTES_UNLIMITED);
        allowance->most_minutes = MIN(allowance->most_minutes, minutes);
        is_breached = MAX(shape->minutes, 1) > minutes;
    }
    if (is_breached && !*allowance->refusal)
        describe(allowance->refusal, limit, demand);
}

static uint64_t value_in(const void *record, size_t field, uint32_t resource)
{
    const uint64_t *values =
        record && field != NO_FIELD ? *(uint64_t *const *)((const char *)record + field) : NULL;
    return values ? values[resource] : INFINITE64;
}

static void apply_rule(struct allowance *allowance, const struct limit_sources *sources,
                       const struct rule *rule, struct limit limit, uint32_t resource,
                       uint64_t demand, const struct shape *shape)
{
    for (size_t i = 0; i < COUNT_OF(sources->qualities); i++) {
        limit.qos = sources->qualities[i];
        limit.value = value_in(limit.qos, rule->in_qos, resource);
        if (limit.value != INFINITE64) {
            apply_limit(allowance, &limit, demand, shape);
            return;
        }
    }
    limit.qos = NULL;
    for (int i = 0; sources->associations[i] && (i == 0 || rule->binds_children); i++) {
        limit.association = sources->associations[i];
        limit.value = value_in(limit.association, rule->in_association, resource);
        if (limit.value == INFINITE64)
            continue;
        if (rule->measure == MOST)
            limit.value = (uint64_t)MIN((double)limit.value * sources->factor, (double)INT64_MAX);
        apply_limit(allowance, &limit, demand, shape);
    }
}

static void apply_max_wall(struct allowance *allowance, const struct limit_sources *sources,
                           const struct shape *shape)
{
    struct limit limit = {.name = "MaxWall", .measure = MOST_MINUTES, .value = INFINITE};
    if ((limit.association = sources->associations[0]))
        limit.value = limit.association->max_wall_pj;
    for (int i = 1; i >= 0; i--) {
        const slurmdb_qos_rec_t *qos = sources->qualities[i];
        if (qos && qos->max_wall_pj != INFINITE) {
            limit.qos = qos;
            limit.value = qos->max_wall_pj;
        }
    }
    if (limit.value < NO_VAL)
        apply_limit(allowance, &limit, 1, shape);
}

static struct allowance judge_in_partition(const struct limits *limits,
                                           const struct limit_sources *sources,
                                           const struct shape *shape)
{
    struct allowance allowance = {.most_minutes = MINUTES_UNLIMITED};
    for (uint32_t resource = 0; resource < limits->message->tres_cnt; resource++) {
        const char *name = limits->message->tres_names[resource];
        uint64_t demand;
        if (!demand_of(&demand, name, shape))
            continue;
        for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
            apply_rule(
                &allowance, sources, rule,
                (struct limit){.name = rule->name, .measure = rule->measure, .resource = name},
                resource, demand, shape);
    }
    apply_max_wall(&allowance, sources, shape);
    return allowance;
}

struct allowance limits_judge(const struct limits *limits, const struct cluster *cluster,
                              const slurm_job_info_t *job, const struct shape *shape)
{
    struct allowance allowance = {.most_minutes = MINUTES_UNLIMITED};
    for (uint32_t i = 0; limits->message && i < cluster->partitions->record_count; i++) {
        const partition_info_t *partition = &cluster->partitions->partition_array[i];
        if (!text_list_has(job->partition, partition->name))
            continue;
        struct limit_sources sources = find_sources(limits, job, partition);
        allowance = judge_in_partition(limits, &sources, shape);
        if (!*allowance.refusal)
            break;
    }
    return allowance;
}

#include "lib/slurm/jobdesc.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/config.h"
#include "lib/config/features.h"
#include "lib/job/constraint.h"

static int given(uint64_t value, uint64_t absent)
{
    return value == absent ? UNSET : (int)MIN(value, INT_MAX);
}

static int positive(int count)
{
    return count > 0 ? count : UNSET;
}

/* What follows SLURM_GPU_TRES is "", ":COUNT", ":TYPE" or ":TYPE:COUNT". */
static bool read_gpus(const char *rest, struct shape *shape, int *gpus)
{
    *gpus = 1;
    if (!*rest++)
        return true;
    if (strchr(rest, ':') || isdigit((unsigned char)*rest))
        return shape_parse_gpus(shape, rest, gpus);
    return TEXT_PUT(shape->gpu_type, "%s", rest);
}

bool jobdesc_split_gres(const char *tres, struct shape *shape, int *gpus, char *others,
                        size_t others_size)
{
    char copy[GRES_MAX];
    char *position;
    bool readable = TEXT_PUT(copy, "%s", tres ? tres : "");
    for (char *item = strtok_r(copy, ",", &position); item; item = strtok_r(NULL, ",", &position)) {
        const char *rest = text_after(item, SLURM_GPU_TRES);
        /* --tres-per-task puts "=" before a count. */
        if (rest && strchr(item, '='))
            *strchr(item, '=') = ':';
        if (rest && (!*rest || *rest == ':'))
            readable &= read_gpus(rest, shape, gpus);
        else if (others)
            readable &= text_append(others, others_size, "%s%s", *others ? "," : "", item);
    }
    return readable;
}

static bool read_share_of_gpu(const char *tres, int *amount)
{
    const char *count = text_after(tres, SLURM_GPU_TRES ":");
    return !tres || (count && parse_count(count, 0, INT_MAX, amount));
}

/* --cpus-per-task shows here too. Anything else would be lost as the job is reshaped. */
static bool has_only_cpus(const char *tres)
{
    return !*tres || (text_after(tres, "cpu") && !strchr(tres, ','));
}

static int read_gres(const job_desc_msg_t *job, struct shape *base, struct variants *variants,
                     struct error *error)
{
    if (job->tres_per_socket)
        return fail(error,
                    "--gpus-per-socket cannot follow a change of variant; use --gpus-per-node");
    base->tasks_per_gpu = positive(given(job->ntasks_per_tres, NO_VAL16));
    char per_task[GRES_MAX] = "";
    if (!read_share_of_gpu(job->cpus_per_tres, &base->cpus_per_gpu) ||
        !read_share_of_gpu(job->mem_per_tres, &base->memory_per_gpu_mib) ||
        !jobdesc_split_gres(job->tres_per_job, base, &base->gpus_per_job, NULL, 0) ||
        !jobdesc_split_gres(job->tres_per_task, base, &base->gpus_per_task, per_task,
                            sizeof per_task) ||
        !jobdesc_split_gres(job->tres_per_node, base, &base->gpus_per_node, variants->other_gres,
                            sizeof variants->other_gres))
        return fail(error, "cannot read the job's generic resources; use --gpus-per-node=[TYPE:]N");
    /* sbatch makes a --cpus-per-task out of these two. */
    if (base->cpus_per_gpu != UNSET && base->gpus_per_task != UNSET)
        base->cpus_per_task = UNSET;
    if (!has_only_cpus(per_task))
        return fail(error, "of --tres-per-task only CPUs and GPUs can follow a change of variant; "
                           "use --gres or --licenses");
    /* Early releases of 23.11 do not repeat "cpu=N" in the field of --cpus-per-task. */
    const char *cpus = text_after(per_task, "cpu=");
    if (cpus && base->cpus_per_task == UNSET &&
        !parse_count(cpus, 1, NO_VAL16 - 1, &base->cpus_per_task))
        return fail(error, "cannot read the CPUs of --tres-per-task; use --cpus-per-task");
    return 0;
}

int jobdesc_read(const job_desc_msg_t *job, struct shape *base, struct variants *variants,
                 struct error *error)
{
    *base = shape_unset();
    base->nodes = positive(given(job->min_nodes, NO_VAL));
    base->max_nodes = positive(given(job->max_nodes, NO_VAL));
    if (job->bitflags & JOB_NTASKS_SET)
        base->tasks = positive(given(job->num_tasks, NO_VAL));
    base->tasks_per_node = positive(given(job->ntasks_per_node, NO_VAL16));
    base->cpus_per_task = positive(given(job->cpus_per_task, NO_VAL16));
    int min_cpus = given(job->pn_min_cpus, NO_VAL16);
    /* sbatch raises --mincpus to --cpus-per-task, which a variant may lower again. */
    base->min_cpus_per_node = min_cpus > base->cpus_per_task ? positive(min_cpus) : UNSET;
    base->overcommit = job->overcommit == 1 ? 1 : UNSET;
    base->minutes = job->time_limit == 0 ? MINUTES_UNLIMITED : given(job->time_limit, NO_VAL);
    if (job->pn_min_memory != NO_VAL64 && job->pn_min_memory & MEM_PER_CPU)
        base->memory_per_cpu_mib = given(job->pn_min_memory & ~MEM_PER_CPU, NO_VAL64);
    else
        base->memory_mib = given(job->pn_min_memory, NO_VAL64);
    if (job->features && *job->features) {
        if (!constraint_is_valid(job->features))
            return fail(error,
                        "cannot read the constraint '%s'; join features with & or |, in "
                        "under %d characters and with at most %d in brackets",
                        job->features, CONSTRAINT_MAX, CONSTRAINT_OPTIONS_MAX);
        TEXT_PUT(base->constraint, "%s", job->features);
    }
    /* Slurm uses it instead of the constraint, which keeps the job to nodes that suit it. */
    if (job->prefer && *job->prefer)
        return fail(error, "--prefer cannot be used with #EROS lines; give the first variant that "
                           "--constraint instead");
    variants->begin = job->begin_time;
    if (variants_note_submission(variants, job->exc_nodes, job->deadline != 0, error) < 0 ||
        variants_check_requeue(variants, job->requeue != 0, error) < 0)
        return -1;
    return read_gres(job, base, variants, error);
}

/*
 * Slurm would put all tasks but one a node on the first node, and only an operator may update a
 * job's tasks a node. So each node must have CPUs for its share, and Slurm deals the tasks out.
 */
static uint16_t least_cpus_per_node(const struct shape *shape)
{
    int64_t tasks = 1;
    if (shape->nodes > 1 && shape->nodes == shape->max_nodes && shape->tasks > shape->nodes &&
        shape->overcommit != 1)
        tasks = shape->tasks / shape->nodes + (shape->tasks % shape->nodes > 1);
    return (uint16_t)MIN(MAX(tasks * MAX(shape->cpus_per_task, 1), shape->min_cpus_per_node),
                         NO_VAL16 - 1);
}

static uint32_t time_limit_of(const struct shape *shape)
{
    if (shape->minutes == UNSET)
        return NO_VAL;
    return shape->minutes == MINUTES_UNLIMITED ? INFINITE : (uint32_t)shape->minutes;
}

static uint64_t memory_of(const struct shape *shape)
{
    if (shape->memory_per_cpu_mib != UNSET)
        return (uint64_t)shape->memory_per_cpu_mib | MEM_PER_CPU;
    return shape->memory_mib == UNSET ? NO_VAL64 : (uint64_t)shape->memory_mib;
}

void jobdesc_write_counts(job_desc_msg_t *job, const struct shape *shape)
{
    job->min_nodes = shape->nodes;
    job->max_nodes = shape->max_nodes;
    job->num_tasks = shape->tasks == UNSET ? NO_VAL : (uint32_t)shape->tasks;
    job->cpus_per_task = shape->cpus_per_task == UNSET ? NO_VAL16 : shape->cpus_per_task;
    job->min_cpus = shape_total_cpus(shape);
    job->pn_min_cpus = least_cpus_per_node(shape);

    job->time_limit = time_limit_of(shape);
    job->pn_min_memory = memory_of(shape);
}

void jobdesc_append_gres(char gres[GRES_MAX], const struct shape *shape, const char *other_gres)
{
    if (shape->gpus_per_node > 0)
        text_append(gres, GRES_MAX, "%s" SLURM_GPU_TRES "%s%s:%d", *gres ? "," : "",
                    *shape->gpu_type ? ":" : "", shape->gpu_type, shape->gpus_per_node);
    if (*other_gres)
        text_append(gres, GRES_MAX, "%s%s", *gres ? "," : "", other_gres);
}

/* Drops the last "power_on" that is joined by "&". Nodes that lack it take no job anyway. */
static void drop_power_on(char *constraint)
{
    size_t length = strlen("&" FEATURE_POWER_ON);
    char *ours = text_after(constraint, FEATURE_POWER_ON "&") ? constraint : NULL;
    for (char *at = constraint; (at = strstr(at, "&" FEATURE_POWER_ON)); at++)
        if (at[length] == '&' || !at[length])
            ours = at;
    if (ours)
        memmove(ours, ours + length, strlen(ours + length) + 1);
}

void jobdesc_constraint(char constraint[PLAN_CONSTRAINT_MAX], const struct shape *shape,
                        const struct snapshot *snapshot)
{
    plan_constraint(constraint, shape, snapshot);
    if (SLURM_JOINS_FEATURES_STRICTLY && strpbrk(constraint, "|*"))
        drop_power_on(constraint);
}

static bool write_hosts(FILE *out, slurm_hosts_t hosts)
{
    for (const char *separator = "";; separator = ",") {
        AUTO_FREE char *host = slurm_hostlist_shift(hosts);
        if (!host || strlen(host) >= NODE_NAME_MAX)
            return !host;
        fprintf(out, "%s%s", separator, host);
    }
}

char *jobdesc_expand_nodes(const char *ranged)
{
    size_t length = ranged ? strlen(ranged) : 0;
    slurm_hosts_t hosts =
        length > 0 && length < NODE_LIST_SIZE ? slurm_hostlist_create(ranged) : NULL;
    if (!hosts)
        return NULL;
    char *list = NULL;
    size_t size;
    FILE *out = slurm_hostlist_count(hosts) <= NODES_MAX ? open_memstream(&list, &size) : NULL;
    bool whole = out && write_hosts(out, hosts);
    release_stream(&out);
    slurm_hostlist_destroy(hosts);
    if (whole)
        return list;
    free(list);
    return NULL;
}

char *jobdesc_compress_nodes(const char *list)
{
    slurm_hosts_t hosts = list && *list ? slurm_hostlist_create(list) : NULL;
    if (!hosts)
        return NULL;
    slurm_hostlist_uniq(hosts);
    char *slurms = slurm_hostlist_ranged_string_xmalloc(hosts);
    char *ranged = strdup(slurms);
    slurm_xfree((void **)&slurms);
    slurm_hostlist_destroy(hosts);
    return ranged;
}

char *jobdesc_name_nodes(const struct nodeset *nodes, const struct snapshot *snapshot)
{
    AUTO_FREE char *list = NULL;
    size_t size;
    FILE *out = nodeset_count(nodes) > 0 ? open_memstream(&list, &size) : NULL;
    if (!out)
        return NULL;
    NODESET_FOREACH (node, nodes)
        fprintf(out, "%s,", snapshot->nodes[node].name);
    release_stream(&out);
    return jobdesc_compress_nodes(list);
}

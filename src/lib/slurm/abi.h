/*
 * Every difference between Slurm releases, and the host symbols that public headers leave out.
 * No other file tests Slurm's version, or includes any of its headers but spank.h.
 */
#ifndef EROS_SLURM_ABI_H
#define EROS_SLURM_ABI_H

/* From 26.05 calls take a step id. With this, slurm.h lets them take a job's number as before. */
#define SLURM_BACKWARD_COMPAT

#include <dlfcn.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/cleanup.h"

#define SLURM_FROM(major, minor, micro)                                                            \
    (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, micro))

/*
 * C cannot check an entry point against its caller, so a new release must be read first. Compare
 * its src/interfaces/job_submit.c and node_features.c with our entry points, and the start of its
 * struct job_record with ours below. Then raise this limit and run tests/matrix/run.
 */
#if !SLURM_FROM(22, 5, 0) || SLURM_FROM(26, 6, 0)
#error "slurm-eros is written for Slurm 22.05 to 26.05; see doc/slurm.md"
#endif

/* The parameters that entry points have gained. We use none of them. */

#if SLURM_FROM(23, 2, 0)
#define JOB_MODIFY_MORE , UNUSED char **message
#define JOB_VALID_MORE , UNUSED list_t *features
#define JOB_XLATE_MORE , UNUSED list_t *features, UNUSED bitstr_t *nodes
#else
#define JOB_MODIFY_MORE
#define JOB_VALID_MORE
#define JOB_XLATE_MORE
#endif

#if SLURM_FROM(24, 5, 0)
#define NODE_SET_MORE , UNUSED bool *need_reboot
#else
#define NODE_SET_MORE
#endif

/* How a request for GPUs starts in a TRES string, and a handle to a list of hosts. */
#if SLURM_FROM(23, 11, 0)
#define SLURM_GPU_TRES "gres/gpu"
typedef hostlist_t *slurm_hosts_t;
#else
#define SLURM_GPU_TRES "gres:gpu"
typedef hostlist_t slurm_hosts_t;
#endif

/*
 * Beside a changeable feature such as power_on, "A|B" now means that all the job's nodes have A or
 * all have B. Beside any other feature, "A*2" needs brackets.
 */
#define SLURM_JOINS_FEATURES_STRICTLY SLURM_FROM(23, 2, 0)

/* Whether a rejected registration replaces the reason of a node that is down or drained. */
#define SLURM_OVERWRITES_REASONS SLURM_FROM(23, 2, 0)

/* Whether SchedulerParameters may have requeue_delay=. */
#define SLURM_HAS_REQUEUE_DELAY SLURM_FROM(25, 11, 0)

#if !SLURM_FROM(26, 5, 0)
#define slurm_free_conf slurm_free_ctl_conf
#endif

/* In 22.05 slurm_update_job2() leaks each plain answer, so only an array's tasks take it. */
static inline int update_named_job(job_desc_msg_t *update, job_array_resp_msg_t **tasks)
{
#if !SLURM_FROM(23, 2, 0)
    if (!strchr(update->job_id_str, '_')) {
        update->job_id = (uint32_t)strtoul(update->job_id_str, NULL, 10);
        update->job_id_str = NULL;
        return slurm_update_job(update);
    }
#endif
    return slurm_update_job2(update, tasks);
}

static inline int complete_job(uint32_t job_id, uint32_t wait_status)
{
#if SLURM_FROM(25, 11, 0)
    slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;
    step.job_id = job_id;
    return slurm_complete_job(&step, wait_status);
#else
    return slurm_complete_job(job_id, wait_status);
#endif
}

static inline int load_steps(job_step_info_response_msg_t **steps)
{
#if SLURM_FROM(25, 11, 0)
    slurm_step_id_t all = SLURM_STEP_ID_INITIALIZER;
    return slurm_get_job_steps(&all, steps, SHOW_ALL | SHOW_LOCAL);
#else
    return slurm_get_job_steps(0, NO_VAL, NO_VAL, steps, SHOW_ALL | SHOW_LOCAL);
#endif
}

/* libslurm exports these two. */
#if !SLURM_FROM(24, 5, 0)
#define slurm_job_state_reason_string slurm_job_reason_string
#endif
const char *slurm_job_state_reason_string(enum job_state_reason reason);
char *slurm_job_state_string(uint32_t state);

/* It and the daemons export these. A string handed to Slurm must come from its allocator. */
char *slurm_xstrdup(const char *text);
void slurm_xfree(void **pointer);

/* Slurm 22.05 forgets to free each step's command line. slurm_xfree() leaves NULL behind. */
static inline void free_steps(job_step_info_response_msg_t *steps)
{
    for (uint32_t i = 0; i < steps->job_step_count; i++)
        slurm_xfree((void **)&steps->job_steps[i].submit_line);
    slurm_free_job_step_info_response_msg(steps);
}
void slurm_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

void *slurm_xrecalloc(void **pointer, size_t count, size_t size, bool clears, bool may_fail,
                      const char *file, int line, const char *function);

/*
 * One of sbatch's options as it stands after the command line, the environment and the #SBATCH
 * lines. SPANK has no call for that, so this uses the one that cli_filter plugins do, on sbatch's
 * own record. False in any other program, since only sbatch has `sbopt`, or if it does not fit.
 */
static inline bool sbatch_option(char *value, size_t size, const char *name)
{
    void *options = dlsym(RTLD_DEFAULT, "opt");
    char *(*get)(void *options, const char *name);
    *(void **)&get = dlsym(RTLD_DEFAULT, "slurm_option_get");
    char *text = options && get && dlsym(RTLD_DEFAULT, "sbopt") ? get(options, name) : NULL;
    bool fits = text && (size_t)snprintf(value, size, "%s", text) < size;
    slurm_xfree((void **)&text);
    return fits;
}

/* New entries are NULL. */
static inline void resize_texts(char ***texts, size_t count)
{
    slurm_xrecalloc((void **)texts, count, sizeof **texts, true, false, __FILE__, __LINE__,
                    __func__);
}

/* slurm.conf as the daemon has read it. Only the daemons export this. */
extern slurm_conf_t slurm_conf;

static inline bool slurm_enforces_limits(const slurm_conf_t *settings)
{
    return settings->accounting_storage_enforce & 1U << 1;
}

/* The bit is CR_MEMORY, or later SELECT_MEMORY. */
static inline bool slurm_shares_out_memory(const slurm_conf_t *settings)
{
    return settings->select_type_param & 1U << 4;
}

#if SLURM_FROM(23, 2, 0)
typedef list_t *slurm_list_t;
#else
typedef List slurm_list_t;
#endif

/* The address of every string in a job_desc_msg_t. tests/matrix/imports.bats checks the list. */
#define JOB_DESC_TEXTS(job)                                                                        \
    &(job).account, &(job).acctg_freq, &(job).admin_comment, &(job).alloc_node, &(job).array_inx,  \
        &(job).batch_features, &(job).burst_buffer, &(job).cluster_features, &(job).clusters,      \
        &(job).comment, &(job).container, &(job).cpu_bind, &(job).cpus_per_tres,                   \
        &(job).dependency, &(job).exc_nodes, &(job).extra, &(job).features, &(job).licenses,       \
        &(job).mail_user, &(job).mcs_label, &(job).mem_bind, &(job).mem_per_tres, &(job).name,     \
        &(job).network, &(job).origin_cluster, &(job).partition, &(job).prefer, &(job).qos,        \
        &(job).req_context, &(job).req_nodes, &(job).reservation, &(job).resp_host, &(job).script, \
        &(job).selinux_context, &(job).std_err, &(job).std_in, &(job).std_out, &(job).submit_line, \
        &(job).tres_bind, &(job).tres_freq, &(job).tres_per_job, &(job).tres_per_node,             \
        &(job).tres_per_socket, &(job).tres_per_task, &(job).wckey, &(job).work_dir,               \
        &(job).x11_magic_cookie,                                                                   \
        &(job).x11_target TEXTS_FROM_23_02(job) TEXTS_FROM_25_05(job) TEXTS_FROM_26_05(job)

#if SLURM_FROM(23, 2, 0)
#define TEXTS_FROM_23_02(job) , &(job).container_id, &(job).job_size_str, &(job).licenses_tot
#else
#define TEXTS_FROM_23_02(job)
#endif

#if SLURM_FROM(25, 5, 0)
#define TEXTS_FROM_25_05(job) , &(job).alloc_tls_cert
#else
#define TEXTS_FROM_25_05(job)
#endif

#if SLURM_FROM(26, 5, 0)
#define TEXTS_FROM_26_05(job) , &(job).container_type
#else
#define TEXTS_FROM_26_05(job)
#endif

/*
 * slurmctld works out a job's billing at its first start, and keeps it through every requeue. No
 * call makes it forget that, so we do, in its private record of the job. This is how that begins.
 */
struct job_record_start {
#if SLURM_FROM(25, 11, 0)
    slurm_step_id_t step_id;
#endif
    uint32_t magic;
    void *texts[4 + SLURM_FROM(25, 5, 0)];
    uint16_t port;
    uint32_t ids[3];
    void *array;
    uint32_t association_id;
    void *association;
    char *batch_features;
    uint16_t is_batch;
    char *batch_host;
    double billing;
};

/* A build of Slurm with another layout does not have `billing` there, and is left alone. */
static inline bool forget_billing(void *job_record, double billing)
{
    struct job_record_start *record = job_record;
    double difference = record->billing - billing;
    if (record->magic != 0xf0b7392c || record->is_batch == 0 ||
        !(difference > -0.001 && difference < 0.001))
        return false;
    record->billing = (double)NO_VAL;
    return true;
}

/* Until some way into 23.02, libslurm forgets these fields, and each of our jobs has the first. */
#if !SLURM_FROM(23, 11, 0)
static inline void free_jobs_wholly(job_info_msg_t *jobs)
{
    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        slurm_job_info_t *job = &jobs->job_array[i];
        slurm_xfree((void **)&job->admin_comment);
        slurm_xfree((void **)&job->system_comment);
        slurm_xfree((void **)&job->cluster_features);
        slurm_xfree((void **)&job->cronspec);
        slurm_xfree((void **)&job->prefer);
    }
    slurm_free_job_info_msg(jobs);
}
#define slurm_free_job_info_msg free_jobs_wholly
#endif

/*
 * How often a job's launch has failed at most. 22.05 counts those that slurmd requeues as any
 * other.
 */
static inline int count_failed_launches(const slurm_job_info_t *job)
{
    return SLURM_FROM(23, 2, 0) ? job->batch_flag - 1 : job->restart_cnt;
}

/* The fault in erosd/power/requeue.h was mended in 23.11.11, 24.05.6 and 24.11.1. */
#define SLURM_HALF_DOES_REQUEUES                                                                   \
    (!SLURM_FROM(23, 11, 11) || (SLURM_FROM(24, 5, 0) && !SLURM_FROM(24, 5, 6)) ||                 \
     (SLURM_FROM(24, 11, 0) && !SLURM_FROM(24, 11, 1)))

#if SLURM_HALF_DOES_REQUEUES
/*
 * slurmctld's last step of a requeue. It needs the job write lock, and spares a running job.
 * It is private, so it is weak: a build of Slurm that hides it must not die at the first call.
 */
void batch_requeue_fini(void *job_record) __attribute__((weak));
#endif

static inline void complete_requeue(UNUSED void *job_record)
{
#if SLURM_HALF_DOES_REQUEUES
    if (batch_requeue_fini)
        batch_requeue_fini(job_record);
#endif
}

#endif

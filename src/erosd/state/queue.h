/*
 * Slurm's jobs as last loaded, each with what erosd has learnt of it, such as the variants of one
 * that is ours. That is carried from one load to the next, but never stored: after a restart it is
 * learnt again.
 */
#ifndef EROS_EROSD_STATE_QUEUE_H
#define EROS_EROSD_STATE_QUEUE_H

#include "lib/slurm/holders.h"
#include "lib/slurm/jobdesc.h"

/* Whether a launcher speaks for the job. Each start by Slurm is a run; 0 stands for none. */
struct claim {
    int64_t run;          /* of its latest attempt's launcher */
    int64_t sought_run;   /* whose launcher has asked for an attempt */
    int64_t lost_run;     /* whose attempt was lost with the database */
    int64_t judged_run;   /* that was found stranded, or failed to launch */
    bool has_tries_left;  /* after that run */
    double awaited_since; /* for the current run's launcher */
    bool is_killed_by_mistake;
    bool is_revived;   /* at some time, after Slurm had ended it */
    int failures_seen; /* as count_failed_launches() last gave them */
};

struct job {
    const slurm_job_info_t *info;
    bool ours;
    char variant[VARIANT_NAME_MAX]; /* by its mark; "" while it waits */
    struct variants *variants;      /* NULL until its script has been read */
    char inputs_key[HOLDERS_KEY_SIZE];
    bool unreadable;
    bool is_judged;   /* against its limits, at least once */
    unsigned refused; /* variants that Slurm has lately refused this user */
    double refused_at;
    unsigned short_of_reserved; /* variants for which its own reservation has too few nodes on */
    int most_minutes[VARIANTS_MAX]; /* that its limits allow each variant */
    int billed_restarts;            /* its count of restarts when its billing was last renewed */
    bool awaits_wake;               /* it holds out for nodes that are being woken for it */
    bool awaits_room;               /* as it stands it can start on a node that is being woken */
    bool misshapen;                 /* an update may have been applied in part */
    time_t blocked_at;              /* when a hold or a dependency last kept it back */
    bool holds_out;                 /* for a better variant, under #EROS wait */
    /* Of its newest checkpoint: comma-separated, best first. */
    char work_holders[4 * NODE_NAME_MAX];
    bool awaits_results; /* its script has ended on a node that is away, so it must not run again */
    time_t kept_back_at; /* when it last could not have started, wherever there was room */
    time_t steering_failed_at;
    struct claim claim;
    bool has_lost_step;
};

struct queue {
    job_info_msg_t *message;
    struct job *jobs; /* by id */
    size_t count;
    double loaded_at; /* when the load began; the queue knows nothing later */
};

/* Leaves `fresh` without a message if nothing has changed since `known`. */
int queue_load(struct queue *fresh, const struct queue *known, bool force, struct error *error);
/* Moves `fresh` into `known`, keeping what has been learnt about each job. */
void queue_adopt(struct queue *known, struct queue *fresh);

struct job *queue_find(const struct queue *queue, int64_t job_id);

bool job_is(const slurm_job_info_t *info, uint32_t base_state);
bool job_has_ended(const slurm_job_info_t *info);
/* By a hold or a dependency. */
bool job_is_blocked(const slurm_job_info_t *info);
/* Its id, or that of the first part of a heterogeneous job, which stands for all of them. */
uint32_t job_leader(const slurm_job_info_t *info);
/* In Slurm's words, such as "COMPLETED" and "Resources". */
const char *job_state_name(const slurm_job_info_t *info);
const char *job_reason_name(const slurm_job_info_t *info);

/* The record that job_submit/eros left in the job's script. EINVAL: there will never be one. */
json_object *job_fetch_record(uint32_t job_id, struct error *error);

/* Seconds left of a pending job's #EROS wait. */
int job_patience(const struct job *job);

/* Where the job may go, whatever steering it has. Release it after use. */
struct placement job_placement(const struct job *job);
/* Plans a job whose variants are known. `only_nodes` is as in struct placement. */
void job_plan(struct plan *plan, const struct job *job, const struct snapshot *snapshot,
              const char *only_nodes);

enum variant_prospect {
    VARIANT_NEVER,
    VARIANT_LATER,
    VARIANT_NOW,
};

/* Judges one variant alone. Unless it can run now, `reason` says why not. */
enum variant_prospect variant_prospect(char reason[PLAN_REASON_SIZE], const struct job *job,
                                       int variant, const struct snapshot *snapshot);

#define JOB_NAME_MAX 4200
/* What names exactly this record to Slurm: "7", "7_2" or "7_[3-9]". */
void job_name(char name[JOB_NAME_MAX], const slurm_job_info_t *info);
/* Sends an update for the record. The error's code is Slurm's. */
int job_update(const slurm_job_info_t *info, job_desc_msg_t *update, struct error *error);
/* Lifts any hold. */
int job_release(const slurm_job_info_t *info, struct error *error);
/* Whether an update failed only because the job has started or ended since it was loaded. */
bool job_has_moved_on(const struct error *failure);
/* Sets our word in its AdminComment and, unless 0, its start time. */
int job_set_mark(const slurm_job_info_t *info, const char *variant, time_t begin,
                 struct error *error);

#endif

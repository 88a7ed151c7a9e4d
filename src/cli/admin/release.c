#include "cli/admin/release.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/config/features.h"
#include "lib/config/standby.h"
#include "lib/job/mark.h"
#include "lib/net/protocol.h"
#include "src/lib/slurm/abi.h"

#define PING_SECONDS 15
#define LIST_SIZE 200    /* of the names in one note */
#define SETTLE_SECONDS 1 /* for the round that erosd has begun */
#define PASSES_MAX 30

struct names {
    int count;
    char text[LIST_SIZE];
};

bool slurmctld_answers(void)
{
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        alarm(PING_SECONDS);
        slurm_init(NULL);
        _exit(slurm_ping(0) != SLURM_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        return false;
    slurm_init(NULL);
    return true;
}

static void add_name(struct names *names, const char *name)
{
    size_t length = strlen(names->text);
    if (!strstr(names->text, "..."))
        TEXT_APPEND(names->text, "%s%s", length ? ", " : "",
                    length + strlen(name) + 8 < LIST_SIZE ? name : "...");
    names->count++;
}

static int hold_job(const slurm_job_info_t *job, struct error *error)
{
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    char id[16];
    TEXT_PUT(id, "%u", job->job_id);
    update.job_id_str = id;
    update.priority = 0;
    job_array_resp_msg_t *tasks = NULL;
    int status = update_named_job(&update, &tasks);
    if (tasks)
        slurm_free_job_array_resp(tasks);
    return status == SLURM_SUCCESS || errno == ESLURM_JOB_FINISHED
               ? 0
               : fail(error, "cannot hold job %s: %s", id, slurm_strerror(errno));
}

struct jobs {
    struct names running;
    struct names waiting;     /* and not yet held */
    struct names constrained; /* plain jobs that ask for our feature */
};

static struct names *group_of(struct jobs *jobs, const slurm_job_info_t *job)
{
    char variant[VARIANT_NAME_MAX];
    uint32_t state = job->job_state & JOB_STATE_BASE;
    bool ours = mark_read(job->admin_comment, variant);
    if (ours && (state == JOB_RUNNING || state == JOB_SUSPENDED))
        return &jobs->running;
    if (state != JOB_PENDING)
        return NULL;
    if (ours)
        return job->priority != 0 ? &jobs->waiting : NULL;
    return job->features && strstr(job->features, FEATURE_POWER_ON) ? &jobs->constrained : NULL;
}

static int visit_jobs(struct jobs *jobs, bool hold, struct error *error)
{
    job_info_msg_t *queue;
    if (slurm_load_jobs(0, &queue, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return fail(error, "cannot load Slurm's jobs: %s", slurm_strerror(errno));
    *jobs = (struct jobs){0};
    int status = 0;
    for (uint32_t i = 0; i < queue->record_count && status == 0; i++) {
        const slurm_job_info_t *job = &queue->job_array[i];
        struct names *group = group_of(jobs, job);
        char id[16];
        TEXT_PUT(id, "%u", job->job_id);
        if (group)
            add_name(group, id);
        if (hold && group == &jobs->waiting)
            status = hold_job(job, error);
    }
    slurm_free_job_info_msg(queue);
    if (status == 0 && jobs->running.count > 0)
        return fail(error,
                    "#EROS jobs are running (%s) and need erosd to bring their results home; let "
                    "them end, cancel them, or stop eros-agent on their nodes, which checkpoints "
                    "and requeues them",
                    jobs->running.text);
    return status;
}

static int resume_node(const node_info_t *node, struct error *error)
{
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = node->name;
    update.node_state = NODE_RESUME;
    return slurm_update_node(&update) == SLURM_SUCCESS
               ? 0
               : fail(error, "cannot resume %s: %s", node->name, slurm_strerror(errno));
}

struct nodes {
    struct names out;
    struct names unfit;    /* those among them that are on, and so will get jobs at once */
    struct names rejected; /* Slurm refuses to resume these */
};

static int visit_nodes(struct nodes *nodes, bool resume, struct error *error)
{
    node_info_msg_t *all;
    if (slurm_load_node(0, &all, SHOW_ALL) != SLURM_SUCCESS)
        return fail(error, "cannot load Slurm's nodes: %s", slurm_strerror(errno));
    *nodes = (struct nodes){0};
    int status = 0;
    for (uint32_t i = 0; i < all->record_count && status == 0; i++) {
        const node_info_t *node = &all->node_array[i];
        const char *cause = text_after(node->reason, OUR_REASON);
        if (!cause || !((node->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN ||
                        node->node_state & NODE_STATE_DRAIN))
            continue;
        bool rejected = node->node_state & NODE_STATE_INVALID_REG;
        add_name(rejected ? &nodes->rejected : &nodes->out, node->name);
        if (rejected)
            continue;
        if (text_after(cause, PRESENCE_PAUSED) || text_after(cause, PRESENCE_BUSY) ||
            text_after(cause, PRESENCE_PAUSING) || text_after(cause, PRESENCE_HOURS) ||
            text_after(cause, PRESENCE_GPU_FAULT))
            add_name(&nodes->unfit, node->name);
        if (resume)
            status = resume_node(node, error);
    }
    slurm_free_node_info_msg(all);
    return status;
}

static int note(FILE *notes, const char *format, const struct names *names)
{
    if (names->count > 0)
        fprintf(notes, format, names->text);
    return names->count;
}

int release_describe(FILE *notes, struct error *error)
{
    struct jobs jobs;
    struct nodes nodes;
    if (visit_jobs(&jobs, false, error) < 0 || visit_nodes(&nodes, false, error) < 0)
        return -1;
    int count = note(notes, "Nodes that slurm-eros took out are resumed: %s.\n", &nodes.out);
    note(notes,
         "Taken back by an owner, or with a faulty GPU: %s. Drain such a node afterwards if "
         "it is to get no jobs.\n",
         &nodes.unfit);
    note(notes,
         "Slurm rejects the registration of %s. Mend that, and then resume it with scontrol.\n",
         &nodes.rejected);
    count += note(notes,
                  "Waiting #EROS jobs cannot run without erosd, so they are held, with their "
                  "checkpoints: %s. Cancel them, or release them after the next 'eros enable'.\n",
                  &jobs.waiting);
    note(notes,
         "Jobs that ask for " FEATURE_POWER_ON " will not start until that is removed "
         "with 'scontrol update': %s.\n",
         &jobs.constrained);
    return count;
}

int release_all(const char *state_dir, struct error *error)
{
    struct jobs jobs;
    /* The second look sees a job that started just before its hold. */
    for (int look = 0; look < 2; look++)
        if (visit_jobs(&jobs, true, error) < 0)
            return -1;
    if (standby_begin(state_dir, error) < 0)
        return -1;
    for (int pass = 0; pass < PASSES_MAX; pass++) {
        struct nodes nodes;
        clock_sleep(SETTLE_SECONDS);
        if (visit_jobs(&jobs, true, error) < 0 || visit_nodes(&nodes, true, error) < 0)
            return -1;
        if (nodes.out.count == 0)
            return 0;
    }
    return fail(error, "erosd keeps taking nodes out; stop it, and run this again");
}

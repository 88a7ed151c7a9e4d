#include "agent/owner/card.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "agent/owner/terms.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/gpu/card_use.h"

#define CARDS_MAX 16
#define IDLE_FILE "idle-load.json" /* in ScratchDir */
#define IDLE_VERSION 1
/* Each new figure costs a heartbeat and a round of planning, so small changes wait. */
#define NEWS_MIB 64
#define NEWS_SECONDS 30

struct card {
    struct nvml_usage usage;
    struct card_user users[NVML_PROCESSES_MAX]; /* one for each process of `usage` */
    struct card_use use;
};

/* Only the watching thread changes these, so it reads them without the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct card cards[CARDS_MAX];
static int card_count;
static struct card_limits limits;

static void idle_path(char path[PATH_MAX], const struct agent *agent)
{
    text_put(path, PATH_MAX, "%s/" IDLE_FILE, agent->config.scratch_dir);
}

static void save_idle_loads(const struct agent *agent)
{
    AUTO_JSON json_object *state = json_object_new_object();
    json_set_integer(state, "version", IDLE_VERSION);
    json_object *entries = json_add_array(state, "cards");
    for (int i = 0; i < card_count; i++)
        json_append(entries, idle_load_to_json(&cards[i].use.idle));
    char path[PATH_MAX];
    struct error error;
    idle_path(path, agent);
    if (json_save(path, state, 0600, &error) < 0)
        log_line("cannot keep the desktop's idle load: %s", error.text);
}

void card_recover(const struct agent *agent)
{
    char path[PATH_MAX];
    struct error absent;
    idle_path(path, agent);
    AUTO_JSON json_object *state = json_load(path, 1 << 16, &absent);
    HOLD(&lock);
    limits = (struct card_limits){.memory_mib = agent->node->busy_memory_mib,
                                  .load = agent->node->busy_load,
                                  .free_after = agent->node->free_after};
    const json_object *entries = json_child(state, "cards");
    for (size_t i = 0; i < MIN(json_count(entries), CARDS_MAX); i++)
        cards[i].use.idle = idle_load_from_json(json_at(entries, i));
}

/* /proc is read once for each process. So a job's stays a job's while it exits, too. */
static struct card_user identify(const struct card *card, pid_t pid)
{
    for (size_t i = 0; i < card->usage.count; i++)
        if (card->users[i].pid == pid && card->users[i].kind != CARD_USER_GONE)
            return card->users[i];
    char path[32];
    struct stat folder;
    struct process process;
    TEXT_PUT(path, "/proc/%d", pid);
    if (stat(path, &folder) < 0 || !process_read(&process, pid))
        return (struct card_user){.pid = pid, .kind = CARD_USER_GONE};
    return (struct card_user){.pid = pid,
                              .kind = process_is_foreign(pid) ? CARD_USER_OTHER : CARD_USER_JOB,
                              .uid = folder.st_uid,
                              .started_ms = process.start_ticks * 1000 / sysconf(_SC_CLK_TCK)};
}

/* Returns 1 if it has learnt something. */
static int look_at(const struct nvml *nvml, int index, bool node_works, struct error *error)
{
    struct card *card = &cards[index];
    struct nvml_usage usage;
    struct card_user users[NVML_PROCESSES_MAX];
    if (nvml_usage_read(nvml, index, &usage, error) < 0)
        return -1;
    for (size_t i = 0; i < usage.count; i++)
        users[i] = identify(card, usage.processes[i].pid);
    struct card_sample sample = card_sample_add_up(&usage, users);
    sample.time = clock_seconds();
    sample.node_works = node_works;
    if (sample.desktop_load > 0 && !sample.has_job)
        sample.clock_percent = nvml_clock_percent(nvml, index);

    HOLD(&lock);
    card->usage = usage;
    memcpy(card->users, users, usage.count * sizeof *users);
    return card_use_judge(&card->use, &sample, &limits);
}

/* What the owner runs is not the cluster's business, so no program is named. */
static void name_cause(char reason[REASON_SIZE], const struct card_use *use)
{
    switch (use->verdict) {
    case CARD_SQUEEZED:
        text_put(reason, REASON_SIZE, "others need the GPU's memory");
        break;
    case CARD_MEMORY:
        text_put(reason, REASON_SIZE, "others use over %d MiB of the GPU", limits.memory_mib);
        break;
    case CARD_LOAD:
        text_put(reason, REASON_SIZE, "others use over %d%% of the GPU", use->busy_load);
        break;
    default:
        text_put(reason, REASON_SIZE, "others use the GPU's video engines");
    }
}

/* The reason stays as it began, so that erosd hears of one use once. */
static void set_condition(struct agent *agent, const struct card_use *used)
{
    static char reason[REASON_SIZE];
    if (!used)
        *reason = '\0';
    else if (!*reason)
        name_cause(reason, used);
    agent_set_condition(agent, CONDITION_BUSY, used ? reason : NULL);
}

/* Slurm picks the card, so the one with least room counts. */
static void tell_of_room(struct agent *agent)
{
    static double told_at;
    HOLD(&agent->lock);
    int taken_mib = 0;
    for (int i = 0; i < card_count; i++)
        taken_mib = MAX(taken_mib, agent->gpus.memory_mib - cards[i].use.room_mib);
    int change = abs(taken_mib - agent->gpu_taken_mib);
    if (change == 0 || (change < NEWS_MIB && clock_seconds() - told_at < NEWS_SECONDS))
        return;
    told_at = clock_seconds();
    agent->gpu_taken_mib = taken_mib;
    pthread_cond_broadcast(&agent->changed);
}

int card_look(struct agent *agent, const struct nvml *nvml, bool node_works,
              struct card_findings *findings, struct error *error)
{
    int count = nvml ? MIN(agent->gpus.count, CARDS_MAX) : 0;
    bool yields = terms_yield_to(agent, YIELD_GPU);
    bool has_learnt = false;
    const struct card_use *used = NULL;
    *findings = (struct card_findings){.next_look = CARD_LOOK_SECONDS};
    for (int i = 0; i < count; i++) {
        int status = look_at(nvml, i, node_works, error);
        if (status < 0)
            return -1;
        has_learnt |= status > 0;
        findings->is_wanted |= yields && cards[i].use.now != CARD_UNUSED;
        if (yields && cards[i].use.verdict != CARD_UNUSED)
            used = &cards[i].use;
        if (cards[i].use.last.has_job)
            findings->next_look = CARD_LOOK_SECONDS_BESIDE_JOB;
    }
    {
        HOLD(&lock);
        card_count = count;
    }
    /* Room is told first, so that a node which is lent again has its new figure. */
    if (!used)
        tell_of_room(agent);
    set_condition(agent, used);
    if (has_learnt)
        save_idle_loads(agent);
    return 0;
}

static void add_jobs(json_object *entries, const struct card *card, const struct host_jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        struct nvml_process sum = {0};
        bool is_here = false;
        for (size_t k = 0; k < card->usage.count; k++) {
            const struct nvml_process *process = &card->usage.processes[k];
            if (!processes_find(&jobs->items[i].processes, process->pid))
                continue;
            is_here = true;
            sum.memory_mib += process->memory_mib;
            sum.load += process->load;
        }
        if (!is_here)
            continue;
        json_object *entry = json_append(entries, json_object_new_object());
        json_set_integer(entry, "id", jobs->items[i].id);
        json_set_integer(entry, "memory_mib", sum.memory_mib);
        json_set_integer(entry, "load", MIN(sum.load, 100));
    }
}

json_object *card_figures(const struct host_jobs *jobs)
{
    json_object *figures = json_object_new_array();
    HOLD(&lock);
    for (int i = 0; i < card_count; i++) {
        const struct card_use *use = &cards[i].use;
        json_object *entry = json_append(figures, json_object_new_object());
        json_set_integer(entry, "total_mib", use->last.total_mib);
        json_set_integer(entry, "free_mib", use->last.free_mib);
        json_set_integer(entry, "room_mib", use->room_mib);
        json_set_integer(entry, "others_mib", use->others_mib);
        json_set_integer(entry, "busy_mib", limits.memory_mib);
        if (use->last.has_loads) {
            json_set_integer(entry, "others_load", use->last.others_load);
            json_set_integer(entry, "others_video_load", use->last.video_load);
        }
        if (limits.load < 0)
            json_set_integer(entry, "idle_load", use->idle.percent);
        json_set_integer(entry, "busy_load", use->busy_load);
        add_jobs(json_add_array(entry, "jobs"), &cards[i], jobs);
    }
    return figures;
}

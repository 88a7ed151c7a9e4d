#include "erosd/reports/checkup.h"

#include <string.h>

#include "cli/doctor/exam.h"
#include "cli/doctor/facts.h"
#include "cli/doctor/probe.h"
#include "erosd/power/wake.h"
#include "erosd/reports/handlers.h"
#include "erosd/reports/status.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/config/standby.h"

#define ROUND_SECONDS 8.0       /* the wait for an agent, whose own probes may take two */
#define ROUND_LEAST_SECONDS 1.0 /* however many ask, the nodes are asked no more often */
#define REFUSAL_SECONDS 60

struct answer {
    int64_t round;
    json_object *facts;
    double skew;
};

struct checkup {
    int64_t round;
    double began_at;
    json_object *accounts;
    pthread_cond_t answered;
    struct answer answers[]; /* one for each node */
};

static struct answer *answer_of(const struct controller *controller, const struct node *node)
{
    return &controller->checkup->answers[node - controller->nodes];
}

void checkup_ask(json_object *reply, const struct controller *controller, const struct node *node)
{
    assert(thread_holds(&controller->lock));
    const struct checkup *checkup = controller->checkup;
    if (!checkup || clock_seconds() - checkup->began_at > ROUND_SECONDS ||
        answer_of(controller, node)->round == checkup->round)
        return;
    json_object *questions = json_add_object(reply, "checkup");
    json_set_integer(questions, "round", checkup->round);
    json_set(questions, "accounts", json_copy(checkup->accounts));
}

int handle_facts(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    double skew = (double)(json_integer(request->json, "time") - time(NULL));
    HOLD(&controller->lock);
    const struct node *node = node_find(controller, request->arguments[0]);
    int64_t round = json_integer(request->json, "round");
    if (!node || !controller->checkup || round > controller->checkup->round ||
        round <= answer_of(controller, node)->round)
        return fail_code(error, ESTALE, "nobody waits for these facts");
    json_object_put(answer_of(controller, node)->facts);
    *answer_of(controller, node) = (struct answer){round, json_copy(request->json), skew};
    pthread_cond_broadcast(&controller->checkup->answered);
    return 0;
}

/* The asker and those with jobs are named, since a directory may refuse to list its users. */
static json_object *list_accounts(struct controller *controller, uid_t asker)
{
    AUTO_JSON json_object *users = json_object_new_object();
    {
        HOLD(&controller->lock);
        for (size_t i = 0; i < controller->queue.count; i++) {
            char key[16];
            uid_t owner = controller->queue.jobs[i].info->user_id;
            TEXT_PUT(key, "%u", owner);
            if (may_see(controller, NO_VAL, owner))
                json_set_integer(users, key, owner);
        }
        if (controller->cluster.settings)
            json_set_integer(users, "SlurmUser", controller->cluster.settings->slurm_user_id);
    }
    json_object *accounts = json_object_new_object();
    accounts_add(accounts, asker);
    json_object_object_foreach (users, key, user) {
        (void)key;
        accounts_add(accounts, (uid_t)json_object_get_int64(user));
    }
    accounts_add_all(accounts);
    return accounts;
}

/* Returns a round that began after this call, or -1 without memory. */
static int64_t join_round(struct controller *controller, json_object *accounts)
{
    HOLD(&controller->lock);
    struct checkup *checkup = controller->checkup;
    size_t count = (size_t)controller->config.node_count;
    if (!checkup) {
        checkup = controller->checkup = calloc(1, sizeof *checkup + count * sizeof(struct answer));
        if (!checkup)
            return -1;
        /* An agent answers each number once, so none may return after a restart. */
        checkup->round = (int64_t)controller->started << 20 | arc4random_uniform(1 << 19);
        pthread_cond_init(&checkup->answered, NULL);
    }
    int64_t round = checkup->round + 1;
    while (checkup->round < round && thread_wait_until(&checkup->answered, &controller->lock,
                                                       checkup->began_at + ROUND_LEAST_SECONDS))
        ;
    if (checkup->round >= round)
        return round;
    checkup->round = round;
    checkup->began_at = clock_seconds();
    json_object_put(checkup->accounts);
    checkup->accounts = json_copy(accounts);
    for (size_t i = 0; i < count; i++)
        node_tell(&controller->nodes[i]);
    return round;
}

static bool is_absent(const struct node *node)
{
    return node_is_absent(node) || node_is(node, STATE_UNKNOWN);
}

static bool awaits_answers(const struct controller *controller, int64_t round)
{
    for (int i = 0; i < controller->config.node_count; i++)
        if (!is_absent(&controller->nodes[i]) && controller->checkup->answers[i].round < round)
            return true;
    return false;
}

static void set_number(json_object *settings, const char *key, uint32_t number)
{
    char text[16];
    TEXT_PUT(text, "%u", number);
    json_set_text(settings, key, text);
}

/* By the keys of slurm.conf. */
static void describe_running(json_object *settings, const slurm_conf_t *conf)
{
    json_set_text(settings, "JobSubmitPlugins", conf->job_submit_plugins);
    json_set_text(settings, "NodeFeaturesPlugins", conf->node_features_plugins);
    json_set_text(settings, "SelectType", conf->select_type);
    json_set_text(settings, "GresTypes", conf->gres_plugins);
    json_set_text(settings, "SuspendProgram", conf->suspend_program);
    json_set_text(settings, "SuspendExcNodes", conf->suspend_exc_nodes);
    json_set_text(settings, "SuspendExcParts", conf->suspend_exc_parts);
    json_set_text(settings, "ResumeProgram", conf->resume_program);
    json_set_text(settings, "SchedulerParameters", conf->sched_params);
    set_number(settings, "ReturnToService", conf->ret2service);
    set_number(settings, "JobRequeue", conf->job_requeue);
    set_number(settings, "SuspendTime", conf->suspend_time);
    set_number(settings, "ResumeTimeout", conf->resume_timeout);
}

/* Whether slurm.conf exempts the node from Slurm's power saving. */
static bool is_exempt(const struct cluster *cluster, const char *named, const node_info_t *info)
{
    for (uint32_t i = 0; i < cluster->partitions->record_count; i++) {
        const partition_info_t *partition = &cluster->partitions->partition_array[i];
        if (text_list_has(cluster->settings->suspend_exc_parts, partition->name) &&
            cluster_ranges_have(cluster, partition->node_inx, info))
            return true;
    }
    return text_list_has(named, info->name);
}

/* An entry for each node, in their order, with a probe of its slurmd that joins `probes`. */
static json_object *list_nodes(struct controller *controller, json_object *probes)
{
    json_object *hosts = json_object_new_array();
    HOLD(&controller->lock);
    const slurm_conf_t *settings = controller->cluster.settings;
    AUTO_FREE char *exempt = settings ? jobdesc_expand_nodes(settings->suspend_exc_nodes) : NULL;
    for (int i = 0; i < controller->config.node_count; i++) {
        const struct node *node = &controller->nodes[i];
        const node_info_t *info = node_in_slurm(controller, node);
        json_object *host = json_append(hosts, json_object_new_object());
        json_object *probe = probe_create(info && info->node_addr ? info->node_addr : node->name,
                                          info ? info->port : 0);
        json_set_text(host, "name", node->name);
        json_set_text(host, "role", node->config->relay_only ? ROLE_RELAY : ROLE_NODE);
        json_set(host, "slurmd", json_object_get(json_append(probes, probe)));
        json_set_integer(host, "slurm_gpus", info ? count_gpus(info->gres) : 0);
        json_set_flag(host, "exempt",
                      settings && info && is_exempt(&controller->cluster, exempt, info));
        if (controller->cluster.nodes && !node->config->relay_only)
            json_set_flag(host, "in_slurm", info);
    }
    return hosts;
}

/* Only a plain path can be judged without running the command. */
static void check_wake_program(json_object *host, const struct node_config *node)
{
    char path[SETTING_MAX];
    const char *command = node->wake_command;
    TEXT_PUT(path, "%.*s", (int)strcspn(command, " \t;&|<>"), command);
    if (*path == '/' && !strpbrk(path, "$`'\"\\*?") && access(path, X_OK) < 0)
        json_set_text(host, "missing_wake_program", path);
}

static void add_answers(json_object *reply, struct controller *controller, int64_t round,
                        double deadline)
{
    HOLD(&controller->lock);
    while (awaits_answers(controller, round) &&
           thread_wait_until(&controller->checkup->answered, &controller->lock, deadline))
        ;
    for (int i = 0; i < controller->config.node_count; i++) {
        const struct node *node = &controller->nodes[i];
        const struct answer *answer = answer_of(controller, node);
        json_object *host = json_at(json_child(reply, "hosts"), (size_t)i);
        json_set_text(host, "state", node_shown_state(controller, node));
        json_set_text(host, "detail", node->detail);
        json_set_flag(host, "absent", is_absent(node));
        json_set_text(host, "wake_failure", wake_was_called_off(node) ? "" : node->wake.failure);
        check_wake_program(host, node->config);
        if (answer->round >= round) {
            json_set(host, "facts", json_copy(answer->facts));
            json_set_real(host, "skew", answer->skew);
        }
    }
    if (controller->cluster.settings) {
        describe_running(json_add_object(reply, "running"), controller->cluster.settings);
        json_set_integer(reply, "slurm_silent_for", slurm_silence(controller));
    }
}

static void add_controller(json_object *reply, const struct config *config, json_object *facts)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name);
    json_set_flag(reply, "disabled", standby_is_on(config->state_dir));
    json_object *host = json_append(json_child(reply, "hosts"), json_object_new_object());
    json_set_text(host, "name", name);
    json_set_text(host, "role", ROLE_CONTROLLER);
    json_set_real(host, "skew", 0);
    json_set(host, "facts", facts);
}

static void add_refusals(json_object *reply)
{
    AUTO_JSON json_object *all = server_refusals();
    json_object *recent = json_add_array(reply, "refusals");
    JSON_FOREACH (refusal, all)
        if (time(NULL) - json_integer(refusal, "at") < REFUSAL_SECONDS)
            json_append(recent, json_object_get(refusal));
}

int handle_checkup(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    json_object *reply = request->reply;
    AUTO_JSON json_object *accounts = list_accounts(controller, request->sender);
    int64_t round = join_round(controller, accounts);
    if (round < 0)
        return fail_memory(error);
    double deadline = clock_seconds() + ROUND_SECONDS;
    AUTO_JSON json_object *probes = json_object_new_array();
    json_set(reply, "hosts", list_nodes(controller, probes));
    json_set(reply, "listen",
             json_object_get(json_append(probes, probe_create(controller->config.listen, 0))));
    probes_run(probes);
    add_controller(reply, &controller->config, facts_gather(&controller->config));
    add_answers(reply, controller, round, deadline);
    add_refusals(reply);
    return 0;
}

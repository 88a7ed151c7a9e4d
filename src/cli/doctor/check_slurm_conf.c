/* The settings of slurm.conf that defeat us, in each host's file and in the running slurmctld. */
#include <string.h>
#include <sys/param.h>

#include "cli/doctor/checks.h"
#include "lib/base/text.h"

#define ENABLE "Run 'eros enable', which adds it, and restart Slurm's daemons."
#define NEVER_SECONDS 100000000 /* a SuspendTime of three years */
#define DEFAULT_RESUME_SECONDS 60

/* `value` is that of the rule's key, "" if it is unset. */
typedef bool breach_t(const char *value, const json_object *settings, const struct config *config);

#define BREACH(name)                                                                               \
    static bool name(const char *value, const json_object *settings __attribute__((unused)),       \
                     const struct config *config __attribute__((unused)))

BREACH(lacks_job_submit)
{
    return !text_list_has(value, "eros") && !text_list_has(value, "job_submit/eros");
}

BREACH(lacks_node_features)
{
    return !text_list_has(value, "eros") && !text_list_has(value, "node_features/eros");
}

/* The default depends on the release, and only the running slurmctld tells it. */
BREACH(cannot_select_gpus)
{
    return *value && !strstr(value, "cons_tres");
}

BREACH(lacks_gpu)
{
    return !text_list_has(value, "gpu");
}

BREACH(is_two)
{
    return strtol(value, NULL, 10) == 2;
}

BREACH(is_zero)
{
    return *value && strtol(value, NULL, 10) == 0;
}

BREACH(holds_failed_launches)
{
    return !strcasestr(value, "nohold_on_prolog_fail");
}

static bool suspends_idle_nodes(const json_object *settings)
{
    long seconds = strtol(json_text(settings, "SuspendTime"), NULL, 10);
    return seconds > 0 && seconds < NEVER_SECONDS && *json_text(settings, "SuspendProgram");
}

static bool has_exemptions(const json_object *settings)
{
    return *json_text(settings, "SuspendExcNodes") || *json_text(settings, "SuspendExcParts");
}

/* Whom the exemptions cover is known only from the running slurmctld: see check_node_line(). */
BREACH(suspends_every_node)
{
    (void)value;
    return suspends_idle_nodes(settings) && !has_exemptions(settings);
}

BREACH(cuts_wakes_short)
{
    int methods = 0;
    for (int i = 0; i < config->node_count; i++)
        methods = MAX(methods, config->nodes[i].wake.count);
    long seconds = *value ? strtol(value, NULL, 10) : DEFAULT_RESUME_SECONDS;
    return methods > 0 && strstr(json_text(settings, "ResumeProgram"), "/eros-resume") &&
           seconds < (methods + 1L) * config->wake_timeout;
}

static const struct rule {
    const char *key;
    breach_t *is_breached;
    bool fatal;
    const char *harm;
    const char *fix;
} rules[] = {
    {"JobSubmitPlugins", lacks_job_submit, true, "without eros, #EROS lines are ignored", ENABLE},
    {"NodeFeaturesPlugins", lacks_node_features, true,
     "without eros, Slurm rejects a job while its nodes are off", ENABLE},
    {"SelectType", cannot_select_gpus, true, "variants cannot ask for GPUs by the node",
     "Set SelectType=select/cons_tres, and restart Slurm's daemons."},
    {"GresTypes", lacks_gpu, true, "without gpu, no job can ask for one", ENABLE},
    {"ReturnToService", is_two, true,
     "a quick reboot of a node fails its job, and a node that we set down comes back",
     "Set ReturnToService=1, and run 'scontrol reconfigure'."},
    {"JobRequeue", is_zero, true, "an interrupted job fails instead of going on",
     "Set JobRequeue=1, and run 'scontrol reconfigure'."},
    {"SuspendTime", suspends_every_node, true,
     "Slurm powers down a node that it finds idle, though its owner may be at the keyboard",
     "Name the desktops in SuspendExcNodes, or set SuspendTime=1000000000."},
    {"ResumeTimeout", cuts_wakes_short, false, "Slurm gives a wake up before its methods are tried",
     "Raise it above WakeTimeout times one more than a node's number of methods."},
    {"SchedulerParameters", holds_failed_launches, false,
     "without nohold_on_prolog_fail, a job whose launch fails as its node goes off is held",
     ENABLE},
};

static bool breaches(const struct exam *exam, const struct rule *rule, const json_object *settings)
{
    return settings && rule->is_breached(json_text(settings, rule->key), settings, exam->config);
}

static void apply_rule(struct exam *exam, const json_object *host, const struct rule *rule)
{
    const json_object *written = json_child(host_fact(host, "slurm"), "settings");
    const json_object *running =
        host == exam->controller ? json_child(exam->evidence, "running") : NULL;
    bool in_file = breaches(exam, rule, written);
    if (!in_file && !breaches(exam, rule, running))
        return;
    const char *value = json_text(in_file ? written : running, rule->key);
    (rule->fatal ? exam_fail : exam_warn)(exam, host_name(host), "%s%s%s%s: %s.",
                                          in_file ? "" : "In the running slurmctld, ", rule->key,
                                          *value ? "=" : " is unset", value, rule->harm);
    bool is_mended = !in_file && json_child(written, rule->key);
    exam_advise(exam, "%s",
                is_mended ? "slurm.conf is right already; restart slurmctld." : rule->fix);
}

static void check_node_line(struct exam *exam, const json_object *host)
{
    const json_object *running = json_child(exam->evidence, "running");
    if (suspends_idle_nodes(running) && has_exemptions(running) && json_flag(host, "in_slurm") &&
        !json_flag(host, "exempt")) {
        exam_fail(exam, host_name(host),
                  "SuspendTime=%s applies to it, so Slurm powers it down under its owner.",
                  json_text(running, "SuspendTime"));
        exam_advise(exam, "Add it to SuspendExcNodes, and run 'scontrol reconfigure'.");
    }
    if (json_child(host, "in_slurm") && !json_flag(host, "in_slurm")) {
        exam_fail(exam, host_name(host), "eros.conf names it, but slurm.conf does not.");
        exam_advise(exam, "Give it a NodeName line, or correct its name in eros.conf.");
    } else if (text_equal(json_text(host, "state"), "slurmd_invalid")) {
        exam_fail(exam, host_name(host), "Slurm rejects its registration.");
        exam_advise(exam, "Make its NodeName line and gres.conf agree with 'slurmd -C' and "
                          "'slurmd -G' there, and restart slurmd.");
    } else if (json_flag(host, "in_slurm") && json_integer(host, "slurm_gpus") == 0 &&
               json_integer(host_fact(host, "gpu"), "count") > 0) {
        exam_warn(exam, host_name(host), "It has a GPU, but slurm.conf gives it none.");
        exam_advise(exam, "Add Gres=gpu:1 to its NodeName line, and the card to gres.conf.");
    }
}

void check_slurm_conf_of(struct exam *exam, const json_object *host)
{
    const json_object *slurm = host_fact(host, "slurm");
    if (host_is(host, ROLE_RELAY))
        return;
    exam->examined += slurm != NULL;
    if (*json_text(slurm, "error")) {
        exam_fail(exam, host_name(host), "%s.", json_text(slurm, "error"));
        exam_advise(exam, "Mend slurm.conf there, or set SLURM_CONF for our daemons.");
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply_rule(exam, host, &rules[i]);
    if (host == exam->controller && json_flag(slurm, "has_backup")) {
        exam_warn(exam, host_name(host),
                  "slurm.conf names a backup controller, but erosd has none: while this host is "
                  "down, no #EROS job starts or ends.");
        exam_advise(exam, "Install slurm-eros and eros.conf on the backup, whose slurmctld does "
                          "not start without the plugins. Run erosd on this host only.");
    }
    check_node_line(exam, host);
}

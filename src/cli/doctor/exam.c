#include <stdarg.h>

#include "cli/doctor/checks.h"
#include "lib/base/text.h"

#define REPORT_VERSION 1
#define SENTENCE_SIZE 1400

static const struct check {
    const char *name;
    void (*once)(struct exam *exam);
    void (*each)(struct exam *exam, const json_object *host);
    const char *all_is_well;
} checks[] = {
    {"eros.conf", check_config, check_config_of, "It is valid, and each copy is the same"},
    {"daemons", check_daemons, check_daemons_of, "They are running"},
    {"install", NULL, check_install_of, "One release, its launcher, room for scratch"},
    {"state", NULL, check_state_of, "No damage has been found in StateDir"},
    {"plugins", NULL, check_plugins_of, "Built for the Slurm that is installed"},
    {"slurm.conf", NULL, check_slurm_conf_of, "No setting is against us"},
    {"munge", check_munge, check_munge_of, "Credentials are accepted"},
    {"clocks", check_clock, check_clock_of, "They agree with the controller's"},
    {"users", NULL, check_users_of, "Their ids are the controller's"},
    {"network", check_network, check_network_of, "The ports that were tried answer"},
    {"driver", NULL, check_driver_of, "NVML finds the GPUs"},
    {"self-test", NULL, check_self_test_of, "The GPUs have passed"},
    {"workloads", NULL, check_workloads_of, "eros-kg, where installed, has its libraries"},
    {"desktop", NULL, check_desktop_of, "No link drops at a suspend, and none is under WSL2"},
    {"wake", NULL, check_wake_of, "Nothing stands in a wake's way"},
};

static void add_finding(struct exam *exam, const char *level, const char *host, const char *format,
                        va_list arguments)
{
    char problem[SENTENCE_SIZE];
    vsnprintf(problem, sizeof problem, format, arguments);
    exam->latest = NULL;
    JSON_FOREACH (finding, exam->findings)
        if (text_equal(json_text(finding, "problem"), problem))
            exam->latest = finding;
    if (!exam->latest) {
        exam->latest = json_append(exam->findings, json_object_new_object());
        json_set_text(exam->latest, "level", level);
        json_add_array(exam->latest, "hosts");
        json_set_text(exam->latest, "problem", problem);
    }
    json_object *hosts = json_child(exam->latest, "hosts");
    if (host && !text_equal(json_object_get_string(json_at(hosts, json_count(hosts) - 1)), host))
        json_append(hosts, json_object_new_string(host));
}

void exam_fail(struct exam *exam, const char *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_finding(exam, RESULT_FAIL, host, format, arguments);
    va_end(arguments);
}

void exam_warn(struct exam *exam, const char *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_finding(exam, RESULT_WARN, host, format, arguments);
    va_end(arguments);
}

void exam_advise(struct exam *exam, const char *format, ...)
{
    char fix[SENTENCE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fix, sizeof fix, format, arguments);
    va_end(arguments);
    json_set_text(exam->latest, "fix", fix);
}

const json_object *exam_host(const struct exam *exam, const char *name)
{
    JSON_FOREACH (host, exam->hosts)
        if (text_equal(host_name(host), name) && !host_is(host, ROLE_CONTROLLER))
            return host;
    return NULL;
}

const char *host_name(const json_object *host)
{
    return json_text(host, "name");
}

bool host_is(const json_object *host, const char *role)
{
    return text_equal(json_text(host, "role"), role);
}

json_object *host_fact(const json_object *host, const char *key)
{
    return json_child(json_child(host, "facts"), key);
}

static int count_findings(const json_object *findings, const char *level)
{
    int count = 0;
    JSON_FOREACH (finding, findings)
        count += text_equal(json_text(finding, "level"), level);
    return count;
}

static void run_check(json_object *report, struct exam *exam, const struct check *check)
{
    json_object *entry = json_append(json_child(report, "checks"), json_object_new_object());
    json_set_text(entry, "check", check->name);
    exam->findings = json_object_new_array();
    exam->examined = 0;
    if (check->once)
        check->once(exam);
    JSON_FOREACH (host, exam->hosts)
        check->each(exam, host);
    int failures = count_findings(exam->findings, RESULT_FAIL);
    int warnings = count_findings(exam->findings, RESULT_WARN);
    json_set_integer(report, "failures", json_integer(report, "failures") + failures);
    json_set_integer(report, "warnings", json_integer(report, "warnings") + warnings);
    const char *result = exam->examined ? RESULT_OK : RESULT_SKIPPED;
    if (failures)
        result = RESULT_FAIL;
    else if (warnings)
        result = RESULT_WARN;
    json_set_text(entry, "result", result);
    if (!failures && !warnings)
        json_set_text(entry, "summary",
                      exam->examined ? check->all_is_well
                                     : "No host that answered has this to check");
    json_set_integer(entry, "hosts_examined", exam->examined);
    json_set(entry, "findings", exam->findings);
}

json_object *exam_run(const struct config *config, const json_object *evidence)
{
    struct exam exam = {
        .config = config, .evidence = evidence, .hosts = json_child(evidence, "hosts")};
    json_object *report = json_object_new_object();
    json_set_integer(report, "version", REPORT_VERSION);
    json_object *unexamined = json_add_array(report, "not_examined");
    JSON_FOREACH (host, exam.hosts)
        if (host_is(host, ROLE_CONTROLLER))
            exam.controller = host;
    for (int i = 0; i < config->node_count; i++)
        if (!json_child(exam_host(&exam, config->nodes[i].name), "facts"))
            json_append(unexamined, json_object_new_string(config->nodes[i].name));
    json_add_array(report, "checks");
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        run_check(report, &exam, &checks[i]);
    return report;
}

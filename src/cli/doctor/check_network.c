/*
 * A port that refuses a connection shows a daemon that is down. Any other failure to connect
 * shows a fault in the network.
 */
#include "cli/doctor/checks.h"
#include "lib/base/text.h"
#include "lib/net/protocol.h"

static bool has_failed(const json_object *probe)
{
    return json_child(probe, "error");
}

static bool has_connected(const json_object *probe)
{
    return json_integer(probe, "port") != 0 && !has_failed(probe);
}

/* Its agent has answered through erosd just now, and is not about to go. */
static bool is_in_touch(const json_object *host)
{
    return !host_is(host, ROLE_CONTROLLER) && json_child(host, "skew") &&
           !text_list_has(PRESENCE_LEAVING "," PRESENCE_OFF, json_text(host, "state"));
}

/* One that the controller itself reaches is running, so a refusal is then a firewall's. */
static bool shows_daemon_down(const struct exam *exam, const json_object *host, const char *daemon)
{
    return json_flag(host_fact(host, daemon), "refused") &&
           !has_connected(host_fact(exam->controller, daemon));
}

static bool erosd_has_answered(const struct exam *exam)
{
    return json_child(exam->controller, "skew");
}

void check_daemons(struct exam *exam)
{
    const char *here = json_text(exam->evidence, "here");
    long long silence = json_integer(exam->evidence, "slurm_silent_for");
    if (*json_text(exam->evidence, "agent_error")) {
        exam_fail(exam, here, "%s.", json_text(exam->evidence, "agent_error"));
        exam_advise(exam, "Run 'systemctl enable --now eros-agent'.");
    }
    if (silence && has_connected(host_fact(exam->controller, "slurmctld"))) {
        exam_fail(exam, host_name(exam->controller),
                  "slurmctld listens, but has not answered erosd for %lld s.", silence);
        exam_advise(exam, "If 'scontrol ping' fails too, restart slurmctld; else restart erosd.");
    }
}

static void check_erosd_from(struct exam *exam, const json_object *host)
{
    const json_object *probe = host_fact(host, "erosd");
    const char *error = json_text(exam->evidence, "erosd_error");
    if (erosd_has_answered(exam))
        return;
    if (json_flag(probe, "refused")) {
        exam_fail(exam, NULL, "erosd is not running: nothing listens on port %d of %s.",
                  (int)json_integer(probe, "port"), json_text(probe, "host"));
        exam_advise(exam, "Run 'systemctl enable --now erosd' there. If it runs, set Listen in "
                          "eros.conf to the address that the nodes use.");
    } else if (has_connected(probe) && *error && !host_refusal(exam, host)) {
        exam_fail(exam, NULL, "erosd listens, but the request failed: %s.", error);
        exam_advise(exam, "Restart erosd, and see that it is of the same release as this command.");
    }
}

static void check_agent_of(struct exam *exam, const json_object *host)
{
    if (!json_child(host, "state") || json_child(host, "skew") || host_refusal(exam, host))
        return;
    if (!json_flag(host, "absent")) {
        exam_warn(exam, host_name(host), "Its agent did not answer the doctor's questions.");
        exam_advise(exam, "Unless it has just gone off, upgrade slurm-eros there.");
    } else if (text_equal(json_text(host, "state"), "unknown") &&
               !has_connected(json_child(host, "slurmd"))) {
        exam_warn(exam, host_name(host), "Its agent has never been heard.");
        exam_advise(exam, "Switch it on, and run 'systemctl enable --now eros-agent' there.");
    }
}

void check_daemons_of(struct exam *exam, const json_object *host)
{
    const json_object *slurmctld = host_fact(host, "slurmctld");
    exam->examined += json_child(host, "facts") != NULL;
    check_erosd_from(exam, host);
    if (shows_daemon_down(exam, host, "slurmctld")) {
        exam_fail(exam, NULL, "slurmctld is not running: nothing listens on port %d of %s.",
                  (int)json_integer(slurmctld, "port"), json_text(slurmctld, "host"));
        exam_advise(exam,
                    "Mend any failure under 'plugins', then run 'systemctl start slurmctld'.");
    }
    if (is_in_touch(host) && json_flag(json_child(host, "slurmd"), "refused")) {
        exam_fail(exam, host_name(host), "slurmd is not running: its port refuses connections.");
        exam_advise(exam, "Mend any failure under 'plugins', then run 'systemctl start slurmd'.");
    }
    check_agent_of(exam, host);
}

void check_network(struct exam *exam)
{
    const char *address = json_text(json_child(exam->evidence, "listen"), "address");
    bool misses_a_host = false;
    JSON_FOREACH (host, exam->hosts)
        misses_a_host |= json_flag(host, "absent");
    if (misses_a_host && (text_after(address, "127.") || text_equal(address, "::1"))) {
        exam_fail(exam, host_name(exam->controller),
                  "erosd listens on %s, which no other host can reach.", address);
        exam_advise(exam, "Set Listen in eros.conf to its address on the VPN, and restart erosd.");
    }
}

static void check_towards_controller(struct exam *exam, const json_object *host, const char *daemon,
                                     bool fatal)
{
    const json_object *probe = host_fact(host, daemon);
    if (!has_failed(probe) || shows_daemon_down(exam, host, daemon))
        return;
    (fatal ? exam_fail : exam_warn)(
        exam, host_name(host), "It cannot reach %s on port %d of %s: %s.", daemon,
        (int)json_integer(probe, "port"), json_text(probe, "host"), json_text(probe, "error"));
    exam_advise(exam, "Check the VPN and that name there, and open TCP port %d on the controller.",
                (int)json_integer(probe, "port"));
}

static void check_from_controller(struct exam *exam, const json_object *host)
{
    const json_object *probe = json_child(host, "slurmd");
    if (is_in_touch(host) && has_failed(probe) && !json_flag(probe, "refused")) {
        exam_fail(exam, host_name(host), "The controller cannot reach its slurmd on port %d: %s.",
                  (int)json_integer(probe, "port"), json_text(probe, "error"));
        exam_advise(exam, "Check its NodeAddr in slurm.conf, and open that TCP port on it.");
    } else if (json_flag(host, "absent") && has_connected(probe) && !host_refusal(exam, host)) {
        exam_fail(exam, host_name(host), "Its slurmd answers, but erosd does not hear its agent.");
        exam_advise(exam,
                    "Run 'eros doctor' there: eros-agent or munged is down, or TCP port %d of the "
                    "controller is closed to it.",
                    exam->config->port);
    }
}

void check_network_of(struct exam *exam, const json_object *host)
{
    if (!host_is(host, ROLE_RELAY)) {
        exam->examined += !host_is(host, ROLE_CONTROLLER) && host_fact(host, "slurmctld");
        check_towards_controller(exam, host, "slurmctld", true);
        check_from_controller(exam, host);
    }
    /* An agent that is heard all the same has another path. */
    if (!host_is(host, ROLE_CONTROLLER) || !erosd_has_answered(exam))
        check_towards_controller(exam, host, "erosd", !json_child(host, "skew"));
}

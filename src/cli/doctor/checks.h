/*
 * The doctor's checks. A check reads only the evidence in `struct exam`, and never the system, so a
 * unit test can give it any cluster. It reports with exam_fail() or exam_warn(), and then names the
 * fix with exam_advise().
 */
#ifndef EROS_CLI_DOCTOR_CHECKS_H
#define EROS_CLI_DOCTOR_CHECKS_H

#include "cli/doctor/exam.h"

struct exam {
    const struct config *config;
    const json_object *evidence;
    const json_object *hosts;
    const json_object *controller; /* its host, or NULL */

    /* The check under way. */
    json_object *findings;
    json_object *latest;
    int examined; /* hosts; a check with none and no finding was skipped */
};

/* Hosts with the same problem share a finding, so the text must not name its host. */
void exam_fail(struct exam *exam, const char *host, const char *format, ...) PRINTF_LIKE(3);
void exam_warn(struct exam *exam, const char *host, const char *format, ...) PRINTF_LIKE(3);
/* Every finding is followed by this. */
void exam_advise(struct exam *exam, const char *format, ...) PRINTF_LIKE(2);

const json_object *exam_host(const struct exam *exam, const char *name);
const char *host_name(const json_object *host);
bool host_is(const json_object *host, const char *role);
/* A part of the host's facts, or NULL. */
json_object *host_fact(const json_object *host, const char *key);
/* Why munge refused a host that is therefore not heard, or NULL. */
const char *host_refusal(const struct exam *exam, const json_object *host);

/* Each is given every host in turn. Those without a host run once. */
void check_config(struct exam *exam);
void check_config_of(struct exam *exam, const json_object *host);
void check_daemons(struct exam *exam);
void check_daemons_of(struct exam *exam, const json_object *host);
void check_install_of(struct exam *exam, const json_object *host);
void check_state_of(struct exam *exam, const json_object *host);
void check_plugins_of(struct exam *exam, const json_object *host);
void check_slurm_conf_of(struct exam *exam, const json_object *host);
void check_munge(struct exam *exam);
void check_munge_of(struct exam *exam, const json_object *host);
void check_clock(struct exam *exam);
void check_clock_of(struct exam *exam, const json_object *host);
void check_users_of(struct exam *exam, const json_object *host);
void check_network(struct exam *exam);
void check_network_of(struct exam *exam, const json_object *host);
void check_driver_of(struct exam *exam, const json_object *host);
void check_self_test_of(struct exam *exam, const json_object *host);
void check_workloads_of(struct exam *exam, const json_object *host);
void check_desktop_of(struct exam *exam, const json_object *host);
void check_wake_of(struct exam *exam, const json_object *host);

#endif

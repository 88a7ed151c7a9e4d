/*
 * Judges the evidence that `eros doctor` has gathered. It is a pure function, of this JSON:
 *
 *   hosts             each with a "name", a "role", the "facts" that it gave (see facts.h), and
 *                     what erosd knows of it: "state", "detail", "absent", "skew", "slurmd" (a
 *                     probe), "in_slurm", "exempt" (from power saving), "slurm_gpus",
 *                     "wake_failure", "missing_wake_program"
 *   running           the settings that slurmctld runs with
 *   refusals          the peers whose credentials munge has refused lately
 *   listen            a probe of the address that erosd listens on
 *   disabled, slurm_silent_for
 *   config_error, munge_error, erosd_error, agent_error
 *                     what went wrong on the host where the command runs, which is named "here"
 */
#ifndef EROS_CLI_DOCTOR_EXAM_H
#define EROS_CLI_DOCTOR_EXAM_H

#include "lib/base/json.h"
#include "lib/config/config.h"

#define ROLE_CONTROLLER "controller"
#define ROLE_NODE "node"
#define ROLE_RELAY "relay"

#define RESULT_OK "ok"
#define RESULT_SKIPPED "skipped"
#define RESULT_WARN "warn"
#define RESULT_FAIL "fail"

/* The report that `eros doctor --json` prints. `config` is zeroed if it could not be read. */
json_object *exam_run(const struct config *config, const json_object *evidence);

#endif

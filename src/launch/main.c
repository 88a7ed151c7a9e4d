/*
 * eros-launch: the interpreter of every rewritten job. It waits for the inputs, runs the script,
 * and keeps the job running until the results are home.
 *
 * Slurm takes this program's end for the job's end, even from an attempt that it has requeued. So
 * it ends only when erosd says so or Slurm asks it to, however long the controller is away.
 */
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "launch/inquiry.h"
#include "launch/script.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/token.h"
#include "lib/job/envelope.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"
#include "lib/net/reach.h"

#define RETRY_SECONDS 0.25

static const struct usage usage = {
    .operands = "SCRIPT [ARGUMENT]...",
    .least = 1,
    .most = INT_MAX,
    .runs_operands = true,
    .about = "Slurm starts this for a job with #EROS lines; it has no other use.\n",
};

/* Asks until there is an answer. */
static json_object *ask(struct client *client, const char *route, json_object *question,
                        bool may_give_up)
{
    for (;; clock_sleep(RETRY_SECONDS)) {
        struct error error;
        json_set_flag(question, "terminated", was_terminated());
        json_object *reply = client_post(client, route, question, &error);
        if (reply)
            return reply;
        if (error.code != EAGAIN && error.code != ESTALE) {
            log_line("%s", error.text);
            exit(EX_CONFIG);
        }
        if (was_terminated() && (may_give_up || error.code == ESTALE))
            end_like(W_EXITCODE(0, SIGTERM));
    }
}

static void exit_if_told(const json_object *reply)
{
    if (text_equal(json_text(reply, "verdict"), VERDICT_EXIT))
        end_like((int)json_integer(reply, "wait_status"));
}

static json_object *begin_attempt(struct client *client, const char *launcher)
{
    mode_t mask = umask(0);
    umask(mask);
    AUTO_JSON json_object *request = json_object_new_object();
    json_set_text(request, "launcher", launcher);
    json_set_integer(request, "job_id", number_in("SLURM_JOB_ID"));
    json_set_integer(request, "restart_count", number_in("SLURM_RESTART_COUNT"));
    json_set_text(request, "node", getenv("SLURMD_NODENAME"));
    json_set_integer(request, "batch_step_pid", getppid());
    json_set_integer(request, "umask", mask);
    json_object *reply = ask(client, "/v1/attempts", request, true);
    exit_if_told(reply);
    return reply;
}

static _Noreturn void follow_verdicts(struct client *client, const char *launcher,
                                      const struct script *script)
{
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/attempts/%s/verdict", json_text(script->attempt, "key"));
    json_object *report = json_object_new_object();
    json_set_text(report, "launcher", launcher);
    client->timeout = PROMPT_REPLY_SECONDS;
    for (;;) {
        AUTO_JSON json_object *reply = ask(client, route, report, false);
        exit_if_told(reply);
        if (!text_equal(json_text(reply, "verdict"), VERDICT_RUN) ||
            json_child(report, "wait_status"))
            continue;
        client_release(client); /* the script is not to inherit the connection */
        struct error error;
        bool has_finished = false;
        json_set_text(script->attempt, "checkpoint_variant",
                      json_text(reply, "checkpoint_variant"));
        int status = script_run(script, &has_finished, &error);
        json_set_flag(report, "finished", has_finished);
        json_set_integer(report, "wait_status", status < 0 ? W_EXITCODE(EX_OSERR, 0) : status);
        json_set_text(report, "failure", status < 0 ? error.text : NULL);
    }
}

int main(int argc, char **argv)
{
    struct error error;
    if (options_parse(argc, argv, NULL, &usage, &error) < 0)
        return complain(&error);
    if (!getenv("SLURM_JOB_ID")) {
        log_line("only Slurm starts this; submit the script with sbatch");
        return EXIT_USAGE;
    }
    hold_signals();
    /* Until it is moved, the log lies where anyone who knows its name can reach it. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat status;
        if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
            fchmod(fd, 0600);
    }
    char *stored = file_read(argv[1], ENVELOPE_BYTES_MAX, NULL, &error);
    json_object *record = stored ? envelope_record(stored, &error) : NULL;
    if (!record) {
        log_line("%s", error.text);
        return EX_CONFIG;
    }
    expect_warning(record);
    char launcher[TOKEN_SIZE];
    token_create(launcher);
    struct client client =
        client_for_host(json_text(record, "controller"), (int)json_integer(record, "port"));
    client_use_paths_of_host(&client);
    struct script script = {.text = envelope_script(stored),
                            .arguments = argv + 1,
                            .record = record,
                            .attempt = begin_attempt(&client, launcher)};
    follow_verdicts(&client, launcher, &script);
}

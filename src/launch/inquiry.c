#include "launch/inquiry.h"

#include "lib/base/text.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"
#include "lib/net/reach.h"

static void tell_agent(const json_object *attempt, json_object *news)
{
    char path[PATH_MAX];
    struct error no_last_commit;
    TEXT_PUT(path, "%s/" AGENT_SOCKET, json_text(attempt, "run_dir"));
    AUTO(client_release) struct client agent = client_for_socket(path);
    agent.timeout = AGENT_SECONDS;
    json_set_text(news, "attempt", json_text(attempt, "key"));
    json_object_put(client_post(&agent, "/v1/script", news, &no_last_commit));
}

void tell_agent_of_signal(const json_object *attempt, enum standing_in_slurm standing,
                          double received_at)
{
    AUTO_JSON json_object *news = json_object_new_object();
    json_set_real(news, "received_at", received_at);
    json_set_flag(news, "is_slurms_end", standing != JOB_RUNS_ON);
    json_set_flag(news, "is_requeue", standing == JOB_IS_REQUEUED);
    tell_agent(attempt, news);
}

void tell_agent_of_end(const json_object *attempt, const struct script_end *end)
{
    AUTO_JSON json_object *news = json_object_new_object();
    json_set_integer(news, "wait_status", end->wait_status);
    json_set_flag(news, "precedes_signal", !end->follows_signal);
    json_set_integer(news, "orphan_status", end->orphan_status);
    json_set_real(news, "orphan_ended_at", end->orphan_ended_at);
    json_set_integer(news, "restart_count", number_in("SLURM_RESTART_COUNT"));
    json_set_integer(news, "launcher", getpid());
    tell_agent(attempt, news);
}

int64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : 0;
}

enum standing_in_slurm ask_for_standing(const json_object *record, double seconds)
{
    struct error unknown;
    AUTO(client_release)
    struct client erosd =
        client_for_host(json_text(record, "controller"), (int)json_integer(record, "port"));
    client_use_paths_of_host(&erosd);
    erosd.timeout = seconds;
    AUTO_JSON json_object *question = json_object_new_object();
    json_set_integer(question, "job_id", number_in("SLURM_JOB_ID"));
    json_set_integer(question, "restart_count", number_in("SLURM_RESTART_COUNT"));
    AUTO_JSON json_object *reply = client_post(&erosd, "/v1/standing", question, &unknown);
    if (!reply)
        return JOB_UNKNOWN;
    if (json_flag(reply, "is_requeued"))
        return JOB_IS_REQUEUED;
    return json_flag(reply, "runs_on") ? JOB_RUNS_ON : JOB_IS_ENDING;
}

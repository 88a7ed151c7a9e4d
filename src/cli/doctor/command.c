/* Gathers the evidence: from erosd if it answers, and from this host whatever is down. */
#include <string.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/doctor/exam.h"
#include "cli/doctor/facts.h"
#include "cli/show.h"
#include "cli/table.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/net/client.h"
#include "lib/net/credential.h"
#include "lib/net/protocol.h"

#define AGENT_SECONDS 10
#define TEXT_SIZE 2048

static const struct usage usage = {
    .about = "Checks the controller and each node that is on, and names the fix for each fault.\n"
             "Anyone can run it on any host. It exits with 1 on a failure, not on a warning.\n",
};

static int try_munge(struct error *error)
{
    uid_t sender;
    char claim[16];
    AUTO_FREE char *credential = credential_create("doctor", error);
    return credential ? credential_open(credential, &sender, claim, sizeof claim, error) : -1;
}

static json_object *ask_local_agent(const struct config *config, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" AGENT_SOCKET, config->run_dir);
    AUTO(client_release) struct client client = client_for_socket(path);
    client.timeout = AGENT_SECONDS;
    json_object *reply = client_get(&client, "/v1/facts", error);
    if (!reply)
        error_prefix(error, "eros-agent does not answer");
    return reply;
}

static json_object *find_or_add_host(json_object *evidence, const char *name, const char *role)
{
    json_object *hosts = json_child(evidence, "hosts");
    JSON_FOREACH (host, hosts)
        if (text_equal(json_text(host, "name"), name) && text_equal(json_text(host, "role"), role))
            return host;
    json_object *host =
        json_append(hosts ? hosts : json_add_array(evidence, "hosts"), json_object_new_object());
    json_set_text(host, "name", name);
    json_set_text(host, "role", role);
    return host;
}

/* A node that erosd could not ask speaks for itself. So does any host when erosd is silent. */
static void add_this_host(json_object *evidence, const struct config *config, bool can_ask)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name);
    *strchrnul(name, '.') = '\0';
    struct error error;
    AUTO_JSON json_object *own = can_ask ? ask_local_agent(config, &error) : NULL;
    if (own)
        TEXT_PUT(name, "%s", json_text(own, "name"));
    json_set_text(evidence, "here", name);
    const struct node_config *node = config_find_node(config, name);
    if (!node && json_child(evidence, "hosts"))
        return;
    const char *role = ROLE_CONTROLLER;
    if (node)
        role = node->relay_only ? ROLE_RELAY : ROLE_NODE;
    json_object *host = find_or_add_host(evidence, name, role);
    if (json_child(host, "facts"))
        return;
    if (can_ask && !own && node && !node->relay_only)
        json_set_text(evidence, "agent_error", error.text);
    if (own)
        json_set(host, "facts", json_object_get(json_child(own, "facts")));
    else
        json_set(host, "facts", facts_gather(*config->path ? config : NULL));
}

static json_object *gather_evidence(struct config *config)
{
    struct error config_error;
    struct error munge_error;
    struct error erosd_error;
    bool has_config = config_load(config, &config_error) == 0;
    bool has_munge = try_munge(&munge_error) == 0;
    bool can_ask = has_config && has_munge;
    AUTO_JSON json_object *empty = json_object_new_object();
    json_object *evidence = can_ask ? ask_erosd("/v1/checkup", empty, &erosd_error) : NULL;
    if (!evidence) {
        evidence = json_object_new_object();
        json_set_text(evidence, "erosd_error", can_ask ? erosd_error.text : NULL);
    }
    if (!has_config) {
        config_release(config);
        *config = (struct config){0};
        json_set_text(evidence, "config_error", config_error.text);
    }
    json_set_text(evidence, "munge_error", has_munge ? NULL : munge_error.text);
    add_this_host(evidence, config, can_ask);
    return evidence;
}

static void add_finding(struct libscols_table *table, const char *check, const json_object *finding)
{
    char text[TEXT_SIZE];
    AUTO_FREE char *hosts = name_nodes(json_child(finding, "hosts"));
    bool fatal = text_equal(json_text(finding, "level"), RESULT_FAIL);
    TEXT_PUT(text, "%.200s%s%s", hosts ? hosts : "", hosts && *hosts ? ": " : "",
             json_text(finding, "problem"));
    table_add(table, (const char *[]){check, fatal ? "FAIL" : RESULT_WARN, text, NULL});
    TEXT_PUT(text, "Fix: %s", json_text(finding, "fix"));
    table_add(table, (const char *[]){"", "", text, NULL});
}

static void print_conclusion(const json_object *report)
{
    char text[TEXT_SIZE];
    int failures = (int)json_integer(report, "failures");
    int warnings = (int)json_integer(report, "warnings");
    AUTO_FREE char *missed = name_nodes(json_child(report, "not_examined"));
    TEXT_PUT(text, "%d failure%s, %d warning%s.", failures, failures == 1 ? "" : "s", warnings,
             warnings == 1 ? "" : "s");
    if (missed && *missed)
        TEXT_APPEND(text, " Not examined, being off or silent: %s.", missed);
    putchar('\n');
    print_wrapped(0, text);
}

static void print_report(const json_object *report)
{
    struct libscols_table *table = table_create((const char *[]){"CHECK", "RESULT", "NOTE", NULL});
    JSON_FOREACH (check, json_child(report, "checks")) {
        const char *name = json_text(check, "check");
        JSON_FOREACH (finding, json_child(check, "findings"))
            add_finding(table, name, finding);
        if (json_child(check, "summary"))
            table_add(table, (const char *[]){name, json_text(check, "result"),
                                              json_text(check, "summary"), NULL});
    }
    table_print(table);
    print_conclusion(report);
}

int command_doctor(int argc, char **argv)
{
    bool as_json = false;
    const struct option_spec specs[] = {
        OPTION_FLAG("json", &as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    AUTO(config_release) struct config config = {0};
    AUTO_JSON json_object *evidence = gather_evidence(&config);
    AUTO_JSON json_object *report = exam_run(&config, evidence);
    if (as_json)
        puts(json_pretty(report));
    else
        print_report(report);
    return json_integer(report, "failures") ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* What a credential rests on: one key, clocks that agree, and the same user ids. */
#include <math.h>
#include <munge.h>
#include <string.h>

#include "cli/doctor/checks.h"
#include "lib/base/text.h"

/* The skew includes the answer's time on the wire. Slurm's job credentials last 120 s. */
#define SKEW_WARNING_SECONDS 10
#define SKEW_FAILURE_SECONDS 60

#define KEY_FIX "Copy /etc/munge/munge.key from the controller, and restart munged."
#define CLOCK_FIX "Run 'timedatectl set-ntp true' on it and on the controller."

static bool tells_of(const char *text, munge_err_t status)
{
    return text && strstr(text, munge_strerror(status));
}

static bool tells_of_clock(const char *text)
{
    return tells_of(text, EMUNGE_CRED_EXPIRED) || tells_of(text, EMUNGE_CRED_REWOUND);
}

static const char *address_of(const json_object *host)
{
    return json_text(json_child(host, "slurmd"), "address");
}

const char *host_refusal(const struct exam *exam, const json_object *host)
{
    const char *error = json_text(exam->evidence, "erosd_error");
    if (text_equal(host_name(host), json_text(exam->evidence, "here")) &&
        (tells_of(error, EMUNGE_CRED_INVALID) || tells_of_clock(error)))
        return error;
    JSON_FOREACH (refusal, json_child(exam->evidence, "refusals"))
        if (!json_child(host, "skew") &&
            text_equal(json_text(refusal, "address"), address_of(host)))
            return json_text(refusal, "reason");
    return NULL;
}

static bool is_a_hosts(const struct exam *exam, const char *address)
{
    JSON_FOREACH (host, exam->hosts) {
        if (text_equal(address_of(host), address))
            return true;
        JSON_FOREACH (interface, host_fact(host, "interfaces"))
            if (text_equal(json_text(interface, "address"), address))
                return true;
    }
    return false;
}

/* Behind a router, or on another path, a node calls from an address that Slurm does not know. */
static void check_strangers(struct exam *exam, bool for_clocks)
{
    JSON_FOREACH (refusal, json_child(exam->evidence, "refusals")) {
        const char *reason = json_text(refusal, "reason");
        const char *address = json_text(refusal, "address");
        if (tells_of_clock(reason) != for_clocks || is_a_hosts(exam, address))
            continue;
        exam_warn(exam, address, "Requests come from this unknown address, and %s.", reason);
        exam_advise(exam, "If it is a node: %s", for_clocks ? CLOCK_FIX : KEY_FIX);
    }
}

void check_munge(struct exam *exam)
{
    if (*json_text(exam->evidence, "munge_error")) {
        exam_fail(exam, json_text(exam->evidence, "here"), "munged does not work: %s.",
                  json_text(exam->evidence, "munge_error"));
        exam_advise(exam, "Run 'systemctl restart munge'.");
    }
    check_strangers(exam, false);
}

void check_munge_of(struct exam *exam, const json_object *host)
{
    const char *refusal = host_refusal(exam, host);
    exam->examined += json_child(host, "skew") != NULL;
    if (refusal && !tells_of_clock(refusal)) {
        exam_fail(exam, host_name(host),
                  "The controller's munged refuses its credentials, so it has another munge key.");
        exam_advise(exam, KEY_FIX);
    }
}

void check_clock(struct exam *exam)
{
    check_strangers(exam, true);
}

void check_clock_of(struct exam *exam, const json_object *host)
{
    const char *refusal = host_refusal(exam, host);
    double skew = json_real(host, "skew");
    exam->examined += json_child(host, "skew") != NULL;
    if (tells_of_clock(refusal))
        exam_fail(exam, host_name(host),
                  "Its clock is so far %s the controller's that munge refuses its credentials.",
                  tells_of(refusal, EMUNGE_CRED_EXPIRED) ? "behind" : "ahead of");
    else if (fabs(skew) > SKEW_WARNING_SECONDS)
        (fabs(skew) > SKEW_FAILURE_SECONDS ? exam_fail : exam_warn)(
            exam, host_name(host), "Its clock is %.0f s %s the controller's.", fabs(skew),
            skew < 0 ? "behind" : "ahead of");
    else
        return;
    exam_advise(exam, CLOCK_FIX);
}

/* One finding for all of a kind, since a node that lacks its directory lacks hundreds. */
#define NAMES_SHOWN 5

static void check_missing_users(struct exam *exam, const json_object *host)
{
    char names[512] = "";
    int count = 0;
    JSON_FOREACH (account, host_fact(host, "accounts"))
        if (!json_child(account, "uid") && count++ < NAMES_SHOWN)
            TEXT_APPEND(names, "%s%s (%lld%s)", *names ? ", " : "", json_text(account, "name"),
                        (long long)json_integer(account, "wanted"),
                        json_flag(account, "taken") ? ", which is another user's there" : "");
    if (count > NAMES_SHOWN)
        TEXT_APPEND(names, " and %d more", count - NAMES_SHOWN);
    if (count == 0)
        return;
    exam_warn(exam, host_name(host), "It has no account for %s.", names);
    exam_advise(exam, "For each who submits jobs, run 'useradd -u ID NAME' there.");
}

void check_users_of(struct exam *exam, const json_object *host)
{
    if (!host_is(host, ROLE_NODE) || !host_fact(host, "accounts"))
        return;
    exam->examined++;
    int shown = 0;
    JSON_FOREACH (account, host_fact(host, "accounts")) {
        const char *name = json_text(account, "name");
        long long wanted = json_integer(account, "wanted");
        if (!json_child(account, "uid") || shown++ >= NAMES_SHOWN)
            continue;
        exam_fail(exam, host_name(host), "%s has user id %lld there, but %lld on the controller.",
                  name, (long long)json_integer(account, "uid"), wanted);
        exam_advise(exam, "Run 'usermod -u %lld %s' there.", wanted, name);
    }
    check_missing_users(exam, host);
}

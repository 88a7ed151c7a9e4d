#include "agent/owner/terms.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "agent/host/seat.h"
#include "agent/owner/rights.h"
#include "agent/owner/term_list.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/moment.h"
#include "lib/stage/identity.h"

#define TERMS_FILE "terms.json"
#define TERMS_VERSION 1
#define TERMS_FILE_MAX (1 << 16)
#define ZONE_SECONDS 3600 /* after which the next change of the clocks is looked up again */

static const char *const keys[] = {[TERM_HOURS] = "lend_hours", [TERM_YIELD] = "yield_to"};

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER; /* taken before the agent's lock */
static struct term_list lists[] = {{.term = TERM_HOURS}, {.term = TERM_YIELD}};
static int64_t zone_read_at;

static void terms_path(char path[PATH_MAX], const struct agent *agent)
{
    text_put(path, PATH_MAX, "%s/" TERMS_FILE, agent->config.scratch_dir);
}

static void follow_zone(struct agent *agent, int64_t now)
{
    struct tm local;
    tzset();
    localtime_r(&(time_t){now}, &local);
    if (local.tm_gmtoff == agent->zone.utc_offset && llabs(now - zone_read_at) < ZONE_SECONDS)
        return;
    struct zone zone = zone_read(now);
    zone_read_at = now;
    HOLD(&agent->lock);
    agent->zone = zone;
    pthread_cond_broadcast(&agent->changed);
}

/* A pause has a condition of its own. */
static struct lending by_hours_alone(struct agent *agent)
{
    HOLD(&agent->lock);
    struct lending lending = agent_lending(agent);
    lending.paused_until = 0;
    return lending;
}

static void follow_hours(struct agent *agent)
{
    assert(thread_holds(&changing));
    int64_t now = time(NULL);
    follow_zone(agent, now);
    struct lending lending = by_hours_alone(agent);
    int64_t opens_at = lending_opens_at(&lending, now);
    char reason[REASON_SIZE] = "not lent at any time";
    char moment[MOMENT_SIZE];
    if (opens_at != FOR_EVER)
        TEXT_PUT(reason, "not lent until %s", moment_text(moment, opens_at));
    agent_set_condition(agent, CONDITION_HOURS, opens_at > now ? reason : NULL);
}

void terms_follow_clock(struct agent *agent)
{
    HOLD(&changing);
    follow_hours(agent);
}

static void apply(struct agent *agent)
{
    struct terms terms = agent->node->terms;
    bool has_own_hours = term_list_apply(&lists[TERM_HOURS], &terms);
    term_list_apply(&lists[TERM_YIELD], &terms);
    {
        HOLD(&agent->lock);
        agent->terms = terms;
        agent->has_own_hours = has_own_hours;
        pthread_cond_broadcast(&agent->changed);
    }
    follow_hours(agent);
}

static int store(const struct agent *agent, struct error *error)
{
    assert(thread_holds(&changing));
    assert(!thread_holds(&agent->lock));
    char path[PATH_MAX];
    AUTO_JSON json_object *stored = json_object_new_object();
    json_set_integer(stored, "version", TERMS_VERSION);
    for (enum term term = 0; term < TERM_COUNT; term++)
        json_set(stored, keys[term], term_list_to_json(&lists[term]));
    terms_path(path, agent);
    return json_save(path, stored, 0600, error);
}

void terms_recover(struct agent *agent)
{
    char path[PATH_MAX];
    struct error error;
    terms_path(path, agent);
    AUTO_JSON json_object *stored = json_load(path, TERMS_FILE_MAX, &error);
    if (!stored && error.code != ENOENT)
        log_line("eros.conf's terms hold, and not the owner's: %s", error.text);
    HOLD(&changing);
    for (enum term term = 0; term < TERM_COUNT; term++)
        term_list_from_json(&lists[term], json_child(stored, keys[term]));
    apply(agent);
}

bool terms_yield_to(struct agent *agent, enum yield use)
{
    HOLD(&agent->lock);
    return agent->terms.yield_to & use;
}

static void terms_describe(struct agent *agent, json_object *object)
{
    static const char *const setter_keys[] = {"hours_set_by", "yield_set_by"};
    struct terms terms = agent->node->terms;
    char name[IDENTITY_NAME_SIZE];
    char uses[YIELD_TEXT_SIZE];
    for (enum term term = 0; term < TERM_COUNT; term++) {
        struct term_list list;
        {
            HOLD(&changing);
            list = lists[term];
        }
        const struct term_entry *setter = term_list_apply(&list, &terms);
        if (setter)
            json_set_text(object, setter_keys[term], identity_name(name, setter->user));
    }
    json_set_text(object, keys[TERM_HOURS], lend_hours_text(&terms.lend_hours));
    json_set_text(object, keys[TERM_YIELD], yield_text(uses, terms.yield_to));
    struct lending lending = by_hours_alone(agent);
    int64_t now = time(NULL);
    int64_t opens_at = lending_opens_at(&lending, now);
    int64_t closes_at = lending_closes_at(&lending, now);
    if (opens_at > now && opens_at != FOR_EVER)
        json_set_integer(object, "lent_from", opens_at);
    if (closes_at > now && closes_at != FOR_EVER)
        json_set_integer(object, "lent_until", closes_at + lending.notice);
}

int handle_show_terms(void *context, struct request *request, struct error *error)
{
    (void)error;
    struct agent *agent = context;
    terms_describe(agent, request->reply);
    HOLD(&agent->lock);
    agent_describe(agent, request->reply);
    return 0;
}

static int change(struct agent *agent, const struct asker *asker, struct request *request,
                  struct error *error)
{
    bool is_at_seat = seat_is_taken_by(asker->user);
    HOLD(&changing);
    struct term_list changed[TERM_COUNT];
    memcpy(changed, lists, sizeof changed);
    for (enum term term = 0; term < TERM_COUNT; term++) {
        struct term_entry entry = {
            .user = asker->user, .overrules = asker->overrules, .is_at_seat = is_at_seat};
        if (!TEXT_PUT(entry.text, "%s", json_text(request->json, keys[term])))
            return fail_code(error, EINVAL, "a term may have at most %d bytes", SETTING_MAX - 1);
        if ((*entry.text || json_flag(request->json, "reset")) &&
            term_list_put(&changed[term], &entry, &agent->node->terms, error) < 0)
            return -1;
    }
    memcpy(lists, changed, sizeof lists);
    apply(agent);
    /* A full disk must not keep the owner from the machine. */
    struct error unsaved;
    if (store(agent, &unsaved) < 0)
        json_set_text(request->reply, "unsaved", unsaved.text);
    return 0;
}

int handle_set_terms(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    struct asker asker;
    if (rights_check(agent, request, &asker, error) < 0)
        return -1;
    if (asker.is_job)
        return fail_code(error, EACCES, "a job may not change a node's terms");
    if (change(agent, &asker, request, error) < 0)
        return -1;
    return handle_show_terms(agent, request, error);
}

/* What agents tell of an attempt's progress. Each report may safely arrive twice. */
#include "erosd/attempts/progress.h"

#include "erosd/attempts/handlers.h"
#include "erosd/attempts/joblog.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define WORTH_PREFERRING_BYTES (16 << 20)

struct attempt *reported_attempt(const struct controller *controller, const struct request *request,
                                 struct member **member, struct error *error)
{
    struct attempt *attempt = attempt_find(controller, request->arguments[0], error);
    *member = attempt ? attempt_member(attempt, json_text(request->json, "node")) : NULL;
    if (*member && attempt->phase != PHASE_CLOSED)
        return attempt;
    error_set(error, ESTALE, "this attempt is over");
    return NULL;
}

static void note_holding(struct controller *controller, const struct request *request)
{
    const json_object *cache = json_child(request->json, "cache");
    char key[HOLDERS_KEY_SIZE] = "";
    struct holding holding = {json_text(request->json, "node"), key, json_integer(cache, "began"),
                              json_integer(cache, "horizon")};
    struct error error;
    if (json_integer(cache, "kept_bytes") >= WORTH_PREFERRING_BYTES) {
        struct member *member;
        HOLD(&controller->lock);
        const struct attempt *attempt = reported_attempt(controller, request, &member, &error);
        if (attempt)
            TEXT_PUT(key, "%s", attempt->inputs_key);
    }
    if ((*key || holding.horizon > 0) &&
        holders_note(controller->config.state_dir, &holding, &error) < 0)
        log_line("%s", error.text);
}

static int note_staged(struct controller *controller, const struct request *request,
                       struct error *error)
{
    struct member *member;
    HOLD(&controller->lock);
    struct attempt *attempt = reported_attempt(controller, request, &member, error);
    if (!attempt)
        return -1;
    if (attempt->phase != PHASE_STAGING)
        return 0;
    member->staged = true;
    int staged = 0;
    while (staged < attempt->member_count && attempt->members[staged].staged)
        staged++;
    if (staged == attempt->member_count)
        attempt->phase = PHASE_RUNNING;
    return attempt_save(controller, attempt, error);
}

int handle_staged(void *context, struct request *request, struct error *error)
{
    if (note_staged(context, request, error) < 0)
        return -1;
    note_holding(context, request);
    return 0;
}

int handle_interrupt(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    struct member *member;
    HOLD(&controller->lock);
    struct attempt *attempt = reported_attempt(controller, request, &member, error);
    if (!attempt)
        return -1;
    attempt_blame(attempt, member->name, json_text(request->json, "reason"),
                  json_flag(request->json, "launch_failure"));
    return attempt_save(controller, attempt, error);
}

int handle_stopped(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    struct member *member;
    HOLD(&controller->lock);
    struct attempt *attempt = reported_attempt(controller, request, &member, error);
    if (!attempt)
        return -1;
    member->stopped = true;
    return attempt_save(controller, attempt, error);
}

int handle_log(void *context, struct request *request, struct error *error)
{
    enum stream stream = text_equal(request->arguments[1], stream_name(STREAM_STDERR))
                             ? STREAM_STDERR
                             : STREAM_STDOUT;
    int64_t offset;
    AUTO(attempt_context_release) struct attempt_context attempt_context = {0};
    if (route_number(request, 2, &offset, error) < 0 ||
        attempt_context_open(&attempt_context, context, request->arguments[0], error) < 0)
        return -1;
    int64_t next =
        joblog_append(&attempt_context, stream, offset, request->body, request->body_size, error);
    json_set_integer(request->reply, "next", next);
    return next < 0 ? -1 : 0;
}

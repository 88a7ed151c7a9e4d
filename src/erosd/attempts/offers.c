/*
 * A node sends a part home by offering its manifest. The reply lists what the store lacks; once it
 * lacks nothing, the part is home.
 */
#include "erosd/attempts/audit.h"
#include "erosd/attempts/context.h"
#include "erosd/attempts/disk_quota.h"
#include "erosd/attempts/handlers.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/post.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/offer.h"

#define EARLIER_MAX 2

struct offer {
    struct controller *controller;
    struct part part;
    int64_t user;
    char key[ATTEMPT_KEY_MAX];              /* of the job's latest attempt */
    char earlier[EARLIER_MAX][DIGEST_SIZE]; /* checkpoints at home that it may share pieces with */
    struct manifest files;
};

static void offer_release(struct offer *offer)
{
    manifest_release(&offer->files);
}

static void find_earlier(struct offer *offer, const struct catalogue *catalogue)
{
    /* The catalogue has the newest first. */
    CATALOGUE_FOREACH (listing, catalogue) {
        const struct part *part = &listing->part;
        char *place = offer->earlier[part->rank == offer->part.rank ? 0 : 1];
        if (listing->is_home && part->kind == PART_CHECKPOINT && !*place)
            text_put(place, DIGEST_SIZE, "%s", part->manifest);
    }
}

static int find_listed(struct offer *offer, const char *key, struct error *error)
{
    struct attempt_key parsed;
    if (!attempt_key_parse(&parsed, key))
        return fail_code(error, EINVAL, "'%s' is not an attempt's key", key);
    HOLD(&offer->controller->lock);
    const struct attempt *attempt = attempt_last_of(offer->controller, parsed.job_id, parsed.token);
    const struct listing *listing =
        attempt ? catalogue_find(&attempt->catalogue, &offer->part) : NULL;
    if (!listing || !part_equal(&listing->part, &offer->part))
        return fail_code(error, ESTALE, "this part is not wanted");
    TEXT_PUT(offer->key, "%s", attempt->key);
    offer->user = attempt->uid;
    find_earlier(offer, &attempt->catalogue);
    return 0;
}

static bool is_declared(const json_object *record, const char *path)
{
    if (job_list_covers(record, "outputs", path) || job_list_covers(record, "live", path))
        return true;
    /* The standard input may lie outside all else. */
    return json_flag(record, "implicit_outputs") && text_equal(path, json_text(record, "stdin"));
}

static int check_outputs(const struct offer *offer, struct error *error)
{
    AUTO_CONTEXT struct attempt_context context = {0};
    if (attempt_context_open(&context, offer->controller, offer->key, error) < 0) {
        if (error->code == ENODATA)
            audit_store(offer->controller);
        return -1;
    }
    for (size_t i = 0; i < offer->files.count; i++)
        if (!is_declared(context.record, offer->files.entries[i].path))
            return fail_code(error, EINVAL, "%s is not a declared output",
                             offer->files.entries[i].path);
    return 0;
}

/* Otherwise the user would see only a job that never ends. */
static void tell_of_waiting_outputs(const struct offer *offer, const struct error *full)
{
    char text[sizeof full->text + 16];
    struct error ignored;
    TEXT_PUT(text, "output %s", full->text);
    attempt_post_to(offer->controller, offer->key,
                    &(struct event){.kind = EVENT_OBSTACLE,
                                    .obstacle = OBSTACLE_PASSING,
                                    .text = text,
                                    .parts = &offer->part,
                                    .part_count = 1},
                    &ignored);
}

static void tell_of_waiting_checkpoint(const struct offer *offer, const struct error *full)
{
    struct error ignored;
    AUTO_CONTEXT struct attempt_context context = {0};
    if (disk_quota_refusal_is_news(offer->user, offer->key) &&
        attempt_context_open(&context, offer->controller, offer->key, &ignored) == 0)
        joblog_note(&context, "checkpoint %s; it waits on its node", full->text);
}

static int admit(const struct offer *offer, struct error *error)
{
    const struct part *part = &offer->part;
    if (disk_quota_admit(offer->controller, offer->user, part->manifest, &offer->files, error) == 0)
        return 0;
    if (part->kind == PART_OUTPUTS)
        tell_of_waiting_outputs(offer, error);
    else if (part->kind == PART_CHECKPOINT)
        tell_of_waiting_checkpoint(offer, error);
    return -1;
}

int handle_offer(void *context, struct request *request, struct error *error)
{
    AUTO(offer_release) struct offer offer = {.controller = context};
    const char *store = offer.controller->blobs;
    if (part_from_json(&offer.part, request->json, error) < 0 ||
        find_listed(&offer, request->arguments[0], error) < 0)
        return -1;
    int missing =
        offer_list_missing(store, offer.part.manifest, &offer.files, request->reply, error);
    bool is_outputs = offer.part.kind == PART_OUTPUTS;
    if (missing < 0 || (is_outputs && check_outputs(&offer, error) < 0))
        return -1;
    if (missing == 0) {
        struct event arrived = {.kind = EVENT_PART_ARRIVED, .parts = &offer.part, .part_count = 1};
        int status = attempt_post_to(offer.controller, offer.key, &arrived, error) < 0 ? -1 : 0;
        disk_quota_release(offer.user, offer.part.manifest);
        return status;
    }
    if (admit(&offer, error) < 0)
        return -1;
    for (int i = 0; offer.part.kind == PART_CHECKPOINT && i < EARLIER_MAX; i++)
        if (offer_name_earlier(store, offer.earlier[i], request->reply, error) < 0)
            return -1;
    return 0;
}

/* A job that starts from another's checkpoint gets a copy of its own in the catalogue. */
#include <sys/param.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/view.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/stage/blobs.h"
#include "lib/stage/stored.h"

#define LOOK_SECONDS 1.0

struct search {
    const struct attempt_context *context;
    const char *job;
    int64_t wanted_time;    /* of the newest that was in reach when the search began */
    struct attempt *source; /* a copy, once its checkpoint is home */
    struct part left;       /* a newer one on a node that is away, unless its time is 0 */
};

/* Returns 1 while the checkpoint is on its way.  */
static int look(struct search *search, struct error *error)
{
    struct controller *controller = search->context->controller;
    assert(thread_holds(&controller->lock));
    const struct attempt *own = attempt_find(controller, search->context->attempt->key, error);
    if (!own || own->phase != PHASE_PINNING)
        return fail_code(error, EAGAIN, "the attempt was stopped");
    const struct attempt *source =
        attempt_last_of_user(controller, search->job, (uid_t)own->uid, error);
    if (source && source->uid != own->uid)
        return fail_code(error, ENOENT, "job %s is another user's", search->job);
    if (!source)
        return -1;
    struct attempt_view seen;
    struct selection newest;
    struct selection in_reach;
    struct selection home;
    catalogue_newest(&newest, &source->catalogue, listing_is_any, NULL);
    catalogue_newest(&in_reach, &source->catalogue, listing_is_in_reach,
                     attempt_view(&seen, controller, source));
    catalogue_newest(&home, &source->catalogue, listing_is_home, NULL);
    bool may_yet_commit = source->phase == PHASE_STOPPING ||
                          (source->phase == PHASE_RUNNING && source->standing != STANDING_CURRENT);
    if (may_yet_commit)
        return 1;
    if (!newest.newest)
        return fail_code(error, ENOENT, "job %s has no checkpoint", search->job);
    if (!in_reach.newest)
        return fail_code(error, EAGAIN, "the checkpoint of job %s is on %s, which is away",
                         search->job, newest.newest->part.node);
    if (!search->wanted_time)
        search->wanted_time = in_reach.newest->part.time;
    bool is_newest = home.newest == in_reach.newest;
    bool is_new_enough = source->phase == PHASE_RUNNING && home.newest &&
                         home.newest->part.time >= search->wanted_time;
    if (!is_newest && !is_new_enough)
        return 1;
    if (newest.newest != in_reach.newest)
        search->left = newest.newest->part;
    search->source = attempt_copy(source, 0);
    return search->source ? 0 : fail_code(error, EAGAIN, "out of memory");
}

static int await_source(struct search *search, struct error *error)
{
    struct controller *controller = search->context->controller;
    HOLD(&controller->lock);
    int status;
    while ((status = look(search, error)) > 0)
        thread_wait_until(&controller->news, &controller->lock, clock_seconds() + LOOK_SECONDS);
    return status;
}

static int join_parts(const char *store, const struct catalogue *catalogue, struct part *joined,
                      struct error *error)
{
    struct selection home;
    catalogue_newest(&home, catalogue, listing_is_home, NULL);
    *joined = (struct part){.kind = PART_CHECKPOINT,
                            .round = 1,
                            .siblings = 1,
                            .time = home.newest->part.time,
                            .wait_status = NO_STATUS};
    TEXT_PUT(joined->node, "%s", home.newest->part.node);
    TEXT_PUT(joined->variant, "%s", home.newest->part.variant);
    const struct part *parts[NODES_MAX];
    int count = catalogue_parts_of(parts, catalogue, &home);
    AUTO_JSON json_object *digests = json_object_new_array();
    for (int i = 0; i < count; i++)
        json_append(digests, json_object_new_string(parts[i]->manifest));
    AUTO_MANIFEST struct manifest merged = {0};
    if (stored_parts_merge(&merged, store, digests, error) < 0)
        return -1;
    /* From here on a sweep spares them, even if the other job lets them go. */
    for (size_t i = 0; i < merged.count; i++)
        if (merged.entries[i].size > 0 && !blobs_claim(store, merged.entries[i].digest))
            return fail_code(error, ENODATA, "a file of its checkpoint has just gone");
    joined->bytes = manifest_bytes(&merged);
    return blobs_add_manifest(store, &merged, joined->manifest, error);
}

int resume_checkpoint(const struct attempt_context *context, struct part *part, struct error *error)
{
    struct search search = {.context = context, .job = json_text(context->record, "resume")};
    int status = await_source(&search, error);
    AUTO_ATTEMPT struct attempt *source = search.source;
    if (status < 0 || join_parts(context->controller->blobs, &source->catalogue, part, error) < 0)
        return fail_in(error, "EROS_RESUME");
    char span[QUANTITY_SIZE];
    if (search.left.time)
        joblog_note(context,
                    "the newest checkpoint of job %s is on %s, which is away; this job starts from "
                    "one that is %s older",
                    search.job, search.left.node,
                    duration_text(span, MAX(search.left.time - part->time, 1)));
    return 0;
}

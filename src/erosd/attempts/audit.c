#include "erosd/attempts/audit.h"

#include "erosd/attempts/post.h"
#include "erosd/attempts/record.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/stored.h"

static void post(struct controller *controller, const struct attempt *attempt,
                 const struct event *event, const char *what)
{
    struct error error;
    log_line("job %lld: the stored copy of %s is damaged", (long long)attempt->job_id, what);
    if (attempt_post_to(controller, attempt->key, event, &error) < 0 && error.code != ESTALE)
        log_line("%s", error.text);
}

static void audit_record(struct controller *controller, const struct attempt *attempt)
{
    char digest[DIGEST_SIZE];
    struct error error;
    if (blobs_check(controller->blobs, attempt->record, &error) == 0 || error.code != ENODATA)
        return;
    if (record_make_again(controller->blobs, attempt, digest, &error) == 0)
        post(controller, attempt, &(struct event){.kind = EVENT_RECORD_MADE, .digest = digest},
             "its record");
    else if (error.code != ESTALE)
        log_line("job %lld: cannot make its record again: %s", (long long)attempt->job_id,
                 error.text);
}

static void audit_attempt(struct controller *controller, const struct attempt *attempt)
{
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (listing->is_home && stored_tree_is_lost(controller->blobs, listing->part.manifest))
            post(controller, attempt,
                 &(struct event){.kind = EVENT_PART_LOST, .parts = &listing->part, .part_count = 1},
                 listing->part.kind == PART_CHECKPOINT ? "a checkpoint" : "its outputs");
    if (attempt->standing == STANDING_FORGOTTEN)
        return;
    if (!attempt->has_lost_inputs && stored_tree_is_lost(controller->blobs, attempt->inputs))
        post(controller, attempt,
             &(struct event){.kind = EVENT_INPUTS_LOST, .digest = attempt->inputs}, "its inputs");
    audit_record(controller, attempt);
}

static json_object *list_keys(struct controller *controller)
{
    assert(controller_is_unlocked(controller));
    json_object *keys = json_object_new_array();
    HOLD(&controller->lock);
    LIST_FOREACH (attempt, controller->attempts)
        json_append(keys, json_object_new_string(attempt->key));
    return keys;
}

static struct attempt *copy_of(struct controller *controller, const char *key)
{
    struct error retired;
    HOLD(&controller->lock);
    const struct attempt *attempt = attempt_find(controller, key, &retired);
    return attempt ? attempt_copy(attempt, 0) : NULL;
}

void audit_store(void *controller)
{
    static pthread_mutex_t auditing = PTHREAD_MUTEX_INITIALIZER;
    HOLD(&auditing);
    AUTO_JSON json_object *keys = list_keys(controller);
    JSON_FOREACH (key, keys) {
        AUTO_ATTEMPT struct attempt *attempt = copy_of(controller, json_object_get_string(key));
        if (attempt)
            audit_attempt(controller, attempt);
    }
}

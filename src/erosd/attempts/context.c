#include "erosd/attempts/context.h"

#include "erosd/state/attempt_store.h"
#include "lib/stage/blobs.h"

static struct attempt *copy_or_load(struct controller *controller, const char *key,
                                    struct error *error)
{
    HOLD(&controller->posting);
    const struct attempt *live = attempt_find(controller, key, error);
    struct attempt *attempt = live ? attempt_copy(live, 0) : attempt_load(controller, key, error);
    if (!attempt && live)
        error_set(error, EAGAIN, "out of memory");
    else if (!attempt && error->code == ENOENT)
        error_set(error, ESTALE, "this attempt is over");
    return attempt;
}

int attempt_context_open(struct attempt_context *context, struct controller *controller,
                         const char *key, struct error *error)
{
    assert(controller_is_unlocked(controller));
    context->controller = controller;
    if (!(context->attempt = copy_or_load(controller, key, error)))
        return -1;
    identity_load(&context->user, (uid_t)context->attempt->uid, (gid_t)context->attempt->gid);
    blobs_claim(controller->blobs,
                context->attempt->record); /* nothing else keeps a retired one's */
    context->record = blobs_load_json(controller->blobs, context->attempt->record, error);
    return context->record ? 0 : -1;
}

void attempt_context_release(struct attempt_context *context)
{
    attempt_release(&context->attempt);
    json_object_put(context->record);
}

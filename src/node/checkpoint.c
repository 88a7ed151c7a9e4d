#include "node/checkpoint.h"

#include <errno.h>

#include "base/text.h"
#include "stage/blobs.h"
#include "stage/transfer.h"

/* Call while holding guest->committing, so that no commit is half made. */
static void tidy_spool(struct guest *guest)
{
    struct commit needed[2];
    {
        HOLD(&guest->agent->lock);
        needed[0] = guest->committed;
        needed[1] = guest->uploading;
    }
    struct error error;
    AUTO_JSON json_object *kept = json_object_new_object();
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!kept || blobs_keep_manifest(kept, guest->spool, needed[i].manifest, &error) < 0)
            return;
    blobs_sweep(guest->spool, kept, time(NULL) + 1);
}

/* Returns the commit's number. */
static int64_t commit(struct guest *guest, const char *round, struct error *error)
{
    char root[PATH_MAX];
    scratch_path(root, guest->agent->config.scratch_dir, guest->key, SCRATCH_CHECKPOINT);
    struct tree tree = {.user = &guest->user, .root = root};
    struct commit made = {0};
    TEXT_PUT(made.round, "%s", round);
    AUTO_MANIFEST struct manifest files = {0};
    HOLD(&guest->committing);
    bool failed = tree_capture(&tree, ".", guest->spool, &files, error) < 0 ||
                  blobs_add_manifest(guest->spool, &files, made.manifest, error) < 0;
    if (!failed) {
        HOLD(&guest->agent->lock);
        made.number = guest->committed.number + 1;
        guest->committed = made;
        pthread_cond_broadcast(&guest->agent->changed);
    }
    failed = failed || guest_save(guest, error) < 0;
    tidy_spool(guest);
    return failed ? -1 : made.number;
}

static int await_upload(struct guest *guest, int64_t number, struct error *error)
{
    HOLD(&guest->agent->lock);
    while (guest->uploaded < number && !guest->fenced)
        pthread_cond_wait(&guest->agent->changed, &guest->agent->lock);
    return guest->uploaded < number ? fail_code(error, ESTALE, "this attempt is over") : 0;
}

int handle_commit(void *context, struct request *request, struct error *error)
{
    struct guest *guest =
        guest_visit(context, json_text(request->json, "attempt"), request->sender, error);
    if (!guest)
        return -1;
    int64_t number = commit(guest, json_text(request->json, "round"), error);
    if (number < 0)
        error->code = EINVAL; /* trying again would not help */
    else if (json_flag(request->json, "wait"))
        number = await_upload(guest, number, error);
    guest_leave(guest);
    return number < 0 ? -1 : 0;
}

int checkpoint_upload(struct guest *guest, struct client *client, struct error *error)
{
    struct commit sending;
    {
        HOLD(&guest->agent->lock);
        sending = guest->uploading = guest->committed;
    }
    char route[ROUTE_MAX];
    guest_route(route, guest, "checkpoint");
    AUTO_JSON json_object *offer = guest_message(guest);
    json_set_text(offer, "manifest", sending.manifest);
    json_set_text(offer, "round", sending.round);
    if (transfer_offer(client, route, offer, guest->spool, NULL, error) < 0)
        return -1;
    HOLD(&guest->agent->lock);
    guest->uploaded = sending.number;
    pthread_cond_broadcast(&guest->agent->changed);
    return 0;
}

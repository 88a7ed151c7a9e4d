#include "agent/staging/checkpoint.h"

#include <errno.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/cache.h"
#include "lib/stage/pieces.h"
#include "lib/stage/transfer.h"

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

/* The list lies in the cache too, under a name that all attempts of the job arrive at. */
static void name_list(char name[DIGEST_SIZE], const struct guest *guest)
{
    char text[128];
    const char *token = strrchr(guest->key, '.');
    TEXT_PUT(text, "checkpoint 1 of job %lld%s", (long long)guest->job_id, token ? token : "");
    digest_of(name, text, strlen(text));
}

json_object *checkpoint_earlier_files(const struct guest *guest)
{
    char name[DIGEST_SIZE];
    name_list(name, guest);
    AUTO_CLOSE int fd = cache_peek(guest->agent->cache, name);
    return fd < 0 ? NULL : json_object_from_fd(fd);
}

void checkpoint_note_cached(const struct guest *guest, const struct manifest *files)
{
    char name[DIGEST_SIZE];
    name_list(name, guest);
    AUTO_JSON json_object *digests = manifest_large_files(files, PIECES_LEAST_FILE_BYTES);
    if (json_count(digests) == 0)
        return;
    const char *text = json_line(digests);
    AUTO_LOAN struct loan loan = {0};
    if (!cache_borrow(&loan, guest->agent->cache, name, (int64_t)strlen(text), NULL))
        return;
    AUTO_CLOSE int fd = loan_open(&loan);
    if (fd >= 0 && ftruncate(fd, 0) == 0)
        file_write_all(fd, text, strlen(text));
}

void checkpoint_keep(struct guest *guest)
{
    struct error absent;
    AUTO_MANIFEST struct manifest files = {0};
    HOLD(&guest->committing);
    if (blobs_load_manifest(guest->spool, guest->committed.manifest, &files, &absent) < 0)
        return;
    for (size_t i = 0; i < files.count; i++)
        if (files.entries[i].size > 0)
            cache_adopt(guest->agent->cache, guest->spool, files.entries[i].digest);
    checkpoint_note_cached(guest, &files);
}

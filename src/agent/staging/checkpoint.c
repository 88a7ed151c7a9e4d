#include "agent/staging/checkpoint.h"

#include <errno.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/cache.h"
#include "lib/stage/pieces.h"
#include "lib/stage/transfer.h"

/* Call while holding attempt->committing, so that no commit is half made. */
static void tidy_spool(struct local_attempt *attempt)
{
    struct commit needed[2];
    {
        HOLD(&attempt->agent->lock);
        needed[0] = attempt->committed;
        needed[1] = attempt->uploading;
    }
    struct error error;
    AUTO_JSON json_object *kept = json_object_new_object();
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!kept || blobs_keep_manifest(kept, attempt->spool, needed[i].manifest, &error) < 0)
            return;
    blobs_sweep(attempt->spool, kept, time(NULL) + 1);
}

/* Returns the commit's number. */
static int64_t commit(struct local_attempt *attempt, const char *round, struct error *error)
{
    char root[PATH_MAX];
    scratch_path(root, attempt->agent->config.scratch_dir, attempt->key, SCRATCH_CHECKPOINT);
    struct tree tree = {.user = &attempt->user, .root = root};
    struct commit made = {0};
    TEXT_PUT(made.round, "%s", round);
    AUTO_MANIFEST struct manifest files = {0};
    HOLD(&attempt->committing);
    bool failed = tree_capture(&tree, ".", attempt->spool, &files, error) < 0 ||
                  blobs_add_manifest(attempt->spool, &files, made.manifest, error) < 0;
    if (!failed) {
        HOLD(&attempt->agent->lock);
        made.number = attempt->committed.number + 1;
        attempt->committed = made;
        pthread_cond_broadcast(&attempt->agent->changed);
    }
    failed = failed || local_attempt_save(attempt, error) < 0;
    tidy_spool(attempt);
    return failed ? -1 : made.number;
}

static int await_upload(struct local_attempt *attempt, int64_t number, struct error *error)
{
    HOLD(&attempt->agent->lock);
    while (attempt->uploaded < number && !attempt->fenced)
        pthread_cond_wait(&attempt->agent->changed, &attempt->agent->lock);
    return attempt->uploaded < number ? fail_code(error, ESTALE, "this attempt is over") : 0;
}

int handle_commit(void *context, struct request *request, struct error *error)
{
    struct local_attempt *attempt =
        local_attempt_visit(context, json_text(request->json, "attempt"), request->sender, error);
    if (!attempt)
        return -1;
    int64_t number = commit(attempt, json_text(request->json, "round"), error);
    if (number < 0)
        error->code = EINVAL; /* trying again would not help */
    else if (json_flag(request->json, "wait"))
        number = await_upload(attempt, number, error);
    local_attempt_leave(attempt);
    return number < 0 ? -1 : 0;
}

int checkpoint_upload(struct local_attempt *attempt, struct client *client, struct error *error)
{
    struct commit sending;
    {
        HOLD(&attempt->agent->lock);
        sending = attempt->uploading = attempt->committed;
    }
    char route[ROUTE_MAX];
    local_attempt_route(route, attempt, "checkpoint");
    AUTO_JSON json_object *offer = local_attempt_message(attempt);
    json_set_text(offer, "manifest", sending.manifest);
    json_set_text(offer, "round", sending.round);
    if (transfer_offer(client, route, offer, attempt->spool, NULL, NULL, error) < 0)
        return -1;
    HOLD(&attempt->agent->lock);
    attempt->uploaded = sending.number;
    pthread_cond_broadcast(&attempt->agent->changed);
    return 0;
}

/* The list lies in the cache too, under a name that all attempts of the job arrive at. */
static void name_list(char name[DIGEST_SIZE], const struct local_attempt *attempt)
{
    char text[128];
    const char *token = strrchr(attempt->key, '.');
    TEXT_PUT(text, "checkpoint 1 of job %lld%s", (long long)attempt->job_id, token ? token : "");
    digest_of(name, text, strlen(text));
}

json_object *checkpoint_earlier_files(const struct local_attempt *attempt)
{
    char name[DIGEST_SIZE];
    name_list(name, attempt);
    AUTO_CLOSE int fd = cache_peek(attempt->agent->cache, name);
    return fd < 0 ? NULL : json_object_from_fd(fd);
}

void checkpoint_note_cached(const struct local_attempt *attempt, const struct manifest *files)
{
    char name[DIGEST_SIZE];
    name_list(name, attempt);
    AUTO_JSON json_object *digests = manifest_large_files(files, PIECES_LEAST_FILE_BYTES);
    if (json_count(digests) == 0)
        return;
    const char *text = json_line(digests);
    AUTO_LOAN struct loan loan = {0};
    if (!cache_borrow(&loan, attempt->agent->cache, name, (int64_t)strlen(text), NULL))
        return;
    AUTO_CLOSE int fd = loan_open(&loan);
    if (fd >= 0 && ftruncate(fd, 0) == 0)
        file_write_all(fd, text, strlen(text));
}

void checkpoint_keep(struct local_attempt *attempt)
{
    struct error absent;
    AUTO_MANIFEST struct manifest files = {0};
    HOLD(&attempt->committing);
    if (blobs_load_manifest(attempt->spool, attempt->committed.manifest, &files, &absent) < 0)
        return;
    for (size_t i = 0; i < files.count; i++)
        if (files.entries[i].size > 0)
            cache_adopt(attempt->agent->cache, attempt->spool, files.entries[i].digest);
    checkpoint_note_cached(attempt, &files);
}

#include "erosd/attempts/sweeper.h"

#include <signal.h>

#include "erosd/attempts/audit.h"
#include "erosd/state/attempts.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/digest_cache.h"

#define ROUND_SECONDS 30
#define WATCH_SECONDS 5
#define YOUNG_SECONDS 30 /* a blob is written a moment before its attempt names it */
#define HISTORY_SECONDS (400L * 24 * 3600)

static void need(json_object *manifests, const char *digest)
{
    if (*digest)
        blobs_keep(manifests, digest);
}

static void add_needs(json_object *kept, json_object *manifests, const struct attempt *attempt)
{
    blobs_keep(kept, attempt->record);
    if (attempt->phase != PHASE_CLOSED || attempt->standing != STANDING_FORGOTTEN)
        need(manifests, attempt->inputs);
    /* Of a part that is not home yet, some files may be. */
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        need(manifests, listing->part.manifest);
}

static int sweep(struct controller *controller, struct error *error)
{
    time_t cutoff = time(NULL) - YOUNG_SECONDS;
    AUTO_JSON json_object *kept = json_object_new_object();
    AUTO_JSON json_object *manifests = json_object_new_object();
    if (!kept || !manifests)
        return fail_memory(error);
    {
        HOLD(&controller->lock);
        LIST_FOREACH (attempt, controller->attempts) {
            /* Inputs have no manifest until the last of them is copied. */
            if (attempt->task == FILE_TASK_PIN && attempt->started < cutoff)
                cutoff = attempt->started;
            add_needs(kept, manifests, attempt);
        }
    }
    json_object_object_foreach (manifests, digest, unused) {
        (void)unused;
        if (blobs_keep_manifest(kept, controller->blobs, digest, error) < 0)
            return -1;
    }
    blobs_give_way(controller->blobs, kept);
    blobs_sweep(controller->blobs, kept, cutoff);
    return store_prune(controller->store, time(NULL) - HISTORY_SECONDS, error);
}

/* A reload makes the store anew, and has it filled from the nodes' and users' copies. */
static void watch_store(const struct controller *controller, int seconds)
{
    for (int waited = 0; waited < seconds; waited += WATCH_SECONDS) {
        clock_sleep(WATCH_SECONDS);
        if (access(controller->blobs, F_OK) < 0 && errno == ENOENT) {
            log_line("%s has vanished", controller->blobs);
            kill(getpid(), SIGHUP);
        }
    }
}

void *sweeper_run(void *controller)
{
    char digests[PATH_MAX];
    TEXT_PUT(digests, "%s/../digests", ((struct controller *)controller)->blobs);
    digest_cache_load(digests);
    audit_store(controller);
    for (struct error error, last = {0};;) {
        watch_store(controller, ROUND_SECONDS);
        if (sweep(controller, &error) < 0 || digest_cache_save(digests, &error) < 0)
            log_changed(&last, &error);
    }
    return NULL;
}

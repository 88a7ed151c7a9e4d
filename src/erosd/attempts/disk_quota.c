#include "erosd/attempts/disk_quota.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/cache.h"
#include "lib/stage/reserve.h"
#include "lib/stage/upload.h"

#define SMALL_BYTES (64 << 10) /* always let in, so that a user at the limit can still work */
#define COUNT_KEPT_SECONDS 5   /* a refused node asks twice a second */
#define TAKEN_FOR_EACH_FREE 2

struct account {
    int64_t user;
    json_object *arriving; /* bytes by name */
    json_object *told;     /* a set of attempts' keys */
    int64_t stored;
    double counted_at; /* or 0 */
    struct account *next;
};

/* Taken before the controller's locks. */
static pthread_mutex_t accounting = PTHREAD_MUTEX_INITIALIZER;
static struct account *accounts;

static struct account *account_of(int64_t user)
{
    struct account *account = accounts;
    while (account && account->user != user)
        account = account->next;
    if (account || !(account = malloc(sizeof *account)))
        return account;
    *account = (struct account){user, json_object_new_object(), json_object_new_object(),
                                .next = accounts};
    return accounts = account;
}

static void keep_only(json_object *object, const json_object *names)
{
    if (!object)
        return;
    json_object_object_foreach (object, name, unused) {
        (void)unused;
        if (!json_flag(names, name))
            json_object_object_del(object, name);
    }
}

/* Lists the manifests of what the user has stored, and forgets what is no longer awaited. */
static void review(struct account *account, struct controller *controller, json_object *stored)
{
    AUTO_JSON json_object *awaited = json_object_new_object();
    HOLD(&controller->lock);
    LIST_FOREACH (attempt, controller->attempts) {
        if (attempt->uid != account->user)
            continue;
        json_set_flag(awaited, attempt->key, true);
        if (attempt->phase != PHASE_CLOSED || attempt->standing != STANDING_FORGOTTEN)
            json_set_flag(stored, attempt->inputs, true);
        CATALOGUE_FOREACH (listing, &attempt->catalogue)
            json_set_flag(listing->is_home ? stored : awaited, listing->part.manifest, true);
    }
    keep_only(account->arriving, awaited);
    keep_only(account->told, awaited);
}

/* True for a file that is not in `seen` yet. */
static bool see(json_object *seen, const struct entry *entry)
{
    if (!entry_is_file(entry) || json_flag(seen, entry->digest))
        return false;
    json_set_flag(seen, entry->digest, true);
    return true;
}

static void count_stored(struct account *account, const char *store, json_object *manifests)
{
    if (account->counted_at && clock_seconds() - account->counted_at < COUNT_KEPT_SECONDS)
        return;
    AUTO_JSON json_object *seen = json_object_new_object();
    account->stored = 0;
    json_object_object_foreach (manifests, digest, unused) {
        (void)unused;
        struct error counts_as_empty;
        AUTO_MANIFEST struct manifest files = {0};
        blobs_load_manifest(store, digest, &files, &counts_as_empty);
        for (size_t i = 0; i < files.count; i++)
            if (see(seen, &files.entries[i]))
                account->stored += cache_footprint(files.entries[i].size);
    }
    account->counted_at = clock_seconds();
}

static int64_t bytes_arriving(const struct account *account)
{
    int64_t sum = 0;
    json_object_object_foreach (account->arriving, name, bytes) {
        (void)name;
        sum += json_object_get_int64(bytes);
    }
    return sum;
}

/* Fails if the disk has no room for the largest of them, whoever asks. */
static int64_t bytes_lacking(const char *store, const struct manifest *files, struct error *error)
{
    AUTO_JSON json_object *seen = json_object_new_object();
    const char *largest = NULL;
    int64_t most = 0;
    int64_t sum = 0;
    for (size_t i = 0; i < files->count; i++) {
        const struct entry *entry = &files->entries[i];
        char path[PATH_MAX];
        if (!see(seen, entry) || blobs_path(path, store, entry->digest, error) < 0 ||
            access(path, F_OK) == 0)
            continue;
        int64_t rest = MAX(entry->size - upload_progress(store, entry->digest), 0);
        if (rest > most) {
            most = rest;
            largest = entry->path;
        }
        /* It stops before sizes from a manifest could overflow it. */
        if (sum < INT64_MAX / 8)
            sum += cache_footprint(MIN(rest, INT64_MAX / 8));
    }
    return largest && blobs_check_room(store, most, error) < 0 ? fail_in(error, "%s", largest)
                                                               : sum;
}

/* What must be free for `wanted` more to come to a user who has `stored`. */
static int64_t room_needed(int64_t stored, int64_t wanted)
{
    return wanted + (stored + wanted) / TAKEN_FOR_EACH_FREE;
}

static int check_quota(struct account *account, const char *store, json_object *manifests,
                       int64_t lacking, struct error *error)
{
    struct disk_space disk;
    if (disk_space_read(&disk, store) < 0)
        return fail_errno(error, "cannot use %s", store);
    int64_t arriving = bytes_arriving(account);
    /* Mostly there would be room even if all on the disk were this user's. */
    if (room_needed(disk.size - disk.free, arriving + lacking) <= disk.free - disk.reserve)
        return 0;
    count_stored(account, store, manifests);
    if (blobs_check_room(store, room_needed(account->stored, arriving + lacking), error) == 0)
        return 0;
    bool could_fit = room_needed(0, lacking) <= disk.size - disk.reserve;
    return fail_code(error, could_fit ? ENOSPC : EFBIG,
                     "files: no room for %lld MiB in %s, where your jobs have %lld MiB and one "
                     "user may take two thirds of what the others leave",
                     (long long)(lacking >> 20), store,
                     (long long)((account->stored + arriving) >> 20));
}

int disk_quota_admit(struct controller *controller, int64_t user, const char *name,
                     const struct manifest *files, struct error *error)
{
    assert(controller_is_unlocked(controller));
    int64_t lacking = bytes_lacking(controller->blobs, files, error);
    if (lacking <= SMALL_BYTES)
        return lacking < 0 ? -1 : 0;
    AUTO_JSON json_object *manifests = json_object_new_object();
    HOLD(&accounting);
    struct account *account = account_of(user);
    if (!account || !account->arriving || !manifests)
        return fail_code(error, EAGAIN, "out of memory");
    review(account, controller, manifests);
    bool is_admitted = json_integer(account->arriving, name) > 0;
    if (!is_admitted && check_quota(account, controller->blobs, manifests, lacking, error) < 0)
        return -1;
    json_set_integer(account->arriving, name, lacking);
    return 0;
}

void disk_quota_release(int64_t user, const char *name)
{
    HOLD(&accounting);
    struct account *account = account_of(user);
    if (!account || json_integer(account->arriving, name) == 0)
        return;
    json_object_object_del(account->arriving, name);
    account->counted_at = 0;
}

bool disk_quota_refusal_is_news(int64_t user, const char *key)
{
    HOLD(&accounting);
    struct account *account = account_of(user);
    if (!account || json_flag(account->told, key))
        return false;
    json_set_flag(account->told, key, true);
    return true;
}

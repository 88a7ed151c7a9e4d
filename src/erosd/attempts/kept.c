/* What `eros fetch` asks: which of a job's files are kept, and their bytes. */
#include <sys/param.h>

#include "erosd/attempts/audit.h"
#include "erosd/attempts/handlers.h"
#include "erosd/attempts/view.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"

#define CHECKPOINTS_LISTED_MAX 8

static void add_holders(json_object *item, const struct listing *listing)
{
    json_object *holders = json_child(item, "holders");
    for (int i = 0; i < HOLDERS_A_PART; i++) {
        bool is_known = !*listing->holders[i];
        JSON_FOREACH (name, holders)
            is_known |= text_equal(json_object_get_string(name), listing->holders[i]);
        if (!is_known)
            json_append(holders, json_object_new_string(listing->holders[i]));
    }
}

static void add_item(json_object *items, const char *kind, const struct catalogue *catalogue,
                     const struct part *const *parts, int count, const struct view *view)
{
    json_object *item = json_append(items, json_object_new_object());
    json_set_text(item, "kind", kind);
    json_set_integer(item, "attempt", parts[0]->attempt);
    json_set_text(item, "variant", parts[0]->variant);
    json_add_array(item, "holders");
    json_object *list = json_add_array(item, "parts");
    int64_t time = 0;
    int64_t bytes = 0;
    bool is_home = true;
    bool is_in_reach = true;
    for (int i = 0; i < count; i++) {
        const struct listing *listing = catalogue_find(catalogue, parts[i]);
        json_object *entry = json_append(list, json_object_new_object());
        json_set_text(entry, "node", parts[i]->node);
        json_set_text(entry, "manifest", parts[i]->manifest);
        add_holders(item, listing);
        time = MAX(time, parts[i]->time);
        bytes += parts[i]->bytes;
        is_home &= listing->is_home;
        is_in_reach &= listing_is_in_reach(listing, view);
    }
    json_set_integer(item, "time", time);
    json_set_integer(item, "bytes", bytes);
    json_set_flag(item, "is_home", is_home);
    json_set_flag(item, "is_in_reach", is_in_reach);
}

/* While the job lives, only its newest checkpoint is sent home; nobody should wait for another. */
static bool can_be_fetched(const struct attempt *attempt, const struct selection *checkpoint,
                           bool is_newest)
{
    bool is_coming = true;
    for (int i = 0; i < attempt->catalogue.count; i++) {
        const struct listing *listing = &attempt->catalogue.items[i];
        is_coming &= !checkpoint->has[i] || listing->is_home || listing->is_sending;
    }
    return is_coming || is_newest || attempt->phase == PHASE_CLOSED;
}

static void add_checkpoints(json_object *items, const struct attempt *attempt,
                            const struct view *view)
{
    const struct catalogue *catalogue = &attempt->catalogue;
    struct selection checkpoints[2];
    const struct part *parts[NODES_MAX];
    catalogue_newest(checkpoints, catalogue, listing_is_any, NULL);
    for (int i = 0; i < CHECKPOINTS_LISTED_MAX && checkpoints[i % 2].newest; i++) {
        const struct selection *checkpoint = &checkpoints[i % 2];
        int count = catalogue_parts_of(parts, catalogue, checkpoint);
        if (can_be_fetched(attempt, checkpoint, i == 0))
            add_item(items, "checkpoint", catalogue, parts, count, view);
        catalogue_previous(&checkpoints[(i + 1) % 2], catalogue, checkpoint, listing_is_any, NULL);
    }
}

static int list_items(struct controller *controller, struct request *request,
                      char record[DIGEST_SIZE], struct error *error)
{
    HOLD(&controller->lock);
    const struct attempt *attempt =
        attempt_last_of_user(controller, request->arguments[0], request->sender, error);
    if (!attempt)
        return -1;
    text_put(record, DIGEST_SIZE, "%s", attempt->record);
    struct attempt_view seen;
    const struct view *view = attempt_view(&seen, controller, attempt);
    json_set_integer(request->reply, "job_id", attempt->job_id);
    json_set_integer(request->reply, "kept_until", attempt->kept_until);
    json_object *items = json_add_array(request->reply, "items");
    add_checkpoints(items, attempt, view);
    /* The outputs of an attempt that was interrupted are not sent home while the job may go on. */
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        const struct part *part = &listing->part;
        bool is_shelved = part->kind == PART_OUTPUTS && part->attempt != attempt->results_of &&
                          attempt->phase != PHASE_CLOSED;
        if (listing_is_undelivered(listing) && !is_shelved)
            add_item(items, part->kind == PART_LOG ? "log" : "undelivered", &attempt->catalogue,
                     &part, 1, view);
    }
    return 0;
}

int handle_kept_list(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    char digest[DIGEST_SIZE];
    if (list_items(controller, request, digest, error) < 0)
        return -1;
    /* Without the record, the files keep their paths below the root. */
    struct error lost;
    AUTO_JSON json_object *record = blobs_load_json(controller->blobs, digest, &lost);
    JSON_FOREACH (item, json_child(request->reply, "items")) {
        if (!json_child(record, "root") || !text_equal(json_text(item, "kind"), "undelivered"))
            continue;
        json_set_text(item, "root", json_text(record, "root"));
        json_set_text(item, "submit_dir", json_text(record, "submit_dir"));
    }
    return 0;
}

static int check_part(struct controller *controller, const struct request *request,
                      struct error *error)
{
    HOLD(&controller->lock);
    const struct attempt *attempt =
        attempt_last_of_user(controller, request->arguments[0], request->sender, error);
    if (!attempt)
        return -1;
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (listing->is_home && text_equal(listing->part.manifest, request->arguments[1]))
            return 0;
    return fail_code(error, ESTALE, "those files are no longer kept");
}

/* A user asks for one manifest's files in a row, so its digests are remembered. */
static int check_file(const char *store, const char *manifest, const char *digest,
                      struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char remembered[DIGEST_SIZE];
    static json_object *digests;
    HOLD(&lock);
    if (!text_equal(remembered, manifest)) {
        AUTO_MANIFEST struct manifest files = {0};
        if (blobs_load_manifest(store, manifest, &files, error) < 0)
            return -1;
        json_object_put(digests);
        digests = json_object_new_object();
        for (size_t i = 0; i < files.count; i++)
            blobs_keep(digests, files.entries[i].digest);
        TEXT_PUT(remembered, "%s", manifest);
    }
    if (!json_flag(digests, digest))
        return fail_code(error, EACCES, "that file is not among the job's");
    return 0;
}

static int check_rights(struct controller *controller, const struct request *request,
                        struct error *error)
{
    const char *manifest = request->arguments[1];
    const char *digest = request->arguments[2];
    if (check_part(controller, request, error) < 0)
        return -1;
    return text_equal(digest, manifest) ? 0
                                        : check_file(controller->blobs, manifest, digest, error);
}

static int fail_and_mend(struct controller *controller, struct error *error)
{
    if (error->code == ENODATA) {
        audit_store(controller);
        error->code = ENOENT;
    }
    return -1;
}

int handle_kept_get(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    if (check_rights(controller, request, error) < 0 ||
        (request->reply_fd = blobs_require(controller->blobs, request->arguments[2],
                                           &request->reply_size, error)) < 0)
        return fail_and_mend(controller, error);
    return 0;
}

int handle_kept_check(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    if (check_rights(controller, request, error) < 0 ||
        blobs_check(controller->blobs, request->arguments[2], error) < 0)
        return fail_and_mend(controller, error);
    return 0;
}

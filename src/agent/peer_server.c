#include "agent/peer_server.h"

#include <errno.h>
#include <string.h>

#include "agent/work/commit.h"
#include "agent/work/held.h"
#include "agent/work/looks.h"
#include "agent/work/tasks.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/listen.h"
#include "lib/stage/blob_routes.h"
#include "lib/stage/offer.h"
#include "lib/stage/reserve.h"

#define ADDRESS_FILE "peer-address" /* in RunDir */
#define ADDRESSES_MAX 8
#define FREE_SPACE_SHARE 4 /* a peer's part may take a quarter of it */

static int check_may_hold(struct agent *agent, const struct part *part, struct error *error)
{
    struct disk_space disk;
    if (disk_space_read(&disk, agent->store) == 0 &&
        part->bytes > disk_space_for_jobs(&disk) / FREE_SPACE_SHARE)
        return fail_code(error, ENOSPC, "%s has too little room", agent->node->name);
    HOLD(&agent->lock);
    enum condition condition = agent_condition(agent);
    if (condition < CONDITION_TESTING)
        return fail(error, "%s is %s", agent->node->name, condition_presence(condition));
    return 0;
}

/* The newest checkpoint that this node holds of the attempt's job, by the same maker if it can. */
static void find_earlier(char manifest[DIGEST_SIZE], struct agent *agent, int64_t job_id,
                         const struct part *part)
{
    const struct part *best = NULL;
    HOLD(&agent->lock);
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        for (int i = 0; attempt->job_id == job_id && i < attempt->state.copy_count; i++) {
            const struct part *held = &attempt->state.copies[i].part;
            if (held->kind == PART_CHECKPOINT && held->rank == part->rank &&
                (!best || part_compare(held, best) < 0))
                best = held;
        }
    text_put(manifest, DIGEST_SIZE, "%s", best ? best->manifest : "");
}

static int accept_part(struct agent *agent, const char *key, const struct assignment *owner,
                       const struct part *part, struct error *error)
{
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt = local_attempt_open(agent, key, owner, error);
    int status = attempt ? post_part(attempt, LOCAL_EVENT_RECEIVED, part, error) : -1;
    held_note_arrival(agent, key, part, false);
    return status;
}

static int handle_offer(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    const char *key = request->arguments[0];
    struct attempt_key parsed;
    struct part part;
    if (!attempt_key_parse(&parsed, key))
        return fail_code(error, EINVAL, "'%s' is not an attempt's key", key);
    if (part_from_json(&part, request->json, error) < 0)
        return -1;
    held_note_arrival(agent, key, &part, true);
    AUTO_MANIFEST struct manifest files = {0};
    int missing = offer_list_missing(agent->store, part.manifest, &files, request->reply, error);
    if (missing == 0) {
        struct assignment owner = {parsed.job_id, .uid = json_integer(request->json, "uid")};
        return accept_part(agent, key, &owner, &part, error);
    }
    if (missing < 0 || check_may_hold(agent, &part, error) < 0) {
        held_note_arrival(agent, key, &part, false);
        return -1;
    }
    if (part.kind != PART_CHECKPOINT)
        return 0;
    char earlier[DIGEST_SIZE];
    find_earlier(earlier, agent, parsed.job_id, &part);
    return offer_name_earlier(agent->store, earlier, request->reply, error);
}

static const struct route routes[] = {
    {"POST", "/v1/attempts/*/rounds", ROOT_ONLY, handle_round},
    {"POST", "/v1/attempts/*/looks", ROOT_ONLY, handle_look},
    {"POST", "/v1/attempts/*/parts", ROOT_ONLY, handle_offer},
    {"GET", "/v1/blobs/*/*", ROOT_ONLY, handle_blob_get},
    {"PUT", "/v1/blobs/*/*/*", ROOT_UPLOADS, handle_blob_put},
    {"GET", "/v1/blobs/*/*/*", ROOT_ONLY, handle_blob_range},
    {"POST", "/v1/blobs/*/*/*", ROOT_ONLY, handle_blob_splice},
    {"POST", "/v1/checks/*", ROOT_ONLY, handle_blob_check},
    {"GET", "/v1/pieces/*", ROOT_ONLY, handle_pieces_get},
    {"PUT", "/v1/pieces/*", ROOT_ONLY, handle_pieces_put},
    {"POST", "/v1/bundles", ROOT_ONLY, handle_bundle_get},
    {"PUT", "/v1/bundles", ROOT_ONLY, handle_bundle_put},
    {0},
};

static void address_path(char path[PATH_MAX], const struct agent *agent)
{
    text_put(path, PATH_MAX, "%s/" ADDRESS_FILE, agent->config.run_dir);
}

void peer_server_listen(struct agent *agent, const char *address)
{
    static char served[ADDRESSES_MAX * ADDRESS_SIZE];
    static struct error last;
    if (!*address || text_list_has(served, address) || text_list_length(served) == ADDRESSES_MAX)
        return;
    struct error error;
    int listener = listen_on_host(address, agent->config.peer_port, true, &error);
    if (listener < 0 || server_start(listener, routes, agent, &error) < 0) {
        error_prefix(&error, "PeerPort");
        log_changed(&last, &error);
        return;
    }
    TEXT_APPEND(served, "%s%s", *served ? "," : "", address);
    char path[PATH_MAX];
    address_path(path, agent);
    file_replace(path, address, strlen(address), 0600, &error);
}

void peer_server_recover(struct agent *agent)
{
    char path[PATH_MAX];
    struct error absent;
    address_path(path, agent);
    AUTO_FREE char *address = file_read(path, ADDRESS_SIZE, NULL, &absent);
    blob_routes_use(agent->store, held_audit, agent);
    if (address)
        peer_server_listen(agent, address);
}

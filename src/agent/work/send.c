/* Sends a part home, or to the peer. */
#include <errno.h>

#include "agent/meter/traffic.h"
#include "agent/work/held.h"
#include "agent/work/tasks.h"
#include "agent/work/work_tree.h"
#include "lib/base/text.h"

/* A part whose files have changed or rotted is discarded, and made anew if it can be. */
static int offer(struct work *work, struct client *client, bool is_own, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    const struct part *part = &work->task.part;
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/attempts/%s/parts", attempt->key);
    AUTO_WORK_TREE struct work_tree folder;
    work_tree_open(&folder, attempt, work->details);
    bool is_in_scratch = copy_is_in_scratch(&(struct copy){*part, .is_own = is_own});
    AUTO_JSON json_object *message = part_to_json(part);
    json_set_integer(message, "uid", attempt->user.uid);
    if (transfer_offer(client, route, message, attempt->agent->store,
                       is_in_scratch ? &folder.tree : NULL, &work->slot->progress, error) == 0)
        return 0;
    struct error ignored;
    if (error->code == ENODATA)
        post_part(attempt, LOCAL_EVENT_DISCARD, part, &ignored);
    return -1;
}

/* The part stays due until erosd's next order says that it is home. */
static void await_order(const struct work *work)
{
    struct agent *agent = work->attempt->agent;
    HOLD(&agent->lock);
    int64_t news = ++agent->news;
    pthread_cond_broadcast(&agent->changed);
    while (agent->news_told < news && !work->slot->abandon)
        pthread_cond_wait(&agent->changed, &agent->lock);
}

int task_send_home(struct work *work, struct error *error)
{
    const struct part *part = &work->task.part;
    if (part->kind == PART_LOG_COPY)
        return forward_peers_log(work, error);
    bool is_own = text_equal(part->node, work->attempt->agent->node->name);
    traffic_meter(&work->erosd, work->attempt,
                  part->kind == PART_CHECKPOINT ? TRANSFER_CHECKPOINT : TRANSFER_OUTPUTS);
    if (offer(work, &work->erosd, is_own, error) < 0)
        return -1;
    await_order(work);
    return 0;
}

int task_send_peer(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    char address[ADDRESS_SIZE];
    {
        HOLD(&attempt->agent->lock);
        TEXT_PUT(address, "%s", attempt->peer_address);
    }
    AUTO(client_release) struct client peer = agent_peer_client(attempt->agent, address);
    peer.abandon = &work->slot->abandon;
    if (offer(work, &peer, true, error) < 0)
        return fail_in(error, "cannot copy its work to the peer");
    {
        HOLD(&attempt->agent->lock);
        if (!text_equal(address, attempt->peer_address))
            return 0;
    }
    return post_part(attempt, LOCAL_EVENT_PASSED_ON, &work->task.part, error);
}

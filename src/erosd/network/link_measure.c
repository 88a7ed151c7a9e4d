#include "erosd/network/link_measure.h"

#include <errno.h>
#include <sys/param.h>

#include "erosd/state/contact.h"
#include "erosd/state/links.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/token.h"

#define SETTLE_SECONDS 300 /* a node that has just come on is wanted for other things */
#define RETRY_SECONDS 30
#define DOUBLINGS_MAX 11
#define REPORT_SECONDS 2

/* The controller's lock guards it. */
static struct {
    struct node *caller; /* NULL while none is under way */
    struct node *answerer;
    char token[TOKEN_SIZE];
    double deadline;
} current;

static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;

static const char *hindrance(const struct controller *controller, const struct node *node)
{
    if (node_is_with_owner(node) || node_is(node, PRESENCE_HOURS))
        return "its owner has it";
    if (!node->heard || !text_equal(node_label(node), PRESENCE_ON) ||
        !node_is_in_touch(controller, node))
        return "it is not on and in service";
    return *node->contact->slurm_address ? NULL : "Slurm's address for it is not known";
}

static void begin(struct node *caller, struct node *answerer)
{
    current.caller = caller;
    current.answerer = answerer;
    current.deadline = clock_seconds() + PROBE_SECONDS + REPORT_SECONDS;
    token_create(current.token);
    caller->links->tried_at = answerer->links->tried_at = clock_seconds();
    node_tell(answerer);
    node_tell(caller);
}

/* `failure` is NULL after a success. */
static void end(const char *failure)
{
    struct links *links = current.caller->links;
    *links->failure = '\0';
    if (failure) {
        TEXT_PUT(links->failure, "cannot measure the link from %s to %s: %s", current.caller->name,
                 current.answerer->name, failure);
        log_line("%s", text_printable(links->failure));
        links->retry_at = clock_seconds() + (RETRY_SECONDS << MIN(links->failures, DOUBLINGS_MAX));
    }
    links->failures = failure ? links->failures + 1 : 0;
    node_tell(current.answerer);
    node_tell(current.caller);
    current.caller = current.answerer = NULL;
    pthread_cond_broadcast(&ended);
}

static void end_if_overdue(void)
{
    if (current.caller && clock_seconds() >= current.deadline)
        end("neither node has reported");
}

void link_measure_want(struct controller *controller, const char *first, const char *second)
{
    assert(thread_holds(&controller->lock));
    struct node *caller = node_find(controller, first);
    struct node *answerer = node_find(controller, second);
    if (controller->config.measure_links > 0 && !current.caller && caller && answerer &&
        caller != answerer && caller->links->retry_at <= clock_seconds() &&
        !hindrance(controller, caller) && !hindrance(controller, answerer))
        begin(caller, answerer);
}

static bool is_idle(const struct controller *controller, const struct node *node)
{
    return clock_seconds() - MAX(node->changed_at, node->in_touch_since) >= SETTLE_SECONDS &&
           !node->has_steps && !node_is_limited(node) && !hindrance(controller, node);
}

static bool is_older(const struct link *link, int seconds)
{
    return time(NULL) - link->measured_at >= seconds;
}

static bool is_due(const struct controller *controller, const struct node *node)
{
    const struct links *links = node->links;
    bool can_measure_again = links->doubtful && is_idle(controller, links->doubtful);
    return links->retry_at <= clock_seconds() &&
           (links->count == 0 || can_measure_again ||
            is_older(links->items, controller->config.measure_links));
}

/* The other end of a doubtful link or of its oldest, or else the node that has rested longest. */
static struct node *choose_peer(const struct controller *controller, const struct node *node)
{
    struct node *best = NULL;
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *peer = &controller->nodes[i];
        if (peer != node && is_idle(controller, peer) &&
            (!best || peer->links->tried_at < best->links->tried_at))
            best = peer;
    }
    const struct node *doubtful = node->links->doubtful;
    if (doubtful && is_idle(controller, doubtful))
        return node_find(controller, doubtful->name);
    /* Jobs are placed by the links that are known, so those are kept fresh before any other. */
    for (int i = node->links->count - 1; i >= 0 && node->links->failures == 0; i--) {
        struct node *peer = node_find(controller, node->links->items[i].peer->name);
        if (is_idle(controller, peer))
            return peer;
    }
    return best;
}

int measure_links(struct controller *controller, struct error *error)
{
    (void)error;
    HOLD(&controller->lock);
    end_if_overdue();
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        if (current.caller || controller->config.measure_links == 0)
            break;
        struct node *peer = is_due(controller, node) && is_idle(controller, node)
                                ? choose_peer(controller, node)
                                : NULL;
        if (peer)
            begin(node, peer);
    }
    return 0;
}

void link_measure_ask(json_object *reply, const struct node *node)
{
    if (node != current.caller && node != current.answerer)
        return;
    json_object *order = json_add_object(reply, "probe");
    json_set_text(order, "token", current.token);
    json_set_text(order, "address", current.answerer->contact->slurm_address);
    json_set_flag(order, "calls", node == current.caller);
}

int handle_link(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    struct link_figures figures = {json_integer(request->json, "bits_per_second"),
                                   json_integer(request->json, "round_trip_us")};
    char cause[REASON_SIZE];
    TEXT_PUT(cause, "%s: %s", request->arguments[0], json_text(request->json, "failure"));
    bool has_failed = *json_text(request->json, "failure");
    HOLD(&controller->lock);
    if (!current.caller || !text_equal(current.token, json_text(request->json, "token")))
        return fail_code(error, ESTALE, "this measurement is over");
    if (!has_failed && (figures.bits_per_second <= 0 || figures.round_trip_us <= 0))
        return fail_code(error, EINVAL, "a link needs a bandwidth and a round trip");
    if (!has_failed) {
        links_record(controller, current.caller, current.answerer, figures);
        bool beside_job = current.caller->has_steps || current.answerer->has_steps;
        current.caller->links->doubtful = beside_job ? current.answerer : NULL;
    }
    end(has_failed ? cause : NULL);
    return 0;
}

static struct node *fit_node(const struct controller *controller, const char *name,
                             struct error *error)
{
    struct node *node = node_find(controller, name);
    const char *why_not = node ? hindrance(controller, node) : "eros.conf has no such node";
    if (why_not)
        error_set(error, EINVAL, "cannot measure a link of %s: %s", name, why_not);
    return why_not ? NULL : node;
}

int handle_measure(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD(&controller->lock);
    struct node *caller = fit_node(controller, json_text(request->json, "from"), error);
    struct node *answerer =
        caller ? fit_node(controller, json_text(request->json, "to"), error) : NULL;
    if (!answerer)
        return -1;
    if (caller == answerer)
        return fail_code(error, EINVAL, "a link needs two different nodes");
    if (current.caller)
        return fail(error, "the link from %s to %s is being measured; try again in a moment",
                    current.caller->name, current.answerer->name);
    begin(caller, answerer);
    char token[TOKEN_SIZE];
    TEXT_PUT(token, "%s", current.token);
    while (current.caller && text_equal(current.token, token)) {
        thread_wait_until(&ended, &controller->lock, current.deadline);
        end_if_overdue();
    }
    return *caller->links->failure ? fail(error, "%s", caller->links->failure) : 0;
}

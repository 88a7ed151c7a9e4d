#include "erosd/power/power_routes.h"

#include "erosd/power/sleep.h"
#include "erosd/power/wake.h"
#include "lib/base/log.h"

static bool is_admin(const struct controller *controller, uid_t user)
{
    return user == 0 || user == controller->cluster.settings->slurm_user_id;
}

static struct node *requested_node(const struct controller *controller,
                                   const struct request *request, bool admins_only,
                                   struct error *error)
{
    struct node *node = node_find(controller, request->arguments[0]);
    if (!controller->cluster.settings)
        error_set(error, EAGAIN, "erosd has not reached slurmctld yet");
    else if (admins_only && !is_admin(controller, request->sender))
        error_set(error, EACCES, "only root and SlurmUser may do that");
    else if (!node || node->config->relay_only)
        error_set(error, ENOENT, "eros.conf has no [node %s]", request->arguments[0]);
    else
        return node;
    return NULL;
}

/* A hook's output goes nowhere, so the refusal is logged too. */
static int refuse(const struct node *node, const char *consequence, struct error *error)
{
    error_prefix(error, "%s %s", node->name, consequence);
    error->code = EINVAL;
    log_line("%s", error->text);
    return -1;
}

static int wake_on_request(struct controller *controller, struct node *node,
                           struct request *request, struct error *error)
{
    if (node->wake.phase == WAKE_IDLE && (node_is_absent(node) || node_is(node, STATE_UNKNOWN))) {
        if (wake_check(controller, node, is_admin(controller, request->sender), error) < 0)
            return refuse(node, "is not woken", error);
        wake_begin(controller, node);
    }
    json_set_text(request->reply, "name", node->name);
    json_set_text(request->reply, "state", node_label(node));
    return 0;
}

int handle_wake(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD(&controller->lock);
    struct node *node = requested_node(controller, request, false, error);
    return node ? wake_on_request(controller, node, request, error) : -1;
}

int handle_resume_hook(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD(&controller->lock);
    struct node *node = requested_node(controller, request, true, error);
    if (!node || wake_on_request(controller, node, request, error) < 0)
        return -1;
    if (node->wake.phase == WAKE_ASKED)
        log_line("Slurm's ResumeProgram asks for %s", node->name);
    wake_proceed(controller, node);
    return 0;
}

int handle_resume_fail_hook(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD(&controller->lock);
    struct node *node = requested_node(controller, request, true, error);
    if (node && node->wake.phase != WAKE_IDLE)
        wake_fail(controller, node, "Slurm's ResumeTimeout ran out");
    return node ? 0 : -1;
}

int handle_suspend_hook(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD(&controller->lock);
    struct node *node = requested_node(controller, request, true, error);
    if (!node)
        return -1;
    return node_is_absent(node) || sleep_begin(controller, node, error) == 0
               ? 0
               : refuse(node, "stays on", error);
}

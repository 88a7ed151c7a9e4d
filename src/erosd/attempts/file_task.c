#include "erosd/attempts/file_task.h"

#include <string.h>

#include "erosd/attempts/audit.h"
#include "erosd/attempts/disk_quota.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/post.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define REPOST_SECONDS 1

struct file_task_order {
    struct controller *controller;
    char key[ATTEMPT_KEY_MAX];
};

/* No other task starts until this one's end is stored. */
static void conclude(const struct file_task_order *order, const struct event *event)
{
    struct error error;
    while (attempt_post_to(order->controller, order->key, event, &error) < 0 &&
           error.code != ESTALE)
        clock_sleep(REPOST_SECONDS);
}

static int write_notes(const struct file_task_order *order, const struct attempt_context *context)
{
    char lines[NOTES_SIZE];
    TEXT_PUT(lines, "%s", context->attempt->notes);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;)
        joblog_note(context, "%s", line);
    conclude(order, &(struct event){.kind = EVENT_NOTED, .text = context->attempt->notes});
    return 0;
}

static int pin(const struct file_task_order *order, const struct attempt_context *context,
               struct error *error)
{
    char digest[DIGEST_SIZE];
    struct part resumed;
    bool resumes = !*context->attempt->inputs && *json_text(context->record, "resume");
    if (pin_inputs(context, digest, error) < 0 ||
        (resumes && resume_checkpoint(context, &resumed, error) < 0))
        return -1;
    conclude(order,
             &(struct event){
                 .kind = EVENT_PINNED, .digest = digest, .parts = &resumed, .part_count = resumes});
    return 0;
}

static int publish(const struct file_task_order *order, const struct attempt_context *context,
                   struct error *error)
{
    struct event published = {.kind = EVENT_PUBLISHED};
    if (publish_results(context, &published, error) < 0)
        return -1;
    conclude(order, &published);
    return 0;
}

static int run_task(const struct file_task_order *order, struct error *error)
{
    AUTO_CONTEXT struct attempt_context context = {0};
    int status = attempt_context_open(&context, order->controller, order->key, error);
    if (!context.attempt)
        return -1;
    /* A note that the log cannot get goes to erosd's own. */
    if (context.attempt->task == FILE_TASK_NOTES)
        return write_notes(order, &context);
    if (status < 0)
        return -1;
    if (context.attempt->task == FILE_TASK_PIN) {
        status = pin(order, &context, error);
        disk_quota_release(context.attempt->uid, order->key);
        return status;
    }
    return context.attempt->task == FILE_TASK_PUBLISH ? publish(order, &context, error) : 0;
}

static bool may_pass(const struct error *error)
{
    return error->code == ENOSPC || error->code == EDQUOT || error->code == EAGAIN ||
           error->code == ENODATA;
}

static void *run(void *argument)
{
    AUTO_FREE struct file_task_order *order = argument;
    struct error error;
    if (run_task(order, &error) == 0)
        return NULL;
    log_line("job %.*s: %s", (int)strcspn(order->key, "."), order->key, error.text);
    if (error.code == ENODATA)
        audit_store(order->controller);
    conclude(order,
             &(struct event){.kind = EVENT_TASK_FAILED,
                             .text = error.text,
                             .obstacle = may_pass(&error) ? OBSTACLE_PASSING : OBSTACLE_LASTING});
    return NULL;
}

bool file_task_start(struct controller *controller, const char *key)
{
    assert(thread_holds(&controller->posting));
    struct file_task_order *order = malloc(sizeof *order);
    if (!order)
        return false;
    order->controller = controller;
    TEXT_PUT(order->key, "%s", key);
    if (thread_start(run, order))
        return true;
    free(order);
    return false;
}

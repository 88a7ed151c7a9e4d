#include "erosd/attempts/waiting_users.h"

#include "lib/base/text.h"

int announce_waiting_users(struct controller *controller, struct error *error)
{
    json_object *users = json_object_new_object();
    if (!users)
        return fail_memory(error);
    bool has_newcomer = false;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (!job->ours || !job_is(job->info, JOB_PENDING))
            continue;
        char id[24];
        TEXT_PUT(id, "%u", job->info->user_id);
        json_set_integer(users, id, job->info->user_id);
        has_newcomer |= !json_child(controller->waiting_users, id);
    }
    HOLD(&controller->lock);
    json_object_put(controller->waiting_users);
    controller->waiting_users = users;
    for (int i = 0; has_newcomer && i < controller->config.node_count; i++)
        node_tell(&controller->nodes[i]);
    return 0;
}

void name_waiting_users(json_object *reply, const struct controller *controller)
{
    assert(thread_holds(&controller->lock));
    if (!controller->waiting_users)
        return;
    json_object *ids = json_add_array(reply, "users");
    json_object_object_foreach (controller->waiting_users, key, id) {
        (void)key;
        json_append(ids, json_object_new_int64(json_object_get_int64(id)));
    }
}

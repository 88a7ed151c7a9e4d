#include "agent/work/attempt_layout.h"

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"

/*
 * A place's name does not depend on the job's root, so a job with other inputs, or in a copy of the
 * project, can resume from it.
 */
static bool name_place(char name[PATH_MAX], const json_object *record, const char *path)
{
    char full[PATH_MAX];
    char joined[2 * PATH_MAX];
    if (!job_path_full(full, record, path))
        return false;
    const char *project = json_text(record, "project");
    const char *inner = path_below(full, *project ? project : json_text(record, "submit_dir"));
    if (inner)
        TEXT_PUT(joined, "project/%s", inner);
    else
        TEXT_PUT(joined, "elsewhere/%s", full);
    return path_normalise(name, joined);
}

static bool lies_in_another(const char *path, const json_object *paths)
{
    JSON_FOREACH (item, paths) {
        const char *other = json_object_get_string(item);
        if (!text_equal(other, path) && path_is_within(path, other))
            return true;
    }
    return false;
}

int attempt_layout_open(struct attempt_layout *layout, struct local_attempt *attempt,
                        struct error *error)
{
    local_attempt_path(layout->own, attempt, SCRATCH_CHECKPOINT);
    local_attempt_real_path(layout->work, attempt, SCRATCH_WORK);
    local_attempt_path(layout->scratch, attempt, SCRATCH_JOB);
    layout->layout = (struct checkpoint_layout){
        .own = {&attempt->user, .root = layout->own, .beside = &layout->layout.work},
        .work = {&attempt->user, .root = layout->work, .seen_at = layout->seen_at},
        .scratch = layout->scratch,
        .places = json_object_new_object()};
    if (!layout->layout.places)
        return fail_memory(error);
    AUTO_JSON json_object *record = local_attempt_record(attempt, error);
    /* An earlier release did not keep the record on the node, and most jobs do not need it. */
    HOLD(&attempt->agent->lock);
    if (!record)
        return attempt->has_places || attempt->state.phase == LOCAL_NEW ? -1 : 0;
    TEXT_PUT(layout->seen_at, "%s", job_root(record));
    const json_object *paths = json_child(record, "checkpoints");
    JSON_FOREACH (item, paths) {
        char name[PATH_MAX];
        const char *path = json_object_get_string(item);
        if (!name_place(name, record, path))
            return fail(error, "the path is too long: %s", path);
        if (!lies_in_another(path, paths))
            json_set_text(layout->layout.places, name, path);
    }
    attempt->has_places = attempt_layout_has_places(layout);
    return 0;
}

void attempt_layout_follow_no_links(struct attempt_layout *layout,
                                    const struct local_attempt *attempt)
{
    local_attempt_real_path(layout->own, attempt, SCRATCH_CHECKPOINT);
    layout->layout.own.follows_no_links = layout->layout.work.follows_no_links = true;
}

bool attempt_layout_has_places(const struct attempt_layout *layout)
{
    return json_object_object_length(layout->layout.places) > 0;
}

void attempt_layout_release(struct attempt_layout *layout)
{
    json_object_put(layout->layout.places);
}

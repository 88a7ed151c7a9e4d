/* The part of travel.h that judges paths. */
#include "lib/stage/travel.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/listing.h"

void travel_release(struct travel *travel)
{
    json_object_put(travel->real_paths);
}

/* Implicit outputs leave out an input that lies in another, but it wins over a pattern too. */
const char *travel_named(const struct travel *travel, size_t index)
{
    bool is_home = travel->inputs;
    bool has_inputs = !is_home || json_flag(travel->record, "implicit_outputs");
    const json_object *lists[] = {
        is_home && !travel->is_live ? json_child(travel->record, "outputs") : NULL,
        has_inputs && !travel->is_live ? json_child(travel->record, "inputs") : NULL,
        is_home ? json_child(travel->record, "live") : NULL};
    for (size_t i = 0; i < COUNT_OF(lists); index -= json_count(lists[i++]))
        if (index < json_count(lists[i]))
            return json_object_get_string(json_at(lists[i], index));
    return NULL;
}

bool travel_names(const struct travel *travel, const char *path)
{
    const char *named;
    for (size_t i = 0; (named = travel_named(travel, i)); i++)
        if (text_equal(named, path))
            return true;
    return false;
}

bool travel_excludes(const struct travel *travel, const char *path)
{
    const char *name = basename(path);
    /* Bytecode holds its source's time of modification, which an output does not keep. */
    if (travel->inputs && text_equal(name, "__pycache__"))
        return true;
    JSON_FOREACH (item, json_child(travel->record, "excludes")) {
        const char *pattern = json_object_get_string(item);
        if (*pattern == '/' ? fnmatch(pattern + 1, path, FNM_PATHNAME) == 0
                            : fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

bool travel_covers(const struct travel *travel, const char *path)
{
    char part[PATH_MAX];
    TEXT_PUT(part, "%s", path);
    while (!travel_names(travel, part)) {
        if (text_equal(part, ".") || travel_excludes(travel, part))
            return false;
        char *slash = strrchr(part, '/');
        if (!slash)
            return travel_names(travel, ".");
        *slash = '\0';
    }
    return true;
}

bool travel_is_log(const struct travel *travel, const char *path)
{
    static const char *const streams[] = {"stdout", "stderr"};
    if (travel->inputs && !travel->has_log)
        return false;
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        char log[PATH_MAX];
        if (text_equal(basename(json_text(travel->record, streams[i])), basename(path)) &&
            text_equal(job_log_path(log, travel->record, streams[i]), path))
            return true;
    }
    return false;
}

/* A write in the very tick of `staged` has that time, so only an earlier one counts. */
bool travel_is_untouched(const struct travel *travel, const char *path, const struct stat *status)
{
    const struct entry *input = travel->inputs ? manifest_find(travel->inputs, path) : NULL;
    if (!input || !entry_is_file(input) || !S_ISREG(status->st_mode) ||
        job_list_covers(travel->record, "checkpoints", path))
        return false;
    struct entry present = {0};
    listing_set_time(&present, status);
    return input->size == status->st_size && time_is_before(status->st_ctim, travel->staged) &&
           (!input->has_time ||
            input->modified_ns / NANOSECONDS == present.modified_ns / NANOSECONDS);
}

bool name_marks_environment(const char *name)
{
    return text_equal(name, "pyvenv.cfg") || text_equal(name, "conda-meta");
}

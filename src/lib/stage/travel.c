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
    json_object_put(travel->by_stat);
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

/* Tools write their settings there, and on a node they begin with none of the user's. */
static bool is_dotfile_of_home(const json_object *record, const char *path)
{
    char folder[PATH_MAX];
    if (*basename(path) != '.' || text_equal(path, ".") || !job_path_full(folder, record, path))
        return false;
    JSON_FOREACH (checkpoint, json_child(record, "checkpoints"))
        if (path_is_within(json_object_get_string(checkpoint), path))
            return false;
    path_to_parent(folder);
    return text_equal(folder, json_text(record, "home")) ||
           text_equal(folder, json_text(record, "real_home"));
}

bool travel_excludes(const struct travel *travel, const char *path)
{
    const char *name = basename(path);
    /* Bytecode holds its source's time of modification, which an output does not keep. */
    if (travel->inputs && text_equal(name, "__pycache__"))
        return true;
    if (travel->inputs && json_flag(travel->record, "implicit_outputs") &&
        is_dotfile_of_home(travel->record, path))
        return true;
    JSON_FOREACH (item, json_child(travel->record, "excludes")) {
        const char *pattern = json_object_get_string(item);
        if (*pattern == '/' && fnmatch(pattern + 1, path, FNM_PATHNAME) == 0)
            return true;
        if (*pattern != '/' && fnmatch(pattern, name, 0) == 0)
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

#define STAT_KEY_SIZE 48

static const char *stat_key(char key[STAT_KEY_SIZE], const struct entry *input)
{
    text_put(key, STAT_KEY_SIZE, "%jd %jd", (intmax_t)input->size,
             (intmax_t)(input->modified_ns / NANOSECONDS));
    return key;
}

static void index_by_stat(struct travel *travel)
{
    char key[STAT_KEY_SIZE];
    travel->by_stat = json_object_new_object();
    for (size_t i = 0; i < travel->inputs->count; i++) {
        const struct entry *input = &travel->inputs->entries[i];
        if (!entry_is_file(input))
            continue;
        const char *digest = json_text(travel->by_stat, stat_key(key, input));
        if (!*digest)
            json_set_text(travel->by_stat, key, input->digest);
        else if (!text_equal(digest, input->digest))
            json_set_text(travel->by_stat, key, "several");
    }
}

/* Whether an input with other content has the same size and time. */
static bool has_lookalike(struct travel *travel, const struct entry *input)
{
    char key[STAT_KEY_SIZE];
    if (!travel->by_stat)
        index_by_stat(travel);
    return !text_equal(json_text(travel->by_stat, stat_key(key, input)), input->digest);
}

/* A folder that is renamed gets a new time of change, but its files do not. */
static bool may_have_moved(const struct travel *travel, const char *path)
{
    char full[PATH_MAX];
    struct stat status;
    struct error too_long;
    if (tree_path(full, travel->tree, path, &too_long) < 0)
        return true;
    char *part = full + strlen(full) - strlen(path);
    for (char *end = strchr(part, '\0'); end; end = strrchr(part, '/')) {
        *end = '\0';
        if (lstat(full, &status) < 0 || !time_is_before(status.st_ctim, travel->staged))
            return true;
    }
    return false;
}

/* A node's disk may keep only whole seconds. */
static bool has_time_of(const struct entry *input, const struct stat *status)
{
    struct entry present = {0};
    listing_set_time(&present, status);
    int64_t unit = status->st_mtim.tv_nsec ? 1 : NANOSECONDS;
    return !input->has_time || input->modified_ns / unit == present.modified_ns / unit;
}

/* A write in the very tick of `staged` has that time, so only an earlier one counts. */
bool travel_is_untouched(struct travel *travel, const char *path, const struct stat *status)
{
    const struct entry *input = travel->inputs ? manifest_find(travel->inputs, path) : NULL;
    if (!input || !entry_is_file(input) || !S_ISREG(status->st_mode) ||
        job_list_covers(travel->record, "checkpoints", path))
        return false;
    return input->size == status->st_size && time_is_before(status->st_ctim, travel->staged) &&
           has_time_of(input, status) &&
           !(has_lookalike(travel, input) && may_have_moved(travel, path));
}

bool name_marks_environment(const char *name)
{
    return text_equal(name, "pyvenv.cfg") || text_equal(name, "conda-meta");
}

/*
 * The part of travel.h that judges links. One that leads to something else that travels stays a
 * link, and one that leads outside is followed. What cannot be followed stays as it is.
 */
#include <errno.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/travel.h"

struct link {
    const char *path;
    char *text;
    char folder[PATH_MAX]; /* that holds it, as a full path of the controller */
    char first[PATH_MAX];  /* the same for what its text alone leads to, or "" */
    char real[PATH_MAX];   /* where it ends on this disk */
};

/* After a name, which may be a link, ".." cannot be resolved by the text. */
static bool climbs_only_at_first(const char *text)
{
    while (text_after(text, "../") || text_after(text, "./"))
        text = strchr(text, '/') + 1;
    const char *last = strrchr(text, '/');
    return !strstr(text, "/../") && !text_equal(last, "/..");
}

static void read_text(struct link *link, const json_object *record)
{
    char joined[PATH_MAX];
    job_path_full(link->folder, record, link->path);
    path_to_parent(link->folder);
    if (climbs_only_at_first(link->text) &&
        TEXT_PUT(joined, "%s/%s", *link->text == '/' ? "" : link->folder, link->text))
        path_tidy_full(link->first, joined);
}

/* The node needs a real folder wherever the record names something. */
static bool leads_to_named(const struct travel *travel, const char *path)
{
    static const char *const lists[] = {"inputs", "outputs", "checkpoints", "live"};
    static const char *const singles[] = {"submit_dir", "project", "stdout", "stderr"};
    const char *named;
    for (size_t i = 0; (named = travel_named(travel, i)); i++)
        if (path_is_within(named, path) && !text_equal(named, path))
            return true;
    if (travel->inputs)
        return false;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        JSON_FOREACH (item, json_child(travel->record, lists[i]))
            if (path_is_within(json_object_get_string(item), path))
                return true;
    for (size_t i = 0; i < COUNT_OF(singles); i++)
        if ((named = path_below(json_text(travel->record, singles[i]), job_root(travel->record))) &&
            path_is_within(named, path))
            return true;
    return false;
}

/* Whether the text, unchanged, leads to the same file once both have travelled. */
static bool text_still_holds(const struct travel *travel, const struct link *link)
{
    char real[PATH_MAX];
    const char *target = path_below(link->first, job_root(travel->record));
    bool is_shown_there = *link->text != '/' || travel->inputs || !path_is_of_system(link->first);
    return target && is_shown_there && travel_covers(travel, target) &&
           tree_resolve(real, travel->tree, target) == 0 && text_equal(real, link->real);
}

static bool write_relative(char text[PATH_MAX], const char *from, const char *to)
{
    char shared[PATH_MAX];
    char relative[PATH_MAX] = "";
    for (TEXT_PUT(shared, "%s", from); !path_below(to, shared); path_to_parent(shared))
        TEXT_APPEND(relative, "../");
    return TEXT_APPEND(relative, "%s", path_below(to, shared)) &&
           text_put(text, PATH_MAX, "%s", relative);
}

static void resolve_named(struct travel *travel)
{
    const char *named;
    travel->real_paths = json_object_new_object();
    for (size_t i = 0; (named = travel_named(travel, i)); i++) {
        char real[PATH_MAX];
        struct stat status;
        if (tree_resolve(real, travel->tree, named) < 0 || lstat(real, &status) < 0)
            continue;
        /* A copy of a file under another name is not what the link meant. */
        if (S_ISDIR(status.st_mode) || text_equal(basename(real), basename(named)))
            json_set_text(travel->real_paths, named, real);
    }
}

/* For a link that gets to something that travels by a way that does not. */
static bool rewrite_text(struct travel *travel, struct link *link)
{
    if (!travel->real_paths)
        resolve_named(travel);
    const char *named;
    for (size_t i = 0; (named = travel_named(travel, i)); i++) {
        char start[PATH_MAX];
        char target[PATH_MAX];
        const char *rest = path_below(link->real, json_text(travel->real_paths, named));
        if (rest && job_path_full(start, travel->record, named) && path_join(target, start, rest) &&
            travel_covers(travel, path_below(target, job_root(travel->record))))
            return write_relative(link->text, link->folder, target);
    }
    return false;
}

static bool holds(const struct travel *travel, const char *folder, const char *name)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    return TEXT_PUT(path, "%s/%s", folder, name) && tree_resolve(real, travel->tree, path) == 0;
}

static bool is_in_environment(const struct travel *travel, const char *path)
{
    char folder[PATH_MAX];
    TEXT_PUT(folder, "./%s", path);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (holds(travel, folder, "pyvenv.cfg") || holds(travel, folder, "conda-meta"))
            return true;
    }
    return false;
}

/* The controller's interpreter is of no use without its library, and a node has its own. */
static bool point_at_system(const struct travel *travel, struct link *link)
{
    bool is_elsewhere = !path_below(link->real, travel->tree->root) || !travel->tree->root[1];
    if (!is_elsewhere || !path_is_of_system(link->real) || !is_in_environment(travel, link->path))
        return false;
    return text_put(link->text, PATH_MAX, "%s",
                    path_is_of_system(link->first) ? link->first : link->real);
}

/* To follow it would lead to the link again. */
static bool leads_back(const struct travel *travel, const struct link *link)
{
    char real[PATH_MAX];
    const char *folder = path_below(link->folder, job_root(travel->record));
    return tree_resolve(real, travel->tree, folder) == 0 && path_below(real, link->real);
}

/* A job that links to a node's data set has made only the link. Its checkpoint folder vanishes. */
static bool is_made_by_job(const struct travel *travel, const struct link *link)
{
    char scratch[PATH_MAX];
    return path_below(link->real, tree_scratch(scratch, travel->tree)) &&
           !path_below(link->real, travel->tree->root);
}

static bool is_implicit(const struct travel *travel)
{
    return travel->inputs && json_flag(travel->record, "implicit_outputs");
}

static enum link_fate judge_dangling(const struct travel *travel, const struct link *link, int code)
{
    if (is_implicit(travel))
        return LINK_STAYS;
    /* The attempt to follow it tells of a target that is closed, or of a missing input. */
    if ((code != ENOENT && code != ENOTDIR && code != ELOOP) || travel_names(travel, link->path))
        return LINK_IS_FOLLOWED;
    /* Another node may deliver its target, and an environment's files are not in this tree. */
    const char *target = path_below(link->first, job_root(travel->record));
    bool may_get_target =
        !travel->inputs ||
        (target && (travel_covers(travel, target) || manifest_find(travel->inputs, target)));
    return may_get_target ? LINK_STAYS : LINK_IS_LOST;
}

enum link_fate travel_judge_link(struct travel *travel, const char *path, char text[PATH_MAX])
{
    struct link link = {.path = path, .text = text};
    struct stat target;
    read_text(&link, travel->record);
    if (tree_resolve(link.real, travel->tree, path) < 0 || lstat(link.real, &target) < 0)
        return judge_dangling(travel, &link, errno);
    if (leads_to_named(travel, path))
        return LINK_IS_FOLLOWED;
    if (text_still_holds(travel, &link))
        return LINK_STAYS;
    if (travel_names(travel, path) && !is_implicit(travel))
        return LINK_IS_FOLLOWED;
    if (!travel_names(travel, path) && rewrite_text(travel, &link))
        return LINK_STAYS;
    if (is_implicit(travel)) {
        bool must_follow = is_made_by_job(travel, &link) && !leads_back(travel, &link);
        return must_follow ? LINK_IS_FOLLOWED : LINK_STAYS;
    }
    bool has_content = S_ISREG(target.st_mode) || S_ISDIR(target.st_mode);
    if (!has_content || leads_back(travel, &link) || point_at_system(travel, &link))
        return LINK_STAYS;
    return LINK_IS_FOLLOWED;
}

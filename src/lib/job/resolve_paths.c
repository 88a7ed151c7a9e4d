/*
 * Every path is first made full. The root is then the deepest folder that holds them all, and the
 * record gets each relative to it.
 */
#include "lib/job/resolve_paths.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/job/project.h"

struct resolver {
    /* Full paths. Each but the first may be "". */
    char submit_dir[PATH_MAX];
    char project[PATH_MAX];
    char home[PATH_MAX];
    char root[PATH_MAX];
    const char *base;                       /* what the lines at hand are relative to */
    json_object *full_paths[PATHS_EXCLUDE]; /* of each kind but the patterns */
};

static void resolver_release(struct resolver *resolver)
{
    for (size_t kind = 0; kind < COUNT_OF(resolver->full_paths); kind++)
        json_object_put(resolver->full_paths[kind]);
}

static int append_text(json_object *list, const char *text, struct error *error)
{
    return json_append(list, json_object_new_string(text)) ? 0 : fail_memory(error);
}

static void widen_root(struct resolver *resolver, const char *full)
{
    while (!path_below(full, resolver->root))
        path_to_parent(resolver->root);
}

/* The folder that a declared path starts from, and in `rest` what follows. NULL without a home. */
static const char *start_of(const struct resolver *resolver, const char *path, const char **rest,
                            struct error *error)
{
    const char *start = resolver->base;
    if (*path == '/')
        start = "/";
    else if (*path == '~')
        start = resolver->home;
    *rest = *path == '~' || text_after(path, "./") ? path + 1 : path;
    *rest += **rest == '/';
    *rest = **rest ? *rest : ".";
    if (*start)
        return start;
    error_set(error, 0, "'%s' needs your home, but HOME names no full path; give the path in full",
              path);
    return NULL;
}

/* A job's checkpoint folder is replaced by the last commit at every start. */
static int check_checkpoint(const struct resolver *resolver, const char *path, const char *full,
                            struct error *error)
{
    const char *held = NULL;
    if (path_below(resolver->submit_dir, full))
        held = "the submit directory";
    else if (path_below(resolver->project, full))
        held = "the project";
    else if (path_below(resolver->home, full))
        held = "your home";
    if (held)
        return fail(error,
                    "the checkpoint '%s' holds all of %s; name the folder that the job "
                    "saves into",
                    path, held);
    return 0;
}

static int add_path(struct resolver *resolver, enum path_kind kind, const char *path,
                    struct error *error)
{
    char full[PATH_MAX];
    const char *rest;
    const char *start = start_of(resolver, path, &rest, error);
    if (!start)
        return -1;
    if (!path_join(full, start, rest))
        return fail(error, "the full path of '%.128s' is longer than %d characters", path,
                    PATH_MAX - 1);
    if (path_is_of_system(full) && !path_below(full, resolver->submit_dir) &&
        !path_below(full, resolver->project))
        return fail(error,
                    "'%s' would lie among a node's own system files; put a symbolic link "
                    "to it in the project, and name that",
                    full);
    if (kind == PATHS_CHECKPOINT && check_checkpoint(resolver, path, full, error) < 0)
        return -1;
    widen_root(resolver, full);
    return append_text(resolver->full_paths[kind], full, error);
}

/* "/build" is anchored as in .gitignore, unless it leads into a folder that the job knows. */
static bool is_full_pattern(const struct resolver *resolver, const char *pattern)
{
    const char *const folders[] = {resolver->submit_dir, resolver->project, resolver->home};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (path_below(pattern, folders[i]))
            return true;
    for (size_t kind = 0; kind < COUNT_OF(resolver->full_paths); kind++)
        JSON_FOREACH (full, resolver->full_paths[kind])
            if (path_below(pattern, json_object_get_string(full)))
                return true;
    return false;
}

static char *pattern_below(const char *folder, const char *pattern)
{
    char escaped[2 * PATH_MAX];
    char *end = escaped;
    for (const char *letter = text_equal(folder, "/") ? "" : folder; *letter; letter++) {
        if (strchr("*?[\\", *letter))
            *end++ = '\\';
        *end++ = *letter;
    }
    *end = '\0';
    return text_format("%s/%s", escaped, pattern);
}

/* What follows the root in a full pattern, from its slash on. NULL if nothing below it matches. */
static const char *pattern_after_root(char *pattern, const char *root)
{
    if (text_equal(root, "/"))
        return pattern;
    char *rest = pattern;
    for (const char *slash = root; slash && rest; slash = strchr(slash + 1, '/'))
        rest = strchr(rest + 1, '/');
    if (!rest)
        return NULL;
    *rest = '\0';
    bool matches = fnmatch(pattern, root, FNM_PATHNAME) == 0;
    *rest = '/';
    return matches ? rest : NULL;
}

static int add_exclude(json_object *excludes, const struct resolver *resolver, const char *pattern,
                       struct error *error)
{
    if (!strchr(pattern, '/'))
        return append_text(excludes, pattern, error);
    bool is_anchored = *pattern == '/' && !is_full_pattern(resolver, pattern);
    const char *rest;
    AUTO_FREE char *declared = text_format("%s%s", is_anchored ? "." : "", pattern);
    if (!declared)
        return fail_memory(error);
    const char *start = start_of(resolver, declared, &rest, error);
    if (!start)
        return -1;
    AUTO_FREE char *full = pattern_below(start, rest);
    if (!full)
        return fail_memory(error);
    const char *anchored = pattern_after_root(full, resolver->root);
    return anchored ? append_text(excludes, anchored, error) : 0;
}

/* Adds a full path unless another holds it, and drops those that it holds. */
static int add_outermost(json_object *list, const char *full, struct error *error)
{
    for (size_t i = json_count(list); i-- > 0;) {
        const char *other = json_object_get_string(json_at(list, i));
        if (path_below(full, other))
            return 0;
        if (path_below(other, full))
            json_object_array_del_idx(list, i, 1);
    }
    return append_text(list, full, error);
}

static int add_once(json_object *list, const char *full, struct error *error)
{
    JSON_FOREACH (other, list)
        if (text_equal(json_object_get_string(other), full))
            return 0;
    return append_text(list, full, error);
}

static int imply_outputs(struct resolver *resolver, struct error *error)
{
    json_object *outputs = resolver->full_paths[PATHS_OUTPUT];
    const char *project = *resolver->project ? resolver->project : resolver->submit_dir;
    if (add_outermost(outputs, resolver->submit_dir, error) < 0 ||
        add_outermost(outputs, project, error) < 0)
        return -1;
    JSON_FOREACH (input, resolver->full_paths[PATHS_INPUT])
        if (add_outermost(outputs, json_object_get_string(input), error) < 0)
            return -1;
    /* These stay named even within another, so that no pattern for a folder above hides them. */
    return add_once(outputs, project, error) < 0 ? -1
                                                 : add_once(outputs, resolver->submit_dir, error);
}

static int record_paths(json_object *record, const struct resolver *resolver, struct error *error)
{
    static const char *const keys[] = {[PATHS_INPUT] = "inputs",
                                       [PATHS_OUTPUT] = "outputs",
                                       [PATHS_CHECKPOINT] = "checkpoints",
                                       [PATHS_LIVE] = "live"};
    json_set_text(record, "submit_dir", resolver->submit_dir);
    if (!text_equal(resolver->root, resolver->submit_dir))
        json_set_text(record, "root", resolver->root);
    if (*resolver->project)
        json_set_text(record, "project", resolver->project);
    if (*resolver->home)
        json_set_text(record, "home", resolver->home);
    for (size_t kind = 0; kind < COUNT_OF(keys); kind++) {
        json_object *list = json_add_array(record, keys[kind]);
        JSON_FOREACH (full, resolver->full_paths[kind])
            if (append_text(list, path_below(json_object_get_string(full), resolver->root), error) <
                0)
                return -1;
    }
    return 0;
}

/* The patterns must come last, since they need the root as it will stay. */
static int add_kind(json_object *record, struct resolver *resolver, enum path_kind kind,
                    const struct declared_paths *declared, struct error *error)
{
    resolver->base = declared->of_project ? resolver->project : resolver->submit_dir;
    json_object *excludes = NULL;
    if (kind == PATHS_EXCLUDE)
        excludes = json_add_array(record, "excludes");
    else
        resolver->full_paths[kind] = json_object_new_array();
    for (size_t i = 0; i < json_count(declared->paths); i++) {
        const char *path = json_object_get_string(json_at(declared->paths, i));
        int status = kind == PATHS_EXCLUDE ? add_exclude(excludes, resolver, path, error)
                                           : add_path(resolver, kind, path, error);
        if (status == 0)
            continue;
        error_prefix(error, "line %d", declared->lines[i]);
        return declared->of_project ? fail_in(error, "%.256s/" PROJECT_FILE, resolver->project)
                                    : -1;
    }
    return 0;
}

int resolve_paths(json_object *record, const struct directives *directives,
                  const struct job_folders *folders, struct error *error)
{
    AUTO(resolver_release) struct resolver resolver = {0};
    if (!path_tidy_full(resolver.submit_dir, folders->submit_dir))
        return fail(error, "the submit directory is no full path; give one with --chdir");
    if (folders->project && !path_tidy_full(resolver.project, folders->project))
        return fail(error, "the folder of its " PROJECT_FILE " is no full path");
    path_tidy_full(resolver.home, folders->home);
    TEXT_PUT(resolver.root, "%s", resolver.submit_dir);
    if (folders->project)
        widen_root(&resolver, resolver.project);

    for (int kind = 0; kind < PATH_KIND_COUNT; kind++)
        if (add_kind(record, &resolver, kind, &directives->declared[kind], error) < 0)
            return -1;
    bool is_implicit = json_count(resolver.full_paths[PATHS_OUTPUT]) == 0;
    json_set_flag(record, "implicit_outputs", is_implicit);
    if (is_implicit && imply_outputs(&resolver, error) < 0)
        return -1;
    return record_paths(record, &resolver, error);
}

#include "lib/job/job_paths.h"

#include "lib/base/path.h"
#include "lib/base/text.h"

const char *job_root(const json_object *record)
{
    return json_text(record, json_child(record, "root") ? "root" : "submit_dir");
}

const char *job_start(const json_object *record)
{
    const char *start = path_below(json_text(record, "submit_dir"), job_root(record));
    return start ? start : ".";
}

bool job_list_covers(const json_object *record, const char *list, const char *path)
{
    JSON_FOREACH (item, json_child(record, list))
        if (path_is_within(path, json_object_get_string(item)))
            return true;
    return false;
}

bool job_path_full(char full[PATH_MAX], const json_object *record, const char *path)
{
    return path_join(full, job_root(record), path);
}

const char *job_path_shown(char shown[PATH_MAX], const json_object *record, const char *path)
{
    char full[PATH_MAX];
    job_path_full(full, record, path);
    const char *relative = path_below(full, json_text(record, "submit_dir"));
    text_put(shown, PATH_MAX, "%s", relative ? relative : full);
    return shown;
}

const char *job_log_path(char path[PATH_MAX], const json_object *record, const char *stream)
{
    char full[PATH_MAX];
    path_tidy_full(full, json_text(record, stream));
    const char *rest =
        *full && !text_equal(full, "/dev/null") ? path_below(full, job_root(record)) : NULL;
    return rest && text_put(path, PATH_MAX, "%s", rest) ? path : NULL;
}

bool path_is_of_system(const char *full)
{
    static const char *const folders[] = {"/bin",   "/boot",  "/dev",    "/etc",  "/lib",
                                          "/lib32", "/lib64", "/libx32", "/proc", "/run",
                                          "/sbin",  "/snap",  "/sys",    "/usr",  "/var"};
    /* /dev/shm and /var/tmp are everybody's, and some systems keep the homes in /var/home. */
    if (path_below(full, "/dev/shm") || path_below(full, "/var/tmp") ||
        path_below(full, "/var/home"))
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (path_below(full, folders[i]))
            return true;
    return text_equal(full, "/");
}

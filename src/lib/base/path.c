#include "lib/base/path.h"

#include <string.h>

#include "lib/base/text.h"

bool path_normalise(char normal[PATH_MAX], const char *path)
{
    if (!*path || *path == '/')
        return false;
    for (*normal = '\0'; *path; path += strspn(path, "/")) {
        int length = (int)strcspn(path, "/");
        if (length == 2 && text_after(path, ".."))
            return false;
        if ((length != 1 || *path != '.') &&
            !text_append(normal, PATH_MAX, "%s%.*s", *normal ? "/" : "", length, path))
            return false;
        path += length;
    }
    return *normal || text_put(normal, PATH_MAX, ".");
}

bool path_is_within(const char *path, const char *folder)
{
    const char *rest = text_after(path, folder);
    return strcmp(folder, ".") == 0 || (rest && (!*rest || *rest == '/'));
}

const char *path_below(const char *path, const char *folder)
{
    const char *rest = text_after(path, text_equal(folder, "/") ? "" : folder);
    if (!rest || *folder != '/' || (*rest && *rest != '/'))
        return NULL;
    rest += strspn(rest, "/");
    return *rest ? rest : ".";
}

bool path_join(char full[PATH_MAX], const char *folder, const char *path)
{
    if (text_equal(path, "."))
        return text_put(full, PATH_MAX, "%s", folder);
    return text_put(full, PATH_MAX, "%s/%s", text_equal(folder, "/") ? "" : folder, path);
}

bool path_tidy_full(char tidy[PATH_MAX], const char *path)
{
    *tidy = '\0';
    if (!text_after(path, "/") || strlen(path) >= PATH_MAX)
        return false;
    text_put(tidy, PATH_MAX, "/");
    while (*(path += strspn(path, "/"))) {
        int length = (int)strcspn(path, "/");
        if (length == 2 && text_after(path, ".."))
            path_to_parent(tidy);
        else if (length != 1 || *path != '.')
            text_append(tidy, PATH_MAX, "%s%.*s", tidy[1] ? "/" : "", length, path);
        path += length;
    }
    return true;
}

void path_to_parent(char *full)
{
    char *slash = strrchr(full, '/');
    slash[slash == full] = '\0';
}

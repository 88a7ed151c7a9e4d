/* The part of facts.h that looks at what erosd has set aside. */
#include <dirent.h>

#include "cli/doctor/facts.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"

#define NAMES_MAX 3
#define DIGEST_DIGITS_SHOWN 12

static const char *kind_of(const char *name)
{
    if (text_after(name, "state.db"))
        return "state.db";
    if (text_after(name, "traffic.db"))
        return "traffic.db";
    return digest_is_valid(name) ? "blobs" : "other";
}

static void add_file(json_object *damage, const char *name)
{
    json_object *kind = json_child(damage, kind_of(name));
    if (!kind) {
        kind = json_add_object(damage, kind_of(name));
        json_add_array(kind, "names");
    }
    json_set_integer(kind, "count", json_integer(kind, "count") + 1);
    char shown[NAME_MAX + 1];
    if (digest_is_valid(name))
        TEXT_PUT(shown, "%.*s...", DIGEST_DIGITS_SHOWN, name);
    else
        TEXT_PUT(shown, "%s", name);
    if (json_integer(kind, "count") <= NAMES_MAX)
        json_append(json_child(kind, "names"), json_object_new_string(text_printable(shown)));
}

json_object *facts_of_damage(const char *state_dir)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/private/.", state_dir);
    if (access(path, R_OK) < 0)
        return NULL;
    json_object *damage = json_object_new_object();
    TEXT_PUT(path, "%s/private/" DAMAGED_FOLDER, state_dir);
    json_set_text(damage, "folder", path);
    DIR *folder = opendir(path);
    if (!folder)
        return damage;
    for (const struct dirent *file; (file = readdir(folder));)
        if (*file->d_name != '.')
            add_file(damage, file->d_name);
    closedir(folder);
    return damage;
}

#include "lib/stage/environments.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"

/* The folder's manifest. It is written last, so it also says that the folder is complete. */
#define CONTENTS "contents.json"

static bool is_environment(const struct manifest *inputs, const struct entry *entry)
{
    static const char *const marks[] = {"pyvenv.cfg", "conda-meta"};
    for (size_t i = 0; entry->is_folder && i < COUNT_OF(marks); i++) {
        char path[PATH_MAX];
        TEXT_PUT(path, "%s/%s", entry->path, marks[i]);
        if (manifest_find(inputs, path))
            return true;
    }
    return false;
}

static bool lies_in_any(const char *path, const json_object *folders)
{
    JSON_FOREACH (folder, folders)
        if (path_is_within(path, json_object_get_string(folder)))
            return true;
    return false;
}

int environments_split(const struct manifest *inputs, const char *root, const json_object *apart,
                       struct manifest *environments, struct manifest *rest, struct error *error)
{
    AUTO_JSON json_object *found = json_object_new_array();
    for (size_t i = 0; i < inputs->count; i++) {
        const struct entry *entry = &inputs->entries[i];
        char full[PATH_MAX];
        bool may_be_kept = !lies_in_any(entry->path, apart) && path_join(full, root, entry->path);
        bool is_inside = may_be_kept && lies_in_any(entry->path, found);
        bool is_top = may_be_kept && !is_inside && json_count(found) < ENVIRONMENTS_MAX &&
                      is_environment(inputs, entry);
        if (is_top)
            json_append(found, json_object_new_string(entry->path));
        struct entry kept = *entry;
        kept.path = full + 1;
        if (((is_inside || is_top) && manifest_add(environments, &kept, error) < 0) ||
            (!is_inside && manifest_add(rest, entry, error) < 0))
            return -1;
    }
    return 0;
}

struct building {
    struct fetch *fetch;
    const struct manifest *wanted;
    const struct identity *user;
    const char *contents; /* `wanted` as text */
    const char *name;
    struct loan loan;
    char files[PATH_MAX];
};

static void building_release(struct building *building)
{
    cache_return(&building->loan);
}

/* The cache remembers by this name which folder a user's environments at one path had last. */
static void name_succession(char name[DIGEST_SIZE], const struct building *building)
{
    char text[PATH_MAX + 64];
    TEXT_PUT(text, "environments 1 of %u at %s", building->user->uid,
             building->wanted->entries[0].path);
    digest_of(name, text, strlen(text));
}

static void find_earlier(char earlier[DIGEST_SIZE], const struct building *building)
{
    char name[DIGEST_SIZE];
    name_succession(name, building);
    memset(earlier, 0, DIGEST_SIZE);
    AUTO_CLOSE int fd = cache_peek(building->fetch->cache, name);
    if (fd < 0 || read(fd, earlier, DIGEST_SIZE - 1) < 0 || !digest_is_valid(earlier) ||
        text_equal(earlier, building->name))
        *earlier = '\0';
}

static void note_as_latest(const struct building *building)
{
    char name[DIGEST_SIZE];
    name_succession(name, building);
    cache_note(building->fetch->cache, name, building->name, DIGEST_SIZE - 1);
}

static bool is_same_file(const struct entry *entry, const struct entry *earlier)
{
    return earlier && entry_is_file(entry) && text_equal(entry->digest, earlier->digest) &&
           entry->mode == earlier->mode && entry->modified_ns == earlier->modified_ns;
}

static bool link_file(int from, int to, const char *path)
{
    return linkat(from, path, to, path, 0) == 0 ||
           (errno == EEXIST && unlinkat(to, path, 0) == 0 && linkat(from, path, to, path, 0) == 0);
}

/* Makes the folders, and gives what the earlier folder could not supply. */
static int take_from_earlier(const struct building *building, const struct tree *tree,
                             const char *earlier, struct manifest *missing, struct error *error)
{
    char path[PATH_MAX];
    struct error absent;
    AUTO_MANIFEST struct manifest had = {0};
    cache_path(path, building->fetch->cache, earlier, CONTENTS);
    AUTO_JSON json_object *contents = *earlier ? json_load(path, JSON_BLOB_MAX, &absent) : NULL;
    if (contents && manifest_from_json(&had, contents, &absent) < 0)
        manifest_release(&had);
    cache_path(path, building->fetch->cache, earlier, CACHE_FOLDER_FILES);
    AUTO_CLOSE int from = had.count ? open(path, O_PATH | O_CLOEXEC) : -1;
    AUTO_CLOSE int to = open(building->files, O_PATH | O_CLOEXEC);
    for (size_t i = 0; i < building->wanted->count; i++) {
        const struct entry *entry = &building->wanted->entries[i];
        if (entry->is_folder && tree_make_room(tree, entry, error) < 0)
            return -1;
        bool is_linked = is_same_file(entry, manifest_find(&had, entry->path)) &&
                         link_file(from, to, entry->path);
        if (!is_linked && manifest_add(missing, entry, error) < 0)
            return -1;
    }
    return 0;
}

/* Nobody checks these files again, so they must be on the disk before they count as complete. */
static int complete(const struct building *building, const struct manifest *made,
                    struct error *error)
{
    AUTO_CLOSE int files = open(building->files, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < made->count; i++)
        if (fchownat(files, made->entries[i].path, building->user->uid, building->user->gid,
                     AT_SYMLINK_NOFOLLOW) < 0)
            return fail_errno(error, "cannot hand %s to its user", made->entries[i].path);
    if (syncfs(files) < 0)
        return fail_errno(error, "cannot flush %s", building->files);
    char path[PATH_MAX];
    cache_path(path, building->fetch->cache, building->name, CONTENTS);
    return file_replace(path, building->contents, strlen(building->contents), 0600, error);
}

static int64_t footprint_of(const struct manifest *manifest)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < manifest->count; i++)
        bytes += cache_footprint(manifest->entries[i].is_folder ? 1 : manifest->entries[i].size);
    return bytes;
}

/* As root, since nobody else can reach the folder. Returns 1 if there is no room. */
static int build(struct building *building, struct error *error)
{
    struct cache *cache = building->fetch->cache;
    int64_t bytes = footprint_of(building->wanted) + (int64_t)strlen(building->contents);
    char earlier[DIGEST_SIZE];
    find_earlier(earlier, building);
    if (bytes > cache_capacity(cache))
        return 1;
    struct tree tree = {.root = building->files, .follows_no_links = true};
    AUTO_MANIFEST struct manifest missing = {0};
    if (folder_create(building->files, 0755, error) < 0 ||
        take_from_earlier(building, &tree, earlier, &missing, error) < 0)
        return -1;
    cache_drop(cache, earlier);
    note_as_latest(building);
    if (!loan_reserve(&building->loan, bytes))
        return 1;
    if (fetch_tree(building->fetch, &missing, &tree, error) < 0 ||
        checkpoint_restore(&tree, &missing, error) < 0)
        return -1;
    /* The cache has them twice now. Another environment may want them, but nothing yields to them.
     */
    for (size_t i = 0; i < missing.count; i++)
        cache_demote(cache, missing.entries[i].digest);
    return complete(building, &missing, error);
}

int environments_provide(struct fetch *fetch, const struct manifest *environments,
                         const struct identity *user, const char *pin, char name[DIGEST_SIZE],
                         struct error *error)
{
    AUTO_JSON json_object *contents = manifest_to_json(environments);
    json_set_integer(contents, "uid", user->uid);
    json_set_integer(contents, "gid", user->gid);
    struct fetch own = *fetch;
    AUTO(building_release)
    struct building building = {&own, environments, user, json_line(contents), .name = name};
    if (!building.contents)
        return fail_memory(error);
    digest_of(name, building.contents, strlen(building.contents));
    const atomic_bool *abandon = fetch->client->abandon;
    if (!cache_borrow_folder(&building.loan, fetch->cache, name, abandon))
        return *abandon ? fail_code(error, EAGAIN, "it is no longer wanted") : 1;
    char mark[PATH_MAX];
    cache_path(mark, fetch->cache, name, CONTENTS);
    cache_path(building.files, fetch->cache, name, CACHE_FOLDER_FILES);
    int status = access(mark, F_OK) == 0 ? 0 : build(&building, error);
    if (status > 0 || (status < 0 && error->code == ENOSPC)) {
        cache_return(&building.loan);
        cache_drop(fetch->cache, name);
        return 1;
    }
    if (status < 0 || loan_pin(&building.loan, pin, error) < 0)
        return -1;
    fetch->kept_bytes += manifest_bytes(environments);
    return 0;
}

/* Reads the manifests of the chosen items' parts, and makes one tree of them. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "cli/fetch/fetch.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"

#define A_FOLDER "/" /* in the place of a digest */

struct arrival {
    int fd;
    int64_t room;
    struct follower follower;
};

static int receive(void *context, const char *data, size_t size, struct error *error)
{
    struct arrival *arrival = context;
    if ((arrival->room -= (int64_t)size) < 0)
        return fail_code(error, EINVAL, "it is too long");
    if (file_write_all(arrival->fd, data, size) < 0 ||
        follower_read(&arrival->follower, arrival->fd, (int64_t)size) < 0)
        return fail(error, "cannot write it: %s", strerror(errno));
    return 0;
}

int kept_download(const struct kept_job *job, const char *manifest, const char *digest,
                  int64_t limit, int fd, struct error *error)
{
    char route[ROUTE_MAX];
    char found[DIGEST_SIZE] = "";
    TEXT_PUT(route, KEPT_ROUTE "%s/%s/%s", job->id, manifest, digest);
    struct arrival arrival = {.fd = fd, .room = limit};
    int status = client_stream(job->client, "GET", route, NULL, receive, &arrival, error);
    if (status == 0 && follower_finish(&arrival.follower, fd, found) < 0)
        status = fail(error, "cannot read it back: %s", strerror(errno));
    follower_release(&arrival.follower);
    if (status == 0 && !text_equal(found, digest))
        status = fail_code(error, EINVAL, "it came with another digest");
    if (status == 0 || error->code != EINVAL)
        return status;
    /* This has erosd check its copy, and get it again from a node. */
    struct error unanswered;
    BE_PATIENT(job->client);
    json_object_put(client_post(job->client, route, NULL, &unanswered));
    error->code = ENODATA;
    return -1;
}

static int read_part(struct manifest *manifest, struct fetch_plan *plan, const struct kept_job *job,
                     const json_object *part, struct error *error)
{
    const char *digest = json_text(part, "manifest");
    AUTO_CLOSE int fd = memfd_create("manifest", MFD_CLOEXEC);
    if (fd < 0)
        return fail_memory(error);
    if (kept_download(job, digest, digest, JSON_BLOB_MAX, fd, error) < 0)
        return fail_in(error, "the list of files from %s", json_text(part, "node"));
    lseek(fd, 0, SEEK_SET);
    AUTO_JSON json_object *object = json_object_from_fd(fd);
    if (manifest_from_json(manifest, object, error) < 0)
        return -1;
    for (size_t i = 0; i < manifest->count; i++)
        if (entry_is_file(&manifest->entries[i]))
            json_set_text(plan->sources, manifest->entries[i].digest, digest);
    return 0;
}

static int plan_checkpoint(struct fetch_plan *plan, const struct kept_job *job,
                           const json_object *parts, struct error *error)
{
    size_t count = json_count(parts);
    struct manifest *manifests = calloc(count + 1, sizeof *manifests);
    if (!manifests)
        return fail_memory(error);
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = read_part(&manifests[i], plan, job, json_at(parts, i), error);
    if (status == 0)
        status = checkpoint_merge(&plan->files, manifests, count, error);
    for (size_t i = 0; i < count; i++)
        manifest_release(&manifests[i]);
    free(manifests);
    return status;
}

/* Adds .NODE to the path, and then a number, until `taken` has no other content for it. */
static bool take_path(char path[PATH_MAX], const char *content, const char *node,
                      json_object *taken)
{
    size_t length = strlen(path);
    for (int number = 1; json_child(taken, path) && !text_equal(json_text(taken, path), content);
         number++)
        if (!text_put(path + length, PATH_MAX - length, ".%s", node) ||
            (number > 1 && !text_append(path, PATH_MAX, ".%d", number)))
            return false;
    json_set_text(taken, path, content);
    return true;
}

/* Goes name by name, since one part may have a file where another has a folder. */
static int add_apart(struct manifest *files, struct entry entry, const char *node,
                     json_object *taken, struct error *error)
{
    char path[PATH_MAX] = "";
    if (entry.link)
        digest_of(entry.digest, entry.link, strlen(entry.link) + 1);
    for (const char *rest = entry.path; *rest; rest += strspn(rest, "/")) {
        int length = (int)strcspn(rest, "/");
        const char *content = rest[length] || entry.is_folder ? A_FOLDER : entry.digest;
        if (!TEXT_APPEND(path, "%s%.*s", *path ? "/" : "", length, rest) ||
            !take_path(path, content, node, taken))
            return fail(error, "the path is too long: %s", entry.path);
        rest += length;
    }
    entry.path = path;
    return manifest_add(files, &entry, error);
}

/* A file outside the submit directory gets its full path, without the first slash. */
static char *place_of(char shown[PATH_MAX], const json_object *item, char *path)
{
    if (!json_child(item, "root"))
        return path;
    job_path_shown(shown, item, path);
    return text_equal(shown, "/") ? path : shown + (*shown == '/');
}

static int plan_undelivered(struct fetch_plan *plan, const struct kept_job *job,
                            const json_object *item, json_object *taken, struct error *error)
{
    JSON_FOREACH (part, json_child(item, "parts")) {
        AUTO_MANIFEST struct manifest manifest = {0};
        if (read_part(&manifest, plan, job, part, error) < 0)
            return -1;
        for (size_t i = 0; i < manifest.count; i++) {
            char shown[PATH_MAX];
            struct entry entry = manifest.entries[i];
            entry.path = place_of(shown, item, entry.path);
            if (add_apart(&plan->files, entry, json_text(part, "node"), taken, error) < 0)
                return -1;
        }
    }
    manifest_sort(&plan->files);
    return 0;
}

int fetch_plan_make(struct fetch_plan *plan, const struct kept_job *job, const json_object *items,
                    struct error *error)
{
    plan->sources = json_object_new_object();
    plan->is_checkpoint = text_equal(json_text(json_at(items, 0), "kind"), "checkpoint");
    if (plan->is_checkpoint)
        return plan_checkpoint(plan, job, json_child(json_at(items, 0), "parts"), error);
    AUTO_JSON json_object *taken = json_object_new_object();
    JSON_FOREACH (item, items)
        if (plan_undelivered(plan, job, item, taken, error) < 0)
            return -1;
    return 0;
}

void fetch_plan_release(struct fetch_plan *plan)
{
    manifest_release(&plan->files);
    json_object_put(plan->sources);
}

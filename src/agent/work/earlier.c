#include "agent/work/earlier.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/cache.h"
#include "lib/stage/pieces.h"

/* A name that all attempts of the job arrive at. */
static void name_list(char name[DIGEST_SIZE], const struct local_attempt *attempt)
{
    char text[128];
    TEXT_PUT(text, "checkpoint 1 of job %lld%s", (long long)attempt->job_id,
             strrchr(attempt->key, '.'));
    digest_of(name, text, strlen(text));
}

json_object *earlier_files(const struct local_attempt *attempt)
{
    char name[DIGEST_SIZE];
    name_list(name, attempt);
    AUTO_CLOSE int fd = cache_peek(attempt->agent->cache, name);
    return fd < 0 ? NULL : json_object_from_fd(fd);
}

void earlier_note(const struct local_attempt *attempt, const struct manifest *files)
{
    char name[DIGEST_SIZE];
    name_list(name, attempt);
    AUTO_JSON json_object *digests = manifest_large_files(files, PIECES_LEAST_FILE_BYTES);
    if (json_count(digests) == 0)
        return;
    const char *text = json_line(digests);
    cache_note(attempt->agent->cache, name, text, strlen(text));
}

void earlier_keep_last_commit(struct local_attempt *attempt)
{
    struct agent *agent = attempt->agent;
    char manifest[DIGEST_SIZE];
    struct error absent;
    AUTO_MANIFEST struct manifest files = {0};
    local_attempt_own_manifest(manifest, attempt, PART_CHECKPOINT);
    if (blobs_load_manifest(agent->store, manifest, &files, &absent) < 0)
        return;
    for (size_t i = 0; i < files.count; i++)
        if (files.entries[i].size > 0)
            cache_adopt(agent->cache, agent->store, files.entries[i].digest);
    earlier_note(attempt, &files);
}

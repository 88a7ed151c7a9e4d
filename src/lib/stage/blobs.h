/*
 * A private folder of files, each named by its digest. A blob appears only when it is whole, but a
 * disk may rot it later. Whoever finds that sets it aside, so that it is missing and is sent again.
 */
#ifndef EROS_STAGE_BLOBS_H
#define EROS_STAGE_BLOBS_H

#include <limits.h>
#include <time.h>

#include "lib/stage/batch.h"
#include "lib/stage/manifest.h"

#define JSON_BLOB_MAX (128U << 20)
#define DAMAGED_FOLDER "damaged"
#define INPUT_KEPT_SECONDS (7L * 24 * 3600)

int blobs_path(char path[PATH_MAX], const char *store, const char *digest, struct error *error);
/* Also renews the blob's age, so that a sweep under way spares it. */
bool blobs_claim(const char *store, const char *digest);
/* The same for an input. Sweeps spare it for INPUT_KEPT_SECONDS, unless it has to give way. */
bool blobs_claim_input(const char *store, const char *digest);
int blobs_open(const char *store, const char *digest, int64_t *size, struct error *error);

/* Files beside a blob, which a sweep keeps with it. Nothing vouches for their content. */
#define NOTE_PARTIAL ".part" /* what has arrived of an upload */
#define NOTE_EARLY ".early"  /* what blobs_add_file() has copied so far of a large file */
#define NOTE_PINNED                                                                                \
    ".pinned" /* beside a job's record: it has the time at which its inputs were read */
#define NOTE_PIECES ".pieces" /* see pieces.h */
int blobs_note_path(char path[PATH_MAX], const char *store, const char *digest, const char *suffix,
                    struct error *error);
int blobs_open_note(const char *store, const char *digest, const char *suffix, int64_t *size,
                    struct error *error);

/* Keeps the reserve free. Fails with ENOSPC, or with EFBIG if the whole disk is too small. */
int blobs_check_room(const char *store, int64_t size, struct error *error);

/*
 * These two take effect when the batch is committed. The first returns how many bytes were stored:
 * at most `limit`. Its `digest` comes in as what the file is expected to have, or empty.
 */
int64_t blobs_add_file(const char *store, int fd, int64_t limit, char digest[DIGEST_SIZE],
                       struct batch *batch, const struct stop_check *check, struct error *error);
int blobs_add_bytes(const char *store, const void *data, size_t size, struct batch *batch,
                    struct error *error);
int blobs_add_json(const char *store, json_object *object, char digest[DIGEST_SIZE],
                   struct error *error);
int blobs_add_manifest(const char *store, const struct manifest *manifest, char digest[DIGEST_SIZE],
                       struct error *error);

/*
 * Digests a blob, and fails with ENODATA if it is missing or wrong. A wrong one is moved to the
 * folder DAMAGED_FOLDER beside the store.
 */
int blobs_check(const char *store, const char *digest, struct error *error);
/* Like blobs_open(), for a blob that should be there: a missing one is ENODATA. */
int blobs_require(const char *store, const char *digest, int64_t *size, struct error *error);

/* These two fail like blobs_check(). */
json_object *blobs_load_json(const char *store, const char *digest, struct error *error);
/* The digest "" stands for the empty manifest. */
int blobs_load_manifest(const char *store, const char *digest, struct manifest *manifest,
                        struct error *error);

/* `kept` is a set: a JSON object with digests for keys. */
void blobs_keep(json_object *kept, const char *digest);
int blobs_keep_manifest(json_object *kept, const char *store, const char *digest,
                        struct error *error);
/* Removes what is not kept and was last claimed or written before `cutoff`. */
void blobs_sweep(const char *store, const json_object *kept, time_t cutoff);

/*
 * Inputs that are spared only for a later job take no more than they leave free, and nothing if a
 * file has lacked room since the last call. This leaves the others to the next sweep, oldest first.
 */
void blobs_give_way(const char *store, const json_object *kept);

#endif

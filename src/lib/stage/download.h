/*
 * Asks erosd or a peer for blobs. Nothing vouches for what arrives until its digest has been
 * checked.
 */
#ifndef EROS_STAGE_DOWNLOAD_H
#define EROS_STAGE_DOWNLOAD_H

#include "lib/net/client.h"
#include "lib/stage/bundle.h"
#include "lib/stage/pieces.h"

/* A file that grows into a blob. It is digested and copied meanwhile, from its start. */
struct incoming_file {
    int fd;
    int copy; /* or NO_COPY */
    int64_t have;
    bool is_unchecked; /* set to leave the digest to whoever completes the file */
    struct follower follower;
};

#define AUTO_INCOMING_FILE AUTO(incoming_file_release)
/* Goes on from the end of `fd`. `copy` must be empty by the first write. */
struct incoming_file incoming_file_open(int fd, int copy);
void incoming_file_release(struct incoming_file *incoming);

/* Grows it to `end` bytes from another file, in which they lie `shift` later, if they are there. */
int incoming_file_take(struct incoming_file *incoming, int source, int64_t shift, int64_t end,
                       struct error *error);
/* Grows it to `end` bytes, or as far as the source has the blob. */
int download_until(struct client *client, const char *digest, int64_t end,
                   struct incoming_file *incoming, struct error *error);
/* Returns 1, and empties the file, if it has another digest. */
int incoming_file_finish(struct incoming_file *incoming, const char *digest, struct error *error);

/*
 * For a download that has failed with `error`. If the blob was refused or came wrong, the source is
 * made to check it, and the code becomes ENODATA if it finds it missing or damaged. Returns -1.
 */
int download_diagnose(struct client *client, const char *digest, struct error *error);

/* Copies a blob that fits in memory, such as a manifest, into a local store. */
int download_blob(struct client *client, const char *digest, const char *store,
                  struct error *error);
/* Small blobs, in the order of `digests`. One that the source lacks comes empty. */
int download_bundle(struct client *client, json_object *digests, struct bundle *bundle,
                    struct error *error);
/* Leaves the list empty if the source has none. */
int download_pieces(struct client *client, const char *digest, struct pieces *pieces,
                    struct error *error);
/* Those of a manifest, which erosd cuts when it is asked. */
int download_list_pieces(struct client *client, const char *digest, struct pieces *pieces,
                         struct error *error);

#endif

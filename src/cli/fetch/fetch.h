/*
 * `eros fetch` copies what erosd keeps of a job into a folder of the user's.
 *
 * A round asks erosd for its list of items, chooses among them (choice.c), reads the
 * manifests of their parts (plan.c) and brings the files (folder.c). The job may commit
 * again meanwhile, or a stored file prove rotten, and then another round follows (rounds.c).
 * So that no round leaves half a checkpoint, files wait in a hidden folder until all are there.
 */
#ifndef EROS_CLI_FETCH_FETCH_H
#define EROS_CLI_FETCH_FETCH_H

#include <limits.h>

#include "lib/net/client.h"
#include "lib/stage/manifest.h"

#define KEPT_ROUTE "/v1/kept/"

enum wish {
    WISH_NEWEST,
    WISH_PREVIOUS,
    WISH_UNDELIVERED,
};

struct kept_job {
    struct client *client; /* its `abandon` must be set */
    const char *id;
};

/* Returns 1 if some undelivered files were out of reach, and have been left. */
int fetch_kept(const struct kept_job *job, enum wish wish, const char *folder, struct error *error);

json_object *kept_list(const struct kept_job *job, struct error *error);
void kept_print(const json_object *list);
#define HOLDERS_SIZE 256
/* Writes the names of the nodes that hold an item. Returns them, or words for there being none. */
const char *kept_holders(char text[HOLDERS_SIZE], const json_object *item);

/* What lasts from one round's choice to the next. Set `wish`, and zero the rest. */
struct choice {
    enum wish wish;
    int64_t least_time;
    json_object *outdated; /* the parts of each checkpoint that was not the best at the start */
    bool has_told_of_wait;
};

/* Returns an array of items, which is empty while one of them is still on its way home. */
json_object *choice_make(struct choice *choice, const json_object *list, const char *job_id,
                         struct error *error);
/* Says what was passed over for being out of reach. True if the result lacks files for it. */
bool choice_tell_of_absent(const struct choice *choice, const json_object *list,
                           const json_object *chosen);
void choice_release(struct choice *choice);

/* What the folder is to hold. A zeroed plan is empty. */
struct fetch_plan {
    struct manifest files;
    json_object *sources; /* for the digest of each file, that of a manifest that has it */
    bool is_checkpoint;
};

/* These two fail with ESTALE if the part is no longer kept, and ENODATA if the blob is rotten. */
int fetch_plan_make(struct fetch_plan *plan, const struct kept_job *job, const json_object *items,
                    struct error *error);
/* Writes a blob of at most `limit` bytes to an empty file that it can read back, and checks it. */
int kept_download(const struct kept_job *job, const char *manifest, const char *digest,
                  int64_t limit, int fd, struct error *error);
void fetch_plan_release(struct fetch_plan *plan);

/* Set `name`, and zero the rest. */
struct fetch_folder {
    const char *name;
    char root[PATH_MAX];    /* its real path, once it exists */
    char waiting[PATH_MAX]; /* the hidden folder, while it exists */
    bool is_new;
};

/* Writes nothing, and fails with EEXIST, if anything in the folder would have to be replaced. */
int fetch_folder_fill(struct fetch_folder *folder, const struct fetch_plan *plan,
                      const struct kept_job *job, struct error *error);
/* Removes what still waits. */
void fetch_folder_release(struct fetch_folder *folder);

#endif

/*
 * Which of a job's files travel, out as inputs or home as outputs, and what becomes of their links.
 * job_paths.h has the keys of the record that these rules go by.
 */
#ifndef EROS_STAGE_TRAVEL_H
#define EROS_STAGE_TRAVEL_H

#include "lib/stage/tree.h"

/*
 * Lists what would travel as a job's inputs, sorted, with sizes, times and links. It reads no file,
 * so an entry has a digest only if that was remembered. `user` is NULL for the caller's own rights.
 */
int inputs_list(struct manifest *inputs, const json_object *record, const struct identity *user,
                struct error *error);

/* True, with advice, if a virtual environment among the inputs would lack its Python on a node. */
bool inputs_lack_python(char *advice, size_t size, const struct manifest *inputs,
                        const json_object *record, const struct identity *user);

/* One direction of a job's files. Set the fields up to `staged`, and zero the rest. */
struct travel {
    const struct tree *tree; /* its root is a full path */
    const json_object *record;
    /* For outputs. Inputs have NULL. */
    const struct manifest *inputs;
    bool is_live; /* only what `#EROS live` names, which otherwise counts among the outputs */
    bool has_log; /* this node adds to the log whatever the job writes to the log's own path */
    struct timespec staged; /* the job has changed no file before this time */

    json_object *real_paths; /* of the named paths, once a link has needed them */
    json_object *by_stat;    /* the inputs' digests by size and time, once a file has needed them */
};

#define AUTO_TRAVEL AUTO(travel_release)
void travel_release(struct travel *travel);

/*
 * Lists and digests what the job has made or changed among its outputs. An input that it wrote anew
 * with the same content is marked as inherited. The tree must take notes: as tree.h says, a
 * limit is an error but leaves all that fits.
 */
int outputs_survey(struct manifest *outputs, struct travel *travel, struct error *error);

/*
 * Lists and digests the regular files that are neither unchanged inputs nor among the outputs. It
 * follows no link, and first lets the user read their own files and folders. What still cannot be
 * read, or is past a limit, is left out without an error.
 */
int outputs_survey_rest(struct manifest *rest, struct travel *travel,
                        const struct manifest *outputs, struct error *error);

/* Names a few of the files that the job wrote outside its outputs, and counts them. Reads none. */
void outputs_name_rest(char *text, size_t size, struct travel *travel);

/* The rest is for those who walk the tree. Paths are below the root. */

/* The paths at which the walks begin, one by one, and then NULL. */
const char *travel_named(const struct travel *travel, size_t index);
bool travel_names(const struct travel *travel, const char *path);
/* Goes by the last name or the whole path. The folders above it have been judged before. */
bool travel_excludes(const struct travel *travel, const char *path);
/* Whether it is a named path, or lies below one and is not excluded. */
bool travel_covers(const struct travel *travel, const char *path);
/* Whether it is the job's log, which has a way of its own. */
bool travel_is_log(const struct travel *travel, const char *path);
/* Whether this is an input that the job has certainly left alone. */
bool travel_is_untouched(struct travel *travel, const char *path, const struct stat *status);

enum link_fate {
    LINK_STAYS,
    LINK_IS_FOLLOWED,
    LINK_IS_LOST, /* an output that leads nowhere, which its user should hear of */
};

/* With the thread's rights. `text` comes in as what the link says, and may be rewritten. */
enum link_fate travel_judge_link(struct travel *travel, const char *path, char text[PATH_MAX]);

/* Whether a file of this name shows that its folder is a Python environment. */
bool name_marks_environment(const char *name);

#endif

/*
 * Which folders a job is shown on a node, and at which paths: its submit directory, its project,
 * whatever else its directives name, a home, and ~/.cache. A named path that is no folder, or not
 * yet, is shown with its parent.
 */
#ifndef EROS_JOB_PLACES_H
#define EROS_JOB_PLACES_H

#include "lib/base/json.h"

enum place_kind {
    PLACE_OF_WORK,
    PLACE_OF_HOME,
    PLACE_OF_CACHE,
};

struct place {
    enum place_kind kind;
    char *path;
    char *source;     /* of work: below the job's root */
    bool is_required; /* the script can reach it in no other way */
    bool yields;      /* to a folder that the user has on the node */
};

/* Each comes before those that lie in it. */
struct places {
    struct place *items;
    size_t count;
};

/* `is_folder` is asked about paths below the root. */
int places_find(struct places *places, const json_object *record,
                bool (*is_folder)(const void *context, const char *path), const void *context,
                struct error *error);
void places_release(struct places *places);

#endif

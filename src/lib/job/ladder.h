/* A job's variants, best first: all that planning needs to know of it. */
#ifndef EROS_JOB_LADDER_H
#define EROS_JOB_LADDER_H

#include <time.h>

#include "lib/job/shape.h"

#define VARIANTS_MAX 16
#define VARIANT_NAME_MAX 33

struct variant {
    char name[VARIANT_NAME_MAX];
    struct shape shape;
};

/* One allocation: release it with free(). */
struct ladder {
    bool promote;
    time_t begin;         /* the submitter's --begin */
    char other_gres[256]; /* what the job asks for on each node besides GPUs */
    int wait;             /* seconds for which it may hold out for a better variant */
    char excluded[256];   /* the submitter's --exclude, if links make us rewrite it */
    int count;
    struct variant variants[];
};

struct ladder *ladder_create(int capacity);
/* The variant's index, or -1. */
int ladder_find(const struct ladder *ladder, const char *name);

/* Completes every variant from the job as submitted. */
void ladder_resolve(struct ladder *ladder, const struct shape *submitted);
/* Keeps the variants that EROS_VARIANTS names, in the script's order. NULL or "" keeps all. */
int ladder_narrow(struct ladder *ladder, const char *names, struct error *error);

/* Call this before resolving. `excluded` is the job's --exclude, or NULL. */
int ladder_note_submission(struct ladder *ladder, const char *excluded, bool has_deadline,
                           struct error *error);
/* Whether some variant has --min-bandwidth or --max-latency. */
bool ladder_needs_links(const struct ladder *ladder);

json_object *ladder_to_json(const struct ladder *ladder);
struct ladder *ladder_from_json(const json_object *object, struct error *error);

#endif

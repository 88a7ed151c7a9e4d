/* A job's variants, best first: all that planning needs to know of it. */
#ifndef EROS_JOB_VARIANTS_H
#define EROS_JOB_VARIANTS_H

#include <time.h>

#include "lib/config/snapshot.h"
#include "lib/job/shape.h"

#define VARIANTS_MAX 16
#define VARIANT_NAME_MAX 33
#define REFUSAL_SIZE 160
#define CONTINUES_DEFAULT 10
#define CONTINUES_MAX 1000

struct variant {
    char name[VARIANT_NAME_MAX];
    struct shape shape;
    char refusal[REFUSAL_SIZE]; /* why the site rules it out, or "" */
    bool is_forbidden;          /* by the site's submit plugins, and so for good */
};

/* One allocation: release it with free(). */
struct variants {
    bool promote;
    time_t begin;         /* the submitter's --begin */
    char other_gres[256]; /* what the job asks for on each node besides GPUs */
    int wait;             /* seconds for which it may hold out for a better variant */
    int continues;        /* how often it may be requeued at its time limit */
    char excluded[256];   /* the submitter's --exclude, if links make us rewrite it */
    int count;
    struct variant items[];
};

struct variants *variants_create(int capacity);
/* The variant's index, or -1. */
int variants_find(const struct variants *variants, const char *name);
/* A bit for each variant that has a refusal. */
unsigned variants_refused(const struct variants *variants);
/*
 * A shape that is within every upper limit that one of the variants without a refusal is within. It
 * has a GPU if any of them has, since sites also demand one.
 */
struct shape variants_least(const struct variants *variants);

/* Completes every variant from the job as submitted. */
void variants_resolve(struct variants *variants, const struct shape *submitted);
/* shape_spread() for each, once they are resolved. */
void variants_spread(struct variants *variants, const struct snapshot *snapshot);
/* Keeps the variants that EROS_VARIANTS names, in the script's order. NULL or "" keeps all. */
int variants_narrow(struct variants *variants, const char *names, struct error *error);

/* Call this before resolving. `excluded` is the job's --exclude, or NULL. */
int variants_note_submission(struct variants *variants, const char *excluded, bool has_deadline,
                             struct error *error);
/* `may_requeue` is false for a job with --no-requeue. */
int variants_check_requeue(const struct variants *variants, bool may_requeue, struct error *error);
/* Whether some variant has --min-bandwidth or --max-latency. */
bool variants_needs_links(const struct variants *variants);

json_object *variants_to_json(const struct variants *variants);
struct variants *variants_from_json(const json_object *object, struct error *error);

#endif

/* What `eros-kg discover` finds. paths.h adds the evidence, and report.h writes it all. */
#ifndef EROS_KG_DISCOVER_HYPOTHESIS_H
#define EROS_KG_DISCOVER_HYPOTHESIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    EVIDENCE_MOST_STEPS = 3,
    EVIDENCE_MOST_PATHS = 3
};

/* A fact of the graph that leads on to `entity`, which is its subject if the step is backward. */
struct path_step {
    int32_t relation, entity;
    bool backward;
};

/* It leads from a hypothesis's subject to its object. */
struct evidence_path {
    struct path_step steps[EVIDENCE_MOST_STEPS];
    int length;
    /* Of `pairs` sampled pairs that such steps join, `related` have the hypothesis's relation. */
    int pairs, related;
    float weight; /* what paths are ranked by */
};

struct hypothesis {
    int32_t subject, relation, object;
    float chance;                                 /* NAN if there is no calibration */
    float graph_score, text_score, complex_score; /* NAN if the branch took no part */
    bool known;
    float pair_chance; /* that the subject gets any edge to the object; or NAN */
    const char *rung;  /* NULL for the report's */
    size_t list_start; /* the index of the hypothesis that has rank 1 in its list */
    int path_count;
    struct evidence_path paths[EVIDENCE_MOST_PATHS]; /* best first */
};

#endif

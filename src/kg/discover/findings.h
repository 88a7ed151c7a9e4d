/* Pairs and hypotheses while they are being ranked. */
#ifndef EROS_KG_DISCOVER_FINDINGS_H
#define EROS_KG_DISCOVER_FINDINGS_H

#include "kg/pairs/pairs.h"

enum {
    ANY = -1 /* in place of an entity or a relation */
};

enum rung {
    RUNG_COMPLEX,
    RUNG_GRAPH,
    RUNG_TEXT,
    RUNG_SPLIT,
    RUNG_COUNT
};

extern const char *const rung_names[RUNG_COUNT];

/* A checkpoint stores these as they are. A score is NAN if its branch took no part. */
struct finding {
    int32_t question;
    struct pair pair;
    int32_t relation; /* ANY for a pair */
    float merit;      /* what it is ranked by: for a hypothesis, the log-odds */
    float pair_chance, graph_score, text_score, complex_score;
    int32_t known, rung;
};

struct finding finding_of_pair(struct pair pair);

/* Zeroed, it is empty. */
struct findings {
    struct finding *items;
    size_t count;
};

int findings_add(struct findings *findings, const struct finding *finding, struct error *error);
void findings_free(struct findings *findings);

/* Sorts by question, then best first, and keeps `most` for each question. */
void findings_rank(struct findings *findings, size_t most);
/* Sorts by subject, object, relation and question. */
void findings_group(struct findings *findings);

/* Keeps the best of one question's findings, whatever the order in which they are offered. */
struct leaders {
    struct findings *findings; /* rank them at the end */
    size_t most;
    float bar; /* a finding of less merit need not be offered */
};

struct leaders leaders_start(struct findings *findings, size_t most);
int leaders_offer(struct leaders *leaders, const struct finding *finding, struct error *error);

#endif

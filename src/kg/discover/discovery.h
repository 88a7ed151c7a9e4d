/*
 * Answers a request, a few questions at a time. search.h drafts their hypotheses. If there is a
 * text branch, it reads the pairs of the best drafts. The odds of each of a pair's relations are
 * multiplied by how much likelier the fused branches find it than the graph branch alone. All are
 * then scaled so that the pair's chances add up to what they did: the text says how a pair is
 * related, not whether. Otherwise what the counts have told already would count twice.
 *
 * One question's pairs make only a pass or two. So when workers want more, the next questions are
 * drafted ahead. Those drafts are in no checkpoint: after a stop they are made again.
 */
#ifndef EROS_KG_DISCOVER_DISCOVERY_H
#define EROS_KG_DISCOVER_DISCOVERY_H

#include "kg/discover/lookalikes.h"
#include "kg/discover/source.h"
#include "kg/discover/state.h"
#include "kg/progress.h"
#include "kg/text/scoring.h"

enum {
    MOST_DRAFTED_AHEAD = 256
};

/* The drafts for the questions that follow those before them, up to `end`. */
struct drafted {
    struct findings drafts;
    size_t end;
};

/* The caller sets the first group of fields. It must not move once it runs. */
struct discovery {
    struct source source;
    struct request request;
    struct discovery_state state;
    struct checkpoint checkpoint;
    struct text_branch *text; /* or NULL */
    struct table_file entity_text;
    enum rung rung;
    int threads;

    struct search search;
    struct names texts;
    struct lookalikes *lookalikes; /* made when first needed */
    struct progress progress;
    struct scoring *scoring;
    struct pair *run; /* the pairs that `scoring` was given last */
    struct drafted ahead[MOST_DRAFTED_AHEAD];
    size_t ahead_made, ahead_taken;
};

/* Fills `state.answers`. A stop, or the loss of the graph node, first saves a checkpoint. */
int discovery_run(struct discovery *discovery, struct error *error);
void discovery_free(struct discovery *discovery);

#endif

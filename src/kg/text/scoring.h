/*
 * Scores runs of pairs with both branches, on this node and on any workers. The pairs are cut into
 * passes, and the graph branch is asked, in the same way whoever then reads a pass. So the scores
 * are rounded as those of one process are, and they come back in order.
 *
 * Between its own passes the leader fills each worker's queue, which grows whenever that worker had
 * to wait: that hides the round trip, and gives a faster node more. The leader waits for no answer.
 * When it may cut no further pass, it reads one that a worker still holds, and the first answer
 * counts. So a worker that is slow, frozen or lost costs neither time nor an answer.
 */
#ifndef EROS_KG_TEXT_SCORING_H
#define EROS_KG_TEXT_SCORING_H

#include "kg/text/branch.h"

struct pair_run {
    enum graph_view view;
    const struct pair *pairs; /* kept until the next run is started */
    size_t count;
    size_t block; /* unless it is 0, no pass has pairs from both sides of a multiple of this */
};

/*
 * Called when there is a use for pairs beyond the last run. It may call scoring_start, and then
 * returns 1. Otherwise it returns 0, or -1.
 */
typedef int scoring_supply(void *context, struct error *error);

struct scoring;

#define AUTO_SCORING AUTO(release_scoring)
void release_scoring(struct scoring **scoring);

/* Once for a team, since its workers stay with it to the end. `supply` may be NULL. */
struct scoring *scoring_open(struct text_branch *branch, scoring_supply *supply, void *context,
                             struct error *error);

/* All earlier pairs must have been scored, unless the supply calls this. */
void scoring_start(struct scoring *scoring, struct pair_run run);

/*
 * Gives the scores of the next pairs, which last until the next call. To return within the time of
 * one pass it may give none. Some pair must be left to score.
 */
int scoring_next(struct scoring *scoring, struct branch_scores *scores, struct error *error);

/* A worker's side: reads the leader's passes until that is done. */
int scoring_serve(struct text_branch *branch, struct error *error);

#endif

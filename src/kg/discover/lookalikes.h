/*
 * Answers an entity that has no edges from its text. The entities whose texts share the most rare
 * words with it vote for their own facts. Votes become chances by a regression, which is fitted by
 * answering known entities in the same way and looking at the facts that they really have.
 */
#ifndef EROS_KG_DISCOVER_LOOKALIKES_H
#define EROS_KG_DISCOVER_LOOKALIKES_H

#include "kg/discover/search.h"
#include "kg/names.h"

struct lookalikes;

void lookalikes_close(struct lookalikes *lookalikes);

/* Keeps `search` and `texts`. */
struct lookalikes *lookalikes_open(const struct search *search, const struct names *texts,
                                   struct error *error);

/* Fills `found` with hypotheses of an entity that has a text, in no order. */
int lookalikes_answer(struct lookalikes *lookalikes, int32_t entity, struct findings *found,
                      struct error *error);

#endif

/*
 * The pauses that hold on a node, one for each person who has asked. The node is paused until the
 * last has ended, so nobody can shorten another's. These functions have no lock, clock or file.
 */
#ifndef EROS_AGENT_OWNER_PAUSE_LIST_H
#define EROS_AGENT_OWNER_PAUSE_LIST_H

#include "lib/base/json.h"
#include "lib/config/lending.h"

#define PAUSES_MAX 16

struct pause {
    uid_t user;
    bool awaits_jobs; /* it begins once they have ended */
    int64_t until;    /* FOR_EVER if it has no end, or none yet */
    int64_t seconds;  /* for which it is to last once it begins; 0 if `until` holds */
};

struct pause_list {
    struct pause items[PAUSES_MAX];
    int count;
};

/* NULL if the user has none. */
const struct pause *pause_list_find(const struct pause_list *list, uid_t user);
/* Replaces its user's. False if there is no room. */
bool pause_list_put(struct pause_list *list, struct pause pause);
void pause_list_remove(struct pause_list *list, uid_t user);
/* The one that ends last, of those that await jobs or of those that have begun; or NULL. */
const struct pause *pause_list_longest(const struct pause_list *list, bool awaits_jobs);
/* Begins and ends what is due. True if anything has changed. */
bool pause_list_advance(struct pause_list *list, int64_t now, bool has_jobs);

json_object *pause_list_to_json(const struct pause_list *list);
/* Reads every version. */
void pause_list_from_json(struct pause_list *list, const json_object *stored);

#endif

/*
 * An attempt's work folder as its job sees it: a link with a full path leads where it would in the
 * job's view, and not where it would on the node.
 */
#ifndef EROS_AGENT_WORK_WORK_TREE_H
#define EROS_AGENT_WORK_WORK_TREE_H

#include "agent/state/local_attempt.h"
#include "lib/stage/tree.h"

struct work_tree {
    struct tree tree;
    json_object *record; /* NULL if this node has lost it */
    char root[PATH_MAX];
};

#define AUTO_WORK_TREE AUTO(work_tree_release)

/* `details` are the attempt's. */
void work_tree_open(struct work_tree *work, const struct local_attempt *attempt,
                    const json_object *details);
void work_tree_release(struct work_tree *work);

/* Notes that all that is in the folder now was put there for the job, and not by it. */
void work_tree_note_staged(struct local_attempt *attempt, const json_object *details);
/* When that was, by the clock of the files. Zero if it is not known. */
struct timespec work_tree_staged_at(const struct local_attempt *attempt);

#endif

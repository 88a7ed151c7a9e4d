/*
 * The node's store of blobs, held/ in ScratchDir. It has the files of the checkpoints that this
 * node holds, of the parts that it holds for a peer, and the manifests of all. Unlike the cache, it
 * is flushed and never evicts: a blob goes only when no part needs it.
 */
#ifndef EROS_AGENT_WORK_HELD_H
#define EROS_AGENT_WORK_HELD_H

#include "agent/state/local_attempt.h"

/* A thread that removes the blobs that nothing needs. Takes the struct agent. */
void *held_sweeper_run(void *agent);

/* Discards the parts that have lost a blob, so that erosd looks elsewhere. Takes the struct agent.
 */
void held_audit(void *agent);

/* A peer is sending this part, whose blobs must stay meanwhile; or, if not `is_arriving`, is done.
 */
void held_note_arrival(struct agent *agent, const char *key, const struct part *part,
                       bool is_arriving);
/* Waits for a manifest's files that a peer is sending, for as long as a good link would take. */
void held_await_arrival(struct agent *agent, const char *manifest, const atomic_bool *abandon);

#endif

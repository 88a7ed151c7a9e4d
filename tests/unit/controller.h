/*
 * erosd's state with no daemon around it, for the steps of a round that ask nothing of Slurm. A
 * test fills in what erosd would have loaded from slurmctld, and the nodes are heard by heartbeats.
 * The nodes a, b and c each have one GPU. They are woken through the relay r, so no packet is sent.
 */
#ifndef EROS_TESTS_UNIT_CONTROLLER_H
#define EROS_TESTS_UNIT_CONTROLLER_H

#include "tests/unit/check.h"

#include "erosd/state/node.h"

#define PAIR "#EROS variant pair --nodes=2 --gpus-per-node=1\n"
#define SINGLE "#EROS variant single --nodes=1 --gpus-per-node=1\n"

extern struct controller controller;

/* Starts afresh. Each letter is a node: O is on, and - has been off for an hour. */
void begin_with(const char *letters);

struct node *node_named(const char *name);
struct node_config *config_of(const char *name);
node_info_t *slurms_node(const char *name);
void hear(const char *name, const char *state);

/* A pending job that is free to start, with no variant yet. Without a script it is a plain one. */
struct job *submit(const char *script);
slurm_job_info_t *slurms_job(const struct job *job);

/* The one reservation, "r1", of one node and for a day. */
void reserve(const char *name, time_t starts_in);

/* The steps of a round that lead up to re-planning. */
void run_round(void);

#endif

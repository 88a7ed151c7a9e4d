/*
 * Slurm's constraint language: features joined by & and |, read left to right with no precedence;
 * one level of parentheses; NAME*COUNT; [A|B] for "all nodes alike"; [A*1&B*2] for a mixture.
 */
#ifndef EROS_JOB_CONSTRAINT_H
#define EROS_JOB_CONSTRAINT_H

#include "lib/config/snapshot.h"
#include "lib/job/shape.h"

#define CONSTRAINT_OPTIONS_MAX 16

/* A NAME*COUNT: so many of the job's nodes must be among the holders. */
struct quota {
    long count;
    struct nodeset holders;
};

/* What a constraint makes of a snapshot's nodes. */
struct match {
    int readings;                                    /* the options of its [A|B], or 1 */
    struct nodeset admitted[CONSTRAINT_OPTIONS_MAX]; /* for each, those that the job may get */
    int quota_count;
    struct quota quotas[CONSTRAINT_MAX / (sizeof "a*1&" - 1)];
};

bool constraint_is_valid(const char *constraint);

/* Takes one pass over the nodes for each feature. The empty constraint admits them all. */
void constraint_match(struct match *match, const char *constraint, const struct snapshot *snapshot);

/* The most nodes that any quota still lacks, given these. */
long match_shortfall(const struct match *match, const struct nodeset *nodes);

/* Writes `ours` AND `theirs`, where `ours` has no | outside parentheses. */
void constraint_join(char *joined, size_t size, const char *ours, const char *theirs);

#endif

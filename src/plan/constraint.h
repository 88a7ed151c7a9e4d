/*
 * Slurm's constraint language: features joined by & and |, read left to right with no precedence;
 * one level of parentheses; NAME*COUNT; [A|B] for "all nodes alike"; [A*1&B*2] for a mixture.
 */
#ifndef EROS_PLAN_CONSTRAINT_H
#define EROS_PLAN_CONSTRAINT_H

#include <stdbool.h>
#include <stddef.h>

/* Each option is a pass over all nodes, made under slurmctld's locks. */
#define CONSTRAINT_OPTIONS_MAX 16

bool constraint_is_valid(const char *constraint);

/* How many readings a constraint has: the options of its [A|B], or 1. */
int constraint_readings(const char *constraint);

/* Whether a node with these comma-separated features may be part of the job. */
bool constraint_admits(const char *constraint, int reading, const char *features);

/* The most nodes that any NAME*COUNT still lacks, given nodes with these features. */
long constraint_shortfall(const char *constraint, const char *const *features, int node_count);

/* Writes `ours` AND `theirs`, where `ours` has no | outside parentheses. */
void constraint_join(char *joined, size_t size, const char *ours, const char *theirs);

#endif

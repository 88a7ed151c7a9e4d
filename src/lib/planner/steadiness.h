/*
 * How long a node must stay on before a job is restarted for its sake. The wait doubles for a node
 * that keeps leaving soon after it, so that a job is not moved to and fro.
 */
#ifndef EROS_PLANNER_STEADINESS_H
#define EROS_PLANNER_STEADINESS_H

struct steadiness {
    int doublings;
};

double steadiness_wait(const struct steadiness *steadiness, int promote_after);
/* Learns from a time in service that has ended. */
void steadiness_note_stay(struct steadiness *steadiness, int promote_after, double seconds);

#endif

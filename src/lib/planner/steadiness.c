#include "lib/planner/steadiness.h"

#define DOUBLINGS_MAX 5

double steadiness_wait(const struct steadiness *steadiness, int promote_after)
{
    return (double)promote_after * (1 << steadiness->doublings);
}

/* A stay that is shorter than the wait moves no job, so only one just over it does harm. */
void steadiness_note_stay(struct steadiness *steadiness, int promote_after, double seconds)
{
    double wait = steadiness_wait(steadiness, promote_after);
    if (seconds >= 2 * wait)
        steadiness->doublings = 0;
    else if (seconds >= wait && steadiness->doublings < DOUBLINGS_MAX)
        steadiness->doublings++;
}

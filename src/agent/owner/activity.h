/*
 * Watches the owner's use of the CPUs, the memory and the keyboard, as far as YieldTo names them,
 * and sets CONDITION_IN_USE. Its reason names only the kind of use, never a program.
 */
#ifndef EROS_AGENT_OWNER_ACTIVITY_H
#define EROS_AGENT_OWNER_ACTIVITY_H

/* The thread, given the agent. */
void *activity_run(void *argument);

#endif

eros-wake(1) "slurm-eros"

# NAME

eros-wake - wake a node that is off

# SYNOPSIS

*eros wake* [*--wait*] _NODES_...

# DESCRIPTION

Has *erosd*(8) wake the nodes by the methods that *eros.conf*(5) gives them.
_NODES_ are names or host lists, such as *node[1-4]*. A waiting job wakes what
it needs by itself.

A node is never woken while it is drained, paused or in maintenance, in its
*QuietHours*, or outside its *LendHours*. Only root and SlurmUser can override
*WakeGrace* and *WakeRetry*.

# OPTIONS

*--wait*
	Return once the nodes can take work, or their wakes have failed.

# EXIT STATUS

1 if any node was refused or, with *--wait*, did not come up.

# SEE ALSO

*eros*(1), *eros-status*(1), *erosd*(8)

eros-resume(1) "slurm-eros"

# NAME

eros-resume - lend this machine to the cluster again

# SYNOPSIS

*eros resume*

# DESCRIPTION

Run on a node, it ends the pause that *eros-pause*(1) set, and says if
something else still keeps jobs off, such as the owner's use of the GPU.

Root may do so, and so may the node's *Owners* in *eros.conf*(5) or, without
that key, the user who paused it. A job may not.

# SEE ALSO

*eros-pause*(1), *eros*(1)

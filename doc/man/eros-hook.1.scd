eros-hook(1) "slurm-eros"

# NAME

eros-hook - pass Slurm's power-saving calls to erosd

# SYNOPSIS

*eros hook* *resume*|*resume-fail*|*suspend* _NODES_

# DESCRIPTION

After *eros enable --power-save*, slurmctld runs this through its
*ResumeProgram*, *ResumeFailProgram* and *SuspendProgram*. _NODES_ is a host
list. A node is woken or put to sleep only as its section of *eros.conf*(5)
allows.

To wake a node by hand, use *eros-wake*(1).

# SEE ALSO

*eros-enable*(1), *slurm.conf*(5)

eros-checkpoint(1) "slurm-eros"

# NAME

eros-checkpoint - commit a job's checkpoint folder

# SYNOPSIS

*eros checkpoint* [*--wait*]

# DESCRIPTION

Inside a job with *#EROS* lines, commits *$EROS_CHECKPOINT_DIR* and what
*#EROS checkpoint* names, so that the job's next attempt starts with them on
whichever nodes it gets. In a task of
*srun*(1) it commits that node's folder; in the script, every node's.

It returns once a copy of the folder is flushed to the node's disk, so the job
may write to it again while that copy travels to the controller and to a peer.
Modes, times and symbolic links are kept.

A job gets SIGTERM when it is to leave a node. It should then write its state,
run *eros checkpoint*, and exit within *StopTimeout*.

A job that has *#EROS checkpoint*, or never runs this command, has each save
committed for it once its folders have been quiet for *SettleTime*.

# OPTIONS

*--wait*
	Return only once the controller has this checkpoint, or a later one.

# EXIT STATUS

1 if the commit failed. The checkpoint before it then stands.

# SEE ALSO

*eros*(1), *eros-fetch*(1), *eros.conf*(5)

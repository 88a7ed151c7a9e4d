eros-status(1) "slurm-eros"

# NAME

eros-status - show this machine, or the cluster's nodes and jobs

# SYNOPSIS

*eros status* [*--here* | *--cluster* | *--all*] [*--json*]

*eros status* *--job* _ID_ [*--json*]

# DESCRIPTION

On a node it shows that machine, and elsewhere the cluster. On a node a pipe gets
the cluster and then the machine, and the command succeeds if either could be had.

## This machine

Shows whether it is lent and on what terms, what each job uses, the figures of
the GPU and the disk, and the work of the last seven days. It needs neither sudo
nor the controller. Other users' job names, and whom the week's work was for, are
shown only to those who may run *eros-pause*(1). Up to 32 users a day are told apart.

## The cluster

Shows each node with its state and for how long it has been in it, and each
job with its variant and the time since its last commit (SAVED). A job without
\#EROS lines shows as *(plain)* or *(interactive)*, and may be *suspended*. For a
node that is waking, FOR is the time spent on the method that is now being tried.
_seeing.md_ in the manual explains the jobs' states, and *erosd*(8) the nodes'.

Only the first 1,000 pending jobs, and 100 more of your own, get a note on their
variants. *eros-why*(1) explains any job.

It keeps to one screen. Nodes that would not fit are shown a row for each
state. Of jobs that would not fit it shows first those whose files are stuck,
then yours, then those that have started, and counts the rest.

With *PrivateData=jobs* in *slurm.conf*(5), users see only their own jobs there.

# OPTIONS

*--here*, *--cluster*
	Show only that.

*--all*
	List every node and job, with whole notes.

*--job* _ID_
	List the job's attempts, and why each ended.

*--json*
	Print everything as JSON: the cluster, unless *--here* is given. A job's
	*kind* is *eros*, *plain* or *interactive*.

# ENVIRONMENT

*COLUMNS*, *LINES*
	The screen's size if the output is not a terminal. Without them a pipe
	gets every node and job, each on one line.

# SEE ALSO

*eros*(1), *eros-why*(1), *eros-doctor*(1)

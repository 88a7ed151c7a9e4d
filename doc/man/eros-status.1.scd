eros-status(1) "slurm-eros"

# NAME

eros-status - show the nodes and the jobs

# SYNOPSIS

*eros status* [*--all*] [*--json*]

*eros status* *--job* _ID_ [*--json*]

# DESCRIPTION

Shows each node with its state and for how long it has been in it, and each
job with its variant and the time since its last commit (SAVED). A job without
\#EROS lines shows as *(plain)* or *(interactive)*.

It keeps to one screen. Nodes that would not fit are shown a row for each
state. Of jobs that would not fit it shows first those whose files are stuck,
then yours, then those that have started, and counts the rest.

With *PrivateData=jobs* in *slurm.conf*(5), users see only their own jobs.

# OPTIONS

*--all*
	List every node and job, with whole notes.

*--job* _ID_
	List the job's attempts, and why each ended.

*--json*
	Print everything as JSON.

# ENVIRONMENT

*COLUMNS*, *LINES*
	The screen's size if the output is not a terminal. Without them a pipe
	gets every node and job, each on one line.

# SEE ALSO

*eros*(1), *eros-why*(1), *eros-doctor*(1)

eros-fetch(1) "slurm-eros"

# NAME

eros-fetch - copy a job's checkpoint or undelivered files to a folder

# SYNOPSIS

*eros fetch* _JOB_ [_DIR_] [*--previous* | *--undelivered*]

*eros fetch* _JOB_ *--list* [*--json*]

# DESCRIPTION

Copies the newest checkpoint of one of your jobs into _DIR_, with its symbolic
links, modes and times. It works on any host, while the job runs and after its
end, for as long as *KeepFor* in *eros.conf*(5) says.

_JOB_ is an id, such as *12*, or *12\_3* for a task of an array. _DIR_ is
*checkpoint-*_JOB_ by default. It may exist, but if anything in it would be
replaced by other content, nothing is written. Each file is checked against its
SHA-256, and none appears until all have arrived.

If the checkpoint is still on its way from a node to the controller, the
command says so and waits. Of a job that goes on committing, it takes the first
checkpoint to arrive that is at least as new as the newest was at the start.

If the newest is only on a node that is off, it takes the newest that is in
reach, and says where the newer one is and how much newer.

# OPTIONS

*--previous*
	Copy the checkpoint before the newest.

*--undelivered*
	Copy the files and the log that did not reach the submit directory. _DIR_
	is then *undelivered-*_JOB_ by default. Where two nodes or attempts have
	different content at one path, the later in the list gets the suffix
	*.*_NODE_.

*--list*
	Show all that is kept of the job, newest first, where it is, and until when.
	It lists at most 8 checkpoints.

*--json*
	With *--list*, print the same as JSON.

# FILES

A fetched checkpoint has the files of *$EROS_CHECKPOINT_DIR* at its top. What
*#EROS checkpoint* names is in two folders beside them:

_project/_
	What lies in the project, by its path from there. Without a _.eros_, the
	submit directory counts as the project.

_elsewhere/_
	What lies outside it, by its full path.

A job that is submitted with *EROS_RESUME*=_JOB_ starts from the same checkpoint. It
finds the named paths in their places if it names them too. Otherwise it finds them
in *$EROS_CHECKPOINT_DIR*, in those two folders.

A job that completes with all its outputs delivered leaves no checkpoint. Of any
other job the last two are kept, and the last line of its log says how to go on.

# EXIT STATUS

1 if the job is unknown or another user's, if nothing of the kind is kept or in
reach, or if _DIR_ is in the way. With *--undelivered*, also if some files are
out of reach; the others are then copied.

# SEE ALSO

*eros*(1), *eros-checkpoint*(1), *eros-why*(1), *eros-files*(7), *eros.conf*(5)

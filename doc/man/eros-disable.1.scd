eros-disable(1) "slurm-eros"

# NAME

eros-disable - take slurm-eros out of slurm.conf

# SYNOPSIS

*eros disable* [*--dry-run*] [*--yes*]

# DESCRIPTION

Run as root on the controller, it shows what it would do, asks, and then
reverses *eros-enable*(1). It restarts nothing, and ends with the steps that
remain.

*slurm.conf*
	It is restored byte for byte, but for edits made since: an item added to
	a list stays, and so does a value that was changed again. In a cluster
	that was enabled by hand, the *Include* lines, plugins, folder and
	programs of slurm-eros are removed; *SelectType* and *GresTypes* stay.

*plugstack.conf*
	Each line for _spank_eros.so_ is taken out, also in an included file. If
	*eros enable* made the file and it has no other line, it is removed.

Nodes
	Each node whose reason starts with *eros:* is resumed, also one that its
	owner has paused. An administrator's drain stays, and so does a node
	whose registration Slurm rejects. *erosd*(8) stands by
	until the next *eros enable*.

Running *#EROS* jobs
	While there is one, nothing is changed, since only *erosd* can bring its
	results home. Let it end, cancel it, or stop *eros-agent*(8) on its
	nodes, which checkpoints and requeues it.

Waiting *#EROS* jobs
	Slurm cannot give a queued job its own script back, so these cannot run
	without *erosd*. They are held. Cancel them, or enable again and release
	them as root with *scontrol*(1): they go on from their checkpoints.

Results, checkpoints, the nodes' history and _eros.conf_ all stay.

If slurmctld does not answer within 15 seconds, only the files are changed.
Run the command again once slurmctld is up.

# OPTIONS

*--dry-run*
	Only show what would be done.

*--yes*, *-y*
	Do not ask. Without a terminal, nothing is changed unless this is given.

# SEE ALSO

*eros-enable*(1), *eros*(1)

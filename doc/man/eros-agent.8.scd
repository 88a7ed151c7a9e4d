eros-agent(8) "slurm-eros"

# NAME

eros-agent - the node daemon of slurm-eros

# SYNOPSIS

*eros-agent* [*--node* _NAME_] [*--check*]

# DESCRIPTION

*eros-agent* runs as root beside slurmd. It tells *erosd*(8) that the node is
on, tests the GPU, takes the node out while its owner uses or has paused it,
carries jobs' files, holds copies of other nodes' work, and kills attempts that
have been given up. On a host
that *eros.conf*(5) declares as a relay, it only sends magic packets.

It stays in the foreground and logs to standard error.

# OPTIONS

*--node* _NAME_
	The node's name in Slurm. The default is the short host name. Under
	systemd, write *EROS_AGENT_OPTIONS="--node NAME"* in
	_/etc/default/eros-agent_.

*--check*
	Only read _eros.conf_, and exit with 1 if it has a mistake, or if users
	could write to or replace *ScratchDir* or *RunDir*.

# SIGNALS

*SIGTERM*, *SIGINT*
	Announce a shutdown. The node's *#EROS* jobs checkpoint and are requeued,
	and one with *--no-requeue* fails. Other jobs run on, unless logind has
	announced the shutdown too. *systemctl stop* and *restart* send this.

*SIGHUP*
	Start anew in the same process, with the program and the _eros.conf_ that
	are now on disk. Jobs run on. If that file has a mistake or names other
	folders, it logs why and runs on as before. *systemctl reload eros-agent*
	sends this.

# FILES

_/var/spool/eros_
	*ScratchDir*: where jobs run, and their commits are held.

_/run/eros_
	*RunDir*: the socket for *eros pause* and *eros checkpoint*.

# SEE ALSO

*eros*(1), *eros.conf*(5), *erosd*(8), *slurmd*(8)

erosd(8) "slurm-eros"

# NAME

erosd - the controller daemon of slurm-eros

# SYNOPSIS

*erosd* [*--check*]

# DESCRIPTION

*erosd* runs as root beside slurmctld. It takes the agents' heartbeats, keeps
Slurm's node states true, re-plans jobs with *#EROS* lines as nodes come and
go, wakes nodes, and carries jobs' files with the rights of their users.

It stays in the foreground and logs to standard error. Every change is stored
before it is acted on, so it may be restarted or killed at any time.

# OPTIONS

*--check*
	Only read *eros.conf*(5), and exit with 1 if it has a mistake, or if users
	could write to or replace *StateDir*.

# SIGNALS

*SIGHUP*
	Start anew in the same process, with the program and the _eros.conf_ that
	are now on disk. If that file has a mistake or names other folders, it
	logs why and runs on as before. *systemctl reload erosd* sends this.

# FILES

_/var/lib/eros_
	*StateDir*: the database, pinned inputs, checkpoints and results in
	transit.

_/var/lib/eros/private/damaged_
	What was found damaged there and set aside. *eros-doctor*(1) names it until
	it is removed.

_/var/lib/eros/disabled_
	Left by *eros-disable*(1). While it exists, *erosd* changes nothing in
	Slurm.

# SEE ALSO

*eros*(1), *eros.conf*(5), *eros-agent*(8), *slurmctld*(8)

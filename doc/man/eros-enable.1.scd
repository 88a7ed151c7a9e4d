eros-enable(1) "slurm-eros"

# NAME

eros-enable - add slurm-eros to slurm.conf

# SYNOPSIS

*eros enable* [_OPTION_]... _NODES_...

# DESCRIPTION

Run as root on the controller, it shows what it would change in _slurm.conf_,
_plugstack.conf_ and _eros.conf_, asks, and then writes them. It restarts
nothing, and ends with the steps that remain.

_NODES_ are the nodes that slurm-eros is to manage, as names or as host lists
such as *node[1-4]*. They may be left out if _eros.conf_ names some.

The settings come from _share/slurm-eros/examples/slurm.conf.eros_, which gives
the reason for each. They are merged as follows.

- A key that _slurm.conf_ lacks is added at its end.
- A list keeps its items and gains ours: *JobSubmitPlugins=lua* becomes
  *eros_first,lua,eros*. A scheduler parameter that has a value keeps it.
- Any other value is replaced where it stands, also in an included file.

Comments that start with *#eros-undo* record each change for
*eros-disable*(1). Leave them in.

_plugstack.conf_, or the file that *PlugStackConfig* names, gains an *optional*
line for _spank_eros.so_, and is made if it is missing. A line that it or an
included file has already will do. One for another installation is replaced.

If *SlurmctldPort*, *SlurmdPort*, *AccountingStoragePort* or *SrunPortRange*
covers one of our default ports, a new _eros.conf_ gets another port. An
existing _eros.conf_ only gains sections for new nodes, and the command names
such a clash.

A second run changes just what is missing, also in a cluster that was enabled by
hand.

# OPTIONS

*--controller* _ADDRESS_
	The name or address by which nodes reach this host, for a new
	_eros.conf_. The default is that of the first *SlurmctldHost*.

*--power-save*
	Also route Slurm's power saving through *erosd*(8), as in
	_slurm-wake.conf.eros_. This fails if _slurm.conf_ has other power-save
	programs. Waking works without it, but Slurm is then not told.

	Keep *SuspendTime* as this sets it, since a node that is idle to Slurm may
	have its owner at the keyboard.

*--replace-power-save*
	The same, in place of those programs.

*--dry-run*
	Only show the change.

*--yes*, *-y*
	Do not ask. Without a terminal, nothing is changed unless this is given.

# ENABLING BY HAND

The examples are in _PREFIX/share/slurm-eros/examples_.

. Copy _eros.conf_ from there to _/etc/slurm_, and name your nodes in it.
. Add an *Include* line for _slurm.conf.eros_ to _slurm.conf_. Where that
  already has one of its keys, merge the values instead.
. For *--power-save*, include _slurm-wake.conf.eros_ too.
. Add *optional* _PREFIX/lib/slurm-eros/spank_eros.so_ to _plugstack.conf_.

# MIXED SYSTEMS

Hosts of mixed systems have not been run. Build the same release of slurm-eros
once for each system, release of Slurm and kind of CPU. A host without CUDA 12.8
builds workloads only for the CPU, and the build, the package and
*eros-doctor*(1) each say so.

Slurm's release
	slurmctld must be at least as new as every slurmd, and within the span that
	Slurm supports. Debian 12 has 22.05 and Ubuntu 24.04 has 23.11, so a Debian
	12 controller with Ubuntu 24.04 desktops needs a newer Slurm.

*PluginDir*
	Slurm's own folder depends on the CPU and the packager. List each host's,
	joined by colons.

Our prefix
	It must be the same everywhere, since a job names its launcher by path. Use
	packages on all hosts, or on none.

# ENVIRONMENT

*SLURM_CONF*, *EROS_CONF*
	The files to change.

# LIMITS

A file may have 16 MiB. There may be 256 files, included up to 16 deep, with
100,000 settings in all.

# SEE ALSO

*eros-disable*(1), *eros-doctor*(1), *eros.conf*(5), *eros-plugins*(8),
*slurm.conf*(5)

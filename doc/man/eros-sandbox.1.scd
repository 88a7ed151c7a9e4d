eros-sandbox(1) "slurm-eros"

# NAME

eros-sandbox - a private Slurm cluster on one machine

# SYNOPSIS

*eros-sandbox* _COMMAND_ ...

# DESCRIPTION

Runs the controller *eros* and the nodes *hb5u* and *cmg-cv16* in namespaces,
with real Slurm, munge and slurm-eros daemons. The hosts share no files and can
lose power. It needs root and no GPU, and leaves the machine's own Slurm and
network as they are. It is a test bed, not a security boundary.

# COMMANDS

The commands for power and the network take the controller as _NODE_ too.

## The cluster

*up* [_OPTION_]...
	Boot the hosts, and wait until each booted node is idle with *power_on*.
	After a failure or Ctrl-C, it cleans up.

*down*
	End every process, and remove the sandbox's folder.

*exec* [*--node* _NODE_] [*--user* _NAME_] _COMMAND_...
	Run a command with your input, output and environment. It runs on the
	controller in your directory, or on a node in _/_.

*stop*, *start* _HOST_ _DAEMON_
	Keep a daemon stopped until *start* or the next boot; start it. A daemon
	that dies otherwise is restarted after 0.2 s.

*pid* _HOST_ _DAEMON_
	Print a daemon's process id as the machine sees it, for *kill*(1).

## Power

*off* _NODE_
	Pull the plug. Other hosts see silence, not closed connections. The
	machine's page cache stays, so a write that was never flushed survives.

*halt* _NODE_
	Shut down as a desktop's Power Off does. See *SHUTTING DOWN*.

*on* _NODE_
	Boot with a new boot id and uptime. It returns once the daemons have been
	started.

*freeze*, *thaw* _NODE_
	Suspend every process and the network without notice; resume. This needs
	cgroup2 mounted.

*deaf*, *hear* _NODE_
	Ignore magic packets; obey them again.

*request* _ACTION_ [_NODE_]
	Run on a host of the sandbox, it asks for *on*, *off*, *halt*, *freeze* or
	*thaw* of a node, by default its own, and does not wait. It stands in for
	*poweroff* and for a smart plug.

## Networks and disks

*cut*, *mend* _NODE_ [_PATH_]
	Drop all of the node's traffic, or that on path 1 or 2; carry it again. A
	cut outlasts a reboot.

*shape* _NODE_ _RATE_ [_PATH_]
	Limit each of the node's paths, or one, with a queue of 50 ms. The limit
	outlasts a reboot, and with *--home* it spares the LAN. _RATE_ is *100mbit*
	for both directions, *100mbit/20mbit* for down and up, or *none*. The units
	are *kbit*, *mbit* and *gbit*. This needs the kernel's tbf, ifb, clsact, u32
	and mirred.

*fill*, *free* _NODE_
	Leave no room on the node's _/var_, or on the controller's _/var/lib/eros_;
	make room again. This needs *up --disk*.

# OPTIONS OF UP

Options that take a node or a line can be repeated.

*--node* _NAME_
	Add a node like the other two. Give it before other options that name it.

*--off* _NODE_
	Leave the node off, so that the controller has never seen it.

*--gpu* _NODE_=_NAME_,_MIB_
	Give it another placeholder card, as in *'hb5u=NVIDIA GeForce RTX
	5090,32607'*.

*--disk* _MIB_
	Keep each host's disk in memory, with this size, instead of in the sandbox's
	folder.

*--home*, *--home=apart*
	Give the nodes a home's lines, with a LAN between them or without. See
	*NETWORKS*.

*--paths 2*
	Join the hosts by a second network, and give _eros.conf_ their *Addresses*
	and *Multipath = yes*.

*--wake*, *--wake-direct*
	Let magic packets wake the nodes. See *WAKING*.

*--accounting*
	Also run *mariadbd* and *slurmdbd* on the controller, from Debian's
	*mariadb-server* and *slurmdbd*. Limits and QOS are enforced, and GPUs are
	counted. *user1* and *user2* are in the account *lab*; add other users with
	*sacctmgr*(1).

*--stock*
	Run plain Slurm with its default scheduling, on which to try
	*eros-enable*(1). It has none of our plugins or daemons, and by default no
	_eros.conf_. After *start* _HOST_ *erosd* or *eros-agent*, that daemon also
	starts at later boots, until *stop*.

*--slurm-conf* _LINE_, *--eros-conf* _LINE_
	Append a line to that file, where a later line wins. For _eros.conf_, begin
	with a section: *--eros-conf '[node hb5u]' --eros-conf 'Wake = direct'*.

*--env* _DAEMON_:_NAME_=_VALUE_
	Set a variable for that daemon on every host.

# THE HOSTS

Each host has its own munged. _slurm.conf_ includes the shipped
_slurm.conf.eros_, and _eros.conf_ is the shipped example.

Each node declares 4 CPUs, 16 GiB and one GPU, whatever the machine has, and
nothing enforces them. A job gets 1 GiB for each CPU by default. If *nvidia-smi*
finds a card, both nodes use the first one. Otherwise each has a placeholder
RTX 5060, set through *EROS_PLACEHOLDER_GPU*.

The accounts are the machine's, and *user1* and *user2*. Those two exist only in
the sandbox, and have homes only on the controller. If the prefix lies in a
folder that only root may enter, only root can run jobs.

## Files

The controller sees the machine's files, with these exceptions. It keeps its own
_/var/lib/eros_, _/var/spool_ and the two homes. Its _/run_ and its changes to
_/etc_ are lost at a boot.

To add its own folders without making them on the machine, the controller has a
private copy of the listings of _/home_ and _/var/lib_. When run from *make
stage*, the same goes for the nearest existing folder above each install folder.
What lies below the entries of these listings is the machine's, but a new entry
is not shared.

A node sees the machine's _/usr_, _/opt_, _/dev_ and _/sys_, and slurm-eros. It
does not see _/usr/src_, _/usr/local/src_, or a folder in _/opt_ in which *up*
ran. It keeps its own _/var_. At a boot it loses _/run_ and its changes to
_/etc_, and also _/tmp_, _/dev/shm_, _/home_ and _/root_, which are in memory and
hold at most 1 GiB each.

## Cgroups

Jobs are tracked by *proctrack/cgroup* if the machine has the freezer of cgroup
v1 and Slurm is older than 24.05. Each node then has a subtree of its own below
the caller's cgroup, until it goes off. Elsewhere, as on a machine with only
cgroup v2, the sandbox uses *proctrack/linuxproc*. Choose another with
*--slurm-conf ProctrackType=*_TYPE_.

With the cpu controller of cgroup v1, each node has a fair share of the machine,
and its jobs give way only to what *exec --node* runs. Without it, the nodes get
*IdlePriority = no*. On a machine that is short of disk, they get the least
*DiskReserve*.

# NETWORKS

The hosts are on a switch of their own, with no route out. Path 1 is
10.77.0.0/24 on eth0, which their names and Slurm use. Path 2 is 10.78.0.0/24 on
eth2.

With *--home*, each node has a line of its own to the controller, on each path.
It carries 100 Mbit/s down and 20 up, with a round trip of 40 ms. The LAN between
the nodes carries 1 Gbit/s into each, with no added delay. So 500 MB take about
210 s to get home, 42 s to come back, and 4 s to reach the other node. With
*--home=apart*, two nodes talk over both lines, at 20 Mbit/s and 40 ms.

Nodes use their ordinary addresses on the LAN, and *cut* takes a node off both
its line and the LAN. The delay comes from a small relay, which needs
_/dev/net/tun_, and it grows when the CPUs are busy.

With *--home*, *up* also runs *eros paths --measure* for each pair of nodes that
it has booted. For a node that was left *--off*, do that yourself once it is on.

# SHUTTING DOWN

Each node has a system bus, the daemon *dbus*, and a stand-in for
systemd-logind with the real one's defaults, the daemon *logind*. *halt* goes
through these steps, and returns when the node is off.

. logind announces *PrepareForShutdown*, and waits up to 5 s for the delay locks.
. The agent gets SIGTERM and its unit's 15 minutes. slurmd, munged and the
  network are still up, and logind is gone.
. slurmd and then munged get SIGTERM and 90 s each.
. The link goes down, and whatever still runs is killed.

For an announced suspend, send SIGUSR1 to the node's *logind*, wait for
_suspending_ in its log, and then run *freeze*. After *thaw*, SIGUSR2 announces
the resume.

# WAKING

With *--wake*, the nodes also share the LAN 192.168.77.0/24 with the host
*relay*, which runs *eros-agent* and no slurmd. The controller reaches that LAN
only with *--wake-direct*. A magic packet that is broadcast there to UDP port 9
boots a node that is off, and resumes one that is frozen. A node that is cut or
deaf ignores it.

_slurm.conf_ then includes the shipped _slurm-wake.conf.eros_. In _eros.conf_,
each node is woken through *relay* or the other node, its *SleepCommand* halts
it, and the waits are short.

# ENVIRONMENT

*EROS_SANDBOX*
	The folder for state and logs, by default _/var/lib/eros-sandbox_. It must
	be new or empty. Give each sandbox its own folder to run several at once.
	With sudo, write *sudo EROS_SANDBOX=*_DIR_ *eros-sandbox*.

# FILES

These are in *EROS_SANDBOX*.

_etc/slurm/_
	The configuration, which every host sees live as _/etc/slurm_.

_HOST/log/DAEMON.log_
	Each daemon's log, over all boots.

_HOST/environment/DAEMON_
	Lines of _NAME_=_VALUE_ that you add, for the daemon's next start.

_HOST/var/_
	The host's disk.

_rack/power.log_
	Each magic packet and request, and what came of it.

# EXAMPLE

```
sudo eros-sandbox up
sudo eros-sandbox exec --user "$USER" sbatch --wait job.sbatch
sudo eros-sandbox down
```

# SEE ALSO

*eros*(1), *eros-demo*(1)

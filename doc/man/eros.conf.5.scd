eros.conf(5) "slurm-eros"

# NAME

eros.conf - the configuration of slurm-eros

# DESCRIPTION

The file is the same on every host, and *eros-enable*(1) writes a first one. It
is read from *$EROS_CONF*, else from beside *$SLURM_CONF*, else from
_/etc/slurm_. Configless Slurm does not distribute it, so copy it to
_/etc/slurm_ there.

After a change, run *systemctl reload* for *erosd* and each *eros-agent*. Jobs
run on. *StateDir*, *ScratchDir* and *RunDir* need a restart with no jobs.

It has sections with lines of _Key_ = _Value_, in UTF-8. Keys take any letter
case, and a value may stand in double quotes. Outside quotes, *#* or *;* after a
space starts a comment. A duration is written as *90s*, *10m*, *1h 30m* or
*1h30*; a number alone is seconds. A line holds 198 bytes before its comment,
and the file 1,024 nodes. A mistake is reported with its line.

Commands run as root through _/bin/sh_, with the node's name in *$EROS_NODE*.
Join two with *&&*, or with a *;* that has no space before it.

Each key is followed here by its default, if it has one. *erosd*(8) and
*eros-agent*(8) have the rules that the keys adjust.

# [cluster]

*Controller*
	The name or address by which nodes reach *erosd*. It is required.

*Listen* = _Controller_
	The address that *erosd* listens on. Give the VPN's.

*Port* = 290
	Its TCP port. Keep it below 1024: on a higher one, any user of the controller
	could listen while *erosd* is down, and be sent jobs' files. To change it,
	stop the agents, change the file on every host, restart *erosd*, and start
	the agents. Running jobs are requeued by that, and waiting ones carry over.

*Addresses*
	Up to four numeric addresses of the controller, one on each network.
	*erosd* listens on each. See *eros-paths*(1).

*Multipath* = no
	Lets *erosd* set the host's Multipath TCP endpoints and limits, with *ip
	mptcp*.

*LinkPort* = 6821
	The TCP port between nodes for measuring a link. It is open only during a
	measurement. A node with *Multipath* also uses the next port.

*PeerPort* = 291
	The TCP port on which each agent, at its *NodeAddr*, takes copies of other
	nodes' work and joins the commits of a job of several nodes. Keep it below
	1024 too.

*MeasureLinks* = 24h
	How often links are measured; 0 for never. See *eros-paths*(1).

*StateDir* = /var/lib/eros
	On the controller: the database, pinned inputs, checkpoints, and results
	in transit.

	The daemons work as root in *StateDir*, *ScratchDir* and *RunDir*. They do
	not start unless root alone owns and can write to each of these, and to
	every folder and link on the way there. A sticky parent such as _/var/tmp_
	passes.

*KeepFor* = 14d
	How long a job's last two checkpoints and undelivered files are kept after
	its end, unless it completed with all delivered. See *eros-fetch*(1).

*ScratchDir* = /var/spool/eros
	On a node: where jobs run and commit. It must outlast a reboot.

*RunDir* = /run/eros
	On a node: the agent's socket.

*Launcher* = _LIBEXECDIR_/slurm-eros/eros-launch
	Its path on the nodes.

*LossTimeout* = 10s
	Silence after which a node is lost.

*StopTimeout* = 30s
	From SIGTERM to SIGKILL: a job's time to checkpoint. At a shutdown the owner
	waits for that, and up to 10 s more for a copy.

*SettleTime* = 10s
	How long a job's checkpoint folders must be quiet before a save is committed
	for it. It must be longer than any pause within one save.

*ResetConnections* = yes
	When a job's batch host is lost, its other nodes shut down that job's
	connections to it, which spares them Slurm's time-outs.

*PromoteAfter* = 30s
	How long a job with *#EROS promote* runs, and better nodes are on, before
	it moves to them.

*WakeTimeout* = 2m
	The wait for each method of waking, and again for slurmd and the GPU's
	test.

*WakeRetry* = 1m
	The wait after a wake that came to nothing. It doubles, up to six times.

*WakeGrace* = 10m
	A node that its owner has just switched off is not woken for this long.

*SleepAfter* = 10m
	Idle time after which a node that slurm-eros woke is put back to sleep.

# [node NAME]

Only nodes with a section are managed, and only once their agent has been
heard. A section needs no keys.

## The owner

*Owners* = _anyone on the machine_
	Users who may pause and resume it and set its terms, besides root. They also
	see its interface counters in *eros-traffic*(1), and its whole history in
	*eros-forecast*(1).

*LendHours* = always
	When jobs may run, by the node's own time zone, as in *18:00-08:00* or
	*Mon-Fri 18-8, Sat-Sun*. *eros-lend*(1) has the forms, and lets the owner
	set this key and the next on the machine.

*YieldTo* = gpu, memory, cpu
	Which of the owner's uses take it back: any of these and *keyboard*, or
	*none*. *eros-agent*(8) defines each.

*BusyMemory* = 1536M
	Others' use of a card's memory above which the node is its owner's.

*BusyLoad* = _learnt_
	The same for the time of any of the card's engines, as a percentage. By
	default it is 25%, or 15 points above the desktop's idle load if that is
	more, and any video counts as use. A figure replaces all of that.

*FreeAfter* = 2m
	Quiet time after which a busy node is lent again.

*GpuTest* = _LIBEXECDIR_/slurm-eros/eros-gpu-test
	A command that must succeed within 60 s, or *none*. The default applies
	to a real card, and needs only NVIDIA's driver. Where *eros-kg* has its
	libraries, *eros-kg selftest --quick --device cuda* is more thorough.

*CacheSize* = 20G
	The most that the node keeps of inputs and checkpoints for later jobs, in
	_ScratchDir/cache_. It never takes more than it leaves free on that disk.
	0 turns the cache off and empties it.

*DiskReserve*
	What jobs leave free on the disk of *ScratchDir*; at least 16M. The default
	is the larger of 5 GB and 5%, but at most a fifth of the disk. The job that
	comes within a quarter more of it is stopped.

*IdlePriority* = yes
	Jobs, plain ones too, come last for CPU and disk, and are the first to be
	killed for memory. After a change, running jobs keep their tasks' priority.

## Waking and sleeping

*Wake* = none
	The methods of waking, in the order to try them. With *direct*, the
	controller sends a magic packet each second. With *relay*, each of *Relays*
	that is on does so. With *command*, the controller runs *WakeCommand*.

*Mac*
	The card that takes the magic packet.

*Broadcast* = 255.255.255.255:9
	Where the packet is sent.

*Relays*
	Nodes or relays on the node's LAN.

*WakeCommand*
	Run on the controller, to switch a smart plug or send the owner a message.
	For example: */usr/local/sbin/switch-plug-on "$EROS_NODE"*.

*QuietHours*
	When it is not woken, as in *22:00-07:00*, in the forms of *LendHours*.

*SleepCommand*
	Run on the node. Without it the node is never put to sleep.

## The network

*Addresses*
	Up to four numeric addresses of the node, one on each network.

*Multipath* = no
	Lets the agent set the host's Multipath TCP endpoints and limits, with
	*ip mptcp*.

*CountSockets* = no
	Counts the bytes of jobs' own sockets, with eBPF. See *eros-traffic*(1).

*RateLimit*
	The most that all *#EROS* jobs together may move, also to a neighbour on
	the LAN. It takes up to eight rules, joined by commas or on several lines,
	as in *5Mbit up 08:00-23:00, 50Mbit*. The lowest that applies wins.

	A rule is _RATE_ [*down*|*up*] [_HOURS_]. The rate is at least *100kbit*,
	and is written as *20Mbit* or *2.5MB/s*. Without a direction a rule holds for
	both, and without hours all day. Hours are by the node's own time zone.

*AutoThrottle* = no
	Slows the heaviest job while the node's link is saturated.

*LinkRate*
	What the node's line carries, in the form of *RateLimit*. For several paths,
	give their sum. Without it, *AutoThrottle* goes by the round trip's time.

# [relay NAME]

Declares an always-on host that runs *eros-agent*(8) and munged, but no slurmd,
and only sends magic packets. It takes no keys.

# EXAMPLE

```
[cluster]
Controller = 10.8.0.1

[relay pi]

[node hb5u]
Wake = relay
Mac = 02:00:5e:10:00:01
Broadcast = 192.168.1.255
Relays = pi
QuietHours = 22:00-07:00
SleepCommand = systemctl suspend

[node cmg-cv16]
```

# SEE ALSO

*eros*(1), *eros-enable*(1), *erosd*(8), *eros-agent*(8), *slurm.conf*(5)

eros-traffic(1) "slurm-eros"

# NAME

eros-traffic - show the bytes that jobs have moved

# SYNOPSIS

*eros traffic* [*--since* _PERIOD_] [*--by* _LIST_] [*--user* _USER_]
\[*--job* _ID_] [*--node* _NODE_] [*--json*]

# DESCRIPTION

Shows the payload that #EROS jobs have moved down to the nodes and up from them.
*erosd*(8) keeps seven days. With *PrivateData=jobs* in _slurm.conf_, users see
only their own jobs.

*PROGRAM*
	Staging appears as *[inputs]*, *[checkpoint]*, *[outputs]* and *[log]*. A
	job's own sockets appear under the name of the thread that opened them, or
	*-* if that is unknown. The launcher is *slurm_script*. Sockets are counted
	only on nodes with *CountSockets* in *eros.conf*(5), and the report says
	where they were not, and why.

*DOWN*, *UP*
	Payload to and from the node. On a job's own sockets this includes what was
	sent twice. A byte between two nodes is up on one and down on the other.

*DOWN/MIN*, *UP/MIN*
	The same, over the clock minutes in which the row moved anything.

Root and a node's *Owners* also get a second table, whose counters are read only
while the node has an attempt.

*INTERFACES*
	What the node's hardware interfaces carried. A VPN, bridge or VLAN is left
	out, since its packets pass those too.

*HEADERS*
	66 bytes for each of those packets, or 52 off Ethernet.

*UNEXPLAINED*
	What is left: the owner, plain jobs, Slurm's messages, heartbeats, a VPN's
	wrapping, and packets of staging that were sent twice.

The report ends with the job names of which three or more runs have each
downloaded at least 1 MB for themselves. What the nodes of one run send each
other does not count there.

# OPTIONS

*--since* _PERIOD_
	How far back to look, such as *10m* or *2d*. The default is *1h*.

*--by* _LIST_
	What tells rows apart: any of *user*, *job*, *program*, *node* and *minute*,
	joined by commas. The default is *user,job,program*.

*--user* _USER_, *--job* _ID_, *--node* _NODE_
	Show only these rows. An array's id stands for all its tasks.

*--json*
	Print the report as JSON, with counts in bytes.

# JSON

Counts are in bytes, and times in seconds since 1970.

*rows*
	Each has *down*, *up*, *minutes*, *down_per_minute* and *up_per_minute*.
	Depending on *--by*, it also has *user*, *uid*, *job*, *name*, *source*
	(_staging_ or _sockets_), *program*, *node* and *minute*.

*nodes*
	Each has *node*, and for *down* and *up*: *interfaces*, *jobs*, *headers*
	and *unexplained*.

*missing*
	The *node* and the *reason*, where sockets were not counted.

*fetchers*
	The jobs that download much, with *user*, *uid*, *name*, *runs* and *down*.

*since*, *truncated*, *hidden_nodes*
	The first minute; whether the rows were cut at 10,000; how many nodes'
	counters you may not see.

# HOW BYTES ARE COUNTED

The agent counts staging as it moves it. A file that several jobs need is
charged to the one that fetches it, and what the cache spares is not shown.

With *CountSockets*, eBPF programs on the job's cgroup count its own sockets.
The agent is never in that cgroup, so no byte counts twice. Loopback is left
out. So are sockets in a container's private network, since the process that
relays them is counted; on a kernel without *SO_NETNS_COOKIE* those do count
twice. Multipath TCP's subflows count on whichever interface they use, under the
job's last program to open such a socket.

This needs a build with libbpf and clang, and a cgroup2 hierarchy under
_/sys/fs/cgroup_. With Slurm's *cgroup/v2* plugin, the agent uses Slurm's own
cgroup of the job; that layout has been run only as a test made it. With
*proctrack/linuxproc*, or *cgroup/v1* on a hybrid system, the agent makes
_eros-attempt-KEY_ below slurmstepd's cgroup, so that its limits still hold. An
empty one may stay until the agent next starts.

The script starts only once the programs are attached. The tasks of *srun* wait
for that in *eros-task-prolog*, which the launcher names in *SLURM_TASK_PROLOG*.
If you give *srun* a *--task-prolog* of your own, call that program from it.
Otherwise sockets that a task opens in its first 2 s may be missed.

Records reach *erosd* within about 3 s, or 20 s for a trickle, and count once
however often they are sent. While *erosd* is away, an agent holds 4096 rows,
one for each minute of a job's program, and drops later ones. It keeps them on
its disk over up to eight restarts. A pulled plug or a kill loses up to about
the last minute.

# EXAMPLES

One job, minute by minute:

	eros traffic --job 42 --by minute,program

Each user's total for the week:

	eros traffic --since 7d --by user

# SEE ALSO

*eros*(1), *eros-why*(1), *eros-paths*(1), *eros.conf*(5), *eros-agent*(8)

eros-paths(1) "slurm-eros"

# NAME

eros-paths - show the network paths to the nodes, and the links between them

# SYNOPSIS

*eros paths* [*--json*] [*--measure* _NODE_ _NODE_]

# DESCRIPTION

The first table has a row for each path between a node and the controller. Its
counts are the kernel's, for the connections to *erosd*(8) since that started.
Nodes behind one NAT share an address, and so their counts.

*ADDRESS*
	The node's end. A star marks the one that Slurm uses.

*STATE*
	_up_; _silent_; or _unheard_, for one of the node's *Addresses* from which
	no heartbeat has come.

*RTT*
	TCP's smoothed round trip, queues included.

*RETRANS*
	Segments that either end has sent again.

*DOWN*, *UP*
	Bytes to the node, and from it.

*FAILOVERS*
	How often the path fell silent while another carried on.

The second table has the links that were measured between nodes: the bandwidth
of the slower direction, and the shortest round trip.

# OPTIONS

*--json*
	Prints the same as JSON.

*--measure* _NODE_ _NODE_
	Measures that link first, which takes a few seconds and moves at most 8 MiB
	each way. Only root may, and only while no owner has either machine. It
	works also with *MeasureLinks = 0*.

# SEVERAL PATHS

*erosd* listens on each of the controller's *Addresses* in *eros.conf*(5). A
node uses one of them only if its routing table leads there from one of its own
*Addresses*. So it sends nothing down a default route while a VPN is gone. Source
routing is not used: two addresses of a node that lead to the same address of
the controller are one path.

Staging, logs and the launcher open their Multipath TCP connections on whichever
path answers first. The split of *eros-kg*(1) opens its own at Slurm's address.

Multipath TCP uses only addresses that the kernel has as _endpoints_. These
belong to the whole host, which announces them to the peer of any program that
asks for Multipath TCP, and follows that peer's. So a daemon sets them only with
*Multipath = yes*. It then does the following for each address that is not yet
an endpoint. You may do it yourself instead.

```
# Everywhere: give up on a silent path sooner than the default of 4.
sysctl net.mptcp.stale_loss_cnt=1

# On the controller
ip mptcp limits set subflows 8
ip mptcp endpoint add 10.9.0.1 signal

# On a node. The port is LinkPort + 1.
ip mptcp limits set subflows 8 add_addr_accepted 8
ip mptcp endpoint add 10.9.0.2 signal port 6822
```

Endpoints last until a reboot or *ip mptcp endpoint flush*. Without them, or
where the kernel lacks Multipath TCP, a connection keeps to one path.

With *stale_loss_cnt=1*, a node that is too busy to acknowledge data may be sent
what was in flight twice. *eros-traffic*(1) shows those bytes as unexplained.

While the path of a node's *NodeAddr* is down, its jobs cannot show as
*COMPLETED*, since slurmd must report that. If *SlurmdTimeout* then requeues a
job whose results are already home, the job just completes. With
*SlurmdTimeout=0* Slurm never requeues for silence, but also never notices the
loss of a node that *erosd* does not manage.

# MEASURING LINKS

*erosd* keeps each node's latest eight links, also while the node is off. Unless
*MeasureLinks* is 0, it has a link measured in these cases:

- A node has no link newer than *MeasureLinks*, or measured its last beside a
  job. It and another node must have been on for 5 minutes, run no job, and be
  outside the hours of a *RateLimit*.
- A queued job's variant depends on a link that is unknown.
- A job's node needs a peer, and its link to another node that is on is unknown.

Measurements run one at a time, and one that is under way ends when an owner
comes. After a failure the wait doubles, from 30 s.

One node listens at its *NodeAddr* on *LinkPort*, for 15 s at most. Each shows
the other a munge credential for a token from *erosd*. The round trip is the
shortest of five. Blocks then double from 16 KiB until one takes 0.4 s or has
4 MiB, and the last block gives the bandwidth.

That errs low on a link that is busy, or both fast and long. A *RateLimit*
neither slows the measurement nor lowers its figure, so a job under one may get
less.

# EXIT STATUS

0 on success, 1 if erosd does not answer or the measurement fails, 2 for wrong
arguments.

# SEE ALSO

*eros*(1), *eros-fit*(1), *eros.conf*(5), and paths.md in the manual.

eros-paths(1)

# NAME

eros-paths - show the network paths to the nodes, and the links between them

# SYNOPSIS

*eros paths* [*--json*] [*--measure* _NODE_ _NODE_]

# DESCRIPTION

The first table has a row for each path between a node and the controller. Its
counts are the kernel's, for the connections to *erosd*(8) since that started.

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
	each way. Only root may, and only while no owner has either machine.

# EXIT STATUS

0 on success, 1 if erosd does not answer or the measurement fails, 2 for wrong
arguments.

# SEE ALSO

*eros*(1), *eros-fit*(1), *eros.conf*(5), and paths.md in the manual.

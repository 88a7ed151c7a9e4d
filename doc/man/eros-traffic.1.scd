eros-traffic(1) "slurm-eros"

# NAME

eros-traffic - show the bytes that jobs have moved

# SYNOPSIS

*eros traffic* [*--since* _PERIOD_] [*--by* _LIST_] [*--user* _USER_]
\[*--job* _ID_] [*--node* _NODE_] [*--json*]

# DESCRIPTION

Shows the payload that #EROS jobs have moved down to the nodes and up from them,
in all and by the minute. A rate is taken over the clock minutes in which its
row moved anything. *erosd*(8) keeps seven days.

Staging appears as the programs *[inputs]*, *[checkpoint]*, *[outputs]* and
*[log]*. A job's own sockets appear under the name of the program that opened
them, on nodes with *CountSockets* in *eros.conf*(5). Where they were not
counted, the report says so and why.

Root and a node's *Owners* also see the node's interface counters, and the share
of them that no job explains. With *PrivateData=jobs* in slurm.conf, users see
only their own jobs.

The report ends with the job names of which three or more runs have each
downloaded at least 1 MB for themselves.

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

# EXAMPLES

One job, minute by minute:

	eros traffic --job 42 --by minute,program

Each user's total for the week:

	eros traffic --since 7d --by user

# SEE ALSO

*eros*(1), *eros-why*(1), *eros-paths*(1), *eros.conf*(5)

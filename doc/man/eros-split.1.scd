eros-split(1) "slurm-eros"

# NAME

eros-split - start both sides of eros-kg split in a job of two nodes

# SYNOPSIS

*eros-split* _GRAPH_DIR_ *train*|*eval*|*predict*|*discover* [_OPTION_]...

# DESCRIPTION

In a job script with two nodes, runs *eros-kg split* with the command and
options on the script's node, and the graph model in _GRAPH_DIR_ on the other.

The first node connects to the second's *NodeAddr*, at TCP port 20000 plus the
last four digits of the job's id.

# ENVIRONMENT

*EROS_DEVICE*
	The *--device* of both sides; *auto* if unset.

# SEE ALSO

*eros-kg*(1), *eros-bind*(1)

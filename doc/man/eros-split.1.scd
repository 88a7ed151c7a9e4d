eros-split(1) "slurm-eros"

# NAME

eros-split - run eros-kg split on all nodes of a job

# SYNOPSIS

*eros-split* _GRAPH_DIR_ *train*|*eval*|*predict*|*discover* [_OPTION_]...

# DESCRIPTION

In a job script, runs *eros-kg split* with the command and options on the
script's node, which leads, and *eros-kg split worker* on each of the job's other
nodes. _GRAPH_DIR_ is the graph model, or an empty argument for none. Every node
needs the files that the options name, under the same paths.

Each worker that has room for the text branch takes a share of the work. If the
leader cannot hold both branches, the first worker serves the graph branch instead.

The leader connects to each worker's *NodeAddr*, at TCP port 20000 plus the last
four digits of the job's id. A job may have up to 256 nodes.

# EXIT STATUS

That of the leader. A worker that fails says why in the log, and the others do its
share. The leader fails if it loses the worker that serves the graph branch.

# ENVIRONMENT

*EROS_DEVICE*
	The *--device* of every node; *auto* if unset.

# EXAMPLE

```
#SBATCH --nodes=3 --gpus-per-node=1
eros-split models/graph predict --base models/base --model models/text \\
    --entity-text data/entity-text.tsv --queries data/queries.tsv
```

# SEE ALSO

*eros-kg*(1), *eros-bind*(1)

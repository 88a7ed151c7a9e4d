eros(1) "slurm-eros"

# NAME

eros - run Slurm jobs on GPU desktops that come and go

# SYNOPSIS

*eros* _COMMAND_ [*--help*] ...

# DESCRIPTION

A job script lists its variants, best first, in *#EROS* lines. Plain
*sbatch*(1) then runs the best one that the nodes now on allow, and the job's
results come back to the controller without a shared filesystem.

```
#!/bin/bash
#EROS variant pair   --nodes=2 --gpus-per-node=1 --vram=7G
#EROS variant single --nodes=1 --gpus-per-node=1
#EROS input  data
#EROS output results
srun eros bind -- python3 data/train.py --as "$EROS_VARIANT"
```

*eros-job*(7) describes these lines, and *eros* shows and steers all this.
Every report takes *--json*.

# COMMANDS

Each has a page of its own, such as *eros-status*(1).

*init*
	For users: write a _.eros_, whose lines apply to all of a project's jobs.

*status*, *why*, *plan*, *forecast*, *fit*, *wake*
	For users: what runs, why a job waits, what would run, when nodes are
	likely to be on, whether a model fits a card, and waking a node.

*fetch*
	For users: copy a job's checkpoint, or its undelivered files.

*pause*, *resume*
	For a node's owner: take the machine back, and lend it again.

*lend*
	For a node's owner: set when it is lent, and which uses take it back.

*notify*
	For whoever sits at a node: turn the desktop's messages about jobs off or on.

*checkpoint*, *bind*
	Inside a job: commit a checkpoint, and run a task near its GPU.

*enable*, *disable*, *doctor*, *metrics*, *paths*, *traffic*
	For the administrator.

*hook*
	For slurmctld.

# ENVIRONMENT

*EROS_CONF*, *SLURM_CONF*
	Where *eros.conf*(5) is found.

# EXIT STATUS

0 on success, 1 on a failure, and 2 for a mistake on the command line.

# SEE ALSO

*eros-job*(7), *eros-files*(7), *eros.conf*(5), *erosd*(8), *eros-agent*(8),
*eros-plugins*(8), *eros-kg*(1), *eros-sandbox*(1).

The manual is in _share/doc/slurm-eros_ under the prefix. Start with _tutorial.md_
to run jobs, and with _admin.md_ to set up a cluster.

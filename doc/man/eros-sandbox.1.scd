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

*up* [_OPTION_]...
	Start the cluster, and wait until it is ready. With *--stock* it runs
	plain Slurm, on which to try *eros-enable*(1).

	With *--home*, each node's line to the controller carries 100 Mbit/s down
	and 20 up, with a round trip of 40 ms, and the nodes share a LAN of
	1 Gbit/s. With *--home=apart* they have no LAN.

	With *--accounting*, the controller also runs MariaDB and *slurmdbd*(8),
	and Slurm enforces limits.

*down*
	Stop it, and remove every trace.

*exec* [*--node* _NODE_] [*--user* _NAME_] _COMMAND_...
	Run a command, by default on the controller in this directory.

*off*, *halt*, *on* _NODE_
	Pull the plug; shut down; boot. *halt* acts as a desktop's Power Off:
	logind announces it and waits up to 5 s for delay locks, and then the agent
	is stopped while slurmd and the network are still up.

*freeze*, *thaw* _NODE_
	Suspend without notice; resume.

*stop*, *start* _HOST_ _DAEMON_
	Keep a daemon stopped; start it.

*eros-sandbox --help* lists the options of *up*, and the commands for
networks, disks and waking. _sandbox.md_ in the manual describes them all.

# ENVIRONMENT

*EROS_SANDBOX*
	The folder for state and logs, by default _/var/lib/eros-sandbox_.

# EXAMPLE

```
sudo eros-sandbox up
sudo eros-sandbox exec --user "$USER" sbatch --wait job.sbatch
sudo eros-sandbox down
```

# SEE ALSO

*eros*(1), *eros-demo*(1)

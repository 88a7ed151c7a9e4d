eros-doctor(1) "slurm-eros"

# NAME

eros-doctor - find what is wrong with the cluster, and name the fix

# SYNOPSIS

*eros doctor* [*--json*]

# DESCRIPTION

Examines the controller and every node that is on: eros.conf, the daemons, the
releases of the plugins and of Slurm, plugstack.conf, overlayfs, the settings in slurm.conf that defeat
slurm-eros, munge keys, clocks, user ids, the network in both directions, the
GPU's driver and self-test, what *eros-kg*(1) lacks, a desktop's link at a
suspend, WSL2, and the way that a wake would take. It also names
what *erosd*(8) has found damaged in *StateDir* and set aside.

Anyone can run it on any host. It changes nothing, wakes no node and disturbs
no job. If *erosd*(8) cannot be reached, it examines the host that it runs on.

Each check is *ok*, or has warnings (*warn*) or failures (*FAIL*), each with
its fix. A check that had no host to look at is *skipped*.

It tries the ports of slurmctld and slurmd with empty connections, which those
daemons note in their logs.

# OPTIONS

*--json*
	Print the report as JSON.

# EXIT STATUS

1 if there is a failure. Warnings, such as a placeholder GPU or waking that is
off, leave it 0.

# SEE ALSO

*eros*(1), *eros-enable*(1), *eros-status*(1), *eros.conf*(5)

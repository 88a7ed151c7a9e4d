eros-metrics(1) "slurm-eros"

# NAME

eros-metrics - give Prometheus the cluster's state and totals

# SYNOPSIS

*eros metrics* [*--output* _FILE_] [*--json*]

# DESCRIPTION

Prints, in Prometheus's text format, the states of nodes and jobs, and the
totals of wakes, fallbacks, lost work and undelivered results. Each metric has a
HELP line. The totals outlast a restart of *erosd*(8).

erosd answers only requests that munge vouches for, so Prometheus cannot scrape
it. Run this command each minute instead, as *eros-metrics.timer* does, for the
textfile collector of node_exporter.

# OPTIONS

*--output* _FILE_
	Replace _FILE_ by a rename, so that a reader never sees half of it.

*--json*
	Print the same figures as JSON.

# EXIT STATUS

1 if erosd does not answer. The output is then only *eros_up 0*.

# SEE ALSO

*eros*(1), *eros-status*(1)

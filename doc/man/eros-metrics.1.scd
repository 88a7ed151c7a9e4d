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

# METRICS

No label holds a user's text.

*eros_up*, *eros_slurmctld_up*
	Whether erosd answers, and whether slurmctld answers erosd.

*eros_node_state*{node,state}
	1 for the state that *eros-status*(1) shows.

*eros_node_state_timestamp_seconds*{node}
	When that state began.

*eros_node_usable*{node}
	Whether the node can take work.

*eros_jobs*{state}
	The \#EROS jobs in Slurm's queue. An array's unstarted tasks count as one.

*eros_longest_wait_seconds*
	Among the jobs that no variant can run, the longest time since submission or
	requeue.

*eros_undelivered_results*{cause}
	Jobs whose results are on a node that is away (*node_away*), or cannot be
	written (*unwritable*).

*eros_wakes_total*, *eros_wake_successes_total*, *eros_wake_failures_total*{node}
	Wakes begun, and how they ended.

*eros_sleeps_total*{node}
	Orders to sleep.

*eros_attempts_started_total*, *eros_attempts_ended_total*{outcome}
	Attempts begun, and attempts ended.

*eros_fallbacks_total*
	Attempts begun in a variant other than the job's best.

*eros_lost_work_seconds_total*
	Node time from an interrupted attempt's last checkpoint, or from its start, to
	the interruption. It is 0 for a job that checkpoints on SIGTERM. After a pulled
	plug it includes the time that the loss took to notice.

# EXIT STATUS

1 if erosd does not answer. The output is then only *eros_up 0*.

# SEE ALSO

*eros*(1), *eros-status*(1)

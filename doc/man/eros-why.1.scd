eros-why(1) "slurm-eros"

# NAME

eros-why - say what a job waits for

# SYNOPSIS

*eros why* _JOB_ [*--json*]

# DESCRIPTION

Says where a job stands, why each of its variants was passed over, what will
become of the nodes that it lacks, and what happens next. It explains any job
in Slurm's queue, with or without #EROS lines, and an #EROS job for 400 days
after its last attempt.

For a job that has started, the reasons against better variants are those that held
at its start. A reason names each missing node with its state, and counts those
for which it has no room. A plain job gets Slurm's reason, in words.

_JOB_ is an id, such as *12*, or *12\_3* for a task of an array. Once Slurm has
forgotten an array, ask by the task's own job id.

# OPTIONS

*--json*
	Print the same as JSON, in which *cause* is one word for the first reason.

# CAUSES

*held*, *dependency*, *begin_time*, *partition*
	The job would not start yet on any nodes.

*no_nodes*
	It can run once nodes are back. The key *nodes* says what will become of each.

*crowded*
	It needs more GPU memory than the owners' programs leave free.

*links*
	It needs a link that is too poor, or not yet measured.

*waking*
	It waits for nodes that are being woken for it.

*holding_out*
	It could run, but waits for a better variant.

*policy*
	The site allows none of the variants that fit the nodes.

*impossible*
	It fits none of the known nodes.

*slurm*
	It waits for a reason of Slurm's, such as Resources, which is in the key
	*slurm_reason*.

*due*, *unplanned*, *requeuing*, *starting*
	It is between two steps, which takes seconds.

*unreadable*
	erosd cannot read its record.

*pinning*, *staging*, *running*, *stopping*, *collecting*, *publishing*
	It is in that state.

*inputs_blocked*, *undelivered*
	Its inputs or its results cannot be moved now.

*ended*
	It is over.

# EXIT STATUS

1 if the job is unknown, or is another user's under *PrivateData=jobs*, or if
*erosd*(8) does not answer.

# SEE ALSO

*eros*(1), *eros-status*(1), *eros-plan*(1), *eros-doctor*(1)

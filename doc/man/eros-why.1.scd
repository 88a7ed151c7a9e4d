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

_JOB_ is an id, such as *12*, or *12\_3* for a task of an array. Once Slurm has
forgotten an array, ask by the task's own job id.

# OPTIONS

*--json*
	Print the same as JSON, in which *cause* is one word for the first reason.

# EXIT STATUS

1 if the job is unknown, or is another user's under *PrivateData=jobs*, or if
*erosd*(8) does not answer.

# SEE ALSO

*eros*(1), *eros-status*(1), *eros-plan*(1), *eros-doctor*(1)

eros-files(7) "slurm-eros"

# NAME

eros-files - how a job's inputs, outputs and log travel

# DESCRIPTION

A job's files belong to the controller. Its inputs are copied to its nodes, and
its outputs and its log are copied back. _jobs.md_ in the manual describes the
usual cases, and this page has all the rules. *eros-job*(7) has the directives
that name the files, and the limits.

Every file is read and written with your own rights, and is checked against its
SHA-256. A transfer that breaks off goes on from where it stopped.

# INPUTS

The inputs are copied, with their times of modification, when the job first
starts. Every attempt gets that copy. A job prefers a free node that has its
inputs in its cache.

The job's own log, sockets and pipes stay behind. The folders of outputs,
checkpoints, live files and the project's logs exist on the node, empty, if the
controller has them.

A file that is given with sbatch's *--input* travels too, provided that it lies
below the deepest folder that holds the submit directory and all named paths.

A tool such as submitit writes a job's files only once it knows the job's id. So
for a job with a _.eros_ and a named log, the copy is made at least a second after
submission.

# OUTPUTS

The outputs are gathered from every node when the script ends. They are in place
before the job shows COMPLETED. A job that fails, is cancelled or times out
delivers them too, though in the last two cases they may arrive after Slurm shows
its end. An interrupted attempt's outputs are dropped when the next attempt
starts its script.

They are merged file by file into what is there, and nothing is deleted. Each
file appears whole, with its permissions and a new time of modification.

These do not come home:

- An input that the job left alone. If the job wrote it again with the same
  content, the file at home only gets a new time.
- \_\_pycache\_\_, since bytecode holds the time of its source.
- Without an *output* line, the dotfiles and dot-folders directly in your home,
  unless a directive names them.

## Exclusions

What *exclude* matches travels in neither direction, and an excluded folder is not
read. A path that *input* or *output* names wins over a pattern. Without an
*output* line, the submit directory and the project win in the same way.

## What an output replaces

An output that may not replace what has its name gets the suffix *.job-*_ID_. The
log names each such file with the reason, up to ten for each node. No suffix is
needed if the file at home already has the output's content.

The rule depends on what is at home, and on whether *output* or *live* names the
output:

What the job had as an input, or an earlier job's result
	It is replaced.

A file that you or a tool made or edited after the inputs were copied
	It stays.

An older file of yours that did not travel to the job
	A named output replaces it. Otherwise it stays.

Another job's result that arrived after the inputs were copied
	It is replaced, with two exceptions. It stays if *input* covers its path and
	the output is not named. It also stays once Slurm has shown this job's end.

A folder where the job has a file or link, or a file where it has a folder
	It stays.

Another node's output from the same job, with other content
	It stays, and this node's gets the suffix *.*_NODE_.

The job's log
	The output is added to the log; see *THE LOG*.

A result becomes your own file when you edit or copy it. A file of yours stays
yours when a job changes it as an input. A second job's named output still
replaces it then, if that job had the same input.

Results are recognised by the last digits of their time of modification. So on a
disk without nanoseconds, every file counts as yours.

## Undelivered outputs

When outputs cannot be delivered, the log says why. What can be saved is kept for
*KeepFor*, and *eros fetch* _ID_ *--undelivered* copies it.

The job wrote no such output, or a link in it leads out of the outputs to nothing
	The job completes. All else that it wrote is kept.

An output is unreadable, or over a limit
	The job fails with code 74. All else that it wrote is kept.

The submit directory's disk or quota is full
	The job stays RUNNING, and the outputs are kept. Delivery is tried again at
	least every three minutes.

The submit directory cannot be written for another reason
	The job fails with code 74, and the outputs are kept.

The node leaves after the script has ended
	The job is requeued, and waits for the node; its log may have Slurm's line about
	that. The outputs are on the node's disk, or on its peer's.

# SYMBOLIC LINKS

How a link arrives depends on where it leads:

From an input to another input, or from an output to another output
	It arrives as a link. Its text changes only if it would otherwise no longer
	lead there.

From a Python environment into _/usr_ or another system folder
	It arrives as a link, so that the node's own Python is used. If the
	environment's Python is missing on the node, the log says so.

Nowhere, to a folder above itself, or to a device
	It arrives as a link.

Anywhere else
	It is followed, and arrives as the file or folder that it leads to. What the
	job changes there goes back through the link. If you may not replace that
	file, the job's copy is put beside the link, with the suffix *.job-*_ID_.

A link that *input* names, or that lies on the way to a named path, is always
followed, and must lead somewhere.

Without an *output* line, a link that the job made to a node's own files comes home
as a link, not as a copy of those files.

An output that was not an input replaces a link of its name, not the file that
the link leads to.

# LIVE FILES

A node looks at what *live* names every 5 s, and once more when the job ends or is
interrupted. Of a file that has only grown, it sends the new end. Nothing is
deleted at home. At the job's end, live files are delivered as outputs are,
whether or not *output* names them.

After each round of changes, the node rests for three times as long as the sending
took, up to five minutes. That leaves the line to checkpoints and the log. So a
change is home within 30 s as long as each round takes under 6 s.

A later attempt writes the same name, and would erase part of what is there
	The earlier file gets the suffix *.attempt-*_N_, and the log says so.

Two nodes write the same name
	The later node's file gets the suffix *.*_NODE_.

You or another job have changed the file since this job began
	That file stays, and the job's gets the suffix *.job-*_ID_.

Its name would need more than three of these suffixes
	It comes only at the end.

More than 2 MiB of a file are new
	It arrives in pieces, so a reader may see only its start.

More than 64 MiB are new, or the disk at home has no nanoseconds
	It comes only at the end, and the log says so.

The file is a symbolic link
	A link that stays a link comes only at the end. One that was followed gets
	the suffix *.job-*_ID_ while the job runs, and goes through the link at the end.

A node's plug is pulled
	What it had not sent is lost. An attempt that is over writes nothing more.

# THE LOG

The log is _slurm-%j.out_, or what *--output* and *--error* name. It is at most 2 s
behind the job, as long as the link keeps up. Its folder is made if it is missing.
If the log cannot be created, the job fails, and *eros status --job* _ID_ says why.

The script's output is a pipe, so *>/dev/stderr* erases nothing. A background
process that clears its environment and keeps that pipe open delays the job's end
by *StopTimeout*.

Files that *srun --output* writes are outputs like any other. But sbatch and srun may
share a file: what the batch host's tasks write to the log's own path is added to
the log as it comes. Another node's file of that name is an output, with the
suffix *.*_NODE_.

The log's disk or quota is full
	The lines wait on the node, and *eros status* says so.

The log or its folder is moved, removed or emptied
	It is made anew, with all of the current attempt's lines.

The log cannot be written for another reason
	It is kept for *eros fetch* _ID_ *--undelivered*.

A node leaves with lines that it has not sent
	The log says how much is missing. When the node returns, the rest goes to a
	file with the log's name and the suffix *.attempt-*_N_. If that name lacks the
	job's id, *.job-*_ID_ is put before the suffix.

## On the node

Slurm opens the log in the user's own inbox, _inboxes/UID_ in the node's
*ScratchDir*. It stays there if the job fails before it reaches *erosd*(8).

A user who is not in the node's _/etc/passwd_, as with LDAP, gets an inbox once a job
of theirs waits or runs there. If their very first job starts at once, its log is
in _inbox/_, which all users share. Should someone take the log's name in that
moment, the launch fails and is repeated. Keep the kernel's *fs.protected_regular*
and *fs.protected_symlinks* on, so that they gain nothing more.

# THE VIEW ON A NODE

Each node keeps its copy of the job's folders in its *ScratchDir*. The plugin
*spank/eros* gives the job's steps one mount namespace there, in which these
folders appear at the paths that they have on the controller. Only the job's
processes keep the namespace alive, so no mount outlives the job or is seen outside
it.

The job sees the submit directory, the project, and every path that a directive
names. A named file, or an output that does not exist yet, brings its parent folder.
If you came to the submit directory through a link, the path in *$PWD* works too.

A folder that the node lacks is made for the job. Where you could have made it
yourself, as in _/tmp_, it is really made, and is removed when the node next has no
job. Elsewhere it exists only for the job.

## Homes

*$HOME* is an empty folder that lasts for the attempt, with a _~/.cache_ that lasts
from job to job.

If you have a real home at that path on the node, the job gets that home and its
_~/.cache_, with the job's folders laid over it. A job that is submitted from the
home itself, without a _.eros_, then runs in its scratch folder.

Other people's homes are hidden, also from plain jobs other than root's. In _/home_ a
job sees only its user's folder and those that belong to root. A home elsewhere is
hidden if the node's _/etc/passwd_ lists it.

## Paths that cannot be shown

Programs that run as root share the job's view. So a job's folder never stands in
for one that they may trust. It is not shown:

- below _/bin_, _/boot_, _/dev_, _/etc_, _/lib\*_, _/proc_, _/run_, _/sbin_, _/snap_,
  _/sys_, _/usr_ or _/var_, except in _/dev/shm_, _/var/tmp_ and _/var/home_;
- in a package that the node has in _/opt_, or below the top folder of Slurm's own
  programs;
- over a folder of the node's that is not empty, and that you could not change
  yourself;
- below a folder that another user has made in the node's _/tmp_, or as _/tmp_ itself.
  A job that names a file directly in _/tmp_ gets a _/tmp_ of its own.

If the submit directory cannot be shown, the job runs in its scratch folder, where
relative paths and *$SLURM_SUBMIT_DIR* still work. If another path cannot be shown,
the job fails with code 78, and the log says why.

On a node that has not loaded the plugin, a job runs in its scratch folder, and its
log says so. A job with a cached Python environment fails there.

Slurm's own *job_container/tmpfs* has not been tried beside the plugin.

# SEE ALSO

*eros-job*(7), *eros-checkpoint*(1), *eros-fetch*(1), *eros-plan*(1), *eros.conf*(5)

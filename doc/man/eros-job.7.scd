eros-job(7) "slurm-eros"

# NAME

eros-job - the directives, variants and variables of a job

# SYNOPSIS

```
#!/bin/bash
#EROS variant pair   --nodes=2 --gpus-per-node=1 --vram=7G
#EROS variant single --nodes=1 --gpus-per-node=1
#EROS input  data train.py
#EROS output results
srun python3 train.py --as "$EROS_VARIANT"
```

# DESCRIPTION

This is the reference for jobs that *sbatch*(1) submits with *#EROS* lines or a
_.eros_ file. _jobs.md_ in the manual introduces them. *eros-files*(7) says how
their files travel, and *eros-checkpoint*(1) how their work is saved.

# DIRECTIVES

*variant* _NAME_ [_OPTION_]...
	One form of the job; see *VARIANTS*. List the best first. A job without
	this directive has one variant, named *default*.

*input* _PATH_...
	Files or folders that the job needs.

*output* _PATH_...
	Files or folders to bring back. Without this directive, the outputs are all
	that the job made or changed in the submit directory, the project and the
	inputs.

*exclude* _PATTERN_...
	What to leave out of the inputs and the outputs.

*checkpoint* _PATH_...
	The files or folders that the job saves into. They cannot be the submit
	directory, the project or your home, or a folder above one of those.

*live* _PATH_...
	Files or folders that come home while the job runs.

*continue* [_N_]
	Interrupt and requeue the job before its time limit, at most _N_ times (10).
	SIGTERM comes *StopTimeout* plus 5 s before the limit, but not before half
	of the time is up. *erosd*(8) must be running at that moment. A job with
	*--no-requeue* is refused.

*promote*
	Start in the best variant whose nodes are free, once any *wait* is over.
	Restart in a better one when nodes allow.

*wait* _DURATION_
	Stay pending for a better variant, for at most this long, while the forecast
	gives it a chance of a half or more, or while its nodes are starting. With
	too little history for a forecast, only the second reason applies.

	Write _90m_, _2h_, _1d_, or sbatch's _2:00:00_ or _1-12_. The forms _30_ and
	_2:00_ are refused as ambiguous.

	The wait counts from submission, or from the end of a *--begin*, hold or
	dependency. It starts again when the job is requeued. A restart of erosd
	forgets when a hold or dependency ended, which can only shorten the wait.

## Syntax

Directives stand in the comment block before the script's first command. A later
one is rejected, unless it follows a *<<*, which may begin another job's script.
Keywords and long options may have any letter case. Spaces separate paths.
Quotes and backslashes work as in the shell, and *#* starts a comment. To
disable a line, write *##EROS*.

sbatch rejects a wrong line, and gives its number and the fix. It rejects
variables, an asterisk in a path, a comma or semicolon outside quotes, and the
typographic dashes, quotes and spaces that come with pasted text.

It only warns of a path that has *?*, *%j*, *{1..3}*, a wide space or a final backslash,
and takes that path as it stands. It also warns of *# EROS variant*, which the
space makes a comment.

## Paths

A path is relative to the submit directory (or *--chdir*), or is a full path, or
starts with _~/_. It cannot contain _.._ as a name.

The nodes' system folders, such as _/etc_, _/usr_ and _/var_, are refused unless
the project lies there. To use a file in one, put a symbolic link to it in the
project, and name the link.

## Patterns

_.git_, _\*.tmp_, _cache/_
	That name at any depth, whether it is a file or a folder.

_/wandb_, _./wandb_, _data/\*/raw_
	That path below the submit directory or, in _.eros_, below the project. An
	asterisk matches within one name.

_~/data/raw_, _/scratch/data/raw_
	That path. A full path must lead into your home, the project, or a path that
	the job names.

Negation with *!*, and a double asterisk for several folders, are refused.

# THE .eros FILE

It holds directives without the *#EROS*, and its paths are relative to its own
folder. It applies to whatever sbatch submits in or below that folder: a script,
*--wrap* or standard input. An empty file applies too. An *#SBATCH* line in it
is only a comment, and gets a warning. If the script has
directives of some kind, the file's directives of that kind are ignored.

sbatch takes the nearest _.eros_, from the submit directory upwards. If
*--chdir* leads to none, it searches again from the folder in which it runs.

The file must be yours or root's, in a folder that you own or may write to.
sbatch passes over any other, with a warning. If others can write to your file,
it refuses the job.

A job that submits other jobs finds _.eros_ on its node only if that is among
its inputs, as it is with *input .*

sbatch reads the file through the plugin *spank/eros*, which *eros-doctor*(1)
checks. Without the plugin, a script without *#EROS* lines is a plain job. That
usually fails on its node with the code 0:53 and no log, which *eros-why*(1)
explains for as long as Slurm lists the job.

# VARIANTS

A variant's options override *#SBATCH* lines and the command line, which supply
whatever the variant leaves out.

*--nodes*, *-N* _COUNT_
	One number, not a range.

*--gpus-per-node* [_TYPE_:]_COUNT_, *--cpus-per-task*, *-c* _COUNT_
	As for sbatch.

*--mem* _SIZE_
	Memory on each node, such as _16G_.

*--time*, *-t* _TIME_
	The limit for each attempt, in any of sbatch's forms. Fetching the inputs
	counts. A job whose results are still on their way at the limit is requeued
	until they are home.

*--constraint*, *-C* _FEATURES_
	Features as *sinfo -o '%N %f'* lists them, such as _rtx5060_.

*--vram* _SIZE_
	The least memory on each card, such as _7G_. Cards count to the nearest GiB.
	It implies one GPU, unless the job asks for more.

*--min-bandwidth* _RATE_
	The least rate between any two of the nodes, in the slower direction.
	_100Mbit_, _100Mbps_, _100Mb/s_ and _1G_ count bits, in powers of 1,000.
	_12MB/s_ and _12MiB/s_ count bytes. _100_, _12mb/s_ and _12MBPS_ are refused
	as ambiguous.

*--max-latency* _TIME_
	The longest round trip between any two of the nodes, such as _5ms_. Both link
	options are refused beside *--nodes=1*.

## The choice

sbatch names the variant that it chose, and why it passed over better ones. It
writes that to standard error, so *--parsable* is not disturbed. Once every
node's hardware is known, it rejects a job that could never run.

While the job is pending, erosd changes its variant, in your name, as nodes come
and go. At the start, the script gets the best variant that its real allocation
satisfies.

*squeue -O jobid,admin_comment:48* shows the variant, or *eros:waiting* if none
can run.

## Crowded cards

A card is crowded for a job while programs outside Slurm leave less memory free
than the job's *--vram*, or less than 512 MiB if it has none. What other jobs
hold does not count. No card is crowded while the driver and the desktop take at
most 1,280 MiB. On a node with several cards, the fullest one counts.

If a card becomes crowded after an attempt has begun but before its script
starts, the job is requeued, unless it has *--no-requeue*.

## Links

*--min-bandwidth* and *--max-latency* go by erosd's last measurement; see
*eros-paths*(1). A link that has not been measured does not qualify. No node is
woken, and no job holds out, for the sake of a measurement. sbatch never rejects
a job for a poor link, since the next measurement may be better.

erosd picks the first group of well linked nodes, in the order of *eros.conf*(5),
and adds all other nodes to the job's *ExcNodeList*. Slurm picks within that
group, and the job waits if the group is busy. An *--exclude* that you gave to
sbatch is kept. One that you set later with *scontrol update* is not.

The links are checked again at the start, and the job is requeued if one no
longer qualifies.

## Waiting for several nodes

Slurm holds nodes for a waiting job only if the jobs in its way end within
*bf_window*, by default a day. Behind longer jobs, or those without *--time*, it
would give each node that falls free to a later job.

So when the job at the head of the queue, ours or plain, needs several nodes that
are on, erosd keeps those that will be free soonest. It makes a floating
reservation named *eros_jobID_TIME*. A later job can still run there if
its *--time* is at most half of *bf_window*, or if it ends before the nodes would
be free.

The reservation is removed when the job can start or no longer waits. If erosd
stops, it lapses within four minutes.

None is made on a site with preemption, *OverSubscribe*, *ResvProlog* or
*ResvEpilog*. Give such a site's partitions a *DefaultTime* within *bf_window*.

# OPTIONS OF SBATCH

Arrays, dependencies, holds, *--begin*, *--signal*, *--wait*, and the script's
interpreter line and arguments work as usual.

*--ntasks* and *--gpus* count for the whole job, so they are scaled to each
variant's number of nodes. They are taken as meant for the job's own *--nodes*
or, without that, for the first variant that has *--nodes*. Tasks are spread
evenly over a fixed number of nodes. If nothing names a number, the GPUs go on
as few nodes as can hold them.

*--gres=gpu*, *--gpus-per-task*, *--ntasks-per-gpu*, *--cpus-per-gpu* and
*--mem-per-gpu* are converted to a variant's options.

These are refused:

- heterogeneous jobs, *--prefer* and *--gpus-per-socket*;
- *--deadline* together with *wait* or a link option;
- from Slurm 23.02, a *--tres-per-task* that names more than CPUs and GPUs.

*scontrol show job* has the node's paths for *WorkDir* and *StdOut*. Do not
change them. A change of variant replaces any size, time or constraint that you
have set with *scontrol update*.

## Variables for sbatch

If you give *--export* without *ALL*, list these in it.

*EROS_VARIANTS*=_NAME_,...
	Keep only these variants.

*EROS_RESUME*=_JOB_
	Start from the checkpoint of that job, which must be yours. The checkpoint is
	chosen when the new job first starts. See *eros-fetch*(1).

## Submitting on another host

On any host but the controller, the submit directory must be the controller's
own folder, at the same path, as it is over NFS. A copy is refused, and so is a
mount that hides inode numbers, as sshfs does.

To find out, sbatch asks erosd and waits up to 2 s. It does so for a plain job
too, which goes ahead whatever the answer.

A running job may submit others from its node. They get no part of its attempt.

# ENVIRONMENT

*EROS_VARIANT*
	The variant's name.

*EROS_ATTEMPT*
	1, then 2 after the first restart, and so on.

*EROS_DEVICE*
	*cuda* if the variant has a GPU. Otherwise, and on the sandbox's placeholder
	card, *cpu*.

*EROS_CHECKPOINT_DIR*
	A folder that is part of the checkpoint. It starts as it was last committed,
	or empty.

*EROS_CHECKPOINT_VARIANT*
	The variant that wrote that checkpoint, or empty.

*EROS_SUBMIT_DIR*, *SLURM_SUBMIT_DIR*
	Where sbatch ran, and where the script starts. They differ only if the node
	cannot show the submit directory; see *eros-files*(7).

Slurm's variables for tasks, CPUs, memory and GPUs are set as sbatch would set
them for the variant's options. So *--gpus-per-task* gives *SLURM_GPUS_PER_TASK*,
and a variant's *--mem* gives *SLURM_MEM_PER_NODE* instead of
*SLURM_MEM_PER_GPU*. *srun*(1) inherits *--cpus-per-task*, and may use fewer
nodes than *SLURM_GPUS* needs.

## For PyTorch

None of these replaces a value that you have set, and torchrun's own options win
over them. A job that this one submits inherits none of them.

*MASTER_ADDR*, *MASTER_PORT*
	For the script and every task. The address is the *NodeAddr* of the step's
	first node, or 127.0.0.1 in a job of one node. The port is one of 20000 to
	28999, and depends on the job and the attempt.

*GLOO_SOCKET_IFNAME*, *NCCL_SOCKET_IFNAME*, *PET_LOCAL_ADDR*
	For the script and every task, in a job of several nodes. They name the
	interface that has this node's *NodeAddr*, and that address.

*PET_NNODES*, *PET_NODE_RANK*, *PET_MASTER_ADDR*, *PET_MASTER_PORT*, *PET_RDZV_CONF*
	For steps with one task a node. They tell that step's torchruns where to meet.

*PET_NPROC_PER_NODE*
	For the same steps: the number of GPUs on the node, if there are several.

For a separate torchrun on each node, put *--standalone* or *--nnodes=1* on
srun's command line. If a script of its own starts torchrun, export
*PET_NNODES=1* there.

# SIGNALS

## At an interruption

SIGTERM goes to the script and all of its processes, and SIGKILL follows after
*StopTimeout*. The attempt never counts as completed, whatever its exit code.

A signal that the script sends itself, as with *trap 'kill 0' EXIT*, is no
interruption.

## With --signal

The job's own signal comes first, unless a node was lost. As before a time limit,
it goes to the tasks of srun or, with *B:*, to the script alone. SIGTERM follows
once the warned tasks have exited, or after two thirds of *StopTimeout*. The job
may answer with *scontrol requeue*, and is still restarted only once.

The warning that Slurm itself sends for *--signal=B:TERM* is no interruption, so
a script that then exits has ended the job. While erosd is away, though, the node
cannot tell the two apart, and the job is restarted.

## From Slurm

At *scancel*, *scontrol requeue*, a preemption or the time limit, the signal is
Slurm's own, and SIGKILL follows after its *KillWait*. The script and its
processes get the signal once, whatever the *ProctrackType*.

Slurm itself signals the tasks of srun. With *proctrack/cgroup* it leaves out a
task's children, and with *proctrack/linuxproc* srun kills its tasks at once. A
new srun fails by then. So save from the script, whose *eros checkpoint* still
commits every node's folder.

# EXIT STATUS

Slurm records the script's own exit code or signal. These codes are ours, and the
log gives the cause:

*66*
	An input is missing, unreadable or too large, the log cannot be created, or
	*EROS_RESUME* finds no checkpoint.

*74*
	The script succeeded, but its outputs are unreadable, cannot be written, or
	are over a limit.

*78*
	The allocation fits no variant, or the node's set-up is wrong.

*127*
	The interpreter or the standard input cannot be opened on the node.

*143*
	The job was interrupted and has *--no-requeue*, or it could not be launched
	five times in a row.

# THE RECORD OF ATTEMPTS

A job with an *output* line leaves *eros-*_ID_*.json* in the submit directory.
For an array task, _ID_ is its *SLURM_JOB_ID*.

```
{
  "version": 1,
  "job_id": 7,
  "attempts": [
    {"attempt": 1, "variant": "pair", "nodes": ["cmg-cv16", "hb5u"],
     "outcome": "interrupted", "reason": "hb5u fell silent",
     "started": 1798200000, "ended": 1798200611,
     "last_checkpoint": 1798200580},
    {"attempt": 2, "variant": "single", "nodes": ["cmg-cv16"],
     "outcome": "completed", "reason": "",
     "started": 1798200614, "ended": 1798201902, "exit_code": 0}
  ],
  "input_sha256": {"data/train.txt": "ba7816bf..."},
  "environments": {".venv": "3a985da7..."}
}
```

*version*
	The format, now 1. Keys may be added without a change of version.

*nodes*
	The batch host comes first.

*outcome*
	*completed*, *failed*, *cancelled*, *timeout* or *interrupted*.

*reason*
	Why the attempt was interrupted or could not start, or empty.

*started*, *ended*, *last_checkpoint*
	Seconds since 1970, UTC. The last is absent if there was no checkpoint.

*exit_code*
	The script's, or 128 plus its signal. It is absent if the script's end was
	not seen.

*input_sha256*
	The digest of each input file, by its path from the submit directory, or else
	by its full path. It leaves out the files of Python environments.

*environments*
	One digest for each Python environment. It changes with the name or content
	of any file there.

# LIMITS

Directives
	The first 100,000 lines of a script are searched for them. One may have
	4,096 characters, and _.eros_ may have 64 KiB. A job may have 256 paths or
	patterns of each kind, a wait of 7 days, and 1,000 continuations.

Variants
	16, with names of up to 32 letters, digits, underscores, hyphens or dots. A
	constraint may have 255 characters, and 16 choices in brackets.

Ways to lay a variant out
	Only the first 256 are tried. Their number is the variant's partitions, times
	its choices in brackets, times its useful numbers of nodes. With *--nodes*
	there is one such number.

A variant with a link option
	9 nodes, since each node remembers 8 links. The search for them ends after
	20,000 steps. The job's *--exclude* may have 255 characters.

The script
	Slurm's *max_script_size*, by default 4 MiB. That includes a line which we add
	to record the job.

Options of sbatch
	4,095 bytes each for the submit directory, *--input*, *--output* and
	*--error*. 1,024 characters for *--partition*. 1,024 nodes each in
	*--nodelist* and *--exclude*.

Files
	The inputs, a node's outputs and a checkpoint may each have 200,000 files and
	folders, nested 64 deep, with 32 MiB of paths in all. Past that a commit
	fails. So does a job, and only those of its outputs that fit come back.

Bytes
	As many as *StateDir* on the controller and *ScratchDir* on the node can hold.
	A file for which the controller has no room waits, and the log says so.

# SEE ALSO

*eros*(1), *eros-files*(7), *eros-checkpoint*(1), *eros-plan*(1), *eros-init*(1),
*sbatch*(1)

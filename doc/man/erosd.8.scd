erosd(8) "slurm-eros"

# NAME

erosd - the controller daemon of slurm-eros

# SYNOPSIS

*erosd* [*--check*]

# DESCRIPTION

*erosd* runs as root beside slurmctld. It takes the agents' heartbeats, keeps
Slurm's node states true, re-plans jobs with *#EROS* lines as nodes come and
go, wakes nodes, and carries jobs' files with the rights of their users.

It stays in the foreground and logs to standard error. Every change is stored
before it is acted on, so it may be restarted or killed at any time.

_admin.md_ and _power.md_ in the manual describe the usual cases. This page has
the exact rules. The settings that it names are in *eros.conf*(5).

# OPTIONS

*--check*
	Only read *eros.conf*(5), and exit with 1 if it has a mistake, or if users
	could write to or replace *StateDir*.

# SIGNALS

*SIGHUP*
	Start anew in the same process, with the program and the _eros.conf_ that
	are now on disk. If that file has a mistake or names other folders, it
	logs why and runs on as before. *systemctl reload erosd* sends this.

# NODE STATES

*eros-status*(1) shows one of these for each node. In all but the first and the
last four, *erosd* keeps the node drained or down, with a reason that starts
with *eros:*. That is what keeps jobs with *-C power_on* off it.

*on*
	It takes jobs.

*leaving*
	It is shutting down or suspending, and its jobs are saving.

*off*
	It has announced a shutdown.

*asleep*
	*erosd* has put it to sleep, or its owner has suspended it. For the latter,
	*sinfo* and *--json* say *off*, and *--json* adds *"asleep": true*.

*silent*
	It has not been heard for *LossTimeout*.

*waking*, *registering*, *going_to_sleep*
	It is being woken; Slurm's power saving is catching up with it; it is about
	to sleep.

*owner_paused*, *owner_pausing*
	Its owner has paused it; it will be paused once its jobs have ended.

*owner_busy*, *owner_hours*
	Its owner is using it; it is outside its *LendHours*.

*gpu_testing*, *gpu_fault*
	Its GPU is being tested; it has failed the test.

*disk_full*
	Its scratch disk is down to its reserve.

*launch_fault*
	Launches have failed there. The reason gives the last cause.

*wrong_version*
	Its agent speaks another version of the protocol.

*slurmd_invalid*
	Slurm rejects its registration, because its hardware is not what
	_slurm.conf_ says.

*slurmd_silent*
	Its agent answers, but its slurmd does not. *erosd* drains it only if the
	agent is heard on another path than that of its *NodeAddr*.

*maintenance*
	It is in a reservation with *flags=maint*.

*drained*
	An administrator has taken it out of service.

*unknown*
	Its agent has never been heard, so it is left to Slurm.

A node has the active feature *power_off* while it is off, asleep or silent, and
*power_waking* while it is woken. In every other known state it has *power_on*.
The owner's states, the GPU's states and *disk_full* are also features.

*erosd* undoes its own drains, and those that slurmd sets for a passing fault:
_SlurmdSpoolDir is full_, _batch job complete failure_ and _Duplicate jobid_.
Slurm's other drains, such as _Kill task failed_, need an administrator. *erosd*
never undoes an administrator's drain or a user's hold.

A node may change its address while it is away, if its *NodeAddr* is a name that
follows it. *erosd* has slurmctld look the name up before the node gets work,
and within a minute of a later change.

# LOSING A NODE

## Heartbeats

*erosd* holds each heartbeat until it has news for that node, or for half of
*LossTimeout* less 2 s. That is 3 s by default, at least 1 s and at most 10 s,
and up to a second more for a node without jobs. So a cut that lasts half of
*LossTimeout* costs no job. A long queue on a node's uplink is not silence
either: at the default, a heartbeat may take about 7 s to arrive.

A node sends its own news, such as a shutdown or a pause, at once. A heartbeat
with a new boot id tells of a reboot, and one that has been overtaken is
ignored.

## Silence

A job leaves a silent node only for nodes that have room for it and have been
heard without a gap for 5 s. Otherwise the node is drained and the job runs on.
If another job on that node can move, the node must go down, and both are
requeued. For 45 s after the controller has booted, no job leaves a node that
has not been heard yet, since a VPN may need that long.

A requeued job starts without Slurm's delay of two minutes. Its old attempt may
still be running on the silent node, also if Slurm's *SlurmdTimeout* caused the
requeue. The agent kills that attempt at its first heartbeat, and whatever it
did to the outside world until then is real. Its commits and results count,
unless a later attempt has started its script. The node rejoins 11 s after its
last old step has ended, when slurmd is sure to have reported that.

## Failed launches

A launch fails if a node cannot stage the job or start its script. It also fails
if the job ends before its launcher is heard, as when Slurm cannot open its log;
slurmd's log then has the cause. A job has five tries in a row.

After two failed launches in a row, a node is taken out as *launch_fault* for
30 s. Each further failure doubles that time, up to 16 minutes, and costs the
job no try. A script that runs on the node resets the count, and a reboot ends
the wait.

The job itself may be at fault. So a node is blamed only while another node is
on that could run the job and has not been failing too. If slurmd requeues a job
at once, Slurm does not say where the launch failed. *erosd* then goes by which
nodes were just freed or are busy, and blames none if that leaves a doubt.

Slurm holds a job after five requeues of its own (*MaxBatchRequeue*), and may
count a hard reset of its node as one. *erosd* releases that hold, unless five
launches in a row have really failed.

# MOVING BACK UP

Jobs with *#EROS promote* move one at a time, to nodes that have been on for
*PromoteAfter*. If a node leaves again before twice its wait, its next wait is
twice as long, up to 32 times *PromoteAfter*. A longer stay resets that.

# WAKING

A pending job wakes nodes as follows.

- An *#EROS* job that cannot run on the nodes that are on wakes the fewest that
  allow its best variant, and waits for those wakes to end.
- A job that can run in a lesser variant wakes nothing for a better one, unless
  *#EROS wait* lets it hold out.
- Any job that waits for a GPU, and a plain job with *-C power_on*, wakes the
  fewest nodes that give it room, whether the others are off or busy. It starts
  wherever there is room first.
- A job that is held, or waits for a time, a dependency or a limit, wakes
  nothing.

A node that is reserved for others is not woken for a job, and does not count as
room for it. A node is also woken for a finished script's results that are only on its disk.
*eros-wake*(1) says when a node is never woken.

Each method in *Wake* gets *WakeTimeout*. The wake has succeeded once slurmd has
registered and the GPU has passed its test. After a failure, the node is tried
again after *WakeRetry*. A node that boots late simply rejoins.

After *SleepAfter* without work, the node is drained and its agent runs
*SleepCommand*. That happens only if *erosd* woke the node, nobody is logged in
according to logind or utmp, its owner is not using it, and its results are
delivered. *scontrol update state=power_down* obeys the same rules.

# PLACEMENT

A job goes to the first node that holds its newest checkpoint and has room,
whatever that node's *Weight* in _slurm.conf_. Failing that, it goes to a node
that holds its inputs and has room, unless a node of a lower *Weight* has room
too. A variant of several nodes gets the holders first, and then the lightest
nodes.

A pending job's files have not been read yet. So *erosd* assumes that it has the
inputs of the last job with the same user, submit directory and *#EROS input*
paths. It remembers up to 8 nodes for each of the last 128 such sets of 16 MiB
or more. It learns of an eviction when the node next stages a job.

*erosd* steers a job by adding all other nodes to its *ExcNodeList*, between
double commas. Whatever stands outside those commas is the user's, and so is a
list that was set with *scontrol update*. *squeue -o %x* shows both parts as one
list. Steering begins as follows.

- A new job gets a start time 3 s ahead if both a holder and another node have
  room, or if it has *EROS_RESUME*. Within a second, *erosd* steers it and lifts
  that time. A job that is submitted meanwhile may start first.
- A requeued job is steered before it may start.
- A job that waits for a hold, a dependency or *--begin* is steered even to a
  busy holder, so that it follows the job that it depends on.

Steering ends when the holder fills up or leaves, or once the job has been free
to start for 4 s. It stays in place while *erosd* is down, when no *#EROS* job
can begin anyway.

An array's tasks are steered only after a requeue, so that they spread over all
nodes. A job that takes a range of nodes, as with *-N1-2*, is never steered.

# STORAGE

*erosd* keeps these in *StateDir*:

Inputs
	One copy of each stays while Slurm knows a job that has it, and for 7 days
	after the last such job began. Inputs that no job needs never take more room
	than they leave free. The oldest go first, and all go within a minute once
	another file lacks room.

A job's last two checkpoints
	They stay until the job completes with all delivered, or else for *KeepFor*
	after its end.

Results and logs that cannot be delivered
	They stay for *KeepFor*, here or on the node.

The history of attempts
	It stays for 400 days.

Jobs' traffic
	It stays for seven days, or 500,000 rows if that is less.

*erosd* reads an input again only if its inode, size or time of change is new.
It remembers about 500,000 files, also across a restart. That works on ext4, XFS
and Btrfs, for files that nobody has open for writing. Other files are digested
for each job, but still copied once.

A file's digest decides whether it is sent, so the digest comes first. From
32 MiB, inputs travel while they are still being copied to *StateDir*, and the
script starts once they are flushed. An output is copied to the submit directory
after it has arrived; from 8 MiB, by a reflink where the filesystem has them.

# DAMAGE

*erosd* moves what it finds damaged into _StateDir/private/damaged_, and goes
on. *eros-doctor*(1) warns until you empty that folder, so check the disk first.
In these names, _TIME_ is in seconds since 1970.

_state.db.TIME_, _state.db.TIME-wal_
	The database was corrupt, cut short or not ours. *erosd* has started a new
	one, from the spare record of each job's latest attempt in
	_private/attempts_. Running jobs go on, and the history is lost.

_state.db.TIME.missing_
	The database was gone, though jobs' files are stored. It is mended in the
	same way.

_traffic.db.TIME_
	The record of traffic was damaged, and *erosd* has started a new one.

A name of 64 digits
	A stored file no longer had this SHA-256. A checkpoint or an output is
	fetched again from a node. If no node holds it, the job uses the checkpoint
	before. An input is read again from the submit directory, as that is now.
	The job's log tells of an older checkpoint or a fresh input.

If all of _private_ is lost, running jobs are requeued, and go on from their last
commits on the nodes.

A stored file is checked whenever it is used, and the database at each start. If
*erosd* meets corruption later, it exits and systemd starts it again. A database
that is locked, on a full disk or from a later release is left where it is.

# SECURITY

Whoever holds the munge key can act as any user; see _admin.md_. These guards
keep ordinary users from the daemons' rights and from each other's files.

- Each request to *erosd* or an agent carries a fresh munge credential, which is
  bound to its method, path and body.
- Users' files are read and written with their own rights.
- The daemons listen on ports below 1024, which no user can take while they are
  down.
- They refuse a *StateDir*, *ScratchDir* or *RunDir* that a user could write to
  or replace.
- Each user has an inbox for logs on a node, where no other user can take a
  job's file name. *eros-files*(7) has the one exception.
- On a node where its user id is someone else's, an *#EROS* job's script does
  not start, and its files stay root's. Slurm runs plain jobs there regardless,
  so mend what *eros-doctor*(1) says about users.

Replies are signed too, except the empty reply to a heartbeat of a node without
orders or news. The agent does nothing on such a reply, and after 15 in a row it
asks for a signed one. A forger can therefore only keep orders from it, and
shows in its log after about a minute.

# THE SERVICE

The systemd units of *erosd* and *eros-agent*(8) restart a daemon that hangs.
Variables and options go in _/etc/default/erosd_ and _/etc/default/eros-agent_.

The units drop the rights that the daemons do not use, and *WakeCommand*,
*SleepCommand* and *GpuTest* inherit that. They cannot write to _/etc_ or the
system's programs, mount, set the clock, make namespaces, or gain rights through
a setuid program. For a command that needs more, write
*systemd-run --wait --pipe* _COMMAND_.

# LIMITS

These hold for *erosd*, and for an agent's socket and its *PeerPort*. A launcher
that is refused tries again.

- One address takes 8,192 connections, and closes each after 60 s idle. Of idle
  ones over which root has never spoken, it keeps 512 and closes the oldest.
- One user may have 512 requests under way, holding 64 MiB. More get status 503.
- A request's body may have 64 KiB from a user, and 4 MiB from root. A larger
  one gets status 400 before it is read.
- JSON may be nested 32 deep, in a request or a stored file.
- A size, count or time in a report or a stored attempt is cut to ±2⁵².
- A name or number in a route's path may have 79 bytes. A longer one gets status
  404.
- A client gives up on a reply of over 64 MiB.

Nothing else limits how often a user may call a route. These hold for jobs:

- A job may begin one attempt a second. More get status 503.
- *erosd* lists up to 16,384 commits, outputs and logs of one job, and drops
  further ones.
- A report shows a job's latest 1,000 attempts, and a timeline the latest 2,000.

Long reports take turns, and together hold *erosd*'s lock for at most half of
the time, so heartbeats pass between them.

# FILES

_/var/lib/eros_
	*StateDir*. The files below are in it.

_private/state.db_
	The database.

_private/traffic.db_
	Jobs' traffic. You may remove it while *erosd* is stopped.

_holders.json_
	Which nodes hold which inputs.

_disabled_
	Left by *eros-disable*(1). While it exists, *erosd* changes nothing in
	Slurm.

# BUGS

## When slurmctld dies

slurmctld saves its state every 5 s, and forgets what came later if it is
killed. *erosd* mends what it can:

- A job that had ended may be running again in Slurm's eyes. After 10 s *erosd*
  ends it, with the script's exit code.
- A requeue or a launch may be lost. A job that runs with no launcher is
  requeued after twice *BatchStartTimeout* plus *MessageTimeout*. That is 30 s
  by default, and doubles each time in a row. A job with *--no-requeue* fails
  instead, once its node runs nothing else.
- A job that had just been submitted is forgotten. If it had begun, its log says
  so, and its checkpoint is kept for *EROS_RESUME*.
- An array task that had just begun is started again, perhaps under another job
  id. It goes on from its checkpoint, or ends as before if its script had
  finished.

*srun* fails if slurmctld goes away under it. So a script that fails while
slurmctld is down, or within 30 s of its return, is requeued once. If only
slurmctld's answer is lost, *srun* asks again and waits behind its own step for
ever. *erosd* notices that and requeues the job, unless it has *--no-requeue*.

## Jobs that seem to have ended

A job that fails before its launcher is heard shows *FAILED* until *erosd*
requeues it, or *COMPLETED* if slurmstepd could not load a plugin. A job that
depends on it may take that for its end, and start too soon. An *afterok*
dependency that Slurm gives up meanwhile is renewed, unless it is on an array or
one of its tasks.

The same happens in Slurm 22.05 if a node is lost while Slurm sends it a job,
and is back within seconds. The node refuses that launch. Slurm then kills the
job wherever it runs by now, and logs _Killing non-startable batch_.

## Other

*srun* fails on a node that is cut off. So a script that fails while one of its
nodes is silent, or within 30 s of its return, is requeued, but not twice in a
row. A cut that is shorter than *LossTimeout* goes unnoticed, and a restart of
*erosd* forgets one.

Slurm keeps a drained node's reason, so an epilog that fails during one of our
drains goes unmarked.

A log or a submit directory on a filesystem that hangs holds up the threads that
write to it.

# SEE ALSO

*eros*(1), *eros.conf*(5), *eros-agent*(8), *eros-plugins*(8), *slurmctld*(8)

eros-agent(8) "slurm-eros"

# NAME

eros-agent - the node daemon of slurm-eros

# SYNOPSIS

*eros-agent* [*--node* _NAME_] [*--check*]

# DESCRIPTION

*eros-agent* runs as root beside slurmd. It tells *erosd*(8) that the node is
on, tests the GPU, takes the node out while its owner uses or has paused it,
carries jobs' files, holds copies of other nodes' work, and kills attempts that
have been given up. On a host that *eros.conf*(5) declares as a relay, it only
sends magic packets.

It stays in the foreground and logs to standard error. *erosd*(8) describes its
systemd unit. _power.md_, _cache.md_ and _traffic.md_ in the manual describe the
usual cases, and this page has the exact rules.

# OPTIONS

*--node* _NAME_
	The node's name in Slurm. The default is the short host name. Under
	systemd, write *EROS_AGENT_OPTIONS="--node NAME"* in
	_/etc/default/eros-agent_.

*--check*
	Only read _eros.conf_, and exit with 1 if it has a mistake, or if users
	could write to or replace *ScratchDir* or *RunDir*.

# SIGNALS

*SIGTERM*, *SIGINT*
	Announce a shutdown. The node's *#EROS* jobs checkpoint and are requeued,
	and one with *--no-requeue* fails. Plain jobs run on if the agent is back
	within *LossTimeout*, unless logind has announced the shutdown too.
	*systemctl stop* and *restart* send this.

*SIGHUP*
	Start anew in the same process, with the program and the _eros.conf_ that
	are now on disk. Jobs run on. If that file has a mistake or names other
	folders, it logs why and runs on as before. *systemctl reload eros-agent*
	sends this.

# STOPPING JOBS

A pause, the owner's use, the end of *LendHours*, a shutdown and a suspend clear
the node of every job, without waiting for the controller. A job that is
suspended or stopped is resumed first, so that it can save, and is not left
held. An idle interactive shell is hung up. A pause also ends whatever a
finished script has left running.

A fault of the GPU and a restart of the agent do not end plain jobs, and neither
does a disk that something else has filled.

The agent learns of a shutdown or a suspend through SIGTERM or logind's delay
lock. At a shutdown, jobs have *StopTimeout* to save. The agent then waits for a
copy to the peer or the controller only if that can finish within 10 s, judged
by its rate over two seconds.

Until *erosd* hears that a plain job was stopped, *spank/eros* keeps the job's
exit from Slurm, which shows it as running. The job shows as ended if that
plugin is missing, or if the agent stays away for a minute. It also does if its
script on another node ends for want of its tasks here. *erosd* then still
requeues a batch job, as long as Slurm knows it (*MinJobAge*).

When a job's batch host is lost, slurmstepd on its other nodes would spend about
20 s timing out against the dead *srun*. With *ResetConnections*, the agent
shuts down those sockets of that job's slurmstepd, for 30 s at most. This needs
Linux 5.6, and changes no route or firewall rule.

# THE OWNER'S USE

Each use in *YieldTo* stops the jobs and shows the node as *owner_busy*, until
*FreeAfter* has passed without it. Before the end of *LendHours*, jobs are
stopped with *StopTimeout* plus 5 s to spare. *erosd* remembers a node's hours,
its pause and the next change of its clocks, and goes by them while it is off.

## gpu

The agent looks at each card once a second, and twice a second beside a job. The
card is in use when programs outside Slurm do any of these:

- They take more memory beside a job, and leave less free than 128 MiB plus
  three times what they have taken since it came. One look is enough.
- They hold over *BusyMemory* for two looks.
- They load any of the card's engines by over *BusyLoad* for 5 s, or beside a
  job by 35% for two looks.
- They decode or encode any video for 5 s, unless *BusyLoad* is set.

A film that the CPU decodes may stay under every limit. *eros-status*(1) on the
node shows the figures. The controller learns only how much memory is taken.

Without *BusyLoad*, the limit is 25%, or 15 points above the desktop's idle load
if that is more. The desktop is the first of a user's programs to draw, and
those that start within 10 s of it. The agent learns their load, up to 50%, only
while the card rests. That means no job, no video, other programs within 10%,
and at most half of the card's top clock. A new login is learnt at once. After
that the figure follows the median of six hours of rest, and outlasts a reboot.

## memory

Under 10% and under 2 GiB of memory is available, and in 3 of 5 seconds the
owner's programs grow by 16 MiB or read 50 pages from disk. If memory runs short
again within an hour, the wait doubles, up to 16 times *FreeAfter*.

## cpu

The owner's programs keep a quarter of the CPUs busy for 60 of 80 s. It takes
more than 1.25 CPUs, and 4 are always enough.

## keyboard

A key, mouse or touchpad of the machine itself is used. The agent does not read
the events.

## Whose programs count

Every program counts as the owner's, except for jobs, Slurm's and our daemons,
system services such as updates, and programs at *nice -n 19* such as indexers.
What a job starts through Docker or ssh is outside Slurm, and counts as the
owner's.

# IDLE SUSPEND

From a job's start until 30 s after the last job, the agent keeps the machine
from suspending for idleness. Its helper *eros-desk* speaks to the desktop, as
the user of the active session on seat0, and also shows the notifications.

logind
	A lock on *idle* holds off *IdleAction* while the seat is idle, unless that
	action is *lock*.

GNOME, also at the login screen
	An inhibitor begins when the screen blanks, or after 14.5 idle minutes, and
	lasts until the next touch. So GNOME still suspends if it is set to do that
	earlier than both, and a screen that is set to blank after 15 minutes blanks
	late. This has been run against the daemons of GNOME 43.

KDE
	An inhibition of PowerDevil holds off the suspend alone. This has been run
	only against a stand-in.

# THE GPU'S TEST

The default *GpuTest* has each card compute 4 MiB, and checks them. The test
runs after each boot, resume and update of the driver, but not while the owner
has the card.

A card that fails, or that NVML loses, takes the node out. The test is then
tried every 10 s until it passes. A node is also out while NVML finds fewer
cards than _slurm.conf_ gives it. If another query of NVML fails, its figure
counts as 0.

The agent keeps NVML open, so stop the agent before you unload the whole driver.

slurmd gives up if a card's device file has not appeared within 20 s. The
package *slurm-eros-node* therefore has systemd restart it.

# PRIORITY

With *IdlePriority*, jobs come last for CPU, disk and memory, and the agent's
own hashing and copying give way too. A job gets its normal priority back while
it saves for an owner or a shutdown. An *#EROS* job also does when Slurm ends
it. Writes that a job leaves for the kernel to flush keep the normal priority.

While the owner's programs keep over two thirds of the CPUs busy, jobs are held
to 1% of the machine. The agent looks four times a second.

Under cgroup v2, the agent makes Slurm's scope idle. While jobs run it does the
same to _system.slice_, which holds that scope. When others use every CPU, the
slice's services get their weight back, and jobs are held to 1% then too.

Under cgroup v1, tasks join the idle group _eros-jobs_, unless
*jobacct_gather/cgroup* has placed them.

# THE DISK'S RESERVE

Jobs must leave *DiskReserve* free on the disk of *ScratchDir*. A margin of a
quarter more is kept for commits. As the free space falls, the agent acts:

Near the margin
	The cache shrinks to nothing, and inputs that would not fit are refused.

In the margin
	The node shows *disk_full* and takes no new job. The job that has filled the
	disk gets SIGTERM, and its log says why. An *#EROS* job loses one of its
	five tries, and a plain job is cancelled.

In the reserve
	That job is killed, and its newest large files are removed. Other jobs run
	on, and their commits wait.

Still in the reserve, as when the owner has filled the disk
	*#EROS* jobs are requeued, and lose no try.

A job's files are those in its scratch folder and its _~/.cache_, its user's new
ones in _/tmp_ and _/var/tmp_, and any that it holds open. Outside scratch, the
agent removes only those in the two temporary folders, and only if the user runs
nothing else on the node. What a plain job leaves at its end stays. Other
filesystems are not watched.

The agent looks up to 20 times a second, and sets no quota. One huge *fallocate*
can therefore take the reserve for a moment. If another job's script fails
because of that, it is run again.

# THE CACHE

The cache holds up to *CacheSize* and 400,000 files, and never takes more room
than it leaves free above the reserve. It evicts what was used longest ago,
except for a running job's environment or _~/.cache_. An interrupted job's last
checkpoint stays until it is evicted, also after the job has ended.

To empty the cache by hand, remove its files and folders while no job runs, and
reload the agent.

## Inputs

Of a folder that is too large, the files that fit are cached, in the order of
their paths. Inputs or a checkpoint that exceed the free space and the cache
together are refused before any is fetched. That counts as a failed launch.

Jobs take turns with one file: one fetches it, and the next then copies it. So a
job may wait for a download that the throttle has slowed for another job.

A file is copied to the job while it still arrives. Files of up to 256 KiB
travel up to 1,024 to a request, and are flushed 128 at a time. Inputs that are
not cached take a request each. The agent does not read an input again to learn
that the job left it alone.

## Environments and ~/.cache

When an environment changes on the controller, only the changed files cross. Its
files also stay in the cache singly, for other environments, but are the first
to be evicted.

An environment is copied like any other input if the cache has no room for it,
or if *ScratchDir* is not on ext4, XFS, Btrfs, F2FS or tmpfs. So are a job's
environments after its 64th.

A user's _~/.cache_ counts with the size that it had when a job last ended. It
is flushed when a job's scratch folder is cleared, and when the node shuts down
or suspends. After a pulled plug, the agent empties it if a file has changed
since the last flush, and logs that.

## Checkpoints

A checkpoint's pieces have about 384 KiB, and are recognised in any of its
files. Past 48 GiB, the rest of a file is always sent. Both ends store whole
files, each with a list of its pieces. A file that is put together from pieces
is checked against the digest of the whole, and sent in full if it differs.

## Safety

Only root can enter the cache. A job gets a cached file only if *erosd* has
opened one with the same SHA-256 with that job's rights. Users share the cache,
so one who already has a file can tell from the speed that someone else has used
it. The agent opens a job's copy as the job's user, and follows no symbolic link
below *ScratchDir*.

A cached file is checked against its digest whenever it is copied, and fetched
again if it differs. It is therefore never flushed, and a pulled plug costs only
a transfer. An environment is checked and flushed once, when it is put together.

# THE THROTTLE

With *AutoThrottle*, a direction is saturated once one of these has lasted half
a second:

- The interfaces carry 85% of *LinkRate*.
- Jobs use 85% of *RateLimit*.
- Round trips to *Controller* take 15 ms more than at best.

The agent times a TCP handshake five times a second while jobs move data, and
otherwise once a minute. A round trip cannot tell down from up, so both are
slowed, unless one carries under 40% of *LinkRate*.

The job that has moved most in the last half minute is slowed first. While the
line stays saturated, the next is slowed too, once it has moved half as much. A
job is let go after 5 s of using under a third of its allowance. The line is
given out ten times a second. Jobs that are not slowed stay within what
checkpoints leave of *RateLimit*.

Staging is slowed by waiting, with bursts of up to 512 KiB. A job's own sockets
are slowed by dropping their packets. That needs *CountSockets*, without which
they pass for the owner's. Packets that are dropped on their way down have
already used the line, so such a download gets well under its allowance. A
download that ignores loss, such as a UDP stream, cannot be slowed.

*eros-traffic*(1) says how the bytes are counted.

# LIMITS

The agent looks for the owner's load on up to 16 cards, each with up to 256
processes.

A process whose main thread has ended shows no environment. The agent can then
find its job only through its ancestors.

It holds up to 64 commits, outputs and logs of one attempt, of which 48 may be
copies from peers. It refuses a further one.

To add a mount point or hide the homes, a job's view may have to cover one of
the node's folders. A folder of over 10,000 entries is then not shown, and the
job's log says so. The launch fails if the job needs that folder.

*erosd*(8) has the limits on connections and requests.

# FILES

_/var/spool/eros_
	*ScratchDir*. A job's scratch folder stays until its results are delivered,
	or its next attempt has started its script.

_/var/spool/eros/held_
	Commits and outputs, the node's own and its peers', until their job no
	longer needs them.

_/var/spool/eros/cache_
	The cache.

_/var/spool/eros/traffic.json_
	Traffic records that *erosd* does not have yet.

_/run/eros_
	*RunDir*: the socket for *eros pause* and *eros checkpoint*.

# SEE ALSO

*eros*(1), *eros.conf*(5), *erosd*(8), *eros-plugins*(8), *slurmd*(8)

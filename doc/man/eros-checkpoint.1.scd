eros-checkpoint(1) "slurm-eros"

# NAME

eros-checkpoint - commit a job's checkpoint

# SYNOPSIS

*eros checkpoint* [*--wait*]

# DESCRIPTION

A job's checkpoint is the folder *$EROS_CHECKPOINT_DIR*, together with whatever
*#EROS checkpoint* names. Inside a job, this command commits the checkpoint as a
whole, so that the job's next attempt starts with it on whichever nodes it gets.

It returns once a copy is flushed to the node's disk, where it outlasts a pulled
plug. It needs no controller for that. The job may then write to the folders again,
while the copy travels to the controller and to a peer.

In the script, it commits every node's folders as one. In a task of *srun*(1), it
commits only that node's.

A job gets SIGTERM when it is to leave a node. It should then write its state, run
*eros checkpoint*, and exit within *StopTimeout*.

Many jobs need not run this command at all; see *AUTOMATIC COMMITS*.

# OPTIONS

*--wait*
	Return only once the controller has this checkpoint, or a later one.

# EXIT STATUS

1 if the commit failed. After a commit that fails or is cut short, the one before
it stands.

# WHAT COMES BACK

Files come back with their modes and times. Hard links come back as separate files,
and sparse files at their full size. Pipes and sockets are left out.

Symbolic links come back as links, even if they lead nowhere. In
*$EROS_CHECKPOINT_DIR* there are two exceptions. A link with a full path into that
folder leads into the next attempt's folder. A link to something else in the job's
scratch, which will be gone, is stored as what it leads to.

What *#EROS checkpoint* names comes back in its place, instead of any input there, so
what the job deleted stays deleted. It comes home at the job's end only if it is among
the outputs. Links in it always stay links. The directive cannot name a link to a
folder.

The next attempt gets the files of all nodes, merged, on every node. Where two nodes
have changed the same file, the batch host's wins, and the next attempt's log names it.

The last two checkpoints are kept. If a script fails within five minutes of resuming,
and has committed nothing, the job is requeued once with the checkpoint before.

# COPIES

Every commit is due at the controller. An upload runs to its end, and the commit that
is then the newest follows it. Only the changed pieces of a large file are sent.

A node's peer is another node that is on, with a measured link of 200 Mbit or more
between them. The link is measured when a job has run for two minutes, or sooner if a
commit takes over 3 s to get home.

The peer gets each commit, a finished script's outputs and the unsent end of the log.
It checks them with munge and digests, as the controller does. It carries them home if
their node leaves, and drops them when the job no longer needs them.

A node takes no copies while it is paused or busy, or if it has a *RateLimit*. It takes
none that would fill more than a quarter of its free space. Traffic between peers is
neither counted nor throttled.

In a job of several nodes, the agents ask each other to commit, through *PeerPort*. A
commit waits up to ten minutes for a node that is cut off.

# AUTOMATIC COMMITS

The agent commits the saves of a job that has *#EROS checkpoint*, and of a job that
never runs this command. Any other job keeps only what it commits itself. The agent knows
such a job from the start if its script has the command outside a comment, and otherwise
from its first commit.

A save is committed when it has settled, which takes all of these:

- A file has been written.
- No file is still open for writing.
- Nothing but logs has changed, on any of the job's nodes, for *SettleTime* (10 s). The
  time for which Slurm has suspended the job does not count.

If anything but a log changes while the save is being copied, the copy is thrown away. A
commit that fails is tried again, and the log says why.

The agent spends at most a twentieth of a core on watching, so it notices a change among
very many files later.

## Logs

Logs are part of each commit, but neither cause one nor delay one. A file is a log if:

- its name matches _\*.tfevents.\*_, _\*.log_ or _\*.wandb_; or
- it was closed, and has since only been appended to, as _metrics.csv_ is; or
- it has stayed open and grown only slowly, for at least *SettleTime* before another file
  was begun on any node.

Some programs keep their progress by appending. So as long as an attempt has written no save
file of over 64 KiB, logs of the second kind are committed every 30 *SettleTime*s, which is five
minutes.

## Frequent saves

A job may save so often that it is never quiet for *SettleTime*. The agent then takes its
longest pauses for those between two saves, and commits in one of them about every three
*SettleTime*s. This begins after three *SettleTime*s if the saves replace one another or go
to numbered folders, and otherwise after twelve.

## Progress files

A file of at most 64 KiB is a progress file once it has been rewritten three times in quick
succession while no other save went on. Its pauses do not count as pauses between saves. It
is committed by itself about every three *SettleTime*s.

The agent tries twice to copy a save between two changes of a progress file. At the third
try it ignores the progress file.

## At a stop

Once a job has been told to end, quiet proves nothing, since the signal may have killed it
between two files. The agent makes a last commit, before the job is requeued, only if all of
these hold:

. All the job's processes ended without SIGKILL, and none of its nodes was lost.
. The script did not crash, and has the exit code 0 or one above 128. The same holds for each
  program or srun that outlived it. For srun, 143 does not count, since Slurm kills whatever
  a dying task has started.
. The job began to write a file after the signal, or only logs have changed.
. Each file that was open at the signal, or written in the *SettleTime* before it, was then
  written again or removed. If the file was closed, one with other numbers in its name will
  do, as _step-20/model_ does for _step-10/model_.

Otherwise the job's log says which one failed, and the job goes on from its last settled save.

A save that answers the job's own *--signal* is kept if it settles before SIGTERM, if the
warned processes exit, or if the job is then requeued. The agent sees that signal only if it
comes before an interruption, or has *B:*.

A script may run *scontrol requeue* and exit with 0 before Slurm's signal arrives. It then
needs only the first two conditions, unless that signal ends a program that it left running.

## Limits

Half of a save may be committed if:

- the save pauses for longer than *SettleTime*, or than the time between two saves;
- its files are all small and are rewritten within *SettleTime*, and a progress file changes
  in its pauses;
- a signal handler exits with 0 halfway through it, or the script hides its failure; or
- its writer dies between two files, and the script carries on.

To be safe in those cases, write the save outside the checkpoint and rename it in, or run
*eros checkpoint*. These need the command too:

A program under torchrun saves at SIGTERM
	torchrun exits with 1, so that save is not kept.

The next save always begins before the last is copied to the node's disk
	Nothing is committed. After ten minutes the log says so.

A file such as a database stays open and is rewritten
	Nothing is committed while it is open. After ten minutes the log names it.

The job only appends to a file that it keeps open
	The file is committed only beside another save, or at a clean stop.

*ScratchDir* is on a filesystem without leases, such as NFS
	An open file counts as closed.

# SEE ALSO

*eros*(1), *eros-fetch*(1), *eros-job*(7), *eros.conf*(5), and _checkpoints.md_ in the manual.

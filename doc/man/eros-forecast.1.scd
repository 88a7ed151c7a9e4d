eros-forecast(1) "slurm-eros"

# NAME

eros-forecast - show when the nodes are usually on, and the chances of a variant

# SYNOPSIS

*eros forecast* [_OPTION_]... [_SCRIPT_]

# DESCRIPTION

Draws a week by hours for each node and for all together, learnt from the last
eight weeks. Wakes by *erosd*(8), and the time when it was down, are left out.
Each week is on its node's own clock.

Below stands the chance that enough nodes can take work within some time, given
those that are on now: for each variant of _SCRIPT_ or, without one, for each
number of nodes. LIKELY is when that chance reaches a half. A job with
*#EROS wait* holds out for a variant if this falls within its wait.

The chances count no wakes, so a job that has a node woken may start sooner. A
line below them names the missing nodes that can be woken.

In place of figures, a row may say:

*too little history*
	Fewer than 120 hours were seen. Or the nodes were seen to return fewer than 3
	times, and were missed for under a day.

*no forecast*
	Habits cannot help: a needed node is drained or faulty, a link is poor or
	unmeasured, or the constraint has a count such as _lab\*2_.

*never*
	The hardware does not allow the variant.

# OPTIONS

*--within* _TIME_
	Give the chance for this time, of at most 7 days. A time has its unit, as in
	_90m_, _2h_ or _2:00:00_.

*--nodes* _NAMES_
	Show only these nodes, separated by commas. Without it, the screen of more
	than five nodes has just their joint week.

*--svg* _FILE_
	Also draw the weeks as SVG, with a timeline of nodes and attempts.

*--since* _TIME_
	How far back the timeline goes. The default is _7d_.

*--json*
	Print the report as JSON.

# THE HISTORY

erosd records each node in one of these states:

*on*
	Its owner has it on, whether or not it runs a job or is drained.

*off*, *owner*
	It is off, asleep or silent; or it is paused, or in use by its owner. Both count
	as away. If the controller's own network fails, all nodes are recorded as off.

*hours*
	It is on, outside its *LendHours*. This counts as on where today's hours allow.

*woken*, *unfit*
	It is on because erosd woke it; or it has a faulty GPU or a full disk. These times
	are left out. So are those when erosd was down, or could not reach Slurm for over
	15 s.

A woken node stays *woken* until it goes off, even if its owner sits down at it. If a
node is woken every night, those hours are never seen. They then take the rate of the
other hours, and may look likelier than they are.

erosd writes each change at once, and the present state each minute. If it is killed, it
loses that last minute.

Root and a node's *Owners* can read its whole history. Other users get the last eight weeks,
with *owner* shown as *off*. *PrivateData=nodes* or *events* in *slurm.conf*(5) keeps all of it
to root, and *PrivateData=jobs* hides other users' attempts.

# METHOD

The last eight weeks are sampled each quarter of an hour, and all weigh alike. The nodes'
samples are first joined into one series: whether enough nodes were on.

The week's rate starts as one constant. It is refined by the hour of the day, then by weekday
or weekend, then by the hour of the week. Cross-validation sets how far each step goes, and
drops a step whose gain could be luck.

A chance is that of a Markov chain reaching "enough" from the present state, which is either
one node short or more. Where all nodes are needed, it also matters which one is away. The
chain's hourly rates are learnt as the week is, and are scaled by how long the absence has
lasted.

The past is read as if today's *LendHours* had always held. Nothing is expected outside them, or
before a timed pause ends. A node that is on, and waits only for such a moment, is expected then,
as far as it has stayed on at such times. That needs no history.

Each node's habits are learnt on its own wall clock, so they hold across daylight saving. Its
agent reports that clock and its next change. Several nodes together go by the first one's clock.

Where a variant can run in several partitions, or groups of linked nodes, the likeliest of the
first four counts.

For pending jobs with *#EROS wait*, erosd makes the same forecast each minute, and whenever a node
comes or goes. So sbatch computes nothing.

# JSON

Times are seconds since 1970.

*version*, *now*
	The format, now 1, and the time of the report.

*within*
	The spans, in seconds, for which chances are given.

*goals*
	One for each row. Each has *variant* or *nodes*, and a *state*: now, later,
	too_little_history, no_forecast or never. A variant that cannot run now has a *reason*. The
	state later comes with *chances*, and with *likely_in* if that is within a week.

*weeks*
	Each has *nodes*, *utc_offset* and *hours_seen*. With enough history it has 168 *chances*, from
	Monday 00:00.

*terms*
	One for each node with hours or a timed pause: *node*, *lend_hours*, and perhaps *paused_until*.

*wakeable*
	The nodes that cannot take work now, and have *Wake* in *eros.conf*(5).

*timeline*
	It has *since*, *until*, *nodes* and *attempts*. A node has a *name* and *spans*, each with
	*since*, *until*, *state* and *utc_offset*. An attempt is as in *eros-job*(7), with a *job_id*.

# LIMITS

- The history holds 400 days, and 20,000 spans for each node. The oldest are dropped daily.
- The timeline has the latest 2,000 attempts. The picture shows a reason's bytes outside ASCII as *?*.
- Jobs can hold out for 64 different sets of nodes at once. Further jobs do not hold out.

# ENVIRONMENT

*EROS_VARIANTS*
	Keeps only the named variants, as it does for *sbatch*(1).

*TZ*
	The time zone of the timeline.

# EXIT STATUS

0 on success, also with too little history; 1 if the script is wrong or *erosd*
does not answer; 2 for a wrong option.

# SEE ALSO

*eros*(1), *eros-plan*(1), and _forecast.md_ in the manual.

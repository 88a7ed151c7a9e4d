eros-forecast(1)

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

The chances count no wakes, so a job that has a node woken may start sooner.
With fewer than 120 hours seen it says so, and gives no figures.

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

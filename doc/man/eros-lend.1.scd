eros-lend(1) "slurm-eros"

# NAME

eros-lend - show or set the terms on which this machine is lent

# SYNOPSIS

*eros lend* [*--hours* _HOURS_] [*--yield-to* _USES_] [*--reset*]

# DESCRIPTION

Run on a node, it shows when jobs may run there, day by day, and which of your
own uses send them away. What you set replaces *LendHours* and *YieldTo* in
*eros.conf*(5). It needs neither sudo nor the controller, and outlasts a reboot.

# OPTIONS

*--hours* _HOURS_
	When jobs may run, by this machine's clock. They have saved and gone by
	the time that the hours end.

*--yield-to* _USES_
	Any of *gpu*, *memory*, *cpu* and *keyboard*, or *none*. The list
	replaces the one before. *keyboard* includes the mouse, and nothing
	that you type is read.

*--reset*
	Go back to the terms in *eros.conf*.

# HOURS

```
eros lend --hours 18:00-08:00
eros lend --hours 6pm-8am
eros lend --hours 'Mon-Fri 18-8, Sat-Sun'
eros lend --hours 'Fri 18:00 - Mon 08:00'
eros lend --hours weekends
eros lend --hours always
eros lend --hours never
```

A night belongs to the day on which it starts. If a whole day is followed by a
day with night hours, it lasts until the morning. So in the third example,
Sunday lasts until Monday 08:00.

What could be read in two ways, such as *9-5* or *Mon-Fri, 18-8*, is refused.
There may be up to 16 spans, in 191 bytes.

# WHO MAY

If the node's section of *eros.conf* has *Owners*, only they and root may set
the terms. A job may never change them.

Without *Owners*, anyone on the machine may tighten the terms. Only root may
loosen what another person or *eros.conf* has set. To drop *gpu*, *memory* or
*cpu* from the default, you must be logged in at the machine's own screen. If
*eros.conf* changes later, the machine is lent only as far as both allow. Up
to 16 people may each have set the hours, or the uses.

# SEE ALSO

*eros-pause*(1), *eros.conf*(5), *eros*(1)

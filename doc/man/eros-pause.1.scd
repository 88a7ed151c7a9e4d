eros-pause(1) "slurm-eros"

# NAME

eros-pause - take this machine back from the cluster

# SYNOPSIS

*eros pause* [*--after-job*] [_DURATION_ | *--until* _TIME_]

# DESCRIPTION

Run on a node, it keeps jobs off the machine until *eros resume*, or for a time
such as *45m* or *2h*; a bare number is seconds. It needs neither sudo nor the
controller, and outlasts a reboot.

It returns once all jobs here have saved their work and ended. They are killed
after *StopTimeout*. Batch jobs go on elsewhere or later, and interactive ones
are cancelled.

If the node's section of *eros.conf*(5) has *Owners*, only they and root may
pause it. Otherwise each person has a pause of their own, up to 16, and the
machine is paused until the last has ended.

# OPTIONS

*--until* _TIME_
	The next such time, by your clock: *18:00*, *6pm*, *tomorrow 9:00*,
	*Monday*, *Jan 5* or *2030-01-05*. A day without a time means its start. It
	may be up to 9 years ahead.

*--after-job*
	Start no new jobs, and let the running ones finish. The command returns
	at once, and a _DURATION_ counts from their end. A job without *#EROS*
	lines is waited for only while it has a script or a step on this machine.

# EXIT STATUS

1 also if the pause is set but a process has outlived SIGKILL.

# SEE ALSO

*eros-resume*(1), *eros-lend*(1), *eros*(1)

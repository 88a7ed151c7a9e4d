eros-notify(1) "slurm-eros"

# NAME

eros-notify - choose whether your desktop tells you of jobs

# SYNOPSIS

*eros notify* [*on*|*off*]

# DESCRIPTION

When a job starts on a node, whoever sits at it gets a desktop notification.
*eros notify off* ends that for you alone. Without an argument, it shows your
choice.

Jobs with one user and one name, such as an array's tasks, are announced once,
and again only after 10 minutes without any. At most four notifications come in
an hour.

# FILES

_~/.config/eros/no-notifications_
	Exists while they are off.

# SEE ALSO

*eros-pause*(1), *eros-status*(1), *eros*(1)

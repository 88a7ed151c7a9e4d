eros-plan(1) "slurm-eros"

# NAME

eros-plan - show which variant of a job would run, and which files would travel

# SYNOPSIS

*eros plan* [*--json*] [_SCRIPT_]

# DESCRIPTION

Checks the script's *#EROS* lines and the _.eros_ that applies in the current
folder, or without a script that file alone. It shows which variant would run
now and with each number of nodes on. It then counts the files and bytes of
each input, less what is excluded, and names an input that is missing.

It submits nothing, and cannot know the options that you will give to
*sbatch*(1). It reports a mistake with its file and line.

# OPTIONS

*--json*
	Report as JSON.

# ENVIRONMENT

*EROS_VARIANTS*
	The variants to choose from, with commas between, as for *sbatch*(1).

# EXIT STATUS

1 if a line is wrong, or the job could never run. A missing input is no failure,
since an earlier job may yet make it.

# SEE ALSO

*eros*(1), *eros-init*(1), *eros-why*(1), *eros-job*(7)

eros-plan(1) "slurm-eros"

# NAME

eros-plan - show which variant of a job script would run

# SYNOPSIS

*eros plan* [*--json*] _SCRIPT_

# DESCRIPTION

Checks the script's *#EROS* lines, and shows which variant would run now and
with each number of nodes on. It submits nothing. A mistake in the script is
reported with its line.

# OPTIONS

*--json*
	Report as JSON.

# ENVIRONMENT

*EROS_VARIANTS*
	The variants to choose from, with commas between, as for *sbatch*(1).

# SEE ALSO

*eros*(1), *eros-why*(1)

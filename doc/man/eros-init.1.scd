eros-init(1) "slurm-eros"

# NAME

eros-init - write a project's first .eros

# SYNOPSIS

*eros init*

# DESCRIPTION

Writes _.eros_ in the current folder. Whatever is then submitted in or below it
with *sbatch*(1) takes the folder along, and its results come back.

The file has *input .*, and an *exclude* line for _.git_ and the like if they
are there. Its comments suggest further lines. Edit it, and check it with
*eros-plan*(1).

# EXIT STATUS

1 if there is a _.eros_ already, which is left as it is, or if the folder is
your home or holds it.

# SEE ALSO

*eros*(1), *eros-plan*(1), *eros-job*(7), and _jobs.md_ in the manual.

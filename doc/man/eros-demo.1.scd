eros-demo(1) "slurm-eros"

# NAME

eros-demo - train a model on a private cluster as its nodes come and go

# SYNOPSIS

*eros-demo* [*--hypotheses*] [_DIR_]

# DESCRIPTION

Starts an *eros-sandbox*(1) and submits one unchanged job script with two, one
and no nodes on. That script, _complex-train.sbatch_, learns from WordNet's
mammals, and the demo ends with the model's answers. The data, logs and models
are left in _DIR_, by default _eros-demo_.

It needs root and Debian's package *wordnet-base*, and no GPU.

# OPTIONS

*--hypotheses*
	Train and query the graph and the text branch instead. This downloads a
	language model of 270 MB.

# SEE ALSO

*eros-sandbox*(1), *eros-kg*(1)

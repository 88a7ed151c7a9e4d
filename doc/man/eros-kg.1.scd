eros-kg(1) "slurm-eros"

# NAME

eros-kg - learn from a knowledge graph, and predict the relations that it lacks

# SYNOPSIS

*eros-kg* _COMMAND_ [_OPTION_]...

# DESCRIPTION

The workloads of slurm-eros. They run on an NVIDIA GPU or on the CPU, and know
nothing of Slurm. *eros-kg* _COMMAND_ *--help* lists a command's options with
their defaults.

# COMMANDS

*complex train*, *eval*, *predict*, *best*
	Train ComplEx embeddings; measure them on held-out triples and pairs;
	complete a triple or answer pair queries; name the best of several
	models.

*graph train*, *eval*, *predict*
	Learn with a temporal GraphSAGE which relations a pair will come to have;
	measure it beside counting baselines; answer pair queries.

*text train*, *eval*, *predict*
	Fine-tune a Llama, Mistral, Qwen2.5, Qwen3 or SmolLM model on entity
	texts with LoRA; measure the
	graph, text and fused scores; answer pair queries.

*discover*
	Rank new hypotheses for an entity or the whole graph, or score given
	triples, each with its chance and the paths that support it.

*split graph*, *train*, *eval*, *predict*, *discover*
	Serve the graph branch to another node; run a *text* command with the
	graph branch there. *eros-split*(1) starts both sides.

*selftest*
	Check every operation against a float64 reference. With *--libraries*, only
	say what a run on a GPU would lack.

Every *predict* skips the facts of the model's data, or marks them if facts
recur; *--known* _skip_|_mark_ chooses. With *--entity-text*, an entity can be
asked for by name.

# DATA

*--data* is a table or N-Triples, or a folder of splits. A table whose columns
are in doubt is refused, until *--columns* _subject=A,relation=B,object=C_ names
them by heading or number; _time_, _subject\_domain_ and _object\_domain_ may be
named too. *--valid-from* and *--test-from* choose the cut-offs, and
*--train-on-all* holds nothing out. Later commands read the data as training did.

# EXIT STATUS

0 on success, 1 on a failure, 2 for a mistake on the command line, and 143 when
SIGTERM has stopped it.

# FILES

_share/slurm-eros/jobscripts_, under the prefix, has a job script for each
workload.

# SEE ALSO

*eros*(1), and _workloads.md_, _discover.md_, _graph.md_ and _text.md_ in the manual.

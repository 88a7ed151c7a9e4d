eros-kg(1) "slurm-eros"

# NAME

eros-kg - learn from a knowledge graph, and predict the relations that it lacks

# SYNOPSIS

*eros-kg* _COMMAND_ [_OPTION_]...

# DESCRIPTION

The workloads of slurm-eros. They run on an NVIDIA GPU or on the CPU, and know
nothing of Slurm. *eros-kg* _COMMAND_ *--help* lists a command's options with
their defaults, and a number outside an option's range is refused with the range.
Results go to standard output, and progress with the time left to standard
error. *eros-kg-files*(5) describes what is read and written.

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
	texts with LoRA; measure the graph, text and fused scores; answer pair
	queries.

*discover*
	Rank new hypotheses for an entity or the whole graph, or score given
	triples, each with its chance and the paths that support it.

*split train*, *eval*, *predict*, *discover*
	Lead the *text* command of that name, or *discover*, on several nodes.
	*eros-split*(1) starts them all in a job.

*split worker* *--listen* _HOST_:_PORT_ [*--graph* _DIR_] *--* _COMMAND_ [_OPTION_]...
	Take a share of the work of a leader that names this address in
	*--workers*. The command and options are the leader's. Its own *--peer-wait*
	and *--peer-timeout* go before the *--*.

*split graph*
	Serve only the graph branch, to a leader that has the same *--graph-at*.

*selftest*
	Check every operation against a float64 reference. *--quick* uses small
	shapes only, and serves as a check of a card's health. *--libraries* opens no
	card, and only names what a run on one would lack: a build with CUDA,
	cuBLAS, or a driver as new as that CUDA.

Every *predict* skips the facts of the model's data, or marks them if facts
recur. *--known* _skip_|_mark_ chooses, and *--data* gives other facts than those of
training.

# DEVICES

*--device* _auto_|_cuda_|_cpu_
	_cuda_ is the first card that *CUDA\_VISIBLE\_DEVICES* allows. _auto_ looks for a
	card on the PCI bus, so a missing driver, or a build without CUDA, is an error
	on a machine that has one. The driver and cuBLAS are loaded only when a card is
	opened, so one binary starts on any host.

*--threads* _N_
	At most 64. The default is *OMP\_NUM\_THREADS*, else the CPUs in the affinity
	mask.

On the CPU, vectors are as wide as the processor has. Matrix products are our own
with AVX2 or AVX-512, and else OpenBLAS's. Setting *OPENBLAS\_CORETYPE* also chooses
OpenBLAS for FP32. *--precision* _bf16_ needs a processor with AVX-512 BF16, such as
AMD's from Zen 4 on, and changes nothing on another.

# CHECKPOINTS

*--checkpoint-dir* _DIR_
	Resume from _DIR_ if it holds a checkpoint. On SIGTERM, save one and exit.

*--checkpoint-every* _SECONDS_
	Also save on this timer (300).

*--checkpoint-command* _COMMAND_
	Run it in a shell after each checkpoint is whole, and wait for it. If it
	fails, the run ends with status 1, also after SIGTERM. A command that SIGTERM
	itself ends is run once more.

On the CPU, an interrupted run ends with the same bytes as an undisturbed one,
given the same *--threads* and kind of processor. With another thread count, sums
are rounded differently. On a card, atomic additions make any two runs differ by
rounding.

# COMPLEX

Weights start as normal values of scale 0.001. *--steps* _N_ ends training after _N_
steps, if *--epochs* has not ended it before. *--rank* goes up to 8,192, and
*--batch* and *--negatives* to 1,048,576. Training that the free memory cannot hold
is refused before it begins.

*--negatives* are drawn uniformly, and weighted for all that they stand for. With
them, or on a device without BF16, products are FP32. Otherwise *--precision* is
_bf16_ by default on a card, and _fp32_ on the CPU. Sums, the model, *eval* and
*predict* stay FP32 at either precision, and each resumes the other's checkpoint.

Ranks are filtered by all three splits. A split of more than *--eval-limit* triples
(50,000) is measured on a fixed sample. The probability that *predict* shows is the
softmax over all candidates that are not skipped.

A pair's relations are scored by the mean of their two directions, plus the
logarithm of each one's frequency times a weight. The validation pairs choose that
weight, from 0 to 6; after *--train-on-all* it is 1.

# THE GRAPH BRANCH

*--width* _N_
	The size of every vector, a multiple of 32 (64; up to 1,024).

*--slices* _N_
	Stretches of whole times that the past is cut into (4; up to 16).

*--fan-out* _N_
	Edges sampled for an entity in a slice (8; up to 1,024). Sampling uses up to
	eight of *--threads*.

*--epochs* _N_
	Each draws a pair for each training triple. The default is 4, but a small
	graph gets enough for 256,000 pairs, up to 50. With times it overfits sooner,
	and gets enough for 64,000, up to 16.

*--batch* _N_
	Pairs in a step (256; up to 4,096).

*--lr*, *--entity-lr* _RATE_
	The highest rates, of AdamW for the network and of Adagrad for the entities
	(0.003, 0.01). They rise for a twentieth of the steps, then fall to 0.

*--decay* _RATE_
	AdamW's weight decay (0.1).

*--dropout* _SHARE_
	The share of entities that a step treats as never met (0.7).

*--counts-share* _SHARE_
	How much of an answer comes from the _share\_product_ baseline (0.25).

*--rare-weight* _W_
	A relation's probability is multiplied by 1 + _W_ / (f + 0.1), where f is its
	frequency over the mean one (0.2; up to 100). Where facts recur, _W_ grows by
	√(1 + n/4) for a pair that has had n edges. With this and *--counts-share*
	at 0, the scores are the network's log-probabilities.

A training step takes its pairs from a stretch about as long as the validation
split. Without times, both directions of an edge are hidden together if validation
never has the way back of a training edge. If the splits overlap in time, times are
set aside with a warning.

A busy entity or pair costs no more than others. Evidence counts its latest 256
edges, the baseline in an answer its latest 16,384, and a pair's targets come from
its first 1,024 in the stretch.

A batch may have 2³⁰ edges in its worst case, which is every entity that it could
reach with a full sample in every slice. Its logits and targets take 8 bytes for
each pair and relation. Training that would pass that limit, or the host's free
memory, is refused at once.

## Measures

A split of more than *--eval-limit* pairs (50,000) is measured on a fixed sample, in
4 bytes for each pair and relation. Without times, rows that the splits repeat count
as recurring.

Hakken cuts a sigmoid at 0.5. Our probabilities add up to 1, so each scorer gets the
_threshold_ that does best on validation. A relation that never occurs counts as 0 in
_threshold\_macro\_f1_. Past 2,048 relations, _pair\_rules_ has no rules.

# THE TEXT BRANCH

The prompt is _Pair:_, the subject's text and a full stop, the graph's two tokens, and
the object's text and a full stop. The head reads the mean of the hidden states at the
two stops, so after its attention the last layer computes only those rows. Training
minimises cross-entropy over relations with Adam.

Reading a subject once changes an answer only by rounding. With over 1,024 relations,
*predict* brings fewer than 4,096 queries together. Answers and checkpoints keep the
file's order, so after a stop some queries are scored again.

*--bits* _4_ quantises in blocks of 64, and one matrix at a time is expanded. No
attention matrix is ever stored, and activations beyond 768 MiB are computed again
going back. *--fp8* has a scale for each token and each row of a matrix; *eval* and
*predict* take it too.

# DISCOVERY

*--top* goes up to 100,000, and a run to 10 million hypotheses. Given pairs and triples
come best first. The page draws the paths of the first 5,000. *--columns* names the
columns of *--edges* and *--triples*.

In the whole graph a subject gets proposals in proportion to its partners, so the time
grows with the edges. The perceptron learns from up to 40 cut-offs inside the training
split. The model reads ten pairs for each hypothesis that is asked for, and at least 256
for an entity or 3,000 for the graph. After *--train-on-all* the chances are fitted on the
last tenth of training, with counts in place of the model, which has seen it.

The chances of a subject that is answered from its text are those of being a fact. They
are calibrated by answering known entities in the same way.

A model without _discover.json_ has it fitted on each run, until *--store* keeps it. A
model of release 0.1.0 also needs its *--data*: ComplEx always, and a graph model for the
names of its domains. Other data than that of training is refused.

## Evidence

A path's kind is its relations with their directions. Up to 300 random walks of that kind
sample the other pairs that it joins, in the whole known graph and regardless of time. If k
of n have the hypothesis's relation, the path weighs k / (n + 10). For each entity on the
way that is multiplied by its partners to the power of -0.4, so that a hub counts for less.
The three heaviest are kept that differ in both kind and route. *--json* gives their
weights, and each step as a triple.

The search starts from the end with fewer partners. It tries 8,192 of them for two steps
and the 64 quietest for three, and weighs at most 256 paths.

# SEVERAL NODES

A leader takes up to 255 *--workers*. It cuts the pairs into passes as one process
does, and sends each pass with the graph branch's vectors. The logits come back. A
worker holds from 3 to 32 passes, as many as hide the round trip. When no other pass
is left, the leader reads those that a worker still holds, and the first answer counts.

*split train* with *--workers* deals the steps out to at most 10 nodes, in rounds. A round
is just long enough to hide the exchange of gradients: at most 32 steps of the fastest
node, and short enough for a run to have 16 rounds. *--exchange-every* _N_, given to every
node, fixes it at _N_ steps a node, and the same nodes then give the same adapter each
time. The leader waits 5 s for workers to load, and then trains alone until all have
or *--peer-wait* has passed; with *--exchange-every* it waits that long. _parallel_ in
_metrics.json_ has each node's steps, and its seconds for a step and an exchange.

A worker is admitted if its base model, text model, texts, kind of device and options
for the arithmetic equal the leader's. Another model of card or processor, or another
*--threads*, is admitted, and may round the last digits differently. To answer queries a
worker needs its own *--graph* only if the leader gives it the graph branch.

Nodes wait *--peer-wait* (300 s) for each other to start. One is lost when it closes the
connection or is silent for *--peer-timeout* (10 s). A thread sends heartbeats, so a long
computation is no silence. A worker ends with its leader, and a lost one is not called again.

Each side proves with munge that the same user runs it. Anyone else is logged and turned
away; a caller that says nothing holds up the next for *--peer-timeout*. What follows is
neither encrypted nor signed. The link is Multipath TCP where the kernel has it, and then
outlives the loss of one path.

A message may have 4 KiB before the proof and 64 MiB after it, so a pair's vector and
logits may have 131,072 numbers. A node may send 64 messages ahead.

# EXIT STATUS

0 on success, 1 on a failure, 2 for a mistake on the command line, and 143 when
SIGTERM has stopped it.

# FILES

_share/slurm-eros/jobscripts_, under the prefix, has a job script for each
workload.

# SEE ALSO

*eros*(1), *eros-kg-files*(5), *eros-split*(1), and _workloads.md_, _discover.md_, _graph.md_ and _text.md_ in the manual.

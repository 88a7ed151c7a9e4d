eros-kg-files(5) "slurm-eros"

# NAME

eros-kg-files - the tables and models that eros-kg reads and writes

# TRIPLES

*--data* is one file, a folder that holds only _edges.tsv_, or a folder with
_train_, _valid_ (or _dev_) and _test_ files. Each is a _.txt_, _.tsv_ or _.csv_
table, or _.nt_ N-Triples, gzipped or not.

## Columns

Without a header, a row holds subject, relation, object and an optional time.
With a header, the columns are found by these headings, in any letter case and
with any spaces, hyphens or underscores:

*subject*
	subject, subject\_id, head, head\_id, head\_entity, source\_id, src, entity1,
	source, from, s, h

*relation*
	relation, relation\_type, relation\_id, relationship, predicate, rel, edge,
	type, label, r, p

*object*
	object, object\_id, tail, tail\_id, tail\_entity, target\_id, dst, entity2,
	target, to, o, t

*time*
	time, timestamp, date, day, year

*subject\_domain*, *object\_domain*
	Only these two headings.

*--columns* _ROLE=COLUMN,..._ names them by heading or by number, and then only
those are read. With numbers, add _header=yes_ if the first row was taken for a
triple, or _header=no_ for the reverse.

A file needs *--columns*, and is refused without it, in these cases:

- Two headings fit one role, or there is no known header and over four columns.
- A role's heading is a word that tables also use for other things, and the file
  has a column of unknown use. For _edge_, _type_ and _label_, any such column
  counts. For _source_, _target_, _from_, _to_ and single letters, only one that
  stands before the last of the triple's three.
- An unnamed fourth column holds only 1, 0 or -1, which may mean true and false.
- The file is OpenKE's, in which the relation comes last.

## Cells

Files are UTF-8, separated by tabs, commas, semicolons, bars or spaces. A cell
that holds the separator needs quotes. A quoted tab or line break becomes a
space, except in a file with tabs, where it is refused.

Empty rows, a repeated header, pandas' unnamed index and _# comments_ above the
data are skipped. So is a title above a known header. Any other title needs a _#_
and a space before it.

Labels lose the spaces around them, no-break and full-width ones too. They are
put in Unicode's composed form (NFC), so _é_ or _서울_ is one label however it was
stored. Otherwise they are compared exactly: _E1_ is not _e1_, though the log
warns of that.

A time is a whole number, or a date such as _2024-03-02_, _2 March 2024_ or
_2024년 3월 2일_. A time of day is dropped, and _2024-03_ is that month's first day.
_02/03/2024_ is refused, since it can be read two ways. So is a row whose time is
empty or _NA_, unless *--skip-undated* skips and counts those.

## N-Triples

RDF 1.1's N-Triples is known by _.nt_ or by its first statement. A label is an
IRI without its angle brackets, or a blank node's name, which means one node in
all of a folder's files. Statements whose object is a literal are skipped and
counted. A NUL byte is refused, even in a literal.

## Splits

With times, validation and test each get the latest whole times that hold a
tenth of the triples. Without, repeated triples are dropped first.

*eval*, *predict* and *text train --graph* read and split the data as training
did, unless told otherwise. *eval* refuses a random split of a file that has
changed, and a cut-off inside the training triples. A later *--valid-from*
measures any model on newer triples.

After *--train-on-all*, *eval* and *best* refuse the model, and the text and graph
branches count equally.

# TEXTS AND QUERIES

*--entity-text* and *--relation-text* take rows of label and text, Hakken's nodes
file, or rows of name and label in a file whose name has _2id._ in it. Under a
header, the columns are found by these headings:

*label*
	label, id, entity, relation or node; one of the last three with \_id; or any
	heading that ends in index or idx

*text*
	text; name, entity\_name, relation\_name, node\_name; description, definition,
	gloss

Answers prefer a name, and the language model a description. *--entity-columns*
and *--relation-columns* take _label=A,text=B_.

An empty cell means no text. A label's first text counts, and unknown labels are
passed over.

*--queries* takes rows of subject and object, and *--query-columns* takes
_subject=A,object=B_.

A word in an option or a query is looked up as a label, then as an exact name,
then as a name in any letter case and with spaces, hyphens or underscores between
its words. A name that fits several entities is answered with their labels. In a
file, such a name or an unknown label is listed in the log, up to 1,000 of them,
and its rows are skipped. The other queries keep their numbers.

# LIMITS OF TABLES

- A row, or a line of N-Triples: 1 MiB and 256 columns.
- *--columns* and its like: 512 bytes.
- Combining marks on a character: 256.
- A gzipped file: 200 times its size, once past 16 MiB. A pipe is not measured.
- Triples: 1,000 million, of 16 bytes each in memory.
- Labels of a kind, and queries: 100 million each.
- A time: ±2,147,483,647.

# A LANGUAGE MODEL

*--base* is a folder with _config.json_, _tokenizer.json_, and _model.safetensors_ or
else its shards with their index. Anything but the following is refused by name.

Architecture
	_llama_ (also SmolLM2), _mistral_, _qwen2_ (also Qwen2.5), _qwen3_ and _smollm3_,
	with grouped keys and sliding windows. Only _qwen2_ may have biases.

Rotary scaling
	None, _linear_ or _llama3_. YaRN is for long texts: remove it from
	_config.json_ if you added it.

Weights
	F32, F16 or BF16, not already quantised.

Tokenizer
	BPE, byte-level or with byte fallback. Special tokens in an entity's text
	stay text.

Size
	Up to 256 layers, a width of 16,384 (60,000 inside a layer), 256 heads of
	128, a vocabulary of 1,048,576, and 16,384 tokens in a pass.

Files
	Up to 1,024 shards. _config.json_, _adapter\_config.json_ and the index may
	have 1 MiB each.

_tokenizer.json_
	Up to 64 MiB, 1 GiB once parsed (about 5 million values), 59 rules, and
	1,024 bytes in an added token. For each byte of a text, the rules together
	may pass on 256 bytes. A pattern may take 100 steps from each place where it
	is tried, in 64 MiB.

# A TRAINED MODEL

*train* replaces a model of its own kind in *--out*, and refuses a folder with any
other weights. Every model has these files:

_entities.txt_, _relations.txt_
	One label a line, in row order. Each may have 8 GiB.

_graph.safetensors_
	I32 _triples_ (subject, relation, object, time), _split\_ends_, _domains_, and
	_recurred_, which is 1 if facts recur by times that were set aside.

_metrics.json_
	_valid_ and _test_ with the measures; _train\_seconds_, without loading,
	checkpoints and evaluation; _device_, _settings_ and _epoch\_losses_. It is
	written last, and may have 4 MiB.

A safetensors file is refused unless its tensors fill it exactly, as the format
requires. Its header may have 4 MiB.

## ComplEx

_model.safetensors_
	F32 _entity_ [E, 2·rank] and _relation_ [2R, 2·rank]: the real half, then the
	imaginary. Row R + r is the reciprocal of r.

_prior.safetensors_
	I32 _counts_ of the relations, _weight\_percent_ and _version_. Without it,
	frequency plays no part in a pair's scores.

Its measures are _mrr_, _hits\_at\_1_, _hits\_at\_3_, _hits\_at\_10_, _triples_,
_seen\_in\_training_, _unseen\_mrr_ and those of pairs. _metrics.json_ also has the
_precision_ used.

## The graph branch

_model.safetensors_
	F32 _entity_ [E + 1, width], and the network's matrices. The last row is for
	entities that training never met.

_discover.json_
	What *discover* has fitted, in up to 256 MiB. A ComplEx model gets one from
	*discover --store*.

Its measures come with _pairs_ and _baselines_.

## The text branch

_adapter\_model.safetensors_, _adapter\_config.json_
	The adapters, in PEFT's format.

_model.safetensors_
	The head, the projection and the mixing weights.

Its measures are given for _graph_, _text_ and _fused_.

*eval* and *predict* refuse another graph model or base model than the one trained
with. A base model is known by its shape, its tokenizer and the first 4 KiB of
every tensor.

Models and checkpoints have format version 2. Those of version 1 keep their own
prompt, with the graph's tokens before the subject. If they have a graph branch,
they therefore read the subject again for every pair.

# CHECKPOINTS

A checkpoint is one versioned file. It replaces the last by rename, so a kill
leaves the old one whole. It holds the weights, the optimiser's state and the
step. Random numbers are a function of the seed and the step, so the generator
needs no state of its own.

For pair queries the checkpoint holds the table so far, and any model continues
any other's. A model that has changed since it wrote to the checkpoint refuses
it. For *discover*, the models must have been trained on the same data.

# SEE ALSO

*eros-kg*(1)

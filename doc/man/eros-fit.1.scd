eros-fit(1) "slurm-eros"

# NAME

eros-fit - compute whether a language model fits one card, or how to split it

# SYNOPSIS

*eros fit* [_OPTION_]... _CONFIG_

# DESCRIPTION

Gives memory per card and a roofline time for one card, a pipeline and tensor
parallelism, and advises one of them. What fits one card is never split.
_CONFIG_ is a Hugging Face model's config.json, or its folder. All figures are
computed, not measured.

It also says whether *eros-kg*(1) can run the model as asked, and if not, why.
That verdict, *eros_kg* in JSON, goes by config.json alone. The tokenizer and the
weights are checked only when eros-kg loads them.

# OPTIONS

*--mode* inference|lora|full
	The default is inference.

*--precision* fp32|bf16|fp16|4bit
	Of the weights. The default is bf16.

*--tokens* _N_, *--rank* _N_, *--cards* _N_
	Tokens in a pass (1024), LoRA's rank (8), and the cards of a split (2).

*--link* pcie|nvlink|_NODE_,_NODE_|_RATE_
	The default is the quickest link that erosd has measured. Without any link,
	the splits get memory and no time. *pcie* is 5.0 x8, with 31.5 GB/s and a round
	trip of 20 us. *nvlink* has 450 GB/s and 10 us.

*--latency* _TIME_
	The link's round trip, such as 20ms. With a _RATE_ the default is none.

*--vram* _SIZE_, *--tflops* _N_, *--memory-speed* _RATE_
	A card's memory, speed in BF16 and memory bandwidth. The defaults are an RTX
	5060's: 8151M, 38.4 and 448GB/s.

*--json*
	Prints JSON.

# ASSUMPTIONS

The model
	It is a dense decoder with a gated feed-forward block, of the family llama,
	mistral, qwen2, qwen3, smollm3, phi3, gemma or gemma2. Where config.json leaves out
	the key heads, head_dim or the tying of embeddings, they are taken as transformers
	takes them. The file may have 1 MiB, and sizes up to 4,194,304.

Weights
	4, 2 or 0.56 bytes each. At 4 bits, the embedding and the head stay at 16.

Training state
	16 bytes for each trained weight, with Adam. LoRA adapts the query and value
	projections.

Activations
	They are FP32, and there is no attention matrix. Training keeps each layer's input
	and 768 MiB more, computes the rest again, and holds the logits of 128 tokens.

Generation
	It is not covered, since no cache of keys and values is counted. *--tokens 1* gives
	the floor for one token.

CUDA context
	0.65 GB, as seen on an H100. A desktop's own display comes on top.

Time
	The longer of the arithmetic and the memory traffic, at the card's peak, plus the
	link's time. The tokens are one sequence with no sliding window, so short prompts
	need a little less.

Pipeline
	The cards have equal shares of the layers, and as many passes are under way as there
	are cards.

Tensor parallelism
	Two ring sums each time that a layer runs. This layout is left out unless the number
	of cards divides the number of key heads.

# EXIT STATUS

0 whether the model fits or not, 1 if a file or a link cannot be read, 2 for a
wrong option.

# SEE ALSO

*eros*(1), *eros-paths*(1)

eros-fit(1)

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

# OPTIONS

*--mode* inference|lora|full
	The default is inference.

*--precision* fp32|bf16|fp16|4bit
	Of the weights. The default is bf16.

*--tokens* _N_, *--rank* _N_, *--cards* _N_
	Tokens in a pass (1024), LoRA's rank (8), and the cards of a split (2).

*--link* pcie|nvlink|_NODE_,_NODE_|_RATE_
	The default is the quickest link that erosd has measured. Without any link,
	the splits get memory and no time.

*--latency* _TIME_
	The link's round trip, such as 20ms. With a _RATE_ the default is none.

*--vram* _SIZE_, *--tflops* _N_, *--memory-speed* _RATE_
	A card's memory, speed in BF16 and memory bandwidth. The defaults are an RTX
	5060's: 8151M, 38.4 and 448GB/s.

*--json*
	Prints JSON.

# EXIT STATUS

0 whether the model fits or not, 1 if a file or a link cannot be read, 2 for a
wrong option.

# SEE ALSO

*eros*(1), *eros-paths*(1)

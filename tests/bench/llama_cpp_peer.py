"""llama.cpp's prompt processing, timed by its own llama-batched-bench.

It gets our model's weights, and as many prompts of as many tokens, in one batch. It draws the tokens
itself, which changes no arithmetic in a dense model, and gives no result to compare.

Its weights are F32 or BF16, and its keys and values FP32. After its attention, its last layer
computes one row of a prompt where ours computes two. It adds that row's logits over the vocabulary,
0.4% of the operations, and has no adapters, which are 0.4% of ours.

Builds differ. conda-forge's gives large products to MKL, in FP32 whatever the weights are, and has no
AVX in its own code. Put another build first on PATH to time that.
"""

import json
import re
import shutil
import subprocess

import gguf
from safetensors.torch import load_file

PROGRAM = "llama-batched-bench"
WEIGHT_TYPES = {"fp32": "F32", "bf16": "BF16"}


def is_installed():
    return shutil.which(PROGRAM) is not None


def describe(writer, config):
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_parameters"]["rope_theta"])
    writer.add_tokenizer_model("none")


def write_gguf(model, precision):
    """Converts a Hugging Face folder, and returns the file."""
    weight_type = WEIGHT_TYPES[precision]
    config = json.loads((model / "config.json").read_text())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    file = model.with_name(f"{weight_type}.gguf")
    writer = gguf.GGUFWriter(file, "llama")
    describe(writer, config)
    for name, tensor in load_file(model / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:
            # Its rotary pairs are neighbours, and those of transformers half a head apart.
            pairs = (-1, 2, config["head_dim"] // 2)
            tensor = tensor.unflatten(0, pairs).transpose(1, 2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType[weight_type if tensor.dim() == 2 else "F32"]
        values = gguf.quants.quantize(tensor.float().numpy(), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), values, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return file


def time_prompts(file, prompts, length, threads):
    """The seconds of a second pass; the first warms it up."""
    tokens = prompts * length
    command = [PROGRAM, "--model", file, "--output-format", "jsonl", "--device", "none"]
    command += ["-npp", f"{length},{length}", "-npl", prompts, "-ntg", 0]
    command += ["--threads", threads, "--threads-batch", threads]
    command += ["--ctx-size", tokens, "--batch-size", tokens, "--ubatch-size", tokens]
    command += ["--cache-type-k", "f32", "--cache-type-v", "f32"]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    # With no tokens to generate, the line's speed of generation is nan, which JSON does not allow.
    return float(re.findall(r'"t_pp": ([\d.]+)', result.stdout + result.stderr)[1])

"""Our decoder, its backward pass and a LoRA step against transformers and PEFT."""

import json

import pytest
import torch
from peer import Ours, Peer, joined, relative_error, round_to_nf4
from peft import PeftModel, get_peft_model_state_dict
from tokenizers import Tokenizer
from transformers import (
    AutoModelForCausalLM,
    LlamaConfig,
    MistralConfig,
    Qwen2Config,
    Qwen3Config,
    SmolLM3Config,
)

SHAPE = {
    "vocab_size": 101,
    "hidden_size": 48,
    "intermediate_size": 88,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.15,
}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
LINEAR = {"rope_type": "linear", "rope_theta": 1e4, "factor": 2.0}
WINDOW = {"use_sliding_window": True, "sliding_window": 19}
# Three heads share their keys, as seven do in Qwen2.5.
QWEN2 = SHAPE | WINDOW | {"num_attention_heads": 6, "tie_word_embeddings": True}
TOKENS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
SMOLLM3 = SHAPE | WINDOW | TOKENS | {"num_hidden_layers": 4}
MODELS = {
    "mistral": (MistralConfig(**SHAPE, head_dim=16, sliding_window=19), torch.bfloat16),
    "llama3": (LlamaConfig(**SHAPE, head_dim=24, rope_parameters=LLAMA3), torch.float16),
    "linear": (LlamaConfig(**SHAPE, head_dim=8, rope_parameters=LINEAR), torch.float32),
    "qwen2": (Qwen2Config(**QWEN2, max_window_layers=1), torch.bfloat16),
    "qwen3": (Qwen3Config(**SHAPE, head_dim=40), torch.bfloat16),
    "smollm3": (SmolLM3Config(**SMOLLM3, head_dim=16, no_rope_layers=[1, 0, 1, 1]), torch.bfloat16),
}
# Fields to set in a saved config.json, and fields to leave out of it.
EDITS = {
    "late layers slide": ("qwen2", {}, ["layer_types"]),
    "all layers slide": ("qwen2", {"max_window_layers": 0}, ["layer_types"]),
    "no layer is late": ("qwen2", {}, ["layer_types", "max_window_layers"]),
    "window not in use": ("qwen2", {"use_sliding_window": False}, ["layer_types"]),
    "null window": ("qwen2", {"sliding_window": None}, ["layer_types"]),
    "biases regardless": ("qwen2", {"attention_bias": False}, ["rope_parameters"]),
    "listed layers slide": (
        "qwen3",
        WINDOW | {"layer_types": ["sliding_attention", "full_attention", "full_attention"]},
        [],
    ),
    "usual rotations": (
        "smollm3",
        {},
        ["layer_types", "no_rope_layers", "no_rope_layer_interval", "rope_parameters"],
    ),
    "interval": ("smollm3", {"no_rope_layer_interval": 2}, ["layer_types", "no_rope_layers"]),
}
PROMPTS = [[(7 * i + length) % 101 for i in range(length)] for length in (9, 75, 4)]
TEXTS = [
    (
        "Aspirin, also known as acetylsalicylic acid, is a drug that is used to reduce pain, fever "
        "and inflammation. Given soon after a heart attack, it lowers the risk of death."
    ),
    "A virus is a small infectious agent that replicates only inside living cells. 바이러스 🦠",
]
# Device options, and the relative error allowed: a card's factors keep only 8 bits.
PATHS = {
    "cpu": (["--device", "cpu"], "tests/reference/network", 1e-4),
    "recomputing": (["--device", "cpu", "--recompute"], "tests/reference/network", 1e-4),
    "emulated": (["--device", "cuda"], "tests/reference/network-emulated", 5e-2),
}
if torch.cuda.is_available():
    PATHS["card"] = (["--device", "cuda"], "tests/reference/network", 5e-2)
    PATHS["card-recomputing"] = (["--device", "cuda", "--recompute"], *PATHS["card"][1:])
MISTRAL_ANYWHERE = [("mistral", path) for path in PATHS if "recomputing" not in path]
OTHERS_ON_CPU = [(name, "cpu") for name in ("qwen2", "qwen3", "smollm3")]


def random_model(name, folder):
    torch.manual_seed(1)
    config, dtype = MODELS[name]
    model = AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    for key, parameter in model.named_parameters():
        if key.endswith("bias"):
            parameter.data.uniform_(-1, 1)
        elif parameter.dim() == 1:
            parameter.data.uniform_(0.5, 1.5)
    model.to(dtype).save_pretrained(folder, max_shard_size="40KB")
    assert len(list(folder.glob("model-*.safetensors"))) > 1
    return folder


def smollm_prompts(smollm):
    tokenizer = Tokenizer.from_file(str(smollm / "tokenizer.json"))
    return [tokenizer.encode(text).ids for text in TEXTS]


def assert_close(ours, reference, tolerance, what):
    assert ours.keys() == reference.keys()
    errors = {name: relative_error(ours[name], reference[name]) for name in reference}
    print(f"{what}: largest relative error {max(errors.values()):.1e}")
    assert {name: error for name, error in errors.items() if not error < tolerance} == {}


def assert_same_step(peer, ours, tolerance):
    assert_close(ours["outputs"], peer.outputs(), tolerance, "outputs")
    assert_close(ours["gradients"], peer.backward(), tolerance, "gradients")
    before = joined(peer.parameters)
    peer.step()
    # Adam's first step is nearly the gradient's sign, which a small error flips near zero.
    change = joined(ours["adapter_model"] | ours["head"]) - before
    error = relative_error(change, joined(peer.parameters) - before)
    print(f"step: relative error {error:.1e}")
    assert error < min(30 * tolerance, 0.25)


def assert_peft_loads(peer, ours, folder, tolerance):
    """Both have taken a step."""
    stepped = peer.outputs()
    base = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    peer.model = PeftModel.from_pretrained(base, ours.out)
    assert_close(ours["adapter_model"], get_peft_model_state_dict(peer.model), 1e-9, "loaded")
    assert_close(peer.outputs(), stepped, tolerance, "PEFT with our adapter")


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", MODELS)
def test_random_model(tmp_path, name, path):
    options, program, tolerance = PATHS[path]
    folder = random_model(name, tmp_path / "model")
    peer = Peer.load(folder, PROMPTS)
    peer.save_case(tmp_path)
    ours = Ours(folder, tmp_path, "--train", *options, program=program)
    assert_same_step(peer, ours, tolerance)
    if path == "cpu":
        assert_peft_loads(peer, ours, folder, tolerance)
    inference = Ours(folder, tmp_path, *options, program=program)
    assert_close(inference["outputs"], Peer.load(folder, PROMPTS).outputs(), tolerance, "inference")


@pytest.mark.parametrize(("name", "path"), MISTRAL_ANYWHERE + OTHERS_ON_CPU)
def test_a_shared_subject_equals_whole_prompts(tmp_path, name, path):
    """The subject is longer than the model's window, and so is one of the objects."""
    options, program, tolerance = PATHS[path]
    folder = random_model(name, tmp_path / "model")
    first, second = ([(step * i + 1) % 101 for i in range(23)] for step in (3, 5))
    prompts = [first + rest for rest in PROMPTS] + [second + rest for rest in PROMPTS[::2]]
    peer = Peer.load(folder, prompts)
    peer.put_subject_first(len(first))
    peer.save_case(tmp_path)
    shared = Ours(folder, tmp_path, *options, program=program)
    assert shared.report["rows"] == sum(map(len, prompts)) - 3 * len(first)
    assert_close(shared["outputs"], peer.outputs(), tolerance, "shared")
    trained = Ours(folder, tmp_path, "--train", *options, program=program)
    assert_close(trained["gradients"], peer.backward(), tolerance, "gradients")


def test_version_4_config(tmp_path):
    folder = random_model("llama3", tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["rope_scaling"] = config.pop("rope_parameters")
    config["rope_theta"] = config["rope_scaling"].pop("rope_theta")
    (folder / "config.json").write_text(json.dumps(config))
    peer = Peer.load(folder, PROMPTS)
    peer.save_case(tmp_path)
    ours = Ours(folder, tmp_path, "--device", "cpu")
    assert_close(ours["outputs"], peer.outputs(), 1e-4, "outputs")


@pytest.mark.parametrize("edit", EDITS)
def test_a_config_means_what_it_does_to_transformers(tmp_path, edit):
    name, fields, left_out = EDITS[edit]
    folder = random_model(name, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text()) | fields
    for key in left_out:
        del config[key]
    (folder / "config.json").write_text(json.dumps(config))
    peer = Peer.load(folder, PROMPTS)
    peer.save_case(tmp_path)
    ours = Ours(folder, tmp_path, "--device", "cpu")
    assert_close(ours["outputs"], peer.outputs(), 1e-4, "outputs")


def test_smollm_step_and_peft_loads_it(smollm, tmp_path):
    peer = Peer.load(smollm, smollm_prompts(smollm), ["q_proj", "v_proj"])
    peer.save_case(tmp_path)
    ours = Ours(smollm, tmp_path, "--train", "--device", "cpu")
    assert_same_step(peer, ours, 1e-3)
    assert_peft_loads(peer, ours, smollm, 1e-3)


@pytest.mark.parametrize(("name", "path"), MISTRAL_ANYWHERE + OTHERS_ON_CPU)
def test_four_bits_equal_rounded_weights(tmp_path, name, path):
    options, program, tolerance = PATHS[path]
    folder = random_model(name, tmp_path / "model")
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    peer = Peer(round_to_nf4(model), PROMPTS)
    peer.save_case(tmp_path)
    ours = Ours(folder, tmp_path, "--train", "--four-bits", *options, program=program)
    assert_same_step(peer, ours, tolerance)


def test_four_bit_error_of_smollm(smollm, tmp_path):
    peer = Peer.load(smollm, smollm_prompts(smollm), ["q_proj", "v_proj"])
    peer.save_case(tmp_path)
    ours = Ours(smollm, tmp_path, "--four-bits", "--device", "cpu")["outputs"]["hidden"]
    exact = peer.outputs()["hidden"]
    error, cosine = relative_error(ours, exact), torch.cosine_similarity(ours, exact).mean()
    print(f"4 bits: relative error {error:.3f}, mean cosine {cosine:.3f}")
    assert 0.2 < error < 0.26

"""The text branch's network built from transformers and PEFT, and our own run on the same case."""

import json
import tempfile
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from programs import run
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

RELATIONS, GRAPH_WIDTH, GRAPH_TOKENS = 23, 12, 2
RANK, ALPHA, RATE = 8, 16, 1e-3
NF4 = [-1, -0.6961928, -0.5250731, -0.3949175, -0.2844414, -0.1847734, -0.09105, 0]
NF4 += [0.0795803, 0.1609302, 0.2461123, 0.3379152, 0.4407098, 0.562617, 0.7229568, 1]


def relative_error(ours, reference):
    reference = reference.detach().double().cpu()
    return float((ours.double().cpu() - reference).norm() / reference.norm())


def joined(tensors):
    return torch.cat([tensors[name].detach().flatten().cpu() for name in sorted(tensors)])


def round_to_nf4(model):
    levels = torch.tensor(NF4, device=model.device)
    for name, weight in model.named_parameters():
        if name.endswith(("_proj.weight", "_proj.base_layer.weight")):
            blocks = weight.data.view(-1, 64)
            scales = blocks.abs().amax(1, keepdim=True)
            codes = torch.searchsorted((levels[1:] + levels[:-1]) / 2 * scales, blocks)
            blocks.copy_(levels[codes] * scales)
    return model


class Branch:
    """The head, the graph's tokens and the optimiser, around a subclass's embed() and decode()."""

    def __init__(self, adapters, head, prompts, vectors, d_logits):
        self.head, self.prompts, self.vectors, self.d_logits = (head, prompts, vectors, d_logits)
        self.parameters = adapters | {name: part.requires_grad_() for name, part in head.items()}
        self.optimiser = torch.optim.AdamW(
            self.parameters.values(), RATE, weight_decay=0, fused=True
        )
        longest = max(map(len, prompts))
        padded = [prompt + [0] * (longest - len(prompt)) for prompt in prompts]
        self.ids = torch.tensor(padded, device=vectors.device)
        markers = [[len(prompt) // 2, len(prompt) - 1] for prompt in prompts]
        self.markers = torch.tensor(markers, device=vectors.device)
        self.subject_tokens = 0

    def put_subject_first(self, tokens):
        """The subject's marker is the last of so many tokens, and the graph's tokens follow it."""
        self.subject_tokens = tokens
        self.markers[:, 0] = tokens - 1

    def forward(self):
        """Padding follows each prompt, where the causal mask hides it."""
        embeddings = self.embed(self.ids).clone()
        tokens = self.vectors @ self.head["graph_projection.weight"].T
        first = self.subject_tokens or 1
        embeddings[:, first : first + GRAPH_TOKENS] += tokens.view(len(tokens), GRAPH_TOKENS, -1)
        self.marked = self.decode(embeddings).take_along_dim(self.markers[..., None], 1).float()
        return self.marked.mean(1) @ self.head["head.weight"].T + self.head["head.bias"]

    def outputs(self):
        with torch.no_grad():
            logits = self.forward()
        return {"hidden": self.marked.flatten(0, 1), "logits": logits}

    def backward(self):
        self.optimiser.zero_grad()
        self.forward().backward(self.d_logits)
        return {name: parameter.grad for name, parameter in self.parameters.items()}

    def step(self):
        torch.nn.utils.clip_grad_norm_(self.parameters.values(), 1)
        self.optimiser.step()


def adapters_of(model):
    """PEFT's adapters, by the names under which it saves them."""
    return {
        name.replace(".default", ""): parameter
        for name, parameter in model.named_parameters()
        if parameter.requires_grad
    }


class Peer(Branch):
    """Adapters, head and projection start random, so that every gradient is at work."""

    def __init__(self, model, prompts, targets="all-linear"):
        torch.manual_seed(0)
        config = LoraConfig(r=RANK, lora_alpha=ALPHA, target_modules=targets, task_type="CAUSAL_LM")
        self.model = get_peft_model(model, config)
        hidden = model.config.hidden_size
        for name, parameter in self.model.named_parameters():
            if "lora_B" in name:
                parameter.data = self.normal(*parameter.shape, deviation=0.01)
        head = {
            "head.weight": self.normal(RELATIONS, hidden, deviation=hidden**-0.5),
            "head.bias": self.normal(RELATIONS),
            "graph_projection.weight": self.normal(
                GRAPH_TOKENS * hidden, GRAPH_WIDTH, deviation=0.01
            ),
        }
        self.start(head, prompts)

    def normal(self, *shape, deviation=1.0):
        return (torch.randn(shape) * deviation).to(self.model.device)

    def start(self, head, prompts):
        """Turns to these prompts, with a new optimiser."""
        vectors = self.normal(len(prompts), GRAPH_WIDTH)
        d_logits = self.normal(len(prompts), RELATIONS)
        super().__init__(adapters_of(self.model), head, prompts, vectors, d_logits)

    @classmethod
    def load(cls, folder, prompts, targets="all-linear", dtype=torch.float32, device="cpu"):
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, device_map=device)
        return cls(model, prompts, targets)

    def save_case(self, folder):
        self.model.peft_config["default"].target_modules = {
            name.split(".")[-3] for name in get_peft_model_state_dict(self.model)
        }
        self.model.save_pretrained(folder)
        save_file(self.head, folder / "head.safetensors")
        case = {
            "prompts": self.prompts,
            "subject_tokens": self.subject_tokens,
            "vectors": self.vectors.flatten().tolist(),
            "d_logits": self.d_logits.flatten().tolist(),
        }
        (folder / "case.json").write_text(json.dumps(case))

    def embed(self, ids):
        return self.model.get_input_embeddings()(ids)

    def decode(self, embeddings):
        decoder = self.model.get_base_model().model
        return decoder(inputs_embeds=embeddings, use_cache=False).last_hidden_state


class Ours:
    """One run of tests/reference/network on a saved case."""

    def __init__(self, model, case, *options, program="tests/reference/network"):
        self.out = Path(tempfile.mkdtemp(dir=case))
        paths = ["--model", model, "--case", case, "--out", self.out]
        self.report = json.loads(run(program, *paths, "--lr", RATE, *options))

    def __getitem__(self, name):
        return load_file(self.out / f"{name}.safetensors")

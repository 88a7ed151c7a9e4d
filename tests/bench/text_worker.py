"""One peer of text.py, in a process of its own: text_worker.py PEER FOLDER DEVICE THREADS REPEAT

It imports its library, and waits for a line that says that FOLDER holds the model and the cases.
It then loads and compiles, creates FOLDER/PEER.ready, and waits for a line that says that the
machine is quiet. What it has measured is in FOLDER/PEER.pt, even if it fails later.
"""

import importlib
import json
import os
import sys
from pathlib import Path

NAME, FOLDER, DEVICE, THREADS, REPEAT = sys.argv[1:]
LIBRARY, COMPILED = NAME.removesuffix("-compiled"), NAME.endswith("-compiled")
os.environ |= {
    "HF_HUB_OFFLINE": "1",
    "PYTORCH_ALLOC_CONF": "expandable_segments:True",
    "UNSLOTH_BLOCK_COMPILE": str(int(COMPILED)),
    "UNSLOTH_DISABLE_STATISTICS": "1",
}
# Unsloth must come before transformers, which it patches.
if LIBRARY != "pytorch":
    importlib.import_module(LIBRARY)

import torch
from peer import Branch, joined
from safetensors.torch import load_file
from text_measures import measure
from text_peers import DECODERS


class Case(Branch):
    def __init__(self, decoder, folder):
        self.decoder, self.embed = decoder, decoder.embed
        case = json.loads((folder / "case.json").read_text())
        vectors, d_logits = (
            torch.tensor(case[key], device=DEVICE).view(len(case["prompts"]), -1)
            for key in ("vectors", "d_logits")
        )
        head = load_file(folder / "head.safetensors", DEVICE)
        super().__init__(decoder.adapters, head, case["prompts"], vectors, d_logits)

    def decode(self, embeddings):
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            return self.decoder.decode(embeddings)

    def train(self):
        self.backward()
        self.step()

    def results(self):
        self.decoder.set_training(False, recompute=False)
        hidden = self.outputs()["hidden"].cpu()
        self.decoder.set_training(True, recompute=False)
        gradients = {
            name: self.decoder.convert(name, gradient.float(), saving=True)
            for name, gradient in self.backward().items()
        }
        return hidden, joined(gradients)


def load(folder):
    """The decoder with the saved adapter, and the cases by their prompts' length."""
    cases = sorted(folder.glob("case-*"))
    targets = json.loads((cases[0] / "adapter_config.json").read_text())["target_modules"]
    dtype = torch.bfloat16 if DEVICE == "cuda" else torch.float32
    decoder = DECODERS[LIBRARY](folder / "model", targets, dtype, DEVICE)
    saved = load_file(cases[0] / "adapter_model.safetensors")
    assert saved.keys() == decoder.adapters.keys(), "it adapts other projections"
    for name, tensor in saved.items():
        decoder.adapters[name].data.copy_(decoder.convert(name, tensor, saving=False))
    if COMPILED and LIBRARY != "unsloth":
        for layer in decoder.decoder.layers:
            layer.compile(dynamic=False)
    return decoder, {int(case.name.removeprefix("case-")): Case(decoder, case) for case in cases}


def warm_up(decoder, cases):
    """The layers share their compiled code, so two will do, and leave the card's memory to others."""
    layers = decoder.decoder.layers
    decoder.decoder.layers = layers[:2]
    for case in cases.values():
        decoder.set_training(False, recompute=False)
        case.outputs()
        for recompute in False, True:
            decoder.set_training(True, recompute)
            case.backward()
    decoder.decoder.layers = layers
    torch.cuda.empty_cache()


def time_cases(decoder, cases, report):
    # Steps change the adapter, so the results come first.
    for length, case in cases.items():
        report[length] = {"results": case.results()}
    for length, case in cases.items():
        case.optimiser.zero_grad()
        decoder.set_training(False, recompute=False)
        report[length]["forward"] = measure(case.outputs, DEVICE, int(REPEAT))
        for key, recompute in ("step", False), ("recomputing", True):
            decoder.set_training(True, recompute)
            report[length][key] = measure(case.train, DEVICE, int(REPEAT))
        case.optimiser.state.clear()


def main():
    folder, report = Path(FOLDER), {}
    torch.set_num_threads(int(THREADS))
    input()
    decoder, cases = load(folder)
    warm_up(decoder, cases)
    (folder / f"{NAME}.ready").touch()
    input()
    try:
        time_cases(decoder, cases, report)
    finally:
        torch.save(report, folder / f"{NAME}.pt")


main()

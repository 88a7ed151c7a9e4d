"""Times SmolLM2-135M's forward pass and LoRA step on the CPU, in turn with transformers and PEFT.

The weights are random, and a batch is 16 prompts of 64 tokens. Each side times one pass a round,
after a pass that warms it up. The run fails unless the logits and the gradients agree.
"""

import argparse
import tempfile
import timeit
from pathlib import Path

import torch
from peer import Ours, Peer, joined, relative_error
from results import median_ratio, record
from text import TARGETS, save_random_model
from text_measures import peak_resident_bytes, reset_peak_resident
from training import start

TOLERANCE = 1e-4


def compare(name, work, run_ours, options):
    reset_peak_resident()
    work()
    their_bytes = peak_resident_bytes(Path("/proc/self/status").read_text())
    ours, theirs = [], []
    for _ in range(options.repeats):
        run = run_ours()
        ours += run.report["seconds"]
        theirs.append(timeit.timeit(work, number=1))
        print(f"{name:10} eros-kg {ours[-1]:.2f} s  PyTorch {theirs[-1]:.2f} s", flush=True)
    print(f"{name:10} {median_ratio(ours, theirs):.2f}x")
    record(name, ours, theirs)
    record(f"{name} memory", [peak_resident_bytes(run.report["process_status"])], [their_bytes])


def main(folder, options):
    save_random_model("smollm2-135m", "cpu", folder / "model")
    peer = Peer.load(folder / "model", torch.randint(32768, (16, 64)).tolist(), TARGETS)
    peer.save_case(folder)
    runs = []

    def run_ours(*flags):
        flags += ("--device=cpu", f"--threads={options.threads}", "--repeat=1")
        runs.append(Ours(folder / "model", folder, *flags))
        return runs[-1]

    def step():
        peer.backward()
        peer.step()

    with torch.no_grad():
        compare("forward", peer.forward, run_ours, options)
    errors = {"logits": relative_error(runs[-1]["outputs"]["logits"], peer.outputs()["logits"])}
    first_gradients = joined(peer.backward())
    compare("step", step, lambda: run_ours("--train"), options)
    errors["gradients"] = relative_error(joined(runs[-1]["gradients"]), first_gradients)
    print("relative errors:", ", ".join(f"{name} {error:.1e}" for name, error in errors.items()))
    assert all(error < TOLERANCE for error in errors.values()), "the results differ"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), start(argparse.ArgumentParser(description=__doc__)))

"""Times SmolLM2-135M's forward pass and LoRA step on the CPU, in turn with the peers.

The weights are random, and a batch is 16 prompts of 64 tokens. Each program times one pass a round,
after a pass that warms it up. The run fails unless PyTorch's logits and gradients agree with ours.

PyTorch is transformers and PEFT in FP32, with every row through the last layer. Its peak resident
memory is taken first, and then its malloc is tuned. Compiled, its forward pass is one graph with the
weights frozen and packed, and its step compiles each layer. Compiling is not timed.

If the processor has BF16, both also run in that: PyTorch compiled, with BF16 weights and autocast.

llama.cpp takes part if llama-batched-bench is on PATH; llama_cpp_peer.py says how.
"""

import argparse
import statistics
import tempfile
import timeit
from functools import partial
from pathlib import Path

import llama_cpp_peer
import torch
from peer import Ours, Peer, joined, relative_error
from results import median_ratio, record
from text import TARGETS, save_random_model
from text_measures import peak_resident_bytes, reset_peak_resident
from training import processor_has_bf16, start, tune_malloc

PROMPTS, LENGTH = 16, 64
TOLERANCES = {"fp32": 1e-4, "bf16": 1e-1}


def run_ours(folder, work, precision, options):
    flags = ["--device=cpu", f"--threads={options.threads}", "--repeat=1"]
    flags += ["--train"] if work == "step" else []
    flags += ["--bf16"] if precision == "bf16" else []
    return Ours(folder / "model", folder, *flags)


def result_of(run, work):
    return joined(run["gradients"]) if work == "step" else run["outputs"]["logits"]


def forward(peer):
    return peer.outputs()["logits"]


def step(peer):
    """Returns the gradients."""
    gradients = joined(peer.backward())
    peer.step()
    return gradients


def require_agreement(name, result, exact, precision):
    error = relative_error(result, exact)
    print(f"{name} {precision}: relative error {error:.1e}", flush=True)
    assert error < TOLERANCES[precision], "the results differ"


def load_peer(folder, precision):
    """Every one has the same prompts, adapters and head."""
    prompts = torch.randint(32768, (PROMPTS, LENGTH), generator=torch.Generator().manual_seed(0))
    peer = Peer.load(folder / "model", prompts.tolist(), TARGETS)
    if precision == "bf16":
        for weight in peer.model.parameters():
            if not weight.requires_grad:
                weight.data = weight.data.bfloat16()
        peer.decode = torch.autocast("cpu", torch.bfloat16)(peer.decode)
    return peer


def prepare_eager(folder, precisions, options):
    """Returns the work by name, and its results, which ours must agree with."""
    peer = load_peer(folder, "fp32")
    peer.save_case(folder)
    works, exact = {"forward": partial(forward, peer), "step": partial(step, peer)}, {}
    for name, work in works.items():
        reset_peak_resident()
        exact[name] = work()
        their_status = Path("/proc/self/status").read_text()
        runs = {precision: run_ours(folder, name, precision, options) for precision in precisions}
        for precision, run in runs.items():
            require_agreement(f"{name} eros-kg", result_of(run, name), exact[name], precision)
        statuses = runs["fp32"].report["process_status"], their_status
        record(f"{name} memory", *([peak_resident_bytes(status)] for status in statuses))
    return works, exact


def prepare_compiled(folder, exact, precision):
    reader, learner = load_peer(folder, precision), load_peer(folder, precision)
    reader.model.eval()
    reader.decode = torch.compile(reader.decode, dynamic=False)
    for layer in learner.model.get_base_model().model.layers:
        layer.compile(dynamic=False)
    works = {"forward": partial(forward, reader), "step": partial(step, learner)}
    for name, work in works.items():
        with torch._inductor.config.patch(freezing=name == "forward"):
            require_agreement(f"{name} compiled", work(), exact[name], precision)
    return works


def prepare(folder, options):
    """For each work, and each peer and precision, a function that returns the seconds of a pass."""
    precisions = ["fp32", "bf16"] if processor_has_bf16() else ["fp32"]
    save_random_model("smollm2-135m", "cpu", folder / "model")
    eager, exact = prepare_eager(folder, precisions, options)
    tune_malloc()
    forms = {("eager", "fp32"): eager}
    for precision in precisions:
        forms[f"compiled {precision}", precision] = prepare_compiled(folder, exact, precision)
    timers = {name: {} for name in exact}
    for form, works in forms.items():
        for name, work in works.items():
            work()
            timers[name][form] = partial(timeit.timeit, work, number=1)
    torch.compiler.set_stance("fail_on_recompile")
    if not llama_cpp_peer.is_installed():
        print(f"llama.cpp is skipped: {llama_cpp_peer.PROGRAM} is not on PATH")
        return timers
    for precision in precisions:
        file = llama_cpp_peer.write_gguf(folder / "model", precision)
        timers["forward"][f"llama.cpp {precision}", precision] = partial(
            llama_cpp_peer.time_prompts, file, PROMPTS, LENGTH, options.threads
        )
    return timers


def compare(folder, work, timers, options):
    ours, theirs = {precision: [] for _, precision in timers}, {form: [] for form in timers}
    for _ in range(options.repeats):
        for precision, seconds in ours.items():
            seconds += run_ours(folder, work, precision, options).report["seconds"]
        for form, timer in timers.items():
            theirs[form].append(timer())
    for precision, seconds in ours.items():
        print(f"{work:8} eros-kg {precision:6} {statistics.median(seconds):.3f} s")
    for (peer, precision), seconds in theirs.items():
        record(f"{work} {peer}", ours[precision], seconds)
        median, ratio = statistics.median(seconds), median_ratio(ours[precision], seconds)
        print(f"{work:8} {peer:14} {median:.3f} s  {ratio:.2f}x", flush=True)


def main():
    options = start(argparse.ArgumentParser(description=__doc__))
    with tempfile.TemporaryDirectory() as folder:
        for work, timers in prepare(Path(folder), options).items():
            compare(Path(folder), work, timers, options)


if __name__ == "__main__":
    main()

"""Checks and times the text branch beside transformers and PEFT, on a model of random weights.

`make bench-text BENCH_FLAGS='--device cuda --shape mistral-7b'` runs it. Errors are relative to
PyTorch in FP32. On a card, PyTorch is timed in BF16, and its own error is shown for scale.

Memory is the process's peak resident size. On a card it is what the driver reports for our process,
context included, and for PyTorch only what its tensors take.
"""

import argparse
import ctypes
import gc
import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import torch
from peer import Ours, Peer, joined, relative_error, round_to_nf4
from transformers import AutoModelForCausalLM, MistralConfig

FIELDS = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads"
SHAPES = {
    "smollm2-135m": ((49152, 576, 1536, 30, 9), 3),
    "mistral-7b": ((32768, 4096, 14336, 32, 32), 8),
}
TARGETS = ["q_proj", "v_proj"]


def save_random_model(shape, device, folder):
    sizes, key_heads = SHAPES[shape]
    fields = dict(zip(FIELDS.split(), sizes, strict=True))
    config = MistralConfig(**fields, num_key_value_heads=key_heads, sliding_window=None)
    torch.manual_seed(1)
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder, max_shard_size="5GB")


def results(peer):
    return peer.outputs()["hidden"].cpu(), joined(peer.backward())


def errors(found, exact):
    return [relative_error(ours, theirs) for ours, theirs in zip(found, exact, strict=True)]


def peak_resident_bytes(process_status):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", process_status)[1])


def reset_peak_resident():
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


def time_peer(work, options):
    """The median time and the peak memory."""
    on_card = options.device == "cuda"
    reset_peak_resident()
    if on_card:
        torch.cuda.reset_peak_memory_stats()
    seconds = []
    for _ in range(options.repeat + 2):
        start = time.perf_counter()
        work()
        if on_card:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    resident = peak_resident_bytes(Path("/proc/self/status").read_text())
    return statistics.median(
        seconds[2:]
    ), torch.cuda.max_memory_allocated() if on_card else resident


def run_ours(folder, flags, options):
    """The run, with its median time and peak memory."""
    flags = [*flags, "--device", options.device, "--threads", options.threads]
    on_card = options.device == "cuda"
    free = [torch.cuda.mem_get_info()[0]] if on_card else []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(Ours, folder / "model", folder, *flags, "--repeat", options.repeat)
        while on_card and wait([running], 0.05).not_done:
            free.append(torch.cuda.mem_get_info()[0])
    run = running.result()
    peak = free[0] - min(free) if on_card else peak_resident_bytes(run.report["process_status"])
    return run, (statistics.median(run.report["seconds"]), peak)


def print_row(name, forward, step, error):
    cells = [f"{seconds * 1e3:9.1f} ms {size / 1e9:6.2f} GB" for seconds, size in (forward, step)]
    print(f"{name:<22}{cells[0]}  {cells[1]}  {error[0]:9.1e} {error[1]:9.1e}", flush=True)


def bench_peer(peer, exact, options):
    def step():
        peer.backward()
        peer.step()

    error = errors(results(peer), exact)
    with torch.no_grad():
        forward = time_peer(peer.forward, options)
    print_row("PyTorch", forward, time_peer(step, options), error)
    peer.model.gradient_checkpointing_enable({"use_reentrant": False})
    peer.model.train()
    print_row("PyTorch, recomputing", forward, time_peer(step, options), error)
    return error


def bench_ours(name, flags, folder, exact, options):
    reading, forward = run_ours(folder, flags, options)
    training, step = run_ours(folder, [*flags, "--train"], options)
    error = errors((reading["outputs"]["hidden"], joined(training["gradients"])), exact)
    print_row(name, forward, step, error)
    planned = [f"{run.report['planned_bytes'] / 1e9:19.2f} GB" for run in (reading, training)]
    print(f"{'  as planned':<22}{planned[0]}  {planned[1]}")
    return error


def bench(folder, length, options):
    prompts = torch.randint(32768, (options.tokens // length, length)).tolist()
    peer = Peer.load(folder / "model", prompts, TARGETS, device=options.device)
    peer.save_case(folder)
    exact = results(peer)
    round_to_nf4(peer.model)
    exact_four_bits = results(peer)
    dtype = torch.bfloat16 if options.device == "cuda" else torch.float32
    del peer
    peer = Peer.load(folder / "model", prompts, TARGETS, dtype, options.device)

    print(f"\n{options.shape}, {len(prompts)} x {length} tokens")
    print(f"{'':<22}{'forward':>22}  {'LoRA step':>22}  {'hidden':>9} {'gradient':>9}")
    allowed = [max(1e-3, 1.5 * error) for error in bench_peer(peer, exact, options)]
    found = bench_ours("eros-kg", [], folder, exact, options)
    found += bench_ours("eros-kg --bits 4", ["--four-bits"], folder, exact_four_bits, options)
    assert all(error < most for error, most in zip(found, 2 * allowed, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--shape", choices=SHAPES, default="smollm2-135m")
    parser.add_argument("--tokens", type=int, default=1024, help="in a batch")
    parser.add_argument("--lengths", type=int, nargs="+", default=[1024, 64], help="of a prompt")
    parser.add_argument("--repeat", type=int, default=7)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if options.device == "cpu":
        torch.set_num_threads(options.threads)
    where = torch.cuda.get_device_name() if options.device == "cuda" else "CPU"
    print(f"{where}, PyTorch {torch.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        save_random_model(options.shape, options.device, Path(folder) / "model")
        for length in options.lengths:
            bench(Path(folder), length, options)


if __name__ == "__main__":
    main()

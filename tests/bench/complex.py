"""Trains ComplEx with eros-kg and with PyTorch in turn, and prints the median time of a step.

Eager PyTorch uses FP32. Compiled PyTorch uses BF16 on a card, and FP32 on the CPU, or both if the
processor has BF16. Wherever it uses BF16, eros-kg runs at both precisions.

All keep the triples on the device, and leave loading and evaluation out. PyTorch also gets a tuned
malloc, and untimed warm-up steps and compilation; eros-kg's time includes its first launches. A large
set keeps all its entities but only a sample of its triples, in whole batches. The run fails unless
the losses agree in the last epoch that all have trained.

The step's three products are also timed alone, just before and after each run of eros-kg.

Each case is a process. They all compile at once, and are then timed one after another.
"""

import argparse
import math
import multiprocessing
import statistics
import sys
import tempfile
import time
import timeit
import traceback
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import generate_graph
import numpy as np
import torch
from complex_peers import RATE, Compiled, run_eager
from results import median_ratio, record
from training import (
    LOSS_TOLERANCE,
    Run,
    configure,
    processor_has_bf16,
    start,
    step_ms,
    step_seconds,
    train_ours,
    tune_malloc,
)


@dataclass
class Case:
    rank: int
    batch: int
    reg: float
    epochs: int
    cpu_steps: int  # of an epoch, at most
    cuda_steps: int
    cuda_epochs: int  # for all but eager PyTorch: a second or more, which dwarfs the first launches
    negatives: int = 0


CASES = {
    "umls": Case(100, 1000, reg=0.005, epochs=50, cpu_steps=10, cuda_steps=10, cuda_epochs=2500),
    "WN18RR": Case(100, 1000, reg=0.1, epochs=4, cpu_steps=3, cuda_steps=170, cuda_epochs=16),
    "FB15k-237": Case(25, 100, reg=0.05, epochs=2, cpu_steps=150, cuda_steps=400, cuda_epochs=60),
    "generated": Case(
        128, 1024, reg=0.005, epochs=2, cpu_steps=400, cuda_steps=400, cuda_epochs=50, negatives=150
    ),
}


@dataclass
class Graph:
    triples: np.ndarray
    entities: int
    relations: int

    def with_reciprocals(self, device):
        reciprocals = self.triples[:, ::-1] + [0, self.relations, 0]
        return torch.from_numpy(np.concatenate([self.triples, reciprocals])).to(device)


def read_graph(name, options):
    if name == "generated":
        triples = generate_graph.draw()[:, :3]
        return Graph(triples, generate_graph.ENTITIES, generate_graph.RELATIONS)
    files = (options.data / name / f"{split}.txt" for split in ("train", "valid", "test"))
    splits = [np.loadtxt(file, str, comments=None) for file in files]
    rows = np.concatenate(splits)
    entities, ends = np.unique(rows[:, ::2], return_inverse=True)
    relations, middles = np.unique(rows[:, 1], return_inverse=True)
    triples = np.insert(ends.reshape(-1, 2), 1, middles, axis=1)[: len(splits[0])]
    return Graph(triples, len(entities), len(relations))


def write_graph(graph, folder):
    """The validation split only names every entity and relation."""
    ids = np.arange(max(graph.entities, graph.relations))[:, None]
    labels = ids % [graph.entities, graph.relations, graph.entities]
    for split, rows in (("train", graph.triples), ("valid", labels), ("test", labels[:1])):
        np.savetxt(folder / f"{split}.txt", rows, "%d", "\t")


def bare_products_timer(case, graph, device):
    """Times a step's three products alone: by NumPy's OpenBLAS on the CPU, else by cuBLAS."""
    columns, width = case.negatives or graph.entities, 2 * case.rank
    shapes = (case.batch, width), (columns, width), (case.batch, columns)
    arrays = [torch.rand(shape, device=device) for shape in shapes + shapes[:2]]
    multiply, calls = (torch.matmul, 100) if device == "cuda" else (np.matmul, 1)
    queries, table, scores, d_queries, d_table = (a if a.is_cuda else a.numpy() for a in arrays)

    def products():
        for _ in range(calls):
            multiply(queries, table.T, out=scores)
            multiply(scores, table, out=d_queries)
            multiply(scores.T, queries, out=d_table)
        d_table[0, 0].item()

    products()
    return lambda: statistics.median(timeit.repeat(products, number=1, repeat=3)) / calls


def run_ours(case, epochs, folder, flags, options):
    settings = {key: getattr(case, key) for key in ("rank", "batch", "reg", "negatives")}
    settings |= {"data": folder, "out": folder / "model", "lr": RATE, "eval-limit": 10}
    metrics = train_ours("complex", settings | flags | {"epochs": epochs}, options)
    return Run(metrics["train_seconds"] / epochs, metrics["epoch_losses"][case.epochs - 1])


def compiled_side(case, graph, dtype, epochs, options):
    compiled = attempt(Compiled, case, graph, options.device, dtype, options.autotune)
    return lambda: compiled.run(epochs) if compiled else None


def prepare(name, folder, options):
    """Our sides, PyTorch's, the products' timer and an epoch's steps. A side times an epoch."""
    case, graph, on_card = (CASES[name], read_graph(name, options), options.device == "cuda")
    steps = min(getattr(case, f"{options.device}_steps"), 2 * len(graph.triples) // case.batch)
    graph.triples = np.random.default_rng(0).permutation(graph.triples)[: steps * case.batch // 2]
    write_graph(graph, folder)
    epochs = case.cuda_epochs if on_card else case.epochs
    with_bf16 = on_card or processor_has_bf16()
    ours = {
        f"eros-kg {bits}": partial(run_ours, case, epochs, folder, {"precision": bits}, options)
        for bits in (["fp32", "bf16"] if with_bf16 else ["fp32"])
    }
    theirs = {"eager": partial(run_eager, case, graph, options.device)}
    if not on_card:
        theirs["compiled fp32"] = compiled_side(case, graph, torch.float32, epochs, options)
    if with_bf16:
        theirs["compiled bf16"] = compiled_side(case, graph, torch.bfloat16, epochs, options)
    return ours, theirs, bare_products_timer(case, graph, options.device), steps


def attempt(function, *arguments):
    """None if it fails, so that the other sides are still timed."""
    try:
        return function(*arguments)
    except Exception:  # noqa: BLE001
        traceback.print_exc(limit=-5)
        return None


def compare(name, ours, theirs, time_products, steps, options):
    sides, products = ours | theirs, []
    runs = {label: [] for label in sides}
    for _ in range(options.repeats):
        before = time_products()
        for label in ours:
            runs[label].append(attempt(sides[label]))
        products.append((before + time_products()) / 2)
        for label in theirs:
            runs[label].append(attempt(sides[label]))
    failed = [label for label in sides if not all(runs[label])]
    seconds = {label: step_seconds(runs[label], steps) for label in sides if label not in failed}
    for label, its_seconds in seconds.items():
        line = f"{name:10} {label:13} {step_ms(runs[label], steps):8.4f} ms"
        line += f"  loss {runs[label][0].loss:7.3f}"
        for peer in theirs:
            if label in ours and peer in seconds:
                line += f"  {median_ratio(its_seconds, seconds[peer]):6.2f}x {peer}"
        print(line)
    assert not failed, f"{name}: {', '.join(failed)} failed"

    our_seconds = seconds["eros-kg fp32"]
    bare, over = statistics.median(products), median_ratio(products, our_seconds)
    print(f"{'':10} its products alone in FP32 {1000 * bare:.3f} ms: ours is {over:.2f} times")
    record(f"{name} products", our_seconds, products)
    for peer in theirs:
        alike = seconds["eros-kg bf16"] if peer.endswith("bf16") else our_seconds
        record(f"{name} {peer}", alike, seconds[peer])
    for label in sides:
        losses = runs[label][0].loss, runs["eager"][0].loss
        assert math.isclose(*losses, rel_tol=LOSS_TOLERANCE), f"{name}: {label} has another loss"


def bench(name, prepared, turn, options):
    configure(options)
    tune_malloc()
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        try:
            work = prepare(name, Path(folder), options)
            print(f"{name:10} prepared in {time.monotonic() - began:.0f} s", flush=True)
        finally:
            prepared.wait(timeout=600)
        with turn:
            compare(name, *work, options)
            sys.stdout.flush()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="default: all")
    parser.add_argument("--autotune", action="store_true", help="compile with max-autotune; slow")
    options = start(parser)
    names, spawn = options.case or list(CASES), multiprocessing.get_context("spawn")
    shared = spawn.Barrier(len(names)), spawn.Lock(), options
    processes = [spawn.Process(target=bench, args=(name, *shared)) for name in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    sys.exit(any(process.exitcode for process in processes))


if __name__ == "__main__":
    main()

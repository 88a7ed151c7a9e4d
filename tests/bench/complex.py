"""Trains ComplEx with eros-kg and with PyTorch in turn, and prints the median time of a step.

Both use FP32, keep the triples on the device, and leave loading and evaluation out. PyTorch also
gets untimed warm-up steps; eros-kg's time includes its first launches. A large set keeps all its
entities but only a sample of its triples. The run fails unless the last epoch's losses agree.
"""

import argparse
import math
import statistics
import tempfile
import time
import timeit
from dataclasses import dataclass
from pathlib import Path

import generate_graph
import numpy as np
import torch
from results import median_ratio, record
from torch.nn import functional
from training import Run, report, run_of, start, step_seconds, train_ours

RATE = 0.1


@dataclass
class Case:
    rank: int
    batch: int
    reg: float
    epochs: int
    cpu_steps: int  # of an epoch, at most
    cuda_steps: int
    negatives: int = 0


CASES = {
    "umls": Case(rank=100, batch=1000, reg=0.005, epochs=50, cpu_steps=11, cuda_steps=11),
    "WN18RR": Case(rank=100, batch=1000, reg=0.1, epochs=4, cpu_steps=3, cuda_steps=170),
    "FB15k-237": Case(rank=25, batch=100, reg=0.05, epochs=2, cpu_steps=150, cuda_steps=1500),
    "generated": Case(128, 1024, 0.005, epochs=2, cpu_steps=400, cuda_steps=1000, negatives=150),
}


@dataclass
class Graph:
    triples: np.ndarray
    entities: int
    relations: int


class ComplEx(torch.nn.Module):
    def __init__(self, entities, relations, case):
        super().__init__()
        self.case = case
        sparse = case.negatives > 0
        self.entity = torch.nn.Embedding(entities, 2 * case.rank, sparse=sparse)
        self.relation = torch.nn.Embedding(2 * relations, 2 * case.rank)
        for table in self.parameters():
            table.data *= 1e-3

    def contrast(self, query, o, ids):
        if not self.case.negatives:
            return functional.cross_entropy(query @ self.entity.weight.T, ids)
        entities = self.entity.num_embeddings
        sample = torch.randint(entities, (self.case.negatives,), device=ids.device)
        wrong = query @ self.entity(sample).T + math.log(entities / len(sample))
        wrong = wrong.masked_fill(sample == ids[:, None], -math.inf)
        scores = torch.cat([(query * o).sum(1, keepdim=True), wrong], 1)
        return functional.cross_entropy(scores, torch.zeros_like(ids))

    def forward(self, batch):
        rows = self.entity(batch[:, 0]), self.relation(batch[:, 1]), self.entity(batch[:, 2])
        halves = [row.chunk(2, 1) for row in rows]
        (a, b), (c, d) = halves[:2]
        query = torch.cat([a * c - b * d, a * d + b * c], 1)
        cubes = sum(((re**2 + im**2) ** 1.5).sum() for re, im in halves)
        return self.contrast(query, rows[2], batch[:, 2]) + self.case.reg * cubes / len(batch)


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
    for split, rows in ("train", graph.triples), ("valid", labels), ("test", labels[:1]):
        np.savetxt(folder / f"{split}.txt", rows, "%d", "\t")


def run_pytorch(case, graph, device):
    reciprocals = graph.triples[:, ::-1] + [0, graph.relations, 0]
    triples = torch.from_numpy(np.concatenate([graph.triples, reciprocals])).to(device)

    def train(epochs, limit):
        model = ComplEx(graph.entities, graph.relations, case).to(device)
        optimiser = torch.optim.Adagrad(model.parameters(), lr=RATE)
        model.entity.weight[0, 0].item()  # waits for the device
        started = time.perf_counter()
        for _ in range(epochs):
            total = torch.zeros((), device=device)
            order = torch.randperm(len(triples), device=device)[:limit]
            for batch in triples[order].split(case.batch):
                loss = model(batch)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                total += loss.detach() * len(batch)
        mean = total.item() / len(triples)
        return Run(time.perf_counter() - started, mean)

    train(1, 2 * case.batch)
    return train(case.epochs, len(triples))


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


def compare(name, folder, options):
    case, graph = CASES[name], read_graph(name, options)
    most = getattr(case, f"{options.device}_steps") * case.batch // 2
    graph.triples = graph.triples[np.random.default_rng(0).permutation(len(graph.triples))[:most]]
    write_graph(graph, folder)
    settings = {key: value for key, value in vars(case).items() if not key.endswith("_steps")}
    settings |= {"data": folder, "out": folder / "model", "lr": RATE, "eval-limit": 10}
    ours, theirs, products = [], [], []
    time_products = bare_products_timer(case, graph, options.device)
    for _ in range(options.repeats):
        before = time_products()
        ours.append(run_of(train_ours("complex", settings, options)))
        products.append((before + time_products()) / 2)
        theirs.append(run_pytorch(case, graph, options.device))
    steps = case.epochs * math.ceil(2 * len(graph.triples) / case.batch)
    report(name, ours, theirs, steps)
    record(f"{name} products", step_seconds(ours, steps), products)
    bare, over = statistics.median(products), median_ratio(products, step_seconds(ours, steps))
    print(f"{'':10} its products alone {1000 * bare:.3f} ms: ours is {over:.2f} times")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="default: all")
    options = start(parser)
    for name in options.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            compare(name, Path(folder), options)


if __name__ == "__main__":
    main()

"""Trains ComplEx with eros-kg and with PyTorch in turn, and prints the median time of a step.

Both use FP32, keep the triples on the device, and leave loading and evaluation out. PyTorch also
gets untimed warm-up steps; eros-kg's time includes its first launches. The run fails unless the
two last-epoch losses agree.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from generate_graph import generate
from torch.nn import functional

RATE = 0.1
LOSS_TOLERANCE = 0.03  # the two draw different random numbers


@dataclass
class Case:
    rank: int
    batch: int
    reg: float
    epochs: int
    negatives: int = 0


CASES = {
    "umls": Case(rank=100, batch=1000, reg=0.005, epochs=50),
    "WN18RR": Case(rank=100, batch=1000, reg=0.1, epochs=5),
    "FB15k-237": Case(rank=25, batch=100, reg=0.05, epochs=1),
    "generated": Case(rank=128, batch=1024, reg=0.005, epochs=1, negatives=150),
}


class ComplEx(torch.nn.Module):
    def __init__(self, entities: int, relations: int, case: Case) -> None:
        super().__init__()
        self.case = case
        sparse = case.negatives > 0
        self.entity = torch.nn.Embedding(entities, 2 * case.rank, sparse=sparse)
        self.relation = torch.nn.Embedding(2 * relations, 2 * case.rank)
        for table in self.parameters():
            table.data *= 1e-3

    def contrast(self, query: torch.Tensor, o: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        if not self.case.negatives:
            return functional.cross_entropy(query @ self.entity.weight.T, ids)
        entities = self.entity.num_embeddings
        sample = torch.randint(entities, (self.case.negatives,), device=ids.device)
        wrong = query @ self.entity(sample).T + math.log(entities / len(sample))
        wrong = wrong.masked_fill(sample == ids[:, None], -math.inf)
        scores = torch.cat([(query * o).sum(1, keepdim=True), wrong], 1)
        return functional.cross_entropy(scores, torch.zeros_like(ids))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        rows = self.entity(batch[:, 0]), self.relation(batch[:, 1]), self.entity(batch[:, 2])
        halves = [row.chunk(2, 1) for row in rows]
        (a, b), (c, d) = halves[:2]
        query = torch.cat([a * c - b * d, a * d + b * c], 1)
        cubes = sum(((re**2 + im**2) ** 1.5).sum() for re, im in halves)
        return self.contrast(query, rows[2], batch[:, 2]) + self.case.reg * cubes / len(batch)


def read_training_triples(data: Path, model: Path) -> tuple[torch.Tensor, int, int]:
    """With eros-kg's ids, and reciprocals added."""
    entities, relations = (
        {label: i for i, label in enumerate((model / name).read_text().splitlines())}
        for name in ("entities.txt", "relations.txt")
    )
    if data.is_dir():
        rows = (line.split() for line in (data / "train.txt").open())
    else:
        count = json.loads((model / "metrics.json").read_text())["train_triples"]
        edges = sorted(data.read_text().splitlines()[1:], key=lambda line: line[-6:])[:count]
        rows = ([row[0], row[2], row[3]] for row in map(str.split, edges))
    ids = np.fromiter(((entities[s], relations[r], entities[o]) for s, r, o in rows), "3i8")
    triples = np.concatenate([ids, ids[:, ::-1] + [0, len(relations), 0]])
    return torch.from_numpy(triples), len(entities), len(relations)


def run_pytorch(case: Case, graph: tuple[torch.Tensor, int, int], device: str) -> tuple[float, float]:
    triples = graph[0].to(device)

    def train(epochs: int, limit: int) -> tuple[float, float]:
        model = ComplEx(graph[1], graph[2], case).to(device)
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
        return time.perf_counter() - started, mean

    train(1, 3 * case.batch)
    return train(case.epochs, len(triples))


def run_ours(case: Case, data: Path, out: Path, options: argparse.Namespace) -> tuple[float, float]:
    settings = vars(case) | {"data": data, "out": out, "lr": RATE, "eval-limit": 100}
    settings |= {"device": options.device, "threads": options.threads}
    command = [options.program, "complex", "train", *(f"--{k}={v}" for k, v in settings.items())]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    metrics = json.loads((out / "metrics.json").read_text())
    return metrics["train_seconds"], metrics["epoch_losses"][-1]


def compare(name: str, scratch: Path, options: argparse.Namespace) -> bool:
    case, data = CASES[name], options.data / name
    if name == "generated":
        generate(data := scratch / "edges.tsv")
    ours, theirs, graph = [], [], None
    for _ in range(options.repeats):
        ours.append(run_ours(case, data, scratch / "model", options))
        graph = graph or read_training_triples(data, scratch / "model")
        theirs.append(run_pytorch(case, graph, options.device))
    steps = case.epochs * math.ceil(len(graph[0]) / case.batch)
    our_ms, their_ms = (
        1000 * statistics.median(seconds for seconds, _ in runs) / steps for runs in (ours, theirs)
    )
    print(
        f"{name:10} eros-kg {our_ms:8.3f} ms  PyTorch {their_ms:8.3f} ms  {their_ms / our_ms:5.1f}x"
        f"  loss {ours[0][1]:.3f} and {theirs[0][1]:.3f}",
        flush=True,
    )
    return math.isclose(ours[0][1], theirs[0][1], rel_tol=LOSS_TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--data", type=Path, required=True, help="holds a folder for each set")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--case", action="append", choices=CASES, help="default: all")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    hardware = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU"
    print(f"PyTorch {torch.__version__} on {hardware}, {options.threads} threads")
    with tempfile.TemporaryDirectory() as scratch:
        agreed = [compare(name, Path(scratch), options) for name in options.case or CASES]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())

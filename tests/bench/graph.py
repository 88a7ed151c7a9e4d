"""Trains the graph branch for an epoch of ICEWS14 with eros-kg and with PyTorch in turn.

It prints the median time of a step, sampling included, and PyTorch's time without its sampling.
The run fails unless the losses agree, and PyTorch gets eros-kg's nDCG from eros-kg's weights.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import torch
from graph_peer import Timeline, first_values, forward
from safetensors.torch import load_file
from torch.nn import functional
from training import Run, report, run_of, start, step_ms, train_ours

NDCG_TOLERANCE = 0.003  # the two sample different neighbours


def run_pytorch(timeline, like, settings, steps):
    """Returns the whole run, and the run less its sampling."""
    weights = {name: first_values(name, like[name]).requires_grad_() for name in like}
    network = [weight for name, weight in weights.items() if name != "entity"]
    optimisers = (
        torch.optim.AdamW(network, settings["lr"], weight_decay=settings["decay"], fused=True),
        torch.optim.Adagrad([weights["entity"]], settings["entity-lr"]),
    )
    total, sampling, started = 0, 0, time.perf_counter()
    for step in range(steps):
        before = time.perf_counter()
        cut, pairs, targets = timeline.exercise(settings["batch"])
        sample = timeline.sample(cut, pairs, settings["dropout"])
        sampling += time.perf_counter() - before
        loss = functional.cross_entropy(forward(weights, sample), targets)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network, 1)
        pace = min(20 * (step + 1) / steps, 1 - step / steps)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
        total += loss.detach()
    mean = total.item() / steps
    seconds = time.perf_counter() - started
    return Run(seconds, mean), Run(seconds - sampling, mean)


@torch.no_grad()
def validation_ndcg(timeline, weights, settings):
    cut = timeline.ends[0]
    pairs, truth = timeline.future(cut, timeline.ends[1])
    logits = forward(weights, timeline.sample(cut, pairs, 0))
    order = timeline.rank(cut, pairs, logits, settings).argsort(descending=True)
    discounts = 1 / torch.log2(torch.arange(timeline.relations, device=timeline.device) + 2)
    ideal = discounts.cumsum(0)[truth.sum(1) - 1]
    return ((truth.gather(1, order) * discounts).sum(1) / ideal).mean().item()


def compare(out, options):
    ours, theirs = [], []
    for _ in range(options.repeats):
        metrics = train_ours(
            "graph", {"data": options.data / "ICEWS14", "out": out, "epochs": 1}, options
        )
        ours.append(run_of(metrics))
        settings, weights = (
            metrics["settings"],
            load_file(out / "model.safetensors", options.device),
        )
        relations = len(weights["head.logits"])
        timeline = Timeline(
            load_file(out / "graph.safetensors"), relations, settings, options.device
        )
        steps = math.ceil(metrics["train_triples"] / settings["batch"])
        run_pytorch(timeline, weights, settings, 3)
        theirs.append(run_pytorch(timeline, weights, settings, steps))
    whole, unsampled = zip(*theirs, strict=True)
    report("ICEWS14", ours, whole, steps)
    ndcg = metrics["valid"]["ndcg"], validation_ndcg(timeline, weights, settings)
    print(f"{'':10} PyTorch less its sampling {step_ms(unsampled, steps):.3f} ms; {steps} steps")
    print(f"{'':10} validation nDCG from the same weights: {ndcg[0]:.4f} and {ndcg[1]:.4f}")
    assert math.isclose(*ndcg, abs_tol=NDCG_TOLERANCE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), start(argparse.ArgumentParser(description=__doc__)))

"""Trains the graph branch for an epoch of ICEWS14 with eros-kg and with PyTorch in turn.

It prints the median time of a step, sampling included, and PyTorch's time without its sampling.
PyTorch's malloc is tuned. On the CPU it also runs with the network compiled for changing sizes,
which is not timed. Its sampling stays eager, since every size there depends on the data.

The run fails unless the losses agree, and PyTorch gets eros-kg's nDCG from eros-kg's weights.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import torch
from graph_peer import Timeline, first_values, forward, network
from results import median_ratio, record
from safetensors.torch import load_file
from torch.nn import functional
from training import (
    LOSS_TOLERANCE,
    Run,
    run_of,
    start,
    step_ms,
    step_seconds,
    train_ours,
    tune_malloc,
)

NDCG_TOLERANCE = 0.003  # the two sample different neighbours
WARM_UP_STEPS = 12  # enough for the compiler to see every size change


def run_pytorch(form, timeline, like, settings, steps):
    """Returns the whole run, and the run less its sampling."""
    weights = {name: first_values(name, like[name]).requires_grad_() for name in like}
    dense = [weight for name, weight in weights.items() if name != "entity"]
    optimisers = (
        torch.optim.AdamW(dense, settings["lr"], weight_decay=settings["decay"], fused=True),
        torch.optim.Adagrad([weights["entity"]], settings["entity-lr"]),
    )
    total, sampling, started = 0, 0, time.perf_counter()
    for step in range(steps):
        before = time.perf_counter()
        cut, pairs, targets = timeline.exercise(settings["batch"])
        sample = timeline.sample(cut, pairs, settings["dropout"])
        sampling += time.perf_counter() - before
        loss = functional.cross_entropy(forward(weights, sample, form), targets)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(dense, 1)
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


def train(out, options):
    settings = {"data": options.data / "ICEWS14", "out": out, "epochs": 1}
    return train_ours("graph", settings, options)


def prepare(out, options):
    """PyTorch's forms of the network, warmed up, and what run_pytorch() takes after the form."""
    tune_malloc()
    metrics = train(out, options)
    settings, weights = metrics["settings"], load_file(out / "model.safetensors", options.device)
    relations = len(weights["head.logits"])
    timeline = Timeline(load_file(out / "graph.safetensors"), relations, settings, options.device)
    forms = {"eager": network}
    if options.device == "cpu":
        forms["compiled fp32"] = torch.compile(network, fullgraph=True)
    for form in forms.values():
        run_pytorch(form, timeline, weights, settings, WARM_UP_STEPS)
    torch.compiler.set_stance("fail_on_recompile")
    ndcg = metrics["valid"]["ndcg"], validation_ndcg(timeline, weights, settings)
    print(f"validation nDCG from the same weights: {ndcg[0]:.4f} and {ndcg[1]:.4f}")
    assert math.isclose(*ndcg, abs_tol=NDCG_TOLERANCE)
    steps = math.ceil(metrics["train_triples"] / settings["batch"])
    return forms, (timeline, weights, settings, steps)


def compare(out, forms, work, options):
    ours, theirs, steps = [], {label: [] for label in forms}, work[-1]
    for _ in range(options.repeats):
        ours.append(run_of(train(out, options)))
        for label, form in forms.items():
            theirs[label].append(run_pytorch(form, *work))
    print(f"eros-kg       {step_ms(ours, steps):8.3f} ms  loss {ours[0].loss:.3f}  {steps} steps")
    for label, runs in theirs.items():
        whole, unsampled = zip(*runs, strict=True)
        rounds = step_seconds(ours, steps), step_seconds(whole, steps)
        record(f"ICEWS14 {label}", *rounds)
        print(
            f"{label:13} {step_ms(whole, steps):8.3f} ms  loss {whole[0].loss:.3f}"
            f"  {median_ratio(*rounds):5.2f}x  less its sampling {step_ms(unsampled, steps):.3f} ms"
        )
        assert math.isclose(ours[0].loss, whole[0].loss, rel_tol=LOSS_TOLERANCE), "losses differ"


def main():
    options = start(argparse.ArgumentParser(description=__doc__))
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), *prepare(Path(folder), options), options)


if __name__ == "__main__":
    main()

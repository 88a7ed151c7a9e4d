"""Runs eros-kg and its peers in turn, and prints one table of medians and ratios.

A ratio is the peer's time or memory over ours, taken within a round, so that a machine whose speed
drifts favours neither. It fails if a benchmark does, as when two results disagree.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from results import FILE_VARIABLE, ratios

SCALES = {"ms": 1e3, "s": 1, "GB": 1e-9}


@dataclass
class Measure:
    key: str  # as the benchmark records it
    title: str
    peer: str
    unit: str = "ms"


def beside_pytorch(key, title):
    return [
        Measure(f"{key} eager", title, "PyTorch, eager"),
        Measure(f"{key} compiled fp32", title, "PyTorch, compiled"),
        Measure(f"{key} compiled bf16", f"{title}, BF16", "PyTorch, compiled"),
    ]


# Each row is a process of its own, since malloc's settings and peak memory are a process's.
ROWS = {
    "wn18rr": (
        "complex.py --case WN18RR",
        *beside_pytorch("WN18RR", "WN18RR step"),
        Measure("WN18RR products", "WN18RR step", "its bare products"),
    ),
    "umls": ("complex.py --case umls", *beside_pytorch("umls", "umls step")),
    "sampled": ("complex.py --case generated", *beside_pytorch("generated", "Sampled step")),
    "graph": ("graph.py", *beside_pytorch("ICEWS14", "Graph branch step")),
    "text": (
        "text_in_turn.py",
        *beside_pytorch("forward", "SmolLM2 forward"),
        Measure("forward llama.cpp fp32", "SmolLM2 forward", "llama.cpp"),
        Measure("forward llama.cpp bf16", "SmolLM2 forward, BF16", "llama.cpp"),
        Measure("forward memory", "SmolLM2 forward", "PyTorch, eager", "GB"),
        *beside_pytorch("step", "SmolLM2 LoRA step"),
        Measure("step memory", "SmolLM2 LoRA step", "PyTorch, eager", "GB"),
    ),
    "mrr": ("time_to_mrr.py", Measure("mrr", "Time to MRR 0.30", "PyKEEN", "s")),
}


def run(row, options):
    """What the row recorded, by key, or None if it failed."""
    script, *flags = ROWS[row][0].split()
    flags += [f"--{name}={getattr(options, name)}" for name in ("program", "data", "repeats")]
    with tempfile.NamedTemporaryFile("r") as results:
        command = [sys.executable, Path(__file__).with_name(script), *flags]
        environment = os.environ | {FILE_VARIABLE: results.name}
        if subprocess.run(command, env=environment, stdout=sys.stderr, check=False).returncode:
            return None
        return {key: sides for key, *sides in map(json.loads, results)}


def summarise(measure, ours, theirs):
    each = ratios(ours, theirs)
    return vars(measure) | {
        "ours": SCALES[measure.unit] * statistics.median(ours),
        "theirs": SCALES[measure.unit] * statistics.median(theirs),
        "ratio": statistics.median(each),
        "range": [min(each), max(each)],
    }


def print_table(lines):
    print(f"{'Work':24} {'Peer':18} {'eros-kg':>9} {'Peer':>9} {'Ratio':>6} {'Range':>11}")
    for line in lines:
        ours, theirs = (f"{line[side]:.4g} {line['unit']}" for side in ("ours", "theirs"))
        spread = "-".join(f"{ratio:.2f}" for ratio in line["range"])
        print(
            f"{line['title']:24} {line['peer']:18} {ours:>9} {theirs:>9}"
            f" {line['ratio']:6.2f} {spread:>11}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--repeats", type=int, default=5, help="rounds of each row but mrr")
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--scheduler",
        nargs="?",
        const="",
        metavar="FLAGS",
        help="then run `make bench-overhead` with these flags; it needs root",
    )
    parser.add_argument("--program", required=True)
    parser.add_argument("--data", required=True, help="holds a folder for each set")
    options = parser.parse_args()

    lines, failed = [], []
    for row in options.only:
        print(f"=== {row}", file=sys.stderr)
        if results := run(row, options):
            taken = [measure for measure in ROWS[row][1:] if measure.key in results]
            lines += [summarise(measure, *results[measure.key]) for measure in taken]
        else:
            failed.append(row)
    if options.json:
        print(json.dumps({"measures": lines, "failed": failed}))
    else:
        print_table(lines)
    sys.stdout.flush()
    if options.scheduler is not None:
        make = ["make", "-s", "bench-overhead"]
        out = sys.stderr if options.json else sys.stdout
        flags = f"BENCH_FLAGS={options.scheduler}"
        if subprocess.run([*make, flags], stdout=out, check=False).returncode:
            failed.append("scheduler")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

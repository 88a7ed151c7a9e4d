"""Runs eros-kg and its peers in turn, and prints one table of medians and ratios beside the goals.

It fails if a benchmark does, as when two results disagree. A missed goal is only marked.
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
    unit: str
    goal: float
    at_most: bool = False  # the ratio is then ours over the peer's


# Each row is a process of its own, since malloc's settings and peak memory are a process's.
ROWS = {
    "wn18rr": (
        "complex.py --case WN18RR --compile",
        Measure("WN18RR eager", "WN18RR step", "ms", 2.2),
        Measure("WN18RR compiled", "  compiled", "ms", 1),
        Measure("WN18RR products", "  over bare SGEMMs", "ms", 1.15, at_most=True),
    ),
    "wn18rr-tuned": (
        "complex.py --case WN18RR --tuned-malloc --compile",
        Measure("WN18RR eager", "WN18RR, malloc tuned", "ms", 1.3),
        Measure("WN18RR compiled", "  compiled", "ms", 1),
    ),
    "umls": (
        "complex.py --case umls --compile",
        Measure("umls eager", "umls step", "ms", 3),
        Measure("umls compiled", "  compiled", "ms", 1),
    ),
    "sampled": (
        "complex.py --case generated --compile",
        Measure("generated eager", "Sampled step", "ms", 3),
        Measure("generated compiled", "  compiled", "ms", 1),
    ),
    "graph": ("graph.py", Measure("ICEWS14", "Graph branch step", "ms", 2)),
    "text": (
        "text_in_turn.py",
        Measure("forward", "SmolLM2 forward", "ms", 1.2),
        Measure("forward memory", "  peak memory", "GB", 0.5, at_most=True),
        Measure("step", "SmolLM2 LoRA step", "ms", 1.2),
        Measure("step memory", "  peak memory", "GB", 0.5, at_most=True),
    ),
    "mrr": ("time_to_mrr.py", Measure("mrr", "Time to MRR 0.30", "s", 5)),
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
    each = ratios(theirs, ours) if measure.at_most else ratios(ours, theirs)
    ratio = statistics.median(each)
    return vars(measure) | {
        "ours": SCALES[measure.unit] * statistics.median(ours),
        "peer": SCALES[measure.unit] * statistics.median(theirs),
        "ratio": ratio,
        "range": [min(each), max(each)],
        "reached": ratio <= measure.goal if measure.at_most else ratio >= measure.goal,
    }


def print_table(lines):
    print(f"{'Work':20} {'eros-kg':>9} {'Peer':>9} {'Ratio':>6} {'Range':>11}  Goal")
    for line in lines:
        ours, peer = (f"{line[side]:.4g} {line['unit']}" for side in ("ours", "peer"))
        spread = "-".join(f"{ratio:.2f}" for ratio in line["range"])
        goal = f"{'<=' if line['at_most'] else '>='} {line['goal']:<4}"
        verdict = "reached" if line["reached"] else "MISSED"
        print(
            f"{line['title']:20} {ours:>9} {peer:>9} {line['ratio']:6.2f} {spread:>11}"
            f"  {goal} {verdict}"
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
            lines += [summarise(measure, *results[measure.key]) for measure in ROWS[row][1:]]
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

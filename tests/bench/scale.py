"""Trains an epoch on a generated graph of Hakken's size, and prints its time and peak memory."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from generate_graph import generate

SETTINGS = {"complex": ["--rank=128", "--negatives=150", "--batch=1024"], "graph": []}
MOST_BYTES = 2e9


def measure(workload, folder, options):
    command = [options.program, workload, "train", "--data", folder / "edges.tsv", "--out", folder]
    command += ["--epochs=1", "--eval-limit=1000", "--device", options.device, "--threads=2"]
    started = time.perf_counter()
    child = subprocess.Popen(command + SETTINGS[workload], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    metrics = json.loads((folder / "metrics.json").read_text())
    host, device = 1024 * usage.ru_maxrss, metrics["peak_device_bytes"]
    print(
        f"{workload}: {metrics['train_triples']} training triples in {metrics['train_seconds']:.1f} s,"
        f" {time.perf_counter() - started:.1f} s with loading and evaluation;"
        f" peak resident {host / 1e9:.2f} GB, allocated on {options.device} {device / 1e9:.2f} GB",
        flush=True,
    )
    assert (device if options.device == "cuda" else host) < MOST_BYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--workload", action="append", choices=SETTINGS, help="default: complex")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder) / "edges.tsv")
        for workload in options.workload or ["complex"]:
            measure(workload, Path(folder), options)


if __name__ == "__main__":
    main()

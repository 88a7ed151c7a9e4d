"""Times `eros-kg discover` on the generated graph of Hakken's size, and on a quarter of its triples.

The model is trained on the first two years only, which is enough for timing. Discovery knows all.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from generate_graph import generate

MOST_SECONDS = 2


def run(command):
    """Returns the seconds after loading, and a line about the whole run."""
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    log = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, log
    seconds = float(re.search(r"in ([\d.]+) s after loading", log)[1])
    return seconds, (
        f"{seconds:.2f} s after loading, {time.perf_counter() - started:.1f} s in all,"
        f" peak resident {1024 * usage.ru_maxrss / 1e9:.2f} GB"
    )


def measure(data, options):
    model = data.with_suffix("")
    compute = ["--device", options.device, "--threads", options.threads]
    train = [options.program, "graph", "train", "--data", data, "--out", model, "--epochs=1"]
    train += ["--valid-from=1977", "--test-from=1978", "--eval-limit=1000"]
    subprocess.run(train + compute, check=True, stdout=subprocess.DEVNULL)
    command = [options.program, "discover", "--model", model, *compute]
    for entity in ("n0", "n1000", "n200000"):
        seconds, line = run([*command, "--entity", entity])
        print(f"{data.stem}, {entity}: {line}", flush=True)
        assert seconds < MOST_SECONDS
    print(f"{data.stem}, the whole graph: {run(command)[1]}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", default="2")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        full, quarter = Path(folder) / "full.tsv", Path(folder) / "quarter.tsv"
        generate(full)
        with full.open() as rows, quarter.open("w") as out:
            out.writelines(row for number, row in enumerate(rows) if number % 4 == 0)
        for data in (quarter, full):
            measure(data, options)


if __name__ == "__main__":
    main()

"""Runs `eros-kg text` and `eros-kg split` end to end on a card, and compares their results.

One process on the card is the standard. The split, and runs that SIGTERM stopped and that were
resumed, may differ from it by the rounding of atomic additions, and the CPU by that of BF16.
It needs a running munged, and nothing beyond Python itself.
"""

import argparse
import csv
import json
import re
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

HOST, PATIENCE, QUERIES = "127.0.0.1", 300, 600
LESSONS = ["--entity-tokens=24", "--pairs=400", "--batch=8", "--epochs=2", "--lr=0.001"]
MEASURED = ["--eval-limit", 200]
# A form's group of commands, whether it is stopped once, and whether it uses the CPU.
FORMS = {
    "one process": ("text", False, False),
    "resumed": ("text", True, False),
    "split": ("split", False, False),
    "split, resumed": ("split", True, False),
    "the CPU": ("text", False, True),
}


class Form:
    """One way to run the commands. Each method returns the numbers that are compared."""

    def __init__(self, name, folder, options):
        self.group, self.stops, on_cpu = FORMS[name]
        self.options, self.graph = options, folder / "graph"
        self.folder, self.standard = folder / name, folder / next(iter(FORMS)) / "model"
        self.compute = ["--device", "cpu" if on_cpu else options.device, "--threads", 4]
        self.folder.mkdir()

    def start_graph_side(self, cleanup):
        with socket.create_server((HOST, 0)) as probe:
            at = ["--graph-at", f"{HOST}:{probe.getsockname()[1]}", "--peer-wait", 30]
        command = [self.options.program, "split", "graph", "--graph", self.graph, *at]
        side = subprocess.Popen(
            list(map(str, command + self.compute)), stderr=subprocess.PIPE, text=True
        )
        cleanup.enter_context(side)
        cleanup.callback(side.kill)
        return side, at

    def run(self, verb, *flags, status=0):
        with ExitStack() as cleanup:
            side, access = None, ["--graph", self.graph]
            if self.group == "split":
                side, access = self.start_graph_side(cleanup)
            texts = self.options.data / "entity-text.tsv"
            command = [self.options.program, self.group, verb, *access, *self.compute, *flags]
            result = run(
                *command, "--base", self.options.base, "--entity-text", texts, status=status
            )
            if side and status == 0:
                log = side.communicate(timeout=30)[1]
                assert side.returncode == 0, log
        return result

    def run_to_the_end(self, verb, *flags):
        if not self.stops:
            return self.run(verb, *flags)
        flags += ("--checkpoint-dir", self.folder / f"saved-{verb}")
        stop = "--checkpoint-every", 0, "--checkpoint-command", "kill -TERM $PPID"
        self.run(verb, *flags, *stop, status=128 + signal.SIGTERM)
        result = self.run(verb, *flags)
        assert re.search(r"resum.* [1-9]\d* of", result.stderr), f"not resumed: {result.stderr}"
        return result

    def train(self):
        out = self.folder / "model"
        self.run_to_the_end("train", "--data", self.options.data, *LESSONS, *MEASURED, "--out", out)
        metrics = json.loads((out / "metrics.json").read_text())
        assert metrics["device"] == self.compute[1], f"it ran on {metrics['device']}"
        first, last = metrics["epoch_losses"]
        assert last < first, f"the loss went from {first} to {last}"
        return {"first loss": first, "last loss": last, "nDCG": metrics["test"]["text"]["ndcg"]}

    def eval(self):
        flags = ("--model", self.standard, "--data", self.options.data, *MEASURED, "--json")
        test = json.loads(self.run("eval", *flags).stdout)["test"]
        return {branch: test[branch]["ndcg"] for branch in ("graph", "text", "fused")}

    def predict(self, *flags):
        out = self.folder / "answers.tsv"
        flags += ("--model", self.standard, "--queries", self.folder.parent / "queries.tsv")
        self.run_to_the_end("predict", *flags, "--out", out)
        with out.open() as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        return {
            (row["query"], row["relation"], column): float(row[column])
            for row in rows
            for column in ("score", "graph_score", "text_score")
        }


def run(*command, status=0):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert result.returncode == status, f"status {result.returncode}: {result.stderr[-600:]}"
    return result


def compare(title, forms, work, allowed):
    """Runs the forms at once. `allowed` is the largest difference on the card, and for the CPU."""
    with ThreadPoolExecutor(len(forms)) as pool:
        futures = {name: pool.submit(work, form) for name, form in forms.items()}
    standard, passed = next(iter(futures.values())).result(), True
    shown = ", ".join(f"{key} {value:.4f}" for key, value in standard.items())
    print(f"{title}: {shown if len(standard) < 5 else f'{len(standard)} scores'}")
    for name, future in list(futures.items())[1:]:
        if future.exception() or future.result().keys() != standard.keys():
            print(f"  {name:16} FAILED: {future.exception() or 'it has other rows'}")
            passed = False
            continue
        differences = [abs(value - standard[key]) for key, value in future.result().items()]
        most = allowed[FORMS[name][2]]
        agrees = all(difference <= most for difference in differences)
        print(
            f"  {name:16} within {max(differences):.1e} of {most:g}: {'ok' if agrees else 'FAILED'}"
        )
        passed &= agrees
    return passed


def main(folder, options):
    graph = ("--data", options.data, "--out", folder / "graph", "--device", options.device)
    run(options.program, "graph", "train", *graph)
    queries = (options.data / "queries.tsv").read_text().splitlines(keepends=True)
    (folder / "queries.tsv").write_text("".join(queries[:QUERIES]))
    forms = {name: Form(name, folder, options) for name in FORMS}
    unbroken = {name: form for name, form in forms.items() if not form.stops}
    passed = [
        compare("train", forms, Form.train, (0.01, 0.03)),
        compare("eval", unbroken, Form.eval, (0.003, 0.01)),
        compare("predict", forms, Form.predict, (0.05, 0.3)),
        compare("predict --bits 4", unbroken, lambda form: form.predict("--bits", 4), (0.05, 0.3)),
    ]
    return all(passed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--base", required=True, help="a Hugging Face folder")
    parser.add_argument(
        "--data", type=Path, required=True, help="what the demo's glosses.awk wrote"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch), parser.parse_args()))

"""Times one subject against 1,000 objects, with a text model of each prompt version.

    make bench-one-subject BENCH_FLAGS='--base models/base'
    make bench-one-subject BENCH_FLAGS='--base models/base --device cuda --subjects 10'

It needs nothing beyond Python itself. The texts are WordNet's glosses, and the subject's is of the
median length. The models have a graph branch, and the same barely trained weights. A time leaves
out loading and the first pass, as measured by a run with one query.
"""

import argparse
import json
import random
import shutil
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

GLOSSES = Path(__file__).resolve().parents[2] / "src/sandbox/demo/glosses.awk"
NOUNS = "/usr/share/wordnet/data.noun"
VERSIONS = (1, 2)


def command(options, *arguments):
    return [options.program, *map(str, arguments), "--device", options.device]


def run(options, *arguments):
    result = subprocess.run(
        command(options, *arguments), capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr


def text_inputs(options, folder):
    texts = options.data / "entity-text.tsv"
    return ["--base", options.base, "--graph", folder / "graph", "--entity-text", texts]


def copy_as_version(model, version, copy):
    """Training writes only the newest version. The time does not depend on what was learnt."""
    shutil.copytree(model, copy)
    stored = (model / "model.safetensors").read_bytes()
    end = 8 + struct.unpack_from("<Q", stored)[0]
    header = json.loads(stored[8:end])
    header["__metadata__"]["version"] = str(version)
    text = json.dumps(header).encode()
    (copy / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + stored[end:])


def make_models(options, folder):
    briefly = ["--data", options.data, "--epochs", 1, "--eval-limit", 1]
    run(options, "graph", "train", *briefly, "--out", folder / "graph")
    inputs = text_inputs(options, folder)
    run(options, "text", "train", *briefly, *inputs, "--pairs", 1, "--out", folder / "text")
    for version in VERSIONS:
        copy_as_version(folder / "text", version, folder / f"version-{version}")


def write_queries(options, folder):
    """Several subjects are spread evenly over the lengths of the texts."""
    rows = (options.data / "entity-text.tsv").read_text().splitlines()
    texts = dict(row.split("\t") for row in rows)
    labels = (folder / "text/entities.txt").read_text().splitlines()
    labels.sort(key=lambda label: (len(texts[label]), label))
    count = options.subjects
    subjects = [labels[(2 * i + 1) * len(labels) // (2 * count)] for i in range(count)]
    objects = random.Random(0).sample(labels, options.objects)
    queries = [f"{subject}\t{other}\n" for subject in subjects for other in objects]
    (folder / "all.tsv").write_text("".join(queries))
    (folder / "one.tsv").write_text(queries[0])
    return len(queries)


def seconds_after_loading(options, folder, version, queries):
    arguments = ["--model", folder / f"version-{version}", "--queries", folder / queries]
    predict = command(options, "text", "predict", *text_inputs(options, folder), *arguments)
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(predict, text=True, **pipes) as process:
        log = [(time.monotonic(), line) for line in process.stderr]
    assert process.returncode == 0, "".join(line for _, line in log)
    (loaded,) = (at for at, line in log if "text branch on" in line)
    (answered,) = (at for at, line in log if ", done in" in line)
    return answered - loaded


def compare(options, folder):
    make_models(options, folder)
    queries = write_queries(options, folder)
    times = {version: [] for version in VERSIONS}
    for _ in range(options.repeat):
        for version in VERSIONS:
            start = seconds_after_loading(options, folder, version, "one.tsv")
            times[version].append(
                seconds_after_loading(options, folder, version, "all.tsv") - start
            )
    for version, seconds in times.items():
        median = statistics.median(seconds)
        print(
            f"prompt version {version}: {median:8.3f} s, {queries / median:8.1f} queries a second"
        )
    ratios = sorted(old / new for old, new in zip(*times.values(), strict=True))
    print(f"{statistics.median(ratios):.2f} times as fast ({ratios[0]:.2f} to {ratios[-1]:.2f})")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--base", required=True, help="a Hugging Face folder")
    parser.add_argument("--data", type=Path, help=f"what glosses.awk wrote; else made from {NOUNS}")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--subjects", type=int, default=1, help="more give a card enough to time")
    parser.add_argument("--objects", type=int, default=1000)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not options.data:
            options.data = Path(folder) / "data"
            options.data.mkdir()
            awk = ["awk", "-v", f"out={options.data}", "-f", GLOSSES, NOUNS, NOUNS]
            subprocess.run(awk, check=True)
        compare(options, Path(folder))


if __name__ == "__main__":
    main()

"""Checks what `eros-kg discover` writes against triples that it was never given.

A hypothesis is new if its exact triple is not in the past, and comes true if that triple is in the
future. A pair is related if the future has any triple from its subject to its object. All figures
are computed here, from the program's tables and the data's files.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

TOP = 100
LEAST_AUC, LEAST_GAIN, MOST_GAP = 0.85, 2, 0.05


def read(path):
    return [tuple(line.split()[:4]) for line in path.read_text().splitlines()]


def write(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def cut(rows, count):
    """Before the last `count` rows or so, and between two times."""
    at = len(rows) - count
    while len(rows[0]) == 4 and rows[at - 1][3] == rows[at][3]:
        at -= 1
    return rows[:at], rows[at:]


def prepare(data, folder, earlier):
    """With times, the program's test file is one triple of the past. Without, the program needs
    the size of the future, and --without-test keeps it from the triples."""
    train, valid, future = (read(data / f"{name}.txt") for name in ("train", "valid", "test"))
    timed = len(train[0]) == 4
    horizon = len(valid)
    if earlier and not timed:
        random.Random(0).shuffle(train)
    for _ in range(earlier):
        future = valid
        train, valid = cut(train, horizon)
    folder.mkdir(exist_ok=True)
    write(folder / "train.txt", train)
    write(folder / "valid.txt", valid)
    write(folder / "test.txt", valid[-1:] if timed else future)
    return train + valid, future


class Graph:
    def __init__(self, past, future):
        self.known = {row[:3] for row in past}
        self.true = {row[:3] for row in future} - self.known
        self.related = {(row[0], row[2]) for row in future}
        self.edges = Counter(entity for row in past for entity in (row[0], row[2]))
        self.entities = sorted(self.edges)
        self.partners = defaultdict(set)
        self.relations = Counter(relation for _, relation, _ in self.known)
        self.roles = Counter()
        for subject, relation, object_ in self.known:
            self.roles.update([(subject, relation, 0), (object_, relation, 1)])
            self.partners[subject].add(object_)
            self.partners[object_].add(subject)

    def linked(self, pair):
        return pair[1] in self.partners[pair[0]]

    def best_pairs(self, score, unlinked):
        """Both scores are bounded by the degrees, so the busiest entities hold the best pairs."""
        busy = [entity for entity, _ in self.edges.most_common(500)]
        pairs = [(a, b) for a in busy for b in busy if a != b]
        pairs = [pair for pair in pairs if not (unlinked and self.linked(pair))]
        return sorted(pairs, key=score, reverse=True)[:TOP]

    def by_counts(self, pair):
        subject, object_ = pair

        def share(relation):
            usual = self.relations[relation] / len(self.known)
            own = (self.roles[subject, relation, 0] + usual) * (self.roles[object_, relation, 1] + usual)
            return 0 if (subject, relation, object_) in self.known else own / usual

        return {"subject": subject, "relation": max(sorted(self.relations), key=share), "object": object_}

    def baselines(self):
        return {
            "degrees": lambda pair: self.edges[pair[0]] * self.edges[pair[1]],
            "common neighbours": lambda pair: len(self.partners[pair[0]] & self.partners[pair[1]]),
        }


def triple(row):
    return row["subject"], row["relation"], row["object"]


def auc(positive, negative):
    negative = np.sort(negative)
    below = np.searchsorted(negative, positive, "left") + np.searchsorted(negative, positive, "right")
    return below.mean() / 2 / len(negative)


def check_pairs(graph, discover, folder):
    draw = random.Random(0)
    future = sorted(
        pair for pair in graph.related if pair[0] != pair[1] and all(e in graph.edges for e in pair)
    )
    others = {tuple(draw.sample(graph.entities, 2)) for _ in future} - graph.related
    objects = [pair[1] for pair in future]
    shuffled = {(a, b) for a, _ in future if (b := draw.choice(objects)) != a} - graph.related
    asked = write(folder / "pairs.tsv", sorted({*future, *others, *shuffled}))
    chances = {(r["subject"], r["object"]): float(r["pair_chance"]) for r in discover("--pairs", asked)}
    scorers = {"discover": chances.__getitem__, **graph.baselines()}
    results = {}
    for name, positive, negative in [
        ("random pairs", future, others),
        ("random pairs, never linked", *([p for p in ps if not graph.linked(p)] for ps in (future, others))),
        ("their subjects and objects shuffled", future, shuffled),
    ]:
        results[name] = {
            scorer: auc(*([score(p) for p in ps if p in chances] for ps in (positive, negative)))
            for scorer, score in scorers.items()
        }
        shown = ", ".join(f"{scorer} {value:.3f}" for scorer, value in results[name].items())
        print(f"AUC of {len(positive)} future pairs against {name}: {shown}")
    return results["random pairs"]["discover"]


def check_top(graph, discover, folder, unlinked):
    """A baseline names pairs. Each gets its likeliest new relation, by counting and by the model."""
    lists = {"discover": discover(*["--unlinked"] * unlinked)}
    for name, score in graph.baselines().items():
        pairs = graph.best_pairs(score, unlinked)
        lists[name] = [graph.by_counts(pair) for pair in pairs]
        lists[f"{name} with our relation"] = discover("--pairs", write(folder / "best.tsv", pairs))
    assert len({triple(row) for row in lists["discover"]} - graph.known) == TOP
    hits = {name: sum(triple(row) in graph.true for row in rows) for name, rows in lists.items()}
    print(
        f"top {TOP}{' never linked' * unlinked}, come true (and pairs related): "
        + ", ".join(
            f"{name} {hits[name]} ({sum(triple(row)[::2] in graph.related for row in rows)})"
            for name, rows in lists.items()
        )
    )
    ours = hits.pop("discover")
    return ours / max(*hits.values(), 1)


def check_chances(graph, discover, folder):
    whole = discover("--top", "3000")
    subjects = random.Random(0).sample(graph.entities, min(300, len(graph.entities)))
    busy = [entity for entity, _ in graph.edges.most_common(100)]
    lists = {
        "top 100": whole[:100],
        "top 1000": whole[:1000],
        "top 1000 never linked": discover("--top", "1000", "--unlinked"),
        "top 10 of random entities": discover("--entities", write(folder / "some.tsv", zip(subjects))),
        "top 10 of the 100 busiest": discover("--entities", write(folder / "busy.tsv", zip(busy))),
    }
    for low, high in [(0, 0.05), (0.05, 0.1), (0.1, 0.2), (0.2, 0.4), (0.4, 1.1)]:
        lists[f"of the top 3000, chances from {low}"] = [r for r in whole if low <= float(r["chance"]) < high]
    gaps = []
    for name, rows in lists.items():
        if not rows:
            continue
        stated = np.mean([float(row["chance"]) for row in rows])
        seen = np.mean([triple(row) in graph.true for row in rows])
        noise = np.sqrt(stated * (1 - stated) / len(rows))
        print(f"{name}: {len(rows)} hypotheses, stated {stated:.3f}, observed {seen:.3f} (± {noise:.3f})")
        if len(rows) >= TOP:
            gaps.append(abs(stated - seen))
    return max(gaps)


def measure(options, folder):
    graph = Graph(*prepare(options.data / options.set, folder / "data", options.earlier))
    compute = ["--device", options.device, "--threads", options.threads]
    model = folder / options.model
    if not (model / "metrics.json").exists():
        train = [options.program, options.model, "train", "--data", folder / "data", "--out", model]
        subprocess.run(train + compute + options.train_options, check=True, stdout=sys.stderr)
    command = [options.program, "discover", "--model", model, *compute]
    if "forecaster" not in json.loads((model / "discover.json").read_text()):
        subprocess.run([*command, "--store"], check=True)

    def discover(*arguments):
        done = subprocess.run([*command, "--without-test", "--no-evidence", *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return list(csv.DictReader(done.stdout.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))

    area = check_pairs(graph, discover, folder)
    gain = check_top(graph, discover, folder, unlinked=False)
    check_top(graph, discover, folder, unlinked=True)
    gap = check_chances(graph, discover, folder)
    print(f"AUC {area:.3f}; {gain:.1f} times the better baseline; chances off by up to {gap:.3f}")
    return area >= LEAST_AUC and gain >= LEAST_GAIN and gap <= MOST_GAP


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--set", default="ICEWS14")
    parser.add_argument("--model", choices=["graph", "complex"], default="graph")
    parser.add_argument("--earlier", type=int, default=0, help="periods; 1 checks against validation")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--keep", type=Path, help="a folder for the model, to use it again")
    parser.add_argument("train_options", nargs="*", help="after --")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        if not measure(options, folder):
            sys.exit(f"wanted: {LEAST_AUC}, {LEAST_GAIN} times, and at most {MOST_GAP}")


if __name__ == "__main__":
    main()

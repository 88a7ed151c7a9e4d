"""Writes a random graph of the size of Hakken's, in the form of its edges.tsv."""

import argparse
from pathlib import Path

import numpy as np

ENTITIES, TRIPLES, RELATIONS, DOMAINS = 254_806, 7_127_960, 23, 7
HEADER = (
    "subject_id\tsubject_domain\trelation_type\tobject_id\tobject_domain"
    "\tyear\tnumber_of_occurrences\n"
)


def draw():
    """Degrees and relations are skewed, as in the literature, and every entity occurs."""
    random = np.random.default_rng(0)
    subjects, objects = (ENTITIES * random.random((2, TRIPLES)) ** 3).astype(int)
    subjects[:ENTITIES] = np.arange(ENTITIES)
    relations = (RELATIONS * random.random(TRIPLES) ** 2).astype(int)
    return np.stack([subjects, relations, objects, random.integers(1975, 2025, TRIPLES)], 1)


def generate(path):
    with path.open("w") as out:
        out.write(HEADER)
        for part in np.array_split(draw(), 1000):
            out.writelines(
                f"n{s}\td{s % DOMAINS}\tr{r}\tn{o}\td{o % DOMAINS}\t{year}\t1\n"
                for s, r, o, year in part.tolist()
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    generate(parser.parse_args().path)

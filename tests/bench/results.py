"""How a benchmark hands its measurements to table.py."""

import json
import os
import statistics

FILE_VARIABLE = "EROS_BENCH_RESULTS"


def ratios(ours, theirs):
    """One for each round. Its two runs were neighbours in time, so a drifting machine cancels."""
    return [their / our for our, their in zip(ours, theirs, strict=True)]


def median_ratio(ours, theirs):
    return statistics.median(ratios(ours, theirs))


def record(name, ours, theirs):
    if FILE_VARIABLE in os.environ:
        with open(os.environ[FILE_VARIABLE], "a") as results:
            print(json.dumps([name, ours, theirs]), file=results)

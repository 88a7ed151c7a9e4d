"""Measures sbatch's throughput with the plugins and erosd, against stock Slurm."""

# The two systems take turns. Each one's daemons are stopped outside its turn, so that background work
# counts against the system that does it. The jobs are all alike, so erosd fetches one script for a
# whole run of them.

import argparse
import os
import random
import re
import signal
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cluster import (
    Cluster,
    options,
    print_table,
    process_of,
    running,
    stop_on_signals,
    write_script,
)

# Stock Slurm is asked for what the plugin makes of the job.
TWO_VARIANTS = """#SBATCH --nodes=2 --gpus-per-node=1
#EROS variant pair --nodes=2
#EROS variant single --nodes=1
#EROS input data
#EROS output results
true"""
JOBS_A_TURN = 20
TURNS_A_SANDBOX = 25
TAKE_TURNS = f"""cd /home/user1
while read -r; do
    start=$EPOCHREALTIME
    for _ in {{1..{JOBS_A_TURN}}}; do sbatch --quiet --hold job.sh; done
    echo $start $EPOCHREALTIME
done"""


class Submitter:
    """Its daemons run only in its own turn, so their work in the background counts against it."""

    def __init__(self, cluster: Cluster, daemons: list[str]) -> None:
        write_script(cluster, TWO_VARIANTS)
        self.daemons = [int(process_of(cluster, "eros", name).name) for name in daemons]
        self.shell = subprocess.Popen(
            ["eros-sandbox", "exec", "--user=user1", "bash", "-ec", TAKE_TURNS],
            env={**os.environ, "EROS_SANDBOX": str(cluster.folder)},
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def signal_daemons(self, number: int) -> None:
        for pid in self.daemons:
            os.kill(pid, number)

    def seconds_for_turn(self) -> float:
        self.signal_daemons(signal.SIGCONT)
        print(file=self.shell.stdin, flush=True)
        start, end = self.shell.stdout.readline().split()
        self.signal_daemons(signal.SIGSTOP)
        return float(end) - float(start)


@contextmanager
def submitter(system: tuple[str, ...], *daemons: str) -> Iterator[Submitter]:
    with running(system) as cluster:
        made = Submitter(cluster, list(daemons))
        with made.shell:
            made.seconds_for_turn()
            yield made


def timed_turns() -> list[tuple[float, float]]:
    """Stock Slurm's seconds and ours, for each turn in a new pair of sandboxes."""
    fragment = (Path(__file__).parents[3] / "etc/slurm.conf.eros.in").read_text()
    scheduling = re.findall(r"^SchedulerParameters=.*", fragment, re.MULTILINE)
    with (
        submitter(("--stock", *options("slurm-conf", *scheduling)), "slurmctld") as stock,
        submitter((), "slurmctld", "erosd") as ours,
    ):
        return [(stock.seconds_for_turn(), ours.seconds_for_turn()) for _ in range(TURNS_A_SANDBOX)]


def throughput(turns: list[tuple[float, float]]) -> float:
    return sum(stock for stock, _ in turns) / sum(ours for _, ours in turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = JOBS_A_TURN * TURNS_A_SANDBOX
    parser.add_argument("--rounds", type=int, default=8, help=f"of {jobs} jobs to each system")
    stop_on_signals()
    turns = [turn for _ in range(parser.parse_args().rounds) for turn in timed_turns()]
    draws = random.Random(0)
    resampled = [throughput(draws.choices(turns, k=len(turns))) for _ in range(2000)]
    low, *_, high = statistics.quantiles(resampled, n=40)
    stock, ours = (1000 * statistics.mean(times) / JOBS_A_TURN for times in zip(*turns))
    print_table(
        [
            ("Measure", "Result"),
            (
                "sbatch throughput, against stock Slurm (95% interval)",
                f"{throughput(turns):.1%} ({low:.1%}-{high:.1%})",
            ),
            ("A submission: stock Slurm; slurm-eros", f"{stock:.2f} ms; {ours:.2f} ms"),
        ]
    )


if __name__ == "__main__":
    main()

"""Measures staging: its share of a shaped link, small files, an array's copies, and a venv."""

import argparse
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import (
    NODES,
    PATIENCE_SECONDS,
    Cluster,
    await_value,
    declare_nodes,
    peak_memory,
    print_table,
    process_of,
    running,
    shell,
    simulate_agents,
    stop_on_signals,
    write_script,
)

Rows = Iterator[tuple[str, str]]

LINK_BITS_A_SECOND = 10**9
RECEIVED, SENT = 0, 8  # columns of /proc/net/dev


def bytes_on_link(process: Path, column: int) -> int:
    (line,) = re.findall(r"eth0:(.*)", (process / "net/dev").read_text())
    return int(line.split()[column])


def seconds_on_link(erosd: Path, column: int, size: int) -> float:
    """From a hundredth of the file to the rest, by the controller's count of bytes."""

    def count() -> int:
        return bytes_on_link(erosd, column)

    first = count()
    await_value(lambda: count() > first + size // 100, PATIENCE_SECONDS, pause=0.01)
    start = time.monotonic()
    await_value(lambda: count() > first + size, PATIENCE_SECONDS, pause=0.01)
    return (time.monotonic() - start) / 0.99


def seconds_in_and_out(cluster: Cluster, work: str) -> tuple[float, float]:
    """From sbatch to the script's start, and from its end until the job's record is home."""
    directives = f"#SBATCH -o log -w {NODES[0]}\n#EROS input in\n#EROS output out"
    write_script(cluster, f"{directives}\necho $EPOCHREALTIME; {work}; echo $EPOCHREALTIME")
    submitted, job = shell(cluster, "echo $EPOCHREALTIME; sbatch --parsable job.sh").split()
    home = cluster.folder / "eros/home/user1"
    record = home / f"eros-{job}.json"
    await_value(record.exists, PATIENCE_SECONDS)
    started, ended = map(float, (home / "log").read_text().split())
    return started - float(submitted), record.stat().st_ctime - ended


def link(arguments: argparse.Namespace) -> Rows:
    size = arguments.mebibytes << 20
    ideal = 8 * size / LINK_BITS_A_SECOND
    with running(declare_nodes(1)) as cluster, ThreadPoolExecutor() as pool:
        for host in "eros", NODES[0]:
            shaping = f"tbf rate {LINK_BITS_A_SECOND}bit burst 1m latency 50ms"
            cluster.sandbox(
                "exec", f"--node={host}", *f"tc qdisc replace dev eth0 root {shaping}".split()
            )
        shell(cluster, f"head -c {size} /dev/urandom >in; sync in")
        beats = pool.submit(simulate_agents, cluster, NODES[0], 2.5 * ideal, ["sim1"])
        erosd = process_of(cluster, "eros", "erosd")
        links = [pool.submit(seconds_on_link, erosd, column, size) for column in (SENT, RECEIVED)]
        wholes = seconds_in_and_out(cluster, "mv in out; echo >>out")
        shell(cluster, f"cmp -n {size} in out")
        for way, on_link, whole in zip(("in", "out"), links, wholes, strict=True):
            yield (
                f"{arguments.mebibytes} MiB {way}, share of 1 Gbit/s: in transfer; in all",
                f"{ideal / on_link.result():.0%}; {ideal / whole:.0%} ({whole:.1f} s)",
            )
        yield "Longest delay of a heartbeat meanwhile", f"{beats.result():.2f} s"
        for host, daemon in ("eros", "erosd"), (NODES[0], "eros-agent"):
            yield f"Peak memory of {daemon}", peak_memory(process_of(cluster, host, daemon))


def small_files_in_and_out(cluster: Cluster, count: int) -> tuple[float, float]:
    make = f"head -c {4096 * count} /dev/urandom | split -b 4096 -a 6 -"
    shell(cluster, f"rm -rf in out; mkdir in; {make} in/; sync -f in")
    seconds = seconds_in_and_out(cluster, f"mkdir out; {make} out/")
    assert int(shell(cluster, "ls out | wc -l")) == count
    return seconds


def small(arguments: argparse.Namespace) -> Rows:
    with running(()) as cluster:
        for count in arguments.files:
            there, back = small_files_in_and_out(cluster, count)
            yield f"{count} files of 4 KiB: in; out", f"{there:.1f} s; {back:.1f} s"


def array(arguments: argparse.Namespace) -> Rows:
    size = arguments.megabytes * 10**6
    with running(()) as cluster:

        def received(node: str) -> int:
            return bytes_on_link(process_of(cluster, node, "eros-agent"), RECEIVED)

        digest = shell(cluster, f"head -c {size} /dev/urandom | tee in | sha256sum")[:64]
        write_script(cluster, "#EROS input in\nopenssl sha256 -r in")
        before = [received(node) for node in NODES]
        shell(cluster, f"sbatch --array=1-{arguments.tasks} job.sh")
        await_value(lambda: not shell(cluster, "squeue -h"), PATIENCE_SECONDS, pause=1)
        assert shell(cluster, "cat slurm-*.out").count(digest) == arguments.tasks
        copies = [(received(node) - first) / size for node, first in zip(NODES, before, strict=True)]
    yield (
        f"Copies of {arguments.megabytes} MB moved to each node for {arguments.tasks} array tasks",
        "; ".join(f"{count:.3f}" for count in copies),
    )


def seconds_to_start(cluster: Cluster, inputs: str, work: str) -> tuple[float, int]:
    """From sbatch to the script's start, and the bytes that its node receives for the job."""
    agent = process_of(cluster, NODES[0], "eros-agent")
    directives = f"#SBATCH -o ../log -w {NODES[0]}\n#EROS input {inputs}"
    write_script(cluster, f"{directives}\necho $EPOCHREALTIME; {work}")
    before = bytes_on_link(agent, RECEIVED)
    submitted = shell(cluster, "cd project; echo $EPOCHREALTIME; sbatch -Q ../job.sh")
    await_value(lambda: not shell(cluster, "squeue -h"), PATIENCE_SECONDS, pause=0.5)
    started, *said = shell(cluster, "cat log").split()
    assert said == shell(cluster, "cat project/said").split(), said
    return float(started) - float(submitted), bytes_on_link(agent, RECEIVED) - before


def environment(arguments: argparse.Namespace) -> Rows:
    if not arguments.venv:
        return
    with running(()) as cluster:
        shell(cluster, "mkdir project")
        venv = cluster.folder / "eros/home/user1/project/.venv"
        subprocess.run(["cp", "-al", arguments.venv, venv], check=True)
        sizes = [path.lstat().st_size for path in venv.rglob("*") if not path.is_dir()]

        def run(number: int, inputs: str, python: str) -> tuple[float, int]:
            shell(cluster, f"cd project; echo {number} >said; echo 'print({number})' >train.py")
            return seconds_to_start(cluster, inputs, f"{python} train.py")

        first, _ = run(0, ".", ".venv/bin/python -c 'import torch' && .venv/bin/python")
        turns = [
            (run(2 * turn + 1, "train.py", "python3"), run(2 * turn + 2, ".", ".venv/bin/python"))
            for turn in range(arguments.turns)
        ]
    alone, beside = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
    least, most = (statistics.median(turn[side][1] for turn in turns) for side in (0, 1))
    yield f"First start with a venv of {len(sizes)} files and {sum(sizes) / 1e9:.1f} GB", f"{first:.1f} s"
    yield (
        "Start after a change of train.py: alone; beside the cached venv",
        f"{alone:.1f} s; {beside:.1f} s ({beside / alone:.1f} times)",
    )
    yield "Received by the node for those jobs", f"{least / 1e3:.0f} kB; {most / 1e3:.0f} kB"


MEASUREMENTS: dict[str, Callable[[argparse.Namespace], Rows]] = {
    measure.__name__: measure for measure in (link, small, array, environment)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS))
    parser.add_argument("--mebibytes", type=int, default=2048, help="to send over the shaped link")
    parser.add_argument("--files", nargs="+", type=int, default=[2000, 20000], help="small ones")
    parser.add_argument("--tasks", type=int, default=100, help="of the array")
    parser.add_argument("--megabytes", type=int, default=200, help="of the array's input")
    parser.add_argument("--venv", help="one with PyTorch, on the disk of $TMPDIR")
    parser.add_argument("--turns", type=int, default=5, help="of jobs with the venv and without")
    arguments = parser.parse_args()
    stop_on_signals()
    rows = [row for name in arguments.only for row in MEASUREMENTS[name](arguments)]
    print_table([("Measure", "Result"), *rows])


if __name__ == "__main__":
    main()

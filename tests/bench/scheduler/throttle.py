"""Times a small job's transfer on a shaped link: alone, and beside a job that saturates it."""

import argparse
import os
import re
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from cluster import (
    Cluster,
    await_value,
    options,
    print_table,
    running,
    sleep,
    stop_on_signals,
)

NODE = "hb5u"
SERVER = "10.77.0.1"
FLOW = "/var/tmp/flow"
AS_USER = ("exec", "--user=user1", "env", "-C", "/home/user1")
DOWNLOAD, UPLOAD, STAGED = "own download", "own upload", "staged input"
WAYS = {DOWNLOAD: "get", UPLOAD: "put", STAGED: "get"}
CONTESTS = {DOWNLOAD: (DOWNLOAD, STAGED), STAGED: (STAGED,), UPLOAD: (UPLOAD,)}


def submit(cluster: Cluster, *lines: str) -> str:
    (cluster.folder / "eros/home/user1/job.sh").write_text("\n".join(("#!/bin/bash", *lines, "")))
    return cluster.sandbox(*AS_USER, "sbatch", "--parsable", "-w", NODE, "job.sh").strip()


def interface_bytes(cluster: Cluster, way: str) -> int:
    """Read from outside the sandbox, which is quick enough to poll."""
    init = (cluster.folder / NODE / "init.pid").read_text().strip()
    counters = Path(f"/proc/{init}/net/dev").read_text().split("eth0:")[1].split()
    return int(counters[0 if way == "get" else 8])


def time_sockets(cluster: Cluster, way: str, size: int) -> float:
    script = ("#EROS variant only --nodes=1", "TIMEFORMAT='took %R'")
    job = submit(cluster, *script, f"time {FLOW} {way} {SERVER} {size}")
    log = cluster.folder / f"eros/home/user1/slurm-{job}.out"
    took = await_value(lambda: log.exists() and re.search(r"took (\S+)\n", log.read_text()), 120)
    return float(took[1])


def time_staging(cluster: Cluster, size: int) -> float:
    """From the attempt's folder on the node to the start of its script."""
    (cluster.folder / "eros/home/user1/input").write_bytes(os.urandom(size))
    job = submit(cluster, "#EROS input input", "sleep 1")
    scratch = cluster.folder / NODE / "var/spool/eros"
    folder = await_value(lambda: next(scratch.glob(f"{job}.*"), None), 60, 0.01)
    start = time.monotonic()
    await_value((folder / "job/script").exists, 120, 0.01)
    return time.monotonic() - start


def time_small(cluster: Cluster, kind: str, arguments: argparse.Namespace) -> float:
    size = arguments.megabytes * 1_000_000
    return statistics.median(
        time_staging(cluster, size) if kind == STAGED else time_sockets(cluster, WAYS[kind], size)
        for _ in range(arguments.repeats)
    )


def start_heavy(cluster: Cluster, kind: str, arguments: argparse.Namespace) -> tuple[str, float]:
    """Returns the job, and the part of the link that it uses once it has settled."""
    way = WAYS[kind]
    rate = arguments.mbit * 125_000
    before = interface_bytes(cluster, way)
    if kind == STAGED:
        (cluster.folder / "eros/home/user1/large").write_bytes(os.urandom(60 * rate))
        job = submit(cluster, "#EROS input large")
    else:
        streams = [f"{FLOW} {way} {SERVER} {10**12} &"] * arguments.streams
        job = submit(cluster, "#EROS variant only --nodes=1", *streams, "wait")
    await_value(lambda: interface_bytes(cluster, way) > before + 4 * rate, 120)
    settled = interface_bytes(cluster, way)
    sleep(4)
    return job, (interface_bytes(cluster, way) - settled) / (4 * rate)


def measure(keys: tuple[str, ...], arguments: argparse.Namespace) -> Iterator[list[str]]:
    conf = options("eros-conf", f"[node {NODE}]", "CountSockets = yes", *keys)
    with running(("--off=cmg-cv16", *conf)) as cluster:
        shutil.copy(arguments.flow, cluster.folder / NODE / FLOW[1:])
        serve = f"setsid --fork {arguments.flow.resolve()} serve {SERVER} >/dev/null 2>&1"
        cluster.sandbox("exec", "sh", "-c", serve)
        cluster.sandbox("shape", NODE, f"{arguments.mbit}mbit")
        alone = {kind: time_small(cluster, kind, arguments) for kind in WAYS}
        for heavy, smalls in CONTESTS.items():
            job, use = start_heavy(cluster, heavy, arguments)
            for small in smalls:
                beside = time_small(cluster, small, arguments)
                times = f"{alone[small]:.2f} s", f"{beside:.2f} s", f"{beside / alone[small]:.2f}"
                lost = "is silent" in (cluster.folder / "eros/log/erosd.log").read_text()
                yield [heavy, f"{use:.0%}", small, *times, "yes" if lost else "no"]
            cluster.sandbox("exec", "scancel", job)
            await_value(lambda: not cluster.sandbox("exec", "squeue", "-h"), 60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", type=Path, help="the program tests/cluster/flow")
    parser.add_argument("--mbit", type=int, default=20, help="the link's rate each way")
    parser.add_argument("--megabytes", type=int, default=5, help="of the small job")
    parser.add_argument("--streams", type=int, default=8, help="of the heavy job")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=("off", "LinkRate", "delay"))
    arguments = parser.parse_args()
    stop_on_signals()
    throttles = {
        "off": (),
        "LinkRate": ("AutoThrottle = yes", f"LinkRate = {arguments.mbit}Mbit"),
        "delay": ("AutoThrottle = yes",),
    }
    rows = [["Throttle", "Heavy job", "Its use", "Small job", "Alone", "Beside", "Ratio", "Lost"]]
    for name, keys in throttles.items():
        if arguments.only in (None, name):
            rows += ([name, *row] for row in measure(keys, arguments))
    print_table(rows)


if __name__ == "__main__":
    main()

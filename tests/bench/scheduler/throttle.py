"""Times a small job's transfer on a shaped link: alone, and beside a job that saturates it."""

import argparse
import os
import re
import shutil
import statistics
import time
from pathlib import Path

from cluster import Cluster, await_value, options, print_table, running, sleep, stop_on_signals

NODE = "hb5u"
SERVER = "10.77.0.1"
FLOW = "/var/tmp/flow"
AS_USER = ("exec", "--user=user1", "env", "-C", "/home/user1")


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


def time_small(cluster: Cluster, way: str, arguments: argparse.Namespace) -> dict[str, float]:
    size = arguments.megabytes * 1_000_000
    timers = {f"own {'download' if way == 'get' else 'upload'}": lambda: time_sockets(cluster, way, size)}
    if way == "get":
        timers["staged input"] = lambda: time_staging(cluster, size)
    return {
        name: statistics.median(timer() for _ in range(arguments.repeats))
        for name, timer in timers.items()
    }


def measure(name: str, keys: tuple[str, ...], arguments: argparse.Namespace) -> list[list[str]]:
    rows = []
    conf = options("eros-conf", f"[node {NODE}]", "CountSockets = yes", *keys)
    with running(("--off=cmg-cv16", *conf)) as cluster:
        shutil.copy(arguments.flow, cluster.folder / NODE / FLOW[1:])
        serve = f"setsid --fork {arguments.flow.resolve()} serve {SERVER} >/dev/null 2>&1"
        cluster.sandbox("exec", "sh", "-c", serve)
        cluster.sandbox("shape", NODE, f"{arguments.mbit}mbit")
        for way in "get", "put":
            alone = time_small(cluster, way, arguments)
            streams = [f"{FLOW} {way} {SERVER} {10**12} &"] * arguments.streams
            before = interface_bytes(cluster, way)
            heavy = submit(cluster, "#EROS variant only --nodes=1", *streams, "wait")
            ten_seconds = arguments.mbit * 1_250_000
            await_value(lambda: interface_bytes(cluster, way) > before + ten_seconds // 2, 120)
            before = interface_bytes(cluster, way)
            sleep(5)
            use = (interface_bytes(cluster, way) - before) / (ten_seconds / 2)
            beside = time_small(cluster, way, arguments)
            lost = "is silent" in (cluster.folder / "eros/log/erosd.log").read_text()
            cluster.sandbox("exec", "scancel", heavy)
            await_value(lambda: not cluster.sandbox("exec", "squeue", "-h"), 60)
            rows += [
                [name, kind, f"{alone[kind]:.2f} s", f"{beside[kind]:.2f} s"]
                + [f"{beside[kind] / alone[kind]:.2f}", f"{use:.0%}", "yes" if lost else "no"]
                for kind in alone
            ]
    return rows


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
    rows = [["Throttle", "Small job", "Alone", "Beside", "Ratio", "Link use by the heavy job", "Lost"]]
    for name, keys in throttles.items():
        if arguments.only in (None, name):
            rows += measure(name, keys, arguments)
    print_table(rows)


if __name__ == "__main__":
    main()

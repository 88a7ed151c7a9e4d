"""Measures what the scheduler costs: submitting, re-planning, heartbeats, staging and logs."""

import argparse
import os
import re
import shlex
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import NODES, Cluster, await_value, options, print_table, running

Rows = Iterator[tuple[str, str]]

TWO_VARIANTS = """#SBATCH --gpus-per-node=1
#EROS variant pair --nodes=2
#EROS variant single --nodes=1
true"""
LINK_BITS_A_SECOND = 10**9
PATIENCE_SECONDS = 600


def shell(cluster: Cluster, command: str) -> str:
    return cluster.sandbox("exec", "--user=user1", "bash", "-ec", f"cd /home/user1; {command}")


def write_script(cluster: Cluster, text: str) -> None:
    shell(cluster, f"printf '#!/bin/bash\\n%s\\n' {shlex.quote(text)} >job.sh")


def seconds_to_submit(cluster: Cluster, count: int, arguments: str = "job.sh") -> float:
    loop = f"for _ in $(seq {count}); do sbatch -Q {arguments}; done"
    start, end = shell(cluster, f"echo $EPOCHREALTIME; {loop}; echo $EPOCHREALTIME").split()
    return float(end) - float(start)


def process_of(cluster: Cluster, host: str, daemon: str) -> Path:
    return Path("/proc") / cluster.sandbox("pid", host, daemon).strip()


def cpu_seconds(process: Path) -> float:
    user, system = (process / "stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_memory(process: Path) -> str:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())
    return f"{int(kibibytes) * 1024 / 1e6:.0f} MB"


def simulate_agents(cluster: Cluster, host: str, seconds: float, names: list[str]) -> float:
    program = Path(__file__).with_name("agents.py").read_text()
    on_host = ("exec", f"--node={host}", "/usr/bin/python3", "-c", program)
    return float(cluster.sandbox(*on_host, str(seconds), *names))


def declare_nodes(count: int) -> tuple[str, ...]:
    """Nodes sim1 and up, which have no slurmd."""
    line = f"NodeName=sim[1-{count}] NodeAddr=127.1.0.[1-{count}] CPUs=4 RealMemory=16384"
    sections = (f"[node sim{number}]" for number in range(1, count + 1))
    return options("slurm-conf", line) + options("eros-conf", *sections)


def submitting(arguments: argparse.Namespace) -> Rows:
    fragment = (Path(__file__).parents[3] / "etc/slurm.conf.eros.in").read_text()
    scheduling = re.findall(r"^SchedulerParameters=.*", fragment, re.MULTILINE)
    with running(("--stock", *options("slurm-conf", *scheduling))) as stock, running(()) as ours:
        for cluster in stock, ours:
            write_script(cluster, TWO_VARIANTS)
        ratios = [
            seconds_to_submit(stock, 50, "--hold job.sh")
            / seconds_to_submit(ours, 50, "--hold job.sh")
            for _ in range(arguments.rounds)
        ]
    yield "sbatch throughput, against stock Slurm", f"{statistics.median(ratios):.0%}"


def seconds_to_replan(cluster: Cluster, count: int, action: str, variant: str) -> float:
    with (cluster.folder / "eros/log/slurmctld.log").open() as log:
        log.seek(0, os.SEEK_END)
        start = time.monotonic()
        cluster.sandbox(action, NODES[1])
        marked = 0

        def all_marked() -> bool:
            nonlocal marked
            marked += log.read().count(f"admin_comment to eros:variant={variant} ")
            return marked >= count

        await_value(all_marked, PATIENCE_SECONDS, pause=0.05)
        return time.monotonic() - start


def replanning(arguments: argparse.Namespace) -> Rows:
    """The jobs wait behind one that holds the card of the node that stays on."""
    with running(options("slurm-conf", "MaxJobCount=100000")) as cluster:
        shell(cluster, f"sbatch -w {NODES[0]} -G1 -D/ -o/dev/null --wrap 'sleep infinity'")
        write_script(cluster, TWO_VARIANTS)
        queued = 0
        for count in sorted(arguments.jobs):
            while queued < count:
                batch = min(500, count - queued)
                seconds_to_submit(cluster, batch)
                queued += batch
            down = seconds_to_replan(cluster, count, "halt", "single")
            up = seconds_to_replan(cluster, count, "on", "pair")
            yield f"{count} jobs re-planned after a shutdown; a boot", f"{down:.1f} s; {up:.1f} s"


def heartbeats(arguments: argparse.Namespace) -> Rows:
    names = [f"sim{number}" for number in range(1, arguments.agents + 1)]
    settling, measured = 20, 20
    with running(declare_nodes(len(names))) as cluster, ThreadPoolExecutor() as pool:
        erosd = process_of(cluster, "eros", "erosd")
        agents = pool.submit(simulate_agents, cluster, "eros", settling + measured + 2, names)
        time.sleep(settling)
        before = cpu_seconds(erosd)
        time.sleep(measured)
        share = (cpu_seconds(erosd) - before) / measured
        agents.result()
        yield f"erosd with {len(names)} agents", f"{share:.1%} of a core, {peak_memory(erosd)}"


def seconds_on_link(erosd: Path, column: int, size: int) -> float:
    """From a hundredth of the file to the rest, by the controller's count of bytes."""

    def count() -> int:
        (line,) = re.findall(r"eth0:(.*)", (erosd / "net/dev").read_text())
        return int(line.split()[column])

    first = count()
    await_value(lambda: count() > first + size // 100, PATIENCE_SECONDS, pause=0.01)
    start = time.monotonic()
    await_value(lambda: count() > first + size, PATIENCE_SECONDS, pause=0.01)
    return (time.monotonic() - start) / 0.99


def staging(arguments: argparse.Namespace) -> Rows:
    """In all: from sbatch to the script's start, and from its end to the output's arrival."""
    size = arguments.mebibytes << 20
    ideal = 8 * size / LINK_BITS_A_SECOND
    with running(declare_nodes(1)) as cluster, ThreadPoolExecutor() as pool:
        for host in "eros", NODES[0]:
            shaping = f"tc qdisc replace dev eth0 root tbf rate {LINK_BITS_A_SECOND}bit"
            cluster.sandbox(
                "exec", f"--node={host}", *shaping.split(), "burst", "1m", "latency", "50ms"
            )
        shell(cluster, f"head -c {size} /dev/urandom >in; sync in")
        write_script(
            cluster,
            f"#SBATCH -o log -w {NODES[0]}\n#EROS input in\n#EROS output out\n"
            "echo $EPOCHREALTIME; mv in out; echo >>out; echo $EPOCHREALTIME",
        )
        beats = pool.submit(simulate_agents, cluster, NODES[0], 3 * ideal, ["sim1"])
        erosd = process_of(cluster, "eros", "erosd")
        down, up = (pool.submit(seconds_on_link, erosd, column, size) for column in (8, 0))
        job = "echo $EPOCHREALTIME; sbatch -QW job.sh; cat log; stat -c %.9Z out; cmp -n {} in out"
        submitted, started, ended, arrived = map(float, shell(cluster, job.format(size)).split())
        for way, link, whole in ("in", down, started - submitted), ("out", up, arrived - ended):
            yield (
                f"{arguments.mebibytes} MiB {way}, share of 1 Gbit/s: in transfer; in all",
                f"{ideal / link.result():.0%}; {ideal / whole:.0%}",
            )
        yield "Longest delay of a heartbeat meanwhile", f"{beats.result():.2f} s"
        for host, daemon in ("eros", "erosd"), (NODES[0], "eros-agent"):
            yield f"Peak memory of {daemon}", peak_memory(process_of(cluster, host, daemon))


def logs(_: argparse.Namespace) -> Rows:
    with running(()) as cluster:
        write_script(cluster, "#EROS promote\nfor _ in {1..100}; do date +%s.%N; sleep 0.1; done")
        stamp = "while read -r sent; do echo $sent $EPOCHREALTIME; done"
        follow = f"touch log; sbatch -QW -o log job.sh & tail -f --pid=$! log | {stamp}"
        pairs = [line.split() for line in shell(cluster, follow).splitlines()]
    assert len(pairs) == 100, pairs
    yield (
        "Longest lag of the log",
        f"{max(float(seen) - float(sent) for sent, seen in pairs):.2f} s",
    )


MEASUREMENTS: dict[str, Callable[[argparse.Namespace], Rows]] = {
    measure.__name__: measure for measure in (submitting, replanning, heartbeats, staging, logs)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS))
    parser.add_argument("--rounds", type=int, default=21, help="of 50 submissions to each system")
    parser.add_argument("--jobs", nargs="+", type=int, default=[1000, 10000], help="to re-plan")
    parser.add_argument("--agents", type=int, default=200, help="at most 254")
    parser.add_argument("--mebibytes", type=int, default=2048, help="to stage")
    arguments = parser.parse_args()
    rows = [row for name in arguments.only for row in MEASUREMENTS[name](arguments)]
    print_table([("Measure", "Result"), *rows])


if __name__ == "__main__":
    main()

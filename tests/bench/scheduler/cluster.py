"""A sandbox that runs one of the systems under comparison."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

NODES = ("cmg-cv16", "hb5u")  # Slurm makes the first the batch host
PATIENCE_SECONDS = 600
INTERRUPTED = threading.Event()


def stop_on_signals() -> None:
    """Ends every thread at its next sleep, so that each takes its sandbox down."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: INTERRUPTED.set())


def sleep(seconds: float) -> None:
    if INTERRUPTED.wait(max(0, seconds)):
        raise SystemExit("interrupted")


def options(name: str, *lines: str) -> tuple[str, ...]:
    return tuple(f"--{name}={line}" for line in lines)


class Cluster:
    def __init__(self, folder: Path, program: str) -> None:
        self.folder = folder
        self.program = program

    def sandbox(self, *words: str) -> str:
        result = subprocess.run(
            [self.program, *words],
            env={**os.environ, "EROS_SANDBOX": str(self.folder)},
            cwd="/",
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if result.returncode:
            raise RuntimeError(f"eros-sandbox {' '.join(words)}: {result.stderr}")
        return result.stdout

    def share(self, name: str) -> Path:
        """Makes a file that jobs on both nodes see in /run/sandbox/log."""
        first, second = (self.folder / node / "log" / name for node in NODES)
        first.touch()
        first.chmod(0o666)
        second.hardlink_to(first)
        return first

    def submit(self, script: str, *arguments: str) -> None:
        path = str(Path(__file__).resolve().with_name(script))
        self.sandbox("exec", "install", "-m644", path, "/home/user1")
        in_home = ("exec", "--user=user1", "env", "-C", "/home/user1")
        self.sandbox(*in_home, "sbatch", script, *arguments)


@contextmanager
def running(system: Sequence[str], program: str = "eros-sandbox") -> Iterator[Cluster]:
    sleep(0)
    with tempfile.TemporaryDirectory(prefix="eros-bench.") as folder:
        cluster = Cluster(Path(folder) / "sandbox", program)
        cluster.sandbox("up", *system)
        try:
            yield cluster
        finally:
            cluster.sandbox("down")


def shell(cluster: Cluster, command: str) -> str:
    return cluster.sandbox("exec", "--user=user1", "bash", "-ec", f"cd /home/user1; {command}")


def write_script(cluster: Cluster, text: str) -> None:
    shell(cluster, f"printf '#!/bin/bash\\n%s\\n' {shlex.quote(text)} >job.sh")


def process_of(cluster: Cluster, host: str, daemon: str) -> Path:
    return Path("/proc") / cluster.sandbox("pid", host, daemon).strip()


def cpu_seconds(process: Path) -> float:
    user, system = (process / "stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process: Path) -> float:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())
    return int(kibibytes) * 1024 / 1e6


def peak_memory(process: Path) -> str:
    return f"{peak_megabytes(process):.0f} MB"


def simulate_agents(cluster: Cluster, host: str, seconds: float, names: list[str]) -> float:
    program = Path(__file__).with_name("agents.py").read_text()
    on_host = ("exec", f"--node={host}", "/usr/bin/python3", "-c", program)
    return float(cluster.sandbox(*on_host, str(seconds), *names))


def declare_nodes(count: int) -> tuple[str, ...]:
    """Nodes sim1 and up, which have no slurmd."""
    line = f"NodeName=sim[1-{count}] NodeAddr=127.1.0.[1-{count}] CPUs=4 RealMemory=16384"
    sections = (f"[node sim{number}]" for number in range(1, count + 1))
    return options("slurm-conf", line) + options("eros-conf", *sections)


def await_value(probe: Callable[[], T | None], seconds: float, pause: float = 0.2) -> T:
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing happened in {seconds} s")
        sleep(pause)
    return value


def print_table(rows: Sequence[Sequence[str]]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(row) + " |")

"""Times an owner's compile and frames: alone, and beside a job that wants every core and the disk."""

# The owner is another user, with a session and a cgroup of their own, as in user.slice. They compile
# src/lib/stage on every core, and then run owner_load.c. A frame is timed from when it is due until
# it is done. The node has YieldTo = gpu, so that it stays lent.
#
# Each round measures all three columns, and a ratio is the median of the rounds' own. The run fails
# if one of the job's loops ever sleeps or ends. It also prints the CPU time that a virtual machine's
# host has withheld, since that stalls the owner too. It needs the cpu controller of cgroup v1.

import argparse
import os
import re
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cluster import (
    Cluster,
    await_value,
    options,
    print_table,
    running,
    shell,
    sleep,
    stop_on_signals,
    write_script,
)

NODE = "hb5u"
CORES = len(os.sched_getaffinity(0))
SOURCES = Path(__file__).resolve().parents[3] / "src"
FOLDER = "/var/tmp/owner"
FRAME_SECONDS = 0.016
ALONE, OURS, STOCK = "Alone", "slurm-eros", "Stock Slurm"
JOB = f"""for ((i = 0; i < {CORES}; i++)); do {FOLDER}/load spin & done
{FOLDER}/load write /var/tmp/written &
wait"""


@dataclass
class Sample:
    compile: float
    frames: list[float]
    job_cpus: tuple[float, float]  # during the compile, and during the frames
    job_bytes_a_second: float
    stolen_cpus: float


def as_owner(cluster: Cluster, command: str) -> str:
    """In a session of its own and the node's user.slice. The job's user is another."""
    on_node = ("exec", f"--node={NODE}", "--user=user2", "setsid", "--wait")
    return cluster.sandbox(*on_node, "bash", "-ec", command)


def time_compile(cluster: Cluster, times: int) -> float:
    files = " ".join(["lib/stage/*.c"] * times)
    command = f"printf '%s\\n' {files} | xargs -P{CORES} -n1 cc -O2 -D_GNU_SOURCE -I. -c"
    timed = f"cd {FOLDER}; rm -f *.o; TIMEFORMAT=%R; {{ time {command}; }} 2>&1"
    return float(as_owner(cluster, timed).split()[-1])


def prepare(cluster: Cluster) -> None:
    if not (cluster.folder / NODE / "cpu").is_dir():
        raise SystemExit("this needs the cpu controller of cgroup version 1")
    folder = cluster.folder / NODE / FOLDER[1:]
    shutil.copytree(SOURCES / "lib", folder / "lib")
    shutil.copy(Path(__file__).with_name("owner_load.c"), folder)
    cluster.sandbox("exec", f"--node={NODE}", "chown", "-R", "user2:", FOLDER)
    as_owner(cluster, f"cd {FOLDER}; chmod 755 .; cc -O2 -o load owner_load.c; chmod 755 load")
    time_compile(cluster, 1)
    write_script(cluster, JOB)


def job_processes(cluster: Cluster) -> list[Path]:
    init = (cluster.folder / NODE / "init.pid").read_text().strip()
    found = []
    for process in Path(f"/proc/{init}/root/proc").glob("[0-9]*"):
        try:
            if (process / "cmdline").read_text().startswith(f"{FOLDER}/load\0"):
                found.append(process)
        except OSError:
            continue
    return sorted(found)


def number_in(file: Path, name: str) -> int:
    return int(re.findall(rf"^{name}:\s*(\d+)", file.read_text(), re.MULTILINE)[0])


def stolen_seconds() -> float:
    """The time for which a virtual machine's host has kept its CPUs waiting."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


@dataclass
class Reading:
    """Of the job's processes. Reading one that has ended is an error."""

    time: float
    cpu_seconds: float
    written: int
    sleeps: int  # of those that spin; a stop or a freeze counts as one

    @classmethod
    def of(cls, processes: list[Path]) -> "Reading":
        ticks = sum(int(n) for p in processes for n in (p / "stat").read_text().split()[13:15])
        spinners = [p for p in processes if "\0spin\0" in (p / "cmdline").read_text()]
        return cls(
            time.monotonic(),
            ticks / os.sysconf("SC_CLK_TCK"),
            sum(number_in(p / "io", "wchar") for p in processes),
            sum(number_in(p / "status", "voluntary_ctxt_switches") for p in spinners),
        )

    def cpus_since(self, earlier: "Reading") -> float:
        return (self.cpu_seconds - earlier.cpu_seconds) / (self.time - earlier.time)


@contextmanager
def running_job(cluster: Cluster) -> Iterator[list[Path]]:
    job = shell(cluster, "sbatch --parsable --exclusive -D /tmp -o /dev/null job.sh").strip()
    await_value(lambda: len(job_processes(cluster)) == CORES + 1, 60)
    sleep(1)
    yield job_processes(cluster)
    shown = cluster.sandbox("exec", "scontrol", "show", "job", job)
    if "JobState=RUNNING" not in shown or "Restarts=0" not in shown:
        raise SystemExit(f"the job was interrupted:\n{shown}")
    cluster.sandbox("exec", "scancel", job)
    await_value(lambda: not cluster.sandbox("exec", "squeue", "-h"), 60)
    written = cluster.folder / NODE / "var/tmp/written"
    written.unlink()
    os.sync()


def measure(cluster: Cluster, processes: list[Path], arguments: argparse.Namespace) -> Sample:
    start, stolen_before = Reading.of(processes), stolen_seconds()
    compile_seconds = time_compile(cluster, arguments.compiles)
    middle = Reading.of(processes)
    frames = [float(n) for n in as_owner(cluster, f"{FOLDER}/load frames {arguments.frames}").split()]
    end = Reading.of(processes)
    if end.sleeps != start.sleeps or (processes and end.written == start.written):
        raise SystemExit("the job did not want the CPUs and the disk throughout")
    return Sample(
        compile_seconds,
        frames,
        (middle.cpus_since(start), end.cpus_since(middle)),
        (end.written - start.written) / (end.time - start.time),
        (stolen_seconds() - stolen_before) / (end.time - start.time),
    )


def run_rounds(clusters: dict[str, Cluster], arguments: argparse.Namespace) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {ALONE: [], OURS: [], STOCK: []}
    for number in range(arguments.rounds):
        # The run alone is a neighbour of both others, which take turns to go first.
        for name in (OURS, ALONE, STOCK)[:: -1 if number % 2 else 1]:
            if name == ALONE:
                sample = measure(clusters[OURS], [], arguments)
            else:
                with running_job(clusters[name]) as processes:
                    sample = measure(clusters[name], processes, arguments)
            samples[name].append(sample)
            frame = statistics.mean(sample.frames) * 1000
            print(f"{number + 1} {name}: {sample.compile:.2f} s, {frame:.2f} ms", file=sys.stderr)
    return samples


def ratio(beside: list[float], alone: list[float]) -> str:
    ratios = [one / other for one, other in zip(beside, alone, strict=True)]
    return f"{statistics.median(ratios):.3f} ({min(ratios):.2f}-{max(ratios):.2f})"


def column(samples: list[Sample], alone: list[Sample]) -> list[str]:
    compiles = [sample.compile for sample in samples]
    means = [statistics.mean(sample.frames) for sample in samples]
    frames = sorted(frame for sample in samples for frame in sample.frames)
    cpus = [statistics.mean(sample.job_cpus[part] for sample in samples) for part in (0, 1)]
    return [
        f"{statistics.median(compiles):.2f} s",
        ratio(compiles, [sample.compile for sample in alone]),
        f"{statistics.median(means) * 1000:.2f} ms",
        ratio(means, [statistics.mean(sample.frames) for sample in alone]),
        f"{frames[len(frames) * 99 // 100] * 1000:.1f} ms",
        f"{sum(frame > FRAME_SECONDS for frame in frames)} of {len(frames)}",
        f"{cpus[0]:.2f}; {cpus[1]:.2f}",
        f"{statistics.mean(sample.job_bytes_a_second for sample in samples) / 1e6:.0f} MB/s",
        f"{statistics.mean(sample.stolen_cpus for sample in samples):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--frames", type=int, default=200, help="in each round")
    parser.add_argument("--compiles", type=int, default=4, help="of each file, in each round")
    arguments = parser.parse_args()
    stop_on_signals()
    # The owner's use of the CPUs is not to take the node back.
    lent = options("eros-conf", f"[node {NODE}]", "YieldTo = gpu")
    with running(("--off=cmg-cv16", *lent)) as ours, running(("--off=cmg-cv16", "--stock")) as stock:
        prepare(ours)
        prepare(stock)
        samples = run_rounds({OURS: ours, STOCK: stock}, arguments)
    labels = [
        "A compile",
        "Its ratio to alone",
        "A frame, from its time until it is done",
        "Its ratio to alone",
        "99% of frames are done within",
        "Frames over 16 ms",
        "CPUs that the job got during the compile; the frames",
        "The job's writes",
        "CPUs that the machine's own host withheld",
    ]
    columns = [column(taken, samples[ALONE]) for taken in samples.values()]
    print_table([["", *samples], *zip(labels, *columns, strict=True)])


if __name__ == "__main__":
    main()

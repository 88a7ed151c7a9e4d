"""Starts a game or a film beside a job that holds 6 GB, and times how soon the card is free.

The card is the tests' stand-in for NVML. It shows a load at once, which a real one averages over
the last second. A cell shows the median, least and most.
"""

import argparse
import random
import shutil
import statistics
import time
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
SAVE_SECONDS = 0.5
SCRIPT = f"""#EROS variant single --vram=6G
trap 'echo "signalled $EPOCHREALTIME" >>/run/sandbox/log/notes; sleep {SAVE_SECONDS}; exit' TERM
echo "runs $$" >>/run/sandbox/log/notes
sleep 600 & wait"""
# What the owner's program shows: MiB, load, and the decoder's load. Then the number of runs.
# The film comes first, since what the agent has seen of an earlier use would hasten its verdict.
USES = {
    "A film": ("100 2 4", 1),
    "A game that is still loading": ("300 0 0", 3),
    "A small game that draws at once": ("100 50 0", 3),
}


class Desktop:
    def __init__(self, cluster: Cluster, nvml: Path) -> None:
        self.cluster = cluster
        self.folder = cluster.folder / NODE
        self.notes = cluster.share("notes")
        self.program = ""
        shutil.copy(nvml, self.folder / "var/tmp/libnvidia-ml.so.1")
        (self.folder / "environment/eros-agent").write_text(
            "LD_LIBRARY_PATH=/var/tmp\nEROS_PLACEHOLDER_GPU=\nFAKE_NVML_FILE=/var/tmp/gpu\n"
        )
        self.show()
        cluster.sandbox("stop", NODE, "eros-agent")
        cluster.sandbox("start", NODE, "eros-agent")

    def start_program(self) -> None:
        """One that starts within 10 s of the desktop would be taken for a part of it."""
        sleep(10)
        command = "sleep 600 </dev/null &>/dev/null & echo $!"
        self.program = self.cluster.sandbox("exec", f"--node={NODE}", "bash", "-c", command).strip()

    def show(self, *lines: str) -> None:
        compositor = (self.folder / "daemons/munged.pid").read_text().strip()
        scene = self.folder / "var/tmp/gpu.new"
        scene.write_text("".join(f"{line}\n" for line in (f"draws {compositor} 600 40", *lines)))
        scene.replace(scene.with_suffix(""))

    def noted(self, word: str) -> str:
        def find() -> str | None:
            lines = (line.split() for line in self.notes.read_text().splitlines())
            return next((words[1] for words in lines if words[0] == word), None)

        return await_value(find, 60, 0.01)

    def take_back(self, use: str) -> tuple[float, float]:
        """Seconds until the job is signalled, and until it has ended, less its save."""
        self.show()
        self.notes.write_text("")
        shell(self.cluster, f"sbatch --no-requeue --nodelist={NODE} job.sh")
        pid = self.noted("runs")
        job = f"computes {pid} 6144 95"
        self.show(job)
        sleep(1.1 + random.random() / 2)
        agent = self.cluster.sandbox("pid", NODE, "eros-agent").strip()
        process = Path(f"/proc/{agent}/root/proc/{pid}/stat")
        process.stat()
        began = time.time()
        self.show(job, f"draws {self.program} {use}")
        signalled = float(self.noted("signalled"))
        await_value(lambda: not process.exists(), 60, 0.01)
        return signalled - began, time.time() - began - SAVE_SECONDS


def cell(seconds: tuple[float, ...]) -> str:
    return f"{statistics.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvml", type=Path, help="the fake libnvidia-ml.so.1")
    nvml = parser.parse_args().nvml
    stop_on_signals()
    settings = options("eros-conf", f"[node {NODE}]", "FreeAfter = 1s", "GpuTest = none")
    rows = [("The owner starts", "Job signalled", "Card free, less the job's save")]
    with running(settings) as cluster:
        desktop = Desktop(cluster, nvml)
        write_script(cluster, SCRIPT)
        desktop.start_program()
        for name, (use, runs) in USES.items():
            results = [desktop.take_back(use) for _ in range(runs)]
            rows.append((name, *map(cell, zip(*results, strict=True))))
    print_table(rows)


if __name__ == "__main__":
    main()

"""Measures staging over one shaped path and over two, and the stall when one of two is cut."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from cluster import (
    NODES,
    PATIENCE_SECONDS,
    Cluster,
    await_value,
    print_table,
    process_of,
    running,
    shell,
    sleep,
    write_script,
)

NODE = NODES[0]
RECEIVERS = {
    "in": (NODE, "eros-agent", "var/spool/eros/cache"),
    "out": ("eros", "erosd", "var/lib/eros/private/blobs"),
}
FIRST, CUT, LAST = 0.1, 0.3, 0.9  # shares of the file


def bytes_in(folder: Path, older: set[Path]) -> int:
    total = 0
    for file in set(folder.iterdir()) - older:
        with suppress(FileNotFoundError):  # renamed meanwhile
            total += file.stat().st_size
    return total


def watch(cluster: Cluster, receiver: Path, size: int, cut: str) -> tuple[float, float]:
    """Megabits a second and the longest stall, by what the receiver has got in order and stored."""
    older = set(receiver.iterdir())
    await_value(lambda: bytes_in(receiver, older) > FIRST * size, PATIENCE_SECONDS, 0.005)
    first = count = bytes_in(receiver, older)
    start = moved = time.monotonic()
    stall = 0.0
    with ThreadPoolExecutor() as pool:
        cutting = None
        while count < LAST * size:
            sleep(0.005)
            now, written = time.monotonic(), bytes_in(receiver, older)
            stall = max(stall, now - moved)
            if stall > PATIENCE_SECONDS:
                raise TimeoutError("the transfer has stopped")
            if written > count + 65536:  # more than a daemon's own records
                count, moved = written, now
            if cut and not cutting and count > CUT * size:
                cutting = pool.submit(cluster.sandbox, "cut", NODE, cut)
        if cutting:
            cutting.result()
    return 8 * (count - first) / (moved - start) / 1e6, stall


def transfer(cluster: Cluster, way: str, size: int, cut: str = "") -> tuple[float, float]:
    create = f"head -c {size} /dev/urandom >file"
    if way == "in":
        shell(cluster, create)
    write_script(
        cluster,
        f"#SBATCH -o log -w {NODE}\n#EROS {way}put file\n"
        f"echo attempt $EROS_ATTEMPT; {create if way == 'out' else ''}",
    )
    host, daemon, store = RECEIVERS[way]
    receiver = process_of(cluster, host, daemon) / "root" / store
    with ThreadPoolExecutor() as pool:
        watching = pool.submit(watch, cluster, receiver, size, cut)
        job = pool.submit(shell, cluster, "sbatch -QW job.sh; cat log")
        figures = watching.result()
        cluster.sandbox("mend", NODE)
        if job.result().split() != ["attempt", "1"]:
            raise RuntimeError(f"the job was requeued: {job.result()}")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", default="100mbit", help="of each path")
    parser.add_argument("--megabytes", type=int, default=80, help="to stage")
    arguments = parser.parse_args()
    size = arguments.megabytes * 10**6
    ways = "in", "out"
    with running(()) as cluster:
        cluster.sandbox("shape", NODE, arguments.rate)
        alone = [transfer(cluster, way, size)[0] for way in ways]
    with running(("--paths=2",)) as cluster:
        cluster.sandbox("shape", NODE, arguments.rate)
        both = [transfer(cluster, way, size)[0] for way in ways]
        stalls = {cut: [transfer(cluster, way, size, cut)[1] for way in ways] for cut in "21"}
    print_table(
        [
            ("Measure", "Input", "Output"),
            ("One path, plain TCP", *(f"{rate:.0f} Mbit/s" for rate in alone)),
            (
                "Two paths",
                *(f"{b:.0f} Mbit/s, {b / a:.2f}x" for a, b in zip(alone, both, strict=True)),
            ),
            *(
                (f"Stall when path {cut} is cut", *(f"{s:.2f} s" for s in stalls[cut]))
                for cut in "12"
            ),
        ]
    )


if __name__ == "__main__":
    main()

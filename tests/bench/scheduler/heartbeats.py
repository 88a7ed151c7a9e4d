"""Measures what erosd costs while many idle nodes send heartbeats."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import (
    cpu_seconds,
    declare_nodes,
    peak_memory,
    print_table,
    process_of,
    running,
    simulate_agents,
    sleep,
)

SETTLING_SECONDS = 20


def share_of_core(processes: list[Path], seconds: float) -> list[float]:
    start, before = time.monotonic(), [cpu_seconds(process) for process in processes]
    sleep(seconds)
    return [
        (cpu_seconds(process) - earlier) / (time.monotonic() - start)
        for process, earlier in zip(processes, before, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=200, help="at most 254")
    parser.add_argument("--seconds", type=int, default=45, help="to measure for")
    arguments = parser.parse_args()
    names = [f"sim{number}" for number in range(1, arguments.agents + 1)]
    lifetime = SETTLING_SECONDS + arguments.seconds + 2
    with running(declare_nodes(len(names))) as cluster, ThreadPoolExecutor() as pool:
        erosd, munged = (process_of(cluster, "eros", name) for name in ("erosd", "munged"))
        agents = pool.submit(simulate_agents, cluster, "hb5u", lifetime, names)
        sleep(SETTLING_SECONDS)
        own, of_munged = share_of_core([erosd, munged], arguments.seconds)
        agents.result()
        rows = [
            (f"erosd with {len(names)} agents", f"{own:.1%} of a core, {peak_memory(erosd)}"),
            ("The controller's munged meanwhile", f"{of_munged:.1%} of a core"),
        ]
    print_table([("Measure", "Result"), *rows])


if __name__ == "__main__":
    main()

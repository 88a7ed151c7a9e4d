"""Times the way from a power event to the first line of the job's next attempt.

Every run has a sandbox of its own. A cell shows the median, with the least and the most.
"""

import argparse
import random
import statistics
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor

from cluster import (
    NODES,
    STOCK_DEFAULT,
    STOCK_TUNED,
    Cluster,
    await_value,
    eros,
    print_table,
    rows_of,
    running,
    sleep,
    stop_on_signals,
)

PATIENCE_SECONDS = 1000
SYSTEMS = {
    "eros": eros(),
    "eros-no-reset": eros("ResetConnections = no"),
    "stock-tuned": STOCK_TUNED,
    "stock-default": STOCK_DEFAULT,
}
EVENTS = {
    "Plug pulled, batch host": ("off", NODES[0]),
    "Plug pulled, other node": ("off", NODES[1]),
    "Clean shutdown, batch host": ("halt", NODES[0]),
    "Clean shutdown, other node": ("halt", NODES[1]),
    "Boot, with a job waiting": ("on", NODES[1]),
}


def seconds_to_start(cluster: Cluster, action: str, node: str, delay: float) -> float:
    starts = cluster.share("starts")
    if action == "on":
        for each in NODES:
            cluster.sandbox("halt", each)
        await_value(cluster.is_all_down, PATIENCE_SECONDS, pause=3)
    cluster.submit("failover.sbatch")
    if action != "on":
        first = await_value(lambda: rows_of(starts), PATIENCE_SECONDS)[0]
        assert first[1:] == [NODES[0], "2"], first
    sleep(delay)
    earlier = len(rows_of(starts))
    event = time.time()
    cluster.sandbox(action, node)
    start, host, count = await_value(lambda: rows_of(starts)[earlier:], PATIENCE_SECONDS)[0]
    assert count == "1" and (host == node) == (action == "on"), (host, count)
    return float(start) - event


def measure(system: str, event: str, run: int) -> float:
    # The event must not always meet the daemons' timers in the same phase.
    delay = random.Random(f"{event} {run}").uniform(3, 8)
    with running(SYSTEMS[system]) as cluster:
        seconds = seconds_to_start(cluster, *EVENTS[event], delay)
    print(f"{system}: {event}: {seconds:.2f} s", file=sys.stderr)
    return seconds


def describe(runs: list[Future[float]]) -> str:
    seconds = [run.result() for run in runs]
    spread = f" ({min(seconds):.1f}-{max(seconds):.1f})" if len(seconds) > 1 else ""
    return f"{statistics.median(seconds):.1f} s{spread}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="stock-default, at 10 minutes, gets 1")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--jobs", type=int, default=3, help="at once, besides stock-default's")
    arguments = parser.parse_args()
    stop_on_signals()
    with ThreadPoolExecutor(len(EVENTS)) as slow, ThreadPoolExecutor(arguments.jobs) as quick:

        def start(system: str, event: str) -> list[Future[float]]:
            pool, count = (slow, 1) if system == "stock-default" else (quick, arguments.runs)
            return [pool.submit(measure, system, event, run) for run in range(count)]

        cells = {event: [start(system, event) for system in arguments.systems] for event in EVENTS}
    rows = [[event, *map(describe, runs)] for event, runs in cells.items()]
    print_table([["Event", *arguments.systems], *rows])


if __name__ == "__main__":
    main()

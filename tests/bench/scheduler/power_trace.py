"""Plays one seeded trace of power events to each system, side by side.

Prints the share of the nodes' powered time that became work which the job kept.
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from cluster import (
    NODES,
    STOCK_TUNED,
    await_value,
    eros,
    print_table,
    rows_of,
    running,
    sleep,
    stop_on_signals,
)

EVENT_COUNT = 10
CHECKPOINT_SECONDS = 30
GROW_SECONDS = 10
# The sandbox's options, and further arguments of the job.
SYSTEMS = {
    "eros": (eros(), ()),
    "eros-eager": (eros(f"PromoteAfter = {GROW_SECONDS}s"), ()),
    "stock-tuned": (STOCK_TUNED, ()),
    "stock-tuned-growing": (STOCK_TUNED, (str(GROW_SECONDS),)),
}


@dataclass
class Event:
    second: float
    action: str
    node: str


def draw_trace(seed: int, seconds: int) -> list[Event]:
    """Each event flips one node's switch. Events keep a thirtieth of the trace apart."""
    generator = random.Random(seed)
    gap = seconds / 30
    slack = seconds - gap * (EVENT_COUNT + 1)
    offsets = sorted(generator.uniform(0, slack) for _ in range(EVENT_COUNT))
    powered = set(NODES)
    events = []
    for number, offset in enumerate(offsets, 1):
        # The job needs a node on which to end.
        last = number == EVENT_COUNT and len(powered) == 1
        node = generator.choice([each for each in NODES if not (last and each in powered)])
        action = generator.choice(["off", "halt"]) if node in powered else "on"
        powered ^= {node}
        events.append(Event(offset + number * gap, action, node))
    return events


def powered_seconds(events: list[Event], seconds: int) -> float:
    changes = ((1 if e.action == "on" else -1) * (seconds - e.second) for e in events)
    return len(NODES) * seconds + sum(changes)


def play(system: str, events: list[Event], seconds: int) -> list[str]:
    settings, arguments = SYSTEMS[system]
    with running(settings) as cluster:
        starts, kept, *_ = map(cluster.share, ["starts", "kept", "work-0", "work-1"])
        begin = int(time.time()) + 1
        sleep(begin - time.time())
        cluster.submit("trace.sbatch", str(begin + seconds), str(CHECKPOINT_SECONDS), *arguments)
        for event in events:
            sleep(begin + event.second - time.time())
            cluster.sandbox(event.action, event.node)
        sleep(begin + seconds - time.time())
        try:
            await_value(lambda: len(dict(rows_of(kept))) == len(NODES), 90)
        except TimeoutError:
            return [system, str(len(rows_of(starts))), "the job did not finish", "-"]
        work = sum(map(int, dict(rows_of(kept)).values())) / 1e6
        share = work / powered_seconds(events, seconds)
        return [system, str(len(rows_of(starts))), f"{work:.0f}", f"{share:.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=1200)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    arguments = parser.parse_args()
    stop_on_signals()
    events = draw_trace(arguments.seed, arguments.seconds)
    print(", ".join(f"{e.second:.0f} s: {e.action} {e.node}" for e in events))
    print(f"{powered_seconds(events, arguments.seconds):.0f} powered node-seconds\n", flush=True)
    with ThreadPoolExecutor(len(SYSTEMS)) as pool:
        rows = pool.map(lambda system: play(system, events, arguments.seconds), arguments.systems)
    print_table([["System", "Attempts", "Kept node-seconds", "Share"], *rows])


if __name__ == "__main__":
    main()

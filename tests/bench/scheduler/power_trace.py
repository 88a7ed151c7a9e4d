"""Plays a seeded trace of power events to a job that has a large checkpoint, on a home's lines.

Prints the share of the nodes' powered time that became work which the job kept, and where the
rest went.
"""

# In the default trace the batch host's plug is pulled, the other node shuts down and returns, the
# first returns, and the other shuts down again.
#
# Work is kept if it reaches the end through the checkpoints. Time spent saving is not work, and
# neither is time after one of the attempt's nodes has lost power or been told to shut down. Shares
# are of the node-seconds with power, from the submission on.

import argparse
import random
import time
from dataclasses import dataclass

from cluster import (
    NODES,
    PATIENCE_SECONDS,
    await_value,
    print_table,
    sleep,
    stop_on_signals,
)
from journal import Journal, Save
from systems import add_options, at_home, sandbox_program


@dataclass
class Event:
    second: float
    action: str
    node: str


def draw_trace(seed: int, count: int, spacing: int) -> list[Event]:
    """Each event flips one node's switch, near the middle of its own stretch of the trace."""
    generator = random.Random(seed)
    powered = set(NODES)
    events = []
    for number in range(count):
        # The job needs a node on which to end.
        last = number == count - 1 and len(powered) == 1
        node = generator.choice([each for each in NODES if not (last and each in powered)])
        action = generator.choice(["off", "halt"]) if node in powered else "on"
        powered ^= {node}
        events.append(Event((number + generator.uniform(0.4, 0.6)) * spacing, action, node))
    return events


def powered_seconds(events: list[Event], seconds: int) -> float:
    """A node that shuts down counts as off from the moment that its owner asks."""
    changes = ((1 if e.action == "on" else -1) * (seconds - e.second) for e in events)
    return len(NODES) * seconds + sum(changes)


def node_seconds(
    journal: Journal, save: Save, span: tuple[float, float], ends: list[Event]
) -> float:
    """An attempt does no more work once any of its nodes is going, whether it knows or not."""
    start = [start for start in journal.starts if start.time <= save.begun][-1]
    nodes = NODES if save.node_count == len(NODES) else (start.host,)
    end = min(e.second for e in ends if e.second > start.time and e.node in nodes)
    return max(0, min(span[1], end) - span[0]) * save.node_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--events", type=int, default=5)
    parser.add_argument("--spacing", type=int, default=300, help="seconds between events")
    parser.add_argument("--period", type=int, default=60, help="seconds of work between saves")
    arguments = parser.parse_args()
    stop_on_signals()
    seconds = arguments.events * arguments.spacing
    events = draw_trace(arguments.seed, arguments.events, arguments.spacing)
    print(", ".join(f"{e.second:.0f} s: {e.action} {e.node}" for e in events), "\n", flush=True)
    with (
        sandbox_program(arguments.released) as program,
        at_home(program, arguments, "trace") as home,
    ):
        begin = int(time.time()) + 1
        sleep(begin - time.time())
        home.submit(arguments.period, quiet=0, end=begin + seconds)
        for event in events:
            sleep(begin + event.second - time.time())
            home.switch(event.action, event.node)
        sleep(begin + seconds - time.time())
        last = await_value(lambda: home.journal().last, PATIENCE_SECONDS)
        journal = home.journal()
    print_shares(journal, journal.ancestry(last), events, begin, seconds)


def print_shares(
    journal: Journal, chain: list[Save], events: list[Event], begin: int, seconds: int
) -> None:
    ends = [Event(begin + e.second, e.action, e.node) for e in events if e.action != "on"]
    ends += [Event(begin + seconds, "end", node) for node in NODES]
    powered = powered_seconds(events, seconds)
    kept = sum(node_seconds(journal, s, (s.worked_from, s.begun), ends) for s in chain)
    lost = [save for save in journal.saves.values() if save not in chain]
    undone = sum(node_seconds(journal, s, (s.worked_from, s.begun), ends) for s in lost)
    saving = sum(node_seconds(journal, s, (s.begun, at), ends) for at, s in journal.commits())
    shares = (kept, undone, saving, powered - kept - undone - saving)
    print_table(
        [
            ["Attempts", "Powered", "Kept", "Saved, then lost", "Saving", "Idle or never saved"],
            [
                str(len(journal.starts)),
                f"{powered:.0f} node-seconds",
                *(f"{share / powered:.1%}" for share in shares),
            ],
        ]
    )


if __name__ == "__main__":
    main()

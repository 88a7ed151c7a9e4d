"""Strikes a job that has a large checkpoint with one power event, on a home's lines.

Prints the work that is lost, the time until the job runs again, and the owner's wait.
Every run has a sandbox of its own. Of several runs, a cell shows the median, least and most.
"""

# The job, work.sbatch, commits once, and works until that checkpoint has had time to get home:
# 230 s for 500 MB. It commits twice more, SAVE_SECONDS apart, and then the event comes. A node that
# runs the job alone is switched on again ABSENCE_SECONDS after its loss is known. systems.py sets up
# the systems, and the figures come from the job's own notes (journal.py).
#
# Committed work lost       The work in commits that had returned, but that the next attempt does not
#                           have. A commit on SIGTERM counts.
# Oldest lost commit        Its age at the event, or "-" if no commit before the event was lost.
# All work lost             All work before the event that the next attempt does not have.
# Running after loss known  From the controller's log line that the node is off, silent or down, until
#                           the script runs again with its checkpoint on its disk.
# Running after event       The same from the power switch, or from switching a lone node on again.
# Owner's wait beyond save  How long `halt` takes, less the time in which the job writes its file.
#                           `eros checkpoint` counts as waiting.

import argparse
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from cluster import (
    NODES,
    PATIENCE_SECONDS,
    await_value,
    print_table,
    sleep,
    stop_on_signals,
)
from journal import Journal, Start
from systems import Home, add_options, at_home, sandbox_program

BATCH_HOST, OTHER = NODES
SAVE_SECONDS = 20
UPLINK_MEGABYTES_A_SECOND = 2.2  # 20 Mbit/s, less headers and a margin
ABSENCE_SECONDS = 10  # after the loss is known


@dataclass
class Event:
    name: str
    action: str
    node: str
    after_commit: float  # seconds
    alone: bool = False  # the other node is off, and this one returns


EVENTS = (
    Event("Shutdown, batch host", "halt", BATCH_HOST, 10),
    Event("Plug pulled, batch host", "off", BATCH_HOST, 10),
    Event("Plug pulled, other node", "off", OTHER, 10),
    Event("Shutdown of the only node, which returns", "halt", BATCH_HOST, 10, alone=True),
    Event("Plug pulled on the only node, which returns", "off", BATCH_HOST, 1, alone=True),
)
COLUMNS = (
    "Committed work lost",
    "Oldest lost commit",
    "All work lost",
    "Running after loss known",
    "Running after event",
    "Owner's wait beyond save",
)
Figures = tuple[float | None, ...]  # seconds, by column


def losses(journal: Journal, restart: Start, struck: float) -> Figures:
    kept = journal.ancestry(restart.resumed)
    earlier = [save for save in journal.saves.values() if save.begun < restart.time]
    lost = [save for save in earlier if save not in kept]
    committed = [save for save in lost if save.committed]
    ages = [struck - save.committed for save in committed if save.committed]
    last = earlier[-1]
    unsaved = max(0, struck - (last.committed or struck))
    return (
        sum(save.begun - save.worked_from for save in committed),
        max((age for age in ages if age > 0), default=None),
        unsaved + sum(min(save.begun, struck) - save.worked_from for save in lost),
    )


def seconds_writing(journal: Journal, since: float, until: float) -> float:
    """The job's own part of its saves. `eros checkpoint` is ours, and counts as waiting."""
    saves = (save for save in journal.saves.values() if since <= save.begun < until)
    return sum(save.written - save.begun for save in saves if save.written)


def work_until_event(home: Home, event: Event, jitter: int) -> None:
    """The first checkpoint has time to get home. Two more follow, which do not."""
    if event.alone:
        home.switch("halt", OTHER)
        await_value(lambda: home.loss_known(OTHER, 0), PATIENCE_SECONDS)
    quiet = round(home.megabytes / UPLINK_MEGABYTES_A_SECOND) + 1 + jitter
    home.submit(SAVE_SECONDS, quiet, end=int(time.time()) + 86400)
    committed, _ = await_value(lambda: home.journal().commits()[2:], quiet + PATIENCE_SECONDS)[0]
    (start,) = home.journal().starts
    assert (start.host, start.node_count) == (BATCH_HOST, 1 if event.alone else 2), start
    sleep(committed + event.after_commit - time.time())


def strike(home: Home, event: Event) -> Figures:
    struck = time.time()
    home.switch(event.action, event.node)
    dark = time.time()
    known = await_value(lambda: home.loss_known(event.node, struck), PATIENCE_SECONDS)
    switched = struck
    if event.alone:
        sleep(ABSENCE_SECONDS)
        switched = time.time()
        home.switch("on", event.node)
    restart = await_value(lambda: home.journal().starts[1:], PATIENCE_SECONDS)[0]
    assert restart.node_count == 1 and (restart.host == event.node) == event.alone, restart
    journal = home.journal()
    return (
        *losses(journal, restart, struck),
        None if event.alone else restart.time - known,
        restart.time - switched,
        dark - struck - seconds_writing(journal, struck, dark) if event.action == "halt" else None,
    )


def describe(figures: tuple[float | None, ...]) -> str:
    seconds = [figure for figure in figures if figure is not None]
    if not seconds:
        return "-"
    spread = f" ({min(seconds):.1f}-{max(seconds):.1f})" if len(seconds) > 1 else ""
    return f"{statistics.median(seconds):.1f} s{spread}"


def describe_row(event: Event, runs: list[Figures]) -> list[str]:
    return [event.name, *map(describe, zip(*runs, strict=True))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--runs", type=int, default=1, help="of each event")
    parser.add_argument("--stagger", type=float, default=60, help="seconds between runs' starts")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="the events with this in their names"
    )
    arguments = parser.parse_args()
    stop_on_signals()
    events = [event for event in EVENTS if arguments.only in event.name]
    if not events:
        parser.error(f"no event has '{arguments.only}' in its name")
    turns = events * arguments.runs

    def measure(program: str, turn: int) -> Figures:
        # Runs overlap while they wait for the uplink, and save and recover one after another.
        sleep(turn * arguments.stagger)
        with at_home(program, arguments, f"run-{turn + 1}") as home:
            # The event must not always meet the daemons' timers in the same phase.
            work_until_event(home, turns[turn], jitter=random.Random(turn).randrange(6))
            figures = strike(home, turns[turn])
        print(*describe_row(turns[turn], [figures]), sep=" | ", file=sys.stderr)
        return figures

    with sandbox_program(arguments.released) as program, ThreadPoolExecutor(len(turns)) as pool:
        runs = [pool.submit(measure, program, turn) for turn in range(len(turns))]
    results = [run.result() for run in runs]
    rows = [describe_row(event, results[at :: len(events)]) for at, event in enumerate(events)]
    print_table([["Event", *COLUMNS], *rows])


if __name__ == "__main__":
    main()

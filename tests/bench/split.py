"""Times 'split predict' on several nodes beside one process, on a LAN and on home lines.

    make bench-split BENCH_FLAGS='--base models/base'

It needs munged, and nothing beyond Python itself. A node is a process with one thread on a core of
its own, and a relay between them limits and delays the link. Between two homes each direction is
held to the sender's 20 Mbit/s. The queries are the demo's, on WordNet's glosses. A time runs from
the start of the command to its end, so it includes loading. The answers must be the same bytes.
"""

import argparse
import asyncio
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HOST = "127.0.0.1"
GLOSSES = Path(__file__).resolve().parents[2] / "src/sandbox/demo/glosses.awk"
NOUNS = "/usr/share/wordnet/data.noun"


class Line(NamedTuple):
    bits_a_second: float
    round_trip: float


LINES = {"LAN": Line(1e9, 0.0005), "home lines": Line(20e6, 0.040)}


async def carry(reader, writer, line):
    """A piece leaves once the line has sent all before it, and arrives half a round trip later."""
    flight = asyncio.Queue()

    async def deliver():
        while (piece := await flight.get())[1]:
            await asyncio.sleep(piece[0] - time.monotonic())
            writer.write(piece[1])
        writer.close()

    delivery = asyncio.create_task(deliver())
    sent = 0
    try:
        while data := await reader.read(1 << 14):
            sent = max(sent, time.monotonic()) + 8 * len(data) / line.bits_a_second
            flight.put_nowait((sent + line.round_trip / 2, data))
    except ConnectionError:
        pass  # a side may close with a heartbeat unread
    flight.put_nowait((0, b""))
    await delivery


async def start_relay(port, line):
    async def join(near_reader, near_writer):
        await asyncio.sleep(line.round_trip)  # for TCP's own handshake
        far_reader, far_writer = await asyncio.open_connection(HOST, port)
        await asyncio.gather(
            carry(near_reader, far_writer, line), carry(far_reader, near_writer, line)
        )

    return await asyncio.start_server(join, HOST, 0)


async def start(options, node, *arguments):
    core = sorted(os.sched_getaffinity(0))[node]
    command = ["taskset", "-c", core, options.program, *arguments, "--device=cpu", "--threads=1"]
    return await asyncio.create_subprocess_exec(*map(str, command), stderr=subprocess.PIPE)


async def finish(process):
    log = (await process.communicate())[1].decode()
    assert process.returncode == 0, log
    return log


def text_inputs(options):
    return ["--base", options.base, "--entity-text", options.work / "data/entity-text.tsv"]


def predict(options):
    files = ["--model", options.work / "text", "--queries", options.work / "queries.tsv"]
    return ["predict", *text_inputs(options), *files]


async def time_leader(options, group, *workers):
    """Returns the seconds, the answers without the name of who gave them, and the log."""
    out = options.work / "answers.tsv"
    arguments = [*predict(options), "--graph", options.work / "graph", *workers, "--out", out]
    began = time.monotonic()
    log = await finish(await start(options, 0, group, *arguments))
    seconds = time.monotonic() - began
    return seconds, re.sub(rb"\t(text|split)(\t\w+\n)", rb"\2", out.read_bytes()), log


async def time_split(options, line):
    workers, relays = [], []
    for node in range(1, options.nodes):
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        listen = ["split", "worker", "--listen", f"{HOST}:{port}", "--"]
        workers.append(await start(options, node, *listen, *predict(options)))
        await workers[-1].stderr.readline()  # it is listening
        relays.append(await start_relay(port, line))
    addresses = ",".join(f"{HOST}:{relay.sockets[0].getsockname()[1]}" for relay in relays)
    result = await time_leader(options, "split", "--workers", addresses)
    for worker, relay in zip(workers, relays, strict=True):
        await finish(worker)
        relay.close()
    return result


def prepare(options):
    """The models are barely trained, since the time does not depend on what they have learnt."""
    data, graph = options.work / "data", options.work / "graph"
    if not (options.work / "text/metrics.json").exists():
        data.mkdir(parents=True, exist_ok=True)
        subprocess.run(["awk", "-v", f"out={data}", "-f", GLOSSES, NOUNS, NOUNS], check=True)
        briefly = ["train", "--data", data, "--epochs=1", "--eval-limit=1", "--device=cpu"]
        text = [*text_inputs(options), "--graph", graph, "--pairs=1"]
        for kind, more in (("graph", []), ("text", text)):
            command = [options.program, kind, *briefly, *more, "--out", options.work / kind]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stderr
    queries = (data / "queries.tsv").read_text().splitlines(keepends=True)
    assert len(queries) >= options.queries, f"there are only {len(queries)} queries"
    (options.work / "queries.tsv").write_text("".join(queries[: options.queries]))


async def compare(options):
    def show(name, seconds, note=""):
        print(f"{name:<12}{options.queries / seconds:7.2f} queries a second  {note}", flush=True)

    ratios = {name: [] for name in LINES}
    for _ in range(options.repeat):
        alone, expected, _ = await time_leader(options, "text")
        show("one node", alone)
        for name, line in LINES.items():
            seconds, answers, log = await time_split(options, line)
            assert answers == expected, f"{name}: the answers differ from those of one process"
            show(name, seconds, re.search("workers scored .*", log)[0])
            ratios[name].append(alone / seconds)
    for name, values in ratios.items():
        print(
            f"{options.nodes} nodes, {name}: {statistics.median(values):.2f} times as fast as one"
            f" ({min(values):.2f} to {max(values):.2f})"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--base", required=True, help="a Hugging Face folder")
    parser.add_argument("--work", type=Path, help="keeps the data and models for another run")
    parser.add_argument("--nodes", type=int, default=2)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    if not 2 <= options.nodes <= len(os.sched_getaffinity(0)):
        parser.error("--nodes must be at least 2, and each needs a core")
    with tempfile.TemporaryDirectory() as folder:
        options.work = options.work or Path(folder)
        prepare(options)
        asyncio.run(compare(options))


if __name__ == "__main__":
    main()

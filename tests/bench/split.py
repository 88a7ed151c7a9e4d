"""Times eros-kg split with and without delay on the link, beside one process.

It needs a running munged, as `eros-sandbox exec` provides, and nothing beyond Python itself:

    split.py GRAPH_DIR predict --model DIR --base DIR --queries FILE ...
    split.py GRAPH_DIR train --base DIR --data DIR ...

Times are of the whole command, loading and the handshake included. The results must not differ.
"""

import argparse
import asyncio
import socket
import statistics
import tempfile
import time
from pathlib import Path

HOST = "127.0.0.1"


async def carry(reader, writer, delay):
    """Holds every piece back for `delay`, with any amount in flight, as a long fast link does."""
    flight = asyncio.Queue()

    async def deliver():
        while (piece := await flight.get())[1]:
            await asyncio.sleep(piece[0] - time.monotonic())
            writer.write(piece[1])
        writer.close()

    delivery = asyncio.create_task(deliver())
    try:
        while data := await reader.read(1 << 20):
            flight.put_nowait((time.monotonic() + delay, data))
    except ConnectionError:
        pass  # a side may close with a heartbeat unread
    flight.put_nowait((0, b""))
    await delivery


async def start_relay(port, round_trip):
    async def join(near_reader, near_writer):
        await asyncio.sleep(round_trip)  # for TCP's own handshake
        far_reader, far_writer = await asyncio.open_connection(HOST, port)
        await asyncio.gather(
            carry(near_reader, far_writer, round_trip / 2),
            carry(far_reader, near_writer, round_trip / 2),
        )

    return await asyncio.start_server(join, HOST, 0)


async def start(options, *arguments):
    command = [options.program, *map(str, arguments), "--threads", str(options.threads)]
    pipes = {"stdout": asyncio.subprocess.DEVNULL, "stderr": asyncio.subprocess.PIPE}
    return await asyncio.create_subprocess_exec(*command, **pipes)


async def finish(process):
    _, log = await process.communicate()
    assert process.returncode == 0, log.decode()


async def time_text_side(options, group, *access):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out"
        began = time.monotonic()
        await finish(await start(options, group, *options.command, *access, "--out", out))
        seconds = time.monotonic() - began
        if out.is_dir():
            return seconds, (out / "model.safetensors").read_bytes()
        return seconds, [row.rsplit("\t", 1)[0] for row in out.read_text().splitlines()]


async def time_split(options, round_trip):
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    at = ["--graph-at", f"{HOST}:{port}"]
    graph = await start(options, "split", "graph", "--graph", options.graph, *at)
    await graph.stderr.readline()  # it is listening
    async with await start_relay(port, round_trip) as relay:
        at[1] = f"{HOST}:{relay.sockets[0].getsockname()[1]}"
        result = await time_text_side(options, "split", *at)
        await finish(graph)
    return result


async def compare(options):
    delayed = f"split, {options.round_trip} ms"
    runs = {"one process": [], "split, 0 ms": [], delayed: []}
    for _ in range(options.repeat):
        runs["one process"].append(await time_text_side(options, "text", "--graph", options.graph))
        runs["split, 0 ms"].append(await time_split(options, 0))
        runs[delayed].append(await time_split(options, options.round_trip / 1000))
    undelayed = statistics.median(seconds for seconds, _ in runs["split, 0 ms"])
    for name, results in runs.items():
        times = sorted(seconds for seconds, _ in results)
        median = statistics.median(times)
        same = all(result == runs["one process"][0][1] for _, result in results)
        print(
            f"{name:<14}{median:7.2f} s ({times[0]:.2f} to {times[-1]:.2f})"
            f"{undelayed / median:8.1%} of the throughput at 0 ms,"
            f" {'the same' if same else 'ANOTHER'} result"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--round-trip", type=int, default=40, help="in ms")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1, help="for each side")
    parser.add_argument("graph")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    asyncio.run(compare(parser.parse_args()))


if __name__ == "__main__":
    main()

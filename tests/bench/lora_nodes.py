"""Times fine-tuning on two nodes of one thread each, to the validation loss of one node.

    sudo make bench-lora-nodes BENCH_FLAGS='--base models/base --data umls'

The nodes are a sandbox's, on a LAN of 1 Gbit/s and then in two homes, where they talk at 20 Mbit/s
with a round trip of 40 ms. Two nodes work with slightly stale gradients, so they are given more
pairs than one, by a factor that is fixed beforehand. A time is `train_seconds`, which leaves out
loading and evaluation. It needs root, and nothing beyond Python itself.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scheduler.cluster import NODES, running

LEADER, WORKER = NODES
LINKS = {"lan": "--home", "homes": "--home=apart"}
GOALS = {"lan": 0.6, "homes": 0.65}
FOLDER = "/var/tmp/bench"


def on_node(cluster, node, *command, stdin=None):
    words = ["env", f"EROS_SANDBOX={cluster.folder}", cluster.program, "exec", "--node", node]
    result = subprocess.run(
        [*words, *map(str, command)], stdin=stdin, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def pack_inputs(options, folder):
    """The test set is cut to one triple, since only the validation loss counts here."""
    shutil.copytree(options.data, folder / "data")
    test = folder / "data/test.txt"
    test.chmod(0o644)
    test.write_text(test.read_text().splitlines(keepends=True)[0])
    (folder / "base").symlink_to(options.base.resolve())
    subprocess.run(["tar", "-chf", "inputs.tar", "data", "base"], cwd=folder, check=True)
    return folder / "inputs.tar"


def install_inputs(cluster, archive):
    for node in NODES:
        with archive.open("rb") as stream:
            on_node(cluster, node, "tar", "-x", f"--one-top-level={FOLDER}", stdin=stream)
        on_node(cluster, node, "sync", "--file-system", FOLDER)


def train_options(options, seed, pairs):
    return [
        *("--base", f"{FOLDER}/base", "--data", f"{FOLDER}/data", "--out", f"{FOLDER}/out"),
        *("--entity-text", f"{FOLDER}/data/entity2text.txt", "--device", "cpu", "--threads", 1),
        *("--epochs", 1, "--pairs", pairs, "--batch", options.batch, "--lr", options.lr),
        *("--seed", seed, "--eval-limit", options.eval_limit),
    ]


def train(cluster, nodes, arguments):
    if nodes == 1:
        on_node(cluster, LEADER, "eros-kg", "text", "train", *arguments)
    else:
        address = on_node(cluster, LEADER, "getent", "ahostsv4", WORKER).split()[0] + ":20000"
        work = ["eros-kg", "split", "worker", "--listen", address, "--peer-wait", 30]
        with ThreadPoolExecutor() as pool:
            worker = pool.submit(on_node, cluster, WORKER, *work, "--", "train", *arguments)
            on_node(cluster, LEADER, "eros-kg", "split", "train", "--workers", address, *arguments)
            worker.result()
    return json.loads(on_node(cluster, LEADER, "cat", f"{FOLDER}/out/metrics.json"))


def measure(options, archive, seed, link):
    """A link of "one" stands for one node."""
    nodes = 1 if link == "one" else 2
    pairs = options.pairs if nodes == 1 else round(options.pairs * options.more)
    with running(["--stock", LINKS.get(link, "--home")]) as cluster:
        install_inputs(cluster, archive)
        metrics = train(cluster, nodes, train_options(options, seed, pairs))
    seconds, loss = metrics["train_seconds"], metrics["valid"]["loss"]
    line = f"seed {seed}, {link:<6}{pairs} pairs in {seconds:5.1f} s, validation loss {loss:.4f}"
    if nodes > 1:
        team = metrics["parallel"]
        steps = " + ".join(str(node["steps"]) for node in team["nodes"])
        worker = team["nodes"][1]
        line += f", {steps} steps in {team['rounds']} rounds"
        line += f", step {worker['step_seconds']:.2f} s"
        line += f", exchange {worker['exchange_seconds']:.2f} s"
    print(line, flush=True)
    return seconds, loss


def summarise(results, link):
    times, losses = zip(*results[link], strict=True)
    one_times, one_losses = zip(*results["one"], strict=True)
    ratios = [two / one for two, one in zip(times, one_times, strict=True)]
    ratio, loss, target = map(statistics.mean, (ratios, losses, one_losses))
    print(
        f"{link}: loss {loss:.4f} against {target:.4f} in {ratio:.3f} of the time"
        f" ({min(ratios):.3f} to {max(ratios):.3f}); the goal of {GOALS[link]} is"
        f" {'met' if loss <= target and ratio <= GOALS[link] else 'MISSED'}"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--base", type=Path, required=True, help="a Hugging Face folder")
    parser.add_argument("--data", type=Path, required=True, help="with entity2text.txt, as umls")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--links", nargs="+", choices=LINKS, default=list(LINKS))
    parser.add_argument("--pairs", type=int, default=1280, help="for one node")
    parser.add_argument("--more", type=float, default=1.1, help="the factor for two nodes")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--lr", type=float, default=5e-4)
    parser.add_argument("--eval-limit", type=int, default=400)
    options = parser.parse_args()
    results = {link: [] for link in ["one", *options.links]}
    with tempfile.TemporaryDirectory() as folder:
        archive = pack_inputs(options, Path(folder))
        for seed in options.seeds:
            for link, measured in results.items():
                measured.append(measure(options, archive, seed, link))
    for link in options.links:
        summarise(results, link)


if __name__ == "__main__":
    main()

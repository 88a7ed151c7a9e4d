"""What the benchmarks that train beside PyTorch share."""

import ctypes
import json
import math
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch
from results import median_ratio, record

LOSS_TOLERANCE = 0.05  # the two draw different random numbers, and seeds alone differ by 0.02
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


@dataclass
class Run:
    seconds: float
    loss: float  # the mean over an epoch, the same one on both sides


def configure(options):
    torch.set_num_threads(options.threads)
    torch.sparse.check_sparse_tensor_invariants.disable()
    if options.tuned_malloc:
        ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def start(parser):
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--data", type=Path, required=True, help="holds a folder for each set")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--tuned-malloc", action="store_true", help="for PyTorch: keep freed memory"
    )
    options = parser.parse_args()
    configure(options)
    hardware = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU"
    tuned = ", malloc tuned" if options.tuned_malloc else ""
    print(f"PyTorch {torch.__version__} on {hardware}, {options.threads} threads{tuned}")
    return options


def train_ours(workload, settings, options):
    settings = settings | {"device": options.device, "threads": options.threads}
    command = [options.program, workload, "train", *(f"--{k}={v}" for k, v in settings.items())]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return json.loads((settings["out"] / "metrics.json").read_text())


def run_of(metrics):
    return Run(metrics["train_seconds"], metrics["epoch_losses"][-1])


def step_ms(runs, steps):
    return 1000 * statistics.median(run.seconds for run in runs) / steps


def step_seconds(runs, steps):
    return [run.seconds / steps for run in runs]


def report(name, ours, theirs, steps):
    our_ms, their_ms = step_ms(ours, steps), step_ms(theirs, steps)
    rounds = step_seconds(ours, steps), step_seconds(theirs, steps)
    record(name, *rounds)
    print(
        f"{name:10} eros-kg {our_ms:8.3f} ms  PyTorch {their_ms:8.3f} ms"
        f"  {median_ratio(*rounds):5.2f}x  loss {ours[0].loss:.3f} and {theirs[0].loss:.3f}",
        flush=True,
    )
    assert math.isclose(ours[0].loss, theirs[0].loss, rel_tol=LOSS_TOLERANCE), "the losses differ"

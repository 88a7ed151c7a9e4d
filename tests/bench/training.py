"""What the benchmarks that train beside PyTorch share."""

import ctypes
import json
import os
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch

LOSS_TOLERANCE = 0.05  # the two draw different random numbers, and seeds alone differ by 0.02
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


@dataclass
class Run:
    seconds: float
    loss: float  # the mean over an epoch, the same one on both sides


def configure(options):
    torch.set_num_threads(options.threads)
    torch.sparse.check_sparse_tensor_invariants.disable()


def processor_has_bf16():
    return "avx512_bf16" in Path("/proc/cpuinfo").read_text()


def tune_malloc():
    """Keeps freed memory, which spares PyTorch a page fault for each page of a large tensor."""
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def start(parser):
    parser.add_argument("--program", default="eros-kg")
    parser.add_argument("--data", type=Path, required=True, help="holds a folder for each set")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    configure(options)
    hardware = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU"
    print(f"PyTorch {torch.__version__} on {hardware}, {options.threads} threads")
    if options.device == "cpu" and "OPENBLAS_CORETYPE" in os.environ:
        print("OPENBLAS_CORETYPE is set, so eros-kg multiplies FP32 with OpenBLAS, not its own code")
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

"""Fits a small network to a made-up function, on any number of nodes. pytorch.sbatch runs it.

A step's batch depends only on its number, and the nodes share it out. So a run that is interrupted,
and goes on with more nodes or fewer, ends with the same model but for rounding.
"""

import argparse
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import torch  # type: ignore[import-not-found, unused-ignore]

BATCH, INPUTS = 256, 16
CHECKPOINT = Path(os.environ["EROS_CHECKPOINT_DIR"]) / "state.pt"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=20000)
    parser.add_argument("--checkpoint-every", type=float, default=60, help="seconds")
    return parser.parse_args()


def commit() -> None:
    """Ends the program if it fails, since all further work could be lost."""
    status = subprocess.call(["eros", "checkpoint"])
    # The signal that asks a job to save reaches all its processes, and torchrun repeats it.
    while status == -signal.SIGTERM:
        status = subprocess.call(["eros", "checkpoint"])
    if status != 0:
        raise SystemExit(f"train.py: 'eros checkpoint' failed with status {status}")


class Training:
    def __init__(self, device: str) -> None:
        torch.manual_seed(0)
        layers = torch.nn.Linear(INPUTS, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1)
        self.model = torch.nn.Sequential(*layers).to(device)
        self.optimiser = torch.optim.SGD(self.model.parameters(), lr=0.02, momentum=0.9)
        self.device = device
        self.step = 0
        if CHECKPOINT.exists():
            state = torch.load(CHECKPOINT, map_location=device)
            self.model.load_state_dict(state["model"])
            self.optimiser.load_state_dict(state["optimiser"])
            self.step = state["step"]
        self.written_step = self.step
        self.parallel = torch.nn.parallel.DistributedDataParallel(self.model)

    def take_step(self) -> None:
        batch = torch.randn(BATCH, INPUTS, generator=torch.Generator().manual_seed(self.step))
        shares = batch.chunk(torch.distributed.get_world_size())
        inputs = shares[torch.distributed.get_rank()].to(self.device)
        loss = (self.parallel(inputs) - inputs.sin().mean(1, keepdim=True)).square().mean()
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        self.step += 1

    def save(self) -> None:
        """The folder must be whole whenever it is committed, hence the rename."""
        state = {"model": self.model.state_dict(), "optimiser": self.optimiser.state_dict()}
        torch.save(state | {"step": self.step}, CHECKPOINT.with_suffix(".new"))
        CHECKPOINT.with_suffix(".new").replace(CHECKPOINT)
        self.written_step = self.step
        commit()
        print(f"saved step {self.step}", flush=True)


def main() -> int:
    options = parse_options()
    torch.distributed.init_process_group("gloo")
    leads = torch.distributed.get_rank() == 0
    training = Training(options.device)
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    print(f"starting at step {training.step}", flush=True)
    saved_at = time.monotonic()
    try:
        while training.step < options.steps and not stopping.is_set():
            training.take_step()
            if leads and time.monotonic() - saved_at > options.checkpoint_every:
                training.save()
                saved_at = time.monotonic()
    finally:  # also when the other node is lost, which fails the step before it changes anything
        if leads and training.written_step < training.step < options.steps:
            training.save()
    if training.step < options.steps:
        return 128 + signal.SIGTERM
    if leads:
        options.out.mkdir(exist_ok=True)
        torch.save(training.model.state_dict(), options.out / "model.pt")
    torch.distributed.destroy_process_group()
    return 0


if __name__ == "__main__":
    raise SystemExit(main())

"""Stands for a user's experiment: six steps, whose progress is saved after each."""

import os
import socket
import sys
import time
from pathlib import Path


def run(seed):
    attempt = os.environ["EROS_ATTEMPT"]
    saved = Path(f"progress/{seed}.txt")
    saved.parent.mkdir(exist_ok=True)
    steps = saved.read_text().split() if saved.exists() else []
    while len(steps) < 6:
        if (seed, len(steps), attempt) == (2, 3, "1"):
            job = os.environ["SLURM_JOB_ID"]
            print(f"job {job} is halfway on {socket.gethostname()}", file=sys.stderr, flush=True)
            time.sleep(3600)
        steps.append(attempt)
        saved.write_text(" ".join(steps) + "\n")
    return f"seed {seed}: {saved.read_text().strip()}"


if __name__ == "__main__":
    print(run(int(sys.argv[1])))

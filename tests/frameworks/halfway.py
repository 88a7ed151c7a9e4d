"""What the stand-ins for a user's models share."""

import os
import socket
import time


def note_step(step, stop_at):
    """Logs a step that begins. A job's first attempt gets no further than `stop_at`."""
    attempt = os.environ.get("EROS_ATTEMPT")
    if os.environ.get("RANK", "0") != "0":
        return
    print(f"\nattempt {attempt} of {os.environ.get('WORLD_SIZE', '1')} does step {step}", flush=True)
    if attempt == "1" and step == stop_at:
        print(f"job {os.environ['SLURM_JOB_ID']} is halfway on {socket.gethostname()}", flush=True)
        time.sleep(3600)

"""Time and memory of work that PyTorch does in this process."""

import ctypes
import gc
import re
import statistics
import time
from pathlib import Path

import torch


def peak_resident_bytes(process_status):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", process_status)[1])


def reset_peak_resident():
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


def card_used_bytes():
    """By all processes, as the driver reports it."""
    free, total = torch.cuda.mem_get_info()
    return total - free


def measure(work, device, repeat):
    """The median time, and the peak of this process's resident size or of card_used_bytes()."""
    reset_peak_resident()
    torch.cuda.empty_cache()
    seconds = []
    for _ in range(repeat + 1):
        start = time.perf_counter()
        work()
        if device == "cuda":
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds[1:])
    if device == "cuda":
        return median, card_used_bytes()  # PyTorch's allocator has given nothing back
    return median, peak_resident_bytes(Path("/proc/self/status").read_text())

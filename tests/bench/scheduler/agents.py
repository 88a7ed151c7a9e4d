"""agents.py SECONDS NODE...: sends heartbeats as these nodes' agents, from a host of the sandbox.

Prints the longest wait for a reply, beyond the time for which erosd may hold one.
"""

import ctypes
import hashlib
import http.client
import json
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

HOLD_SECONDS = 4  # what an idle eros-agent asks for with the default LossTimeout
MUNGE = ctypes.CDLL("libmunge.so.2")
CARD = {"model": "NVIDIA GeForce RTX 5060", "count": 1, "memory_mib": 8151, "placeholder": True}


def sign(path: str, body: bytes) -> bytes:
    claim = f"POST {path} {hashlib.sha256(body).hexdigest()}".encode()
    credential = ctypes.c_char_p()
    if (
        MUNGE.munge_encode(ctypes.byref(credential), None, claim, len(claim))
        or not credential.value
    ):
        raise RuntimeError("munged gave no credential")
    return credential.value


def beat(node: str, until: float, delay: float) -> float:
    time.sleep(delay)
    connection = http.client.HTTPConnection("eros", 290, timeout=30)
    path = f"/v1/nodes/{node}/heartbeat"
    heartbeat = {
        "protocol": 2,
        "boot_id": str(uuid.uuid4()),
        "state": "on",
        "paused_until": 0,
        "gpu": CARD,
        "utc_offset": 0,
        "logged_in": False,
        "has_steps": False,
        "hold": HOLD_SECONDS,
        "orders_version": -1,
        "retransmissions": 0,
    }
    longest = 0.0
    while (start := time.monotonic()) < until:
        heartbeat["sequence"] = int(start * 1e6)
        body = json.dumps(heartbeat).encode()
        connection.request("POST", path, body, {"Munge-Credential": sign(path, body)})
        response = connection.getresponse()
        reply = response.read()
        if response.status != http.client.NO_CONTENT:
            heartbeat["orders_version"] = json.loads(reply)["orders_version"]
        longest = max(longest, time.monotonic() - start - HOLD_SECONDS)
    return longest


def main() -> None:
    until = time.monotonic() + float(sys.argv[1])
    nodes = sys.argv[2:]
    with ThreadPoolExecutor(len(nodes)) as pool:
        spacing = HOLD_SECONDS / len(nodes)
        waits = [pool.submit(beat, node, until, i * spacing) for i, node in enumerate(nodes)]
    print(max(wait.result() for wait in waits))


if __name__ == "__main__":
    main()

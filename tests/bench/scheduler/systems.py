"""The systems that failover.py and power_trace.py compare, each on the lines of `up --home`."""

# slurm-eros runs as shipped, with Slurm's default time-outs. With --released, another release's
# programs run in this build's sandbox.
#
# Stock Slurm has STOCK_TUNED, and the job asks it for -N1-2. Both nodes mount a filesystem of the
# controller's over their lines. That is SSHFS without the ssh, so that the kernel need not have NFS;
# install sshfs and openssh-sftp-server. It carries 85 Mbit/s down and 18 up, so a save straight to it
# would stop the job for over 200 s. The job therefore commits by flushing to its node's disk, copies
# its newest commit to the filesystem in the background, and resumes from the newer of the two. It
# does not requeue itself to take a node that returns, since its checkpoint would need over four
# minutes to reach both nodes.

import argparse
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cluster import NODES, Cluster, options, running
from journal import Journal, read_journal

# Without ReturnToService=2, a node that has rebooted waits for an admin.
STOCK_TUNED = (
    "--stock",
    *options(
        "slurm-conf",
        "ReturnToService=2",
        "SlurmdTimeout=10",
        "MessageTimeout=3",
        "TCPTimeout=1",
        "KillWait=2",
        "AuthInfo=cred_expire=5",
        "SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1",
    ),
)
SFTP_SERVER = "/usr/lib/openssh/sftp-server"
SFTP_PORT = 2049
# SFTP without ssh around it, as NFS has no cipher either. It ends with the sandbox.
SERVE_FILES = f"""
import os, socket, subprocess
server = socket.create_server(("eros", {SFTP_PORT}))
if os.fork() == 0:
    os.closerange(0, 3)
    while True:
        with server.accept()[0] as client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            subprocess.Popen(["{SFTP_SERVER}"], stdin=client, stdout=client)
"""
# With the default read-ahead, a round trip of 40 ms would leave the line mostly idle.
MOUNT_FILES = f"""
mkdir -p /var/shared /run/sysfs
sshfs -o directport={SFTP_PORT},allow_other,dir_cache=no eros:/home/user1 /var/shared
mount -t sysfs sysfs /run/sysfs
echo 4096 >"/run/sysfs/class/bdi/$(mountpoint -d /var/shared)/read_ahead_kb"
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    system = parser.add_mutually_exclusive_group()
    system.add_argument("--stock", action="store_true", help="measure tuned stock Slurm")
    system.add_argument(
        "--released",
        type=Path,
        metavar="STAGE",
        help="measure the build that `make stage` put there, with this build's prefix",
    )
    parser.add_argument("--megabytes", type=int, default=500, help="the checkpoint's size")
    parser.add_argument("--keep-logs", type=Path, metavar="DIR", help="for journals and logs")


@contextmanager
def sandbox_program(released: Path | None) -> Iterator[str]:
    """A sandbox runs the programs beside it, so ours is laid over a copy of the other build."""
    ours = shutil.which("eros-sandbox") or "eros-sandbox"
    if not released:
        yield ours
        return
    folders = dict(re.findall(r"\b(BINDIR|LIBEXECDIR)='([^']*)'", Path(ours).read_text()))
    program, parts = (f"{folders['BINDIR']}/eros-sandbox", f"{folders['LIBEXECDIR']}/sandbox")
    if not Path(f"{released}{program}").exists():
        raise SystemExit(f"{released} is no staged install: it lacks {program}")
    with tempfile.TemporaryDirectory(prefix="eros-bench.") as stage:
        shutil.copytree(released, stage, symlinks=True, dirs_exist_ok=True)
        shutil.copytree(ours.removesuffix(program) + parts, stage + parts, dirs_exist_ok=True)
        shutil.copy(ours, stage + program)
        yield stage + program


@dataclass
class Home:
    """A running system, with the commands that differ between ours and stock Slurm."""

    cluster: Cluster
    stock: bool
    megabytes: int
    journal_file: Path

    def journal(self) -> Journal:
        return read_journal(self.journal_file)

    def submit(self, period: int, quiet: int, end: int) -> None:
        self.cluster.submit("work.sbatch", *map(str, (self.megabytes, period, quiet, end)))

    def switch(self, action: str, node: str) -> None:
        self.cluster.sandbox(action, node)
        if action == "on" and self.stock:
            self.cluster.sandbox("exec", f"--node={node}", "sh", "-ec", MOUNT_FILES)

    def loss_known(self, node: str, since: float) -> float | None:
        """When the controller logged that the node is gone."""
        daemon, text = "erosd", rf"\b{node} is (off|silent)\b"
        if self.stock:
            daemon, text = "slurmctld", rf"\b{node}\b.* not responding, setting DOWN"
        log = (self.cluster.folder / "eros/log" / f"{daemon}.log").read_text(errors="replace")
        lines = re.finditer(rf"^\[([^]]+)].*{text}", log, re.MULTILINE)
        times = (datetime.fromisoformat(line[1]).timestamp() for line in lines)
        return next((time for time in times if time >= since), None)


@contextmanager
def at_home(program: str, arguments: argparse.Namespace, name: str) -> Iterator[Home]:
    if arguments.stock and not (shutil.which("sshfs") and Path(SFTP_SERVER).exists()):
        raise SystemExit("--stock needs a shared filesystem: install sshfs and openssh-sftp-server")
    with running(("--home", *(STOCK_TUNED if arguments.stock else ())), program) as cluster:
        home = Home(cluster, arguments.stock, arguments.megabytes, cluster.share("journal"))
        if arguments.stock:
            cluster.sandbox("exec", "--user=user1", "/usr/bin/python3", "-c", SERVE_FILES)
        for node in NODES:
            home.switch("on", node)
        try:
            yield home
        finally:
            if arguments.keep_logs:
                for logs in cluster.folder.glob("*/log"):
                    kept = arguments.keep_logs / name / logs.parent.name
                    shutil.copytree(logs, kept, dirs_exist_ok=True)

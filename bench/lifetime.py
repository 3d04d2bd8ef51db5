"""Sees from outside when a profiler's target starts and exits.

A wrapper script could tell us, but perf then loses the root of every stack in about half the runs.
"""

import os
import select
import subprocess
import time
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.002


def find_descendant(pid: int, executable: Path) -> int | None:
    process = Path(f"/proc/{pid}")
    # Any of these processes may end while we look.
    with suppress(OSError):
        if (process / "exe").readlink() == executable:
            return pid
        for children in process.glob("task/*/children"):
            for child in children.read_text().split():
                if found := find_descendant(int(child), executable):
                    return found
    return None


def watch_lifetime(profiler: subprocess.Popen[bytes], executable: Path) -> tuple[float, float]:
    while not (pid := find_descendant(profiler.pid, executable)):
        if profiler.returncode is not None:
            raise RuntimeError(f"{executable} was never seen running")
        time.sleep(POLL_SECONDS)
    started = time.monotonic()
    with open(os.pidfd_open(pid), "rb") as exit_notice:
        select.select([exit_notice], [], [])
        return started, time.monotonic()

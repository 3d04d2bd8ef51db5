"""What processes take of the machine."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

MB_PER_KIB = 1024 / 1e6


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    megabytes: float
    own_megabytes: float  # without the buffers that it shares with the kernel, and files


def usage_of(pid: int) -> Usage:
    status = dict(re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text()))
    # As clock_getcpuclockid(3) makes it. /proc has only hundredths of a second.
    seconds = time.clock_gettime(~pid << 3 | 2)
    return Usage(seconds, *(int(status[key]) * MB_PER_KIB for key in ("VmRSS", "RssAnon")))


def cost_of(command: list[str]) -> tuple[float, float, float]:
    """Its seconds, its megabytes and its seconds of CPU time."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.monotonic() - start, usage.ru_maxrss * MB_PER_KIB, usage.ru_utime + usage.ru_stime

"""What this machine's kernel offers of events."""

import re
import subprocess
from functools import cache


@cache
def has_counters():
    command = ["perf", "stat", "-x,", "-e", "instructions", "true"]
    errors = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    return bool(re.search("^[1-9][0-9]*,.*instructions", errors, re.MULTILINE))


def with_tracefs(attune):
    """Mounted where only this attune sees it."""
    mount = "cd /sys/kernel && { test -d tracing/events || mount -t tracefs none tracing; }"
    return attune.with_mounts(mount)

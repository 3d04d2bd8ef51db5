"""Collections that a test interferes with while they run."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support.attune import TIMEOUT_SECONDS, Result


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def state_of(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    return "gone"


def is_alive(pid):
    return state_of(pid) not in ("gone", "Z")


@contextmanager
def killing_at_the_end(pid):
    """By a handle, since the number may have gone to another process by then."""
    handle = os.pidfd_open(pid)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, signal.SIGKILL)
        os.close(handle)


@dataclass
class Run:
    process: subprocess.Popen
    program: int
    collector: int
    result: Result

    def wait_for_samples(self):
        wait_until(lambda: self.result.json("summary")["samples"])


@contextmanager
def spinning(attune, programs, *options, prelude=":"):
    """Profiles a program that spins in two_lines until the block ends."""
    result = Result(attune, attune.folder / "live")
    script = f'{prelude}; echo $$ $PPID; exec "$0" {TIMEOUT_SECONDS * 4000} 0 0'
    command = [*options, "-r", result.path, "sh", "-c", script, programs.build("split.c")]
    # A shell that runs the tests in the background has them ignore these.
    defaults = ["env", "--default-signal=INT,HUP"]
    with attune.under(*defaults).start("collect", "hotspots", *command) as process:
        program, collector = map(int, process.stdout.readline().split())
        with killing_at_the_end(program):
            yield Run(process, program, collector, result)

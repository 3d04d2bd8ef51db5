"""Collections that a test interferes with while they run."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support.attune import TIMEOUT_SECONDS, Result

TWO_CPUS = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
NOBODY = 65534
AS_PLAIN_USER = (
    [] if os.geteuid() else ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
)
# A shell that runs the tests in the background has them ignore these.
DEFAULT_SIGNALS = ["env", "--default-signal=INT,HUP"]


def attune_for_engine(request, analysis):
    """For a fixture whose parameter is an engine: root's on bpf, and else a plain user's."""
    attune = request.getfixturevalue("root_attune" if request.param == "bpf" else "plain_attune")
    attune.engine, attune.analysis = request.param, analysis
    return attune


def start_as_user_of(attune, own_processes, *command):
    """A target for what attune_for_engine gives."""
    wrapper = [] if attune.engine == "bpf" else AS_PLAIN_USER
    return own_processes(*wrapper, *command).wait_until_ready()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def state_of(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    return "gone"


def open_files_of(pid):
    names = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(os.readlink(link))
    return names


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

    def control(self, *words):
        return self.result.attune.run("control", *words, "-r", self.result.path).stdout

    def stop(self):
        self.control("stop")
        assert self.result.json("summary")["end_reason"] == "stopped"
        assert self.process.wait(TIMEOUT_SECONDS) == 0, self.process.stderr.read()
        return self.result

    def wait_for_samples(self):
        wait_until(lambda: self.result.json("summary")["samples"])


@contextmanager
def spinning(attune, programs, *options, prelude=":"):
    """Profiles a program that spins in two_lines until the block ends."""
    path, words = attune.new_collection()
    script = f'{prelude}; echo $$ $PPID; exec "$0" {TIMEOUT_SECONDS * 4000} 0 0'
    command = [*words, *options, "sh", "-c", script, programs.build("split.c")]
    with attune.under(*DEFAULT_SIGNALS).start(*command) as process:
        program, collector = map(int, process.stdout.readline().split())
        with killing_at_the_end(program):
            yield Run(process, program, collector, Result(attune, path))


class OwnProcess(subprocess.Popen):
    def wait_until_ready(self):
        assert self.stdout.readline() == "ready\n"
        return self

    def serve(self):
        """Has it do one round of its work."""
        print(file=self.stdin, flush=True)
        self.wait_until_ready()

    def status(self, *fields):
        """Those lines of /proc's status, for each thread."""
        texts = [file.read_text() for file in Path(f"/proc/{self.pid}/task").glob("*/status")]
        return {line for text in texts for line in text.splitlines() if line.startswith(fields)}


@contextmanager
def own_process(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with OwnProcess(command, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@contextmanager
def collecting(attune, *options):
    """Gives a collection that has begun to sample."""
    path, words = attune.new_collection()

    def has_begun():
        assert process.poll() is None, process.stderr.read()
        with attune.start("control", "status", "-r", path) as control:
            control.communicate()
        return control.returncode == 0

    with attune.under(*DEFAULT_SIGNALS).start(*words, *map(str, options)) as process:
        try:
            wait_until(has_begun)
            yield Run(process, 0, children_of(process.pid)[0], Result(attune, path))
        finally:
            process.kill()

"""Runs and times commands in a scratch folder."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.lifetime import watch_lifetime
from bench.workloads import Workload

HIDE_DEBUG_FILES = 'test ! -d /usr/lib/debug || mount -t tmpfs none /usr/lib/debug && exec "$@"'


@dataclass(frozen=True)
class Recording:
    target_seconds: float
    finishing_seconds: float  # from the target's exit to the profiler's


@dataclass(frozen=True)
class Shell:
    folder: Path
    hides_debug_files: bool = False

    def run(self, command: list[str]) -> str:
        return output_of(self._start(command))

    def time(self, command: list[str]) -> float:
        start = time.monotonic()
        self.run(command)
        return time.monotonic() - start

    def record(self, profiler: list[str], workload: Workload) -> Recording:
        process = self._start([*profiler, *workload.command])
        with ThreadPoolExecutor() as threads:
            lifetime = threads.submit(watch_lifetime, process, workload.executables()[0])
            output_of(process)
            finished = time.monotonic()
        started, exited = lifetime.result()
        return Recording(exited - started, finished - exited)

    def remove(self, name: str) -> None:
        """A file or a folder, if it is there."""
        path = self.folder / name
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def size_of(self, name: str) -> int:
        """In bytes, of a file or of all in a folder."""
        path = self.folder / name
        files = (file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
        return sum(file.stat().st_size for file in files)

    def _start(self, command: list[str]) -> subprocess.Popen[bytes]:
        if self.hides_debug_files:
            as_root = ["--map-root-user"] if os.geteuid() else []
            command = ["unshare", *as_root, "--mount", "sh", "-c", HIDE_DEBUG_FILES, "sh", *command]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=os.environ | {"DEBUGINFOD_URLS": ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )


def output_of(process: subprocess.Popen[bytes]) -> str:
    output, errors = process.communicate()
    if process.returncode:
        raise SystemExit(f"{process.args!r} failed:\n{errors.decode(errors='replace')}")
    return output.decode(errors="replace")

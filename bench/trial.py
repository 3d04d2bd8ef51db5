"""One run of one workload under one profiler."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.profilers import RESULT, Profiler, Stacks
from bench.roots import Roots
from bench.shell import Recording, Shell
from bench.workloads import Workload


@dataclass(frozen=True)
class Trial:
    recording: Recording
    report_seconds: float
    result_bytes: int
    stacks: Stacks

    @property
    def exit_to_tree_seconds(self) -> float:
        return self.recording.finishing_seconds + self.report_seconds


def size_of(path: Path) -> int:
    return sum(map(size_of, path.iterdir())) if path.is_dir() else path.stat().st_size


def run_trial(shell: Shell, profiler: Profiler, workload: Workload) -> Trial:
    recording = shell.record(profiler.record_command(), workload)
    report_seconds = shell.time(profiler.call_tree_command())
    result = shell.folder / RESULT
    stacks = profiler.stacks(shell, Roots(workload.executables()))
    trial = Trial(recording, report_seconds, size_of(result), stacks)
    if result.is_dir():
        shutil.rmtree(result)
    else:
        result.unlink()
    return trial

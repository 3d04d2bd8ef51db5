"""One run of one workload under one profiler."""

from dataclasses import dataclass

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


def run_trial(shell: Shell, profiler: Profiler, workload: Workload) -> Trial:
    recording = shell.record(profiler.record_command(), workload)
    report_seconds = shell.time(profiler.call_tree_command())
    stacks = profiler.stacks(shell, Roots(workload.executables()))
    trial = Trial(recording, report_seconds, shell.size_of(RESULT), stacks)
    shell.remove(RESULT)
    return trial

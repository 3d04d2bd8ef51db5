"""The figures of one workload as a Markdown table, and the goals that they must meet."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from bench.tables import markdown_table, spread
from bench.trial import Trial

ATTUNE, PERF, PERF_COMPRESSED = "attune", "perf", "perf -z"


def whole_percent(trial: Trial) -> float:
    return 100 * trial.stacks.whole_share


def claimed_percent(trial: Trial) -> float | None:
    share = trial.stacks.claimed_whole_share
    return None if share is None else 100 * share


@dataclass
class Scorecard:
    """The trials are listed by profiler."""

    workload: str
    unprofiled_seconds: list[float] = field(default_factory=list)
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    trials_without_debug_files: dict[str, list[Trial]] = field(default_factory=dict)

    def table(self) -> str:
        def row(
            title: str,
            figure: Callable[[Trial], float | None],
            digits: int,
            trials: dict[str, list[Trial]] = self.trials,
        ) -> list[str]:
            columns = (map(figure, trials.get(profiler, [])) for profiler in self.trials)
            return [title, *(spread([x for x in xs if x is not None], digits) for xs in columns)]

        stripped = self.trials_without_debug_files
        rows = [
            [self.workload, *self.trials],
            row("Stacks that reach the root, %", whole_percent, 2),
            row("... without libc's debug symbols", whole_percent, 2, stripped),
            row("... by the profiler's own count", claimed_percent, 2),
            row("Size of the result, MB", lambda trial: trial.result_bytes / 1e6, 2),
            row("From exit to call tree, s", lambda trial: trial.exit_to_tree_seconds, 2),
            row("... the recorder's part", lambda trial: trial.recording.finishing_seconds, 2),
            row("... the report's part", lambda trial: trial.report_seconds, 2),
            row("Samples", lambda trial: trial.stacks.samples, 0),
            row("Lost samples", lambda trial: trial.stacks.lost_samples, 0),
            row(
                f"Run time, s; unprofiled {spread(self.unprofiled_seconds, 2)}",
                lambda trial: trial.recording.target_seconds,
                2,
            ),
        ]
        return markdown_table(rows)

    def goals(self) -> dict[str, bool]:
        """Whether the medians meet each."""
        ours = self.trials[ATTUNE]
        whole = min(
            median(map(whole_percent, trials))
            for trials in (ours, self.trials_without_debug_files[ATTUNE])
        )
        size = median(trial.result_bytes for trial in ours)
        size_ratio = median(trial.result_bytes for trial in self.trials[PERF_COMPRESSED]) / size
        wait = median(trial.exit_to_tree_seconds for trial in ours)
        perf_report = median(trial.report_seconds for trial in self.trials[PERF])
        return {
            f"{whole:.2f}% of stacks reach the root; the goal is 99%": whole >= 99,
            f"the result is 1/{size_ratio:.1f} of perf -z's; the goal is 1/10": size_ratio >= 10,
            f"the call tree takes {wait:.2f} s; the goal is less than perf report --no-inline "
            f"alone, {perf_report:.2f} s": wait < perf_report,
        }

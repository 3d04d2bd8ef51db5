"""How each profiler records, prints a call tree and gives up its stacks."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from bench.roots import Roots
from bench.shell import Shell

RESULT = "result"


@dataclass(frozen=True)
class Stacks:
    samples: int
    lost_samples: int
    whole_share: float  # by the rule of roots.py
    claimed_whole_share: float | None = None  # by the profiler's own count


class Profiler(Protocol):
    def record_command(self) -> list[str]:
        """Writes RESULT. The target's command follows."""

    def call_tree_command(self) -> list[str]:
        """Prints the call tree of RESULT."""

    def stacks(self, shell: Shell, roots: Roots) -> Stacks:
        """Counts the stacks of RESULT."""


@dataclass(frozen=True)
class Attune:
    program: str
    engine: str = "auto"
    analysis: str = "hotspots"

    def record_command(self) -> list[str]:
        return [self.program, "collect", self.analysis, "--engine", self.engine, "-r", RESULT, "--"]

    def call_tree_command(self) -> list[str]:
        return [self.program, "report", "top-down", "-r", RESULT]

    def report(self, shell: Shell, name: str, *options: str, result: str = RESULT) -> Any:
        command = [self.program, "report", name, "-r", result, "--format", "json", *options]
        return json.loads(shell.run(command))

    def folded_stacks(self, shell: Shell, *options: str) -> Iterator[tuple[str, int]]:
        """Each stack of RESULT from its root on, and its weight."""
        command = [self.program, "export", "folded", "-r", RESULT, *options]
        for line in shell.run(command).splitlines():
            frames, weight = line.rsplit(" ", 1)
            yield frames, int(weight)

    def take_whole_percent(self, shell: Shell, unnamed: re.Pattern[str]) -> float:
        """Of the stacks that reach the root and have no `unnamed` frame. Removes the result."""
        whole = total = 0
        for frames, weight in self.folded_stacks(shell):
            total += weight
            whole += weight * (not frames.startswith("[trunc") and not unnamed.search(frames))
        shell.remove(RESULT)
        return 100 * whole / total

    def stacks(self, shell: Shell, roots: Roots) -> Stacks:
        whole = total = 0
        for frames, weight in self.folded_stacks(shell):
            outermost = frames.partition(";")[0]
            module, _, start = outermost.partition("+0x")
            total += weight
            if roots.holds(outermost, module, int(start, 16) if start else None):
                whole += weight
        summary = self.report(shell, "summary")
        claimed = 1 - summary["truncated_samples"] / summary["samples"]
        return Stacks(summary["samples"], summary["lost_samples"], whole / total, claimed)


PERF_FRAME = re.compile(r"\s*(?P<place>[0-9a-f]+) (?P<symbol>.*) \((?P<path>.*)\)")
PERF_LOSS = re.compile(r"PERF_RECORD_LOST lost (\d+)")
# Keeps perf's copies of binaries out of the home folder.
PERF = ["perf", "--buildid-dir", "build-ids"]


@dataclass(frozen=True)
class Perf:
    options: tuple[str, ...] = ()

    def record_command(self) -> list[str]:
        sampling = ["-F", "1000", "--call-graph", "dwarf,65528"]
        return [*PERF, "record", *sampling, *self.options, "-o", RESULT, "--"]

    def call_tree_command(self) -> list[str]:
        return [*PERF, "report", "-i", RESULT, "--stdio", "--no-inline"]

    def stacks(self, shell: Shell, roots: Roots) -> Stacks:
        # Without --max-stack, perf cuts every stack at 127 frames.
        options = ["--no-inline", "--max-stack", "8192", "--show-lost-events"]
        script = shell.run([*PERF, "script", "-i", RESULT, "-F", "tid,ip,sym,dso", *options])
        whole = 0
        samples = [text.splitlines() for text in script.split("\n\n") if text.strip()]
        for lines in samples:
            # perf ends some stacks with a frame at address -1, which is no frame.
            frames = [line for line in lines if "ffffffffffffffff" not in line]
            if frame := PERF_FRAME.fullmatch(frames[-1]):
                module = Path(frame["path"]).name
                whole += roots.holds(frame["symbol"], module, int(frame["place"], 16))
        return Stacks(len(samples), sum(map(int, PERF_LOSS.findall(script))), whole / len(samples))

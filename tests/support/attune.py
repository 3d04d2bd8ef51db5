"""Runs attune as a user would, and reads what it reports."""

import copy
import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

Word = str | Path
Stack = tuple[str, ...]  # from the root to the leaf
Row = dict[str, Any]

# Only there to end a test that hangs.
TIMEOUT_SECONDS = 120
UNSEEN = "[truncated: ran between samples]"
THREAD_ROOTS = ("clone", "clone3", "start")  # without their leading underscores
# LeakSanitizer fails in a process that is traced, or may not trace.
NO_LEAK_CHECK = ["env", "LSAN_OPTIONS=detect_leaks=0"]


class Attune:
    def __init__(self, command: Sequence[Word], folder: Path) -> None:
        self.command = command
        self.folder = folder
        # Without the servers of whoever runs the tests.
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("DEBUGINFOD_")
        }
        self.engine: str | None = None
        self.analysis = "hotspots"

    def under(self, *wrapper: Word) -> "Attune":
        """The same attune, started by a program that executes its arguments."""
        wrapped = copy.copy(self)
        wrapped.command = [*wrapper, *self.command]
        return wrapped

    def with_mounts(self, script: str) -> "Attune":
        """In a mount namespace of its own, which that line of shell prepares."""
        return self.under("unshare", "--mount", "sh", "-c", f'({script}) && exec "$@"', "sh")

    def refusal(self, *arguments: Word, status: int, **options: Any) -> str:
        """Runs attune, which must print one message with one remedy, and nothing else."""
        done = self.run(*arguments, status=status, **options)
        assert re.fullmatch("attune: .+\n  hint: .+\n", done.stderr) and not done.stdout
        return done.stderr

    def start(self, *arguments: Word, **options: Any) -> "subprocess.Popen[str]":
        """`options` go to Popen. Output and errors are piped unless they say otherwise."""
        streams: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        return subprocess.Popen(
            [*self.command, *arguments],
            cwd=self.folder,
            env=self.environment,
            encoding="utf-8",
            **(streams | options),
        )

    def run(
        self, *arguments: Word, status: int = 0, **options: Any
    ) -> "subprocess.CompletedProcess[str]":
        """Runs attune to its end, which must come with `status`."""
        with self.start(*arguments, **options) as process:
            try:
                output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        assert process.returncode == status, f"attune {arguments}:\n{errors}"
        return subprocess.CompletedProcess(process.args, status, output, errors)

    def collect(self, *program: Word, options: Sequence[Word] = (), status: int = 0) -> "Result":
        """Profiles a program into a new result."""
        path, words = self.new_collection()
        done = self.run(*words, *options, "--", *program, status=status)
        return Result(self, path, done.stdout, done.stderr)

    def new_collection(self) -> tuple[Path, list[Word]]:
        """A folder, and the words that collect into it."""
        path = next(p for n in count(1) if not (p := self.folder / f"result{n}").exists())
        return path, ["collect", self.analysis, "-r", path, "--engine", self.engine or "auto"]


@dataclass
class Result:
    attune: Attune
    path: Path
    program_output: str = ""
    closing_summary: str = ""

    def text(self, report: str, *options: Word) -> str:
        return self.attune.run("report", report, "-r", self.path, *options).stdout

    def json(self, report: str, *options: Word) -> Any:
        return json.loads(self.text(report, "--format", "json", *options))

    def rows(self, *options: Word, report: str = "hotspots") -> list[Row]:
        return list(self.json(report, *options)["rows"])

    def times(self, key: str = "function", *options: Word) -> dict[Any, float]:
        """Self CPU time in seconds, by the values of `key`."""
        return dict(self.amounts("cpu_time", key, *options))

    def amounts(self, metric: str, key: str = "function", *options: Word) -> dict[Any, float]:
        """One column of the flat table, by the values of `key`."""
        amounts: dict[Any, float] = Counter()
        for row in self.rows("--group-by", key, *options):
            amounts[row[key]] += row[metric]
        return amounts

    def findings(self, words: str) -> list[Row]:
        """Those whose titles hold the words."""
        return [finding for finding in self.summary["findings"] if words in finding["title"]]

    def has_note(self, words: str) -> bool:
        return any(words in note for note in self.summary["notes"])

    @property
    def planted(self) -> dict[str, float]:
        """What the program printed as lines of NAME NUMBER."""
        return {name: float(x) for name, x in map(str.split, self.program_output.splitlines())}

    @cached_property
    def summary(self) -> Row:
        return dict(self.json("summary"))

    def stacks(self, *options: Word) -> "Stacks":
        folded = self.attune.run("export", "folded", "-r", self.path, *options).stdout
        stacks = Stacks()
        for line in folded.splitlines():
            frames, weight = line.rsplit(" ", 1)
            stack = tuple(frames.split(";"))
            stacks[stack] = stacks.get(stack, 0) + int(weight)
        return stacks


class Stacks(dict[Stack, int]):
    """Microseconds by stack."""

    def total(self) -> int:
        return sum(self.values())

    def where(self, wanted: Callable[[Stack], bool]) -> "Stacks":
        return Stacks({stack: weight for stack, weight in self.items() if wanted(stack)})

    def through(self, *chain: str) -> "Stacks":
        """Those in which each function of `chain` directly calls the next."""
        return self.where(lambda stack: has_chain(stack, chain))

    def share(self, wanted: Callable[[Stack], bool]) -> float:
        return self.where(wanted).total() / self.total()

    def share_through(self, *chain: str) -> float:
        return self.through(*chain).total() / self.total()


def has_chain(stack: Stack, chain: Stack) -> bool:
    return any(stack[i:][: len(chain)] == chain for i, name in enumerate(stack) if name == chain[0])


def is_truncated(stack: Stack) -> bool:
    return stack[0].startswith("[truncated: ")

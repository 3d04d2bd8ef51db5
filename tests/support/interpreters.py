"""Pythons and Node.js releases, and the scenes that they play."""

import csv
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support import conda
from support.attune import THREAD_ROOTS, UNSEEN, is_truncated
from support.installation import BUILD
from support.programs import SOURCES

CODE_GONE = "[truncated: generated code was gone]"
DEBIAN_PYTHON = "3.11-debian"
OTHER_PYTHONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15")
NODES = ("20", "22", "24", "26")


@dataclass(frozen=True)
class Interpreter:
    title: str
    program: Path
    scenes: Path

    def command(self, *words, options=()):
        return [self.program, *options, self.scenes, *words]


@cache
def scenes(workspace, suffix):
    """Where any user can read them."""
    return Path(shutil.copyfile(SOURCES / f"scenes.{suffix}", workspace / f"scenes.{suffix}"))


@cache
def python(workspace, version):
    if version == DEBIAN_PYTHON:
        return Interpreter("Python 3.11", Path("/usr/bin/python3"), scenes(workspace, "py"))
    package = "python-freethreading" if version.endswith("t") else "python"
    prefix = conda.install(workspace, f"{package}={version.rstrip('t')}")
    return Interpreter(f"Python {version}", prefix / "bin/python3", scenes(workspace, "py"))


@cache
def node(workspace, version):
    prefix = conda.install(workspace, f"nodejs={version}")
    return Interpreter(f"Node.js {version}", prefix / "bin/node", scenes(workspace, "js"))


def extension(programs):
    return programs.build("extension.c", "-O2", "-g", "-shared", "-fPIC")


def assert_whole(result, least=0.98):
    stacks = result.stacks().where(lambda stack: stack[0] != UNSEEN)
    # A sanitized collector lags, so V8 frees more code first. The real one is held to `least`.
    if BUILD.name.endswith("-sanitize"):
        assert stacks.share(lambda stack: stack[0] == CODE_GONE) < 0.1
        stacks = stacks.where(lambda stack: stack[0] != CODE_GONE)
    assert stacks.share(lambda stack: is_truncated(stack) or "[unknown]" in stack) < 1 - least
    assert stacks.share(lambda stack: stack[0].lstrip("_") in THREAD_ROOTS) > least - 0.02


def of_script(result, *options):
    """Without native frames."""
    return result.stacks("--managed-mode", "managed", *options)


def time_by_line(result, function):
    """Seconds, with callees."""
    rows = result.rows("--group-by", "function,source_line")
    return Counter(
        {row["source_line"]: row["cpu_time_total"] for row in rows if row["function"] == function}
    )


def assert_calls_fit_their_names(result, least_time):
    """Each function of the scene `churn` calls the one that its name says."""
    fits = Counter()
    for stack, weight in of_script(result).items():
        for caller, callee in zip(stack, stack[1:]):
            if caller.startswith("calls_") and callee in ("even", "odd"):
                fits[caller.startswith(f"calls_{callee}_")] += weight
    assert fits[True] > least_time * 1e6 and not fits[False]


@cache
def lines_of(path):
    return Path(path).read_text(errors="replace").split("\n")


def share_of_calls_on_their_lines(result, is_indirect):
    """By the caller's tier: how much of the time in calls has the callee's name on that line."""
    options = ["--group-by", "function,source_line,tier", "--managed-mode", "managed"]
    table = result.text("top-down", *options, "--format", "csv", "--limit", "0")
    path, found, total = [], Counter(), Counter()
    for row in csv.DictReader(table.splitlines()):
        depth = int(row["depth"])
        path[depth:] = [row]
        name = row["function"].rsplit(".", 1)[-1]
        if len(path) < 2 or not path[-2]["source_file"].startswith("/"):
            continue
        caller, line = path[-2], int(path[-2]["source_line"] or 0)
        text = lines_of(caller["source_file"])[line - 1] if line else ""
        if re.fullmatch(r"\w+", name) and (name in text or not is_indirect(text, name)):
            total[caller["tier"]] += float(row["cpu_time_total"])
            found[caller["tier"]] += float(row["cpu_time_total"]) * (name in text)
    return {tier: found[tier] / time for tier, time in total.items() if time > 0.5}

"""attune's own CPU time, and the growth of a result, once a program is warm."""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import chain
from pathlib import Path
from statistics import median

from bench import dotnet
from bench.java import install_jdk, prepare_sources
from bench.lifetime import find_descendant
from bench.profilers import RESULT, Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.usage import usage_of
from bench.workloads import INPUTS

# Seconds into a run. The goals are for the last; a JIT takes minutes to settle.
NATIVE_WINDOWS = ((70, 80),)
JIT_WINDOWS = ((70, 80), (270, 300))
Windows = tuple[tuple[int, int], ...]
MOST_BYTES_A_SAMPLE = 8
# With their decimals.
COLUMNS = {
    "CPU, %": 2,
    "... the host's": 2,
    "Bytes a sample": 1,
    "... its event": 1,
    "... new stacks": 1,
}


def programs(shell: Shell) -> dict[str, tuple[list[str], float, Windows]]:
    """Each runs for long enough, and comes with the goal for its percentage."""
    sources = prepare_sources(shell, install_jdk(shell.folder, 8))
    java = str(install_jdk(shell.folder, 21) / "bin/java")
    ledger = next(dotnet.workloads(shell))[1].command[:-1]
    queries = [f".read '{INPUTS / 'orders.sql'}'", ".open :memory:"] * 200
    shell.run([f"{java}c", "-d", ".", str(INPUTS / "Disassembling.java")])
    classes = ["java.lang.String", "java.math.BigDecimal", "java.util.regex.Pattern"]
    return {
        "sqlite3": (["sqlite3", ":memory:", *queries], 1, NATIVE_WINDOWS),
        "javap": ([java, "Disassembling", "-p", "-v", *classes], 2, JIT_WINDOWS),
        "javac": ([java, "Compiling", "100000", "-nowarn", "-d", ".", *sources], 2, JIT_WINDOWS),
        ".NET console": ([*ledger, "1000000"], 2, JIT_WINDOWS),
    }


def read_totals(pids: list[int], result: Path) -> list[float]:
    """The CPU seconds of each, the size of the result, and that of its events and stacks."""
    sizes = "(SELECT total(length(data)) FROM event_chunk), total(length(data)) FROM stack_chunk"
    seconds = [usage_of(pid).cpu_seconds for pid in pids]
    with closing(sqlite3.connect(result / "result.db")) as database:
        chunks = database.execute(f"SELECT {sizes}").fetchone()
    return [*seconds, (result / "result.db").stat().st_size, *chunks]


def watch(attune: Attune, shell: Shell, command: list[str], windows: Windows) -> list[list[float]]:
    """For each window, the figures of COLUMNS."""
    host, result = Path(attune.program), shell.folder / RESULT
    collect = [attune.program, "collect", "hotspots", "-qr", RESULT, "-d", f"{windows[-1][1] + 1}"]
    start, totals = time.monotonic(), {}
    with subprocess.Popen([*collect, *command], cwd=shell.folder, stdout=subprocess.DEVNULL) as run:
        for instant in chain(*windows):
            time.sleep(start + instant - time.monotonic())
            collector = find_descendant(run.pid, host.with_name("attune-collect")) or 0
            totals[instant] = read_totals([collector, run.pid], result)
    figures = []
    for begin, end in windows:
        summary = attune.report(shell, "summary", "--time-filter", f"{begin}:{end}")
        growth = [late - early for early, late in zip(totals[begin], totals[end])]
        shares = [100 * seconds / summary["cpu_time"] for seconds in growth[:2]]
        figures.append([sum(shares), shares[1], *(x / summary["samples"] for x in growth[2:])])
    shutil.rmtree(result)
    return figures


def measure_steady(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell, rows, goals = Shell(scratch), [["", "Seconds", *COLUMNS]], {}
    for name, (command, most, windows) in programs(shell).items():
        runs = [watch(attune, shell, command, windows) for _ in range(repeats)]
        for (begin, end), of_runs in zip(windows, zip(*runs)):
            columns = [list(column) for column in zip(*of_runs)]
            rows.append([name, f"{begin} to {end}", *map(spread, columns, COLUMNS.values())])
        share, size = median(columns[0]), median(columns[2])
        goals[f"{name}: attune takes {share:.2f}% of a busy core; the goal is {most}%"] = (
            share < most
        )
        goals[f"{name}: a sample takes {size:.1f} bytes; the goal is {MOST_BYTES_A_SAMPLE}"] = (
            size <= MOST_BYTES_A_SAMPLE
        )
    print_table(rows)
    return goals

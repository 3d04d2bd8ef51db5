"""attune's own CPU time, and the growth of a result, once a program is warm."""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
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

WARMING_SECONDS, MEASURED_SECONDS = 20, 10
MOST_BYTES_A_SAMPLE = 8


def programs(shell: Shell) -> dict[str, tuple[list[str], float]]:
    """Each runs for long enough, and comes with the goal for its percentage."""
    sources = prepare_sources(shell, install_jdk(shell.folder, 8))
    java = str(install_jdk(shell.folder, 21) / "bin/java")
    ledger = next(dotnet.workloads(shell))[1].command[:-1]
    queries = [f".read '{INPUTS / 'orders.sql'}'", ".open :memory:"] * 100
    return {
        "sqlite3": (["sqlite3", ":memory:", *queries], 1),
        "javac": ([java, "Compiling", "100000", "-nowarn", "-d", ".", *sources], 2),
        ".NET console": ([*ledger, "1000000"], 2),
    }


def watch(attune: Attune, shell: Shell, command: list[str]) -> tuple[float, float, float, float]:
    """Percentages of the target's CPU time for the collector and the host, and bytes a sample."""
    host, result = Path(attune.program), shell.folder / RESULT
    end = WARMING_SECONDS + MEASURED_SECONDS
    collect = [attune.program, "collect", "hotspots", "-qr", RESULT, "-d", f"{end + 1}", "--"]
    with subprocess.Popen([*collect, *command], cwd=shell.folder, stdout=subprocess.DEVNULL) as run:
        time.sleep(WARMING_SECONDS)
        pids = [find_descendant(run.pid, host.with_name("attune-collect")) or 0, run.pid]

        def read() -> list[float]:
            return [
                *(usage_of(pid).cpu_seconds for pid in pids),
                (result / "result.db").stat().st_size,
            ]

        before = read()
        time.sleep(MEASURED_SECONDS)
        collector, ingest, size = (late - early for early, late in zip(before, read()))
    summary = attune.report(shell, "summary", "--time-filter", f"{WARMING_SECONDS}:{end}")
    with closing(sqlite3.connect(result / "result.db")) as database:
        query = "SELECT 1.0 * sum(length(data)) / sum(count) FROM event_chunk"
        (event_size,) = database.execute(query).fetchone()
    shutil.rmtree(result)
    return (
        100 * collector / summary["cpu_time"],
        100 * ingest / summary["cpu_time"],
        size / summary["samples"],
        event_size,
    )


def measure_steady(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    rows = [["", "attune-collect, %", "attune, %", "Both, %", "Bytes a sample", "... in its event"]]
    goals = {}
    for name, (command, most) in programs(shell).items():
        runs = [watch(attune, shell, command) for _ in range(repeats)]
        collector, host, sizes, events = ([run[i] for run in runs] for i in range(4))
        both = [a + b for a, b in zip(collector, host)]
        rows.append(
            [
                name,
                *(spread(xs, 2) for xs in (collector, host, both)),
                spread(sizes, 1),
                spread(events, 1),
            ]
        )
        goals[f"{name}: attune takes {median(both):.2f}% of a busy core; the goal is {most}%"] = (
            median(both) < most
        )
        goals[
            f"{name}: a sample takes {median(sizes):.1f} bytes; the goal is {MOST_BYTES_A_SAMPLE}"
        ] = (median(sizes) <= MOST_BYTES_A_SAMPLE)
    print_table(rows)
    return goals

"""javac compiling in a loop on each JDK, beside the JDK's own recorder."""

import json
import zipfile
from pathlib import Path
from statistics import median

from bench import conda
from bench.engines import ENGINES
from bench.profilers import RESULT, Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import INPUTS, Workload

VERSIONS = (8, 11, 17, 21, 25)
VERSION_FOR_ALL_ENGINES = 21
ROUNDS = 6
COMPILED_CLASSES = ("ArrayBlockingQueue", "LinkedBlockingDeque")
MAIN, JFR, RECORDING = "Compiling.main", "JFR", "recording.jfr"


def install_jdk(scratch: Path, version: int) -> Path:
    prefix = conda.install(scratch, f"openjdk={version}")
    return prefix if version == 8 else prefix / "lib/jvm"


def prepare_sources(shell: Shell, oldest: Path) -> list[str]:
    """Two classes of the oldest JDK, in a package of their own."""
    shell.run([str(oldest / "bin/javac"), "-d", ".", str(INPUTS / "Compiling.java")])
    with zipfile.ZipFile(oldest / "src.zip") as archive:
        for name in COMPILED_CLASSES:
            text = archive.read(f"java/util/concurrent/{name}.java")
            moved = text.replace(
                b"package java.util.concurrent;", b"import java.util.concurrent.*;"
            )
            (shell.folder / f"{name}.java").write_bytes(moved)
    return [f"{name}.java" for name in COMPILED_CLASSES]


def whole_in_result(shell: Shell, attune: Attune) -> float:
    """Of the application's threads. A stack in javac must also hold the main method."""
    whole = total = 0
    for frames, weight in attune.folded_stacks(shell, "--filter", "role=application"):
        is_cut = frames.startswith("[truncated") or "[unknown]" in frames
        total += weight
        whole += weight * (not is_cut and (MAIN in frames or "com.sun.tools" not in frames))
    shell.remove(RESULT)
    return 100 * whole / total


def whole_in_recording(shell: Shell, reader: Path) -> float:
    options = ["--json", "--stack-depth", "1", "--events", "jdk.ExecutionSample"]
    events = json.loads(shell.run([str(reader), "print", *options, RECORDING]))["recording"][
        "events"
    ]
    return (
        100 * sum(not event["values"]["stackTrace"]["truncated"] for event in events) / len(events)
    )


def measure_java(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    homes = {version: install_jdk(scratch, version) for version in VERSIONS}
    arguments = ["Compiling", str(ROUNDS), "-nowarn", "-d", ".", *prepare_sources(shell, homes[8])]
    rows = [["JDK", "Profiler", "Whole stacks, %", "Slowdown, %"]]
    goals = {}
    for version, home in homes.items():
        java = str(home / "bin/java")
        plain = Workload("javac", [java, *arguments])
        option = f"-XX:StartFlightRecording=settings=profile,filename={RECORDING}"
        engines = ENGINES if version == VERSION_FOR_ALL_ENGINES else ENGINES[:1]
        figures: dict[str, list[tuple[float, float]]] = {name: [] for name in (*engines, JFR)}
        for _ in range(repeats):
            alone = shell.record([], plain).target_seconds
            for engine in engines:
                seconds = shell.record(
                    Attune(attune.program, engine).record_command(), plain
                ).target_seconds
                figures[engine].append((whole_in_result(shell, attune), seconds / alone))
            seconds = shell.record([], Workload("javac", [java, option, *arguments])).target_seconds
            figures[JFR].append(
                (whole_in_recording(shell, homes[VERSIONS[-1]] / "bin/jfr"), seconds / alone)
            )
        for name, runs in figures.items():
            wholes, slowdowns = [run[0] for run in runs], [100 * (run[1] - 1) for run in runs]
            title = name if name == JFR else f"attune, {name}"
            rows.append([str(version), title, spread(wholes, 1), spread(slowdowns, 0)])
        whole = median(run[0] for run in figures[ENGINES[0]])
        goals[f"{whole:.1f}% of javac's stacks are whole on JDK {version}; the goal is 99%"] = (
            whole >= 99
        )
    print_table(rows)
    return goals

"""The TypeScript compiler on Node.js, and Python's standard library beside py-spy."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench import conda
from bench.profilers import Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import INPUTS, Workload

NODES = ("20", "24", "26")
PYTHONS = ("3.9", "3.14", "3.15")
ENGINES = ("bpf", "ptrace")
PY_SPY = "py-spy --native"
WEB = INPUTS.parent.parent / "web"
UNNAMED = re.compile(r"\[unknown\]|\[generated code\]")


def workloads(scratch: Path) -> Iterator[Workload]:
    for version in NODES:
        node = conda.install(scratch, f"nodejs={version}") / "bin/node"
        compiler = [str(WEB / "node_modules/typescript/lib/tsc.js"), "-p", str(WEB), "--noEmit"]
        yield Workload(f"Node.js {version}", [str(node), *compiler])
    script = str(INPUTS / "library_at_work.py")
    yield Workload("Python 3.11, Debian's", ["/usr/bin/python3", script])
    for version in PYTHONS:
        python = conda.install(scratch, f"python={version}") / "bin/python3"
        yield Workload(f"Python {version}", [str(python), script])


def seconds_of(shell: Shell, profiler: list[str], workload: Workload) -> float:
    """The script times itself, since py-spy must be its parent and takes a while to end."""
    if workload.name.startswith("Node"):
        return shell.record(profiler, workload).target_seconds
    output = shell.run([*profiler, *workload.command])
    return float(re.findall(r"^took (\S+)$", output, re.MULTILINE)[0])


def py_spy_reads(shell: Shell, command: list[str], workload: Workload) -> bool:
    return "Wrote" in shell.run([*command, workload.command[0], "-c", "sum(range(10**7))"])


def measure_scripts(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    # It may report a failure after it has written its result.
    py_spy = ["sh", "-c", '"$@"; true', "sh", str(conda.install(scratch, "py-spy") / "bin/py-spy")]
    py_spy += ["record", "--native", "--rate", "1000", "--format", "raw", "-o", "spied.txt", "--"]
    rows = [["Runtime", "Profiler", "Whole stacks, %", "Slowdown, %"]]
    goals = {}
    for workload in workloads(scratch):
        profilers = {
            f"attune, {name}": Attune(attune.program, name).record_command() for name in ENGINES
        }
        if workload.name.startswith("Python") and py_spy_reads(shell, py_spy, workload):
            profilers[PY_SPY] = py_spy
        wholes: dict[str, list[float]] = {name: [] for name in profilers}
        slowdowns: dict[str, list[float]] = {name: [] for name in profilers}
        for _ in range(repeats):
            alone = seconds_of(shell, [], workload)
            for name, command in profilers.items():
                slowdowns[name].append(100 * (seconds_of(shell, command, workload) / alone - 1))
                if name != PY_SPY:
                    wholes[name].append(attune.take_whole_percent(shell, UNNAMED))
        for name in profilers:
            rows.append([workload.name, name, spread(wholes[name], 1), spread(slowdowns[name], 0)])
            if name == PY_SPY:
                continue
            whole, slowdown = median(wholes[name]), median(slowdowns[name])
            subject = f"{workload.name} under {name}"
            goals[f"{subject} has {whole:.1f}% whole stacks; the goal is 99%"] = whole >= 99
            if PY_SPY in profilers:
                rival = median(slowdowns[PY_SPY])
                figures = f"is {slowdown:.0f}% slower; the goal is under py-spy's {rival:.0f}%"
                goals[f"{subject} {figures}"] = slowdown < rival
    print_table(rows)
    return goals

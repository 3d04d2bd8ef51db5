"""What sampling takes from a thread, as the thread sees it. Run times are too noisy for that."""

from pathlib import Path
from statistics import median

from bench.engines import ENGINES
from bench.profilers import PERF, RESULT, Attune, Perf
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import INPUTS

FLOOR = [*PERF, "record", "-F", "1000", "-o", "perf.data", "--"]
DEPTHS_KB = (1, 16, 64)


def measure_interruptions(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    shell.run(["gcc", "-O2", "-g", "-o", "gaps", str(INPUTS / "gaps.c")])
    commands = {"perf, with stacks": Perf().record_command()}
    commands |= {engine: Attune(attune.program, engine).record_command() for engine in ENGINES}

    def lost_percent(profiler: list[str], kilobytes: int) -> float:
        percent = float(shell.run([*profiler, "./gaps", str(kilobytes)]))
        shell.remove(RESULT)
        return percent

    rows = [
        ["Stack, KB", "Unprofiled, %", "The floor, %", *(f"{name}, above it" for name in commands)]
    ]
    goals = {}
    for kilobytes in DEPTHS_KB:
        columns: dict[str, list[float]] = {name: [] for name in ("alone", "floor", *commands)}
        for _ in range(repeats):
            columns["alone"].append(lost_percent([], kilobytes))
            columns["floor"].append(floor := lost_percent(FLOOR, kilobytes))
            for name, command in commands.items():
                columns[name].append(lost_percent(command, kilobytes) - floor)
        rows.append([str(kilobytes), *(spread(column, 2) for column in columns.values())])
        excess = median(columns[ENGINES[0]])
        goals[f"{kilobytes} KB of stack cost {excess:.2f}% above the floor; the goal is 1%"] = (
            excess <= 1
        )
    print_table(rows)
    return goals

"""A console program and an ASP.NET Core server on each .NET, beside perf."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import conda
from bench.engines import ENGINES
from bench.profilers import Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import INPUTS, Workload

VERSIONS = (10, 8, 6)
FRAMEWORKS = ("Microsoft.NETCore.App", "Microsoft.AspNetCore.App")
PROGRAMS = {"console": ("Ledger", "400"), "ASP.NET Core": ("Shop", "30000")}
PERF, TUNED_PERF = "perf -g", "perf -g, tuned"
PERF_RECORD = ["perf", "record", "-q", "-F", "1000", "-g", "-o", "perf.data", "--"]
TUNING = [
    f"{prefix}_{setting}"
    for prefix in ("DOTNET", "COMPlus")
    for setting in ("PerfMapEnabled=3", "EnableWriteXorExecute=0")
]
UNNAMED = re.compile(r"\[unknown\]|\[JIT code|\.dll\+0x")


@dataclass(frozen=True)
class Run:
    whole_percent: float
    slowdown_percent: float


def build(shell: Shell, sdk_home: Path, home: Path, version: int, name: str) -> str:
    """Against the runtime's own assemblies, since those to refer to are a package."""
    program = shell.folder / f"net{version}" / f"{name}.dll"
    program.parent.mkdir(exist_ok=True)
    compiler = [str(sdk_home / "dotnet"), str(next(sdk_home.glob("sdk/*/Roslyn/bincore/csc.dll")))]
    options = ["-nologo", "-nostdlib", "-unsafe", "-optimize", "-debug:portable", f"-out:{program}"]
    libraries = [f"-r:{path}" for path in home.glob("shared/*/*/*.dll")]
    shell.run(
        [
            "env",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
            *compiler,
            *options,
            *libraries,
            str(INPUTS / f"{name}.cs"),
        ]
    )
    settings = {
        "framework": {"name": FRAMEWORKS[name == "Shop"], "version": f"{version}.0.0"},
        "configProperties": {"System.Globalization.Invariant": True},
    }
    program.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": settings}))
    return str(program)


def whole_in_perf_data(shell: Shell) -> float:
    """Only that it has a name for each method. perf cannot tell that it has skipped a caller."""
    samples = (
        shell.run(["perf", "script", "-i", "perf.data", "-F", "pid,ip,sym,dso"])
        .strip()
        .split("\n\n")
    )
    for suffix in ("", "info"):
        Path(f"/tmp/perf{suffix}-{samples[0].split()[0]}.map").unlink(missing_ok=True)
    nameless = re.compile(r"\[unknown\] \((?!.*\.so|.*/dotnet\))")
    return 100 * sum(not nameless.search(sample) for sample in samples) / len(samples)


def workloads(shell: Shell) -> Iterator[tuple[int, Workload]]:
    homes = {
        version: conda.install(
            shell.folder,
            f"dotnet-aspnetcore={version}",
            *(["dotnet-sdk=10"] if version == 10 else []),
        )
        / "lib/dotnet"
        for version in VERSIONS
    }
    for version, home in homes.items():
        for title, (name, argument) in PROGRAMS.items():
            yield version, Workload(
                title,
                [str(home / "dotnet"), build(shell, homes[10], home, version, name), argument],
            )


def measure_dotnet(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    rows = [[".NET", "Program", "Profiler", "Whole stacks, %", "Slowdown, %"]]
    goals = {}
    for version, workload in workloads(shell):
        is_newest = version == VERSIONS[0]
        runs: dict[str, list[Run]] = {}
        for _ in range(repeats):
            alone = shell.record([], workload).target_seconds
            for engine in ENGINES if is_newest else ENGINES[:1]:
                seconds = shell.record(
                    Attune(attune.program, engine).record_command(), workload
                ).target_seconds
                runs.setdefault(f"attune, {engine}", []).append(
                    Run(attune.take_whole_percent(shell, UNNAMED), 100 * (seconds / alone - 1))
                )
            tunings: dict[str, list[str]] = {PERF: [], TUNED_PERF: TUNING} if is_newest else {}
            for name, settings in tunings.items():
                seconds = shell.record(["env", *settings, *PERF_RECORD], workload).target_seconds
                runs.setdefault(name, []).append(
                    Run(whole_in_perf_data(shell), 100 * (seconds / alone - 1))
                )
        for name, figures in runs.items():
            wholes = spread([run.whole_percent for run in figures], 1)
            rows.append(
                [
                    str(version),
                    workload.name,
                    name,
                    wholes,
                    spread([run.slowdown_percent for run in figures], 0),
                ]
            )
        whole = median(run.whole_percent for run in runs[f"attune, {ENGINES[0]}"])
        figure = f"{whole:.1f}% of the stacks of {workload.name} are whole on .NET {version}"
        goals[f"{figure}; the goal is 99%"] = whole >= 99
    print_table(rows)
    return goals

"""What the code inside the target costs, beside uftrace and heaptrack."""

from pathlib import Path
from statistics import median

from bench import conda
from bench.profilers import Attune
from bench.shell import Shell
from bench.tables import markdown_table, print_table, spread
from bench.workloads import INPUTS, Workload

OUTPUT = "output"
PYTHON = "/usr/bin/python3"
ON_MALLOC = ["env", "PYTHONMALLOC=malloc"]


def collecting(attune: Attune, analysis: str, *options: str) -> list[str]:
    return [attune.program, "collect", analysis, "-q", "-r", OUTPUT, *options, "--"]


def take_megabytes(shell: Shell) -> float:
    """Of what a tool has written, which is removed."""
    (path,) = shell.folder.glob(f"{OUTPUT}*")
    size = shell.size_of(path.name)
    shell.remove(path.name)
    return size / 1e6


def measure_calls(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    for name, flag in (("plain", "-g"), ("with_pg", "-pg")):
        shell.run(["gcc", "-O2", flag, str(INPUTS / "recursion.c"), "-o", name])
    commands = {
        "attune": [*collecting(attune, "call-graph"), "./plain"],
        "uftrace, with -pg": ["uftrace", "record", "-d", OUTPUT, "./with_pg"],
    }
    costs: dict[str, list[float]] = {name: [] for name in commands}
    sizes: dict[str, float] = {}
    for _ in range(repeats):
        alone = float(shell.run(["./plain"]))
        for name, command in commands.items():
            costs[name].append(float(shell.run(command)) - alone)
            sizes[name] = take_megabytes(shell)
    ratios = [ours / theirs for ours, theirs in zip(*costs.values())]
    rows = [[name, spread(costs[name], 0), f"{sizes[name]:.2f}"] for name in commands]
    print(f"\n{markdown_table([['7 million calls', 'ns a call', 'MB'], *rows])}")
    print(f"\nattune's share of uftrace's cost: {spread(ratios, 2)}\n")
    return {"a traced call costs at most half of uftrace's": median(ratios) <= 0.5}


def measure_heap(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    """From the start of the tool to its end, as both go on working after the program."""
    shell = Shell(scratch)
    tools = {
        "attune": collecting(attune, "memory-consumption"),
        "attune, sampled": collecting(attune, "memory-consumption", "--sample-bytes", "524288"),
        "heaptrack": ["heaptrack", "-o", OUTPUT],
    }
    workloads = [
        Workload("sqlite3", ["sqlite3", ":memory:", f".read '{INPUTS / 'orders.sql'}'"]),
        Workload("python3, on malloc", [PYTHON, str(INPUTS / "round_trips.py")]),
    ]
    rows = [["Times as long", "Allocations", *tools]]
    is_faster = True
    for workload in workloads:
        ratios: dict[str, list[float]] = {name: [] for name in tools}
        for _ in range(repeats):
            alone = shell.time([*ON_MALLOC, *workload.command])
            for name, command in tools.items():
                ratios[name].append(shell.time([*ON_MALLOC, *command, *workload.command]) / alone)
                if name == "attune":
                    count = attune.report(shell, "summary", result=OUTPUT)["allocations"]
                take_megabytes(shell)
        rows.append([workload.name, f"{count:,}", *(spread(xs, 2) for xs in ratios.values())])
        is_faster &= median(ratios["attune"]) < median(ratios["heaptrack"])
    print_table(rows)
    return {"tracing allocations is faster than heaptrack": is_faster}


def measure_tasks(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    prefix = conda.install(scratch, "ittapi-static")
    library = [f"-I{prefix}/include", f"{prefix}/lib/libittnotify.a"]
    shell.run(["gcc", "-O2", str(INPUTS / "empty_tasks.c"), *library, "-o", "tasks"])
    rows = [["A million empty ITT tasks", "ns a task", "Records lost", "MB"]]
    rows.append(
        [
            "without attune",
            spread([float(shell.run(["./tasks"])) for _ in range(repeats)], 0),
            "",
            "",
        ]
    )
    variants: dict[str, list[str]] = {"hotspots": [], "hotspots, paused": ["--start-paused"]}
    for name, options in variants.items():
        costs, losses = [], []
        for _ in range(repeats):
            costs.append(float(shell.run([*collecting(attune, "hotspots", *options), "./tasks"])))
            losses.append(float(attune.report(shell, "summary", result=OUTPUT)["lost_annotations"]))
            size = take_megabytes(shell)
        rows.append([name, spread(costs, 0), spread(losses, 0), f"{size:.1f}"])
    print_table(rows)
    return {}

"""How the time and memory of a report grow with the ranks of a job."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.profilers import Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.usage import cost_of
from bench.workloads import INPUTS

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca plm isolated".split()
MPIRUN += ["--mca", "btl", "self,vader"]
COUNTS = (16, 64, 256)
RANKS_PER_HOST = 16
REPORTS = ("summary", "hotspots --group-by host,rank", "top-down")


def multiply(job: Path, count: int) -> Path:
    """Copies of the two real parts stand for the others."""
    folder = job.with_name(f"{count} ranks")
    folder.mkdir()
    for rank in range(count):
        part = shutil.copy(sorted(job.glob("*.db"))[rank % 2], folder / f"result.{rank}.db")
        facts = {"rank": rank, "rank_count": count, "host": f"node{rank // RANKS_PER_HOST}"}
        with closing(sqlite3.connect(part)) as database, database:
            database.executemany("REPLACE INTO fact VALUES (?, ?)", facts.items())
            database.execute("DELETE FROM fact WHERE key = 'checksum'")
    return folder


def measure_ranks(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(Path(tempfile.mkdtemp(dir=scratch)))
    shell.run(["mpicc", "-O2", "-g", str(INPUTS / "ring.c"), "-o", "ring"])
    collect = [attune.program, "collect", "hpc-performance", "-r", "job", "./ring"]
    shell.run([*MPIRUN, "-n", "2", *collect])
    folders = [multiply(shell.folder / "job", count) for count in COUNTS]
    sizes = [sum(part.stat().st_size for part in each.iterdir()) / 1e6 for each in folders]
    rows = [["Ranks", *map(str, COUNTS)], ["Size, MB", *(f"{size:.0f}" for size in sizes)]]
    goals: dict[str, bool] = {}
    for report in REPORTS:
        commands = [[attune.program, "report", *report.split(), "-r", str(x)] for x in folders]
        rounds = [list(map(cost_of, commands)) for _ in range(repeats)]
        for index, (unit, digits) in enumerate((("s", 2), ("MB", 0))):
            columns = [[figures[index] for figures in column] for column in zip(*rounds)]
            rows.append([f"`{report}`, {unit}", *(spread(each, digits) for each in columns)])
            growth = median(columns[-1]) / median(columns[0])
            most = COUNTS[-1] // COUNTS[0]
            goals[f"{report}: {most} times the ranks take {growth:.1f} times the {unit}"] = (
                growth <= most
            )
    print_table(rows)
    return goals

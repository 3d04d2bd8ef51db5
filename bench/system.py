"""What attune itself takes during ten minutes of --system over a parallel build."""

import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from bench.lifetime import find_descendant
from bench.profilers import Attune
from bench.shell import Shell
from bench.tables import print_table
from bench.usage import usage_of

SECONDS, READINGS = 600, 4
MOST_LATE_GROWTH = 1.1
CHECKOUT = Path(__file__).resolve().parent.parent
OWN_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
BUILD_FOREVER = "while ninja -C build -t clean && ninja -C build; do :; done >/dev/null & wait"


def count_addresses(result: Path) -> int:
    with closing(sqlite3.connect(result / "result.db")) as database:
        return int(database.execute("SELECT max(id) FROM frame").fetchone()[0])


def measure_system(attune: Attune, _repeats: int, scratch: Path) -> dict[str, bool]:
    shell, host = Shell(scratch), Path(attune.program)
    shell.run(["meson", "setup", "build", str(CHECKOUT)])
    collect = [str(host), "collect", "hotspots", "--quiet", "-r", "system", "--system"]
    with subprocess.Popen(
        [*OWN_NAMESPACE, *collect, "-d", f"{SECONDS}", "sh", "-c", BUILD_FOREVER], cwd=scratch
    ) as run:
        time.sleep(1)
        pids = {
            path.name: find_descendant(run.pid, path) or 0
            for path in (host.with_name("attune-collect"), host)
        }
        readings, addresses = [], []
        for _ in range(READINGS):
            time.sleep((SECONDS - 2) / READINGS)
            readings.append({name: usage_of(pid) for name, pid in pids.items()})
            addresses.append(count_addresses(scratch / "system"))
    summary = attune.report(shell, "summary", result="system")
    rows = [["", "CPU, % of the sampled time", "Resident, MB", "... its own, after each quarter"]]
    goals = {
        f"{summary['lost_samples']} samples are lost; the goal is none": not summary["lost_samples"]
    }
    for name, usage in readings[-1].items():
        share = 100 * usage.cpu_seconds / summary["cpu_time"]
        own = [reading[name].own_megabytes for reading in readings]
        rows.append(
            [name, f"{share:.1f}", f"{usage.megabytes:.0f}", ", ".join(f"{x:.0f}" for x in own)]
        )
        growth = own[-1] / own[READINGS // 2 - 1]
        goals[
            f"{name} grows {growth:.2f} times in the second half; the goal is {MOST_LATE_GROWTH}"
        ] = (growth <= MOST_LATE_GROWTH)
    rows.append(
        ["Distinct addresses, thousands", "", "", ", ".join(f"{x // 1000}" for x in addresses)]
    )
    print_table(rows)
    print(
        f"{summary['engine']} engine; {summary['samples']} samples of {summary['processes']} "
        f"processes, {summary['lost_samples']} lost, {summary['truncated_samples']} truncated; "
        f"{(scratch / 'system/result.db').stat().st_size / 1e6:.1f} MB"
    )
    return goals

"""What attune itself takes during ten minutes of --system over repeated builds."""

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
BUILDS = {
    "C": "ninja -C build -t clean && ninja -C build",
    "Java": "javac -encoding UTF-8 -d classes java/scenes/*.java",
}


def count_addresses(result: Path) -> int:
    with closing(sqlite3.connect(result / "result.db")) as database:
        return int(database.execute("SELECT max(id) FROM frame").fetchone()[0])


def measure_builds(attune: Attune, language: str, scratch: Path) -> dict[str, bool]:
    shell, host = Shell(scratch), Path(attune.program)
    collect = [str(host), "collect", "hotspots", "--quiet", "-r", language, "--system"]
    forever = f"while {BUILDS[language]}; do :; done >/dev/null 2>&1 & wait"
    with subprocess.Popen(
        [*OWN_NAMESPACE, *collect, "-d", f"{SECONDS}", "sh", "-c", forever], cwd=scratch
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
            addresses.append(count_addresses(scratch / language))
    summary = attune.report(shell, "summary", result=language)
    rows = [
        [language, "CPU, % of the sampled time", "Resident, MB", "... its own, after each quarter"]
    ]
    lost = summary["lost_samples"]
    goals = {f"{language}: {lost} samples are lost; the goal is none": not lost}
    for name, usage in readings[-1].items():
        share = 100 * usage.cpu_seconds / summary["cpu_time"]
        own = [reading[name].own_megabytes for reading in readings]
        rows.append(
            [name, f"{share:.1f}", f"{usage.megabytes:.0f}", ", ".join(f"{x:.0f}" for x in own)]
        )
        growth = own[-1] / own[READINGS // 2 - 1]
        grows = f"{language}: {name} grows {growth:.2f} times in the second half"
        goals[f"{grows}; the goal is {MOST_LATE_GROWTH}"] = growth <= MOST_LATE_GROWTH
    rows.append(
        ["Distinct addresses, thousands", "", "", ", ".join(f"{x // 1000}" for x in addresses)]
    )
    print_table(rows)
    print(
        f"{summary['engine']} engine; {summary['samples']} samples of {summary['processes']} "
        f"processes, {summary['lost_samples']} lost, {summary['truncated_samples']} truncated; "
        f"{(scratch / language / 'result.db').stat().st_size / 1e6:.1f} MB"
    )
    return goals


def measure_system(attune: Attune, _repeats: int, scratch: Path) -> dict[str, bool]:
    Shell(scratch).run(["meson", "setup", "build", str(CHECKOUT)])
    (scratch / "java").symlink_to(CHECKOUT / "tests/programs/java")
    return {
        goal: is_met
        for language in BUILDS
        for goal, is_met in measure_builds(attune, language, scratch).items()
    }

"""What attune itself takes during a minute of --system over a parallel build."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench.lifetime import find_descendant
from bench.profilers import Attune
from bench.scorecard import markdown_table
from bench.shell import Shell

SECONDS = 60
CHECKOUT = Path(__file__).resolve().parent.parent
OWN_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
BUILD_FOREVER = "while ninja -C build -t clean && ninja -C build; do :; done >/dev/null & wait"


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    megabytes: float
    own_megabytes: float  # without the buffers that it shares with the kernel, and files


def usage_of(pid: int) -> Usage:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    status = dict(re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text()))
    ticks = int(fields[11]) + int(fields[12])
    return Usage(
        ticks / os.sysconf("SC_CLK_TCK"), int(status["VmRSS"]) / 1024, int(status["RssAnon"]) / 1024
    )


def measure_system(attune: Attune, _repeats: int, scratch: Path) -> dict[str, bool]:
    shell, host = Shell(scratch), Path(attune.program)
    shell.run(["meson", "setup", "build", str(CHECKOUT)])
    collect = [str(host), "collect", "hotspots", "--quiet", "-r", "system", "--system"]
    with subprocess.Popen(
        [*OWN_NAMESPACE, *collect, "-d", f"{SECONDS}", "sh", "-c", BUILD_FOREVER], cwd=scratch
    ) as run:
        time.sleep(SECONDS / 2)
        pids = {
            path.name: find_descendant(run.pid, path) or 0
            for path in (host.with_name("attune-collect"), host)
        }
        halfway = {name: usage_of(pid) for name, pid in pids.items()}
        time.sleep(SECONDS / 2 - 0.5)
        end = {name: usage_of(pid) for name, pid in pids.items()}
    report = [attune.program, "report", "summary", "-r", "system", "--format", "json"]
    summary = json.loads(shell.run(report))
    rows = [["", "CPU, % of the sampled time", "Resident, MB", "... its own, at 30 s and 60 s"]]
    for name, usage in end.items():
        share = 100 * usage.cpu_seconds / summary["cpu_time"]
        own = f"{halfway[name].own_megabytes:.0f}, {usage.own_megabytes:.0f}"
        rows.append([name, f"{share:.1f}", f"{usage.megabytes:.0f}", own])
    print(f"\n{markdown_table(rows)}\n")
    print(
        f"{summary['engine']} engine; {summary['samples']} samples of {summary['processes']} "
        f"processes, {summary['lost_samples']} lost, {summary['truncated_samples']} truncated; "
        f"{(scratch / 'system/result.db').stat().st_size / 1e6:.1f} MB"
    )
    return {}

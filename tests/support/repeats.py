"""Runs a failed test again, and says so: a busy host starves samplers and stretches waits.

A test of safety is run again only if a hypervisor demonstrably took the CPUs away during it.
"""

import os
import time
from pathlib import Path

from _pytest.runner import runtestprotocol

MOST_TRIES = 3
DISTURBING_SHARE = 0.01
repeated: list[str] = []


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def pytest_runtest_protocol(item, nextitem):
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for tries_left in reversed(range(MOST_TRIES)):
        start, before = time.monotonic(), stolen_seconds()
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        stolen, elapsed = stolen_seconds() - before, time.monotonic() - start
        has_failed = any(report.failed and report.when == "call" for report in reports)
        may_repeat = not item.get_closest_marker("safety") or stolen >= DISTURBING_SHARE * elapsed
        if not (has_failed and tries_left and may_repeat):
            break
        reason = reports[1].longreprtext.split("\nE ", 1)[-1].splitlines()[0].strip()
        repeated.append(f"{item.nodeid}, {stolen:.2f} s stolen in {elapsed:.2f} s: {reason}")
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for line in repeated:
        terminalreporter.write_line(f"REPEATED {line}")

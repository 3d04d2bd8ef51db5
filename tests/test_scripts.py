"""The scripts that guard the project must refuse what they are there to refuse."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.installation import CHECKOUT
from support.processes import NOBODY
from support.programs import run_tool

SCRIPTS = CHECKOUT / "scripts"


def complaint(script: str, path: Path) -> str:
    done = subprocess.run([sys.executable, SCRIPTS / script, path], capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stderr) and "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    "layer, header, is_allowed",
    [
        ("unwind", '"binary/a.h"', True),
        ("reports", '"binary/a.h"', True),
        ("store", "<sqlite3.h>", True),
        ("query", "<sqlite3.h>", False),
        ("binary", '"unwind/a.h"', False),
        ("binary", "<unwind/a.h>", False),
        ("binary", '"base/../unwind/a.h"', False),
        ("binary", '"../unwind/a.h"', False),
        ("base", '"model/a.h"', False),
        ("util", "<stdio.h>", False),
    ],
)
def test_includes(folder: Path, layer: str, header: str, is_allowed: bool) -> None:
    (folder / layer).mkdir()
    (folder / layer / "a.c").write_text(f"#include {header}\n")
    assert bool(complaint("check_includes.py", folder)) != is_allowed


@pytest.mark.parametrize(
    "code, is_allowed",
    [
        ('const char *const names[] = {"a"};', True),
        ('const char *names[] = {"a"};', False),
        ("int count = 1;", False),
        ("_Thread_local int count;", False),
        ("int next(void) { static int count; return count++; }", False),
    ],
)
def test_globals(folder: Path, code: str, is_allowed: bool) -> None:
    (folder / "a.c").write_text(code)
    run_tool("gcc", "-c", "a.c", cwd=folder)
    run_tool("ar", "rc", "a.a", "a.o", cwd=folder)
    assert bool(complaint("check_globals.py", folder / "a.a")) != is_allowed


@pytest.mark.parametrize(
    "outcome, is_allowed",
    [
        ("", True),
        ('<skipped message="absent hardware: no counters"/>', True),
        ('<skipped message="no clang"/>', False),
        ("<system-out>[  SKIPPED ] a_test</system-out>", False),
    ],
)
def test_skips(folder: Path, outcome: str, is_allowed: bool) -> None:
    report = folder / "junit.xml"
    report.write_text(f"<testsuite><testcase name='a'>{outcome}</testcase></testsuite>")
    assert bool(complaint("check_skips.py", report)) != is_allowed


@pytest.mark.usefixtures("root_attune")
def test_a_step_under_sudo_leaves_nothing_of_roots(folder: Path) -> None:
    litter = 'mkdir "$0/result" && touch "$0/result/file" && mktemp && exit 3'
    under_sudo = [SCRIPTS / "with-sampling", "--on-behalf-of", f"{NOBODY}:{NOBODY}", folder]
    done = subprocess.run([*under_sudo, "sh", "-c", litter, folder], capture_output=True, text=True)
    assert done.returncode == 3
    assert {path.stat().st_uid for path in folder.rglob("*")} == {NOBODY}
    assert not Path(done.stdout.strip()).parent.exists()

"""A new user's first minutes, with what is committed and nothing else."""

import shutil
from pathlib import Path

from support.installation import CHECKOUT, assert_finds_the_hot_line, make
from support.programs import run_tool


def test_clone_runs_the_demo_and_installs(folder: Path) -> None:
    clone, prefix = folder / "clone", folder / "a prefix"
    run_tool("git", "clone", CHECKOUT.as_uri(), clone)

    for _ in range(2):
        assert "find_entry" in make("demo", checkout=clone)
    assert run_tool("git", "status", "--porcelain", cwd=clone) == ""

    make("install", f"PREFIX={prefix}", checkout=clone)
    make("clean", checkout=clone)
    assert run_tool("git", "status", "--porcelain", "--ignored", cwd=clone) == ""

    shutil.rmtree(clone)
    assert_finds_the_hot_line(prefix / "bin/attune", folder)

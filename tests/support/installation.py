"""Runs the Makefile, and tries out what it installs."""

import os
from pathlib import Path

from support.attune import Attune
from support.programs import run_tool

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / os.environ.get("ATTUNE_BUILD", "build")


def make(*arguments: str, checkout: Path = CHECKOUT) -> str:
    """Free of the options and variables of the make that runs the tests."""
    inherited = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BUILD", "PREFIX", "DESTDIR")
    build = [f"BUILD={BUILD}"] if checkout == CHECKOUT else []
    unset = [f"--unset={name}" for name in inherited]
    return run_tool("env", *unset, "make", *build, *arguments, cwd=checkout)


def files_under(root: Path) -> set[str]:
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def assert_finds_the_hot_line(installed: Path, folder: Path) -> None:
    """The main job, on a copy of the example, in a folder outside the checkout."""
    source = (CHECKOUT / "examples/word_count.c").read_text()
    (folder / "word_count.c").write_text(source)
    run_tool("gcc", "-O2", "-g", "-o", "word_count", "word_count.c", cwd=folder)
    result = Attune([installed], folder).collect("./word_count")

    assert result.rows()[0]["function"] == "find_entry"
    hottest = result.rows("--group-by", "source_line")[0]["source_line"]
    loop = [n for n, line in enumerate(source.splitlines(), 1) if "while (entry &&" in line][0]
    assert hottest in (loop, loop + 1)
    assert result.stacks().share_through("main", "count_words", "count_word", "find_entry") > 0.5

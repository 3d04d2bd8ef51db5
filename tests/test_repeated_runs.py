"""What many short processes bring is shared between them, or let go when they end."""

import sqlite3
import sys
from contextlib import closing

import pytest

from support.capture import Capture
from support.programs import run_tool

SPINNER = """public class Spin {
    static long spin(long sum) { long end = System.nanoTime() + 400_000_000L;
%s        do for (int i = 0; i < 9999; i++) sum += sum * i; while (System.nanoTime() < end);
        return sum; }
    public static void main(String[] words) { spin(1); }
}
"""


def count_objects(result, function):
    with closing(sqlite3.connect(result.path / "result.db")) as database:
        query = "SELECT count(*) FROM object WHERE function = ?"
        return database.execute(query, [function]).fetchone()[0]


def test_a_method_is_shared_between_runs_until_its_lines_change(attune, jdk, folder):
    for name, gap in (("first", ""), ("second", "\n\n")):
        (folder / "Spin.java").write_text(SPINNER % gap)
        run_tool(jdk.home / "bin/javac", "-d", folder / name, folder / "Spin.java")
    script = "for x in first first second; do cp $x/* .; $0 -Xint -cp . Spin; done"
    result = attune.collect("sh", "-c", script, jdk.home / "bin/java")
    rows = result.rows("--group-by", "process,source_line", "--filter", "function=Spin.spin")
    hot = sorted((row["pid"], row["source_line"]) for row in rows if row["cpu_time"] > 0.03)
    assert [line for _, line in hot] == [3, 3, 5]
    assert (count_objects(result, "Spin.main"), count_objects(result, "Spin.spin")) == (2, 2)


def test_retired_code_keeps_its_samples_and_may_get_no_more(replay, replayer, folder):
    capture = Capture()
    method = capture.method("gone")
    capture.run_method(method).retire(method).retire(method).run_method(capture.method("next"))
    assert replay(capture).times() == {"gone": 0.001, "next": 0.001}
    playing = replayer.playing(capture.run_method(method, 1).finished(), folder)
    assert "makes no sense" in playing.refusal("collect", "hotspots", "app", status=125)


@pytest.mark.thorough
def test_a_function_is_one_row_after_the_store_has_forgotten_it(replay):
    capture = Capture()
    first = capture.method("first")
    capture.run_method(first)
    for number in range(140_000):
        method = capture.method(f"f{number}")
        capture.run_method(method).retire(method)
    rows = replay(capture.run_method(first, 1)).rows()
    assert (rows[0]["function"], rows[0]["samples"], len(rows)) == ("first", 2, 140_001)
    assert len({row["function"] for row in rows}) == len(rows)


@pytest.mark.thorough
def test_functions_beyond_those_that_can_be_shared_are_named_too(attune, folder):
    """Each stack has 500 functions that are new."""
    script = ["from time import process_time as now"]
    for chain in range(140):
        script += [f"def c{chain}_0():\n end = now() + 0.02\n while now() < end: pass"]
        script += [f"def c{chain}_{n}(): c{chain}_{n - 1}()" for n in range(1, 500)]
        script += [f"c{chain}_499()"]
    (folder / "many.py").write_text("\n".join(script))
    names = {row["function"] for row in attune.collect(sys.executable, "many.py").rows()}
    planted = {f"c{chain}_{n}" for chain in range(140) for n in range(500)}
    assert len(planted & names) > 2**16 + 2000

"""pprof, as Go's own tool reads it, traces and SQL. Folded stacks are in test_queries.py."""

import json
import re
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from support.agents import build_c_example
from support.capture import Capture
from support.imports import imported, pprof_top
from support.installation import CHECKOUT
from support.programs import line_of, run_tool


def export(result, kind, *options):
    path = result.attune.folder / f"export.{kind}"
    result.attune.run("export", kind, "-r", result.path, "-o", path, *options)
    return path


def test_go_tool_pprof_reads_functions_lines_and_inlining(attune, programs):
    result = attune.collect(programs.build("nests.c"))
    file = export(result, "pprof")
    ours = Counter()
    for row in result.rows():
        ours[row["function"]] += round(row["cpu_time"] * 1e9)
    theirs = pprof_top(file, "-unit=ns")
    assert {name: own for name, (own, _) in theirs.items()} == dict(ours)
    assert theirs["nest"][1] >= theirs["nest"][0] + theirs["inlined"][1] > theirs["nest"][0]
    assert "inlined" not in pprof_top(file, "-unit=ns", "-noinlines")
    samples = sum(own for own, _ in pprof_top(file, "-sample_index=samples").values())
    assert samples == result.summary["samples"]
    listing = run_tool("env", "-u", "GOROOT", "go", "tool", "pprof", "-list", "^called$", file)
    assert f"{line_of('nests.c', 'the called loop')}:\tfor (int i" in listing


def test_pprof_keeps_metrics_and_threads(attune, replay):
    capture = Capture().run("main ns::f<int>", 3).run("start g", 2, thread=("worker", 11))
    original = replay(capture.occur(capture.event("misses"), "main h", 4, 1000))
    file = export(original, "pprof", "--threads")
    assert pprof_top(file, "-unit=ms", "-tagfocus=thread=worker") == {"g": (2, 2), "start": (0, 2)}
    assert pprof_top(file, "-sample_index=misses")["h"] == (4000, 4000)
    back = imported(attune, file)
    assert back.stacks() == original.stacks() and back.times("thread") == original.times("thread")
    assert back.summary["misses"] == 4000


def slices_of(events):
    """Each as its stack, start and end. They must nest, and time must not run back."""
    stacks, last, found = {}, {}, []
    for event in (event for event in events if event["ph"] in "BE"):
        thread = event["pid"], event["tid"]
        assert event["ts"] >= last.get(thread, 0)
        last[thread] = event["ts"]
        stack = stacks.setdefault(thread, [])
        if event["ph"] == "B":
            stack.append(event)
        else:
            found.append((" ".join(x["name"] for x in stack), stack.pop()["ts"], event["ts"]))
    assert not any(stacks.values())
    return found


def trace_of(result, *options):
    return json.loads(export(result, "trace", *options).read_text())["traceEvents"]


def test_trace_joins_samples_into_calls(replay):
    capture = Capture()
    capture.now = 1
    capture.run("main a", 3).run(["main", 'say "hi"\\'], 2).run("start", 4, thread=("worker", 11))
    result = replay(capture.run("main a", 1))
    events = trace_of(result)
    assert sorted(slices_of(events)) == [
        ("main", 0, 5000),
        ("main", 9000, 10000),
        ("main a", 0, 3000),
        ("main a", 9000, 10000),
        ('main say "hi"\\', 3000, 5000),
        ("start", 5000, 9000),
    ]
    names = {x["tid"]: x["args"]["name"] for x in events if x.get("name") == "thread_name"}
    assert names == {10: "main", 11: "worker"}
    chosen = trace_of(result, "--filter", "thread=worker", "--time-filter", "0.006:0.008")
    assert slices_of(chosen) == [("start", 6000, 8000)]


def test_trace_has_waits(attune, programs):
    attune.analysis = "threading"
    result = attune.collect(programs.build("split.c"), "20", "20", "20")
    waits = [end - start for path, start, end in slices_of(trace_of(result)) if "[waiting" in path]
    assert sum(waits) / 1e6 == pytest.approx(result.summary["wait_time"], abs=1e-5)
    assert sum(wait > 9000 for wait in waits) >= 4


def test_trace_has_tasks_marks_and_counters(attune, folder):
    events = trace_of(attune.collect(build_c_example(folder)))
    kinds = Counter((event["ph"], event.get("name")) for event in events)
    assert kinds["b", "order"] == kinds["e", "order"] == 40
    assert kinds["i", "open"] == 1
    # Readings within a millisecond are merged, and four of the orders take longer.
    assert 5 <= kinds["C", "backlog"] <= 40


def test_sql_of_the_manual(attune, programs):
    manual = (CHECKOUT / "docs/formats.md").read_text()
    statements = re.search("```sql(.*?);\n```", manual, re.DOTALL)[1].split(";")
    result = attune.collect(programs.build("nests.c"))
    with closing(sqlite3.connect(result.path / "result.db")) as database:
        run, threads, functions, inlined = (database.execute(x).fetchall() for x in statements)
    assert run == [(result.summary["command"], pytest.approx(result.summary["elapsed_time"]))]
    assert [pid == tid for _, pid, _, tid in threads] == [True]
    assert any(name == "nest" and path.endswith("nests.c") for name, path, _ in functions)
    assert ("inlined", "nest") in inlined

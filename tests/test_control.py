"""Pausing, marking, stopping, and bounding a result."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.processes import collecting, is_alive, spinning, wait_until
from support.programs import run_tool


def test_only_what_runs_while_resumed_is_sampled(each_engine, attune, server):
    with collecting(attune, "--target-pid", server.pid, "--start-paused") as run:
        server.serve()
        assert run.control("status").startswith("paused: ")
        assert run.control("resume").startswith("running: ")
        server.serve()
        run.control("mark", "after; <one> round")
        assert run.control("pause").startswith("paused: ")
        server.serve()
        result = run.stop()
    summary = result.summary
    assert summary["cpu_time"] == pytest.approx(0.3, rel=0.2)
    resume, mark, pause = summary["marks"]
    assert [resume["name"], mark["name"], pause["name"]] == [
        "resume",
        "after; <one> round",
        "pause",
    ]
    sampled = pause["time"] - resume["time"]
    assert summary["paused_time"] == pytest.approx(summary["elapsed_time"] - sampled)
    between = result.json("summary", "--time-filter", f"{resume['time']}:{mark['time']}")
    assert between["cpu_time"] == pytest.approx(summary["cpu_time"], rel=0.05)
    assert "was paused for" in result.text("hotspots")
    assert "after; <one> round" in result.text("summary")


def test_resume_after_names_code_that_was_loaded_before(each_engine, attune, programs):
    with spinning(attune, programs, "--resume-after", "0.3") as run:
        run.wait_for_samples()
        result = run.stop()
        assert not is_alive(run.program)
    assert result.json("summary", "--time-filter", ":0.3")["samples"] == 0
    assert result.stacks().share_through("main", "two_lines") > 0.9
    summary = result.summary
    assert summary["cpu_time"] < 1.1 * (summary["elapsed_time"] - summary["paused_time"])


def test_only_the_owner_has_control(root_attune, plain_attune, server):
    with collecting(root_attune, "--target-pid", server.pid) as run:
        words = ["control", "stop", "-r", run.result.path]
        assert "private to its owner" in plain_attune.refusal(*words, status=1)
        run_tool("chmod", "-R", "a+rwX", run.result.path)
        assert "another user's" in plain_attune.refusal(*words, status=1)
        assert run.control("status").startswith("running: ")


def test_user_of_sudo_has_control(root_attune, plain_attune, server):
    root_attune.environment |= {"SUDO_UID": "65534", "SUDO_GID": "65534"}
    with collecting(root_attune, "--target-pid", server.pid) as run:
        plain_attune.run("control", "stop")
        assert run.process.wait() == 0
    assert (
        json.loads(plain_attune.run("report", "summary", "--format=json").stdout)["end_reason"]
        == "stopped"
    )


def test_data_limit_stops_sampling_and_not_the_program(attune, programs):
    with spinning(attune, programs, "--data-limit", "0.01") as run:
        wait_until(lambda: run.control("status").startswith("data limit reached"))
        assert "data limit" in attune.refusal("control", "resume", status=1)
        assert is_alive(run.program)
        result = run.stop()
    assert "reached its --data-limit" in result.text("hotspots")
    (pause,) = result.summary["marks"]
    assert result.json("summary", "--time-filter", f"{pause['time']}:")["samples"] == 0


def test_data_limit_ends_an_attach(attune, server):
    result = attune.collect(options=["--target-pid", str(server.pid), "--data-limit", "0.01"])
    assert "reached its --data-limit" in result.closing_summary


def test_ring_buffer_keeps_the_end(attune, programs):
    script = '"$0" 1500 0 0; timeout 0.7 "$0" 0 0 100000; true'
    result = attune.collect(
        "sh", "-c", script, programs.build("split.c"), options=["--ring-buffer", "0.4"]
    )
    assert result.summary["elapsed_time"] == pytest.approx(0.4)
    assert "one_line" in result.times() and "two_lines" not in result.times()
    assert "--ring-buffer dropped the first" in result.text("hotspots")
    with closing(sqlite3.connect(result.path / "result.db")) as database:
        assert database.execute("SELECT sum(count) FROM event_chunk").fetchone()[0] < 1600

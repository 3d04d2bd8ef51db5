"""--system, always in a PID namespace that holds only the test's own processes."""

import os
import time
from pathlib import Path

import pytest

from support.attune import NO_LEAK_CHECK, is_truncated
from support.processes import AS_PLAIN_USER, children_of, collecting, open_files_of, wait_until

NEW_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
TWO_SEARCHES = 1.2  # seconds, in which attune has looked twice for new processes


@pytest.fixture
def enter(root_attune, own_processes, folder):
    """The words that run a command in the namespace."""
    first = own_processes(*NEW_NAMESPACE, "sh", "-c", "echo ready; read _").wait_until_ready()
    member = str(children_of(first.pid)[0])
    return [*NO_LEAK_CHECK, "nsenter", "-t", member, "--pid", "--mount", f"--wd={folder}"]


def seconds_in(result, *chain):
    return result.stacks().through(*chain).total() / 1e6


def test_covers_its_namespace_and_those_below_and_no_other(
    each_engine, attune, enter, own_processes, programs
):
    lives = programs.build("lives.c")
    own_processes(programs.build("split.c"), "8000", "0", "0")
    inside = own_processes(*enter, lives, "serves").wait_until_ready()
    below = own_processes(*enter, *NEW_NAMESPACE, lives, "serves").wait_until_ready()
    with collecting(attune.under(*enter), "--system") as run:
        inside.serve()
        below.serve()
        result = run.stop()
    assert result.summary["target"] == "system"
    assert "split" not in result.times("process")
    for chain in (("main", "serves", "spin"), ("work", "spin"), ("main", "brief", "spin")):
        assert seconds_in(result, *chain) == pytest.approx(0.2, rel=0.2)
    assert result.stacks("--filter", "process=lives").share(is_truncated) < 0.03


def test_process_that_enters_later(each_engine, attune, enter, own_processes, programs):
    with collecting(attune.under(*enter), "--system") as run:
        own_processes(*enter, programs.build("split.c"), "100000", "0", "0")
        wait_until(lambda: seconds_in(run.result, "main", "two_lines"))
        run.stop()


def test_lasts_as_long_as_a_program(each_engine, attune, enter, programs):
    script = '"$0" 100 0 0; exit 4'
    result = attune.under(*enter).collect(
        "sh", "-c", script, programs.build("split.c"), options=["--system"], status=4
    )
    assert seconds_in(result, "main", "two_lines") == pytest.approx(0.1, rel=0.25)


@pytest.mark.parametrize("spelling", ["folder", "name"])
@pytest.mark.heavy
def test_cgroup_narrows_it(each_engine, cgroup, attune, enter, own_processes, programs, spelling):
    lives = programs.build("lives.c")
    old, moved, outside = (own_processes(*enter, lives, "serves").wait_until_ready() for _ in "123")
    (cgroup / "below/cgroup.procs").write_text(str(children_of(old.pid)[0]))
    name = Path(f"/proc/{children_of(old.pid)[0]}/cgroup").read_text().split("0::")[1].strip()
    path = cgroup if spelling == "folder" else os.path.dirname(name)
    with collecting(attune.under(*enter), "--system", "--cgroup", path) as run:
        old.serve()
        outside.serve()
        run.control("mark")
        (cgroup / "cgroup.procs").write_text(str(children_of(moved.pid)[0]))
        for _ in range(3):
            moved.serve()
        result = run.stop()
    first = result.stacks("--time-filter", f":{result.summary['marks'][0]['time']}")
    assert first.through("spin").total() == pytest.approx(300_000, rel=0.2)
    assert seconds_in(result, "main", "serves", "spin") > 0.18


def test_plain_user_gets_their_own_processes_and_is_told(
    plain_attune, enter, own_processes, programs
):
    lives = programs.build("lives.c")
    own = own_processes(*enter, *AS_PLAIN_USER, lives, "serves").wait_until_ready()
    roots = own_processes(*enter, lives, "serves").wait_until_ready()
    with collecting(plain_attune.under(*enter), "--system", "--interval", "2") as run:
        own.serve()
        roots.serve()
        result = run.stop()
    assert seconds_in(result, "spin") == pytest.approx(0.3, rel=0.2)
    assert result.summary["refused_processes"] in (2, 3)  # the third is a short-lived child
    assert "could not be sampled" in result.text("hotspots")


def perf_events_of(pid):
    held = sum("perf_event" in name for name in open_files_of(pid))
    return held + sum(map(perf_events_of, children_of(pid)))


def test_plain_user_holds_events_until_a_process_and_its_heirs_have_ended(
    plain_attune, enter, own_processes, programs
):
    script = 'echo ready; read _; exec 3<&0; (read _ <&3; exec "$0" 300 0 0) &'
    with collecting(plain_attune.under(*enter), "--system", "--event", "page-faults:1") as run:
        parent = own_processes(
            *enter, *AS_PLAIN_USER, "sh", "-c", script, programs.build("split.c")
        ).wait_until_ready()
        time.sleep(TWO_SEARCHES)
        print(file=parent.stdin, flush=True)
        parent.wait()
        time.sleep(TWO_SEARCHES)
        held = perf_events_of(run.process.pid)
        print(file=parent.stdin, flush=True)
        wait_until(lambda: perf_events_of(run.process.pid) < held)
        result = run.stop()
    assert seconds_in(result, "main", "two_lines") == pytest.approx(0.3, rel=0.25)
    assert sum(result.amounts("page_faults").values()) > 0


def test_auto_traces_no_whole_system(attune, enter, programs):
    denied = attune.under(*enter, programs.build("deny.c"), "bpf,perf_event_open")
    assert "--engine ptrace" in denied.refusal("collect", "hotspots", "--system", status=125)


@pytest.mark.parametrize("path", ["no/such/group", "/tmp"])
def test_cgroup_that_is_none(attune, enter, path):
    told = attune.under(*enter).refusal(
        "collect", "hotspots", "--system", "--cgroup", path, status=125
    )
    assert f"no cgroup '{path}'" in told


def test_proc_of_another_namespace(root_attune):
    told = root_attune.under("unshare", "--pid", "--fork").refusal(
        "collect", "hotspots", "--system", status=125
    )
    assert "--mount-proc" in told

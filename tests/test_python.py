"""Python's frames lie among the native ones, with no option given to it."""

import re
import signal
import sqlite3
from contextlib import closing

import pytest

from support import interpreters
from support.attune import is_truncated
from support.bounds import assert_share
from support.processes import collecting, wait_until
from support.programs import SOURCES, compile_program, line_of
from support.interpreters import assert_whole, extension, of_script, time_by_line

LOOP = "_PyEval_EvalFrameDefault"


def is_in_order(stack, *names):
    rest = iter(stack)
    return all(name in rest for name in names)


def assert_split(result):
    assert_whole(result)
    stacks = result.stacks().through("split")
    samples = stacks.total() // 1000
    assert_share(stacks.share_through("in_script"), 0.5, samples)
    in_native = ("<module>", "split", "in_native", "ffi_call", "spin_natively")
    assert_share(stacks.share(lambda stack: is_in_order(stack, *in_native)), 0.25, samples)
    back = ("split", "through_native", "ffi_call", "call_back", "called_back", "spin")
    assert_share(stacks.share(lambda stack: is_in_order(stack, *back)), 0.25, samples)
    assert stacks.share_through(LOOP) < 0.01


def test_split_between_script_and_native_code(script_engine, attune, programs, each_python):
    result = attune.collect(*each_python.command("split", extension(programs)))
    assert_split(result)
    assert result.summary["runtimes"] == each_python.title
    assert of_script(result).through("split").share_through("in_script", "two_lines", "spin") > 0.4
    lines = time_by_line(result, "two_lines")
    longer = lines[line_of("scenes.py", "# three quarters")]
    shorter = lines[line_of("scenes.py", "# one quarter")]
    assert_share(longer / (longer + shorter), 0.75, 400)
    assert longer + shorter > 0.95 * sum(lines.values())


def test_finding_and_source_view_name_the_function_and_its_line(attune, programs, python):
    result = attune.collect(*python.command("split", extension(programs)))
    (finding,) = result.findings("spin takes")
    assert f"scenes.py:{line_of('scenes.py', 'in range(3000)')}," in finding["detail"]
    assert "for _ in range(3000):" in result.text("source", "--function", "spin")


@pytest.mark.heavy
@pytest.mark.parametrize("version", ["3.9", "3.12", "3.14"])
def test_interpreter_in_a_library(script_engine, attune, programs, workspace, folder, version):
    prefix = interpreters.python(workspace, version).program.parent.parent
    flags = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", f"-lpython{version}"]
    program = compile_program("embedder.c", folder / "embedder", *flags)
    scene = [program, SOURCES / "scenes.py", "split", extension(programs)]
    assert_split(attune.collect("env", f"PYTHONHOME={prefix}", *scene))


def test_methods_generators_and_coroutines(root_attune, each_python):
    stacks = of_script(root_attune.collect(*each_python.command("shapes")))
    prefix = "" if each_python.title in ("Python 3.9", "Python 3.10") else "Größe."
    chains = [
        ("shapes", prefix + "__init__", "spin"),
        ("shapes", prefix + "数", "spin"),
        ("generates", "spin"),
        ("awaited", "spin"),
    ]
    for chain in chains:
        assert_share(stacks.through("spin").share_through(*chain), 0.25, 400)


def test_threads_forks_and_subprocesses(script_engine, attune, each_python):
    result = attune.collect(*each_python.command("family"))
    assert_whole(result)
    stacks = of_script(result).through("spin")
    assert_share(stacks.share_through("in_thread", "spin"), 0.5, 800)
    assert_share(stacks.share_through("<module>", "family", "in_fork", "spin"), 0.25, 800)
    assert_share(stacks.share_through("<module>", "in_subprocess", "spin"), 0.25, 800)


def test_script_that_is_run_again_adds_no_functions(script_engine, attune, python, folder):
    script = folder / "again.py"
    script.write_text(
        "from time import process_time as now\n"
        "def work(end):\n    while now() < end: sum(range(1000))\n"
        "work(now() + 0.1)\n"
    )
    result = attune.collect("sh", "-c", '"$@"; "$@"; "$@"', "sh", python.command("")[0], script)
    rows = result.rows("--group-by", "process", "--focus", "work")
    assert [row["cpu_time"] for row in rows] == pytest.approx([0.1] * 3, rel=0.3)
    with closing(sqlite3.connect(result.path / "result.db")) as database:
        assert len(database.execute("SELECT * FROM object WHERE function = 'work'").fetchall()) == 1


def test_code_that_is_freed_at_once_keeps_its_name(script_engine, attune, each_python):
    result = attune.collect(*each_python.command("churn"))
    assert_whole(result)
    interpreters.assert_calls_fit_their_names(result, least_time=0.35)


def test_deep_recursion_is_whole_or_marked(script_engine, attune, python):
    result = attune.collect(*python.command("recursion", "900"))
    stacks = result.stacks().through("spin")
    assert stacks.share(lambda stack: stack.count("descend") == 901) > 0.98
    assert stacks.total() == pytest.approx(300_000, rel=0.15)
    stacks = attune.collect(*python.command("recursion", "9000")).stacks().through("spin")
    assert {stack[0] for stack in stacks} == {"[truncated: script stack too deep]"}


def test_calls_in_the_standard_library_are_on_their_lines(root_attune, each_python):
    result = root_attune.collect(*each_python.command("library_at_work"))
    assert_whole(result, least=0.99)
    is_indirect = re.compile(r"\b(visitor|globals|import|list|for|with)\b").search
    shares = interpreters.share_of_calls_on_their_lines(
        result, lambda text, name: is_indirect(text) or name.startswith("__")
    )
    assert shares["interpreted"] > 0.95


@pytest.mark.heavy
@pytest.mark.parametrize("version", ["3.9", "3.12", "3.15"])
def test_garbage_collection_is_labelled(root_attune, workspace, version):
    python = interpreters.python(workspace, version)
    summary = root_attune.collect(*python.command("collects")).summary
    assert 0.27 < summary["gc_time"] < summary["cpu_time"] - 0.27


@pytest.mark.parametrize("target", ["--target-pid", "--system"])
def test_running_process(script_engine, root_attune, cgroup, python, own_processes, target):
    process = own_processes(*python.command("serves")).wait_until_ready()
    (cgroup / "cgroup.procs").write_text(str(process.pid))
    options = [target, process.pid] if target == "--target-pid" else [target, "--cgroup", cgroup]
    with collecting(root_attune, *options) as run:
        wait_until(lambda: run.result.json("summary")["samples"] > 400)
        result = run.stop()
    stacks = result.stacks("--filter", f"process={process.pid}")
    assert stacks.share_through("serves.<locals>.<lambda>", "spin") > 0.9
    assert process.poll() is None


def test_plain_user_gets_the_engine_that_reads_scripts(plain_attune, programs, python):
    scene = python.command("split", extension(programs))
    script = '"$0" 200 0 0 >/dev/null; "$@"; exit 7'
    result = plain_attune.collect("sh", "-c", script, programs.build("split.c"), *scene, status=7)
    assert result.summary["engine"] == "ptrace"
    assert "the perf engine cannot read the frames of Python" in result.closing_summary
    assert "kernel was not sampled" not in result.closing_summary
    assert result.stacks().through("two_lines").total() > 550_000
    assert_split(result)


def test_waits_go_on_when_the_engine_changes(plain_attune, python):
    plain_attune.analysis = "threading"
    result = plain_attune.collect(*python.command("gil"))
    assert result.summary["engine"] == "ptrace"
    assert result.amounts("wait_time", "sync_object")["GIL"] > 0.3


def test_perf_engine_gives_native_stacks_and_says_why(attune, python):
    attune.engine = "perf"
    result = attune.collect(*python.command("in_thread"))
    assert "cannot read Python's frames in time" in result.closing_summary
    assert result.stacks().share_through(LOOP) > 0.8
    assert not result.stacks().through("spin")


@pytest.mark.heavy
def test_unknown_version_gives_native_stacks_and_says_so(script_engine, attune, workspace):
    result = attune.collect(*interpreters.python(workspace, "3.8").command("in_thread"))
    assert "its Python is of another version" in result.closing_summary
    assert result.stacks().share_through(LOOP) > 0.8
    assert_whole(result)


@pytest.mark.parametrize("seed", ["1", "2"])
def test_garbage_in_the_interpreter_harms_nothing(script_engine, attune, python, seed):
    result = attune.collect(*python.command("scribbles", seed))
    stacks = result.stacks().through("scribbles", "spin")
    assert stacks.total() == pytest.approx(200_000, rel=0.2)
    assert stacks.share(is_truncated) < 0.02


def test_process_that_is_killed_keeps_its_last_frames(script_engine, attune, python):
    script = "import os\ndef last():\n sum(range(10**7))\n os.kill(os.getpid(), 9)\nlast()"
    result = attune.collect(python.program, "-c", script, status=128 + signal.SIGKILL)
    assert result.stacks().share_through("<module>", "last") > 0.5


def test_gil_is_a_lock(script_engine, attune, each_python):
    attune.analysis = "threading"
    result = attune.collect(*each_python.command("gil"))
    waited = result.amounts("wait_time", "sync_object")["GIL"]
    if each_python.title.endswith("t"):
        assert not waited
        return
    assert 0.4 < waited < result.summary["elapsed_time"]
    (finding,) = result.findings("The lock GIL is contended")
    assert "in spin" in finding["detail"] and "use processes" in finding["detail"]


def test_objects_of_threading_are_sync_objects(script_engine, attune, each_python):
    attune.analysis = "threading"
    rows = attune.collect(*each_python.command("waits")).rows("--group-by", "sync_object")
    planted = [
        ("threading.Lock", "wants_lock", "lock", 0.15),
        ("threading.Event", "awaits_event", "event", 0.3),
        ("queue.Queue", "awaits_job", "condition_variable", 0.45),
        ("threading.Semaphore", "awaits_permit", "semaphore", 0.6),
        ("threading.Thread", "run_threads", "join", 0.6),
    ]
    for kind_of_object, function, kind, seconds in planted:
        name = re.compile(rf"{kind_of_object} in (\S+\.)?{function}")
        (row,) = (row for row in rows if name.fullmatch(row["sync_object"]))
        assert (row["sync_kind"], row["wait_time"]) == (kind, pytest.approx(seconds, abs=0.05))

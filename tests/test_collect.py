"""A program under attune behaves as it does alone, and however it ends, there is a result."""

import os
import re
import resource
import shlex
import signal
import subprocess

import pytest

from support.attune import Result
from support.processes import is_alive, spinning, wait_until

STATE = (
    "grep -E '^(Umask|Sig(Blk|Ign)|Cpus_allowed):' /proc/self/status; cat /proc/self/limits; "
    "ls /proc/self/fd; env; pwd; nice"
)


@pytest.mark.parametrize(
    "ending, status",
    [("exit 0", 0), ("exit 3", 3), ("ulimit -c 0; kill -ABRT $$", 134), ("kill -KILL $$", 137)],
)
def test_exit_status_is_the_programs(each_engine, attune, programs, ending, status):
    script = f'"$0" 50 0 0; {ending}'
    result = attune.collect("sh", "-c", script, programs.build("split.c"), status=status)
    assert result.summary["exit_status"] == status
    assert result.rows()[0]["function"] == "two_lines"


def test_program_keeps_its_streams_and_arguments(attune):
    words = ["-r", "--help", "two words", "", "it's", "$HOME", "né\n"]
    script = 'cat; printf "[%s]" "$@"; echo complaint >&2'
    with attune.start(
        "collect", "hotspots", "-q", "sh", "-c", script, "sh", *words, stdin=subprocess.PIPE
    ) as process:
        output, errors = process.communicate("input\n")
    assert output == "input\n" + "".join(f"[{word}]" for word in words)
    assert errors == "complaint\n"
    command = Result(attune, "r000hs").summary["command"]
    assert shlex.split(command) == ["sh", "-c", script, "sh", *words]


def test_program_inherits_what_it_would_without_attune(each_engine, attune, folder):
    def make_unusual():
        os.umask(0o027)
        os.close(0)
        os.nice(3)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 1000))

    with open(os.devnull) as extra:
        options = {"preexec_fn": make_unusual, "pass_fds": [extra.fileno()]}
        alone = subprocess.check_output(
            ["bash", "-c", STATE], cwd=folder, env=attune.environment, text=True, **options
        )
        plain, deaf = (
            attune.run(*attune.new_collection()[1], *more, "bash", "-c", STATE, **options).stdout
            for more in ([], ["--annotations", "off"])
        )
    of_agent = "ATTUNE_AGENT|ATTUNE_AGENT_LIBRARY|INTEL_LIBITTNOTIFY64|INTEL_JIT_PROFILER64"
    assert re.subn(f"(?m)^({of_agent})=.*\n", "", plain) == (alone, 4)
    assert deaf == alone


def test_closing_summary_ends_with_a_command_that_works(attune, programs):
    arguments = ["-r", "it's here", programs.build("split.c"), "150", "0", "50"]
    lines = attune.run("collect", "hotspots", *arguments).stderr.splitlines()
    assert "two_lines" in lines[[" Function" in line for line in lines].index(True) + 1]
    assert "\033" not in "".join(lines)
    label, name, *words = shlex.split(lines[-1])
    assert (label, name) == ("Next:", "attune")
    assert "the first line" in attune.run(*words).stdout


def test_results_are_numbered_and_the_newest_is_the_default(attune, folder):
    (folder / "r006tr").mkdir()
    for word in ("first", "second"):
        attune.run("collect", "hotspots", "echo", word)
    assert sorted(os.listdir(folder)) == ["r006tr", "r007hs", "r008hs"]
    assert os.listdir(folder / "r008hs") == ["result.db"]
    attune.run("resolve", "-r", "r007hs")
    assert "echo second" in attune.run("report", "summary").stdout


@pytest.mark.parametrize("name", ["a/b/c/", "file:x?mode=ro", ":memory:", "naïve 100%s", "-"])
def test_result_folder_may_have_any_name(attune, folder, name):
    attune.run("collect", "hotspots", "-r", name, "true")
    assert (folder / name / "result.db").stat().st_size > 0
    assert Result(attune, name).summary["command"] == "true"


def test_result_of_sudo_belongs_to_the_user(root_attune):
    root_attune.environment |= {"SUDO_UID": "1234", "SUDO_GID": "5678"}
    path = root_attune.collect("true").path
    owners = {(file.stat().st_uid, file.stat().st_gid) for file in (path, path / "result.db")}
    assert owners == {(1234, 5678)}


def test_duration_ends_the_program(each_engine, attune, programs):
    with spinning(attune, programs, "--duration", "0.3") as run:
        assert run.process.wait() == 0
        assert not is_alive(run.program)
    assert run.result.summary["end_reason"] == "duration"
    assert run.result.summary["elapsed_time"] >= 0.3
    assert run.result.rows()[0]["function"] == "two_lines"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_to_attune_reaches_the_program(each_engine, attune, programs, number):
    with spinning(attune, programs) as run:
        run.wait_for_samples()
        run.process.send_signal(number)
        assert run.process.wait() == 128 + number
        assert not is_alive(run.program)
    assert run.result.summary["end_reason"] == "exit"
    assert run.result.rows()[0]["function"] == "two_lines"


def test_program_that_ignores_the_signal_is_left_running(each_engine, attune, programs):
    with spinning(attune, programs, prelude="trap '' TERM") as run:
        run.process.terminate()
        assert run.process.wait() == 128 + signal.SIGTERM
        assert is_alive(run.program)
        assert f"left running as process {run.program}" in run.result.text("summary")


@pytest.mark.parametrize("victim", ["attune", "collector"])
@pytest.mark.safety
def test_killed_run_leaves_a_result_and_an_unharmed_program(each_engine, attune, programs, victim):
    with spinning(attune, programs) as run:
        run.wait_for_samples()
        assert "still running or was cut off" in run.result.text("hotspots")
        os.kill(run.process.pid if victim == "attune" else run.collector, signal.SIGKILL)
        assert run.process.wait() == (-signal.SIGKILL if victim == "attune" else 125)
        wait_until(lambda: not is_alive(run.collector))
        assert is_alive(run.program)
    assert run.result.summary["end_reason"] == "unfinished"
    assert run.result.stacks().share_through("main", "two_lines") > 0.9
    assert "the first line" in run.result.text("source")
    assert "imul" in run.result.text("assembly")


def test_children_that_outlive_the_program_are_counted(each_engine, attune, folder):
    os.mkfifo(folder / "gate")
    try:
        result = attune.collect("sh", "-c", "cat gate >/dev/null 2>&1 &")
    finally:
        (folder / "gate").write_text("")
    assert "not followed further: 1." in result.text("summary")

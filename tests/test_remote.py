"""--target, with stand-ins for ssh and adb. The rigs have a real sshd, and an ARM64 guest."""

import os
import signal
import struct
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.attune import Result
from support.bounds import assert_share
from support.capture import Capture
from support.installation import BUILD
from support.processes import (
    AS_PLAIN_USER,
    DEFAULT_SIGNALS,
    NOBODY,
    children_of,
    is_alive,
    killing_at_the_end,
    open_files_of,
    wait_until,
)
from support.programs import line_of, run_tool
from support.remote import APK_LIBRARY, FarMachine, build_app, write_script

SSH = ("--target", "ssh:server")


@pytest.fixture
def far(root_attune):
    return FarMachine(root_attune)


def stamps(files):
    return {file: file.stat().st_ino for file in files}


def test_names_and_sources_come_from_the_target_once(far, folder):
    program = far.build("split.c")
    result = far.attune.collect(program, "150", "0", "50", options=SSH)
    times = result.times()
    share = times["two_lines"] / (times["two_lines"] + times["one_line"])
    assert_share(share, 0.75, result.summary["samples"])
    assert result.stacks().share_through("main", "two_lines") > 0.6
    assert "the first line" in result.text("source", "--function", "two_lines")
    assert result.summary["remote"] == "ssh:server"
    assert "two_lines" in result.closing_summary and float(result.program_output) > 0.2
    (collector,) = far.disk.glob(".cache/attune/*/attune-collect")
    assert {file.name for file in collector.parent.iterdir()} == {
        "attune-collect",
        "libattune-agent.so",
    }
    # The host has the same libc, so that is not fetched.
    fetched = stamps(folder.glob("cache/attune/targets/ssh:server/*"))
    assert (far.disk / "split").read_bytes() in [file.read_bytes() for file in fetched]
    assert len(fetched) <= 2

    sent = stamps([collector])
    (collector.parent / "libattune-agent.so").write_text("damaged")
    assert "two_lines" in far.attune.collect(program, "30", "0", "0", options=SSH).times()
    assert stamps(fetched) == fetched and stamps([collector]) == sent
    agent = (collector.parent / "libattune-agent.so").read_bytes()
    assert agent == (BUILD / "libattune-agent.so").read_bytes()


def test_separate_debug_file_and_a_deleted_program(far):
    program = far.build("split.c")
    for words in ("--only-keep-debug split split.dbg", "-S -x --add-gnu-debuglink=split.dbg split"):
        run_tool("objcopy", *words.split(), cwd=far.disk)
    script = f"{program} 100 0 0 & sleep 0.08; rm {program}; wait"
    result = far.attune.collect("sh", "-c", script, options=SSH)
    lines = result.times("source_line", "--filter", "function=two_lines")
    assert max(lines, key=lines.get) == line_of("split.c", "the first line")


def test_a_deleted_program_is_named_and_then_let_go_on_the_target(far):
    def holders():
        family = [host.pid]
        for pid in family:
            family += children_of(pid)
        return [pid for pid in family if any("/split" in name for name in open_files_of(pid))]

    script = f"{far.build('split.c')} 100 0 0; read _"
    path, words = far.attune.new_collection()
    with far.attune.start(*words, *SSH, "sh", "-c", script, stdin=subprocess.PIPE) as host:
        host.stdout.readline()
        wait_until(lambda: len(holders()) >= 2)  # the collector, and the relay
        (far.disk / "split").unlink()
        wait_until(lambda: not holders())
        host.communicate("\n")
    assert Result(far.attune, path).stacks().share_through("main", "two_lines") > 0.8


def test_arguments_streams_and_status(far, folder):
    words = ["a  b", "it's", '"$HOME"', "`id`;*", "", "line\nbreak\\", "é"]
    script = 'printf "[%s]" "$@"; cat; echo oops >&2; umask; exit 7'
    text = "".join(f"{number}\n" for number in range(200_000))
    (folder / "input").write_text(text)
    command = ["collect", "hotspots", "-q", *SSH, "--", "sh", "-c", script, "sh", *words]
    with (folder / "input").open() as stdin:
        done = far.attune.run(*command, status=7, stdin=stdin)
    assert done.stdout == "".join(f"[{word}]" for word in words) + text + "0022\n"
    assert done.stderr == "oops\n"
    assert "cannot run 'absent'" in far.attune.refusal(*command[:6], "absent", status=127)

    with far.attune.start(*command[:6], "yes") as process:
        process.stdout.close()
        assert process.wait() == 128 + signal.SIGPIPE


def test_script_and_heap_on_the_target(far):
    (far.disk / "job.py").write_text("def work():\n    return sum(range(9_000_000))\nwork()")
    result = far.attune.collect("/usr/bin/python3", far.home / "job.py", options=SSH)
    assert "sum(range" in result.text("source", "--function", "work")
    far.attune.analysis = "memory-consumption"
    code = "import ctypes; ctypes.CDLL(None).malloc(123_456_789)"
    result = far.attune.collect("/usr/bin/python3", "-c", code, options=SSH)
    assert 123_456_789 < result.summary["retained_bytes"] < 130_000_000


@contextmanager
def running(far, script):
    """The script prints the pids of its processes, and then spins."""
    path, words = far.attune.new_collection()
    spin = f"{script}; {far.build('split.c')} 400000 0 0; echo next"
    with far.attune.under(*DEFAULT_SIGNALS).start(*words, *SSH, "sh", "-c", spin) as process:
        pids = [int(pid) for pid in process.stdout.readline().split()]
        result = Result(far.attune, path)
        with killing_at_the_end(pids[0]):
            wait_until(lambda: "two_lines" in result.times())
            yield process, pids + children_of(pids[0]), result


def test_control_and_ctrl_c(far):
    with running(far, "echo $$") as (process, pids, result):
        far.attune.run("control", "mark", "warm", "-r", result.path)
        assert "aused" in far.attune.run("control", "pause", "-r", result.path).stdout
        process.send_signal(signal.SIGINT)
        assert process.wait() == 128 + signal.SIGINT and not process.stdout.read()
    assert not any(map(is_alive, pids))
    assert [mark["name"] for mark in result.summary["marks"]][:2] == ["warm", "pause"]


@pytest.mark.safety
def test_broken_link_leaves_a_result_and_no_process(far):
    far.answer_with("cat | sh | cat")
    script = "(trap '' TERM HUP; setsid sleep 999 & echo $$ $PPID $!)"
    with running(far, script) as (process, pids, result):
        parents = [process.pid]
        while len(ends := children_of(parents[0])) < 3:
            parents = ends
        for end in (ends[0], ends[2]):
            os.kill(end, signal.SIGKILL)
        wait_until(lambda: not any(map(is_alive, [*pids, ends[1]])))
        assert process.wait() == 125 and "link to ssh:server broke" in process.stderr.read()
    assert result.summary["end_reason"] == "unfinished" and result.times()["two_lines"] > 0


@pytest.mark.safety
def test_attached_process_and_daemon_run_on(far, own_processes, programs):
    target = own_processes(programs.build("split.c"), "400000", "0", "0")
    path, words = far.attune.new_collection()
    with far.attune.start(*words, *SSH, "--target-pid", str(target.pid)) as process:
        wait_until(lambda: path.exists() and (path / "result.db").stat().st_size)
        wait_until(lambda: "two_lines" in Result(far.attune, path).times())
        process.kill()
    assert target.poll() is None

    daemon = "(while [ ! -e go ]; do sleep 0.05; done; seq 99999 && touch lived) &"
    far.attune.collect("sh", "-c", daemon, options=SSH)
    (far.disk / "go").touch()
    wait_until((far.disk / "lived").exists)


def test_system_with_sudo(far, folder):
    write_script(folder / "sudo", f'echo "[$1]" >{folder}/asked; shift; exec "$@"')
    write_script(folder / "id", "echo 1000")
    far.answer_with(f"PATH={folder}:$PATH exec sh")
    words = (*SSH, "--target-sudo", "--system")
    result = far.attune.collect(far.build("split.c"), "50", "0", "0", options=words)
    assert (folder / "asked").read_text() == "[-n]\n" and result.summary["target"] == "system"
    assert "two_lines" in result.times()
    write_script(folder / "sudo", "echo 'sudo: a password is required' >&2; exit 1")
    assert "asks for no password" in far.attune.run("doctor", *words[:3], status=1).stderr


@pytest.mark.parametrize(
    ("target", "arguments"),
    [
        ("ssh:me@host:2222", "-p 2222 -T me@host sh"),
        ("ssh:me@[::1]:22", "-p 22 -T me@::1 sh"),
        ("ssh:fe80::1", "-T fe80::1 sh"),
        ("adb", "shell -T sh"),
        ("adb:10.0.0.2:5555", "-s 10.0.0.2:5555 shell -T sh"),
    ],
)
def test_arguments_of_the_client(far, target, arguments):
    far.answer_with("echo denied >&2; exit 255")
    errors = far.attune.run("doctor", "--target", target, status=1).stderr
    assert errors.startswith(f"denied\nattune: cannot run a shell on {target}\n")
    assert far.arguments.read_text() == f"{arguments}\n"


@pytest.mark.parametrize("target", ["server", "ssh:", "ssh:-oProxyCommand=x", "ssh:a:b", "adb:"])
def test_what_is_no_target(attune, target):
    assert "is not a target" in attune.refusal("doctor", "--target", target, status=2)


@pytest.mark.parametrize(
    ("tool", "script", "words"),
    [
        ("uname", '[ "$1" = -s ] && echo Darwin || echo arm64', "runs Darwin arm64"),
        ("uname", '[ "$1" = -s ] && echo Linux || echo riscv64', "architecture, riscv64"),
        ("uname", '[ "$1" = -s ] && echo Linux || echo .', "no collector here"),
        ("head", "/usr/bin/head -c 9999", "did not arrive whole"),
        ("mkdir", "false", "no folder in which"),
    ],
)
def test_unfit_targets(far, folder, tool, script, words):
    write_script(folder / tool, script)
    far.answer_with(f"PATH={folder}:$PATH exec sh")
    assert words in far.attune.refusal("collect", "hotspots", *SSH, "true", status=125)
    assert not list(folder.glob("r000*")) and not list(far.disk.glob(".cache/attune/*/*"))


def test_home_that_runs_no_programs(far):
    far.answer_with("mkdir .cache; mount -t tmpfs -o noexec none .cache; exec sh")
    far.attune.collect("true", options=SSH)
    assert list(far.disk.glob("attune-0/*/attune-collect"))


def frame(kind, channel, data=b""):
    return struct.pack("<HHI", kind, channel, len(data)) + data


def answering_with(far, frames):
    """A shell that plays these frames in place of a relay, and has no files."""
    (far.disk / "frames").write_bytes(b"attune-target: relay\n" + frames)
    write_script(far.disk / "id", "echo 1000")
    write_script(far.disk / "sudo", "cat frames; exec sleep 0.3")
    far.answer_with(f"PATH={far.home}:$PATH exec sh")
    return ["collect", "hotspots", *SSH, "--target-sudo", "-r", "lied", "true"]


@pytest.mark.parametrize(
    "frames",
    [frame(9, 0), frame(0, 77), struct.pack("<HHI", 0, 0, 1 << 31), frame(0, 0, b"x" * 99)],
    ids=["kind", "channel", "size", "capture"],
)
def test_nonsense_from_the_target(far, frames):
    errors = far.attune.refusal(*answering_with(far, frames), status=125)
    assert "broke" in errors or "capture stream" in errors


def test_target_cannot_name_the_hosts_private_files(far, folder, workspace):
    (folder / ".keys").mkdir()
    files = [workspace / "secret.py", folder / ".keys/secret.py", folder / "project.py"]
    capture = Capture()
    for file in files:
        file.write_text(f"# the text of {file}\n")
        capture.script(file)
    ends = b"".join(frame(1, channel) for channel in (4, 3, 1, 0))
    far.attune.run(*answering_with(far, frame(0, 0, capture.finished()) + ends))
    query = "SELECT path FROM source_file WHERE text IS NOT NULL"
    assert run_tool("sqlite3", folder / "lied/result.db", query) == f"{files[2]}\n"


def test_android_app_by_its_package(far, folder, own_processes):
    arguments = build_app(far.disk)
    os.chown(far.disk, NOBODY, NOBODY)
    become = f"import os; os.execv('app_process', ['com.example.game:ui', *{arguments}])"
    own_processes(*AS_PLAIN_USER, sys.executable, "-c", become, cwd=far.disk).wait_until_ready()
    as_app = subprocess.list2cmdline(AS_PLAIN_USER)
    write_script(folder / "run-as", f'[ "$1" = com.example.game ] && shift && exec {as_app} "$@"')
    write_script(folder / "id", "echo 2000")
    far.answer_with(f"PATH={folder}:$PATH exec sh")
    path, words = far.attune.new_collection()
    far.attune.run(*words, "--target=adb", "--target-process=com.example.game:ui", "-d", "0.3")
    result = Result(far.attune, path)
    hottest = result.rows()[0]
    assert (hottest["function"], hottest["module"]) == ("in_the_apk", "libgame.so")
    assert result.times("function", "--filter", f"module=base.apk!/{APK_LIBRARY}")
    assert result.stacks().share_through("main", "library_entry", "in_the_apk") > 0.9
    assert list(far.disk.glob("code_cache/attune/*/attune-collect"))

"""attune-collect.exe, under Wine."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from support import conda
from support import dotnet as dotnets
from support.attune import UNSEEN, Result, is_truncated
from support.bounds import assert_share
from support.imports import imported
from support.installation import BUILD
from support.processes import children_of, wait_until
from support.programs import compile_program, line_of, run_tool
from support.remote import write_script

WINDOWS = ("--target", "windows")


@pytest.fixture(scope="module")
def wine(workspace):
    """The settings of a Wine of our own."""
    settings = {"WINEPREFIX": str(workspace / "wine"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        (workspace / "wine").mkdir()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "check": True}
        subprocess.run(["wineserver", "--persistent"], **quiet)
        subprocess.run(["env", "WINEDLLOVERRIDES=mscoree,mshtml=", "wine", "wineboot"], **quiet)
        yield settings
        subprocess.run(["wineserver", "--kill"], **quiet)


@pytest.fixture
def attune(wine, attune, folder):
    attune.environment |= wine | {"XDG_CACHE_HOME": str(folder)}
    return attune


@pytest.fixture(scope="module")
def program(workspace):
    libraries = os.path.dirname(run_tool("x86_64-w64-mingw32-gcc", "-print-libgcc-file-name"))
    flags = "--target=x86_64-w64-mingw32 -O2 -g -gcodeview -municode -fuse-ld=lld".split()
    flags += [f"-L{libraries}", "-Wl,--pdb=app.pdb", "-Wl,-Xlink=-pdbaltpath:app.pdb"]
    return compile_program("windows.c", workspace / "für windows/app.exe", *flags, compiler="clang")


def assert_split(result, larger="three_parts", smaller="one_part"):
    stacks = result.stacks().where(lambda stack: stack[0] != UNSEEN)
    three, one = (stacks.through(name).total() for name in (larger, smaller))
    assert_share(three / (three + one), 0.75, (three + one) // 10_000)
    assert stacks.share(is_truncated) < 0.05
    return stacks


def test_thread_that_cannot_be_opened_is_counted(attune, program):
    result = attune.collect(program, "guarded", "2", options=WINDOWS, status=3)
    assert result.has_note("whose time is missing: 1.")


def test_launch_with_a_pdb(attune, program):
    result = attune.collect(program, "split", "50", options=WINDOWS, status=3)
    stacks = assert_split(result)
    assert stacks.share_through("wmain", "split", "three_parts", "inlined") > 0.1
    lines = result.times("source_line", "--filter", "function=three_parts")
    assert max(lines, key=lines.get) == line_of("windows.c", "the hot line")
    source = result.text("source", "--function", "three_parts")
    assert "the hot line" in source and "was changed" not in source
    assert "imul eax, eax" in result.text("assembly", "--function", "three_parts")
    assert "one_part" in result.text("assembly", "--function", "split")

    waits = result.stacks("--metric", "wait_time")
    assert waits.through("split", "Sleep").total() == pytest.approx(300_000, abs=80_000)
    assert waits.through("sleeper", "Sleep").total() > 0.6e6 * result.summary["elapsed_time"]
    assert not stacks.through("sleeper")


def test_symbol_path_and_child(attune, program, folder):
    shutil.copy(program, folder)
    result = attune.collect("cmd", "/c", "app.exe", "split", "30", options=WINDOWS, status=3)
    assert result.rows()[0]["function"].startswith(("app.exe+0x", UNSEEN))
    assert not {"three_parts", "one_part"} & set(result.times())
    assert "--symbol-path" in result.closing_summary and result.summary["processes"] == 2
    options = (*WINDOWS, "--symbol-path", f"Z:{program.parent}")
    assert "three_parts" in attune.collect("app", "split", "12", options=options, status=3).times()


def test_arguments_streams_and_status(attune, program, folder):
    words = ["a  b", 'say "hi"', "ends\\", "ends too\\", '\\\\"', "", "é€", "%PATH% & ^"]
    text = "".join(f"{number}\n" for number in range(300_000))
    (folder / "input").write_text(text)
    with (folder / "input").open() as stdin:
        command = ["collect", "hotspots", "-q", *WINDOWS, program, "echo", *words]
        done = attune.run(*command, status=255, stdin=stdin)
    assert done.stdout == "".join(f"[{word}]" for word in words) + text and done.stderr == "oops"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("hotspots absent", 127, "cannot run 'absent'"),
        ("hotspots job.bat", 125, "cmd /c"),
        ("threading cmd", 125, "collects hotspots"),
        ("hotspots --system", 125, "collects hotspots"),
        ("hotspots --target-process absent", 125, "no process or service"),
        ("hotspots --target-pid 99999", 125, "no running process"),
    ],
)
def test_refusals(attune, words, status, message):
    assert message in attune.refusal("collect", *WINDOWS, *words.split(), status=status)


def test_attach_to_a_service(attune, program, folder):
    path, name = shutil.copytree(program.parent, folder / "service") / program.name, folder.name
    run_tool("wine", "sc", "create", name, "binPath=", f"Z:{path} service".replace("/", "\\"))
    words = ["collect", "hotspots", *WINDOWS, "--target-process", name, "-d", "2"]
    assert "is not running" in attune.refusal(*words, status=125)
    run_tool("wine", "net", "start", name)
    try:
        attune.run(*words, "-r", "result")
        assert "app.exe" in processes()
    finally:
        pid = Result(attune, folder / "result").summary["target_pid"]
        run_tool("wine", "taskkill", "/f", "/pid", str(pid))
    assert_split(Result(attune, folder / "result"))


def processes():
    return run_tool("wine", "winedbg", "--command", "info proc")


@contextmanager
def running(attune, program):
    path, words = attune.new_collection()
    with attune.start(*words, *WINDOWS, program, "split", "9999") as process:
        try:
            process.stdout.readline()
            wait_until(lambda: "three_parts" in Result(attune, path).times())
            yield process, Result(attune, path)
        finally:
            process.kill()


def test_control(attune, program):
    with running(attune, program) as (process, result):
        assert "aused" in attune.run("control", "pause").stdout
        attune.run("control", "stop")
        assert process.wait() == 0
    assert result.summary["paused_time"] > 0 and "app.exe" not in processes()


@pytest.mark.safety
def test_lost_host_leaves_no_process(attune, program):
    with running(attune, program) as (process, result):
        assert "app.exe" in processes() and children_of(process.pid)
        process.send_signal(signal.SIGKILL)
    wait_until(lambda: "app.exe" not in processes() and "attune" not in processes())
    assert result.summary["end_reason"] == "unfinished"


def test_alone_into_a_file(attune, program, folder):
    alone = ["wine", BUILD / "windows/attune-collect.exe", "-o", "run.capture", "--"]
    assert subprocess.run([*alone, program, "split", "30"], cwd=folder).returncode == 3
    result = imported(attune, folder / "run.capture")
    assert_split(result)
    assert "imul" in result.text("assembly", "--function", "one_part")
    again = subprocess.run([*alone, program], cwd=folder, capture_output=True, text=True)
    assert again.returncode == 125 and "give -o a new file" in again.stderr


def test_ssh_to_cmd(attune, program, folder):
    """Wine's cmd stands in for the server's shell."""
    (folder / "home").mkdir()
    script = """cd home; echo "$*" >>../calls
        [ "$1" = -s ] && exec /usr/lib/openssh/sftp-server
        shift 2; exec wine cmd /c "$@" """
    attune.environment["ATTUNE_SSH"] = str(write_script(folder / "ssh", script))
    for damages, uploads in ((False, 1), (False, 1), (True, 2)):
        for sent in folder.glob("home/*.exe") if damages else ():
            sent.write_bytes(sent.read_bytes() + b"more")
        result = attune.collect(program, "split", "8", options=["--target=ssh:box"], status=3)
        assert "three_parts" in result.times()
        assert (folder / "calls").read_text().count("sftp") == uploads


def test_dotnet(attune, workspace):
    """Wine 8 is too old for .NET 10, which dies there of any EventPipe session, its own too."""
    home = conda.install(workspace, "dotnet-runtime=8", platform="win-64")
    scenes = f"Z:{dotnets.install(workspace, 8).folder}/Scenes.dll"
    command = home / "dotnet/dotnet.exe", scenes, "Portable.Run", "4"
    result = attune.collect(*command, options=WINDOWS)
    assert result.summary["runtimes"] == ".NET 8"
    stacks = assert_split(result, "Scenes.Portable.Thrice", "Scenes.Portable.Once")
    assert stacks.through("Scenes.Portable.Run", "Scenes.Portable.Thrice", "Scenes.Work.Compute")
    assert any("SortedSet" in name for stack in stacks for name in stack)
    lines = result.times("source_line", "--filter", "function=Scenes.Work.Compute")
    assert max(lines, key=lines.get) == line_of("dotnet/Work.cs", "the hot line")
    assert result.summary["gc_pause_count"] > 0

"""Bad input gets one message with a remedy, and costs nothing that was collected."""

import os
import shlex

import pytest

from support.attune import Result
from support.capture import CODE, EVENT, FRAME, HEADER, JIT, OBJECT, Capture, encode_record


@pytest.mark.parametrize(
    "program, contents, mode, status, remedy",
    [
        ("no-such-program", None, None, 127, "check the spelling"),
        ("./no/such/program", None, None, 127, "check the spelling"),
        ("", None, None, 127, "check the spelling"),
        ("mine", b"#!/bin/sh\n", 0o755, 127, "write ./mine"),
        ("./mine", b"#!/bin/sh\n", 0o644, 126, "chmod +x"),
        ("./mine", b"#!/bin/sh\r\n", 0o755, 126, "Windows line ending"),
        ("./mine", b"\x7fELF\x02\x01\x01\0 and no more\n", 0o755, 126, "another machine"),
        ("/tmp", None, None, 126, "Is a directory"),
    ],
)
def test_program_that_cannot_run(attune, folder, program, contents, mode, status, remedy):
    if contents:
        (folder / program).write_bytes(contents)
        (folder / program).chmod(mode)
    assert remedy in attune.refusal("collect", "hotspots", "--", program, status=status)
    assert os.listdir(folder) == (["mine"] if contents else [])


def test_script_without_an_interpreter_line_runs_as_in_a_shell(attune, folder):
    (folder / "script").write_text('echo "ran with $1"\n')
    (folder / "script").chmod(0o755)
    assert attune.collect("./script", "this").program_output == "ran with this\n"


@pytest.mark.parametrize(
    "target, cause",
    [("taken", "is not empty"), ("taken/notes", "File exists"), ("/proc/x", "cannot create")],
)
def test_result_folder_that_cannot_be_used(attune, folder, target, cause):
    (folder / "taken").mkdir()
    (folder / "taken/notes").write_text("mine")
    assert cause in attune.refusal("collect", "hotspots", "-r", target, "echo", "ran", status=125)
    assert [file.read_text() for file in (folder / "taken").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "command, status, told",
    [
        ("", 2, "collect, report, gui"),
        ("profile", 2, "unknown verb 'profile'"),
        ("collect", 125, "one of: hotspots"),
        ("collect ls", 125, "unknown analysis 'ls'"),
        ("collect hotspots", 125, "no program was named"),
        ("collect hotspots --fast true", 125, "unknown option '--fast'"),
        ("collect hotspots --interval", 125, "--interval needs a value"),
        ("collect hotspots --interval 0 true", 125, "from 0.01 to 1000"),
        ("collect hotspots --interval 1,5 true", 125, "'1,5' is not a value for --interval"),
        ("collect hotspots -d nan true", 125, "'nan' is not a value for --duration"),
        ("collect hotspots --engine magic true", 125, "--engine auto|"),
        ("collect hotspots --search-dir nowhere true", 125, "cannot search 'nowhere'"),
        ("collect hotspots --target-pid 1x", 125, "'1x' is not a pid"),
        ("collect hotspots --target-pid 0", 125, "'0' is not a pid"),
        ("collect hotspots --target-pid 5 true", 125, "more than one target"),
        ("collect hotspots --system --target-process x", 125, "more than one target"),
        ("collect hotspots --cgroup x true", 125, "--system --cgroup PATH"),
        ("collect hotspots --stack-limit 100 true", 125, "to 64"),
        ("collect hotspots --ring-buffer 0 true", 125, "not a value for --ring-buffer"),
        ("control", 2, "one of: pause, resume"),
        ("control pause", 1, "no collection is running into 'result1'"),
        ("report", 2, "one of: summary, hotspots"),
        ("report hotspots result1", 2, "a result is named with -r"),
        ("report hotspots --format xml", 2, "text|csv|json"),
        ("report hotspots --group-by function,colour", 2, "unknown key 'colour'"),
        ("report hotspots --group-by task", 1, "no values for the key 'task'"),
        ("report hotspots --filter module", 2, "KEY=VALUE"),
        ("report hotspots --filter source_line=abc", 2, "FILE:NUMBER"),
        ("report hotspots --sort speed", 2, "cpu_time_total"),
        ("report hotspots --limit -1", 2, "whole number"),
        ("report hotspots --time-filter 2:1", 2, "END after BEGIN"),
        ("report hotspots --fold-recursion=yes", 2, "takes no value"),
        ("report hotspots --depth 2", 2, "not a tree"),
        ("report source --group-by thread", 2, "cannot be grouped"),
        ("report top-down --focus pars", 1, "similar names: parse"),
        ("report source", 1, "no source lines are known for 'parse'"),
        ("report assembly", 1, "holds no code for 'parse'"),
        ("report hotspots -r nowhere", 1, "cannot open the result 'nowhere'"),
        ("report hotspots -r .", 1, "has no result.db"),
        ("report hotspots -o no/folder", 1, "cannot write 'no/folder'"),
        ("report hotspots -o /dev/full", 1, "No space left"),
        ("report hotspots -o result1/result.db", 1, "would be overwritten"),
        ("export svg", 2, "one of: folded"),
        ("export folded --metric joy", 2, "it has cpu_time"),
    ],
)
def test_misuse(replay, command, status, told):
    result = replay(Capture().run("main parse", 5))
    assert told in result.attune.refusal(*shlex.split(command), status=status)
    assert os.listdir(result.attune.folder) == ["result1"]
    assert result.summary["samples"] == 5


def test_no_result_yet(attune):
    assert "attune collect hotspots" in attune.refusal("report", "summary", status=1)


def test_failed_report_leaves_its_output_file_alone(replay, folder):
    (folder / "old.csv").write_text("old")
    attune = replay(Capture().run("main", 1)).attune
    attune.refusal("report", "hotspots", "--sort", "speed", "-o", folder / "old.csv", status=2)
    assert (folder / "old.csv").read_text() == "old"


def test_full_standard_output(replay):
    attune = replay(Capture().run("main", 1)).attune
    with open("/dev/full", "w") as full:
        assert "No space left" in attune.refusal("export", "folded", status=1, stdout=full)


def test_disk_that_fills_up_during_the_run(root_attune, programs, folder):
    # In a mount namespace of its own. The program fills the disk once a report shows samples.
    program = """
        until "$1" export folded -r disk/result | grep -q two_lines; do "$2" 200 0 0; done
        cat /dev/zero >disk/filler
        "$2" 400 0 0 && echo unharmed
    """
    script = """
        mkdir disk && mount -t tmpfs -o size=8m none disk || exit
        "$3" collect hotspots -r disk/result sh -c "exec 2>/dev/null; $2" sh "$3" "$1"
        echo "status $?"
        cp -r disk/result kept
    """
    in_namespace = ["unshare", "--mount", "sh", "-c", script, "sh", programs.build("split.c")]
    done = root_attune.under(*in_namespace, program).run()
    assert done.stdout.endswith("unharmed\nstatus 125\n")
    message, remedy = done.stderr.splitlines()
    assert "No space left on device" in message and "another disk" in remedy
    kept = Result(root_attune, folder / "kept")
    assert kept.stacks().through("main", "two_lines").total() > 0
    assert "cut off" in kept.text("summary")


def test_disk_that_is_full_from_the_start(attune, folder):
    limited = attune.under("prlimit", "--fsize=2048")
    assert "make room" in limited.refusal("collect", "hotspots", "echo", "ran", status=125)
    assert not os.listdir(folder)


@pytest.mark.parametrize(
    "tail, told",
    [
        (b"", "ended without warning"),
        (encode_record(EVENT, 1, 0, 1, 1, 99), "makes no sense"),
        (encode_record(FRAME, 99, 0), "makes no sense"),
        (encode_record(CODE, 1, 0, b"\xc3"), "makes no sense"),
        *(
            (
                encode_record(OBJECT, 2, JIT, "app.jar", "f") + encode_record(FRAME, 2, 0, lines),
                "makes no sense",
            )
            for lines in (b"", b"\x01\x07", b"\x02", b"\x00\x00")
        ),
        (b"\x09" + b"\xff" * 30, "impossible size"),
    ],
)
def test_broken_capture_keeps_what_came_before(replayer, folder, tail, told):
    attune = replayer.playing(bytes(Capture().run("main work", 7).stream) + tail, folder)
    assert told in attune.refusal("collect", "hotspots", "app", status=125)
    assert Result(attune, "r000hs").stacks() == {("main", "work"): 7000}


def test_collector_of_another_release(replayer, folder):
    attune = replayer.playing(HEADER[:-1] + b"\x63", folder)
    assert "same release" in attune.refusal("collect", "hotspots", "app", status=125)

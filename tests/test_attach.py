"""Attaching covers a process and what it starts, and leaves it as it was."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.attune import UNSEEN, Result, is_truncated
from support.bounds import assert_share
from support.processes import AS_PLAIN_USER, children_of, collecting, is_alive, wait_until
from support.programs import SOURCES, run_tool

TRACES = ("TracerPid", "SigPnd", "ShdPnd", "SigBlk", "SigIgn", "Cpus_allowed:")


def assert_has_one_round(result):
    """Of the scene "serves"."""
    stacks, samples = result.stacks(), result.summary["samples"]
    for chain in (("main", "serves", "spin"), ("work", "spin"), ("main", "brief", "spin")):
        assert_share(stacks.share_through(*chain), 1 / 3, samples)
    assert stacks.share(is_truncated) < 0.03
    assert result.summary["cpu_time"] == pytest.approx(0.3, rel=0.2)


def test_old_and_new_threads_and_new_children(each_engine, attune, server, own_processes, programs):
    server.serve()
    before = server.status(*TRACES)
    own_processes(programs.build("split.c"), "4000", "0", "0")
    with collecting(attune, "--target-pid", server.pid) as run:
        server.serve()
        run.process.send_signal(signal.SIGINT)
        assert run.process.wait() == 0
        assert f"process {server.pid}" in run.process.stderr.read()
    assert_has_one_round(run.result)
    assert run.result.summary["command"].endswith("lives serves")
    assert server.status(*TRACES) == before
    server.serve()


def test_plain_user_attaches_by_name(
    each_plain_engine, plain_attune, own_processes, programs, folder
):
    name = f"a-name-longer-than-the-kernels-{folder.name}"
    program = shutil.copy(programs.build("lives.c"), folder / name)
    server = own_processes(*AS_PLAIN_USER, program, "serves").wait_until_ready()
    with collecting(plain_attune, "--target-process", name, "--interval", "2") as run:
        server.serve()
        assert_has_one_round(run.stop())
    assert server.poll() is None


@pytest.mark.safety
def test_sleeping_thread_is_never_woken(each_engine, attune, own_processes, programs):
    sleeper = own_processes(programs.build("sensitive.c"), "sleeps_until_input").wait_until_ready()
    wait_until(lambda: sleeper.status("State") == {"State:\tS (sleeping)"})
    before = sleeper.status("voluntary", "nonvoluntary")
    result = attune.collect(options=["--target-pid", str(sleeper.pid), "--duration", "0.2"])
    assert sleeper.status("voluntary", "nonvoluntary") == before
    assert (result.summary["samples"], result.summary["end_reason"]) == (0, "duration")
    assert sleeper.communicate("\n")[0] == ""


@pytest.mark.safety
def test_stopped_process_stays_stopped(each_engine, attune, server):
    server.send_signal(signal.SIGSTOP)
    wait_until(lambda: server.status("State") == {"State:\tT (stopped)"})
    attune.collect(options=["--target-pid", str(server.pid), "--duration", "0.1"])
    wait_until(lambda: server.status("State") == {"State:\tT (stopped)"})
    server.send_signal(signal.SIGCONT)
    server.serve()


@pytest.mark.parametrize("denied", ["nothing", "pidfd_open"])
def test_ends_with_a_target_whose_main_thread_has_gone(
    each_engine, attune, own_processes, programs, denied
):
    target = own_processes(programs.build("lives.c"), "main_exits_first", "on request")
    target.wait_until_ready()
    wait_until(lambda: "State:\tZ (zombie)" in target.status("State"))
    with collecting(
        attune.under(programs.build("deny.c"), denied), "--target-pid", target.pid
    ) as run:
        target.communicate("\n")
        assert (target.returncode, run.process.wait()) == (0, 0)
    assert run.result.summary["end_reason"] == "exit"
    assert run.result.stacks().share_through("start_thread", "work_on_request") > 0.9


def test_threads_that_start_during_the_attach_count_once(
    each_engine, attune, own_processes, programs
):
    target = own_processes(programs.build("lives.c"), "swells").wait_until_ready()
    with collecting(attune, "--target-pid", target.pid, "--interval", "0.25") as run:
        before, after = map(float, target.communicate("\n")[0].split())
        assert run.process.wait() == 0
    summary = run.result.summary
    lost = summary["lost_samples"] * summary["interval"]
    stacks = run.result.stacks()
    # Among so many threads, ptrace does not catch each one running.
    working = stacks.through("work_when_let_in") | stacks.through(UNSEEN)
    # The rest is the threads' exits, which a timer on each makes dearer.
    assert 0.65 < (sum(working.values()) / 1e6 + lost) / (after - before) < 1.15


@pytest.mark.parametrize("user, engine", [("root_attune", "bpf"), ("plain_attune", "ptrace")])
def test_crowd_of_threads_with_few_descriptors(request, own_processes, programs, user, engine):
    attune = request.getfixturevalue(user).under("prlimit", "--nofile=256")
    wrapper = AS_PLAIN_USER if user == "plain_attune" else []
    target = own_processes(*wrapper, programs.build("lives.c"), "crowd").wait_until_ready()
    with collecting(attune, "--target-pid", target.pid) as run:
        target.serve()
        result = run.stop()
    assert result.summary["engine"] == engine
    stacks = result.stacks()
    seen = stacks.through("work", "spin").total()
    assert 200_000 < seen < 460_000 and seen + stacks.through(UNSEEN).total() > 340_000
    assert result.times("thread").get("idle", 0) < 0.005


def test_files_that_are_replaced_after_the_start(
    each_engine, root_attune, own_processes, programs, folder
):
    flags = ("-O2", "-shared", "-fPIC")
    host = shutil.copy(programs.build("plugin_host.c"), folder / "host")
    library = shutil.copy(programs.build("plugin.c", *flags, "-DWORK=old_work"), folder / "lib.so")
    target = own_processes(host, library, "100000")
    wait_until(lambda: str(library) in open(f"/proc/{target.pid}/maps").read())
    for path in (host, library):
        os.unlink(path)
        shutil.copy(programs.build("plugin.c", *flags, "-DWORK=new_work"), path)
    result = root_attune.collect(options=["--target-pid", str(target.pid), "-d", "0.2"])
    assert result.stacks().share_through("main", "run", "old_work") > 0.9


def test_process_in_a_container(each_engine, root_attune, own_processes, programs, folder):
    """Outside, other files have the paths of its program, debug file and source."""
    for side, rename in (("app", "s/spin(/outer_spin(/"), ("inside", "")):
        (folder / side).mkdir()
        (folder / side / "lives.c").write_text(run_tool("sed", rename, SOURCES / "lives.c"))
        paths = f"-fdebug-prefix-map={folder / side}={folder / 'app'}"
        for command in (
            ["gcc", "-O2", "-g", paths, "-I", SOURCES, "-o", "lives", "lives.c"],
            ["objcopy", "--only-keep-debug", "lives", "lives.debug"],
            ["strip", "lives"],
        ):
            run_tool(*command, cwd=folder / side)
    enter = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c"]
    script = 'mount --bind inside app && exec "$PWD/app/lives" serves'
    container = own_processes(*enter, script, cwd=folder).wait_until_ready()
    (pid,) = children_of(container.pid)
    with collecting(root_attune, "--target-pid", pid) as run:
        container.serve()
        result = run.stop()
    assert_has_one_round(result)
    assert pid in [row["pid"] for row in result.rows("--group-by", "process")]
    assert "void spin(" in result.text("source")


def held_bpf_programs(pid):
    infos = ""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        # The collector opens and closes files of /proc all the time.
        with contextlib.suppress(FileNotFoundError):
            infos += path.read_text()
    return {line.split()[1] for line in infos.splitlines() if line.startswith("prog_id")}


def is_loaded(program_id):
    show = ["/usr/sbin/bpftool", "prog", "show", "id", program_id]
    return subprocess.run(show, capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize("victim", ["attune", "collector"])
@pytest.mark.safety
def test_kill_9_leaves_the_target_and_nothing_else(
    each_engine, attune, own_processes, programs, victim
):
    target = own_processes(programs.build("sensitive.c"), "signals_itself").wait_until_ready()
    with collecting(attune, "--target-pid", target.pid) as run:
        run.wait_for_samples()
        loaded = held_bpf_programs(run.collector)
        assert len(loaded) == (3 if each_engine == "bpf" else 0) and all(map(is_loaded, loaded))
        elapsed = float(run.control("status").split()[1])
        os.kill(run.process.pid if victim == "attune" else run.collector, signal.SIGKILL)
        run.process.wait()
        wait_until(lambda: not is_alive(run.collector) and not any(map(is_loaded, loaded)))
    wait_until(lambda: target.status("TracerPid") == {"TracerPid:\t0"})
    assert (target.communicate("")[0], target.returncode) == ("", 0)
    assert run.result.summary["elapsed_time"] > elapsed - 2
    assert run.result.stacks().share_through("main", "signals_itself") > 0.8


def test_result_is_private_and_holds_nothing_of_the_targets_memory(each_engine, attune, folder):
    secret = "hunter" + "2" * 30
    attune.environment["SECRET"] = secret
    result = attune.collect("sh", "-c", 'while [ "${#a}" -lt 99999 ]; do a=$a$SECRET; done')
    file = result.path / "result.db"
    assert result.summary["samples"] > 0 and secret.encode() not in file.read_bytes()
    assert [path.stat().st_mode & 0o777 for path in (result.path, file)] == [0o700, 0o600]


def test_target_that_swaps_the_result_folder_gets_nothing_written(attune, programs, folder):
    (folder / "elsewhere").mkdir()
    before = (folder / "elsewhere").stat().st_mtime_ns
    script = 'mv result1 moved; ln -s elsewhere result1; exec "$0" 1200 0 0'
    attune.collect("sh", "-c", script, programs.build("split.c"), options=["--quiet"])
    assert (folder / "elsewhere").stat().st_mtime_ns == before
    assert Result(attune, folder / "moved").summary["end_reason"] == "exit"


def test_pid_that_is_gone(attune, own_processes, folder):
    ended = own_processes("true")
    wait_until(lambda: not is_alive(ended.pid))
    for _ in ("as a zombie", "when it is collected"):
        told = attune.refusal("collect", "hotspots", "--target-pid", str(ended.pid), status=125)
        assert f"no running process {ended.pid}" in told
        ended.wait()
    assert not os.listdir(folder)


def test_pid_that_is_not_ours(root_attune, plain_attune, server):
    told = plain_attune.refusal("collect", "hotspots", "--target-pid", str(server.pid), status=125)
    assert "belongs to user 0" in told and "sudo" in told


def test_name_of_no_process_or_of_several(attune, own_processes, folder):
    twin = shutil.copy("/bin/sleep", folder / folder.name)
    command = ["collect", "hotspots", "--target-process", folder.name]
    assert "no process is named" in attune.refusal(*command, status=125)
    pids = [own_processes(twin, seconds).pid for seconds in ("100", "200")]
    told = attune.refusal(*command, status=125)
    assert f"{pids[0]} ({twin} 100), {pids[1]} ({twin} 200)" in told and "--target-pid" in told


def test_process_that_is_traced_already(attune, server):
    attune.engine = "ptrace"
    with collecting(attune, "--target-pid", server.pid):
        words = [*attune.new_collection()[1], "--target-pid", str(server.pid)]
        assert "already traced" in attune.refusal(*words, status=125)

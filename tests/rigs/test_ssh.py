"""--target ssh: through OpenSSH's client and server, and adb's dialogue with Android's tools."""

import os
import signal
from pathlib import Path

import pytest

from support.attune import Result
from support.bounds import assert_share
from support.processes import children_of, is_alive, killing_at_the_end, wait_until
from support.programs import run_tool
from support.remote import FarMachine

TARGET = ("--target", "ssh:box")


@pytest.fixture
def attune(attune, folder):
    """The client starts the server on a pipe, so nothing listens."""
    for key in ("host", "user"):
        run_tool("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    Path("/run/sshd").mkdir(exist_ok=True)
    (folder / "sshd_config").write_text(
        f"""HostKey {folder}/host
        AuthorizedKeysFile {folder}/user.pub
        StrictModes no
        UsePAM no
        SetEnv XDG_CACHE_HOME={folder}/there HOME={folder}"""
    )
    (folder / "known").write_text(f"box {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"""Host box
        ProxyCommand /usr/sbin/sshd -i -f {folder}/sshd_config -E {folder}/log
        IdentityFile {folder}/user
        IdentityAgent none
        UserKnownHostsFile {folder}/known
        RequestTTY force
        BatchMode yes"""
    )
    attune.environment |= {"ATTUNE_SSH": f"ssh -F {folder}/config", "XDG_CACHE_HOME": str(folder)}
    return attune


def test_launch_attach_and_doctor(root_attune, programs, own_processes, folder):
    split = programs.build("split.c")
    script = f'{split} 300 0 100 >/dev/null; printf "%s|" "$@"; exit 3'
    words = ["sh", "-c", script, "sh", "'\"$(x)\\", "\n~.\n"]
    result = root_attune.collect(*words, options=TARGET, status=3)
    assert result.program_output == "'\"$(x)\\|\n~.\n|"
    times = result.times()
    assert_share(times["two_lines"] / (times["two_lines"] + times["one_line"]), 0.75, 400)
    assert list(folder.glob("there/attune/*/attune-collect"))

    target = own_processes(split, "400000", "0", "0")
    root_attune.run("collect", "hotspots", *TARGET, f"--target-pid={target.pid}", "-d.2", "-r", "b")
    assert Result(root_attune, folder / "b").rows()[0]["function"] == "two_lines"
    assert "bpf" in root_attune.run("doctor", *TARGET).stdout


@pytest.mark.safety
def test_killed_client(root_attune, programs):
    path, words = root_attune.new_collection()
    script = f"echo $$ $PPID; exec {programs.build('split.c')} 400000 0 0"
    with root_attune.start(*words, *TARGET, "sh", "-c", script) as process:
        pids = list(map(int, process.stdout.readline().split()))
        with killing_at_the_end(pids[0]):
            wait_until(lambda: "two_lines" in Result(root_attune, path).times())
            (client,) = children_of(process.pid)
            while Path(f"/proc/{client}/comm").read_text() != "ssh\n":
                (client,) = children_of(client)
            os.kill(client, signal.SIGKILL)
            assert process.wait() == 125 and "link to ssh:box broke" in process.stderr.read()
            wait_until(lambda: not any(map(is_alive, pids)))
    assert Result(root_attune, path).times()["two_lines"] > 0


def test_shell_and_tools_of_android(root_attune, folder):
    tools = folder / "tools"
    tools.mkdir()
    for name in "chmod head id mkdir mv rm sha256sum uname".split():
        (tools / name).symlink_to(run_tool("which", "toybox").strip())
    far = FarMachine(root_attune, f"PATH={tools} exec /bin/mksh")
    result = root_attune.collect(far.build("split.c"), "50", "0", "0", options=["--target=adb"])
    assert "two_lines" in result.times()

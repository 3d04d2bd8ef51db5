"""Debian's own kernel under QEMU: the oldest that is tested, and one whose settings may change."""

import re
import shutil
import tarfile

import pytest

from support.attune import TIMEOUT_SECONDS, Attune, Result
from support.installation import BUILD
from support.kernel import NEEDED_BY_PYTHON, PYTHON, download_kernel, pack_initrd
from support.programs import run_tool


def pack_files(root, programs):
    for name in ("bin", "dev", "etc", "proc", "sys", "tmp"):
        (root / name).mkdir(parents=True)
    names = ("family", "split", "stacks", "teams", "waits")
    built = [programs.build(f"{name}.c", "-O2", "-static") for name in names]
    for program in (*built, BUILD / "attune", BUILD / "attune-collect", "/bin/busybox"):
        shutil.copy(program, root / "bin")
    libraries = re.findall(r"(/\S+) \(", run_tool("ldd", BUILD / "attune", PYTHON))
    for file in (*libraries, PYTHON, *NEEDED_BY_PYTHON):
        run_tool("install", "-D", file, f"{root}{file}")
    pack_initrd(root, "guest_init")


class Machine:
    def __init__(self, folder, programs):
        pack_files(folder / "root", programs)
        self.folder, self.kernel = folder, download_kernel(folder, "amd64")
        self.output, self.readers = folder / "output", set()

    def boot(self):
        qemu = "qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 1024 -nic none -display none"
        files = "-initrd initrd -monitor none -serial file:console -serial file:output.tgz"
        boot = ["-no-reboot", "-kernel", self.kernel, "-append", "console=ttyS0 quiet panic=-1"]
        limit = ["timeout", str(5 * TIMEOUT_SECONDS)]
        run_tool(*limit, *qemu.split(), *files.split(), *boot, cwd=self.folder)
        print((self.folder / "console").read_text(errors="replace"))
        shutil.rmtree(self.output, ignore_errors=True)
        with tarfile.open(self.folder / "output.tgz") as archive:
            archive.extractall(self.output)
        self.readers.clear()


@pytest.fixture(scope="module")
def machine(workspace, programs):
    machine = Machine(workspace / "guest", programs)
    machine.boot()
    return machine


@pytest.fixture
def guest(machine, request):
    """What guest_init has left in its folder. A test that is repeated needs a new measurement."""
    if request.node.name in machine.readers:
        machine.boot()
    machine.readers.add(request.node.name)
    return machine.output


def result_of(guest, name):
    return Result(Attune([BUILD / "attune"], guest), guest / name)


@pytest.mark.parametrize("name, caller", [("deep", "recursion"), ("alternate", "raise")])
def test_bpf_gives_whole_stacks(guest, name, caller):
    result = result_of(guest, name)
    assert result.summary["engine"] == "bpf" and result.summary["kernel_release"].startswith("6.1.")
    spinning = result.stacks().through("spin")
    assert spinning.share(lambda stack: stack[0] == "_start" and caller in stack) == 1


@pytest.mark.parametrize("analysis", ["hotspots", "threading"])
def test_bpf_reads_pythons_frames(guest, analysis):
    result = result_of(guest, f"python-{analysis}")
    assert result.summary["engine"] == "bpf"
    assert result.stacks().share_through("<module>", "work") > 0.5
    if analysis == "threading":
        assert result.stacks("--metric", "wait_time").through("<module>", "rest").total() > 290_000


@pytest.mark.parametrize("name, engine", [("family", "bpf"), ("stock", "ptrace")])
def test_root_and_a_plain_user_with_debians_settings(guest, name, engine):
    result = result_of(guest, name)
    assert result.summary["engine"] == engine
    assert ("perf_event_paranoid is 3" in result.text("summary")) == (engine == "ptrace")
    times = result.times()
    assert 0 < times["in_main_thread"] < times["in_forked_child"] and times["after_exec"] > 0.1


@pytest.mark.parametrize("engine", ["bpf", "perf"])
def test_system_in_the_first_namespace(guest, engine):
    result = result_of(guest, f"system-{engine}")
    assert result.stacks().through("main", "two_lines").total() > 500_000
    assert result.summary["refused_processes"] == 0


@pytest.mark.parametrize("engine", ["bpf", "perf", "ptrace"])
def test_waits_have_their_objects(guest, engine):
    result = result_of(guest, f"waits-{engine}")
    waits = result.amounts("wait_time", "sync_object")
    for name in ("the_mutex", "the_semaphore", "local.socket", "/tmp/locked"):
        assert waits[name] > 0.04, name
    blamed = result.stacks("--metric", "caused_wait_time", "--filter", "sync_object=the_mutex")
    # The other engines look for the holder, and under emulation they are too slow for that.
    assert engine != "bpf" or blamed.through("end_on_mutex")


def test_plain_user_finds_a_deadlock_with_debians_settings(guest):
    result = result_of(guest, "stock-deadlock")
    assert result.summary["engine"] == "ptrace" and result.findings("Deadlock")


def test_yama_is_named_with_its_remedy(guest):
    for name in ("doctor.txt", "yama.txt"):
        text = (guest / name).read_text()
        assert "yama.ptrace_scope is 1" in text and "let attune launch the program" in text
    assert re.search(r"ptrace +yes +no", (guest / "doctor.txt").read_text())


@pytest.mark.parametrize("engine", ["bpf", "perf"])
def test_throttled_time_is_made_up_for(guest, engine):
    result = result_of(guest, f"throttled-{engine}")
    summary, used = result.summary, float((guest / f"used-{engine}.txt").read_text())
    assert summary["throttled_samples"] > summary["samples"] / 3
    assert sum(result.times("process", "--filter", "process=split").values()) == pytest.approx(
        used, rel=0.25
    )
    assert "throttled sampling" in result.text("hotspots")

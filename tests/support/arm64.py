"""An ARM64 machine under QEMU. Its counters are exact: each instruction takes CPI cycles."""

import base64
import io
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from support.attune import TIMEOUT_SECONDS, Attune, Result
from support.installation import BUILD, CHECKOUT
from support.java import SCENES, compile_with_jni
from support.kernel import NEEDED_BY_PYTHON, PYTHON, download_kernel, pack_initrd
from support.programs import SOURCES, run_tool

CROSS_BUILD = Path(f"{BUILD}-arm64")
COMPILER = "aarch64-linux-gnu-gcc"
SHIFT = 2
CPI = 1 << SHIFT
# All that QEMU has, pointer authentication too, under the name of a Neoverse N1.
CPU = "max,pauth-impdef=on,sve=off,sme=off,lpa2=off,midr=0x414fd0c1"
JAVA_HOME = Path("/usr/lib/jvm/java-17-openjdk-arm64")
SECURITY_SETTINGS = "conf/security/java.security"


def find_library(name, sources):
    folders = [source / usr / "lib/aarch64-linux-gnu" for source in sources for usr in (".", "usr")]
    return next(folder / name for folder in folders if (folder / name).exists())


def copy_with_libraries(file, destination, sources, root):
    run_tool("install", "-D", file, f"{root}{destination}")
    for name in re.findall(r"NEEDED +(\S+)", run_tool("aarch64-linux-gnu-objdump", "-p", file)):
        if not (root / "lib" / name).exists():
            copy_with_libraries(find_library(name, sources), f"/lib/{name}", sources, root)


def pack_java(system, root, scenes):
    run_tool(CHECKOUT / "scripts/arm64-packages", system, "openjdk-17-jre-headless")
    native = ["bin/java", "lib/server/libjvm.so"]
    native += [f"lib/lib{name}.so" for name in ("jli", "java", "jimage", "nio", "net")]
    native += ["lib/libmanagement.so", "lib/libmanagement_ext.so", "lib/libzip.so"]
    for name in [
        *native,
        "lib/modules",
        "lib/jvm.cfg",
        "lib/server/classes.jsa",
        SECURITY_SETTINGS,
    ]:
        run_tool("install", "-D", f"{system}{JAVA_HOME}/{name}", f"{root}{JAVA_HOME}/{name}")
    for name in ("libstdc++.so.6", "libz.so.1"):
        copy_with_libraries(find_library(name, [system]), f"/lib/{name}", [system], root)
    shutil.copytree(scenes.parent, f"{root}{scenes.parent}")
    library = f"{root}{scenes.parent}/libsplit.so"
    compile_with_jni(SCENES / "split_jni.c", library, "-shared", "-fPIC", compiler=COMPILER)


def pack_files(folder, programs, java_scenes):
    root, system = folder / "root", folder / "system"
    for name in ("bin", "dev", "etc", "lib", "proc", "sys", "tmp"):
        (root / name).mkdir(parents=True)
    run_tool(CHECKOUT / "scripts/arm64-packages", system, "busybox-static", "python3.11-minimal")
    ours = ("attune", "attune-collect", "libattune-agent.so", "libattune-heap.so")
    files = {f"/bin/{name}": CROSS_BUILD / name for name in ours}
    files |= {name: f"{system}{name}" for name in ("/bin/busybox", PYTHON)}
    files |= {f"/bin/{name}": program for name, program in programs.items()}
    for destination, file in files.items():
        copy_with_libraries(file, destination, (CROSS_BUILD / "root", system), root)
    for path in NEEDED_BY_PYTHON:
        run_tool("install", "-D", f"{system}{path}", f"{root}{path}")
    if java_scenes:
        pack_java(folder / "java", root, java_scenes)
    run_tool("aarch64-linux-gnu-strip", "-g", root / "bin/attune", root / "bin/attune-collect")
    shutil.copytree(SOURCES, f"{root}{SOURCES}")
    pack_initrd(root, "arm64_init")


class Guest:
    def __init__(self, machine, folder):
        self._machine, self._folder = machine, folder
        self._read_answer()

    def _read_answer(self):
        watchdog = threading.Timer(3 * TIMEOUT_SECONDS, self._machine.kill)
        watchdog.start()
        lines = []
        while (line := self._machine.stdout.readline()) and not line.startswith(b"@ready"):
            lines.append(line)
        watchdog.cancel()
        assert line, b"".join(lines[-40:]).decode(errors="replace")
        return b"".join(lines)

    def run(self, *command, status=0, user="root"):
        """Gives a copy of the folder that it ran in, with `output` and `errors`."""
        line = shlex.join(["su", user, "-c", f"exec {shlex.join(map(str, command))}"])
        self._machine.stdin.write(f"{line}\n".encode())
        self._machine.stdin.flush()
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(self._read_answer()))) as archive:
            archive.extractall(folder)
        assert int((folder / "status").read_text()) == status, (folder / "errors").read_text()
        return folder

    def collect(self, analysis, *words, **options):
        """The result is read by this machine's own attune."""
        folder = self.run("attune", "collect", analysis, "-r", "result", *words, **options)
        texts = [(folder / name).read_text() for name in ("output", "errors")]
        return Result(Attune([BUILD / "attune"], folder), folder / "result", *texts)


@contextmanager
def booted(folder, programs, java_scenes=None):
    """`programs` are put in /bin, by name."""
    pack_files(folder, programs, java_scenes)
    qemu = f"qemu-system-aarch64 -M virt -cpu {CPU} -icount shift={SHIFT} -m 1024 -nic none"
    streams = "-display none -monitor none -serial stdio -no-reboot -initrd initrd"
    settings = "console=ttyAMA0 quiet panic=-1 cryptomgr.notests"
    boot = ["-kernel", download_kernel(folder, "arm64"), "-append", settings]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*qemu.split(), *streams.split(), *boot], cwd=folder, **pipes) as machine:
        try:
            yield Guest(machine, folder)
        finally:
            machine.kill()

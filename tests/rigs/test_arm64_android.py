"""--target adb, from this machine to an ARM64 guest. That runs Debian's kernel, and no Android."""

import hashlib
import shutil
import sys

from support.arm64 import COMPILER, CROSS_BUILD
from support.attune import Attune, Result
from support.installation import BUILD, CHECKOUT
from support.kernel import download_kernel, pack_initrd
from support.programs import run_tool
from support.remote import build_app

ADB = """
import subprocess, sys, threading
assert sys.argv[2:] == ["-s", "guest", "shell", "-T", "sh"]
qemu = "qemu-system-aarch64 -M virt -cpu cortex-a57 -m 512 -nic none -display none -monitor none"
boot = ["-serial", "stdio", "-initrd", "initrd", "-kernel", sys.argv[1], "-append"]
settings = "console=ttyAMA0 quiet cryptomgr.notests"
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
guest = subprocess.Popen([*qemu.split(), *boot, settings], **pipes)

def copy(source, sink):
    while data := source.read(65536):
        sink.write(data)
        sink.flush()

while b"@ready" not in (guest.stdout.readline() or sys.exit("it did not boot")):
    pass
threading.Thread(target=copy, args=(guest.stdout, open(1, "wb")), daemon=True).start()
copy(open(0, "rb", 0), guest.stdin)
guest.kill()
"""


def test_app_on_an_arm64_guest(folder):
    root, app = folder / "root", folder / "root/data/app"
    for name in ("data/app", "dev", "proc", "sys"):
        (root / name).mkdir(parents=True)
    (app / "offset").write_text(build_app(app, COMPILER)[1])
    (app / "app_process").rename(app / "com.example.game")
    run_tool(CHECKOUT / "scripts/arm64-packages", folder / "system", "busybox-static")
    run_tool("install", "-D", folder / "system/bin/busybox", root / "bin/busybox")
    # Megabytes take half a minute on a serial line, or stall, so the guest has the collector.
    collector = CROSS_BUILD / "attune-collect"
    version = hashlib.sha256(collector.read_bytes()).hexdigest()[:16]
    run_tool("install", "-D", collector, root / f"data/local/tmp/attune-0/{version}/attune-collect")
    pack_initrd(root, "adb_init")
    (folder / "adb.py").write_text(ADB)
    (folder / "aarch64").symlink_to(CROSS_BUILD)
    attune = Attune([shutil.copy(BUILD / "attune", folder)], folder)
    adb = f"{sys.executable} adb.py {download_kernel(folder, 'arm64')}"
    attune.environment |= {"ATTUNE_ADB": adb, "XDG_CACHE_HOME": str(folder)}
    target = ["--target", "adb:guest", "--target-process", "com.example.game"]
    attune.run("collect", "hotspots", *target, "-d", "1", "--interval", "4", "-r", "result")
    result = Result(attune, folder / "result")
    assert result.summary["architecture"] == "aarch64"
    assert result.stacks().share_through("main", "library_entry", "in_the_apk") > 0.9
    assert " mul " in result.text("assembly", "--function", "in_the_apk")

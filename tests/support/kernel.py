"""Debian's kernels, and the files that guests boot from."""

import re
import shutil

from support.installation import CHECKOUT
from support.programs import run_tool

PYTHON = "/usr/bin/python3.11"
NEEDED_BY_PYTHON = [
    f"/usr/lib/python3.11/{name}.py"
    for name in ("os", "encodings/__init__", "encodings/aliases", "encodings/utf_8")
]


def pack_initrd(root, init):
    """Writes `initrd` beside that folder. `init` is a script of tests/rigs."""
    shutil.copy(CHECKOUT / "tests/rigs" / init, root / "init")
    run_tool("sh", "-c", "find . | cpio -o -H newc -R 0:0 --quiet >../initrd", cwd=root)


def download_kernel(folder, architecture):
    """With package lists of its own, and without installing it."""
    for name in ("lists/partial", "cache/archives/partial"):
        (folder / name).mkdir(parents=True)
    apt = [f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}/cache"]
    apt += [f"-oAPT::Architecture={architecture}", f"-oAPT::Architectures={architecture}"]
    run_tool("apt-get", *apt, "update")
    depends = run_tool("apt-cache", *apt, "depends", f"linux-image-cloud-{architecture}")
    run_tool("apt-get", *apt, "download", re.search(r"Depends: (\S+)", depends)[1], cwd=folder)
    run_tool("sh", "-c", "dpkg-deb --fsys-tarfile *.deb | tar -x ./boot", cwd=folder)
    return next(folder.glob("boot/vmlinuz-*"))

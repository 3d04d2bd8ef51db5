"""Stand-ins for the clients that reach another machine."""

import shlex
import struct
import zipfile
from pathlib import Path

from support.programs import SOURCES, compile_program

PAGE = 16384
APK_LIBRARY = "lib/arm64-v8a/libgame.so"


def write_script(path: Path, text: str) -> Path:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class FarMachine:
    """A shell that sees `disk` at `home`, which is empty for everyone else. It needs root."""

    def __init__(self, attune, shell="exec sh"):
        self.attune = attune
        self.disk, self.home = attune.folder / "disk", attune.folder / "far"
        self.arguments = attune.folder / "arguments"
        for folder in (self.disk, self.home):
            folder.mkdir()
        self.answer_with(shell)
        attune.environment |= {"XDG_CACHE_HOME": str(attune.folder / "cache")}

    def answer_with(self, shell):
        inside = f"""mount --bind {self.disk} {self.home}; cd {self.home}
            unset XDG_CACHE_HOME; export HOME={self.home} TMPDIR={self.home}
            echo Welcome; {shell}"""
        client = write_script(
            self.attune.folder / "client",
            f'echo "$@" >{self.arguments}; exec unshare --mount sh -c {shlex.quote(inside)}',
        )
        self.attune.environment |= {"ATTUNE_SSH": str(client), "ATTUNE_ADB": str(client)}

    def build(self, source, *flags):
        """With its source text there, and nothing of it here."""
        for name in (source, "spin.h"):
            (self.disk / name).write_text((SOURCES / name).read_text())
        flags = ("-O2", "-g", f"-ffile-prefix-map={SOURCES}={self.home}", *flags)
        return self.home / compile_program(source, self.disk / Path(source).stem, *flags).name


def make_apk(path: Path, library: Path) -> int:
    """Aligns the library as zipalign does, and returns its offset."""
    with zipfile.ZipFile(path, "w") as apk:
        apk.writestr("classes.dex", bytes(range(256)) * 99, zipfile.ZIP_DEFLATED)
        apk.writestr("resources.arsc", bytes(5000))
        entry = zipfile.ZipInfo(APK_LIBRARY)
        start = apk.fp.tell() + 30 + len(APK_LIBRARY) + 4
        entry.extra = struct.pack("<HH", 0xD935, -start % PAGE) + bytes(-start % PAGE)
        apk.writestr(entry, library.read_bytes())
        entry.extra = b""
        apk.writestr("AndroidManifest.xml", bytes(1 << 16))
    return start + -start % PAGE


def build_app(folder: Path, compiler="gcc") -> list[str]:
    """The arguments of a program that spins in a library of its APK."""
    flags = ("-O2", "-g", "-DLIBRARY", "-shared", "-fPIC", "-nostdlib", "-Wl,-e,library_entry")
    library = compile_program("packaged.c", folder / "libgame.so", *flags, compiler=compiler)
    offset = make_apk(folder / "base.apk", library)
    library.unlink()
    compile_program("packaged.c", folder / "app_process", "-O2", "-static", compiler=compiler)
    return ["base.apk", str(offset)]

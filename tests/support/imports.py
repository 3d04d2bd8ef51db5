"""What the tests of importing and exporting share."""

import re
import struct

from support.attune import Result
from support.programs import run_tool


def imported(attune, file, *options, **streams):
    path, _ = attune.new_collection()
    done = attune.run("import", file, "-r", path, *options, **streams)
    return Result(attune, path, closing_summary=done.stderr)


def refused(attune, contents, *options, status=1):
    """The message, after which nothing may be left behind."""
    (attune.folder / "input").write_bytes(contents)
    message = attune.refusal("import", "input", "-r", "never", *options, status=status)
    assert not (attune.folder / "never").exists()
    return message


def from_bytes(attune, contents, *options):
    (attune.folder / "input").write_bytes(contents)
    return imported(attune, "input", *options)


def perf(attune, *words):
    """Its cache of binaries is the test's own, and attune looks there."""
    attune.environment["HOME"] = str(attune.folder)
    return run_tool("env", f"HOME={attune.folder}", "perf", *words, cwd=attune.folder)


def pprof_top(file, *options):
    """By function, its own and its total amount, as `go tool pprof` has them."""
    command = ["go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=0", *options, file]
    rows = re.findall(
        r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \(.*inline\))?$",
        run_tool("env", "-u", "GOROOT", *command),
        re.MULTILINE,
    )
    return {name: (int(own), int(total)) for own, total, name in rows}


class Recording:
    """A made-up, piped perf.data. Its samples have an id, a pc, ids, a time and a period."""

    FIELDS = 1 << 16 | 1 | 2 | 4 | 1 << 8
    USER = 2

    def __init__(self, *events):
        """Each is a type and a config, and has its index + 1 as its id."""
        self.stream = b"PERFILE2" + struct.pack("<Q", 16)
        for number, (kind, config) in enumerate(events, 1):
            attributes = struct.pack("<IIQQQQQ", kind, 128, config, 1, self.FIELDS, 0, 1 << 18)
            self.add(64, attributes.ljust(128, b"\0") + struct.pack("<Q", number))

    def add(self, kind, body, flags=0):
        self.stream += struct.pack("<IHH", kind, flags, len(body) + 8) + body

    def map(self, time, path, start=0x1000):
        name = path.encode().ljust(len(path) // 8 * 8 + 8, b"\0")
        fields = struct.pack("<IIQQQ", 7, 7, start, 0x1000, 0)
        self.add(1, fields + name + struct.pack("<IIQQ", 7, 7, time, 1), self.USER)

    def sample(self, time, period, event=1, pc=0x1010):
        self.add(9, struct.pack("<QQIIQQ", event, pc, 7, 7, time, period), self.USER)

    def end_round(self):
        self.add(68, b"")

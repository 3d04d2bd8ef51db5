"""Judges both profilers' stacks by one rule, which trusts neither's opinion of itself.

A stack is whole if its outermost frame is the code at an ELF entry point. No workload starts a
thread, so there is no other root.
"""

import struct
from collections.abc import Iterable
from pathlib import Path

ENTRY_SYMBOLS = {"_start", "_dl_start_user"}
# glibc's entry code is 34 bytes long in a program, and 63 in the dynamic loader.
ENTRY_CODE_SIZE = 64
PT_LOAD = 1


def entry_point(executable: Path) -> tuple[int, int]:
    """As an address, and as an offset in the file."""
    image = executable.read_bytes()
    entry, headers = struct.unpack_from("<QQ", image, 24)
    header_size, header_count = struct.unpack_from("<HH", image, 54)
    for header in range(headers, headers + header_size * header_count, header_size):
        kind, _, offset, address, _, size = struct.unpack_from("<IIQQQQ", image, header)
        if kind == PT_LOAD and address <= entry < address + size:
            return entry, entry - address + offset
    raise ValueError(f"{executable} has no entry point")


class Roots:
    def __init__(self, executables: Iterable[Path]) -> None:
        self._entries = {path.name: entry_point(path) for path in executables}

    def holds(self, symbol: str, module: str, place: int | None) -> bool:
        """`place` is an address or a file offset; it is all that a stripped program has."""
        return symbol in ENTRY_SYMBOLS or (
            place is not None
            and any(0 <= place - entry < ENTRY_CODE_SIZE for entry in self._entries.get(module, ()))
        )

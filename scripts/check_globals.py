"""Refuse writable global and static variables in libraries. Usage: check_globals.py LIBRARY.a..."""

import re
import subprocess
import sys
from collections.abc import Iterator

# A constant that holds pointers is in .data.rel.ro, which is read-only once it is relocated.
WRITABLE_SECTION = re.compile(r"\.t?bss|\.tdata|\.data(?!\.rel\.ro)|\*COM\*")


def findings(libraries: list[str]) -> Iterator[str]:
    command = ["nm", "--format=sysv", "--print-file-name", "--defined-only", *libraries]
    listing = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    for line in listing.splitlines():
        fields = [field.strip() for field in line.split("|")]
        if len(fields) > 1 and WRITABLE_SECTION.match(fields[-1]):
            yield f"{fields[0]} is writable; make it const, or a field of what uses it"


if __name__ == "__main__":
    sys.exit("\n".join(findings(sys.argv[1:])) or None)

"""The programs that are profiled."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"


@dataclass(frozen=True)
class Workload:
    name: str
    command: list[str]
    children: tuple[str, ...] = ()

    def executables(self) -> list[Path]:
        """Every file in which one of its processes may begin, its own program first."""
        names = [self.command[0], *self.children, "/lib64/ld-linux-x86-64.so.2"]
        return [Path(shutil.which(name) or name).resolve() for name in names]


def compiling(*flags: str) -> Workload:
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    command = ["g++", *flags, "-c", str(INPUTS / "log_parser.cpp"), "-o", "log_parser.o"]
    return Workload(" ".join(["g++", *flags]), command, (compiler, "as"))


def all_workloads() -> list[Workload]:
    return [
        compiling("-O2"),
        Workload("sqlite3", ["sqlite3", ":memory:", f".read '{INPUTS / 'orders.sql'}'"]),
        Workload("python3", ["/usr/bin/python3", str(INPUTS / "round_trips.py")]),
    ]

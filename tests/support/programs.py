"""Compiles the programs in tests/programs."""

import subprocess
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "programs"
# Debian's rustc by its path, since a rustup shim may come first on PATH.
COMPILERS = {".c": "gcc", ".cpp": "g++", ".rs": "/usr/bin/rustc"}


def run_tool(*command: str | Path, cwd: Path | None = None) -> str:
    """Runs a command that must succeed, and returns its output."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command} failed:\n{done.stderr}"
    return done.stdout


def compile_program(source: str, output: Path, *flags: str, compiler: str | None = None) -> Path:
    """For a test that changes or deletes the program. The flags are -O2 -g unless given."""
    path = SOURCES / source
    defaults = ("-O", "-g") if path.suffix == ".rs" else ("-O2", "-g")
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [compiler or COMPILERS[path.suffix], str(path), *(flags or defaults)]
    run_tool(*command, "-o", output, cwd=output.parent)
    return output


def line_of(source: str, marker: str) -> int:
    """The number of the one line that holds `marker`."""
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if marker in line)
    return number


class Programs:
    """Builds each variant once. Tests share what it returns, so they must leave it as it is."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._built: dict[tuple[str | None, ...], Path] = {}

    def build(self, source: str, *flags: str, compiler: str | None = None) -> Path:
        key = (source, compiler, *flags)
        if key not in self._built:
            output = self._folder / str(len(self._built)) / Path(source).stem
            self._built[key] = compile_program(source, output, *flags, compiler=compiler)
        return self._built[key]

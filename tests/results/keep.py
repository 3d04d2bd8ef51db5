"""Adds a small result of each kind, and what it reports, for a format that has none yet.

As root, from the checkout, so that no result names it or the machine:

    unshare --uts --mount sh -c 'mount --bind . /mnt && PYTHONPATH=/mnt/tests python3 /mnt/$0' \\
        tests/results/keep.py
"""

import json
import shutil
import socket
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from support import dotnet, interpreters, java
from support.agents import API, EXAMPLES
from support.attune import Attune
from support.capture import Replayer
from support.imports import from_bytes
from support.installation import BUILD
from support.kept import KEPT, figures_of
from support.pipeline import three_functions
from support.programs import SOURCES, run_tool


def collect_all(folder):
    """Gives each with its name."""
    attune = Attune([BUILD / "attune"], folder)

    def collect(analysis, *command, options=("--no-source",)):
        attune.analysis = analysis
        return attune.collect(*command, options=options)

    def built(name, *flags, sources=SOURCES):
        run_tool("gcc", "-O2", "-g", f"-I{API}", sources / f"{name}.c", *flags, "-o", folder / name)
        return f"./{name}"

    split, counted = [built("split"), "60", "30", "30"], built("counted")
    yield "hotspots", collect("hotspots", *split, options=())
    yield "annotations", collect("hotspots", built("orders", sources=EXAMPLES))
    yield "threading", collect("threading", built("teams"), "off_path", "50")
    yield "performance-snapshot", collect("performance-snapshot", *split)
    yield "counter-monitor", collect("counter-monitor", *split)
    events = ["--no-source", "--event", "page-faults:100"]
    yield "hw-events", collect("hw-events", counted, "faults_once", options=events)
    yield "memory-access", collect("memory-access", counted, "faults_once", options=events)
    yield "io", collect("io", counted, "transfers")
    yield "call-graph", collect("call-graph", built("calls"), "counts")
    yield "memory-consumption", collect("memory-consumption", built("heap"), "blocks")
    yield "hpc-performance", collect("hpc-performance", built("regions", "-fopenmp"))
    opencl = built("opencl", "-lOpenCL")
    attune.environment["POCL_CACHE_DIR"] = str(folder / "pocl")
    attune.under(opencl, "timed").run()
    yield "offload", collect("offload", opencl, "timed")
    yield "import", from_bytes(attune, b"main;parse 30\nmain;print 10\n")
    yield "python", collect(
        "hotspots", *interpreters.python(folder, "3.11-debian").command("shapes")
    )
    yield "java", collect("threading", *java.install(folder, 17).split(0.2))
    yield "dotnet", collect("hotspots", *dotnet.install(folder, 10).command("Split.Run", "0.2"))
    # Made up, since few machines that run the tests have counters.
    yield "uarch-exploration", Replayer(BUILD / "attune", folder / "player").result(
        three_functions(), folder
    )


def drop_code_of_others(result):
    """Gives the version of its format."""
    with closing(sqlite3.connect(result.path / "result.db")) as database:
        database.executescript(f"""
            DELETE FROM code_chunk WHERE object NOT IN
                (SELECT id FROM object WHERE path LIKE '{result.attune.folder}/%'
                    AND path NOT LIKE '%/dotnet-sdk%');
            UPDATE source_file SET path = substr(path, instr(path, '/src/') + 1)
                WHERE path GLOB '/*/src/*/*.[ch]';
            DELETE FROM fact WHERE key = 'checksum'; VACUUM""")
        result.attune.run("resolve", "-r", result.path)  # writes the checksum again
        return database.execute("PRAGMA user_version").fetchone()[0]


def main():
    socket.sethostname("example")
    with tempfile.TemporaryDirectory(prefix="example-") as folder:
        for name, result in collect_all(Path(folder)):
            version = drop_code_of_others(result)
            kept = KEPT / f"{name}.{version}.db"
            if not kept.exists():
                shutil.copyfile(result.path / "result.db", kept)
                kept.with_suffix(".json").write_text(json.dumps(figures_of(result, 3)) + "\n")


if __name__ == "__main__":
    main()

"""Past a limit of docs/limits.md comes a refusal, within caps on memory and time."""

import gzip
import json
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

from support.capture import EVENT, HEADER, Capture, encode_field
from support.imports import refused
from support.kept import KEPT

# The sanitizers reserve more than any cap.
pytestmark = pytest.mark.unsanitized
ZSTD_BLOCK = 128 << 10


@pytest.fixture
def capped(attune):
    return attune.under("prlimit", f"--data={600 << 20}", "--cpu=30")


@pytest.mark.heavy
def test_more_programs_than_descriptors(root_attune, folder, programs):
    shutil.copy("/bin/true", folder / "program")
    for number in range(4000):
        (folder / f"program{number}").hardlink_to(folder / "program")
    script = 'for each in program?*; do "./$each"; done; exec "$0" 200 0 0'
    attune = root_attune.under("prlimit", "--nofile=2000")
    result = attune.collect("sh", "-c", script, programs.build("split.c"))
    assert result.stacks().through("main", "two_lines").total() > 100_000


def zstd_frame(start, ones):
    """Of those bytes, and then so many blocks that are full of ones."""
    frame = struct.pack("<IBQ", 0xFD2FB528, 0xE0, len(start) + ones * ZSTD_BLOCK)
    frame += (len(start) << 3).to_bytes(3, "little") + start
    for left in range(ones, 0, -1):
        frame += (ZSTD_BLOCK << 3 | 2 | (left == 1)).to_bytes(3, "little") + b"\1"
    return frame


@pytest.mark.parametrize("blocks", [1, 7000, 100_000])
def test_small_chunk_that_claims_a_flood_of_events(capped, folder, blocks):
    rows = encode_field(blocks * ZSTD_BLOCK)
    file = shutil.copy(KEPT / "hotspots.1.db", folder)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("DELETE FROM fact WHERE key = 'checksum'")
        database.execute("UPDATE event_chunk SET data = ?", [zstd_frame(rows + rows, blocks)])
    assert "is damaged" in capped.refusal("report", "summary", "-r", file, status=1)


def test_record_that_claims_a_terabyte(capped):
    assert "impossible size" in refused(
        capped, HEADER + encode_field(EVENT) + encode_field(1 << 40)
    )


def test_line_without_end(capped):
    assert "8 MB" in refused(capped, b"main;" * 4_000_000 + b"leaf 1\n")


def test_gzip_file_that_unpacks_to_gigabytes(capped):
    assert "over 1 GB" in refused(capped, gzip.compress(b"main 1\n" * 1_000_000) * 500)


def test_stack_limit_and_rate(capped):
    for option, value, told in [("--stack-limit", "65", "to 64"), ("--interval", "0.009", "0.01")]:
        assert told in capped.refusal("collect", "hotspots", option, value, "true", status=125)


@pytest.mark.thorough
def test_tree_of_too_many_rows(attune, replay):
    """Each of 20,000 threads has its own inverted tree, 1,000 deep."""
    capture, stack = Capture(), tuple(f"f{depth}" for depth in range(1000))
    for tid in range(100, 20_100):
        capture.run(stack, 1000 if tid == 100 else 1, ("worker", tid))
    result = replay(capture)
    capped = attune.under("prlimit", f"--data={2500 << 20}", "--cpu=30")
    report = ("report", "bottom-up", "-r", result.path, "--group-by", "thread", "--format", "json")
    assert "over 8 million rows" in capped.refusal(*report, status=2)
    answer = json.loads(capped.run(*report, "--min-percent", "0.01").stdout)
    assert [(row["tid"], row["function"]) for row in answer["rows"]] == [
        (100, name) for name in reversed(stack)
    ]
    assert any("too large to count" in note for note in answer["notes"])

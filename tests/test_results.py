"""A result stands alone, and one that is damaged or newer is refused by name."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from support.attune import Attune, Result
from support.programs import SOURCES, run_tool
from support.installation import BUILD

REPORTS = ["summary", "hotspots", "bottom-up", "top-down", "caller-callee", "source", "assembly"]
DROP_CHECKSUM = "DELETE FROM fact WHERE key = 'checksum'"


def everything(result):
    return {report: result.json(report) for report in REPORTS if report != "summary"}


@pytest.fixture(scope="module")
def original(workspace):
    """A result whose program and sources are gone, and what it reported while they were there."""
    folder = workspace / "deleted"
    folder.mkdir()
    for name in ("split.c", "spin.h"):
        shutil.copy(SOURCES / name, folder)
    run_tool("gcc", "-O2", "-g", "-o", "split", "split.c", cwd=folder)
    result = Attune([BUILD / "attune"], workspace).collect(folder / "split", "100", "50", "50")
    reports = everything(result)
    shutil.rmtree(folder)
    return result.path, reports


@pytest.fixture
def copy(original, attune, folder):
    return Result(attune, shutil.copytree(original[0], folder / "copy"))


def change(result, sql):
    with closing(sqlite3.connect(result.path / "result.db")) as database:
        database.executescript(sql)


def test_copy_opens_whole_without_binaries_or_sources(original, copy):
    assert everything(copy) == original[1]
    assert "the second line" in copy.text("source")
    assert "imul" in copy.text("assembly")
    copy.attune.run("resolve")
    assert everything(copy) == original[1]


def test_read_only_result_opens_and_stays_as_it_is(original, copy, plain_attune):
    file = copy.path / "result.db"
    before = file.read_bytes()
    file.chmod(0o444)
    copy.path.chmod(0o555)
    assert everything(Result(plain_attune, copy.path)) == original[1]
    assert "read-only" in plain_attune.refusal("resolve", status=1)
    copy.path.chmod(0o755)
    assert (os.listdir(copy.path), file.read_bytes()) == (["result.db"], before)


def test_the_file_alone_will_do(original, copy, folder):
    mailed = (copy.path / "result.db").rename(folder / "from a colleague.db")
    assert everything(Result(copy.attune, mailed)) == original[1]


def test_commit_that_was_cut_off_is_undone(original, copy):
    writer = """import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript('''PRAGMA cache_size = 1; BEGIN; DELETE FROM event_chunk;
    INSERT INTO fact VALUES ('spills to the file', zeroblob(1000000));''')
os._exit(0)"""
    subprocess.run([sys.executable, "-c", writer, copy.path / "result.db"], check=True)
    assert (copy.path / "result.db").stat().st_size > 500000
    assert everything(copy) == original[1]
    assert (copy.path / "result.db-journal").exists()


def test_dictionaries_are_plain_tables(copy):
    with closing(sqlite3.connect(copy.path / "result.db")) as database:
        query = """SELECT path FROM function JOIN source_file ON source_file.id = source_file
            WHERE name = 'two_lines'"""
        assert database.execute(query).fetchone()[0].endswith("/deleted/split.c")
        total = database.execute("SELECT sum(count) FROM event_chunk").fetchone()[0]
    assert total == copy.summary["samples"]


def test_newer_result(copy):
    change(copy, "PRAGMA user_version = 99")
    for command in (["report", "summary"], ["export", "folded"], ["resolve"]):
        assert "upgrade attune" in copy.attune.refusal(*command, status=1)


@pytest.mark.parametrize(
    "sql",
    [
        "PRAGMA application_id = 7",
        "DROP TABLE frame",
        "DELETE FROM stack_chunk",
        "DELETE FROM thread",
        "DELETE FROM function",
        "UPDATE frame SET object = 999",
        "UPDATE object SET kind = 99",
        "UPDATE event_chunk SET data = substr(data, 1, 40)",
        "UPDATE source_file SET text = x'00'",
        "UPDATE code_chunk SET data = 'text'",
        "ALTER TABLE fact RENAME TO old; CREATE VIEW fact AS SELECT * FROM old",
    ],
)
def test_result_with_impossible_tables(copy, sql):
    change(copy, f"{DROP_CHECKSUM}; {sql}")
    assert "is damaged" in copy.attune.refusal("report", "assembly", status=1)


@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.999])
def test_result_that_was_copied_in_part(copy, kept):
    file = copy.path / "result.db"
    os.truncate(file, int(file.stat().st_size * kept))
    assert "copy it again" in copy.attune.refusal("report", "summary", status=1)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE fact SET value = value + 1 WHERE key = 'end_time'",
        "UPDATE function SET name = 'two_limes' WHERE name = 'two_lines'",
        "UPDATE location SET line = line + 1",
        "DELETE FROM event_chunk",
    ],
)
def test_change_that_leaves_a_possible_result(copy, sql):
    change(copy, sql)
    assert DROP_CHECKSUM in copy.attune.refusal("report", "summary", status=1)
    change(copy, DROP_CHECKSUM)
    assert copy.summary["analysis"] == "hotspots"


def test_users_may_add_to_the_database(original, copy):
    change(copy, "CREATE INDEX mine ON frame (address, object); CREATE TABLE notes (x); VACUUM")
    assert everything(copy) == original[1]


@pytest.mark.parametrize("has_checksum", [True, False])
def test_damaged_bytes_are_told_or_change_nothing(original, copy, has_checksum):
    """Without a checksum, as after a kill, they may change a name. They never crash a report."""
    if not has_checksum:
        change(copy, DROP_CHECKSUM)
    file = copy.path / "result.db"
    whole, chance, refusals = file.read_bytes(), random.Random(1), 0
    used = [offset for offset, byte in enumerate(whole) if byte]
    for report in REPORTS * 12:
        damaged = bytearray(whole)
        for offset in chance.sample(used, 1 if has_checksum else 3):
            damaged[offset] = chance.randrange(256)
        file.write_bytes(damaged)
        with copy.attune.start("report", report, "--format", "json") as process:
            output, errors = process.communicate()
        assert (process.returncode, "  hint: " in errors) in ((0, False), (1, True))
        refusals += process.returncode
        if has_checksum and not process.returncode and report != "summary":
            assert json.loads(output) == original[1][report]
    assert refusals > 0

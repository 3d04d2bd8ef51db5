"""The source and assembly reports put time on the line and the instruction that spent it."""

import os
import re
import shutil

import pytest

from support.bounds import assert_share
from support.programs import SOURCES, line_of, run_tool


def build_copy(folder, rewrite=lambda text: text, name="split.c"):
    shutil.copy(SOURCES / "spin.h", folder)
    (folder / name).write_bytes(rewrite((SOURCES / "split.c").read_bytes()))
    run_tool("gcc", "-O2", "-g", "-o", "split", name, cwd=folder)
    return folder / "split"


def hottest(rows):
    return max(rows, key=lambda row: row["cpu_time"])


def test_source_is_the_whole_function_with_time_by_line(attune, programs):
    result = attune.collect(programs.build("split.c"), "300", "100", "0")
    rows = result.rows(report="source")
    first = line_of("split.c", "void two_lines")
    text = (SOURCES / "split.c").read_text().splitlines()
    assert [(row["source_line"], row["source_text"]) for row in rows] == [
        (number, text[number - 1]) for number in range(first, first + 5)
    ]
    for row, share in zip(rows, (0, 0, 0.75, 0.25, 0)):
        assert_share(row["cpu_time_total_percent"] / 100, share, result.summary["samples"])

    calls = result.rows("--function", "main", "--sort", "cpu_time_total", report="source")
    assert calls[0]["source_line"] == line_of("split.c", "two_lines(strtod")
    assert calls[0]["cpu_time_total_percent"] > 95 > 5 > calls[0]["cpu_time_percent"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_assembly_has_objdumps_instructions_and_all_the_time(attune, programs, compiler):
    program = programs.build("split.c", "-O2", "-g", compiler=compiler)
    result = attune.collect(program, "300", "100", "0")
    rows = result.rows(report="assembly")
    listing = run_tool("objdump", "--disassemble=two_lines", "--no-show-raw-insn", program)
    assert [row["address"] for row in rows] == [
        f"0x{address}" for address in re.findall(r"^ +([0-9a-f]+):\t", listing, re.MULTILINE)
    ]
    assert sum(row["cpu_time"] for row in rows) == pytest.approx(result.times()["two_lines"])

    block = [row for row in rows if row["block"] == hottest(rows)["block"]]
    assert any(row["instruction"].startswith("imul") for row in block)
    assert block[-1]["target"] == f"block {block[0]['block']}"
    assert hottest(rows)["source_line"] == line_of("split.c", "first line")
    assert_share(block[0]["block_percent"] / 100, 0.75, result.summary["samples"])
    assert {row["target"] for row in rows if "call" in row["instruction"]} == {"cpu_milliseconds"}


def test_inlined_function_is_listed_where_it_ran(attune, programs):
    result = attune.collect(programs.build("inlined.c"))
    assert "the hot line" in hottest(result.rows(report="source"))["source_text"]
    instruction = hottest(result.rows("--function", "innermost", report="assembly"))
    assert instruction["function"] == "outermost" and "the hot line" in instruction["source_text"]
    assert (
        "middle();" in hottest(result.rows("--inline-mode", "off", report="source"))["source_text"]
    )


def test_large_function_with_few_samples_is_an_excerpt(attune, folder):
    def add_cold_code(text):
        cold = b'if (third < 0) __asm__ volatile(".fill 100000, 1, 0x90");\n'
        return text.replace(b"\tSPIN(third);", cold + b"SPIN(third);")

    result = attune.collect(build_copy(folder, add_cold_code), "0", "0", "40")
    table = result.json("assembly")
    assert "only the blocks that were sampled" in table["notes"][0]
    assert len(table["rows"]) < 100
    assert sum(row["cpu_time"] for row in table["rows"]) == pytest.approx(
        result.times()["one_line"]
    )


@pytest.mark.parametrize(
    "rewrite, comment",
    [
        (lambda text: text.replace(b"\n", b"\r\n"), "the first line"),
        (lambda text: text.replace(b"\n", b"\r"), "the first line"),
        (lambda text: b"\xef\xbb\xbf" + text.rstrip(), "the first line"),
        (lambda text: text.replace(b"first line", "café".encode()), "the café"),
        (lambda text: text.replace(b"first line", b"caf\xe9"), "the caf\ufffd"),
        (lambda text: text.replace(b"\n\n", b"\n\f\n"), "the first line"),
    ],
    ids=["CRLF", "CR", "byte order mark", "UTF-8", "Latin-1", "form feeds"],
)
def test_source_as_people_save_it(attune, folder, rewrite, comment):
    result = attune.collect(build_copy(folder, rewrite, "my sörce.c"), "50", "0", "0")
    row = hottest(result.rows(report="source"))
    assert row["source_file"] == str(folder / "my sörce.c")
    assert row["source_line"] == line_of("split.c", "first line")
    assert row["source_text"] == f"\tSPIN(first);  /* {comment} */"


def test_source_that_changed_after_the_build_is_marked(attune, folder):
    program = build_copy(folder)
    os.utime(folder / "split.c", (0, program.stat().st_mtime + 60))
    assert "changed after its code was built" in attune.collect(program, "50", "0", "0").text(
        "source"
    )


def test_source_that_has_moved_is_added_later(attune, folder):
    program = build_copy(folder)
    (folder / "moved").mkdir()
    (folder / "split.c").rename(folder / "moved/split.c")
    result = attune.collect(program, "50", "0", "0")
    assert "attune resolve --source-search-dir" in result.text("source")
    program.unlink()
    attune.run("resolve", "--source-search-dir", "moved")
    assert "the first line" in result.text("source")


def test_no_source_keeps_the_text_out(attune, programs):
    result = attune.collect(programs.build("split.c"), "50", "0", "0", options=["--no-source"])
    attune.run("resolve")
    table = result.json("source")
    assert hottest(table["rows"])["source_line"] == line_of("split.c", "first line")
    assert {row["source_text"] for row in table["rows"]} == {""}
    assert "kept out by --no-source" in table["notes"][0]

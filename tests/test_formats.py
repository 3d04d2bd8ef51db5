"""Text fits its width, the three formats agree, and any name stays only text."""

import csv
import io
import re
import unicodedata

import pytest

from support.capture import Capture

LONG = "ns::Table<" + "std::pair<int, std::vector<char>>, " * 100 + "void>::lookup"
ODD_NAMES = [
    '=HYPERLINK("x")',
    "+1",
    "-1",
    "@SUM(1)",
    'a,"b";c',
    "line\nbreak",
    "\033[2Jwipe\x07",
    "<b>%s%n",
    "\u202eright to left",
]


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line)


def test_table_as_it_looks(replay):
    result = replay(Capture().run("main parse", 7500).run("main", 2499).run("main exit", 1))
    assert result.text("hotspots").splitlines() == [
        "CPU time                      Total         Function  Module",
        " 7.500 s 75.0% ███████▌     7.500 s  75.0%  parse     app",
        " 2.499 s 25.0% ██▌         10.000 s 100.0%  main      app",
        " 0.001 s <0.1%              0.001 s  <0.1%  exit      app",
    ]


@pytest.mark.parametrize("width", [40, 80, 120])
@pytest.mark.parametrize(
    "report", ["summary", "hotspots", "bottom-up", "top-down", "caller-callee"]
)
def test_text_fits_and_keeps_the_telling_end_of_a_name(replay, report, width):
    capture = Capture().run(["main", *[f"level{n}" for n in range(40)], LONG], 200)
    result = replay(capture.run(["main", "計算" * 60], 100))
    result.attune.environment["COLUMNS"] = str(width)
    lines = [line for line in result.text(report).splitlines() if not re.match("Next|Result", line)]
    assert max(map(width_of, lines)) <= width
    assert any("lookup" in line for line in lines)
    assert result.rows()[0]["function"] == LONG


def test_only_text_is_limited(replay):
    capture = Capture()
    for number in range(60):
        capture.run([f"function{number}"], 1)
    result = replay(capture)
    assert result.text("hotspots").count("function") == 25
    assert "and 35 more" in result.text("hotspots")
    for options in (["--limit", "0"], ["--format", "csv"], ["--format", "json"]):
        assert len(re.findall(r"function\d", result.text("hotspots", *options))) == 60


@pytest.mark.parametrize(
    "report", ["hotspots", "bottom-up", "top-down", "caller-callee", "source", "assembly"]
)
def test_csv_has_the_values_of_json(attune, programs, folder, report):
    result = attune.collect(programs.build("split.c"), "30", "10", "10")
    assert result.text(report, "--format", "csv", "-o", "table.csv") == ""
    with open(folder / "table.csv", newline="", encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    rows = result.rows(report=report)
    assert len(table) == len(rows) > 0
    for cells, row in zip(table, rows):
        assert {key: type(row[key])(cell) for key, cell in cells.items()} == pytest.approx(
            row, abs=0.001
        )


def test_summary_as_csv(replay):
    text = replay(Capture().run("main", 250)).text("summary", "--format", "csv")
    figures = dict(csv.reader(io.StringIO(text)))
    assert (figures["cpu_time"], figures["samples"], figures["engine"]) == (
        "0.250000",
        "250",
        "perf",
    )


@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_name_stays_text(replay, name):
    result = replay(Capture().run(["main", name], 200, thread=(name, 10)))
    options = ["--group-by", "thread,function", "--limit", "1"]
    (row,) = result.rows(*options)
    assert row["thread"] == row["function"] == name

    (cells,) = csv.DictReader(io.StringIO(result.text("hotspots", *options, "--format", "csv")))
    assert cells["thread"] == cells["function"] == ("'" if name[0] in "=+-@" else "") + name

    shown = result.text("hotspots", *options) + result.text("summary")
    assert shown.replace("\n", "").isprintable() and "\nbreak" not in shown
    (stack,) = result.stacks("--threads")
    assert len(stack) == 4


@pytest.mark.parametrize("name", ['="a";<b>\nc', "worker-number-\u20ac"])
def test_odd_name_of_a_real_thread(each_engine, attune, programs, name):
    result = attune.collect(programs.build("lives.c"), "renames_itself", name)
    assert list(result.times("thread")) == [name.encode()[:15].decode(errors="replace")]
    assert {stack[2] for stack in result.stacks("--threads").through("main")} == {"_start"}


def test_name_that_is_cut_inside_a_character(replay):
    result = replay(Capture().run("main", 1, thread=("wörker-\udce2\udc82", 10)))
    assert list(result.times("thread")) == ["wörker-\ufffd\ufffd"]
    assert "wörker-\ufffd" in result.text("hotspots", "--group-by", "thread")

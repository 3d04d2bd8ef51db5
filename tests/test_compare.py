"""Before and after: the numbers, the matching of names, the noise, and the gate."""

import json
import math
import random
import shutil
from collections import Counter

import pytest
from selenium.webdriver import Keys

from support.capture import Capture
from support.imports import from_bytes
from support.programs import compile_program

FINE = ["-q", "--interval", "0.1"]


def compared(attune, *words, status=0):
    """Its rows, by their first cell."""
    table = json.loads(attune.run("compare", *words, "--format", "json", status=status).stdout)
    return {next(iter(row.values())): row for row in table["rows"]}


def verdicts(rows):
    return {name: row["verdict"] for name, row in rows.items() if row["verdict"] != "noise"}


def folded(attune, counts):
    return from_bytes(attune, "".join(f"{x} {n}\n" for x, n in counts.items()).encode(), "-q").path


def capture_of(**milliseconds):
    capture = Capture()
    for name, count in milliseconds.items():
        capture.run(f"main {name}", count)
    return capture


@pytest.fixture
def pair(replay):
    before = replay(capture_of(parse=400, draw=400, gone=100, same=100))
    return before, replay(capture_of(parse=600, draw=410, fresh=2, same=100))


def test_changes_and_their_noise(attune, pair):
    rows = compared(attune, *(result.path for result in pair))
    assert list(rows) == ["[total]", "parse", "gone", "draw", "fresh", "same"]
    assert verdicts(rows) == {"parse": "grew", "gone": "shrank"}
    parse, total = rows["parse"], rows["[total]"]
    assert [parse[key] for key in ("before", "after", "change", "change_percent")] == [
        0.4,
        0.6,
        0.2,
        20,
    ]
    assert rows["gone"]["change"] == -0.1 and total["change_percent"] == 11.2
    # The normal bounds for 1%, and for 1% between the four rows with enough samples.
    assert total["noise"] == pytest.approx(2.5758 * math.sqrt(2112) / 1000, rel=1e-4)
    assert parse["noise"] == pytest.approx(3.0233 * math.sqrt(1000) / 1000, rel=1e-4)


def test_metrics_groupings_and_formats(attune, pair):
    paths = [result.path for result in pair]
    assert compared(attune, *paths, "--metric", "cpu_time_total")["main"]["change"] == 0.112
    assert compared(attune, *paths, "--group-by", "thread")["main"]["after"] == 1.112
    assert list(compared(attune, *paths, "--sort", "before", "--limit", "1")) == [
        "[total]",
        "parse",
    ]
    assert compared(attune, *paths, "--filter", "function=draw")["[total]"]["change"] == 0.01
    text = attune.run("compare", *paths).stdout
    assert "1.000 s to 1.112 s, +11.2%, within the noise" in text and "-0.100 s -10.0%" in text
    table = attune.run("compare", *paths, "--format", "csv").stdout.splitlines()
    assert table[3].startswith("gone,app,0.100000,10.000,0,0.000,-0.100000,-10.000,")


def test_gate(attune, pair):
    before, after = (result.path for result in pair)
    failed = attune.run("compare", before, after, "--fail-above", "19", "--limit", "1", status=1)
    assert failed.stderr == "attune: parse grew by 0.200 s, which is 20.0% of the total before\n"
    attune.run("compare", before, after, "--fail-above", "20")
    attune.run("compare", before, before, "--fail-above", "0")
    assert "gone grew" in attune.run("compare", after, before, "--fail-above", "5", status=1).stderr
    nothing = ["--filter", "function=renamed", "--fail-above", "1"]
    assert "leave nothing" in attune.refusal("compare", before, after, *nothing, status=2)


def test_bad_sides(attune, pair):
    before, after = (result.path for result in pair)
    assert "two sides" in attune.refusal("compare", before, status=2)
    assert "named twice" in attune.refusal("compare", before, after, "--before", before, status=2)
    assert "absent" in attune.refusal("compare", before, "absent", status=1)
    other = folded(attune, {"main": 3})
    assert "no metric 'cpu_time'" in attune.refusal("compare", before, other, status=2)


def test_spread_between_runs(attune, folder):
    for side, counts in (("old", (90000, 100000, 110000)), ("new", (100000, 110000, 120000))):
        (folder / side).mkdir()
        for count in counts:
            folded(attune, {"main": count}).rename(folder / side / str(count))
    assert verdicts(compared(attune, "old/100000", "new/110000"))["[total]"] == "grew"
    total = compared(attune, "old", "new")["[total]"]
    # Student's bound for 1% and four degrees of freedom.
    assert total["noise"] == pytest.approx(4.6041 * 10000 * math.sqrt(2 / 3), rel=1e-4)
    assert (total["change"], total["verdict"]) == (10000, "noise")
    uneven = compared(attune, "--before", "old", "--after", "new/100000", "--after", "new/120000")
    assert uneven["[total]"]["noise"] == pytest.approx(
        5.8409 * math.sqrt(4e8 / 3 * 5 / 6), rel=1e-4
    )


@pytest.mark.unsanitized
def test_like_samples_seldom_raise_an_alarm(attune):
    """300 functions give chance many ways to look like a change."""
    chance = random.Random(7)
    names, weights = [f"f{n}" for n in range(300)], [1 / (n + 1) for n in range(300)]

    def draw(factor=1):
        count = round(chance.gauss(20000 * factor, math.sqrt(20000)))
        return folded(attune, Counter(chance.choices(names, weights, k=count)))

    assert sum(bool(verdicts(compared(attune, draw(), draw()))) for _ in range(40)) <= 2
    assert verdicts(compared(attune, draw(), draw(1.1)))["[total]"] == "grew"


def test_planted_slowdown_is_found_across_a_rebuild(attune, folder):
    old = compile_program("split.c", folder / "v1/app-1.0", "-O2", "-g")
    new = compile_program("split.c", folder / "v2/app-1.1", "-O1", "-g", compiler="clang")
    before = attune.collect(old, "150", "150", "100", options=FINE).path
    alike = attune.collect(new, "150", "150", "100", options=FINE).path
    slower = attune.collect(new, "150", "150", "140", options=FINE).path
    attune.run("compare", before, alike, "--fail-above", "3")
    rows = compared(attune, before, slower, "--fail-above", "3", status=1)
    assert (rows["one_line"]["verdict"], rows["two_lines"]["verdict"]) == ("grew", "noise")
    assert rows["one_line"]["change_percent"] == pytest.approx(10, abs=3)
    assert rows["one_line"]["module"] == "app-1.1"


def test_unnamed_code_of_two_builds_is_not_told_apart(attune, folder):
    paths = []
    for level in ("-O2", "-O0"):
        program = compile_program("split.c", folder / level / "app", level, "-s")
        paths.append(attune.collect(program, "30", "30", "30").path)
    assert compared(attune, *paths)["[unnamed code in app]"]["before"] > 0.07
    assert any(name.startswith("app+0x") for name in compared(attune, paths[0], paths[0]))


def test_exact_counts_have_no_noise_and_measured_times_an_unknown_one(attune, programs):
    attune.analysis = "call-graph"
    split = programs.build("split.c")
    paths = [attune.collect(split, *times, status=len(times) != 3).path for times in ([], "111")]
    rows = compared(attune, *paths, "--metric", "calls")
    assert [rows["one_line"][key] for key in ("change", "noise", "verdict")] == [4, 0, "grew"]
    assert compared(attune, *paths)["[total]"]["verdict"] == "unknown"
    assert "several runs" in attune.refusal("compare", *paths, "--fail-above", "1", status=2)


def test_grid_and_flame_graph_in_the_browser(attune, pair, show):
    before, after = pair
    shutil.copytree(before.path, attune.folder / "old")
    page = show(after)
    page.view("Compare")
    assert "Choose what came before" in page.text("main")
    page.choose("Before", "old")
    assert "1.000 s to 1.112 s, +11.2%" in page.text(".headline")
    assert "parse" in page.text(".row.is-grew") and "+0.200 s" in page.text(".row.is-grew")
    assert "−0.100 s" in page.text(".row.is-shrank")
    page.click("button", "Flame graph")
    page.find(".flame").send_keys(Keys.ARROW_DOWN, Keys.ARROW_DOWN)
    assert "parse" in page.text(".status-line") and "+0.200 s +20.0%" in page.text(".status-line")
    page.click("button", "Swap")
    assert "1.112 s to 1.000 s" in page.text(".headline")

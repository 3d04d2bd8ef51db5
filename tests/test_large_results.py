"""So many threads and stacks that tables go by slices, and inverted trees skip their thin rows."""

import csv
import io
import random
import re
from collections import Counter

import pytest

from support.capture import Capture

pytestmark = pytest.mark.thorough


def crowded_capture():
    """With 150,000 pairs of a thread and a stack. Also gives the samples of each."""
    chance, capture, planted = random.Random(1), Capture(), Counter()
    names = [f"f{number}" for number in range(40)]
    stacks = {("main", *chance.choices(names, k=chance.randrange(1, 6))) for _ in range(6000)}
    for tid in range(100, 150):
        for index, stack in enumerate(chance.sample(sorted(stacks), 3000)):
            samples = 1 if index > 2 or tid % 10 else chance.randrange(1500, 3000)
            capture.run(stack, samples, ("worker", tid))
            planted[tid, stack] = samples
    return capture, planted


BY_THREAD = ("--group-by", "thread,function")


def shown_nodes(text):
    found = re.findall(r"([\d.]+) s +[<\d.]+%\D*worker +(\d+)\W+(\w+)", text)
    return [(float(seconds), int(tid), name) for seconds, tid, name in found]


def last_words(planted, tree, shown):
    """Only an inverted tree is too large to count."""
    nodes = {(tid, stack[: n + 1]) for tid, stack in planted for n in range(len(stack))}
    return f"… and {len(nodes) - shown:,} more" if tree == "top-down" else "… and more"


def test_a_whole_tree_has_every_node_once_in_json_and_csv(replay):
    capture, planted = crowded_capture()
    result, expected = replay(capture), Counter()
    for (tid, stack), samples in planted.items():
        expected.update({(tid, stack[::-1][: n + 1]): samples for n in range(len(stack))})
    rows, path, found = result.rows(*BY_THREAD, report="bottom-up"), [], {}
    for row in rows:
        path = [*path[: row["depth"]], row["function"]]
        found[row["tid"], tuple(path)] = row["samples"]
    assert len(rows) == len(expected) > 300000 and found == expected
    sheet = csv.DictReader(io.StringIO(result.text("bottom-up", *BY_THREAD, "--format", "csv")))
    assert [(int(x["tid"]), x["function"], float(x["cpu_time_percent"])) for x in sheet] == [
        (x["tid"], x["function"], x["cpu_time_percent"]) for x in rows
    ]


@pytest.mark.parametrize("tree, limit", [("top-down", "25"), ("bottom-up", "4")])
def test_a_limit_alone_keeps_the_heaviest_nodes_of_a_large_tree(replay, tree, limit):
    capture, planted = crowded_capture()
    result = replay(capture)
    options = (*BY_THREAD, "--limit", limit, "--depth", "8")
    weight = "cpu_time_total" if tree == "top-down" else "cpu_time"
    text, whole = result.text(tree, *options), result.rows(*options, report=tree)
    assert len(whole) >= 25 and last_words(planted, tree, len(whole)) in text
    assert sorted(seconds for seconds, _, _ in shown_nodes(text)) == pytest.approx(
        sorted(row[weight] for row in whole)
    )


def test_tables_and_trees_by_thread_are_exact(replay):
    capture, planted = crowded_capture()
    result, own, total = replay(capture), Counter(), Counter()
    for (tid, stack), samples in planted.items():
        own[tid, stack[-1]] += samples
        total.update({(tid, name): samples for name in stack})
    rows = result.rows(*BY_THREAD)
    assert {
        (row["tid"], row["function"]): (row["samples"], round(row["cpu_time_total"] * 1000))
        for row in rows
    } == {key: (own[key], samples) for key, samples in total.items()}

    for order in ([], ["--sort", "cpu_time_total"], ["--sort", "function"], ["--sort", "tid"]):
        first = result.json("hotspots", *BY_THREAD, *order, "--limit", "30")
        assert first["rows"] == result.rows(*BY_THREAD, *order)[:30]
        assert first["rows_omitted"] == len(rows) - 30

    thick = (*BY_THREAD, "--min-percent", "0.5", "--limit", "1000", "--depth", "8")
    for tree in ("top-down", "bottom-up"):
        text, whole = result.text(tree, *thick), result.rows(*thick, report=tree)
        weight = "cpu_time_total" if tree == "top-down" else "cpu_time"
        assert len(whole) > 30 and last_words(planted, tree, len(whole)) in text
        assert shown_nodes(text) == [
            (pytest.approx(row[weight]), row["tid"], row["function"]) for row in whole
        ]
    assert "more" not in result.text("top-down", "--group-by", "thread,module")


def test_threads_that_move_among_cpus_are_added_up_by_each(replay):
    chance, capture, planted = random.Random(2), Capture(), Counter()
    for _ in range(60_000):
        tid, cpu, leaf = chance.randrange(100, 108), chance.randrange(6), chance.choice("abcde")
        samples = chance.randrange(1, 12)
        capture.run(("main", leaf), samples, ("worker", tid), cpu=cpu)
        planted[tid, cpu, leaf] += samples
    result = replay(capture)

    def check(keys, key_of, *filters, admits=lambda *_: True):
        expected = Counter()
        for place, samples in planted.items():
            expected[key_of(*place)] += samples * admits(*place)
        rows = result.rows("--group-by", ",".join(keys).replace("tid", "thread"), *filters)
        found = Counter({tuple(row[key] for key in keys): row["samples"] for row in rows})
        assert +found == +expected

    check(("cpu", "function"), lambda _, cpu, leaf: (cpu, leaf))
    check(("tid", "cpu", "function"), lambda *place: place)
    check(("cpu",), lambda *x: x[1:2], "--filter", "function=b", admits=lambda *x: x[2] == "b")
    check(("tid",), lambda *x: x[:1], "--filter", "cpu!=3", admits=lambda *x: x[1] != 3)


def test_short_and_long_stays_in_a_context_keep_their_metrics_apart(replay):
    chance, capture, planted = random.Random(3), Capture(analysis="hw-events"), Counter()
    events = {key: capture.event(key) for key in ("loads", "misses")}
    for _ in range(3000):
        key, data, leaf = chance.choice(list(events)), chance.choice("xyz"), chance.choice("ab")
        samples, period = chance.randrange(1, 12), chance.randrange(1, 5)
        capture.run("main", 1).occur(events[key], leaf, samples, period, (data, ord(data) << 12))
        planted[data, leaf, key] += samples * period
    rows = replay(capture).rows("--group-by", "thread,data_object,function")
    found = {(row["data_object"], row["function"], key): row[key] for row in rows for key in events}
    assert +Counter(found) == planted


def test_a_whole_table_in_text_has_every_row_in_line(replay):
    result = replay(crowded_capture()[0])
    text = result.text("top-down", *BY_THREAD, "--limit", "0")
    assert shown_nodes(text) == [
        (round(row["cpu_time_total"], 3), row["tid"], row["function"])
        for row in result.rows(*BY_THREAD, report="top-down")
    ]
    assert len({line.index("worker") for line in text.splitlines()[1:]}) == 1

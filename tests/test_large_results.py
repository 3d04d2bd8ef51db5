"""So many threads and stacks that tables go by slices, and trees skip their thin rows."""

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


def test_tables_and_trees_by_thread_are_exact(replay):
    capture, planted = crowded_capture()
    result, own, total = replay(capture), Counter(), Counter()
    for (tid, stack), samples in planted.items():
        own[tid, stack[-1]] += samples
        total.update({(tid, name): samples for name in stack})
    by_thread = ("--group-by", "thread,function")
    rows = result.rows(*by_thread)
    assert {
        (row["tid"], row["function"]): (row["samples"], round(row["cpu_time_total"] * 1000))
        for row in rows
    } == {key: (own[key], samples) for key, samples in total.items()}

    for order in ([], ["--sort", "cpu_time_total"]):
        first = result.json("hotspots", *by_thread, *order, "--limit", "30")
        assert first["rows"] == result.rows(*by_thread, *order)[:30]
        assert first["rows_omitted"] == len(rows) - 30

    thick = (*by_thread, "--min-percent", "0.5", "--limit", "1000", "--depth", "8")
    for tree in ("top-down", "bottom-up"):
        text, whole = result.text(tree, *thick), result.rows(*thick, report=tree)
        shown = re.findall(r"([\d.]+) s +[\d.]+%\D*worker +(\d+)\W+(\w+)", text)
        weight = "cpu_time_total" if tree == "top-down" else "cpu_time"
        assert len(whole) > 30 and "… and more" in text
        assert [(float(seconds), int(tid), name) for seconds, tid, name in shown] == [
            (pytest.approx(row[weight]), row["tid"], row["function"]) for row in whole
        ]
    assert "more" not in result.text("top-down", "--group-by", "thread,module")

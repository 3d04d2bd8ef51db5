"""What holds of every result, tried on random ones and on those that are kept."""

import random
from collections import Counter

import pytest

from support.attune import Result
from support.capture import Capture
from support.kept import KEPT

KEYS = ["function", "module", "source_file", "source_line", "thread", "process", "cpu", "host"]
MODES = [
    ["--inline-mode", "off"],
    ["--call-stack-mode", "user-only"],
    ["--call-stack-mode", "user-plus-one"],
    ["--managed-mode", "managed"],
    ["--managed-mode", "native"],
    ["--fold-recursion"],
]
REAL = {
    "hotspots": "cpu_time",
    "java": "wait_time",
    "dotnet": "cpu_time",
    "threading": "wall_time",
    "io": "written_bytes",
    "memory-access": "page_faults",
}


def random_capture(chance):
    """With recursion, system code and truncated stacks. Also gives the microseconds by stack."""
    names = [*"abcdef", "copy@/usr/lib/libc.so.6", "a@/work/libother.so"]
    capture, planted = Capture(), Counter()
    for _ in range(chance.randrange(20, 300)):
        frames = chance.choices(names, k=chance.randrange(1, 12))
        frames[:0] = ["[truncated: no unwind table]"] * (chance.random() < 0.1)
        samples, pid = chance.randrange(1, 40), chance.choice([10, 20, 30])
        thread = chance.choice(["main", "worker"]), pid + chance.randrange(3)
        capture.run(frames, samples, thread, (f"app{pid // 20}", pid), chance.randrange(4))
        planted[tuple(frame.split("@")[0] for frame in frames)] += samples * 1000
    return capture, planted


@pytest.fixture(params=[1, 2, 3, *REAL])
def case(request, attune, replay):
    """A result, its metric, and a source of chance."""
    chance = random.Random(request.param)
    if request.param in REAL:
        return Result(attune, KEPT / f"{request.param}.1.db"), REAL[request.param], chance
    return replay(random_capture(chance)[0]), "cpu_time", chance


def total(result, metric, *options, report="hotspots"):
    return sum(row[metric] or 0 for row in result.rows("--metric", metric, *options, report=report))


@pytest.mark.parametrize("seed", range(5))
def test_stacks_survive_the_stream_the_store_and_an_export(replay, seed):
    capture, planted = random_capture(random.Random(seed))
    assert replay(capture).stacks() == planted


def test_self_amounts_sum_to_the_total_under_every_grouping(case):
    result, metric, chance = case
    whole = total(result, metric)
    assert whole > 0
    for keys in [*KEYS, *(",".join(chance.sample(KEYS, 2)) for _ in range(4))]:
        assert total(result, metric, "--group-by", keys) == pytest.approx(whole), keys
    for mode in MODES:
        assert total(result, metric, *mode) == pytest.approx(whole), mode


def test_filters_partition(case):
    result, metric, chance = case
    whole = total(result, metric)
    for key in ("function", "module", "thread", "process", "cpu"):
        amounts = result.amounts(metric, key, "--metric", metric)
        value = chance.choice([value for value, amount in amounts.items() if amount])
        if value is not None:
            inside, outside = (
                total(result, metric, "--filter", f"{key}{sign}{value}") for sign in ("=", "!=")
            )
            assert (inside, inside + outside) == pytest.approx((amounts[value], whole)), (
                key,
                value,
            )


def test_ranges_of_time_partition(case):
    result, metric, chance = case
    a, b = sorted(f"{chance.uniform(0.1, 0.9) * result.summary['elapsed_time']:.7f}" for _ in "ab")
    ranges = [f"0:{a}", f"{a}:{b}", f"{b}:"]
    parts = [total(result, metric, "--time-filter", each) for each in ranges]
    assert sum(parts) == pytest.approx(total(result, metric))

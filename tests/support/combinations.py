"""Every test on every engine, for every version and build, would take longer than CI has."""

import zlib
from collections import defaultdict

ENGINES = ("bpf", "perf", "ptrace")


def engine_and_rest(item):
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    names = [name for name, x in parameters.items() if isinstance(x, str) and x in ENGINES]
    return bool(names), tuple(str(x) for name, x in parameters.items() if name not in names)


def out_of_turn(items):
    """The variants of each test take the engines in turn. Returns those with the other engines."""
    variants = defaultdict(lambda: defaultdict(list))
    for item in items:
        has_engine, others = engine_and_rest(item)
        if has_engine:
            variants[item.nodeid.split("[")[0]][others].append(item)
    rest = []
    for test, by_variant in variants.items():
        for turn, by_engine in enumerate(by_variant.values(), zlib.crc32(test.encode())):
            by_engine.pop(turn % len(by_engine))
            rest += by_engine
    return rest


def is_heavy_variant(item):
    return bool(engine_and_rest(item)[1] and item.get_closest_marker("heavy"))

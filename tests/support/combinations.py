"""Every test on every engine, for every version and build, would take longer than CI has."""

import zlib
from collections import defaultdict

ENGINES = ("bpf", "perf", "ptrace")


def engine_and_rest(item):
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    names = [name for name, x in parameters.items() if isinstance(x, str) and x in ENGINES]
    return bool(names), tuple(str(x) for name, x in parameters.items() if name not in names)


def thin_out(items, is_sanitized):
    """The variants of a heavy test take the engines in turn, and under the sanitizers all tests do.

    Returns the items that it has taken out.
    """
    variants = defaultdict(lambda: defaultdict(list))
    for item in items:
        has_engine, others = engine_and_rest(item)
        if has_engine and (is_sanitized or (others and item.get_closest_marker("heavy"))):
            variants[item.nodeid.split("[")[0]][others].append(item)
    dropped = []
    for test, by_variant in variants.items():
        for turn, by_engine in enumerate(by_variant.values(), zlib.crc32(test.encode())):
            by_engine.pop(turn % len(by_engine))
            dropped += by_engine
    gone = set(dropped)
    items[:] = [item for item in items if item not in gone]
    return dropped

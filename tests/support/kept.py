"""The results of each format that every later version must open."""

import hashlib
from pathlib import Path

KEPT = Path(__file__).resolve().parent.parent / "results"


def numbers_of(row):
    return {key: value for key, value in row.items() if type(value) in (int, float)}


def figures_of(result, functions):
    """The summary's numbers, those of so many functions (0 for all), and a hash of all stacks."""
    stacks = repr(sorted(result.stacks().items())).encode()
    rows = result.rows("--limit", str(functions))
    return {
        "summary": numbers_of(result.summary),
        "stacks": {"sha256": hashlib.sha256(stacks).hexdigest()},
    } | {f"{row['function']} in {row['module']}": numbers_of(row) for row in rows}

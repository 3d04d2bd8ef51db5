"""Figures as Markdown, ready for docs/performance.md."""

from statistics import median


def spread(values: list[float], digits: int) -> str:
    if not values:
        return ""
    low, middle, high = (f"{x:.{digits}f}" for x in (min(values), median(values), max(values)))
    return middle if low == high else f"{middle} ({low} to {high})"


def markdown_table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)


def print_table(rows: list[list[str]]) -> None:
    print(f"\n{markdown_table(rows)}\n", flush=True)

"""How quickly the web interface answers on a large result, as a browser sees it."""

import time
from pathlib import Path
from statistics import median

from selenium.webdriver import Chrome

from bench.chromium import SETTLE, UNTIL_SETTLED, chromium, serving
from bench.crowd import SAMPLES, make_result
from bench.profilers import Attune
from bench.tables import print_table, spread

FEW_SAMPLES = 10_000  # leaves what the browser takes by itself
FIRST_VIEW, FIRST_VIEW_GOAL_MS, STEP_GOAL_MS = "First view, from starting attune gui", 1000, 200
# Each is a view, and what is then added to its address.
STEPS = {
    "Summary: a range of time": ("summary", "time-filter=0.1:45"),
    "Bottom-up: a range of time": ("bottom-up", "time-filter=0.1:45"),
    "Bottom-up: a module": ("bottom-up", "filter=module!=libpart3"),
    "Bottom-up: by thread": ("bottom-up", "group-by=thread,function"),
    "Top-down: a thread": ("top-down", "filter=thread=1007"),
    "Caller / callee: a range of time": ("caller-callee", "time-filter=0.1:45"),
    "Flame graph: a range of time": ("flame-graph", "time-filter=0.1:45"),
    "Flame graph: zoom": ("flame-graph", "trail={root}"),
    "Flame graph: invert": ("flame-graph", "inverted=on"),
    "Timeline: zoom": ("timeline", "zoom=0.1:45"),
    "Timeline: zoom, with stacks": ("timeline&stacks=3", "zoom=0.2:0.3"),
}
ROOT_OF_TREE = """
    const answer = await fetch(`api/report/top-down?limit=1`).then((reply) => reply.json());
    return answer.rows[0][answer.columns.findIndex(({ key }) => key === "id")];
"""
TAKE_STEP = f"""
    performance.clearResourceTimings();
    const start = performance.now();
    location.hash += arguments[0];
    {SETTLE}(() => arguments[1](performance.now() - start));
"""
LARGEST_ANSWER = """
    return Math.max(...performance.getEntriesByType("resource").map((r) => r.decodedBodySize));
"""


def take_steps(browser: Chrome, attune: Attune, result: Path) -> dict[str, tuple[float, float]]:
    """Milliseconds until each is drawn, and the kilobytes of its largest answer."""
    browser.get("about:blank")
    time.sleep(1)  # the browser is still taking down the page before
    start = time.monotonic()
    with serving([attune.program, "gui", "--no-open", "-r", result.name], result.parent) as url:
        browser.get(url)
        browser.execute_async_script(UNTIL_SETTLED)
        waited = 1000 * (time.monotonic() - start)
        figures = {FIRST_VIEW: (waited, browser.execute_script(LARGEST_ANSWER) / 1000)}
        root = browser.execute_script(ROOT_OF_TREE)
        for title, (view, change) in STEPS.items():
            browser.get(f"{url}#result={result.name}&view={view}")
            browser.execute_async_script(UNTIL_SETTLED)
            waited = browser.execute_async_script(TAKE_STEP, "&" + change.format(root=root))
            figures[title] = (waited, browser.execute_script(LARGEST_ANSWER) / 1000)
    return figures


def measure_gui(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    folder = scratch / "gui"
    folder.mkdir()
    small, *timed = (
        make_result(attune, folder, *size)
        for size in ((SAMPLES // 10, 0), (SAMPLES, 0), (FEW_SAMPLES, 0), (SAMPLES, SAMPLES // 10))
    )
    with chromium() as browser:
        of_small = take_steps(browser, attune, small)
        rounds = [[take_steps(browser, attune, result) for result in timed] for _ in range(repeats)]
    runs = [taken[0] for taken in rounds]
    rows = [
        [
            "10 million samples",
            "Until drawn, ms",
            f"... with only {FEW_SAMPLES:,}",
            "... with a million waits too",
            "Largest answer, KB",
            "... at a tenth of the samples",
        ]
    ]
    for title, (_, small_size) in of_small.items():
        times = (spread([run[title][0] for run in some], 0) for some in zip(*rounds))
        rows.append([title, *times, f"{runs[0][title][1]:.0f}", f"{small_size:.0f}"])
    print_table(rows)
    first = median(run[FIRST_VIEW][0] for run in runs)
    slowest = max(median(run[title][0] for run in runs) for title in STEPS)
    growth = max(runs[0][title][1] / size for title, (_, size) in of_small.items())
    return {
        f"the first view takes {first:.0f} ms; the goal is {FIRST_VIEW_GOAL_MS}": first
        < FIRST_VIEW_GOAL_MS,
        f"the slowest step takes {slowest:.0f} ms; the goal is {STEP_GOAL_MS}": slowest
        < STEP_GOAL_MS,
        f"ten times the samples make an answer {growth:.2f} times as large at most": growth < 1.5,
    }

"""The timeline, and text that could do harm, on results whose every number is known."""

import pytest
from selenium.webdriver import Keys

from support.capture import COUNTER, EVENT, INTERVAL, MARKER, MILLISECOND, SERIES, START, SUBJECT
from support.capture import Capture, encode_record
from support.page import number_in
from support.schedule import Schedule

THREADS, LANES, CHART = ".threads canvas", ".lanes canvas", ".stack-chart canvas"
MAIN, WORKER = 24 + 12, 48 + 12  # the middle of their rows
LANE = 70 + 12


def add_series(capture, shape, key, title, events, unit="ns"):
    """An event is its start, length, value and name."""
    series = capture._intern(SERIES, shape, key, title, unit)
    for start, length, value, name in events:
        subject = capture._intern(SUBJECT, "task", name) if name else 0
        fields = (START + start * MILLISECOND, value, 1, 0, 0, length * MILLISECOND, subject)
        capture.stream += encode_record(EVENT, series, *fields)


@pytest.fixture
def handover(replay):
    run = Schedule()
    main = run.thread("main")
    worker = run.thread("worker", creator=main)
    main.runs("main prepare", 200).waits(
        "main take", 400, "mutex", "queue", by=worker, at="work give"
    ).runs("main finish", 400)
    worker.runs("work fill", 100).is_preempted("work fill", 100).runs("work compute", 400)
    add_series(run, MARKER, "gc_pauses", "GC pauses", [(700, 100, 0, "young")])
    add_series(run, MARKER, "marks", "Marks", [(500, 0, 0, "warm")])
    add_series(run, COUNTER, "heap", "Heap", [(100, 0, 4000, ""), (600, 0, 9000, "")], "bytes")
    add_series(run, INTERVAL, "task_time", "Task time", [(0, 150, 150 * MILLISECOND, "load")])
    return replay(run)


def test_rows_show_states_wakers_and_the_critical_path(show, handover):
    page = show(handover)
    page.view("Timeline")
    assert page.text(".threads .labels > div").split() == "app PID 10 main 10 worker 11".split()
    assert [page.colour_at(THREADS, x, MAIN) for x in (0.15, 0.45, 0.85)] == [
        "running",
        "waiting",
        "running",
    ]
    assert [page.colour_at(THREADS, x, WORKER) for x in (0.15, 0.45, 0.85)] == [
        "preempted",
        "running",
        None,
    ]
    assert [
        page.colour_at(THREADS, x, row + 8) for row in (MAIN, WORKER) for x in (0.45, 0.85)
    ] == [None, "critical", "critical", None]
    between = [page.colour_at(THREADS, 0.6 + step / 2000, 47) for step in range(-3, 4)]
    assert "text" in between, "the arrow"
    tooltip = page.point(THREADS, 0.4, MAIN).splitlines()
    assert tooltip[0] == "Waiting for 400 ms: queue"
    assert tooltip[2:] == ["take", "main", "Woken by worker 11", "give", "work"]


def test_each_series_has_a_lane(show, handover):
    page = show(handover)
    page.view("Timeline")
    assert page.text(".lane").splitlines() == ["GC pauses", "Marks", "Heap", "9 kB", "Task time"]
    assert [page.point(LANES, x, 50).split()[0] for x in (0.05, 0.15, 0.45)] == [
        "2.00",
        "1.00",
        "1.00",
    ]
    assert page.point(LANES, 0.75, LANE).splitlines() == ["young", "100 ms, from 0.700000 s"]
    assert page.point(LANES, 0.5, LANE + 24).startswith("warm")
    assert [page.point(LANES, x, LANE + 48)[:4] for x in (0.05, 0.3, 0.9)] == ["", "4 kB", "9 kB"]
    assert page.point(LANES, 0.1, LANE + 72).startswith("load")

    page.view("GC pauses")
    assert [(row["name"], row["duration"]) for row in page.rows()] == [("young", "0.100 s")]
    page.view("Bottom-up")
    page.choose("Metric", "Task time")
    assert page.rows()[0]["task_time"] == "0.150 s"


def test_a_range_and_a_thread_filter_the_other_views(show, handover):
    page = show(handover)
    page.view("Timeline")
    page.drag(THREADS, 0.3, 0.7)
    page.click("[aria-label='Filter by worker 11']")
    page.view("Bottom-up")
    page.choose("Metric", "CPU time")
    expected = handover.times(
        "function", "--time-filter", *page.place["time-filter"], "--filter", "thread=11"
    )
    assert expected["compute"] == pytest.approx(0.3, abs=0.003)
    assert {row["name"]: number_in(row["cpu_time"]) for row in page.rows()} == {
        "compute": expected["compute"],
        "work": 0,
    }


def test_zooming_in_on_a_threads_stacks(show, handover):
    page = show(handover)
    page.view("Timeline")
    page.point(THREADS, 0.3, WORKER, clicks=1)
    assert [page.point(CHART, x, 28).split("\n")[0] for x in (0.05, 0.4, 0.8)] == [
        "fill",
        "compute",
        "",
    ]
    page.drag(THREADS, 0.15, 0.25)
    page.press("z")
    assert [page.point(CHART, x, 28).split("\n")[0] for x in (0.45, 0.55)] == ["fill", "compute"]
    assert "Zoom in" not in page.text(".stack-chart")
    page.press("w", "d")
    begin, end = map(float, page.place["zoom"][0].split(":"))
    assert (begin, end) == pytest.approx((0.1875, 0.2375), abs=0.003)


def test_findings_and_the_histogram_of_waits(show, handover):
    page = show(handover)
    assert page.text(".histogram span").splitlines() == ["0.000 s", "0.900 s", "0.100 s"]
    page.click(".finding a", "See it in Bottom-up →")
    assert page.place["filter"] == ["sync_object=queue"]
    assert (page.rows()[0]["name"], page.rows()[0]["caused_wait_time"]) == ("give", "0.400 s")


def test_many_threads_and_rows_come_as_they_are_needed(show, replay):
    capture = Capture()
    for n in range(300):
        capture.run(["main", f"job{n}"], 1 + (n < 299), thread=(f"t{n}", 100 + n))
    page = show(replay(capture))
    page.view("Timeline")
    assert "t299" not in page.text(".threads")
    page.driver.execute_script("arguments[0].scrollTop = 1e6", page.find(".threads"))
    page.settle()
    page.settle()
    assert "t299" in page.text(".threads")

    page.view("Bottom-up")
    page.click(".label")
    page.press(Keys.END)
    assert page.text(".more") == "101 more…"
    page.click(".more")
    page.press(Keys.END)
    assert [row["name"] for row in page.rows()[-2:]] == ["job299", "main"]


def test_a_deep_recursion(show, replay):
    page = show(replay(Capture().run(["main", *["descend"] * 3000], 5)))
    page.view("Top-down")
    page.click(".label")
    page.press("*")
    assert (page.selected()["depth"], page.selected()["cpu_time"]) == (3000, "0.005 s")
    assert "2,801 outer frames" in page.text(".frames .hint")


HARMFUL = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "a&b=c#d%20+\"'", "cut \udcc3"]


def test_names_stay_text(show, replay, folder):
    capture = Capture(command=HARMFUL[0])
    for n, name in enumerate(HARMFUL):
        capture.run(["main", name], 9 - n, thread=(name, 20 + n))
    result = replay(capture)
    names = [*HARMFUL[:-1], "cut \ufffd"]
    page = show(result)
    for title in page.text("nav a").splitlines():
        page.view(title)
        assert not page.all("img")
    page.view("Bottom-up")
    assert [row["name"] for row in page.rows()[:4]] == names
    page.click(".label", HARMFUL[2])
    page.press("f")
    assert [row["name"] for row in page.rows()] == [HARMFUL[2], "main"]
    assert not page.complaints()

    result.attune.run("export", "html", "-r", result.path, "-o", folder / "all.html")
    page = show(folder / "all.html")
    assert [row["name"] for row in page.rows()] == names and not page.all("img")

"""Every number of every report, on results whose samples the test wrote itself."""

import shutil

import pytest

from support.capture import MILLISECOND, STACK, START, Capture

LIBC = "@/usr/lib/libc.so.6"
WORKER = {"thread": ("worker", 11), "cpu": 1}
CHILD = {"thread": ("helper", 20), "process": ("helper", 20)}


@pytest.fixture(scope="module")
def result(replayer, workspace):
    """One second of CPU time, in this order."""
    capture = Capture()
    capture.run("main parse scan", 400)
    capture.run("main parse", 100)
    capture.run(f"main parse malloc{LIBC} grow{LIBC}", 50)
    capture.run("main walk visit walk visit walk", 200)
    capture.run(f"start{LIBC} serve scan", 150, **WORKER)
    capture.run("main pack@/work/libpack.so", 100, **CHILD)
    folder = workspace / "queries"
    folder.mkdir()
    return replayer.result(capture, folder)


def cells(rows, *keys):
    """With times in milliseconds."""
    return [
        tuple(round(row[key] * 1000) if "time" in key else row[key] for key in keys) for row in rows
    ]


def self_times(result, *options, key="function"):
    return {name: round(time * 1000) for name, time in result.times(key, *options).items() if time}


def tree(result, report, *options, metric="cpu_time_total"):
    rows = cells(result.rows(*options, report=report), "depth", "function", metric)
    return [f"{'.' * depth}{function} {time}" for depth, function, time in rows]


def test_hotspots_count_a_recursive_function_once(result):
    assert cells(result.rows(), "function", "cpu_time", "cpu_time_total", "samples") == [
        ("scan", 550, 550, 550),
        ("walk", 200, 200, 200),
        ("parse", 100, 550, 100),
        ("pack", 100, 100, 100),
        ("grow", 50, 50, 50),
        ("main", 0, 850, 0),
        ("visit", 0, 200, 0),
        ("start", 0, 150, 0),
        ("serve", 0, 150, 0),
        ("malloc", 0, 50, 0),
    ]


def test_json_table_has_the_promised_shape(result):
    table = result.json("hotspots")
    assert all(set(column) == {"key", "title", "unit"} for column in table["columns"])
    assert [column["key"] for column in table["columns"]] == list(table["rows"][0])
    assert {"key": "cpu_time", "title": "CPU time", "unit": "s"} in table["columns"]
    assert (table["rows"][0]["cpu_time"], table["rows"][0]["cpu_time_percent"]) == (0.55, 55)


def test_summary(result):
    expected = {"elapsed_time": 1, "cpu_time": 1, "engine": "perf", "samples": 1000}
    expected |= {"lost_samples": 0, "truncated_samples": 0, "processes": 2, "threads": 3}
    assert {key: result.summary[key] for key in expected} == expected
    assert result.summary["findings"][0] == {
        "evidence": {"report": "caller-callee", "function": "scan"},
        "title": "scan takes 55% of the CPU time",
        "detail": "73% of that time comes from parse. It is in app.",
    }


@pytest.mark.parametrize(
    "key, expected",
    [
        ("module", {"app": 850, "libpack.so": 100, "libc.so.6": 50}),
        ("thread", {"main": 750, "worker": 150, "helper": 100}),
        ("process", {"app": 900, "helper": 100}),
        ("cpu", {0: 850, 1: 150}),
    ],
)
def test_group_by(result, key, expected):
    assert self_times(result, key=key) == expected


def test_group_by_two_keys(result):
    rows = result.rows("--group-by", "thread,function", "--filter", "function=scan")
    assert cells(rows, "tid", "function", "cpu_time") == [(10, "scan", 400), (11, "scan", 150)]


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--filter module=libc.so.6", {"grow": 50}),
        ("--filter module!=app", {"grow": 50, "pack": 100}),
        ("--filter thread=worker", {"scan": 150}),
        ("--filter thread=11 --filter thread=helper", {"scan": 150, "pack": 100}),
        ("--filter process=app --filter cpu!=1 --filter function=scan", {"scan": 400}),
        ("--filter process=20", {"pack": 100}),
        ("--filter module=c.so.6", {}),
        ("--function walk", {"walk": 200}),
        ("--focus parse", {"scan": 400, "parse": 100, "grow": 50}),
        ("--time-filter 0.3:0.45", {"scan": 100, "parse": 50}),
        ("--time-filter :0.001", {"scan": 1}),
        ("--time-filter 0.95:", {"pack": 50}),
        ("--time-filter 0.5:0.55 --call-stack-mode all", {"grow": 50}),
        ("--time-filter 0.5:0.55 --call-stack-mode user-plus-one", {"malloc": 50}),
        ("--time-filter 0.5:0.55 --call-stack-mode user-only", {"parse": 50}),
        ("--focus grow --call-stack-mode user-only", {"parse": 50}),
    ],
)
def test_selection(result, options, expected):
    assert self_times(result, *options.split()) == expected


def test_summary_follows_the_selection(result):
    summary = result.json("summary", "--time-filter", "0.7:0.9", "--filter", "thread=worker")
    assert (summary["elapsed_time"], summary["cpu_time"], summary["threads"]) == (0.2, 0.15, 1)


@pytest.mark.parametrize(
    "key, expected",
    [("cpu-time-total", ["main", "scan", "parse"]), ("function", ["grow", "main", "malloc"])],
)
def test_sort_comes_before_limit(result, key, expected):
    table = result.json("hotspots", "--sort", key, "--limit", "3")
    assert [row["function"] for row in table["rows"]] == expected
    assert table["rows_omitted"] == 7


def test_top_down(result):
    assert tree(result, "top-down") == [
        "main 850",
        ".parse 550",
        "..scan 400",
        "..malloc 50",
        "...grow 50",
        ".walk 200",
        "..visit 200",
        "...walk 200",
        "....visit 200",
        ".....walk 200",
        ".pack 100",
        "start 150",
        ".serve 150",
        "..scan 150",
    ]


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--limit 3", ["main 850", ".parse 550", "..scan 400"]),
        ("--depth 1", ["main 850", "start 150"]),
        ("--min-percent 50", ["main 850", ".parse 550"]),
        ("--function serve", ["start 150", ".serve 150", "..scan 150"]),
        ("--focus walk --fold-recursion", ["main 200", ".walk 200"]),
    ],
)
def test_top_down_pruned(result, options, expected):
    assert tree(result, "top-down", *options.split()) == expected


def test_bottom_up(result):
    assert tree(result, "bottom-up", "--limit", "1", metric="cpu_time") == [
        "scan 550",
        ".parse 400",
        "..main 400",
        ".serve 150",
        "..start 150",
    ]


@pytest.mark.parametrize(
    "function, expected",
    [
        (
            "parse",
            [
                ("caller", "main", 100, 550),
                ("self", "parse", 100, 550),
                ("callee", "scan", 400, 400),
                ("callee", "malloc", 0, 50),
            ],
        ),
        (
            "walk",
            [
                ("caller", "main", 0, 200),
                ("caller", "visit", 200, 200),
                ("self", "walk", 200, 200),
                ("callee", "visit", 0, 200),
            ],
        ),
    ],
)
def test_caller_callee(result, function, expected):
    rows = result.rows("--function", function, report="caller-callee")
    assert cells(rows, "relation", "function", "cpu_time", "cpu_time_total") == expected


def test_folded(result):
    assert result.attune.run("export", "folded").stdout.splitlines() == [
        "main;pack 100000",
        "main;parse 100000",
        "main;parse;malloc;grow 50000",
        "main;parse;scan 400000",
        "main;walk;visit;walk;visit;walk 200000",
        "start;serve;scan 150000",
    ]
    assert result.stacks("--threads", "--filter", "cpu=1") == {
        ("app (pid 10)", "worker (tid 11)", "start", "serve", "scan"): 150000
    }


def test_function_may_be_named_without_scope_or_template_arguments(replay):
    result = replay(
        Capture().run(["ns::Map<int, char>::find"], 3).run("a::run", 2).run("b::run", 1)
    )
    for typed in ("find", "Map::find", "ns::Map<int, char>::find"):
        assert self_times(result, "--function", typed) == {"ns::Map<int, char>::find": 3}
    errors = result.attune.run("report", "hotspots", "--function", "run", status=1).stderr
    assert "a::run; b::run" in errors


def test_waits_are_a_second_metric_and_are_cut_at_a_time_filter(replay):
    capture = Capture().run("main work", 100).wait("main lock", 400, "queue_mutex")
    result = replay(capture.wait("main read", 100, "/dev/tty"))
    rows = result.rows("--sort", "wait_time", "--time-filter", "0.05:0.2")
    assert cells(rows, "function", "cpu_time", "wait_time", "wait_time_total") == [
        ("lock", 0, 100, 100),
        ("main", 0, 0, 100),
        ("work", 50, 0, 0),
    ]
    rows = result.rows("--group-by", "sync-object", "--sort", "wait_time", "--limit", "2")
    assert cells(rows, "sync_object", "wait_time") == [("queue_mutex", 400), ("/dev/tty", 100)]
    assert result.stacks("--metric", "wait_time") == {
        ("main", "lock"): 400000,
        ("main", "read"): 100000,
    }


def test_parts_have_their_own_ids_and_clocks(replay):
    first = replay(Capture(host="one").run("main solve", 30).run("main send", 10))
    late = Capture(host="two", rank=1, start_time=2 * START, clock_offset=20 * MILLISECOND - START)
    late.now = 1000
    shutil.copy(replay(late.run("main send", 50)).path / "result.db", first.path / "result.1.db")

    assert self_times(first) == {"solve": 30, "send": 60}
    assert self_times(first, key="host") == {"one": 40, "two": 50}
    assert self_times(first, "--time-filter", "0.01:0.035", key="rank") == {0: 25, 1: 15}
    assert first.summary["elapsed_time"] == 0.07


@pytest.mark.parametrize(
    "report", ["summary", "hotspots", "top-down", "bottom-up", "caller-callee"]
)
def test_what_is_missing_is_told_in_every_report_and_format(replay, report):
    capture = Capture(lost_samples=1234, throttled_samples=56)
    result = replay(capture.run("main work", 90).run(["[truncated: stack too deep]", "work"], 10))
    assert [result.summary[f"{kind}_samples"] for kind in ("lost", "throttled", "truncated")] == [
        1234,
        56,
        10,
    ]
    for form in ("text", "csv", "json"):
        done = result.attune.run("report", report, "--format", form)
        for told in ("keep up: 1,234.", "about 56.", "10 under [truncated: stack too deep]"):
            assert told in done.stdout + done.stderr
    assert "keep up: 1,234." in result.attune.run("export", "folded").stderr


@pytest.mark.parametrize(
    "capture, title",
    [
        (Capture().run("main work", 20), "There are too few samples to rely on"),
        (Capture(), "No samples were taken"),
        (
            Capture().run("main work", 150).run(f"main load malloc{LIBC} grow{LIBC}", 50),
            "Allocating and freeing memory takes 25% of the CPU time",
        ),
        (
            Capture(accounted_cpu_time=100 * MILLISECOND)
            .run("main", 100)
            .wait("main", 400, "pipe"),
            "The program was mostly not running",
        ),
    ],
)
def test_findings(replay, result, capture, title):
    assert title in [finding["title"] for finding in replay(capture).summary["findings"]]
    assert title not in result.text("summary")


def test_stack_of_any_depth(replay):
    result = replay(Capture().run(["main", *["descend"] * 20000], 5))
    assert result.rows(report="top-down")[-1]["depth"] == 20000
    assert "descend" in result.text("top-down", "--limit", "0")
    assert result.stacks("--fold-recursion") == {("main", "descend"): 5000}


def test_system_summary_names_the_busiest_program(replay):
    capture = Capture(target="system").run("main", 40)
    for pid in (20, 21):
        capture.run("main", 30, thread=("my cc", pid), process=("my cc", pid))
    finding = replay(capture).summary["findings"][0]
    assert finding["title"] == "The program my cc takes 60% of the CPU time"
    assert "--filter 'process=my cc'" in finding["detail"]


def test_a_result_of_several_chunks_loses_nothing_between_them(replay):
    capture = Capture()
    capture.run("main early", 70_000).run("main middle", 70_000, **WORKER)
    capture.wait("main lock", 5, "gate").run("main late", 70_000, cpu=2)
    result = replay(capture)
    assert result.amounts("cpu_time", "cpu") == {0: 70, 1: 70, 2: 70}
    assert result.amounts("wait_time", "function")["lock"] == 0.005
    times = result.amounts("cpu_time", "function", "--time-filter", "60:150.005")
    assert +times == {"early": 10, "middle": 70, "late": 10}


def test_module_of_a_truncation_can_be_filtered_by_the_name_that_it_shows(replay):
    result = replay(Capture().run("main", 3).run(["[truncated: ran between samples]"], 2))
    assert result.times("module", "--filter", "module=[unknown]") == {"[unknown]": 0.002}


def test_stack_with_two_ids_is_one_in_every_view(replay):
    def run(forgets):
        capture = Capture().run("main work", 3)
        if forgets:
            capture._ids[STACK] = dict.fromkeys(range(2))
        return replay(capture.run("main work", 4))

    once, twice = run(False), run(True)
    for report in ("hotspots", "top-down", "bottom-up", "caller-callee"):
        assert twice.rows(report=report) == once.rows(report=report)
    assert twice.attune.run("export", "folded").stdout == "main;work 7000\n"

"""The numbers of devices, on made-up captures. The rigs have OpenCL, CUDA and XRT."""

import json

import pytest

from support.devices import DeviceCapture

LANES, FIRST_LANE, LANE_HEIGHT = ".lanes canvas", 82, 24


def pipeline(spins=False):
    """100 ms. `aside` overlaps the upload, and nothing waits for it."""
    capture = DeviceCapture(analysis="offload", switches="exact, with wakers", usable_cpus=2)
    capture.wait("main", 1, "start").run("main load", 19)
    capture.issue("main feed", "upload", 20, 40, size=8000).issue("main feed", "solve", 40, 80)
    capture.issue("main other", "aside", 30, 35, queue="B")
    capture.run("main chat", 10).await_queue("main finish", 82, spins=spins)
    return capture.run("main save", 18)


@pytest.fixture
def result(replay):
    return replay(pipeline())


def test_by_kernel_queue_and_caller(result):
    keys = "calls device_time queue_delay transferred_bytes bandwidth".split()
    rows = {x["kernel"]: [x[key] for key in keys] for x in result.rows("--group-by", "kernel")}
    assert rows["solve"] == [1, 0.04, 0.02, 0, None]
    assert rows["upload"] == [1, 0.02, 0, 8000, 400000]
    assert result.amounts("device_time", "queue")["B of GPU"] == 0.005
    assert result.amounts("device_time_total")["feed"] == 0.06
    assert result.amounts("device_wait_time")["finish"] == 0.052
    assert result.amounts("wait_time", "sync_object")["A of GPU"] == 0.052
    assert "[none]" not in result.text("hotspots", "--group-by", "kernel")


def test_a_range_takes_its_part(result):
    options = "--time-filter", "0.025:0.05"
    summary = result.json("summary", *options)
    keys = "device_time calls transferred_bytes device_busy_time device_overlap_time".split()
    assert [summary[key] for key in keys] == [0.03, 2, 6000, 0.025, 0.005]
    assert [x["kernel"] for x in result.rows(*options, report="operations")] == ["solve", "aside"]


def test_use_over_time(result):
    (device,) = result.rows(report="devices")
    uses = [f"device_{use}_time" for use in ("busy", "compute", "transfer", "overlap")]
    assert [device[key] for key in uses] == [0.06, 0.045, 0.02, 0.005]
    rows = result.rows("--limit", "5", report="timeline")
    assert [row[uses[0]] for row in rows] == pytest.approx([0, 0.02, 0.02, 0.02, 0])
    assert result.rows("--filter", "queue=B of GPU", report="devices")[0][uses[0]] == 0.005


@pytest.mark.parametrize("spins", [False, True])
def test_critical_path_runs_through_the_device(replay, spins):
    critical = replay(pipeline(spins)).amounts("critical_time")
    assert (critical["solve"], critical["upload"], critical["finish"]) == pytest.approx(
        (0.04, 0.02, 0.002), abs=0.0011
    )
    assert critical["aside"] == 0 and critical["chat"] <= 0.001
    assert sum(critical.values()) == pytest.approx(0.1)


def test_path_stays_on_the_host_while_the_driver_holds_a_command_back(replay):
    capture = DeviceCapture(analysis="offload").wait("main", 1, "start")
    capture.issue("main", "late", 31, 50, submitted=30).run("main chat", 29)
    critical = replay(capture.await_queue("main finish", 50)).amounts("critical_time")
    assert critical["late"] == 0.02 and critical["chat"] == pytest.approx(0.029)


def test_idle_device_blames_only_what_ran_without_it(result):
    (finding,) = result.findings("idle")
    assert finding["title"] == "The device sits idle while load runs"


def test_trace_has_a_track_for_each_queue(result):
    events = json.loads(result.attune.run("export", "trace", "-r", result.path).stdout)
    events = events["traceEvents"]
    names = {x["tid"]: x["args"]["name"] for x in events if x.get("name") == "thread_name"}
    slices = [(names[x["tid"]], x["name"], x["ts"], x["dur"]) for x in events if x["ph"] == "X"]
    assert ("B of GPU", "aside", 30000, 5000) in slices and len(slices) == 3
    assert [(x["tid"], x["ts"]) for x in events if x["ph"] == "s"] == [(10, 20000)] * 3


@pytest.mark.unsanitized
def test_page_links_a_kernel_to_its_call(show, result):
    page = show(result)
    assert "solve" in page.text("[aria-label='Top kernels']")
    page.view("Timeline")
    assert page.text(".lane").splitlines()[-2:] == ["A of GPU", "B of GPU"]
    down = FIRST_LANE + 4 * LANE_HEIGHT
    tooltip = page.point(LANES, 0.6, down).splitlines()
    assert tooltip[0] == "solve" and tooltip[2].startswith("Issued 20 ms earlier in feed")
    page.point(LANES, 0.6, down, clicks=1)
    assert page.place["function"] == ["feed"]


def test_program_without_a_device_gets_a_profile_and_a_note(attune):
    attune.analysis = "offload"
    result = attune.collect("sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done")
    assert result.findings("No work on a device") and result.summary["samples"] > 10
    assert "no work of a device" in attune.refusal("report", "devices", status=1)
    assert "that it starts" in attune.refusal("collect", "offload", "--system", status=125)

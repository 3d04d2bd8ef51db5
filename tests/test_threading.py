"""Concurrency, the critical path, and the findings that come of them."""

import random
import re

import pytest

from support.processes import TWO_CPUS
from support.programs import SOURCES


@pytest.fixture
def on_two_cpus(threading):
    if "," not in TWO_CPUS:
        pytest.skip("absent hardware: a second CPU")
    return lambda *command: threading.collect("taskset", "-c", TWO_CPUS, *command)


def critical(result, *options):
    rows = result.rows(*options, report="critical-path")
    return {row["function"]: row["critical_time_total"] for row in rows}


def bands(result):
    return {band["band"]: band["elapsed_time"] for band in result.summary["bands"]}


def test_hottest_function_is_off_the_critical_path(on_two_cpus, programs):
    program = programs.build("teams.c")
    result = on_two_cpus(program, "off_path", "500")
    cpu_times = result.amounts("cpu_time_total")
    assert cpu_times["hottest"] > cpu_times["decisive"]
    path = critical(result)
    assert path["decisive"] > 0.45 and path.get("hottest", 0) < 0.02
    assert path.get("tick", 0) < 0.002
    total = sum(result.amounts("critical_time").values())
    assert total == pytest.approx(result.summary["elapsed_time"], rel=0.03)

    (finding,) = result.findings("decisive decides")
    # Without `decisive`, the run would last as long as the worker did.
    promised = float(re.search(r"at most (\S+) s", finding["detail"])[1])
    if result.attune.engine == "ptrace":
        assert promised == pytest.approx(0.18, abs=0.05)
    else:
        assert "hottest uses more CPU time" in finding["detail"]
        worker = result.amounts("wall_time", "thread")["worker"]
        assert promised == pytest.approx(result.planted["elapsed"] - worker, abs=0.04)
    faster = on_two_cpus(program, "off_path", "0")
    assert critical(faster)["hottest"] > 0.55

    # The tickers wait for most of the time, and by design.
    assert result.amounts("wait_time", "sync_object")["Sleep in tick"] > 2
    assert result.summary["top_waits"][0]["sync_object"] == "Sleep in off_path"
    assert result.summary["idle_wait_time"] > 2


def test_serial_phase(on_two_cpus, programs):
    result = on_two_cpus(programs.build("teams.c"), "serial_start")
    (finding,) = result.findings("Serial phase")
    assert "in prepare" in finding["detail"] and not result.findings("Imbalance")
    rows = result.rows(report="concurrency")
    busy_time = sum(row["busy_cpus"] * row["elapsed_time"] for row in rows)
    assert busy_time == pytest.approx(result.summary["cpu_time"], rel=0.01)
    assert sum(row["wait_time"] for row in rows) == pytest.approx(result.summary["wait_time"])
    assert bands(result)["Poor"] > 0.29 and result.summary["usable_cpus"] == 2
    path = critical(result)
    assert path["prepare"] > 0.29 and path["share"] > 0.24


def test_imbalance(on_two_cpus, programs):
    result = on_two_cpus(programs.build("teams.c"), "uneven")
    (finding,) = result.findings("Imbalance")
    assert "share" in finding["title"] and "Thread second" in finding["detail"]
    assert float(re.search(r"at most (\S+) s", finding["detail"])[1]) == pytest.approx(0.2, rel=0.3)
    assert not result.findings("Serial") and not result.findings("Oversubscription")
    assert critical(result).get("small_share", 0) < 0.02


def test_oversubscription(on_two_cpus, programs):
    result = on_two_cpus(programs.build("teams.c"), "crowd")
    assert "competed for 2 CPUs" in result.findings("Oversubscription")[0]["detail"]
    assert bands(result)["Over"] > result.summary["elapsed_time"] / 2
    assert result.amounts("preempted_time_total")["share"] > 0.5
    assert not result.findings("Serial") and not result.findings("Imbalance")


def test_spinning_is_not_work(on_two_cpus, programs):
    result = on_two_cpus(programs.build("teams.c"), "spinning")
    summary = result.summary
    spinner = result.amounts("cpu_time", "thread")["spinner"]
    assert summary["spin_time"] == pytest.approx(spinner, rel=0.05)
    assert summary["average_busy_cpus"] < 1.05
    assert "spin_at_gate" in result.findings("Spinning")[0]["detail"]
    assert critical(result)["prepare"] > 0.28


RUNTIMES = {
    "libgomp": ("loop.c", "gcc", "-fopenmp"),
    "libomp": ("loop.c", "clang", "-fopenmp"),
    "tbb": ("tasks.cpp", "g++", "-ltbb"),
}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_hotspots_tell_a_runtime_from_its_work(attune, programs, runtime):
    source, compiler, flag = RUNTIMES[runtime]
    attune.environment |= {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "active"}
    result = attune.collect(programs.build(source, "-O2", "-g", flag, compiler=compiler))
    summary = result.summary
    parts = [summary[f"{part}_time"] for part in ("effective", "spin", "overhead")]
    assert sum(parts) == pytest.approx(summary["cpu_time"])
    assert summary["effective_time"] == pytest.approx(result.planted["work"], rel=0.2)
    assert summary["spin_time"] + summary["overhead_time"] > 0.003
    assert runtime == "tbb" or summary["spin_time"] > 3 * summary["overhead_time"]


@pytest.mark.parametrize("policy", ["active", "passive"])
def test_uneven_openmp_loop(threading, on_two_cpus, programs, policy):
    threading.environment |= {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": policy}
    result = on_two_cpus(programs.build("loop.c", "-O2", "-g", "-fopenmp"))
    assert "triangle_row" in result.findings("Imbalance")[0]["title"]
    assert result.findings("triangle_row decides")
    assert critical(result)["triangle_row"] > result.planted["work"] * 0.6
    if policy == "passive":
        assert result.summary["top_waits"][0]["sync_kind"] == "barrier"


@pytest.mark.heavy
def test_xz(threading, on_two_cpus):
    words = [f"{n:x}" for n in range(5000)]
    text = threading.folder / "text"
    text.write_text(" ".join(random.Random(1).choices(words, k=1_000_000)))
    result = on_two_cpus("xz", "-T4", "--block-size=500k", "--keep", "--no-warn", text)
    assert result.findings("Oversubscription") and not result.findings("lock")
    modules = result.amounts("critical_time", "module")
    lzma = sum(time for name, time in modules.items() if name.startswith("liblzma"))
    assert lzma > 0.7 * result.summary["elapsed_time"]
    assert result.rows("--group-by", "sync_kind")[0]["sync_kind"] == "condition_variable"


def test_make(threading, on_two_cpus, programs):
    split = programs.build("split.c")
    (threading.folder / "Makefile").write_text(
        f"last: slow quick\n\t@sleep 0.3\nslow:\n\t@{split} 400 0 0\n"
        f"quick:\n\t@gcc -c {SOURCES / 'plugin.c'} -fsyntax-only || true\n"
    )
    threading.environment = {k: v for k, v in threading.environment.items() if k[:4] != "MAKE"}
    result = on_two_cpus("make", "-j2")
    processes = result.amounts("critical_time", "process")
    assert processes["split"] > 0.38 and processes["sleep"] > 0.29 and processes["cc1"] < 0.01
    assert result.findings("Waiting for Sleep in") and result.findings("two_lines decides")

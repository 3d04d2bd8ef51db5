"""performance-snapshot and counter-monitor, which need no hardware counters."""

import csv
import re
import shlex

import pytest

from support.processes import collecting

MEGABYTE = 1 << 20


@pytest.mark.parametrize(
    "scene, analyses",
    [
        ("computes", ["hotspots", "uarch-exploration"]),
        ("sleeps", ["threading"]),
        ("contends", ["threading"]),
        ("faults", ["memory-access"]),
        ("reads", ["io"]),
    ],
)
def test_snapshot_names_the_next_analysis(plain_attune, counted, scene, analyses):
    plain_attune.analysis = "performance-snapshot"
    summary = plain_attune.collect(counted, scene).summary
    _, verb, analysis, *rest = shlex.split(summary["next_command"])
    assert (verb, rest) == ("collect", ["--", str(counted), scene]) and analysis in analyses
    assert summary["findings"][0]["detail"].endswith(summary["next_command"])


def test_snapshot_of_a_program_that_waits_for_its_input(attune):
    attune.analysis = "performance-snapshot"
    result = attune.collect("sh", "-c", "sleep 0.6 | cat")
    assert "collect io --" in result.summary["next_command"]
    assert result.summary["target_io_wait_time"] == pytest.approx(0.6, abs=0.2)


def test_snapshot_knows_the_waits_of_a_32_bit_program(attune, programs):
    attune.analysis = "performance-snapshot"
    result = attune.collect(programs.build("teams.c", "-O2", "-g", "-m32"), "contended")
    assert result.summary["target_lock_wait_time"] > 0


def test_snapshot_has_the_kernels_totals(each_engine, attune, counted):
    attune.analysis = "performance-snapshot"
    result = attune.collect("sh", "-c", '"$0" two_phases; true', counted)
    summary = result.summary
    cpu_time = summary["target_user_time"] + summary["target_kernel_time"]
    assert cpu_time == pytest.approx(result.planted["cpu_time"], abs=0.05)
    assert 40 * MEGABYTE < summary["target_memory"] < 50 * MEGABYTE
    assert 10240 < summary["target_page_faults"] < 11000
    assert summary["target_written_bytes"] == pytest.approx((30 << 16) + 25_000, abs=100)
    for line in ("CPUs .* in user code", "Waiting .* for I/O", "Memory .* page faults", "I/O "):
        assert re.search(f"^{line}", result.closing_summary, re.MULTILINE)


def test_snapshot_counts_a_program_to_its_end(attune, counted):
    attune.analysis = "performance-snapshot"
    result = attune.collect(counted, "faults")
    assert result.summary["target_page_faults"] == pytest.approx(result.planted["faults"], abs=300)


def test_snapshot_of_a_running_process(attune, own_processes):
    attune.analysis = "performance-snapshot"
    script = "x = bytearray(50_000_000); print('ready', flush=True)\nwhile True: pass"
    process = own_processes("/usr/bin/python3", "-Sc", script).wait_until_ready()
    with collecting(attune, "--target-pid", process.pid) as run:
        run.wait_for_samples()
        summary = run.stop().summary
    assert summary["next_command"].endswith(f"--target-pid {process.pid}")
    assert summary["runtimes"].startswith("Python") and summary["target_memory"] > 50e6
    assert summary["target_page_faults"] < 1000, "only those since it was attached to"


def test_monitor_shows_when_things_happened(plain_attune, counted):
    plain_attune.analysis = "counter-monitor"
    result = plain_attune.collect(
        counted, "two_phases", options=["--interval", "2", "--event", "page-faults"]
    )
    rows = result.rows(report="timeline")
    grown = next(i for i, row in enumerate(rows) if (row["target_memory"] or 0) > 10 * MEGABYTE)
    split = grown - 2
    before, after = rows[:split], rows[split:]
    assert sum(row["target_user_time"] for row in before) == pytest.approx(0.36, abs=0.08)
    assert (
        sum(row["page_faults"] for row in before)
        < 300
        < 10240
        <= sum(row["page_faults"] for row in after)
    )
    for key in ("page_faults", "target_written_bytes", "machine_loopback_bytes", "cpu_0_busy_time"):
        assert sum(row[key] for row in rows) == pytest.approx(result.summary[key], abs=1e-3), key
    assert result.summary["machine_loopback_bytes"] >= 6
    assert (
        result.summary["machine_user_time"] > 0.3 and result.summary["machine_page_faults"] >= 10240
    )

    late = result.json("summary", "--time-filter", f"{rows[-5]['start_time']}:")
    assert late["target_user_time"] < 0.03 and late["target_memory"] > 40 * MEGABYTE
    assert (
        len(
            list(
                csv.DictReader(
                    result.text("timeline", "--format", "csv", "--limit", "7").splitlines()
                )
            )
        )
        == 7
    )
    assert re.search(r"^Resident memory .* MB +▁+.*█", result.text("timeline"), re.MULTILINE)


def test_pause_is_a_gap_and_no_zero(attune, counted):
    attune.analysis = "counter-monitor"
    result = attune.collect(counted, "sleeps", options=["--interval", "1", "--resume-after", "0.3"])
    rows = result.rows(report="timeline")
    assert {row["machine_switches"] for row in rows if row["start_time"] < 0.28} == {None}
    assert rows[-2]["machine_switches"] is not None


def test_any_result_has_cpu_use_over_time(attune, counted):
    result = attune.collect(counted, "computes")
    total = sum(row["cpu_time"] for row in result.rows(report="timeline"))
    assert total == pytest.approx(result.summary["cpu_time"], abs=0.005)


def test_frequency_and_disks_of_a_made_up_machine(root_attune):
    """The target itself moves the counters. A volume has no device, and is not counted again."""
    prepare = """
        mount -t tmpfs none /sys/block
        for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
            mount -t tmpfs none "$cpu" && mkdir "$cpu/cpufreq"
            echo 2400000 >"$cpu/cpufreq/scaling_cur_freq"
        done
        mkdir -p /sys/block/disk/device /sys/block/volume
        echo 1 0 100 0 1 0 200 | tee /sys/block/disk/stat >/sys/block/volume/stat
        exec "$@"
    """
    attune = root_attune.under("unshare", "--mount", "sh", "-ec", prepare, "sh")
    attune.analysis = "counter-monitor"
    transfer = "echo 2 0 110 0 2 0 260 | tee /sys/block/disk/stat /sys/block/volume/stat"
    summary = attune.collect("sh", "-c", transfer).summary
    assert summary["machine_frequency"] == 2400
    assert summary["machine_disk_read_bytes"] == 10 * 512
    assert summary["machine_disk_written_bytes"] == 60 * 512

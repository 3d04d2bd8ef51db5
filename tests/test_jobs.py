"""The ranks of a job, told as launchers tell them, and OpenMP. The rigs have a real MPI."""

import json
import shutil
from contextlib import ExitStack

import pytest

from support.attune import Result
from support.capture import MILLISECOND, START, Capture
from support.processes import TWO_CPUS
from support.programs import line_of

LAUNCHERS = {
    "Open MPI": "OMPI_COMM_WORLD_RANK={rank} OMPI_COMM_WORLD_SIZE={count} PMIX_NAMESPACE={job}",
    "Hydra": "PMI_RANK={rank} PMI_SIZE={count} SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2",
    "srun": "SLURM_PROCID={rank} SLURM_STEP_NUM_TASKS={count} SLURM_JOB_ID=7 SLURM_STEP_ID={job}",
}
MPI = "@/usr/lib/libmpi.so.40"


def start_ranks(attune, ranks, *words, launcher="Open MPI", count=4, job=1):
    settings = (LAUNCHERS[launcher].format(rank=rank, count=count, job=job) for rank in ranks)
    return [attune.under("env", *each.split()).start("collect", *words) for each in settings]


def run_job(*arguments, status=0, **options):
    processes = start_ranks(*arguments, **options)
    errors = [process.communicate()[1] for process in processes]
    assert {process.returncode for process in processes} == {status}, errors
    return errors


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_share_a_folder_that_no_other_job_gets(attune, folder, programs, launcher):
    words = ["hotspots", "-r", "a/job", programs.build("split.c"), "20", "0", "0"]
    errors = run_job(attune, range(4), *words, launcher=launcher)
    assert ["Elapsed" in text for text in errors] == [True, False, False, False]
    result = Result(attune, folder / "a/job")
    assert set(result.times("rank")) == {0, 1, 2, 3} and len(result.times("host")) == 1
    assert result.summary["engine"] != "bpf" and result.summary["elapsed_time"] < 5

    before = {file: file.read_bytes() for file in result.path.iterdir()}
    for ranks, count in ((range(4), 4), (range(3, 6), 6)):
        errors = run_job(attune, ranks, *words, launcher=launcher, count=count, job=2, status=125)
        assert all("is not empty" in text for text in errors)
    assert {file: file.read_bytes() for file in result.path.iterdir()} == before


def test_jobs_without_a_folder_and_with_only_some_ranks(attune, folder):
    run_job(attune, range(4), "hotspots", "true")
    run_job(attune, range(4), "hotspots", "absent", job=2, status=127)
    run_job(attune, (1, 3), "hotspots", "true", job=3)
    parts = {each.name: len(list(each.glob("result*"))) for each in folder.iterdir()}
    assert parts == {"r000hs": 4, "r001hs": 2}
    (folder / "r001hs/result.2.db").touch()
    summary = json.loads(attune.run("report", "summary", "--format", "json").stdout)
    assert "This result has 2 of the job's 4 ranks." in summary["notes"]


def test_job_in_a_folder_that_it_cannot_write_to(plain_attune, folder):
    run_job(plain_attune, range(2), "hotspots", "true", count=2)
    folder.chmod(0o555)
    errors = run_job(plain_attune, range(2), "hotspots", "true", count=2, job=2, status=125)
    assert all("r001hs" in text and "denied" in text for text in errors)


def test_batch_script_and_lone_task_are_no_ranks(attune):
    for settings in (["SLURM_PROCID=0"], ["SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1"]):
        result = attune.under("env", *settings).collect("true")
        assert [file.name for file in result.path.iterdir()] == ["result.db"]


def test_control_reaches_each_rank(attune, folder):
    with ExitStack() as stack:
        words = ["hotspots", "-r", "job", "sh", "-c", "echo; exec sleep 99"]
        for process in start_ranks(attune, range(2), *words, count=2):
            stack.enter_context(process).stdout.readline()
        attune.run("control", "mark", "now")
        attune.run("control", "stop")
        summary = Result(attune, folder / "job").summary
        assert summary["end_reason"] == "stopped" and len(summary["marks"]) == 2


def test_vtune_has_a_result_for_each_host(attune, folder):
    for rank in range(2):
        launched = attune.under("env", f"PMI_RANK={rank}", "PMI_SIZE=2")
        launched.run("-collect", "hpc-performance", "-r", "job", "-trace-mpi", "true")
    (result,) = folder.glob("job.*")
    assert len(list(result.glob("result*.db"))) == 2


def made_up_job(replay, steps):
    """Each rank has its own host, whose clock started at another time."""
    first = None
    for rank, (compute, in_call) in enumerate(steps):
        facts = {"rank": rank, "rank_count": len(steps), "host": f"node{rank}", "job": "1"}
        facts |= {"start_time": START + rank * 500 * MILLISECOND, "clock_is_free": rank}
        capture = Capture(analysis="hpc-performance", **facts)
        capture.facts(clock_offset=(1 << 60) - rank * 500 * MILLISECOND)
        capture.now = rank * 500
        capture.wait(f"main MPI_Init{MPI}", 10, "launcher").run("main solve", compute)
        capture.run(f"main swap MPI_Recv{MPI} progress{MPI}", in_call)
        part = replay(capture.run(f"main ompi_mpi_finalize{MPI}", 1))
        first = first or part
        if rank:
            shutil.copy(part.path / "result.db", first.path / f"result.{rank}.db")
    return first


def test_imbalance_between_ranks(replay, show):
    result = made_up_job(replay, [(100, 300), (390, 10), (110, 290)])
    rows = result.rows(report="ranks")
    assert [(row["rank"], row["host"], row["top_call"]) for row in rows] == [
        (rank, f"node{rank}", "MPI_Recv") for rank in (1, 2, 0)
    ]
    for key, expected in (("compute_time", [0.39, 0.11, 0.1]), ("imbalance_time", [0, 0.28, 0.29])):
        assert [row[key] for row in rows] == pytest.approx(expected, abs=0.0015)
    summary = result.summary
    assert summary["elapsed_time"] == 0.411 and (summary["parts"], summary["hosts"]) == (3, 3)
    figures = [summary[key] for key in ("mpi_time", "mpi_setup_time", "mpi_imbalance_time")]
    assert figures == pytest.approx([0.2, 0.011, 0.19], abs=0.0015)
    assert "rank 1 takes" in result.findings("out of balance")[0]["detail"]
    assert not result.findings("MPI takes") and "shifted" in " ".join(summary["notes"])
    (late,) = result.rows("--filter", "rank=2", "--time-filter", "0.2:0.3", report="ranks")
    assert (late["mpi_time"], late["compute_time"]) == (0.1, 0)

    page = show(result)
    assert "node1" in page.text("[aria-label='Slowest ranks']")
    page.view("Ranks")
    assert "MPI_Recv" in page.text("main")


def test_communication_is_told_from_imbalance(replay):
    result = made_up_job(replay, [(200, 200), (200, 200)])
    (finding,) = result.summary["findings"]
    assert "in MPI_Recv, called from swap" in finding["detail"]
    error = result.attune.refusal("report", "regions", "-r", result.path, status=1)
    assert "no parallel regions" in error


@pytest.mark.unsanitized
@pytest.mark.parametrize(("compiler", "engine"), [("gcc", "auto"), ("clang", "perf")])
def test_regions_of_openmp(attune, programs, compiler, engine):
    if "," not in TWO_CPUS:
        pytest.skip("absent hardware: a second CPU")
    attune.analysis, attune.engine = "hpc-performance", engine
    attune.environment["OMP_PROC_BIND"] = "true"
    result = attune.collect(programs.build("regions.c", "-O2", "-g", "-fopenmp", compiler=compiler))
    planted, rows = result.planted, {row["function"]: row for row in result.rows(report="regions")}
    assert set(rows) == {"uneven", "even", "locked"}
    for name, row in rows.items():
        assert row["elapsed_time"] == pytest.approx(planted[name], abs=0.025)
        assert row["potential_gain"] == pytest.approx(planted[f"{name}_gain"], abs=0.025)
        assert row["threads"] == pytest.approx(2, abs=0.1)
    assert rows["uneven"]["imbalance_time"] == pytest.approx(planted["uneven_gain"], abs=0.025)
    assert rows["locked"]["inner_wait_time"] > 0.04
    assert 0 <= line_of("regions.c", "the uneven region") - rows["uneven"]["source_line"] <= 1
    assert result.summary["serial_time"] == pytest.approx(planted["serial"], abs=0.03)
    assert "mostly in alone" in result.findings("is serial")[0]["detail"]
    assert result.findings("region in uneven") and not result.findings("region in even")


def test_made_up_regions(replay):
    """The leader has no work in the second, and leaves the first by a jump."""
    runtime = "@/usr/lib/libgomp.so.1"
    worker = f"start_thread@/lib/libc.so.6 loop{runtime}"
    capture = Capture(analysis="hpc-performance", usable_cpus=2).wait("main", 1, "start")
    capture.run("main read", 49).run(f"main first GOMP_parallel{runtime} body", 40)
    capture.run(f"main first end{runtime}", 60).run(f"main second GOMP_parallel{runtime}", 80)
    capture.now = 0
    for frames, length in (("", 50), ("body", 100), ("single", 80)):
        capture.run(f"{worker} {frames}", length, thread=("worker", 11))
    rows = replay(capture).rows(report="regions")
    figures = [row[key] for row in rows for key in ("elapsed_time", "potential_gain")]
    assert [row["function"] for row in rows] == ["second", "first"]
    assert figures == pytest.approx([0.08, 0.04, 0.1, 0.03], abs=0.0015)

"""hpc-performance under Open MPI's own launcher."""

import copy

import pytest

from support.attune import Result

MPIRUN = """mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated
    --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n 2""".split()


@pytest.fixture
def ranks(programs):
    return programs.build("ranks.c", compiler="mpicc")


@pytest.mark.parametrize("engine", ["auto", "ptrace"])
def test_each_rank_under_attune(plain_attune, folder, ranks, engine):
    plain_attune.environment |= {"HOME": str(folder), "TMPDIR": str(folder)}
    job = copy.copy(plain_attune)
    job.command = [*job.command[:-1], *MPIRUN, job.command[-1]]
    done = job.run("collect", "hpc-performance", "--engine", engine, ranks, "200", "700")
    assert done.stderr.count("MPI       2 ranks") == 1 and "cut off" not in done.stderr
    result = Result(plain_attune, folder / "r000hpc", done.stdout)
    slow, fast = result.rows(report="ranks")
    assert (slow["rank"], fast["rank"], fast["top_call"]) == (1, 0, "MPI_Allreduce")
    assert fast["mpi_time"] == pytest.approx(result.planted["0"], abs=0.03)
    assert slow["mpi_time"] == pytest.approx(result.planted["1"], abs=0.03)
    gain = (result.planted["0"] - result.planted["1"]) / 2
    assert result.summary["mpi_imbalance_time"] == pytest.approx(gain, abs=0.04)
    assert result.findings("out of balance")
    own = result.times("rank", "--filter", "function=main")
    assert (own[0], own[1]) == pytest.approx((0.2, 0.7), rel=0.15)


def test_launcher_under_attune(attune, ranks):
    attune.analysis = "hpc-performance"
    result = attune.collect(*MPIRUN, ranks, "300", "300")
    in_mpi = sorted(row["mpi_time"] for row in result.rows(report="ranks"))
    assert in_mpi == pytest.approx(sorted(result.planted.values()), abs=0.03)

"""CUDA without a GPU: NVIDIA's own headers, NVTX and CUPTI, and a stand-in for the rest."""

import shutil

import pytest

from support import conda
from support.attune import Attune
from support.installation import BUILD, CHECKOUT
from support.programs import compile_program, run_tool

PACKAGES = "cuda-cupti-dev cuda-cupti cuda-cudart-dev_linux-64 cuda-crt-dev_linux-64 cuda-nvtx-dev"
RELAX = "solver::relax<float>"


@pytest.fixture(scope="module")
def toolkit(workspace):
    packages = [f"{name}=13.*" for name in PACKAGES.split()]
    return conda.install(workspace, *packages, platform="linux-64")


@pytest.fixture(scope="module")
def built_with(workspace):
    """attune, with an agent that was built afresh against that toolkit."""
    build = workspace / "cuda build"

    def make(toolkit):
        run_tool(
            "meson",
            "setup",
            *(["--reconfigure"] * build.exists()),
            build,
            CHECKOUT,
            f"-Dcuda={toolkit}",
            "-Dwerror=true",
        )
        run_tool("ninja", "-C", build, "libattune-offload.so")
        for name in ("attune", "attune-collect"):
            shutil.copy(BUILD / name, build)
        return build / "attune"

    return make


@pytest.fixture(scope="module")
def with_cuda(built_with, toolkit):
    return built_with(toolkit)


@pytest.fixture
def attune(with_cuda, folder):
    attune = Attune([with_cuda], folder)
    attune.analysis = "offload"
    return attune


def build_scene(workspace, toolkit, library):
    flags = ["-O2", "-g", f"-I{toolkit}/targets/x86_64-linux/include"]
    path = workspace / library / library
    compile_program("cuda/stand_in.c", path, *flags, "-shared", "-fPIC", f"-Wl,-soname,{library}")
    return compile_program(
        "cuda/scene.c", path.with_name("scene"), *flags, str(path), f"-Wl,-rpath,{path.parent}"
    )


@pytest.fixture(scope="module")
def scene(workspace, toolkit):
    return build_scene(workspace, toolkit, "libcupti.so.13")


def test_kernels_copies_waits_and_ranges(attune, scene):
    result = attune.collect(scene)
    rows = {row["kernel"]: row for row in result.rows("--group-by", "kernel") if row["calls"]}
    assert {name: (row["calls"], row["device_time"]) for name, row in rows.items()} == {
        RELAX: (20, 0.16),
        "in_graph": (40, 0.04),
        "[device to host]": (20, 0.01),
        "last": (1, 0.0001),
    }
    assert rows["[device to host]"]["bandwidth"] == pytest.approx(2e9)
    first = result.rows(report="operations")[0]
    assert (first["sizes"], first["function"]) == ("128×16 in groups of 32×8", "solve")
    assert first["queue"] == "Stream 7 of CUDA device 1"
    assert first["submitted_time"] - first["queued_time"] == pytest.approx(2e-6, abs=1e-8)

    summary = result.summary
    assert summary["lost_operations"] == 3 and "Records of devices lost: 3" in str(summary["notes"])
    assert 0.02 <= summary["build_time"] < 0.2
    # The runtime's call and the driver's are one wait, and it spins.
    assert 0.15 < summary["device_wait_time"] < summary["elapsed_time"]
    assert result.amounts("critical_time")[RELAX] > 0.14

    by_task = result.amounts("device_time", "task")
    assert (by_task["step"], by_task["registered"]) == (0.16, 0.05)
    counts = {row["task"]: row["task_count"] for row in result.rows(report="tasks")}
    assert counts == {"step": 20, "registered": 1, "wide é€😀": 1}
    assert [mark["name"] for mark in summary["marks"]] == ["solved"]
    assert result.program_output == "-2\n"


def test_records_that_were_never_handed_over_are_counted(attune, scene):
    summary = attune.collect(scene, "abruptly").summary
    # A graph's two kernels are one call.
    missing = 81 - summary["kernel_launches"] - summary["transfers"]
    assert missing and summary["lost_operations"] >= missing * 3 / 4


def test_nvidias_cupti_without_a_driver(attune, workspace, toolkit):
    result = attune.collect(build_scene(workspace, toolkit, "libdriver.so"))
    assert "CUPTI did not start" in str(result.summary["notes"])
    assert result.findings("No work on a device") and result.summary["samples"] > 50


def test_built_without_the_toolkit(attune, built_with, scene):
    built_with("none")
    result = attune.collect(scene)
    assert "built without the CUDA toolkit" in str(result.summary["notes"])
    assert len(result.rows(report="tasks")) == 3

"""The agents beside glibc 2.17, from conda-forge's copy of CentOS 7's."""

import pytest

from support import conda
from support.agents import library, paths, tasks_of, traced


@pytest.fixture
def build(workspace, programs):
    root = next(conda.install(workspace, "sysroot_linux-64=2.17").glob("x86_64-*/sysroot"))
    flags = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", "-pthread", "-ldl"]
    flags += [f"-Wl,--dynamic-linker={root}/lib64/ld-2.17.so,-rpath={root}/lib64"]
    return lambda source: programs.build(source, "-O2", "-g", *flags)


def test_calls(attune, build, folder):
    attune.analysis = "call-graph"
    chosen = ["--trace-module", "calls", "--trace-module", "libcalled.so"]
    result = traced(attune, build("calls.c"), "plugins", library(folder, "late"), options=chosen)
    assert paths(result, "calls")["main plugins library_entry late"] == 6
    result = traced(attune, build("calls.c"), "jumps", options=chosen)
    assert paths(result, "calls")["main jumps lands compare"] == 100


def test_allocations(attune, build):
    attune.analysis = "memory-consumption"
    result = traced(attune, build("heap.c"), "threads")
    assert result.amounts("allocations")["trades"] == 1200000
    assert result.amounts("allocations_total", "module")["libpthread-2.17.so"] >= 1200000


def test_tasks(attune, build):
    result = traced(attune, build("annotated.c"), "family")
    rows = result.rows("--group-by", "thread,task", "--filter", "task=served")
    assert [row["task_count"] for row in rows] == [1000] * 10
    assert tasks_of(result)["parent"]["task_count"] == 1

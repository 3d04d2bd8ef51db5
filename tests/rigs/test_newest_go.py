"""The Go tests again, with conda-forge's newer Go, whose table has another format."""

import pytest

from support import conda, go

PACKAGE = "go-nocgo=1.26"


@pytest.fixture(scope="module")
def compiler(workspace):
    return conda.install(workspace, PACKAGE) / "bin/go"


@pytest.mark.parametrize("build", go.BUILDS)
def test_names_lines_and_inlining(each_engine, attune, workspace, compiler, build):
    go.assert_go_is_named(attune, go.build_gopher(compiler, workspace, build), build)


@pytest.mark.parametrize("engine", ["bpf", "ptrace"])
def test_work_on_the_system_stack(root_attune, workspace, compiler, engine):
    root_attune.engine = engine
    program = go.build_gopher(compiler, workspace, "stripped")
    go.assert_runtime_work_has_its_goroutine(root_attune, program)

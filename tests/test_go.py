"""Go programs are named from their own table, with Debian's Go. The rigs try the newest."""

import pytest

from support.go import (
    BUILDS,
    assert_go_is_named,
    assert_runtime_work_has_its_goroutine,
    build_gopher,
)

GO = "/usr/bin/go"


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.heavy
def test_names_lines_and_inlining(each_engine, attune, workspace, build):
    assert_go_is_named(attune, build_gopher(GO, workspace, build), build)


@pytest.mark.parametrize("engine", ["bpf", "ptrace"])
def test_work_on_the_system_stack(root_attune, workspace, engine):
    root_attune.engine = engine
    assert_runtime_work_has_its_goroutine(root_attune, build_gopher(GO, workspace, "stripped"))

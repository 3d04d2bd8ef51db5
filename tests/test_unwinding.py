"""Stacks are whole, or else marked as truncated. They never hold an invented caller."""

import re
from pathlib import Path

import pytest

from support.attune import Attune, Stack, Stacks, is_truncated
from support.bounds import assert_share
from support.programs import Programs

NO_EH_FRAME = "-fno-asynchronous-unwind-tables"
# A few samples fall in the start-up and the exit of a program.
NEARLY_ALL = 0.85


def stacks_under(function: str, stacks: Stacks) -> Stacks:
    """Those that hold `function`, cut off after it."""
    assert stacks.share_through(function) > NEARLY_ALL
    cut = Stacks()
    for stack, weight in stacks.through(function).items():
        callers = stack[: stack.index(function) + 1]
        cut[callers] = cut.get(callers, 0) + weight
    return cut


def stack_of_spin(attune: Attune, program: Path, *scene: str) -> Stack:
    """Every sample in `spin` must have the same callers."""
    (stack,) = stacks_under("spin", attune.collect(program, *scene).stacks())
    return stack


BUILDS = {
    "no frame pointers": ("gcc", "-O2", "-fomit-frame-pointer"),
    "fixed address": ("gcc", "-O2", "-no-pie"),
    "static": ("gcc", "-O2", "-static"),
    "static pie": ("gcc", "-O2", "-static-pie"),
    "lld": ("clang", "-O2", "-fuse-ld=lld"),
    "debug_frame of gcc": ("gcc", "-O2", "-g", NO_EH_FRAME),
    "compressed debug_frame of clang": ("clang", "-O2", "-g", "-gz", NO_EH_FRAME),
    "frame pointers of gcc alone": ("gcc", "-O0", NO_EH_FRAME),
    "frame pointers of clang alone": ("clang", "-O2", "-fno-omit-frame-pointer", NO_EH_FRAME),
}


@pytest.mark.parametrize("build", BUILDS)
def test_every_build_has_the_same_stack(attune: Attune, programs: Programs, build: str) -> None:
    compiler, *flags = BUILDS[build]
    stack = stack_of_spin(attune, programs.build("stacks.c", *flags, compiler=compiler), "chain")
    assert stack[:2] == ("_start", "__libc_start_main")
    assert stack[3:] == ("main", "chain", "inner", "spin")


def test_no_caller_is_invented_without_tables_or_frame_pointers(
    attune: Attune, programs: Programs
) -> None:
    stack = stack_of_spin(attune, programs.build("stacks.c", "-O2", NO_EH_FRAME), "chain")
    assert stack[0] == "[truncated: no unwind table]"
    assert stack[:0:-1] == ("spin", "inner", "chain", "main")[: len(stack) - 1]


@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_musl_is_whole_up_to_main(attune: Attune, programs: Programs, linking: str) -> None:
    program = programs.build("stacks.c", "-O2", linking, compiler="musl-gcc")
    stack = stack_of_spin(attune, program, "chain")
    assert stack[-4:] == ("main", "chain", "inner", "spin")
    assert stack[0] in ("_start", "[truncated: no unwind table]")


def test_signal_handler_leads_to_what_it_interrupted(attune: Attune, programs: Programs) -> None:
    stack = stack_of_spin(attune, programs.build("stacks.c"), "signalled")
    assert stack[0] == "_start"
    assert stack[3:6] == ("main", "signalled", "raise")
    assert stack[-3:] == ("__restore_rt", "on_signal", "spin")


def test_handler_on_an_alternate_stack_is_marked(attune: Attune, programs: Programs) -> None:
    stack = stack_of_spin(attune, programs.build("stacks.c"), "alternate_stack")
    assert stack[0] == "[truncated: signal on an alternate stack]"
    assert stack[-3:] == ("__restore_rt", "on_signal", "spin")


def test_call_that_ends_a_function(attune: Attune, programs: Programs) -> None:
    stack = stack_of_spin(attune, programs.build("stacks.c"), "ends_in_a_call")
    assert stack[3:] == ("main", "ends_in_a_call", "spin_and_exit", "spin")


def test_time_in_the_vdso(attune: Attune, programs: Programs) -> None:
    result = attune.collect(programs.build("stacks.c"), "vdso")
    assert result.times("module")["[vdso]"] > 0.2 * result.summary["cpu_time"]
    (stack,) = stacks_under("vdso", result.stacks())
    assert stack[0] == "_start" and stack[3:] == ("main", "vdso")


@pytest.mark.parametrize("depth", [200, 2000])
def test_deep_recursion_is_whole(attune: Attune, programs: Programs, depth: int) -> None:
    stack = stack_of_spin(attune, programs.build("stacks.c"), "recursion", str(depth))
    assert stack[0] == "_start"
    assert stack[3:] == ("main", *["recursion"] * depth, "spin")


def test_recursion_deeper_than_the_copy_is_marked_and_counted(
    attune: Attune, programs: Programs
) -> None:
    result = attune.collect(
        programs.build("stacks.c"), "recursion", "20000", options=["--engine", "perf"]
    )
    stacks = result.stacks()
    for stack in stacks_under("spin", stacks):
        assert stack[0] == "[truncated: stack deeper than the copy]"
        assert set(stack[1:-1]) == {"recursion"} and len(stack) > 3000
    assert result.summary["truncated_samples"] * 1000 == stacks.where(is_truncated).total()
    assert "truncated" in result.closing_summary


def test_libraries_that_share_an_address_in_turn(attune: Attune, programs: Programs) -> None:
    first, second = (
        programs.build("plugin.c", "-O2", "-shared", "-fPIC", f"-DWORK={name}")
        for name in ("first_work", "other_work")
    )
    result = attune.collect(programs.build("plugin_host.c"), first, "200", second, "100")
    assert len(set(result.program_output.split())) == 1
    stacks, samples = result.stacks(), result.summary["samples"]
    assert_share(stacks.share_through("main", "run", "first_work"), 2 / 3, samples)
    assert_share(stacks.share_through("main", "run", "other_work"), 1 / 3, samples)


REAL_PROGRAMS = {
    "g++": ["g++", "-O1", "-S", "-o", "/dev/null", "regex.cpp"],
    "sqlite3": [
        "sqlite3",
        ":memory:",
        "create table t as with recursive n(i) as (select 1 union all select i + 1 from n"
        " where i < 500000) select i, hex(randomblob(8)) as h from n;"
        "create index by_h on t(h); select count(distinct substr(h, 1, 5)) from t;",
    ],
    "python3": [
        "/usr/bin/python3",
        "-c",
        "import json, re\n"
        "for _ in range(40): re.findall(r'\\d+', json.dumps(sorted(map(str, range(40000)))))",
    ],
}
# The entry points of a program, of the dynamic loader and of a thread, or the kernel's own.
ROOT = re.compile(r"_start|_dl_start_user|_*clone3?|[\w.+-]+\+0x[0-9a-f]+|(entry|asm|ret_from)_\w+")


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs_reach_the_root(attune: Attune, folder: Path, name: str) -> None:
    (folder / "regex.cpp").write_text('#include <regex>\nstd::regex pattern("a+b");\n')
    result = attune.collect(*REAL_PROGRAMS[name])
    stacks = result.stacks()
    assert result.summary["samples"] > 100
    assert stacks.share(lambda stack: ROOT.fullmatch(stack[0]) is not None) >= 0.99
    assert stacks.share_through("__libc_start_main") > 0.9

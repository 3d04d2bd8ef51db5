"""Stacks are whole, or else marked as truncated. They never hold an invented caller."""

import re
import signal
from pathlib import Path

import pytest

from support.attune import UNSEEN, Attune, Stack, Stacks, has_chain, is_truncated
from support.bounds import assert_share
from support.programs import Programs

NO_EH_FRAME = "-fno-asynchronous-unwind-tables"
# A few samples fall in the start-up and the exit of a program.
NEARLY_ALL = 0.85

pytestmark = pytest.mark.usefixtures("each_engine")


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
    "mold": ("gcc", "-O2", "-fuse-ld=mold"),
    "mold, static pie": ("gcc", "-O2", "-static-pie", "-fuse-ld=mold"),
    "32-bit": ("gcc", "-O2", "-m32"),
    "32-bit, static": ("gcc", "-O2", "-m32", "-static"),
    "32-bit debug_frame": ("clang", "-O2", "-m32", "-g", NO_EH_FRAME),
    "32-bit frame pointers": ("clang", "-O0", "-m32", NO_EH_FRAME),
    "debug_frame of gcc": ("gcc", "-O2", "-g", NO_EH_FRAME),
    "compressed debug_frame of clang": ("clang", "-O2", "-g", "-gz", NO_EH_FRAME),
    "frame pointers of gcc alone": ("gcc", "-O0", NO_EH_FRAME),
    "frame pointers of clang alone": ("clang", "-O2", "-fno-omit-frame-pointer", NO_EH_FRAME),
}


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.heavy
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


def test_handler_on_an_alternate_stack(attune: Attune, programs: Programs) -> None:
    stack = stack_of_spin(attune, programs.build("stacks.c"), "alternate_stack")
    assert stack[-3:] == ("__restore_rt", "on_signal", "spin")
    if attune.engine == "perf":
        assert stack[0] == "[truncated: signal on an alternate stack]"
    else:
        assert (
            stack[0] == "_start" and stack[3] == "main" and has_chain(stack, ("signalled", "raise"))
        )


@pytest.mark.parametrize("scene", ["signalled", "vdso", "system_calls"])
def test_32_bit_program_in_odd_places(request, attune, programs, scene):
    if (attune.engine, scene) == ("perf", "system_calls"):
        request.getfixturevalue("root_attune")  # to sample the kernel
    stacks = attune.collect(programs.build("stacks.c", "-O2", "-m32"), scene).stacks()
    assert stacks.through("main", scene).share(lambda stack: stack[0] == "_start") == 1
    assert stacks.share_through("main", scene) > NEARLY_ALL


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_time_in_a_stub(attune: Attune, programs: Programs, linker: str) -> None:
    stacks = attune.collect(
        programs.build("stacks.c", "-O2", f"-fuse-ld={linker}"), "stubs", status=signal.SIGPROF
    ).stacks()
    in_stub = stacks.where(lambda stack: stack[-1] == "getsid@plt")
    assert {stack[:1] + stack[3:-1] for stack in in_stub} == {("_start", "main", "stubs")}


def test_time_in_the_dynamic_loader(attune: Attune, programs: Programs) -> None:
    result = attune.collect(programs.build("stacks.c"), "loader")
    assert result.times("module")["ld-linux-x86-64.so.2"] > 0.3 * result.summary["cpu_time"]
    (stack,) = stacks_under("loader", result.stacks())
    assert stack[0] == "_start" and stack[3:] == ("main", "loader")


def test_large_frame(attune: Attune, programs: Programs) -> None:
    stack = stack_of_spin(attune, programs.build("stacks.c"), "large_frame")
    if attune.engine == "perf":
        assert is_truncated(stack) and stack[1:] == ("large_frame", "spin")
    else:
        assert stack[0] == "_start" and stack[3:] == ("main", "large_frame", "spin")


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


@pytest.mark.parametrize(
    "scene, root", [("recursion", "_start"), ("recursion_in_a_thread", "clone3")]
)
@pytest.mark.parametrize("depth, limit", [(20000, 1), (100000, 1), (100000, 8)])
@pytest.mark.heavy
def test_recursion_is_whole_up_to_the_limit_and_then_marked(
    attune, programs, scene, root, depth, limit
):
    options = ["--stack-limit", str(limit)] if limit != 1 else []
    result = attune.collect(programs.build("stacks.c"), scene, str(depth), options=options)
    (stack,) = {stack[:-1] for stack in result.stacks() if stack[-1] == "spin"}
    frames_copied = (limit << 20 if attune.engine != "perf" else 65000) // 16
    if depth < frames_copied:
        assert stack[0].lstrip("_") == root.lstrip("_") and stack.count("recursion") == depth
    else:
        assert stack[0] == "[truncated: stack deeper than the copy]"
        assert set(stack[1:]) == {"recursion"} and len(stack) > 0.9 * frames_copied
        assert result.summary["truncated_samples"] > result.summary["samples"] / 2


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
@pytest.mark.heavy
def test_real_programs_reach_the_root(attune: Attune, folder: Path, name: str) -> None:
    (folder / "regex.cpp").write_text('#include <regex>\nstd::regex pattern("a+b");\n')
    result = attune.collect(*REAL_PROGRAMS[name])
    stacks = result.stacks()
    assert result.summary["samples"] > 100
    seen = stacks.where(lambda stack: stack[0] != UNSEEN)
    assert seen.share(lambda stack: ROOT.fullmatch(stack[0]) is not None) >= 0.99
    assert stacks.share_through("__libc_start_main") > 0.9

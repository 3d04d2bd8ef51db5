"""call-graph: exact counts, in programs that were not built for it."""

import shutil
import signal

import pytest

from support.agents import interrupted, library, paths, traced
from support.attune import Attune
from support.installation import BUILD
from support.programs import compile_program, run_tool

PLAIN = ("-O2", "-g")
STATIC = (*PLAIN, "-static", "-DATTUNE_DISABLE")


@pytest.fixture(autouse=True)
def analysis(attune):
    attune.analysis = "call-graph"


@pytest.fixture
def program(programs):
    return programs.build("calls.c", *PLAIN)


def calls_of(result, *options):
    return {name: n for name, n in result.amounts("calls", "function", *options).items() if n}


def untraced(result):
    return {row["function"]: row for row in result.rows(report="untraced")}


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", PLAIN),
        ("gcc", ("-O0", "-no-pie")),
        ("gcc", ("-Os", "-fcf-protection")),
        ("gcc", STATIC),
        ("clang", ("-O2", "-fuse-ld=lld")),
        ("musl-gcc", PLAIN),
    ],
)
def test_counts_are_exact_by_caller(attune, programs, compiler, flags):
    result = traced(attune, programs.build("calls.c", *flags, compiler=compiler), "counts")
    found = paths(result, "calls")
    assert found["main counts twice"] == found["main counts leaf"] == 1000
    assert found["main counts twice leaf"] == 2000
    assert calls_of(result)["fibonacci"] == 1973 and result.amounts("wall_time")["leaf"] > 0
    assert result.summary["lost_calls"] == 0 and "cpu_time" not in result.summary


def test_plain_user_gets_callers_and_callees(plain_attune, programs):
    plain_attune.analysis = "call-graph"
    result = traced(plain_attune, programs.build("calls.c", *STATIC), "counts")
    rows = result.rows("--function", "leaf", report="caller-callee")
    callers = {row["function"]: row["calls"] for row in rows if row["relation"] == "caller"}
    assert callers == {"twice": 2000, "counts": 1000}


def test_short_functions_and_loops_into_the_first_bytes(attune, program):
    result = traced(attune, program, "shapes")
    found = paths(result, "calls")
    names = "three_bytes calls_at_once roomy loops_to_start loops_from_afar loops_tightly"
    for name in [*names.split(), "loads_nearby", "entered_midway", "calls_at_once leaf"]:
        assert found[f"main shapes {name}"] == 100, name
    assert "too short" in untraced(result)["one_byte"]["reason"]
    assert "one_byte" not in calls_of(result)
    assert "could not be traced: 1;" in result.closing_summary


def test_stripped_program_has_the_same_counts(attune, program, folder):
    run_tool("strip", program, "-o", folder / "stripped")
    whole, stripped = (traced(attune, path, "counts") for path in (program, folder / "stripped"))
    assert sorted(calls_of(stripped).values()) == sorted(calls_of(whole).values())


def test_tail_calls_nest_and_do_not_pile_up(attune, program):
    result = traced(attune, program, "tails")
    found = paths(result, "calls")
    assert found["main tails forwards leaf"] == 10
    assert (found["main tails is_even"], found["main tails is_even is_odd"]) == (500001, 500000)
    assert found["main tails asks_at_last where_from"] == 1
    assert untraced(result)["where_from"]["missing"] == "time"


@pytest.mark.parametrize("compiler, flags", [("gcc", PLAIN), ("gcc", STATIC), ("musl-gcc", PLAIN)])
def test_longjmp_ends_the_calls_that_it_leaves(attune, programs, compiler, flags):
    program = programs.build("calls.c", *flags, compiler=compiler)
    result = traced(attune, program, "jumps", options=["--skip-function", "*sort*"])
    found = paths(result, "calls")
    assert found["main jumps lands descend descend descend descend"] == 100
    assert found["main jumps lands compare"] == found["main jumps lands leaf"] == 100


def test_coroutines_keep_their_counts(attune, program):
    result = traced(attune, program, "switches")
    assert paths(result, "calls")["main switches twice leaf"] == 202
    assert (calls_of(result)["yields"], calls_of(result)["leaf"]) == (100, 302)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", PLAIN),
        ("clang++", PLAIN),
        ("g++", (*PLAIN, "-static")),
        ("g++", (*PLAIN, "-Wl,--no-as-needed", "-l:libunwind.so.8")),
    ],
)
def test_exceptions_pass_through_traced_frames(attune, programs, compiler, flags):
    result = traced(attune, programs.build("throws.cpp", *flags, compiler=compiler))
    found = paths(result, "calls")
    assert found["main shop::attempt shop::recover"] == 100
    failing = "main shop::attempt shop::pass_on shop::fail"
    assert found[f"{failing} shop::tidy"] == found[f"{failing} shop::fail shop::tidy"] == 100
    assert (calls_of(result)["shop::fail"], calls_of(result)["shop::tidy"]) == (301, 301)


@pytest.mark.safety
@pytest.mark.parametrize("unwinder", ["-lgcc_s", "-l:libunwind.so.8"])
def test_exceptions_inside_coroutines(attune, programs, unwinder):
    program = programs.build("fibers.cpp", *PLAIN, "-Wl,--no-as-needed", unwinder)
    result = traced(attune, program, options=["--trace-module", "*"])
    assert result.program_output == "98 196\n"
    found = calls_of(result)
    assert (found["descend"], found["fail_after_yield"], found["__cxa_throw"]) == (100, 100, 98)
    assert not any("truncated" in path for path in paths(result, "calls"))


def test_stripped_static_program_that_throws_is_refused(attune, programs, folder):
    run_tool("strip", programs.build("throws.cpp", *PLAIN, "-static"), "-o", folder / "bare")
    result = traced(attune, folder / "bare")
    assert result.has_note("its unwinder was not found")
    assert result.summary["calls"] == 0


@pytest.mark.safety
def test_signals_inside_probes_lose_no_call(attune, program):
    result = attune.collect(program, "signals")
    found = calls_of(result)
    assert found["leaf"] == 2000000
    assert found["handler"] == found["in_handler"] == result.planted["handled"] > 100


def test_threads_that_come_and_go(attune, program):
    result = traced(attune, program, "threads")
    assert paths(result, "calls")["worker twice leaf"] == 80000
    by_thread = result.rows("--group-by", "thread", "--filter", "function=leaf")
    assert [row["calls"] for row in by_thread] == [2000] * 40
    assert result.amounts("wall_time")["leaves_early"] < 0.05


def test_children_count_their_own_calls(attune, program):
    result = traced(attune, program, "forks")
    found = paths(result, "calls")
    assert (found["main forks"], found["main forks leaf"], found["main forks twice"]) == (1, 3, 3)
    assert found["main counts twice"] == 1000 and result.summary["processes"] == 4


def test_calls_past_the_deepest_are_still_counted(attune, program):
    result = traced(attune, program, "deep")
    assert calls_of(result)["recurse"] == 70000
    assert "[truncated: stack too deep]" in result.closing_summary


def test_times_are_the_programs_own_without_the_probes(attune, program):
    result = attune.collect(program, "times")
    times = result.amounts("wall_time_total")
    for name in ("sleeps", "spins"):
        assert times[name] * 1000 == pytest.approx(result.planted[name], rel=0.02, abs=1)
    with_probes = result.planted["calls_often"] / 1000
    assert times["calls_often"] + result.summary["probe_time"] == pytest.approx(with_probes, 0.2)
    assert times["calls_often"] < with_probes / 2
    assert sum(path.stat().st_size for path in result.path.iterdir()) < 1 << 20


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_libraries_of_one_name_that_are_loaded_later(attune, programs, folder, compiler):
    libraries = [library(folder, name, compiler) for name in ("in_first", "in_second")]
    program = programs.build("calls.c", *PLAIN, compiler=compiler)
    result = traced(attune, program, "plugins", *libraries)
    found = paths(result, "calls")
    assert found["main plugins library_entry in_first"] == 3 * 2
    assert found["main plugins library_entry in_second"] == 3 * 3
    assert found["main plugins at_load"] == (6 if compiler == "gcc" else 2)


def test_relative_library_path_and_no_pthread(attune, folder):
    flags = ["-O2", "-DPROGRAM", f"-L{library(folder, 'nearby').parent}", "-lcalled"]
    program = compile_program("called_library.c", folder / "linked", *flags)
    assert "pthread" not in run_tool("readelf", "-d", "--dyn-syms", program)
    attune.environment["LD_LIBRARY_PATH"] = "nearby"
    found = paths(traced(attune, program), "calls")
    assert (found["main library_entry nearby"], found["at_load"]) == (7, 1)


def test_options_choose_functions(attune, programs):
    program = programs.build("throws.cpp", *PLAIN)
    options = ["--trace-function", "shop::*", "--skip-function", "*fail", "--trace-function", "x"]
    result = traced(attune, program, options=options)
    assert paths(result, "calls")["shop::attempt shop::pass_on shop::tidy"] == 300
    assert set(calls_of(result)) == {
        f"shop::{x}" for x in "attempt pass_on tidy recover hoard".split()
    }
    assert result.has_note("--trace-function 'x' matched nothing")


def test_tasks_and_pauses(attune, program):
    result = traced(attune, program, "tasks")
    by_task = result.amounts("calls", "task", "--filter", "function=leaf")
    assert by_task == {"[none]": 1, "outer": 2, "inner": 5}
    assert calls_of(result, "--filter", "task=outer")["leaf"] == 7
    assert calls_of(result)["fibonacci"] == 1


def test_sqlite_gives_the_same_output_with_every_module_traced(attune, folder):
    (folder / "small.sql").write_text(
        "create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n"
        " limit 2000) insert into t select i, hex(i * i) from n; create index i on t(b);\n"
        "select b, sum(a) from t group by a % 7 order by 1;"
    )
    command = ["sqlite3", ":memory:", ".read small.sql"]
    result = traced(attune, *command, options=["--trace-module", "*"])
    found, summary = calls_of(result), result.summary
    assert found["sqlite3_open_v2"] == 1 and found["sqlite3BtreeInsert"] >= 4000
    assert summary["untraced_functions"] < summary["traced_functions"] / 200


@pytest.mark.heavy
@pytest.mark.parametrize(
    "command",
    [
        ["perl", "-e", "my %h = map { $_ => 1 } 1..9999; eval { die 7 }; print $@, 0 + keys %h"],
        [
            "/usr/bin/python3",
            "-c",
            "import json, decimal; print(json.dumps(str(decimal.Decimal(2).sqrt())))",
        ],
        ["bash", "-c", "f() { return 3; }; f; echo $? $(seq 3 | sort -r); (exit 1) || echo left"],
        ["sh", "-c", "seq 50000 | xz -T2 --block-size=100k | xz -d | sha256sum"],
    ],
    ids=["perl", "python", "bash", "xz"],
)
def test_real_programs_give_the_same_output(attune, command):
    result = traced(attune, *command, options=["--trace-module", "*"])
    assert result.summary["calls"] > 10000 and result.summary["lost_calls"] == 0


def test_what_cannot_be_traced_is_named(attune, programs, jdk):
    static = programs.build("calls.c", *STATIC)
    notes = attune.collect("sh", "-c", f"{static} times; true").summary["notes"]
    assert any("'calls' ran without attune's agent" in note for note in notes)
    notes = attune.collect(
        jdk.home / "bin/java", "-version", options=["--trace-module", "libjvm*"]
    ).summary["notes"]
    assert any("libjvm.so was not traced, as its process runs Java" in note for note in notes)


@pytest.mark.safety
def test_program_outlives_the_collector(attune, program):
    with interrupted(attune, [program, "lasts"], signal.SIGKILL) as result:
        assert result.program_output == run_tool(program, "counts")


def test_duration_ends_a_program_in_the_midst_of_its_calls(attune, program):
    result = attune.collect(program, "forever", options=["--duration", "0.5"])
    found = calls_of(result)
    assert found["leaf"] == pytest.approx(2 * found["twice"], abs=2) and found["twice"] > 1000
    assert result.summary["lost_calls"] == 0


def test_attune_in_a_folder_with_a_space(folder, program):
    (folder / "my tools").mkdir()
    for name in ("attune", "attune-collect", "libattune-agent.so"):
        shutil.copy(BUILD / name, folder / "my tools")
    attune = Attune([folder / "my tools/attune"], folder)
    attune.analysis = "call-graph"
    assert calls_of(traced(attune, program, "counts"))["leaf"] == 3000
    message = attune.refusal("collect", "memory-consumption", "true", status=125)
    assert "libattune-heap.so" in message


@pytest.mark.parametrize(
    "words, expected",
    [
        ("call-graph --target-pid 1", "inside a program that it starts"),
        ("call-graph --event cycles true", "takes no samples"),
        ("hotspots --trace-module x true", "is for call-graph"),
        ("call-graph --sample-bytes 4096 true", "is for memory-consumption"),
    ],
)
def test_options_that_do_not_fit(attune, words, expected):
    assert expected in attune.refusal("collect", *words.split(), status=125)


def test_browser_shows_calls(attune, program, show):
    page = show(traced(attune, program, "counts"))
    assert "5,976" in page.text('.tile[data-key="calls"]')
    page.view("Untraced")
    assert "it reads its return address" in page.text("main")

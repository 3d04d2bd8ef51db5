"""Names, inlining and lines, wherever the debug information is kept."""

import os
import random
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.attune import Attune, Result
from support.debuginfod import Debuginfod, serve_debuginfod
from support.processes import open_files_of, wait_until
from support.programs import SOURCES, Programs, compile_program, line_of, run_tool

INLINED_CHAIN = ("main", "outermost", "middle", "innermost")
# A few samples fall in the start-up and the exit of a program.
NEARLY_ALL = 0.85


def hottest(result: Result, key: str = "function", *options: str) -> object:
    times = result.times(key, *options)
    name = max(times, key=times.__getitem__)
    assert times[name] > NEARLY_ALL * result.summary["cpu_time"]
    return name


def assert_fully_named(result: Result) -> None:
    assert result.stacks().share_through(*INLINED_CHAIN) > NEARLY_ALL
    assert hottest(result, "source_line") == line_of("inlined.c", "the hot line")


def assert_unnamed(result: Result) -> None:
    assert re.fullmatch(r"app\+0x[0-9a-f]+", str(hottest(result)))


def complaint(result: Result, module: str = "app") -> str:
    """What the summary says that a module lacks; empty if it says nothing."""
    modules = result.summary["modules_without_symbols"]
    return "".join(entry["missing"] for entry in modules if entry["module"] == module)


def build_id(binary: Path) -> str:
    return run_tool("readelf", "--notes", binary).split("Build ID: ")[1].split()[0]


def split_off_debug_file(binary: Path, debug_file: Path, link: bool = False) -> Path:
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run_tool("objcopy", "--only-keep-debug", binary, debug_file)
    run_tool("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug_file}"] * link, binary)
    return debug_file


@pytest.fixture
def app(programs: Programs, folder: Path) -> Path:
    """A copy of inlined.c's program, which the test may change."""
    return Path(shutil.copy(programs.build("inlined.c"), folder / "app"))


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inlined_functions_are_frames(
    attune: Attune, programs: Programs, compiler: str, dwarf: str
) -> None:
    result = attune.collect(programs.build("inlined.c", "-O2", dwarf, compiler=compiler))
    assert_fully_named(result)
    assert hottest(result) == "innermost"
    assert hottest(result, "function", "--inline-mode", "off") == "outermost"


def test_symbol_table_alone_names_real_functions(attune: Attune, app: Path) -> None:
    run_tool("strip", "--strip-debug", app)
    assert hottest(attune.collect(app)) == "outermost"


def test_stripped_function_is_named_by_its_start(attune: Attune, app: Path) -> None:
    (start,) = re.findall(r"0*(\w+) t outermost", run_tool("nm", app))
    run_tool("strip", app)
    result = attune.collect(app)
    assert hottest(result) == f"app+0x{start}"
    (line,) = (line for line in result.closing_summary.splitlines() if "app has " in line)
    assert re.search(r"no symbols; it touches [\d.]+ s \([\d.]+%\).*attune resolve -r", line)


def test_stripped_library_without_samples_is_not_mentioned(
    attune: Attune, app: Path, folder: Path
) -> None:
    idle = compile_program(
        "plugin.c", folder / "libidle.so", "-shared", "-nostartfiles", "-fPIC", "-s", "-DWORK=work"
    )
    result = attune.collect("env", f"LD_PRELOAD={idle}", app)
    assert_fully_named(result)
    assert not complaint(result, idle.name)


@pytest.mark.parametrize("place", ["app.dbg", ".debug/app.dbg", ".debug/app"])
@pytest.mark.parametrize("identity", ["sha1", "none"])
def test_debug_link(
    attune: Attune, programs: Programs, folder: Path, place: str, identity: str
) -> None:
    program = programs.build("inlined.c", "-O2", "-g", f"-Wl,--build-id={identity}")
    app = Path(shutil.copy(program, folder / "app"))
    split_off_debug_file(app, folder / place, link=True)
    result = attune.collect(app)
    assert_fully_named(result)
    assert not complaint(result)


def test_debug_file_of_another_build_is_refused(
    attune: Attune, app: Path, programs: Programs, folder: Path
) -> None:
    debug_file = split_off_debug_file(app, folder / "app.dbg", link=True)
    run_tool("objcopy", "--only-keep-debug", programs.build("split.c"), debug_file)
    result = attune.collect(app)
    assert_unnamed(result)
    assert "app.dbg was not used, as its build id does not match" in complaint(result)


def test_build_id_folder(attune: Attune, app: Path, folder: Path) -> None:
    digits = build_id(app)
    split_off_debug_file(app, folder / f"store/.build-id/{digits[:2]}/{digits[2:]}.debug")
    assert_fully_named(attune.collect(app, options=["--search-dir", "store"]))


@pytest.mark.parametrize("keeps_binary", [True, False], ids=["binary kept", "binary gone"])
def test_resolve_adds_symbols_later(
    attune: Attune, app: Path, folder: Path, keeps_binary: bool
) -> None:
    split_off_debug_file(app, folder / "later/app.debug")
    before = attune.collect(app)
    assert_unnamed(before)
    if not keeps_binary:
        app.unlink()
    attune.run("resolve", "-r", before.path, "--search-dir", "later")
    after = Result(attune, before.path)
    assert_fully_named(after)
    assert after.summary["cpu_time"] == before.summary["cpu_time"]
    assert not complaint(after)


def test_resolve_forgets_nothing(attune: Attune, app: Path) -> None:
    result = attune.collect(app)
    app.unlink()
    attune.run("resolve", "-r", result.path)
    assert_fully_named(result)


def shrink_with_dwz(app: Path) -> Path:
    shared = app.with_name("shared.dwz")
    run_tool("dwz", "-m", shared, "-M", shared.name, app, shutil.copy(app, app.with_name("twin")))
    return shared


def test_dwz(attune: Attune, app: Path) -> None:
    shrink_with_dwz(app)
    assert_fully_named(attune.collect(app))


def test_missing_dwz_file_is_named(attune: Attune, app: Path) -> None:
    shrink_with_dwz(app).unlink()
    result = attune.collect(app)
    assert hottest(result) == "outermost"
    assert "shared.dwz" in complaint(result)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_dwarf(attune: Attune, folder: Path, compiler: str) -> None:
    flags = ("-O2", "-g", "-gsplit-dwarf")
    app = compile_program("inlined.c", folder / "app", *flags, compiler=compiler)
    assert_fully_named(attune.collect(app))
    (part,) = folder.glob("*.dwo")
    part.unlink()
    result = attune.collect(app)
    assert hottest(result) == "outermost"
    assert hottest(result, "source_line") == line_of("inlined.c", "the hot line")
    assert ".dwo" in complaint(result)


@pytest.fixture
def debuginfod(attune: Attune, folder: Path) -> Iterator[Debuginfod]:
    attune.environment |= {"DEBUGINFOD_CACHE_PATH": str(folder / "cache"), "no_proxy": "127.0.0.1"}
    with serve_debuginfod() as mock:
        yield mock


def test_debuginfod_is_asked_only_when_it_is_named(
    attune: Attune, debuginfod: Debuginfod, folder: Path
) -> None:
    flags = ("-O2", "-g", f"-ffile-prefix-map={SOURCES}=/gone")
    app = compile_program("inlined.c", folder / "app", *flags)
    debug_file = split_off_debug_file(app, folder / "unsearched/debug")
    debuginfod.files = {
        f"/buildid/{build_id(app)}/debuginfo": debug_file.read_bytes(),
        f"/buildid/{build_id(app)}/source/gone/inlined.c": (SOURCES / "inlined.c").read_bytes(),
    }
    assert_unnamed(attune.collect(app))
    assert not debuginfod.requests and not (folder / "cache").exists()

    attune.environment["DEBUGINFOD_URLS"] = debuginfod.url
    result = attune.collect(app)
    assert_fully_named(result)
    assert "the hot line" in result.text("source", "--function", "innermost")


@pytest.mark.parametrize(
    ("answer", "words"),
    [("nothing", "no debuginfod server has"), ("junk", "not a valid ELF"), ("other", "not match")],
)
def test_useless_answer_of_debuginfod(
    attune: Attune, debuginfod: Debuginfod, app: Path, programs: Programs, answer: str, words: str
) -> None:
    answers = {"nothing": b"", "junk": b"<html>", "other": programs.build("split.c").read_bytes()}
    debuginfod.files[f"/buildid/{build_id(app)}/debuginfo"] = answers[answer]
    attune.environment["DEBUGINFOD_URLS"] = debuginfod.url
    run_tool("strip", app)
    result = attune.collect(app)
    assert_unnamed(result)
    assert words in complaint(result)


@pytest.mark.parametrize("debug", ["-g", "-g0"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_names(attune: Attune, programs: Programs, compiler: str, debug: str) -> None:
    stacks = attune.collect(programs.build("names.cpp", "-O2", debug, compiler=compiler)).stacks()
    method, closure, local = max(stacks, key=stacks.__getitem__)[-3:]
    assert method == "physics::Body<int>::step"
    assert re.fullmatch(r"physics::Body<int>::step::\{lambda.*\}::operator\(\)", closure)
    assert local == "(anonymous namespace)::hidden"


@pytest.mark.parametrize(
    ("scheme", "method"),
    [
        ((), "names::physics::Body::step"),
        (("-Csymbol-mangling-version=v0",), "<names::physics::Body>::step"),
    ],
    ids=["legacy", "v0"],
)
def test_rust_names(
    attune: Attune, programs: Programs, scheme: tuple[str, ...], method: str
) -> None:
    stacks = attune.collect(programs.build("names.rs", "-O", "-g", *scheme)).stacks()
    assert stacks.share_through("names::main", method, "names::physics::churn") > 0.5


def fill_with_noise(binary: Path, section: str) -> None:
    table = run_tool("readelf", "--section-headers", "--wide", binary)
    (place,) = re.findall(rf" {re.escape(section)} +\w+ +\w+ (\w+) (\w+)", table)
    offset, size = (int(number, 16) for number in place)
    with binary.open("r+b") as file:
        file.seek(offset)
        file.write(random.Random(section).randbytes(size))


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_damaged_dwarf_is_reported(attune: Attune, app: Path, section: str) -> None:
    fill_with_noise(app, section)
    result = attune.collect(app)
    assert hottest(result, "function", "--inline-mode", "off") == "outermost"
    assert "damaged" in complaint(result)


@pytest.mark.parametrize("section", [".eh_frame", ".eh_frame_hdr", ".symtab", ".shstrtab"])
def test_damaged_tables_cost_no_samples(attune: Attune, app: Path, section: str) -> None:
    fill_with_noise(app, section)
    assert hottest(attune.collect(app), "module") == "app"


def test_program_without_section_headers(attune: Attune, app: Path) -> None:
    section_table_offset = 0x28
    with app.open("r+b") as file:
        file.seek(section_table_offset)
        file.write(b"\xff" * 8)
    result = attune.collect(app)
    assert_unnamed(result)
    assert result.stacks().share_through("__libc_start_main") > NEARLY_ALL
    assert complaint(result)


def test_program_deleted_while_it_runs(
    each_engine: str, attune: Attune, app: Path, programs: Programs
) -> None:
    # The shell holds the file open, so it can be run when it no longer has a name.
    script = 'exec 3<"$1"; rm "$1"; cp "$2" "$1"; exec /proc/self/fd/3'
    assert_fully_named(attune.collect("sh", "-c", script, "sh", app, programs.build("split.c")))


def holds_rebuilt(pid):
    return any("/rebuilt" in name for name in open_files_of(pid))


def test_program_that_a_build_has_deleted_is_named_and_let_go(each_engine, attune, app):
    script = 'cp "$0" rebuilt; ./rebuilt >/dev/null; echo $PPID; read _'
    path, words = attune.new_collection()
    with attune.start(*words, "sh", "-c", script, app, stdin=subprocess.PIPE) as host:
        collector = int(host.stdout.readline())
        wait_until(lambda: holds_rebuilt(host.pid))
        (attune.folder / "rebuilt").unlink()
        wait_until(lambda: not holds_rebuilt(host.pid) and not holds_rebuilt(collector))
        host.communicate("\n")
    assert_fully_named(Result(attune, path))


def test_gnu_debugdata(attune, app, folder):
    run_tool("objcopy", "--only-keep-debug", app, folder / "mini")
    run_tool("strip", "--strip-debug", folder / "mini")
    run_tool("xz", folder / "mini")
    run_tool("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={folder}/mini.xz", app)
    assert hottest(attune.collect(app)) == "outermost"


def test_32_bit_source_and_assembly(attune, programs):
    result = attune.collect(programs.build("inlined.c", "-O2", "-g", "-m32"))
    assert_fully_named(result)
    instructions = [
        row["instruction"] for row in result.rows("--inline-mode=off", report="assembly")
    ]
    assert "imul eax, eax" in instructions
    assert any("esp" in text for text in instructions) and "rsp" not in "".join(instructions)
    calls = attune.collect(programs.build("stacks.c", "-O2", "-m32"), "system_calls")
    rows = calls.rows("--function", "system_calls", report="assembly")
    assert {"open@plt", "read@plt"} <= {row["target"] for row in rows}


def test_private_file_that_a_binary_names_as_its_source_stays_out(root_attune, folder):
    secret = shutil.copy(SOURCES / "inlined.c", folder / "secret.c")
    run_tool("gcc", "-O2", "-g", "-I", SOURCES, "-o", folder / "app", secret)
    secret.chmod(0o600)
    assert "the hot line" in root_attune.collect("./app").text("source")
    shutil.chown(folder / "app", 1234)
    result = root_attune.collect("./app")
    root_attune.run("resolve", "-r", result.path)
    assert "the hot line" not in result.text("source")


@pytest.mark.parametrize("trick", ["holes", "inflation"])
def test_file_that_claims_to_be_huge_is_not_read(attune, app, trick):
    if trick == "holes":
        os.truncate(app, 300 << 20)  # just past what any file may claim
    else:
        run_tool("objcopy", "--compress-debug-sections=zlib", app)
        offset = re.search(r"\.debug_info +\w+ +\w+ (\w+)", run_tool("readelf", "-SW", app))[1]
        with app.open("r+b") as file:
            file.seek(int(offset, 16) + 8)
            file.write((100 << 30).to_bytes(8, "little"))
    result = attune.collect(app)
    assert hottest(result, "module") == "app" and "not a valid ELF file" in complaint(result)

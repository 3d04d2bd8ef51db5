"""A JVM's stacks are whole and right, with no option given to it."""

import os
import shutil
import signal

import pytest

from support import java
from support.attune import THREAD_ROOTS, UNSEEN, is_truncated
from support.bounds import assert_share
from support.processes import AS_PLAIN_USER, children_of, collecting, wait_until
from support.programs import line_of, run_tool

MAIN, COMPILED = "scenes.Split.main", "scenes.Split.compiled"
INLINED = (COMPILED, "scenes.Split.middle", "scenes.Split.leaf")
IN_C = (MAIN, "scenes.Split.inC", "Java_scenes_Split_inC")


def of_application(result, *options):
    return result.stacks("--filter", "role=application", *options)


def in_java(stacks):
    return stacks.where(lambda stack: any(name.startswith("scenes.") for name in stack))


def assert_whole(result, least=0.98):
    stacks = of_application(result).where(lambda stack: stack[0] != UNSEEN)
    if result.summary["engine"] == "perf":  # whose copies end at the large buffers of a JVM's start
        stacks = stacks.where(lambda stack: "not in memory" not in stack[0] or "call_stub" in stack)
    assert stacks.share(lambda stack: is_truncated(stack) or "[unknown]" in stack) < 1 - least
    assert all(
        stack[0].lstrip("_") in THREAD_ROOTS for stack in in_java(stacks) if not is_truncated(stack)
    )


def assert_split(result, leaving_out=()):
    assert_whole(result)
    planted = {name: time for name, time in result.planted.items() if name not in leaving_out}
    parts = {name: result.stacks().through(MAIN, f"scenes.Split.{name}") for name in planted}
    total = sum(part.total() for part in parts.values())
    for name, seconds in planted.items():
        share = seconds / sum(planted.values())
        assert_share(parts[name].total() / total, share, total // 1000)
    return parts


def test_split_between_interpreter_compiler_and_c(each_engine, attune, each_jdk):
    result = attune.collect(*each_jdk.split())
    parts = assert_split(result)
    assert result.summary["runtimes"] == f"Java {each_jdk.version}"
    assert parts["compiled"].share_through(*INLINED) > 0.4
    assert parts["inC"].share_through(*IN_C) > 0.95
    assert parts["inC"].share_through("call_stub", "scenes.Split.callback", COMPILED) > 0.1
    if each_engine == "bpf":
        assert parts["inC"].through("read_zeros").share(lambda stack: "vfs_read" in stack) > 0.5
    tiers = result.times("tier", "--filter", "function=scenes.Split.interpreted")
    assert list(tiers) == ["interpreted"]
    tiers = result.times("tier", "--filter", "function=scenes.Split.leaf")
    assert max(tiers, key=tiers.get) == "C2"
    lines = result.times("source_line", "--filter", "function=scenes.Split.interpreted")
    assert max(lines, key=lines.get) == line_of("java/scenes/Split.java", "the interpreted line")
    assert "precise lines" not in result.closing_summary


@pytest.mark.parametrize(
    "options",
    [
        "-XX:+UseSerialGC",
        pytest.param("-XX:+UseG1GC", marks=pytest.mark.heavy),
        "-XX:+UseZGC",
        pytest.param("-XX:+UseParallelGC -XX:-UseCompressedOops", marks=pytest.mark.heavy),
        pytest.param("-XX:+PreserveFramePointer -XX:-TieredCompilation", marks=pytest.mark.heavy),
    ],
)
def test_collectors_and_other_options(attune, each_jdk, options):
    if "ZGC" in options and each_jdk.version < 17:
        options = "-XX:+UseConcMarkSweepGC -XX:-PrintWarnings"
    result = attune.collect(*each_jdk.split(1, options.split()))
    assert_split(result)
    assert result.times("module", "--filter", f"function={INLINED[-1]}").keys() == {"classes"}


def test_as_a_plain_user(each_plain_engine, plain_attune, jdk):
    """Such a user's perf does not sample the kernel, where the C code spends much of its time."""
    assert_split(plain_attune.collect(*jdk.split(1)), leaving_out=["inC"])


def test_interpreter_alone(attune, each_jdk):
    result = attune.collect(*each_jdk.split(0.7, ["-Xint"]))
    assert assert_split(result)["compiled"].share_through(*INLINED) > 0.3
    assert not result.times("tier").keys() & {"C1", "C2"}
    assert "Interpreter" not in result.times()


@pytest.mark.parametrize("collector", ["G1", pytest.param("Z", marks=pytest.mark.heavy)])
def test_callers_in_javac_match_its_source(attune, each_jdk, folder, collector):
    options = [f"-J-XX:+Use{collector if each_jdk.version >= 17 else 'Serial'}GC", "-d", folder]
    sources = ["-encoding", "UTF-8", *(java.SCENES / "scenes").glob("*.java")]
    result = attune.collect(
        each_jdk.home / "bin/javac", *options, *sources, options=["--interval", "0.5"]
    )
    assert_whole(result)
    count, wrong = java.check_calls(result, each_jdk)
    assert count > 3000 and len(wrong) < count / 1000, wrong


def test_stubs_of_the_library_and_exceptions(attune, each_jdk):
    result = attune.collect(*each_jdk.command("Lives", "library"))
    assert_whole(result)
    stacks = result.stacks("--filter", "tier=stub")
    assert stacks.total() > 400_000 and stacks.share_through("scenes.Lives.library") > 0.97
    assert any("arraycopy" in stack[-1] for stack in stacks)


@pytest.mark.unsanitized  # in so brief a life, that build too often misses inlined frames
def test_through_a_script_with_output_and_environment_untouched(attune, jdk):
    script = '"$@"; env | grep -c JAVA_TOOL_OPTIONS; exit 3'
    command = ["sh", "-c", script, "sh", *jdk.command("Lives", "brief")]
    result = attune.collect(*command, options=["-q"], status=3)
    assert (result.program_output, result.closing_summary) == ("0\n", "")
    assert in_java(result.stacks()).share_through("scenes.Lives.brief", *INLINED) > 0.3


@pytest.mark.heavy
def test_maven(attune, folder):
    (folder / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId>"
        "<artifactId>b</artifactId><version>1</version></project>"
    )
    result = attune.collect("mvn", "-q", "--offline", f"-Dmaven.repo.local={folder}", "validate")
    assert_whole(result)
    assert of_application(result).share_through("org.apache.maven.cli.MavenCli.doMain") > 0.5
    assert any(module.startswith("maven-core") for module in result.times("module"))


def test_embedded_in_a_native_program(each_engine, attune, jdk, folder):
    program = java.compile_with_jni(java.SCENES / "embedder.c", folder / "embedder")
    result = attune.collect(program, jdk.library, f"-Djava.class.path={jdk.classes}")
    stacks = result.stacks().through("scenes.Work.spin")
    assert stacks.total() > 400_000 and stacks.share_through("main", "run_scene") > 0.97


def test_a_life_of_a_fifth_of_a_second(each_engine, attune, each_jdk):
    result = attune.collect(*each_jdk.command("Lives", "brief"))
    assert_whole(result, 0.93)
    assert in_java(result.stacks()).share_through("scenes.Lives.main", "scenes.Lives.brief") > 0.9


def test_killed(each_engine, attune, jdk):
    with collecting(attune, "--", *jdk.split(100)) as run:
        wait_until(lambda: run.result.json("summary")["samples"] > 300)
        os.kill(children_of(run.collector)[0], signal.SIGKILL)
        assert run.process.wait(60) == 128 + signal.SIGKILL
    assert_whole(run.result, 0.97)
    assert in_java(run.result.stacks()).share_through(MAIN) > 0.97


def assert_phases(result):
    planted = {name: time for name, time in result.planted.items() if name.startswith("Phase")}
    assert len(planted) == 12 and result.planted["unloaded"] >= len(planted) - 1
    stacks = result.stacks()
    for name, seconds in planted.items():
        phase = stacks.through(f"scenes.{name}.run")
        assert phase.total() / 1e6 == pytest.approx(seconds, rel=0.3), name
        assert {f.split(".")[1] for stack in phase for f in stack if ".Phase" in f} == {name}


@pytest.mark.parametrize("collector", ["Serial", "G1"])
def test_names_follow_time_when_addresses_are_reused(attune, each_jdk, collector):
    assert_phases(attune.collect(*each_jdk.command("Churn", options=[f"-XX:+Use{collector}GC"])))


@pytest.mark.heavy
def test_a_calm_jvm_that_is_stirred_loses_no_pause_and_no_name(attune, jdk):
    result = attune.collect(*jdk.command("Lives", "calm", options=["-XX:+UseSerialGC"]))
    assert_phases(result)
    pauses, planted = result.rows(report="gc-pauses"), result.planted
    assert len(pauses) == planted["pauses"] >= 84
    assert sum(p["duration"] for p in pauses) == pytest.approx(planted["time"], rel=0.15)
    assert sum(p["start_time"] > 11 for p in pauses) == 84


def test_a_late_reading_gives_no_name_to_another_class(attune, each_jdk):
    with collecting(attune, "--", *each_jdk.command("Churn")) as run:
        os.kill(run.collector, signal.SIGSTOP)
        lines = [run.process.stdout.readline() for _ in range(8)]
        os.kill(run.collector, signal.SIGCONT)
        assert run.process.wait(60) == 0
    stacks = run.result.stacks()
    for name, seconds in map(str.split, lines):
        assert stacks.through(f"scenes.{name}.run").total() / 1e6 < 1.4 * float(seconds)
    assert stacks.through("scenes.Phase18.run").total() < 140_000
    assert stacks.where(is_truncated).total() + in_java(stacks).total() > 900_000


def test_a_program_that_is_run_from_its_source_with_any_letters(attune, jdk, folder):
    (folder / "far").mkdir()
    name = r"gr\u00f6\u00dfe\ud835\udcb3"
    (folder / "far/Alone.java").write_text(
        f"class Alone {{\r\n  public static void main(String[] a) {{ {name}(); }}\r\n"
        f"  static void {name}() {{\r\n"
        "    for (long end = System.nanoTime() + 200000000; System.nanoTime() < end;) {}\r\n}}"
    )
    result = attune.collect(jdk.home / "bin/java", "far/Alone.java")
    rows = result.rows("--function", "Alone.größe𝒳", report="source")
    assert max(rows, key=lambda row: row["cpu_time_total"])["source_text"].endswith("end;) {}")


def attach_for_a_round(attune, server, *options):
    with collecting(attune, "--target-pid", server.pid, *options) as run:
        server.serve()
        return run.stop()


def test_attach(each_engine, attune, each_jdk, own_processes):
    server = own_processes(*each_jdk.command("Lives", "serve")).wait_until_ready()
    result = attach_for_a_round(attune, server)
    assert_whole(result)
    assert in_java(result.stacks()).share_through("scenes.Lives.serve", "scenes.Work.spin") > 0.95
    assert result.has_note("compiled without precise lines")
    assert "~" in {row["approximate"] for row in result.rows(report="source")}
    server.serve()


def test_attach_as_a_plain_user(each_plain_engine, plain_attune, jdk, own_processes):
    server = own_processes(*AS_PLAIN_USER, *jdk.command("Lives", "serve")).wait_until_ready()
    assert in_java(attach_for_a_round(plain_attune, server).stacks()).total() > 300_000


@pytest.mark.safety
@pytest.mark.parametrize("option, during", [("auto", "false"), ("on", "true")])
def test_an_attach_writes_only_when_asked_and_undoes_it(attune, jdk, own_processes, option, during):
    command = jdk.command("Lives", "flag", options=["-XX:+UnlockDiagnosticVMOptions"])
    program = own_processes(*command)

    def flag():
        print(file=program.stdin, flush=True)
        return program.stdout.readline().strip()

    assert program.stdout.readline() == "false\n"
    with collecting(attune, "--target-pid", program.pid, "--precise-lines", option) as run:
        assert flag() == during
        run.stop()
    assert flag() == "false"


@pytest.mark.parametrize(
    "ours, theirs, value",
    [("auto", [], "true"), ("off", [], "false"), ("on", ["-XX:-DebugNonSafepoints"], "false")],
)
def test_the_flag_of_a_launched_program(attune, jdk, ours, theirs, value):
    command = jdk.command("Lives", "flag", options=["-XX:+UnlockDiagnosticVMOptions", *theirs])
    assert (
        attune.collect(*command, options=["--precise-lines", ours]).program_output.strip() == value
    )


def test_system_wide_with_a_container(each_engine, root_attune, cgroup, jdk, own_processes):
    enter = ["sh", "-c", 'echo $$ > "$0/cgroup.procs"; exec "$@"', cgroup]
    contained = ["unshare", "--pid", "--mount", "--kill-child", "--mount-proc"]
    server = own_processes(*enter, *contained, *jdk.command("Lives", "serve")).wait_until_ready()
    with collecting(root_attune, "--system", "--cgroup", cgroup) as run:
        server.serve()
        stacks = run.stop().stacks()
    assert stacks.through("scenes.Lives.main", "scenes.Lives.serve").total() > 300_000


@pytest.mark.heavy
def test_sleeping_threads_use_no_time(each_engine, attune, jdk):
    result = attune.collect(*jdk.command("Lives", "asleep"))
    times = result.times("thread")
    assert times["fifth"] == pytest.approx(result.planted["fifth"], rel=0.2)
    assert times.get("sleeper", 0) < 0.02


def test_a_deep_stack(each_engine, attune, jdk):
    stacks = attune.collect(*jdk.command("Lives", "deep")).stacks().through("scenes.Work.spin")
    if each_engine == "perf":
        assert stacks.share(lambda stack: "deeper than the copy" in stack[0]) > 0.95
    else:
        assert stacks.share(lambda stack: stack.count("scenes.Lives.descend") == 3001) > 0.95


def test_names_of_constructors_and_lambdas(attune, each_jdk):
    stacks = attune.collect(*each_jdk.command("Lives", "names")).stacks()
    stack = max(stacks.through("scenes.Work.spin"), key=stacks.get)
    first = stack.index("scenes.Lives$Names.<init>")
    _, proxy, body, method = stack[first:][:4]
    assert proxy.startswith("scenes.Lives$Names$$Lambda") and "0x" not in proxy
    assert (body, method) == ("scenes.Lives$Names.lambda$new$0", "scenes.Work.spin")


@pytest.mark.heavy
@pytest.mark.parametrize("version", [21, 25])
def test_virtual_threads_are_whole_or_say_that_they_are_not(attune, workspace, version):
    jdk = java.install(workspace, version)
    chain = ("scenes.Lives.virtualRoot", "scenes.Lives.virtualStep", COMPILED)
    steady = attune.collect(*jdk.command("Lives", "steady")).stacks().through(COMPILED)
    assert (
        steady.through(*chain).where(lambda s: not is_truncated(s)).total() > 0.97 * steady.total()
    )
    yielding = attune.collect(*jdk.command("Lives", "yielding")).stacks().through(COMPILED)
    whole = yielding.where(lambda stack: not is_truncated(stack))
    assert whole.through("java.lang.VirtualThread.run").through(*chain) == whole
    assert yielding.share(lambda stack: stack in whole or "virtual thread" in stack[0]) > 0.97
    assert yielding.share(is_truncated) > 0.5


def test_a_jvm_of_another_kind(attune, programs, folder):
    shutil.copy(programs.build("plugin.c", "-O2", "-g", "-shared", "-fPIC"), folder / "libjvm.so")
    command = ["env", f"LD_PRELOAD={folder}/libjvm.so", programs.build("split.c"), "100", "0", "0"]
    result = attune.collect(*command)
    assert result.stacks().share_through("main") > 0.8
    assert result.has_note("only native stacks, as its JVM is of another")


@pytest.mark.heavy
def test_a_jvm_without_symbols_or_counters_or_a_field(attune, jdk, folder):
    home = shutil.copytree(
        jdk.home,
        folder / "jdk",
        ignore=shutil.ignore_patterns("jmods", "*.zip"),
        ignore_dangling_symlinks=True,
    )
    stripped = java.Jdk(jdk.version, home, jdk.classes)
    run_tool("strip", stripped.library)
    assert_split(attune.collect(*stripped.split(1)))
    pauses = attune.collect(*stripped.command("Lives", "garbage")).rows(report="gc-pauses")
    assert {pause["timing"] for pause in pauses} == {"estimated"}
    result = attune.collect(*stripped.split(1, ["-XX:-UsePerfData"]))
    assert_split(result)
    assert result.has_note("-XX:-UsePerfData")
    library = stripped.library.read_bytes()
    stripped.library.write_bytes(library.replace(b"_scope_decode_offset", b"_scope_decode_OFFSET"))
    result = attune.collect(*stripped.command("Lives", "brief"))
    assert not in_java(result.stacks()) and result.stacks().share_through("JNI_CreateJavaVM") > 0
    assert result.has_note("lacks PcDesc::_scope_decode_offset")

"""A .NET process's stacks are whole and right, with nothing set for it."""

import os
import signal
from pathlib import Path

import pytest

from support import dotnet as dotnets
from support.attune import UNSEEN, is_truncated
from support.bounds import assert_share
from support.processes import AS_PLAIN_USER, collecting, wait_until
from support.programs import line_of, run_tool

RUN, COMPUTE = "Scenes.Split.Run", "Scenes.Work.Compute"
PARTS = ("Own", "InLibrary", "InC")
IN_C = ("Scenes.Split.InC", "compute_and_call_back", "Scenes.Split.Callback", COMPUTE)


def is_unnamed(name):
    return name.startswith(("[JIT code", "[unknown]")) or ".dll+0x" in name


def assert_whole(result, least=0.99):
    stacks = result.stacks().where(lambda stack: stack[0] != UNSEEN)
    if result.summary["engine"] == "perf":  # whose copies end at the JIT compiler's large buffers
        stacks = stacks.where(lambda stack: "not in memory" not in stack[0])
    if result.summary["engine"] == "ptrace":  # which hears late of new memory for code
        least -= 0.02
    assert (
        stacks.share(lambda stack: is_truncated(stack) or any(map(is_unnamed, stack))) < 1 - least
    )


def assert_split(result, planted):
    assert_whole(result)
    stacks = result.stacks("--managed-mode", "managed")
    parts = {name: stacks.through(RUN, f"Scenes.Split.{name}").total() for name in PARTS}
    total = sum(parts.values())
    for name in PARTS:
        assert_share(parts[name] / total, planted[name] / sum(planted.values()), total // 1000)
    lines = result.times("source_line", "--filter", f"function={COMPUTE}")
    assert max(lines, key=lines.get) == line_of("dotnet/Work.cs", "the hot line")


def serve_once(program):
    print(file=program.stdin, flush=True)
    return {name: float(time) for name, time in (program.stdout.readline().split() for _ in PARTS)}


def test_split_between_own_code_library_and_c(each_engine, attune, each_dotnet):
    result = attune.collect(*each_dotnet.command("Split.Run", "1.5"))
    assert_split(result, result.planted)
    assert result.summary["runtimes"] == f".NET {each_dotnet.version}"
    in_c = result.stacks().through(IN_C[0])
    without_stubs = [tuple(name for name in stack if name in IN_C) for stack in in_c]
    assert IN_C in without_stubs and in_c.share_through(*IN_C[2:]) == pytest.approx(0.5, abs=0.15)
    assert [row["function"] for row in result.rows()].count(COMPUTE) == 1
    tiers = result.times("tier").keys()
    assert {"ReadyToRun", "Tier1"} <= tiers and ("OSR" in tiers) == (each_dotnet.version > 6)
    assert (
        "Scenes.dll has" not in result.closing_summary and "Process " not in result.closing_summary
    )


def test_attach(each_engine, attune, each_dotnet, own_processes):
    program = own_processes(*each_dotnet.command("Split.Serve", "1")).wait_until_ready()
    serve_once(program)
    program.wait_until_ready()
    with collecting(attune, "--target-pid", program.pid) as run:
        planted = serve_once(program)
        assert_split(run.stop(), planted)


def test_as_a_plain_user(each_plain_engine, plain_attune, dotnet):
    result = plain_attune.collect(*dotnet.command("Split.Run", "1"))
    assert_whole(result)
    assert result.stacks().through(RUN, "Scenes.Split.Own", COMPUTE).total() > 100_000


def test_without_the_right_to_read_its_memory(
    root_attune, plain_attune, dotnet, own_processes, folder
):
    """Yama refuses that for an attach. Here, a file that none may read hides the memory."""
    program = own_processes(*AS_PLAIN_USER, *dotnet.command("Split.Serve", "1")).wait_until_ready()
    (folder / "closed").touch(mode=0)
    plain_attune.engine = "perf"
    blinded = plain_attune.with_mounts(f"mount --bind closed /proc/{program.pid}/mem")
    with collecting(blinded, "--target-pid", program.pid) as run:
        serve_once(program)
        result = run.stop()
    assert "unwound by frame pointers" in result.text("summary")
    # A caller here and there is missing, as the summary says.
    stacks = result.stacks().through(COMPUTE)
    assert stacks.share_through("Scenes.Work.Main", "Scenes.Split.Serve") > 0.5
    assert stacks.share(lambda stack: "Scenes.Work.Main" in stack or is_truncated(stack)) > 0.95
    assert stacks.share(lambda stack: any(map(is_unnamed, stack))) < 0.05


def test_system_wide_with_a_container(each_engine, root_attune, cgroup, dotnet, own_processes):
    """It has its own ids, its own /tmp, and its program where there is none outside."""
    enter = ["sh", "-c", 'echo $$ > "$0/cgroup.procs"; exec "$@"', cgroup]
    contained = ["unshare", "--pid", "--mount", "--kill-child", "--mount-proc", "sh", "-c"]
    script = 'mount --bind "$0" /mnt && mount -t tmpfs none /var/tmp && TMPDIR=/var/tmp exec "$@"'
    command = dotnet.command("Split.Serve", "1", folder=Path("/mnt"))
    program = own_processes(*enter, *contained, script, dotnet.folder, *command).wait_until_ready()
    with collecting(root_attune, "--system", "--cgroup", cgroup) as run:
        planted = serve_once(program)
        result = run.stop()
    assert_split(result, planted)
    assert result.summary["gc_time"] > 0.2 * result.summary["gc_pause_time"] > 0


def test_a_brief_run_through_a_script(attune, each_dotnet):
    result = attune.collect(
        "sh", "-c", '"$@"; exit 3', "sh", *each_dotnet.command("Lives.Brief"), status=3
    )
    stacks = result.stacks().through("Scenes.Work.Main", "Scenes.Lives.Brief", "Scenes.Work.Burn")
    assert stacks.total() > 15_000


def test_each_way_of_loading_code(attune, each_dotnet):
    result = attune.collect(*each_dotnet.command("Loading.EachWay", each_dotnet.folder))
    assert_whole(result)
    rows = result.rows("--group-by", "function,source_line")
    found = {
        (row["function"], row["module"], row["source_line"])
        for row in rows
        if row["cpu_time"] > 0.2
    }
    line = line_of("dotnet/Plugin.cs", "the plugin's line")
    assert found == {
        *(("Plugins.Plugin.Run", f"{name}.dll", line) for name in dotnets.PLUGIN_PDBS),
        ("Emitted", "[dynamic methods]", 0),
        ("Made.Größe.Run", "Built", 0),
    }


def test_names_follow_time_when_code_is_freed(each_engine, attune, each_dotnet):
    result = attune.collect(*each_dotnet.command("Loading.Reuse"))
    assert len(set(result.planted.values())) < 4, "the runtime used no method's place again"
    for half in ("Even", "Odd"):
        stacks = result.stacks().through(f"Of{half}")
        assert stacks.total() > 350_000
        assert (
            stacks.where(lambda stack: not is_truncated(stack)).share_through(
                f"Scenes.Loading.{half}"
            )
            > 0.995
        )


def test_readable_names(attune, each_dotnet):
    result = attune.collect(*each_dotnet.command("Lives.Sugar"))
    stacks = result.stacks("--managed-mode", "managed").through("Scenes.Work.Burn")
    callers = {stack[stack.index("Scenes.Work.Burn") - 1] for stack in stacks}
    made = (
        "Fetch.{async}",
        "Items.{iterator}",
        "Sugar.{lambda#0}",
        "Sugar.{lambda#1}.{async}",
        "Sugar.Helper",
    )
    assert callers == {
        f"Scenes.Lives.{name}" for name in (*made, "Box<TItem>.Fill<TKey>", "Overloaded")
    }
    names = [row["function"] for row in result.rows("--limit", "0")]
    assert (
        names.count("Scenes.Lives.Overloaded"),
        names.count("Scenes.Lives.Box<TItem>.Fill<TKey>"),
    ) == (2, 1)
    source = result.rows("--function", "Fetch.{async}", report="source")
    assert "after the await" in max(source, key=lambda row: row["cpu_time_total"])["source_text"]


def test_exceptions_and_their_funclets(attune, each_dotnet):
    result = attune.collect(*each_dotnet.command("Lives.Throwing"))
    assert_whole(result, 0.98)
    assert result.stacks().through("Scenes.Work.Main", "Scenes.Lives.Throwing").total() > 900_000


def test_precompiled_frames_and_lines_are_the_runtimes_own(attune, each_dotnet, folder):
    result = attune.collect(*each_dotnet.command("Truth.Stack"))
    run_tool(*each_dotnet.command("Truth.WritePdbs", folder))
    attune.run("resolve", "-r", result.path, "--search-dir", folder)
    told = [line.split() for line in reversed(result.program_output.splitlines())]
    options = [
        "--group-by",
        "function,source_line",
        "--managed-mode",
        "managed",
        "--limit",
        str(len(told)),
    ]
    rows = result.rows(*options, report="top-down")
    assert [row["function"].rsplit(".", 1)[1].split("<")[0] for row in rows] == [
        name for name, _ in told
    ]
    assert [row["source_line"] - 1 for row in rows[2:]] == [int(offset) for _, offset in told[2:]]
    assert {row["source_file"] for row in rows[2:]} == {"C:/src/Library.cs"}

    listing = result.rows("--function", rows[-3]["function"], report="assembly")
    call = max(listing, key=lambda row: row["cpu_time_total"])
    assert (call["tier"], call["source_line"]) == ("ReadyToRun", rows[-3]["source_line"])
    assert call["instruction"].startswith("call")


def test_assembly_of_jit_code(attune, each_dotnet):
    result = attune.collect(*each_dotnet.command("Split.Run", "1"))
    listing = result.rows("--function", COMPUTE, report="assembly")
    assert sum(row["cpu_time"] for row in listing) == pytest.approx(
        result.times()[COMPUTE], rel=0.02
    )
    assert "the hot line" in max(listing, key=lambda row: row["cpu_time"])["source_text"]
    calls = result.rows("--function", "Scenes.Split.Own", report="assembly")
    assert each_dotnet.version == 6 or COMPUTE in {row["target"] for row in calls}


def test_the_c_sharp_compiler(attune, dotnet, folder):
    result = attune.collect(*dotnet.compiler(folder / "Out.dll", *dotnets.SCENE_SOURCES))
    assert_whole(result)
    in_compiler = result.stacks().where(
        lambda stack: any(
            name.startswith("Microsoft.CodeAnalysis.CSharp.Binder.") for name in stack
        )
    )
    assert in_compiler.total() > 100_000
    assert result.closing_summary.count("no source lines") <= 3


def test_a_debug_build_is_pointed_out(attune, dotnet, folder):
    program = dotnet.compile(
        folder / "debug/Scenes.dll",
        *dotnets.SCENE_SOURCES,
        options=["-optimize-", "-debug:portable"],
    )
    for where, is_debug in ((program.parent, True), (dotnet.folder, False)):
        result = attune.collect(*dotnet.command("Lives.MostlyAsleep", folder=where))
        assert bool(result.findings("never optimised")) == is_debug


@pytest.mark.sanitized
def test_a_web_server_under_load(attune, dotnet, folder):
    shop = dotnet.compile(
        folder / "shop/Shop.dll", dotnets.SHOP, frameworks=(dotnets.CORE, dotnets.WEB)
    )
    attune.analysis = "threading"
    result = attune.collect(dotnet.home / "dotnet", shop, "10000")
    assert_whole(result)
    stacks = result.stacks()
    assert (
        stacks.through("Shop.Server.Price").share_through("Shop.Server.ListOrders.{async}") > 0.98
    )
    sending = stacks.where(lambda stack: any("Interop.Sys.Send" in name for name in stack))
    assert (
        sending.total() > 20_000 and sending.share(lambda stack: "SystemNative_Send" in stack) > 0.7
    )


@pytest.mark.parametrize(
    "bundle_options, has_runtime",
    [
        (None, True),
        ("None", True),
        pytest.param("EnableCompression", True, marks=pytest.mark.sanitized),
        ("None", False),
    ],
    ids=["self-contained", "single file", "compressed", "single file without the runtime"],
)
def test_published_programs(attune, dotnet, folder, bundle_options, has_runtime):
    program = dotnet.publish(folder, bundle_options, has_runtime)
    result = attune.collect("env", f"DOTNET_ROOT={dotnet.home}", program, "Split.Run", "1")
    assert_split(result, result.planted)
    assert "System.Private.CoreLib.dll" in result.times("module", "--filter", "tier=ReadyToRun")
    assert "Scenes has" not in result.closing_summary


def test_diagnostics_turned_off(attune, each_dotnet):
    result = attune.collect(
        "env",
        "DOTNET_EnableDiagnostics=0",
        "COMPlus_EnableDiagnostics=0",
        *each_dotnet.command("Split.Run", "1"),
    )
    assert "as its diagnostics are turned off" in result.closing_summary
    precompiled = result.times("function", "--filter", "tier=ReadyToRun")
    assert any(name.startswith("System.Linq.") for name in precompiled) and not any(
        map(is_unnamed, precompiled)
    )
    assert result.times("module")["[JIT code]"] > 0.3 and result.stacks().share(is_truncated) < 0.01


def test_sleeping_threads_use_no_time(each_engine, attune, dotnet):
    result = attune.collect(*dotnet.command("Lives.MostlyAsleep"))
    busy = result.stacks().through("Scenes.Lives.MostlyAsleep").total() / 1e6
    assert busy == pytest.approx(result.planted["busy"], rel=0.2)
    assert result.summary["cpu_time"] < busy + 0.25


@pytest.mark.safety
def test_a_signed_program_runs_as_ever(attune, dotnet, folder):
    key = ["-publicsign", f"-keyfile:{dotnets.write_public_key(folder)}", "-debug:portable"]
    signed = dotnet.compile(folder / "signed/Scenes.dll", *dotnets.SCENE_SOURCES, options=key)
    command = dotnet.command("Loading.CheckSignature", folder=signed.parent)
    alone = run_tool("env", "-i", *command)
    result = attune.under(
        "env", "-i", *(f"{k}={v}" for k, v in os.environ.items() if "SAN_" in k)
    ).collect(*command)
    assert result.planted["key"] == 8 and result.times()[COMPUTE] > 0.2
    assert result.program_output.splitlines()[:3] == alone.splitlines()[:3]
    of_annotations = 4  # as docs/annotations.md lists them; none is for .NET
    assert result.planted["variables"] == of_annotations + sum("SAN_" in key for key in os.environ)


@pytest.mark.safety
@pytest.mark.parametrize("ending", ["stop", "kill", "stopped program"])
def test_a_process_outlives_attune(attune, each_dotnet, own_processes, ending):
    program = own_processes(*each_dotnet.command("Lives.Forever")).wait_until_ready()
    with collecting(attune, "--target-pid", program.pid) as run:
        wait_until(lambda: run.result.json("summary").get("gc_pause_count"))
        if ending == "kill":
            os.kill(run.collector, signal.SIGKILL)
        else:
            program.send_signal(signal.SIGSTOP if ending == "stopped program" else 0)
            assert "Scenes.Lives.Garbage" in run.stop().times()
            program.send_signal(signal.SIGCONT)
    program.serve()
    program.stdin.close()
    assert program.wait(60) == 0


@pytest.mark.safety
def test_a_process_ends_while_attunes_job_is_stopped(attune, dotnet, own_processes):
    """Its events are far more than a socket holds."""
    program = own_processes(*dotnet.command("Lives.Churn")).wait_until_ready()
    with collecting(attune.under("setsid"), "--target-pid", program.pid) as run:
        wait_until(lambda: program.serve() or run.result.json("summary").get("compiler_time"))
        os.killpg(run.process.pid, signal.SIGSTOP)
        for _ in range(10):
            program.serve()
        program.stdin.close()
        assert program.wait(60) == 0
        os.killpg(run.process.pid, signal.SIGCONT)
        assert run.process.wait(60) == 0


def test_a_killed_process_keeps_its_names(attune, dotnet):
    result = attune.collect(
        "timeout", "-s", "KILL", "1.5", *dotnet.command("Split.Run", "60"), status=137
    )
    assert_whole(result, 0.9)


def test_a_killed_collection_is_readable(attune, dotnet, own_processes):
    program = own_processes(*dotnet.command("Lives.Forever")).wait_until_ready()
    with collecting(attune, "--target-pid", program.pid) as run:
        wait_until(
            lambda: run.result.json("summary")["samples"]
            and "Scenes.Lives.Garbage" in run.result.times()
        )
        run.process.kill()
    assert run.result.times()["Scenes.Lives.Garbage"] > 0


def test_a_method_in_the_browser(show, attune, dotnet):
    result = attune.collect(*dotnet.command("Split.Run", "1"))
    page = show(result)
    page.view("Bottom-up")
    page.double_click(".label", COMPUTE)
    lines = result.rows("--function", COMPUTE, report="source")
    hottest = max(lines, key=lambda row: row["cpu_time_total"])
    assert page.selected("[aria-label=Source]")["name"] == hottest["source_text"]
    assert any(row["is_linked"] for row in page.rows("[aria-label=Assembly]"))
    page.view("Timeline")
    assert "GC pauses" in page.text(".lane")

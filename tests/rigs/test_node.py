"""JavaScript's frames lie among the native ones, with no option given to Node.js."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support import interpreters
from support.attune import is_truncated
from support.bounds import assert_share
from support.installation import CHECKOUT
from support.processes import collecting, wait_until
from support.programs import line_of, run_tool
from support.interpreters import assert_whole, extension, of_script, time_by_line

WEB = CHECKOUT / "web"
# Only to keep the code in one tier, which the test needs and attune does not.
TIERS = {
    "interpreted": ["--no-opt", "--no-maglev", "--no-sparkplug"],
    "baseline": ["--no-opt", "--no-maglev", "--always-sparkplug"],
    "Maglev": ["--no-turbofan"],
    "TurboFan": ["--no-maglev"],
}


@pytest.fixture(params=interpreters.NODES)
def each_node(request, workspace):
    return interpreters.node(workspace, request.param)


@pytest.fixture
def node(workspace):
    return interpreters.node(workspace, interpreters.NODES[-1])


def assert_split(result):
    assert_whole(result, least=0.97)
    planted = json.loads(result.program_output)
    stacks = result.stacks().through("split", "timed")
    for name, seconds in planted.items():
        share = seconds / sum(planted.values())
        assert_share(stacks.share_through("timed", name), share, stacks.total() // 1000)
    assert stacks.through("inScript").share_through("inScript", "spin", "twoLines", "mix") > 0.8
    assert stacks.through("inNative").share_through("addon_spin", "spin_natively") > 0.95
    back = stacks.through("throughNative").through("addon_call_back")
    assert back.share_through("calledBack", "spin") > 0.9


@pytest.mark.sanitized
def test_split_between_script_and_add_on(script_engine, attune, programs, each_node, folder):
    result = attune.collect(*each_node.command("split", extension(programs)))
    assert_split(result)
    assert result.summary["runtimes"] == each_node.title
    assert list(folder.iterdir()) == [result.path]


@pytest.mark.parametrize(
    ("version", "tier"),
    [(n, tier) for n in interpreters.NODES for tier in TIERS if tier != "Maglev" or int(n) >= 24],
)
def test_lines_in_each_tier(root_attune, workspace, version, tier):
    result = root_attune.collect(
        *interpreters.node(workspace, version).command("lines", options=TIERS[tier])
    )
    lines = time_by_line(result, "twoLines")
    longer = lines[line_of("scenes.js", "// three quarters")]
    shorter = lines[line_of("scenes.js", "// one quarter")]
    assert_share(longer / (longer + shorter), 0.75, 700)
    assert longer + shorter > 0.95 * sum(lines.values())
    tiers = result.times("tier", "--managed-mode", "managed", "--filter", "function=mix")
    assert tiers[tier] > 0.8 * sum(tiers.values())
    work = line_of("scenes.js", "// the work")
    in_mix = time_by_line(result, "mix")
    assert in_mix[work] + in_mix[work - 1] > 0.9 * sum(in_mix.values())
    assert "// the work" in result.text("source", "--function", "mix")
    assert ("are approximate (~)" in result.closing_summary) == (tier == "Maglev")
    if tier == "TurboFan":
        assert result.stacks("--inline-mode", "off").share_through("mix") < 0.4
        assert "imul" in result.text("assembly", "--function", "mix")


@pytest.mark.sanitized
def test_calls_in_the_typescript_compiler_are_on_their_lines(root_attune, each_node):
    compiler = [WEB / "node_modules/typescript/lib/tsc.js", "-p", WEB, "--noEmit"]
    result = root_attune.collect(each_node.program, *compiler)
    assert_whole(result, least=0.99)
    by_parameter = re.compile(r"\b(callback|cb\w*|parse(Element|Constituent\w*)|action|fn?)\(")
    shares = interpreters.share_of_calls_on_their_lines(
        result, lambda text, _: by_parameter.search(text)
    )
    assert len(shares) >= 3 and min(shares.values()) > 0.9, shares


def test_methods_generators_built_ins_and_regular_expressions(root_attune, each_node):
    result = root_attune.collect(*each_node.command("shapes"))
    stacks = of_script(result)
    for caller in ("Größe", "数", "generates", "awaited"):
        assert_share(stacks.through("spin").share_through(caller, "spin"), 0.25, 400)
    assert result.stacks().through("matches").share_through("[regular expression]") > 0.8
    comparing = result.stacks().through("compares")
    assert comparing.share_through("sorts", "Builtins_ArrayPrototypeSort") > 0.9


def test_web_assembly_has_its_callers(root_attune, each_node):
    stacks = root_attune.collect(*each_node.command("webAssembly")).stacks().through("webAssembly")
    assert stacks.total() > 200_000 and stacks.share(is_truncated) < 0.02
    assert stacks.share_through("[generated code]") > 0.8


def test_node_that_builds_the_web_interface(root_attune, node):
    """Official builds are static, and conda-forge's are not."""
    version = run_tool("node", "-p", "parseInt(process.versions.node)").strip()
    result = root_attune.collect("node", node.scenes, "lines")
    if version in interpreters.NODES:
        assert_whole(result)
        assert result.stacks().share_through("spin", "twoLines", "mix") > 0.6
    else:
        assert "its Node.js is of another version" in result.closing_summary


def test_worker_threads(script_engine, attune, each_node):
    result = attune.collect(*each_node.command("workers"))
    assert_whole(result, least=0.97)
    stacks = result.stacks()
    for name, root in (("inWorker", "clone"), ("besideWorker", "_start")):
        own = stacks.through(name, "spin")
        assert own.total() > 100_000 and own.share(lambda stack: root in stack[0]) > 0.97


def test_deep_recursion(script_engine, attune, node):
    stacks = attune.collect(*node.command("recursion", "2000")).stacks().through("spin")
    assert stacks.share(lambda stack: stack.count("descend") == 2001) > 0.97
    assert stacks.share(is_truncated) < 0.03


@pytest.mark.sanitized
def test_functions_that_move_and_die_keep_their_names(each_engine, attune, each_node):
    result = attune.collect(*each_node.command("churn", options=["--expose-gc"]))
    least_time = 0 if each_engine == "perf" else 0.2
    interpreters.assert_calls_fit_their_names(result, least_time)


def test_garbage_collection_and_compiling_are_labelled(root_attune, each_node):
    options = ["--expose-gc", "--single-threaded"]
    result = root_attune.collect(*each_node.command("collects", options=options))
    planted = json.loads(result.program_output)
    for role, name in (("gc", "garbage"), ("compiler", "compiling")):
        stacks = result.stacks("--filter", f"role={role}").through("timed", name)
        assert stacks.total() / 1e6 == pytest.approx(planted[name], rel=0.2)
    assert result.stacks("--filter", "role!=application").through("mix").total() < 30_000


@pytest.mark.parametrize("target", ["--target-pid", "--system"])
def test_running_process(script_engine, root_attune, cgroup, each_node, own_processes, target):
    process = own_processes(*each_node.command("serves")).wait_until_ready()
    (cgroup / "cgroup.procs").write_text(str(process.pid))
    options = [target, process.pid] if target == "--target-pid" else [target, "--cgroup", cgroup]
    with collecting(root_attune, *options) as run:
        wait_until(lambda: run.result.json("summary")["samples"] > 500)
        result = run.stop()
    stacks = result.stacks("--filter", f"process={process.pid}", "--filter", "role=application")
    assert stacks.share_through("tick", "spin", "twoLines", "mix") > 0.75
    assert process.poll() is None


def test_plain_user_gets_the_engine_that_reads_scripts(plain_attune, programs, node):
    result = plain_attune.collect(*node.command("split", extension(programs)))
    assert "the perf engine cannot read the frames of Node.js" in result.closing_summary
    assert_split(result)


def test_waits_have_script_frames_and_the_pools_are_idle(threading, each_node):
    script = "function naps() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500) }"
    result = threading.collect(each_node.program, "-e", f"{script}; naps()")
    assert result.stacks("--metric", "wait_time").through("naps").total() > 450_000
    assert result.summary["wait_time"] - result.summary["idle_wait_time"] < 0.9


def test_module_with_an_awkward_name(root_attune, node, folder):
    module = folder / "a b#ü%.mjs"
    source = "// 数\r\nfunction hot() {\r\n  while (performance.now() < 500);\r\n}\r\nhot();\r\n"
    module.write_bytes(source.encode())
    result = root_attune.collect(node.program, module)
    assert time_by_line(result, "hot").most_common(1)[0][0] == 3
    assert "while (performance.now() < 500);" in result.text("source", "--function", "hot")


@pytest.mark.sanitized
@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_garbage_in_the_heap_harms_nothing(script_engine, attune, programs, node, seed):
    # No thread of V8's own may meet the garbage.
    scene = node.command("scribbles", extension(programs), seed, options=["--single-threaded"])
    result = attune.collect(*scene)
    assert result.stacks().through("spin_natively").total() > 250_000


def test_unknown_version_gives_native_stacks_and_says_so(root_attune, workspace):
    result = root_attune.collect(*interpreters.node(workspace, "18").command("lines"))
    assert "its Node.js is of another version" in result.closing_summary
    assert not result.stacks().through("mix")


@pytest.mark.parametrize("option", ["--perf-basic-prof", "--perf-prof"])
def test_unknown_version_is_named_from_its_own_list(root_attune, workspace, option):
    command = interpreters.node(workspace, "18").command("lines", options=[option])
    shell = [shutil.which("sh"), "-c", 'echo $$; exec "$@"', "sh"]
    result = root_attune.collect(*shell, *command)
    Path(f"/tmp/perf-{result.program_output.split()[0]}.map").unlink(missing_ok=True)
    named = result.stacks().where(lambda stack: re.search("spin|twoLines|mix", stack[-1]))
    assert named.total() > 500_000

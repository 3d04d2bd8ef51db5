"""VTune's command line, on lines from public scripts and on made-up results."""

import csv
import re
import shlex
import subprocess

import pytest

from support.attune import Attune
from support.bounds import assert_share
from support.capture import Capture
from support.imports import perf
from support.installation import BUILD
from support.processes import wait_until
from support.programs import line_of

DETAILS = "Module,Function (Full),Source File,Start Address"
TIMES = "CPU Time,CPU Time:Effective Time,CPU Time:Spin Time,CPU Time:Overhead Time"
CSV = "-format csv -csv-delimiter comma"

COLLECTIONS = """
vtune -collect memory-consumption -result-dir DIR -- APP
vtune -collect uarch-exploration -target-pid PID
vtune -collect system-overview -r DIR -knob analyze-power-usage=true -- python3 SCRIPT
vtune -collect threading -knob sampling-and-waits=hw -knob sampling-interval=1 \
-knob enable-stack-collection=true -knob stack-size=2048 -r DIR -app-working-dir . -- APP
vtune -collect memory-access -knob analyze-mem-objects=true -result-dir DIR -app-working-dir ./ \
-- APP
vtune -collect hotspots -knob enable-stack-collection=true -data-limit=500 -ring-buffer=10 \
-app-working-dir WD -- python3 SCRIPT
vtune -collect hotspots -knob sampling-mode=hw -start-paused -return-app-exitcode -result-dir DIR \
-- APP
vtune -run-pass-thru=--no-altstack -v -collect hotspots APP
vtune -collect memory-access -r DIR -finalization-mode=deferred -data-limit=0 APP
vtune -collect hotspots -data-limit=0 -r DIR APP
vtune -collect-with runsa -knob enable-stack-collection=true -knob enable-system-cswitch=true \
-knob event-config=CPU_CLK_UNHALTED.THREAD:sa=3000000,INST_RETIRED.ANY:sample:sa=3000000 -- APP
amplxe-cl --collect=hotspots --result-dir=DIR --return-app-exitcode -- env APP
amplxe-cl -collect advanced-hotspots -knob collection-detail=stack-and-callcount -data-limit=0 APP
amplxe-cl -collect general-exploration -knob collect-memory-bandwidth=true -r DIR env -u N APP
amplxe-cl -collect locksandwaits -app-working-dir WD --start-paused -- APP
""".strip().splitlines()

LINES_OF_RESULTS = """
vtune -finalize -result-dir DIR -finalization-mode=full -discard-raw-data
vtune -archive -r DIR
vtune -report summary -result-dir DIR -filter module=app -format text
vtune -report summary -format=csv -report-knob show-issues=false -r DIR
vtune -report hotspots -result-dir DIR -format csv -group-by function -column "CPU Time:Self,\
CPU Time:Effective Time:Idle:Self,CPU Time:Effective Time:Poor:Self,CPU Time:Spin Time:Self,Module"
vtune -report hw-events -r DIR -format csv -csv-delimiter ^ -group-by function -group-by source-line
vtune -R top-down -call-stack-mode all -column="CPU Time:Self","Module" -report-out FILE \
-filter "Function Stack" -format csv -csv-delimiter comma -r DIR
vtune -report gprof-cc -r r000hs -format=csv -csv-delimiter=semicolon
amplxe-cl -report gprof-cc -result-dir DIR -format text -report-output FILE
vtune -report callstacks -r DIR -filter "module=app" -format csv -csv-delimiter "|"
""".strip().splitlines()


@pytest.fixture
def vtune(folder):
    """Runs a line through a symlink of its first word, or of vtune."""
    for name in ("vtune", "amplxe-cl"):
        (folder / name).symlink_to(BUILD / "attune")

    def start(line, run=Attune.run, **options):
        words = shlex.split(line)
        name = words.pop(0) if words and words[0] in ("vtune", "amplxe-cl") else "vtune"
        return run(Attune([folder / name], folder), *words, **options)

    return start


@pytest.fixture
def result(replay, folder):
    """As r000hs."""
    capture = Capture().run("main parse read@/lib/libc.so.6 copy@/lib/libc.so.6", 200)
    capture.run("main parse", 300).run("main draw draw", 100).run(["main", "=f<a, b>"], 50)
    capture.run("start parse", 25, thread=("worker", 11))
    capture.occur(capture.event("instructions"), "main parse", 3, 1000)
    replay(capture).path.rename(folder / "r000hs")


def table(vtune, line):
    return list(csv.DictReader(vtune(f"{line} {CSV}").stdout.splitlines()))


@pytest.mark.parametrize("line", COLLECTIONS)
def test_collections_of_public_scripts(root_attune, vtune, folder, programs, own_processes, line):
    (folder / "WD").mkdir()
    for place in (folder, folder / "WD"):
        (place / "SCRIPT").write_text("pass")
    if "PID" in line:
        line = line.replace("PID", str(own_processes("sleep", "1").pid))
    line = line.replace("APP", f"{programs.build('split.c')} 5 5 5")
    with vtune(line.replace("python3", "/usr/bin/python3"), Attune.start) as process:
        output, errors = process.communicate()
    needs_counters = "exploration" in line or "runsa" in line
    if needs_counters and process.returncode == 1 and "no hardware counters" in errors:
        pytest.skip("absent hardware: the line parses, and needs counters")
    assert process.returncode == 0, errors
    assert "Elapsed Time: " in output and "Collection and Platform Info" in output
    assert "vtune: Collection started." in errors and errors.count("vtune: Note:") <= 1
    assert all(each.startswith("vtune: ") for each in errors.splitlines())
    assert list(
        folder.glob("DIR/result.db" if " DIR" in line or "=DIR" in line else "r000*/result.db")
    )


@pytest.mark.usefixtures("result")
def test_other_lines_of_public_scripts(vtune, folder):
    for line in LINES_OF_RESULTS:
        done = vtune(line.replace("DIR", "r000hs"))
        assert done.stdout or "archive" in line or (folder / "FILE").read_text()
        assert all(each.startswith("vtune: ") for each in done.stderr.splitlines())
    of_a_device = '-group-by computing-task -sort-desc "Computing Task:Total Time" -limit 25'
    assert "no values for the key" in vtune(f"-report hotspots {of_a_device}", status=1).stderr


def test_translation_of_knobs(vtune):
    events = "INST_RETIRED.ANY:sample:sa=300,page-faults:sa=1"
    knobs = f"-knob event-config={events} -k sampling-interval=5 -knob stack-size=0"
    errors = vtune(f"-v -collect-with runsa {knobs} -d 2 -r x /absent", status=1).stderr
    assert (
        "collect hw-events --event instructions:300 --event page-faults:1 --interval 5 "
        "--stack-limit 64 --duration 2 --data-limit 1000" in errors
    )


def test_attune_itself_takes_the_line(attune, result):
    assert attune.run("-R", "hot", "-q").stdout.startswith("Function ")
    assert "locksandwaits" in attune.run("-help", "collect").stdout
    assert "VTune" in attune.run("-version").stdout


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("", 2, "no action"),
        ("-collect hotspots -report summary true", 2, "cannot share a call"),
        ("-collect hotspots", 2, "no target"),
        ("-collect memory true", 2, "start of several"),
        ("-re summary", 2, "start of several"),
        ("-collect gpu-hotspots true", 1, "no analysis like gpu-hotspots"),
        ("-collect hotspots -cpu-mask 0 true", 1, "cannot honour -cpu-mask"),
        ("-collect hotspots -no-follow-child true", 1, "cannot honour -no-follow-child"),
        ("-collect hotspots -knob novel=1 true", 1, "cannot honour -knob novel"),
        ("-collect hotspots -r r000hs true", 1, "not empty"),
        ("-report hotspots -group-by core", 1, "cannot honour -group-by core"),
        ("-report top-down -group-by thread", 1, "cannot honour -group-by"),
        ("-report hotspots -sort-desc Nothing", 1, "no column 'Nothing'"),
        ("-report hotspots -r none@@@", 1, "no result like"),
        ("-report affinity", 1, "no report like"),
    ],
)
def test_refusals(vtune, result, folder, line, status, words):
    done = vtune(line, status=status)
    assert re.search(f"vtune: Error: .*{words}.*\nvtune: Hint: .+\n$", done.stderr)
    assert not done.stdout and [path.name for path in folder.glob("r0*")] == ["r000hs"]


def test_templates_and_exit_status(vtune, folder):
    failing = "-q -no-summary -c hotspots sh -c 'pwd; exit 7'"
    assert vtune(failing).stdout == f"{folder}\n"
    (folder / "elsewhere").mkdir()
    moved = vtune(f"-return-app-exitcode -app-working-dir elsewhere {failing}", status=7)
    assert (moved.stdout, moved.stderr) == (f"{folder}/elsewhere\n", "")
    for _ in range(2):
        vtune(f"-user-data-dir data -r run_@@_{{at}} {failing}")
    made = {str(path.parent.relative_to(folder)) for path in folder.rglob("result.db")}
    assert made == {"r000hs", "r001hs", "data/run_00_hs", "data/run_01_hs"}
    for words, found in (
        ("", "r001hs"),
        ("-r r000hs/r000hs.vtune", "r000hs"),
        ("-user-data-dir data -r run_@@_{at}", "run_01_hs"),
    ):
        assert f"/{found}'" in vtune(f"-report summary {words}").stderr


def test_commands(vtune, programs):
    line = f"-collect hotspots -start-paused -r DIR -- {programs.build('split.c')} 9999 0 0"
    with vtune(line, Attune.start) as process:
        assert process.stderr.readline().startswith("vtune: Collection started.")
        assert "cannot honour" in vtune("-command detach -r DIR", status=1).stderr
        status = "-command status -r DIR"
        wait_until(
            lambda: re.fullmatch(r"PID=[1-9]\d* STATE=PAUSE NAME=split\n", vtune(status).stdout)
        )
        vtune("-command resume -r DIR")
        vtune("-command mark -r DIR")
        assert "STATE=RESUME" in vtune(status).stdout
        vtune("-command stop -r DIR")
        assert "two_lines" in process.communicate()[0] and process.returncode == 0


def test_import(attune, vtune, programs):
    split = programs.build("split.c")
    perf(attune, "record", "-q", "-e", "cpu-clock", "-o", "FILE.perf", split, "50", "0", "0")
    assert "Top Hotspots" in vtune("-import FILE.perf -result-dir DIR").stdout
    assert table(vtune, "-report hotspots -r DIR")[0]["Function"] == "two_lines"


@pytest.mark.usefixtures("result")
class TestReports:
    def test_hotspots(self, vtune):
        lines = vtune("-report hotspots -format csv").stdout.replace("\t", ",").splitlines()
        assert lines[0] == f"Function,{TIMES},Instructions Retired,{DETAILS}"
        assert lines[1] == "parse,0.325000,0.325000,0.0,0.0,3000,app,parse,[Unknown],0"
        assert [line.split(",")[0] for line in lines[2:4]] == ["read", "draw"]
        assert table(vtune, "-R hotspots -call-stack-mode all")[1]["Function"] == "copy"
        assert table(vtune, "-R hotspots")[3]["Function"] == "'=f<a, b>"

    def test_fifth_line_of_both_streams_is_the_top_function(self, vtune):
        lines = vtune("-report hotspots", stderr=subprocess.STDOUT).stdout.splitlines()
        assert re.fullmatch("-+(  -+)+", lines[3])
        assert lines[4].split()[:4] == ["parse", "0.325s", "0.325s", "0s"]

    def test_grouping_filtering_and_sorting(self, vtune):
        rows = table(vtune, "-R hotspots -group-by thread,module -s 'CPU Time' -limit 2")
        assert [(row["Thread"], row["Module Path"], row["CPU Time"]) for row in rows] == [
            ("worker (TID: 11)", "/work/app", "0.025000"),
            ("main (TID: 10)", "/lib/libc.so.6", "0.200000"),
        ]
        (row,) = table(vtune, "-R hotspots -filter 'thread=worker (TID: 11)' -show-as percent")
        assert (row["Function"], row["CPU Time"]) == ("parse", "100.000000")
        rows = table(
            vtune, "-R hotspots -filter function!=parse -time-filter 0:0.1 -show-as samples"
        )
        assert [(row["Function"], row["CPU Time"]) for row in rows] == [("read", "100")]
        assert "thread-id" in vtune("-R hotspots -group-by=?").stdout
        assert "CPU Time:Spin Time:Self\n" in vtune("-R hotspots -column=?").stdout
        assert (
            max(
                map(
                    len,
                    vtune(
                        "-R top-down -column cpu\\ time:self -report-width 28"
                    ).stdout.splitlines(),
                )
            )
            <= 28
        )

    def test_recipe_of_the_flame_graphs(self, vtune, folder):
        vtune(LINES_OF_RESULTS[6].replace("DIR", "r000hs"))
        assert (folder / "FILE").read_text().splitlines() == [
            "war:Column filter is ON.",
            "Function Stack,CPU Time:Self,Module",
            "Total,0.0,[Unknown]",
            " main,0.0,app",
            "  parse,0.300000,app",
            "   read,0.0,libc.so.6",
            "    copy,0.200000,libc.so.6",
            "  draw,0.0,app",
            "   draw,0.100000,app",
            '  "\'=f<a, b>",0.050000,app',
            " start,0.0,app",
            "  parse,0.025000,app",
        ]

    def test_totals_of_top_down_are_percentages(self, vtune):
        total, main = table(vtune, "-R top-down")[:2]
        assert (total["CPU Time:Total"], main["CPU Time:Total"]) == ("100.000000", "96.296296")

    def test_call_stacks(self, vtune):
        lines = vtune(f"-R callstacks -filter function=parse {CSV}").stdout.splitlines()
        assert lines[0] == f"Function,Function Stack,CPU Time,{DETAILS}"
        assert [",".join(line.split(",")[:3]) for line in lines[1:]] == [
            "parse,,0.325000",
            ",main,0.300000",
            ",,",
            ",start,0.025000",
            ",,",
        ]

    def test_call_graph(self, vtune):
        lines = vtune(f"-R gprof-cc {CSV}").stdout.splitlines()
        assert lines[0] == "Index,% CPU Time:Total,CPU Time:Self,CPU Time:Children,Name,Index"
        own = lines.index("[2],77.777778,0.325000,0.200000,parse,[2]")
        assert lines[own - 1] == ",,0.300000,0.200000,  main,[1]"
        assert lines[own + 1] == ",,0.200000,0.0,  read,[3]"
        assert "[4],14.814815,0.100000,0.0,draw,[4]" in lines and ",,,,  draw,[4]" in lines

    def test_events_timeline_and_summary(self, vtune):
        (row,) = table(vtune, "-R hw-events")
        assert row["Hardware Event Count:INST_RETIRED.ANY"] == "3000"
        bins = table(vtune, "-R timeline -report-knob bin-count=3")
        assert [list(each.values()) for each in bins][1] == [
            "1",
            "0.225000",
            "0.450000",
            "0.225000",
        ]
        text = vtune("-R summary -report-knob show-issues=false").stdout
        assert text.startswith(
            "Elapsed Time: 0.675s\n    CPU Time: 0.675s\n        Effective Time:"
        )
        assert " | " not in text and " | parse takes" in vtune("-R summary").stdout
        lines = vtune(f"-R summary {CSV}").stdout.splitlines()
        assert lines[:2] == ["Hierarchy Level,Metric Name,Metric Value", "0,Elapsed Time,0.675000"]
        assert "1,parse,app,0.325000,48.148148" in lines
        assert "<html" in vtune("-R summary -format html").stdout

    def test_difference(self, vtune, replay, folder):
        replay(Capture().run("main parse", 25)).path.rename(folder / "other")
        lines = vtune(f"-R hotspots -r r000hs -r other {CSV}").stdout.splitlines()
        assert lines[0] == "Function,Module,Result 1:CPU Time,Result 2:CPU Time,Difference:CPU Time"
        assert lines[1] == "parse,app,0.325000,0.025000,0.300000"


def test_waits_and_allocations(vtune, programs):
    text = vtune(f"-c threading {programs.build('split.c')} 5 5 5").stdout
    poor, share, count = re.search(
        r"Wait Count\n[- ]+\n.* ([.\d]+)s +([.\d]+)% +(\d+)", text
    ).groups()
    assert (float(poor), share, count) == (pytest.approx(0.045, abs=0.02), "100.0", "4")
    assert {"Wait Time", "Wait Count"} <= set(table(vtune, "-R hotspots")[0])
    text = vtune("-c memory-consumption sort /etc/passwd").stdout
    assert re.search("Function +Memory Consumption +Allocation/Deallocation Delta", text)
    assert {"Allocations:Self", "Allocation Size:Self"} <= set(table(vtune, "-R top-down")[0])


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("clang", "-O2"), ("gcc", "-O0")])
def test_loops(attune, vtune, programs, compiler, level):
    result = attune.collect(programs.build("nests.c", level, "-g", compiler=compiler))
    outer, inner, inlined, called = (
        f"[Loop at line {line_of('nests.c', f'the {name} loop')} in {function}]"
        for name, function in zip(
            ("outer", "inner", "inlined", "called"), ("nest", "nest", "inlined", "called")
        )
    )
    line = f"-R top-down -r {result.path} -loop-mode loop-and-function"
    depths = {
        x.strip(): x.index(x.strip()) for x in (row["Function Stack"] for row in table(vtune, line))
    }
    below = [depths[name] - depths[outer] for name in ("nest", inner, "inlined", inlined, called)]
    assert below == [-1, 1, 1, 2, 2]
    loops = result.times("function", "--loop-mode", "loop-only")
    assert sum(loops.values()) == pytest.approx(result.summary["cpu_time"])
    functions = result.times()
    for loop, function in ((inner, "nest"), (inlined, "inlined"), (called, "called")):
        assert loops[loop] == pytest.approx(functions[function], abs=0.015)


def test_source_object(vtune, programs):
    program = programs.build("split.c")
    vtune(f"-c hotspots {program} 150 50 0")
    rows = table(vtune, "-R hotspots -source-object function=two_lines -S 'CPU Time'")
    assert rows[0]["Source Line"] == str(line_of("split.c", "the first line"))
    assert_share(float(rows[0]["CPU Time"]) / 0.2, 0.75, 200)
    rows = table(vtune, "-R hotspots -source-object function=two_lines -group-by address")
    assert any(row["Assembly"].startswith("imul") for row in rows)
    start = table(vtune, "-R hotspots")[0]["Start Address"]
    symbols = subprocess.check_output(["nm", program], text=True)
    assert f"{int(start, 16):016x} t two_lines" in symbols and rows[0]["Address"] == start

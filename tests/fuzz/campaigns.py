"""Gives each fuzz target its seeds, and runs it. scripts/fuzz starts this."""

import ctypes
import os
import re
import shlex
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from support import dotnet, interpreters, java
from support.attune import Attune
from support.capture import Capture
from support.devices import DeviceCapture
from support.imports import perf
from support.installation import BUILD
from support.kept import KEPT
from support.pipeline import three_functions
from support.programs import SOURCES, compile_program, run_tool
from support.schedule import Schedule
from test_import_xrt import DEVICE, HOST

LIMITS = ["-timeout=25", "-rss_limit_mb=2048", "-malloc_limit_mb=1100"]


def capture(tools, _given):
    waits = Schedule()
    main = waits.thread("main").runs("main start", 3)
    worker = waits.thread("worker", 3, main).runs("run GOMP_parallel work", 6)
    main.waits("main MPI_Wait lock", 6, "mutex", "m", worker, "run").is_preempted("main", 2)
    device = DeviceCapture(analysis="offload").run("main", 2).issue("main go", "add", 3, 9)
    counted = Capture(analysis="counter-monitor").run("main", 5).grow("cycles", 1000)
    made_up = [waits, device.await_queue("main finish", 9), counted]
    yield from (each.finished() for each in made_up)
    yield three_functions().finished()[:20000]
    split = compile_program("split.c", tools / "split"), "5", "5", "5"
    for command in (split, ("/usr/bin/python3", "-Sc", "sum(range(10**6))")):
        run_tool(BUILD / "attune-collect", "-o", "capture", "--", *command, cwd=tools)
        yield (tools / "capture").read_bytes()
        (tools / "capture").unlink()


def perf_data(tools, _given):
    attune, program = Attune([], tools), compile_program("split.c", tools / "split")
    for options in ("-g", "--call-graph dwarf,512", "-z -g", "-e cpu-clock,page-faults -d -k mono"):
        perf(attune, "record", "-F", "500", *options.split(), "-o", "data", program, "5", "5", "5")
        yield (tools / "data").read_bytes()
    piped = ["perf", "record", "-Ng", "-o", "-", program, "5", "0", "0"]
    yield subprocess.check_output(piped, stderr=subprocess.DEVNULL)


def text_and_pprof(tools, _given):
    yield from (b"main;parse 3\r\n\nmain;f_[j];g_[k] 1.5\n", HOST.encode(), DEVICE.encode())
    for name in ("hotspots", "io"):
        export = [BUILD / "attune", "export", "pprof", "-r", KEPT / f"{name}.1.db"]
        yield subprocess.run(["gunzip"], input=subprocess.check_output(export), stdout=-1).stdout


def decompressed(frame):
    zstd, plain = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(1 << 20)
    size = zstd.ZSTD_decompress(plain, len(plain), frame, len(frame))
    return plain.raw[:size]


def result_chunks(_tools, given):
    small = [file for file in sorted(KEPT.glob("*.db")) if file.stat().st_size < 100_000]
    for number, file in enumerate(small):
        with closing(sqlite3.connect(shutil.copy(file, given))) as database:
            for kind, table in enumerate(("event_chunk", "stack_chunk", "code_chunk")):
                for (frame,) in database.execute(f"SELECT data FROM {table} LIMIT 1"):
                    yield bytes([number, kind]) + decompressed(frame)


def http_queries(_tools, given):
    reports = re.findall(r"^  ([a-z-]+)  ", run_tool(BUILD / "attune", "report", "--help"), re.M)
    parameters = """group-by=thread,function,source_line filter=function!=main filter=task=order
        time-filter=0.01:0.1 slowest=10% focus=main inline-mode=off call-stack-mode=user-only
        managed-mode=managed fold-recursion function=main depth=3 metric=wait_time limit=5
        sort=cpu_time_total min-percent=1 function-id=2 pin=thread=1 trail=1,2 search=a
        group-by=sync_object,waker,state filter=source_line=split.c:20
        group-by=kernel,queue""".split()
    for number, name in enumerate(
        ["hotspots", "annotations", "threading", "call-graph", "io", "offload", "uarch-exploration"]
    ):
        (given / name).mkdir(exist_ok=True)
        shutil.copy(KEPT / f"{name}.1.db", given / name / "result.db")
        requests = [
            f"report/{report} {parameters[(i + 3 * number) % len(parameters)]}"
            for i, report in enumerate([*reports, "stacks-from-roots"])
        ]
        requests += [
            f"timeline/{part} columns=90 thread-id=1 first-row=0 rows=4"
            for part in ("rows", "moment", "stacks")
        ]
        yield from (
            "\n".join(f"api/{each} result={name}".split()).encode()
            for each in [*requests, "export"]
        )
    yield from (b"api/compare/%s\nbefore=hotspots\nafter=threading" % x for x in (b"rows", b"tree"))


def unwind_tables(tools, _given):
    source = SOURCES.parent / "unit/specimens/stepped.c"
    no_table = "-fno-asynchronous-unwind-tables"
    for compiler in (
        "gcc",
        "clang",
        "gcc -m32",
        "aarch64-linux-gnu-gcc -mbranch-protection=standard",
    ):
        for flags in ("-O2", f"-O2 {no_table} -s", f"-O1 -g1 {no_table} -fno-unwind-tables"):
            small = ["-shared", "-fPIC", "-nostdlib", "-Wl,-z,max-page-size=64,-z,noseparate-code"]
            small += ["-idirafter", "/usr/include/x86_64-linux-gnu"]
            run_tool(*compiler.split(), *flags.split(), *small, source, "-o", tools / "elf")
            yield (tools / "elf").read_bytes()


def go_tables(tools, _given):
    (tools / "empty.go").write_text("package main\nfunc main() {}\n")
    run_tool("env", "-u", "GOROOT", "go", "build", "-ldflags=-s -w", "empty.go", cwd=tools)
    yield (tools / "empty").read_bytes()


def pe(tools, _given):
    runtime = dotnet.install(tools, dotnet.SDK_VERSION)
    yield from (file.read_bytes() for file in runtime.folder.glob("*.dll"))
    for name in (
        "System.Threading.Tasks.Parallel",
        "System.Collections.NonGeneric",
        "System.ObjectModel",
    ):
        yield (runtime.framework() / f"{name}.dll").read_bytes()


def pdb(tools, given):
    runtime = dotnet.install(tools, dotnet.SDK_VERSION)
    sources = [dotnet.SCENES / "Plugin.cs"]
    runtime.compile(
        given / "Plugin.dll", *sources, options=["-t:library", "-debug:portable", "-embed"]
    )
    yield (given / "Plugin.pdb").read_bytes()


def dotnet_events(tools, _given):
    settings = {
        "EnableEventPipe": 1,
        "EventPipeOutputPath": tools / "events",
        "EventPipeRundown": 0,
    }
    settings["EventPipeConfig"] = "Microsoft-Windows-DotNETRuntime:0x24019:5"
    for scene in (["Split.Run", "0.1"], ["Lives.Sugar"], ["Loading.Reuse"]):
        command = dotnet.install(tools, dotnet.SDK_VERSION).command(*scene)
        run_tool("env", *(f"DOTNET_{name}={x}" for name, x in settings.items()), *command)
        yield (tools / "events").read_bytes()[:150_000]


def jit_lists(tools, _given):
    for scene in ("map", "dump", "moving_dump"):
        file = tools / run_tool(compile_program("jit.c", tools / "jit"), scene, cwd=tools).strip()
        yield file.read_bytes()
        file.unlink()


def remote_peer(_tools, _given):
    for size in (5, 65536):
        data = [struct.pack("<HHI", 0, channel, size) + bytes(size) for channel in (0, 3)]
        yield b"".join(data + [struct.pack("<HHI", kind, 0, 0) for kind in (4, 2, 3, 1)])
    version, handle, done = (2, b""), (102, b"\0\0\0\1h"), (101, bytes(4))
    yield b"".join(
        struct.pack(">IBI", 5 + len(body), kind, 3) + body
        for kind, body in (version, handle, done, done)
    )


def memory_of(command):
    def seeds(tools, given):
        (given / "start").write_text(f"exec {shlex.join(map(str, command(tools)))} >/dev/null\n")
        yield from (os.urandom(8 * count) for count in (1, 2, 4, 16, 64))

    return seeds


def node(tools):
    return interpreters.node(tools, "24").command("serves")


def python(_tools):
    loop = f"import runpy\nwhile True: runpy.run_path({str(SOURCES / 'scenes.py')!r})"
    return [sys.executable, "-c", loop, "library_at_work"]


CAMPAIGNS = {
    "capture": ("import", capture),
    "perf-data": ("import", perf_data),
    "text-and-pprof": ("import", text_and_pprof),
    "result-chunks": ("result_chunks", result_chunks),
    "http-queries": ("http_queries", http_queries),
    "unwind-tables": ("unwind_tables", unwind_tables),
    "go-tables": ("unwind_tables", go_tables),
    "pe": ("assembly", pe),
    "pdb": ("assembly", pdb),
    "dotnet-events": ("dotnet_events", dotnet_events),
    "jit-lists": ("jit_lists", jit_lists),
    "remote-peer": ("remote_peer", remote_peer),
    "java-memory": ("runtime_memory", memory_of(lambda tools: java.install(tools, 17).split(9999))),
    "node-memory": ("runtime_memory", memory_of(node)),
    "python-memory": ("runtime_memory", memory_of(python)),
}


def prepare(name, folder, tools):
    for part in ("corpus", "given", "found"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(CAMPAIGNS[name][1](tools, folder / "given")):
        (folder / f"corpus/seed{number}").write_bytes(seed)


def run(name, build, seconds):
    folder = build / "campaigns" / name
    command = [build / "tests/fuzz" / CAMPAIGNS[name][0], *LIMITS, f"-max_total_time={seconds}"]
    command += [f"-artifact_prefix={folder}/found/", folder / "corpus"]
    with open(folder / "log", "w") as log:
        status = subprocess.call(command, cwd=folder, stdout=log, stderr=log)
    text = (folder / "log").read_text(errors="replace")
    runs, edges = [("0", "0"), *re.findall(r"^#(\d+).* cov: (\d+)", text, re.M)][-1]
    verdict = f"FAILED, see {folder}/log" if status else "nothing found"
    print(f"{name}: {runs} inputs, {edges} edges, {verdict}", flush=True)
    return status


def main():
    build, seconds, names = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or CAMPAIGNS
    if not set(names) <= set(CAMPAIGNS):
        sys.exit(f"the campaigns are {', '.join(CAMPAIGNS)}")
    with tempfile.TemporaryDirectory() as tools, ThreadPoolExecutor(os.cpu_count()) as pool:
        for name in names:
            prepare(name, build / "campaigns" / name, Path(tools))
        return any(list(pool.map(lambda name: run(name, build, seconds), names)))


if __name__ == "__main__":
    sys.exit(main())

"""Made-up traces, laid out as those of XRT 2.13 and 2.14 on boards are."""

import json
import random

import pytest

from support.imports import imported

HEADER = "HEADER\nVTF File Version,1.1\nPID,77\nResolution,ms\n{}\nSTRUCTURE\n"
HOST = HEADER.format("") + """Dynamic_Row,1,General,API Events not associated with a Queue
Dynamic_Row,4,Read,Read data transfers from global memory to host
Dynamic_Row,5,Write,Write data transfer from host to global memory
Dynamic_Row_Summary,7,u55c:design:sift,Kernel Enqueue

MAPPING
12,clCreateProgramWithBinary
41,sift
44,clFinish

EVENTS
1,0,0.000000,1,OPENCL_API_CALL,12
2,1,10.000000,1,OPENCL_API_CALL,12
3,0,10.000000,5,WRITE_BUFFER,4000000,0x0,35,0x7f5cbb55e700
4,0,10.500000,5,WRITE_BUFFER,4000000
5,0,11.000000,7,KERNEL_ENQUEUE,41,42,1,0
6,4,11.500000,5,WRITE_BUFFER
7,3,12.000000,5,WRITE_BUFFER
8,0,12.000000,1,OPENCL_API_CALL,44
9,5,19.000000,7,KERNEL_ENQUEUE,41,46,0,0
10,0,19.000000,4,READ_BUFFER,1000,0x0,47,0x7f5cb2d5d700
11,10,19.250000,4,READ_BUFFER
12,8,20.000000,1,OPENCL_API_CALL,44

DEPENDENCIES
"""
DEVICE = (
    HEADER.format("Platform,u55c\nTarget,System Run\n")
    + """Group_Start,Compute Unit sift_1,Activity in accelerator sift:sift_1
Dynamic_Row_Summary,1,Executions,Execution in accelerator sift_1
Static_Row,2,External Memory Stall,Stalls from accessing external memory

MAPPING

EVENTS
20,0,12.500000,1,KERNEL,41
21,0,13.000000,2,KERNEL_STALL_EXT_MEM
22,21,14.000000,2,KERNEL_STALL_EXT_MEM
23,20,18.500000,1,KERNEL,41

DEPENDENCIES
"""
)


def from_text(attune, text, encoding="utf-8"):
    (attune.folder / "trace.csv").write_bytes(text.encode(encoding))
    return imported(attune, attune.folder / "trace.csv")


def work_in(result):
    rows = result.rows("--group-by", "kernel")
    return {x["kernel"]: (x["device_time"], x["transferred_bytes"]) for x in rows if x["calls"]}


WORK = {"sift": (0.008, 0), "[host to device]": (0.002, 4e6), "[device to host]": (0.00025, 1000)}


def as_a_spreadsheet_saves_it(text):
    return "".join(line + "," * (8 - line.count(",")) + "\r\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "text",
    [HOST, "\ufeff" + as_a_spreadsheet_saves_it(HOST), HOST.replace("\n", "\n\n").rstrip()],
    ids=["plain", "spreadsheet", "spaced"],
)
def test_opencl_trace(attune, text):
    result = from_text(attune, text)
    assert work_in(result) == WORK
    figures = "elapsed_time build_time device_wait_time device_overlap_time".split()
    assert [result.summary[key] for key in figures] == [0.02, 0.01, 0.008, 0.001]
    assert "queue_delay" not in result.summary and len(result.summary["notes"]) == 1
    assert [row["device"] for row in result.rows(report="devices")] == ["u55c"]


def test_summary_takes_each_thing_from_the_best_trace(attune, folder):
    (folder / "opencl_trace.csv").write_text(HOST)
    (folder / "device_trace_0.csv").write_text(DEVICE)
    names = ["opencl_trace.csv", "/elsewhere/device_trace_0.csv", "gone.csv", "opencl_trace.csv"]
    files = [{"name": name, "type": "VP_TRACE"} for name in names]
    (folder / "xrt.run_summary").write_text(json.dumps({"schema_version": {}, "files": files}))
    result = imported(attune, folder / "xrt.run_summary")
    assert work_in(result) == WORK | {"sift": (0.006, 0)}
    assert result.amounts("calls", "queue")["sift_1 of u55c"] == 1
    assert result.summary["notes"] == ["The summary lists gone.csv, which is not beside it."]


def test_cut_off_trace_keeps_what_came_before(attune):
    result = from_text(attune, HOST[: HOST.index("9.000000,7")])
    assert work_in(result) == {"sift": (0, 0), "[host to device]": (0.002, 4e6)}
    assert "cut off" in str(result.summary["notes"]) and result.summary["untimed_operations"] == 1


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (HOST.replace(",", ";"), "utf-8", "with commas"),
        (HOST.replace("4000000", '"4,000,000"'), "utf-8", "comma in it, in its event 3"),
        (HOST, "utf-16", "UTF-16"),
        (HOST[: HOST.index("3,0,10")], "utf-8", "no kernel and no transfer"),
        ('{"schema_version": {', "utf-8", "damaged at line 1"),
    ],
    ids=["semicolons", "grouped digits", "utf-16", "no work", "json"],
)
def test_refusals(attune, folder, text, encoding, message):
    (folder / "trace.csv").write_text(text, encoding)
    assert message in attune.refusal("import", "trace.csv", status=1)


def test_damage_does_no_harm(attune, folder):
    chance = random.Random(1)
    for _ in range(25):
        fields = (HOST + DEVICE).split(",")
        for _ in range(6):
            fields[chance.randrange(len(fields))] = chance.choice(
                ["", "0", "1e14", "-1", "5", "\n"]
            )
        (folder / "trace.csv").write_text(",".join(fields))
        with attune.start("import", "trace.csv") as process:
            process.communicate()
        assert process.returncode in (0, 1)

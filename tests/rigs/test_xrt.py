"""What Debian's XRT writes with its shim that has no device."""

import pytest

from support.imports import imported
from support.programs import run_tool


@pytest.mark.parametrize("name", ["native_trace.csv", "xrt.run_summary"])
def test_native_trace(attune, programs, folder, name):
    program = programs.build("xrt.c", "-I/usr/include/xrt", "-lxrt_coreutil")
    (folder / "lib").symlink_to("/usr/lib/x86_64-linux-gnu")
    (folder / "xrt.ini").write_text("[Debug]\nnative_xrt_trace=true\n")
    run_tool("env", f"XILINX_XRT={folder}", "XCL_EMULATION_MODE=noop", program, cwd=folder)
    result = imported(attune, folder / name)
    calls = result.amounts("calls", "kernel")
    assert (calls["[host to device]"], calls["[device to host]"]) == (20, 10)
    assert result.summary["elapsed_time"] > 0.03 and "transferred_bytes" not in result.summary

    # XRT's own account of the same run.
    lines = (folder / "summary.csv").read_text().splitlines()
    count, milliseconds = next(x for x in lines if x.startswith("ENTRY:xrtBOAlloc,")).split(",")[
        1:3
    ]
    (task,) = (row for row in result.rows(report="tasks") if row["task"] == "xrtBOAlloc")
    assert task["task_count"] == int(count)
    assert task["task_time"] * 1000 == pytest.approx(float(milliseconds), rel=0.05, abs=0.05)

"""The io analysis, on a program whose every call is known and on one that we did not write."""

import pytest

from support.attune import is_truncated
from support.processes import attune_for_engine


@pytest.fixture(params=["bpf", "ptrace"])
def io(request):
    return attune_for_engine(request, "io")


def by_file(result):
    keys = ("io_calls", "read_bytes", "written_bytes")
    return {
        row["file"]: tuple(row[key] for key in keys) for row in result.rows("--group-by", "file")
    }


@pytest.mark.parametrize("bits", ["-m64", "-m32"])
def test_calls_and_bytes_by_file_and_stack(io, programs, folder, bits):
    flags = ("-O2", "-g", bits, "-idirafter", "/usr/include/x86_64-linux-gnu")
    result = io.collect(programs.build("counted.c", *flags), "transfers")
    files = by_file(result)
    assert result.summary["lost_io_calls"] == 0
    assert files[f"{folder}/blocks"] == (1 + 30 + 10, 10_000 + 5000, 30 << 16)
    assert files[f"{folder}/crumbs"] == (1 + 2000, 0, 20_000)
    assert files[f"{folder}/copy"] == (2, 0, 5000)
    written = result.amounts("written_bytes_total")
    assert (written["writes_blocks"], written["writes_crumbs"]) == (30 << 16, 20_000)
    (finding,) = result.findings("small pieces")
    assert "crumbs" in finding["title"] and "2,000 calls move 10 B" in finding["detail"]
    over_time = sum(row["written_bytes"] for row in result.rows(report="timeline"))
    assert over_time == result.summary["written_bytes"]


def test_time_at_a_socket(io, programs):
    result = io.collect(programs.build("counted.c"), "awaits_answer")
    files, times = by_file(result), result.amounts("io_time", "file")
    socket = max(times, key=times.get)
    assert socket.endswith(f"127.0.0.1:{result.planted['port']:.0f}") and files[socket][1] == 6
    assert 0.19 < times[socket] < result.summary["elapsed_time"]
    stacks = result.stacks("--metric", "io_time", "--filter", f"file={socket}")
    assert stacks.share_through("awaits_answer") > 0.99 and stacks.share(is_truncated) == 0
    slowest = result.summary["findings"][0]
    assert slowest["title"].startswith(socket) and "awaits_answer" in slowest["detail"]
    assert ("quick calls" in " ".join(result.summary["notes"])) == (io.engine == "ptrace")


def test_pipeline_of_programs(io, folder):
    name = "a file, with 'odd' =name"
    script = 'head -c 3000000 /dev/zero | dd bs=1000 iflag=fullblock status=none of="$0"'
    result = io.collect("sh", "-c", script, name)
    files = by_file(result)
    assert (folder / name).stat().st_size == 3_000_000
    assert files[str(folder / name)] == (3001, 0, 3_000_000)
    assert files["[pipe]"][1:] == (3_000_000, 3_000_000)
    assert result.amounts("written_bytes", "process", "--filter", f"file={name}") == {
        "dd": 3_000_000
    }


def test_plain_user_gets_the_engine_that_sees_calls(plain_attune):
    plain_attune.analysis = "io"
    assert plain_attune.collect("true").summary["engine"] == "ptrace"
    assert "perf" in plain_attune.refusal("collect", "io", "--engine", "perf", "true", status=125)


@pytest.mark.parametrize("scene", ["polls", "ignores_signals", "reads_zeros", "expects_eintr"])
@pytest.mark.safety
def test_program_does_not_notice(io, programs, scene):
    assert io.collect(programs.build("sensitive.c"), scene).program_output == ""

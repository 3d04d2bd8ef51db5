"""gprof2dot, from conda-forge, on the call graph that VTune's command line prints."""

import re
import subprocess

import pytest

from support import conda


def test_call_graph_of_a_real_program(attune, workspace):
    (script,) = conda.install(workspace, "gprof2dot", "--no-deps").rglob("gprof2dot.py")
    query = "with recursive n(i) as (select 1 union all select i + 1 from n limit 1000000) "
    result = attune.collect("sqlite3", ":memory:", query + "select sum(i * i % 7) from n")
    report = ["-report", "gprof-cc", "-call-stack-mode", "all", "-r", result.path]
    done = subprocess.run(
        ["/usr/bin/python3", script, "-f", "axe", "-n", "0", "-e", "0"],
        input=attune.run(*report).stdout,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "unrecognized" not in done.stderr and "unexpected" not in done.stderr
    nodes = {
        name: (number, float(total), float(own))
        for number, name, total, own in re.findall(
            r'(\d+) \[.* label="(.*)\\n([.\d]+)%\\n\(([.\d]+)%\)"', done.stdout
        )
    }
    (row,) = (row for row in result.rows() if row["function"] == "sqlite3VdbeExec")
    number, total, own = nodes["sqlite3VdbeExec"]
    assert total == pytest.approx(row["cpu_time_total_percent"], abs=0.01)
    assert own == pytest.approx(row["cpu_time_percent"], abs=2)
    assert f"{nodes['sqlite3_step'][0]} -> {number} " in done.stdout

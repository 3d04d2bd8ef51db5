"""A result that an earlier version stored opens whole. tests/results/keep.py adds to them."""

import json
import re

import pytest

from support.attune import Result
from support.kept import KEPT, figures_of


def test_each_analysis_has_one(attune):
    told = attune.refusal("collect", status=125)
    analyses = set(re.search(r"one of: ([\w, -]+)", told)[1].split(", "))
    assert len(analyses) >= 12 and analyses <= {file.name.split(".")[0] for file in KEPT.iterdir()}


@pytest.mark.parametrize("file", sorted(KEPT.glob("*.db")), ids=lambda file: file.stem)
def test_it_reports_what_it_did(attune, file):
    """Later versions may add figures."""
    found = figures_of(Result(attune, file), 0)
    for title, figures in json.loads(file.with_suffix(".json").read_text()).items():
        assert {key: found[title].get(key) for key in figures} == pytest.approx(figures)
    assert attune.run("export", "html", "-r", file).stdout.rstrip().endswith("</html>")


def test_loops_are_among_the_functions_that_are_searched_for_mpi(attune):
    words = ["-r", KEPT / "threading.1.db", "--loop-mode", "loop-only"]
    assert "no calls of MPI" in attune.refusal("report", "ranks", *words, status=1)

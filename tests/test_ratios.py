"""CPI, latency and the top-down tree, from counts that are known."""

import json
import re
from pathlib import Path

import pytest

from support.capture import Capture
from support.pipeline import MODELS, PipelineCapture, three_functions

VECTORS = json.loads((Path(__file__).parent / "recorded_counts.json").read_text())


def test_every_file_of_formulas_is_tested_and_cites_its_source():
    assert {vector["file"] for vector in VECTORS} == {file.name for file in MODELS.iterdir()}
    assert all("\nsource " in file.read_text() for file in MODELS.iterdir())


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["file"])
def test_formulas_give_the_published_shares(replay, vector):
    capture = PipelineCapture(vector["file"], vector["smt"]).count("main", vector["counts"])
    shares = {row["node"]: row["share"] / 100 for row in replay(capture).rows(report="pipeline")}
    found = {node: shares[node] for node in vector["shares"]}
    assert found == pytest.approx(vector["shares"], abs=vector.get("tolerance", 1e-4))


def test_tree_and_advice_for_each_function(replay):
    result = replay(three_functions())
    rows = {row["function"]: row for row in result.rows()}
    chase, guess, rare = rows["chase"], rows["guess"], rows["rare"]
    assert (chase["cpi"], chase["backend_bound"], chase["dram_bound"]) == (4, 80, 65)
    assert (guess["bad_speculation"], guess["branch_mispredicts"]) == (60, 55)
    assert rows["main"]["cpi"] is None and rows["main"]["cpi_total"] == pytest.approx(4005 / 1755)
    assert not chase["few_samples"] and {"cpi", "retiring"} <= set(rare["few_samples"].split())
    first, second = (finding["detail"] for finding in result.summary["findings"])
    assert first.startswith("Back-end bound 80% > Memory bound 70% > DRAM bound 65%. Loads go")
    assert second.startswith("Bad speculation 60% > Branch mispredicts 55%.")
    assert re.search(
        r"~1\.00 .*~60\.0%.* rare",
        result.attune.under("env", "COLUMNS=200")
        .run("report", "hotspots", "-r", result.path)
        .stdout,
    )
    assert re.search(
        r"55\.0%.*├ Branch mispredicts", result.text("pipeline", "--function", "guess")
    )
    assert result.rows("--sort", "cpi")[0]["function"] == "chase"


@pytest.mark.parametrize("stalled, analysis", [(700, "uarch-exploration"), (200, "hotspots")])
def test_snapshot_goes_by_the_counted_top_level(replay, stalled, analysis):
    formulas = "node backend_bound = stalls / cycles\n"
    capture = Capture(analysis="performance-snapshot", formulas=formulas).run("main", 200)
    capture.grow("target_user_time", 200_000_000, "ns").grow("instructions", 500)
    result = replay(capture.grow("cycles", 1000).grow("stalls", stalled))
    summary = result.summary
    assert (summary["ipc"], summary["backend_bound"]) == (0.5, stalled / 10)
    assert f"collect {analysis} --" in summary["next_command"] and "few_samples" not in summary
    words = ("report", "pipeline", "-r", result.path, "--function", "main")
    assert "cannot be filtered" in result.attune.refusal(*words, status=1)


def test_samples_are_scaled_by_their_turns_and_silence_is_no_zero(replay):
    capture = Capture(analysis="hw-events").run("main", 1)
    capture.occur(capture.event("cycles", share=(1000, 250)), "main", 100, 30)
    capture.occur(capture.event("instructions", share=(1000, 500)), "main", 100, 30)
    capture.event("branches", flags=9, problem="it never counted")
    result = replay(capture)
    (row,) = result.rows()
    assert (row["cycles"], row["instructions"], row["cpi"], row["samples"]) == (12000, 6000, 2, 1)
    assert "branches" not in row and "branches" not in result.summary
    notes = " ".join(result.summary["notes"])
    assert "only 25.0% of the time" in notes and "Not measured: branches; it never counted" in notes
    words = ("report", "hotspots", "-r", result.path, "--metric", "branches")
    assert "never counted" in result.attune.refusal(*words, status=1)


def test_line_that_threads_fight_over(replay):
    capture = Capture(analysis="memory-access").run("main", 10)
    loads, contended = capture.event("slow_loads"), capture.event("contended_loads")
    latency = capture.event("load_latency", unit="cycles")
    for function, data, cycles in [
        ("produce", ("head", 0x1040), 300),
        ("consume", ("tail", 0x1048), 100),
        ("scan", ("[heap]", 0x9000), 50),
    ]:
        capture.occur(loads, function, 200, 1000, data)
        capture.occur(latency, function, 200, 1000 * cycles, data)
        capture.occur(contended, function, 100 * (function != "scan"), 1000, data)
    result = replay(capture)
    assert result.amounts("average_latency", "data_object", "--limit", "3") == {
        "head": 300,
        "tail": 100,
        "[heap]": 50,
    }
    finding = result.summary["findings"][0]
    assert finding["title"].endswith("cache line at 0x1040, in head, tail")
    assert (
        finding["detail"].startswith("33% of the slow loads")
        and "false sharing" in finding["detail"]
    )


@pytest.mark.parametrize(
    "formulas", ["node a = (1\n", "node = 1\n", f"let a = {'(' * 999}1\n"], ids=range(3)
)
def test_damaged_formulas(replayer, folder, formulas):
    attune = replayer.playing(Capture(formulas=formulas).run("main", 1).finished(), folder)
    assert "a formula makes no sense" in attune.run("collect", "hotspots", "app", status=125).stderr


def test_node_whose_parent_has_no_value_is_left_out(replay):
    formulas = "node retiring = x / 9\nnode backend_bound = x / 0\nnode memory_bound = x / 9\n"
    capture = Capture(analysis="performance-snapshot", formulas=formulas).run("main", 5)
    result = replay(capture.grow("x", 3))
    assert [row["node"] for row in result.rows(report="pipeline")] == ["retiring"]


def test_callers_and_callees_tell_what_rests_on_few_samples(replay):
    rows = replay(three_functions()).rows("--function", "main", report="caller-callee")
    assert {row["function"] for row in rows if "cpi_total" in row["few_samples"].split()} == {
        "rare"
    }

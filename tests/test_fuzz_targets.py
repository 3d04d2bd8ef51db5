"""The fuzz targets, without libFuzzer, on their quickest seeds and on what they have found."""

from pathlib import Path

import pytest

from fuzz.campaigns import CAMPAIGNS, prepare
from support.installation import BUILD
from support.programs import run_tool

FOUND = Path(__file__).parent / "fuzz/found"
QUICK = ("capture", "text-and-pprof", "result-chunks", "http-queries", "jit-lists", "remote-peer")


@pytest.mark.parametrize("campaign", sorted({*QUICK, *(path.name for path in FOUND.glob("*"))}))
def test_no_input_crashes(folder, campaign):
    target = f"tests/fuzz/{CAMPAIGNS[campaign][0]}"
    if campaign in QUICK:
        prepare(campaign, folder, folder)
    (folder / "given").mkdir(exist_ok=True)
    inputs = [*folder.glob("corpus/*"), *FOUND.glob(f"{campaign}/*")]
    replayed = run_tool("timeout", "100", BUILD / target, *inputs, cwd=folder)
    assert inputs and replayed.splitlines() == list(map(str, inputs))

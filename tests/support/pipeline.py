"""Captures with the top-down formulas of data/cpus."""

import re

from support.capture import Capture
from support.installation import CHECKOUT

MODELS = CHECKOUT / "data/cpus"
FEEDS_FORMULAS = 1 | 4


class PipelineCapture(Capture):
    """Counts go by the vendor's names for the events."""

    def __init__(self, file, smt=0):
        lines = (MODELS / file).read_text().splitlines()
        formulas = "".join(f"{line}\n" for line in lines if line.startswith(("node ", "let ")))
        formulas = re.sub(r"\bsmt\b", str(smt), formulas)
        super().__init__(analysis="uarch-exploration", formulas=formulas, pipeline_model=file)
        self.events = {name: self.event(name) for name in ("cycles", "instructions")}
        for _, key, name, *_ in (line.split() for line in lines if line.startswith("event ")):
            self.events[name] = self.event(key, FEEDS_FORMULAS)

    def count(self, frames, counts, samples=1):
        for name, count in counts.items():
            self.occur(self.events[name], frames, samples, count)
        return self.run(frames, 1)


def three_functions():
    """On Golden Cove: one waits for DRAM, one mispredicts, and one is seen too seldom."""
    capture = PipelineCapture("intel_golden_cove.txt")
    common = {"cycles": 100, "TOPDOWN.SLOTS_P": 600, "IDQ_BUBBLES.CORE": 30}
    chasing = {"instructions": 25, "TOPDOWN.BACKEND_BOUND_SLOTS": 480, "UOPS_RETIRED.SLOTS": 60}
    chasing |= {"TOPDOWN.MEMORY_BOUND_SLOTS": 420, "EXE_ACTIVITY.BOUND_ON_LOADS": 70}
    chasing |= {f"MEMORY_ACTIVITY.STALLS_{cache}_MISS": 65 for cache in ("L1D", "L2", "L3")}
    guessing = {"instructions": 100, "TOPDOWN.BACKEND_BOUND_SLOTS": 60, "UOPS_RETIRED.SLOTS": 150}
    guessing |= {"TOPDOWN.BR_MISPREDICT_SLOTS": 330}
    capture.count("main chase", common | chasing, 3000)
    capture.count("main guess", common | guessing, 1000)
    return capture.count("main rare", common | guessing, 5)

"""Half a second of work, made a tenth slower as `sys.argv[1]` says."""

import json
import re
import sys
import time
import zlib


def added_work() -> None:
    block, until = bytes(1 << 18), time.process_time() * 1.1
    while time.process_time() < until:
        zlib.crc32(block)


for number in range(66_000 if sys.argv[1] == "everywhere" else 60_000):
    re.sub("a", "b", json.dumps([number, "a"] * 9))
if sys.argv[1] == "in one function":
    added_work()

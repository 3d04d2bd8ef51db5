"""Writes a capture stream by hand, so that a test knows every number of its result."""

import os
import shutil
from pathlib import Path

from support.attune import Attune, Result

FACT, PROCESS, THREAD, OBJECT, FRAME, STACK, SERIES, SUBJECT, EVENT = range(1, 10)
CODE, RETIREMENT = 13, 14
JIT, INTERPRETED, UNKNOWN, TRUNCATION = 5, 6, 7, 8
SAMPLE, INTERVAL, COUNTER, MARKER = 1, 2, 3, 4
HEADER = b"attune capture\n\x01"
MILLISECOND = 1_000_000
START = 1000 * MILLISECOND


def encode_field(value):
    if isinstance(value, str):
        return os.fsencode(value) + b"\0"
    if isinstance(value, bytes):
        return encode_field(len(value)) + value
    value %= 1 << 64
    return (
        bytes([value]) if value < 0x80 else bytes([value % 0x80 + 0x80]) + encode_field(value >> 7)
    )


def encode_record(kind, *fields):
    return encode_field(kind) + encode_field(b"".join(map(encode_field, fields)))


class Capture:
    """Times are in milliseconds from the start. A frame is "function" or "function@module"."""

    def __init__(self, **facts):
        self.stream = bytearray(HEADER)
        self.now = 0
        self._ids = {}
        self.facts(**{"engine": "perf", "interval": MILLISECOND, "start_time": START} | facts)

    def facts(self, **facts):
        for key, value in facts.items():
            text, number = (value, 0) if isinstance(value, str) else ("", value)
            self.stream += encode_record(FACT, key, text, number)

    def _intern(self, kind, *fields):
        ids = self._ids.setdefault(kind, {})
        if fields not in ids:
            ids[fields] = len(ids) + 1
            own_id = () if kind in (FRAME, STACK) else (ids[fields],)
            self.stream += encode_record(kind, *own_id, *fields)
        return ids[fields]

    def _stack(self, frames):
        stack = 0
        for frame in frames.split() if isinstance(frames, str) else frames:
            if frame.startswith("[truncated"):
                code = self._intern(OBJECT, TRUNCATION, "", frame)
            else:
                function, module = frame.rsplit("@", 1) if "@/" in frame else (frame, "/work/app")
                code = self._intern(OBJECT, UNKNOWN, module, function)
            stack = self._intern(STACK, stack, self._intern(FRAME, code, 0))
        return stack

    def _thread(self, thread, process):
        return self._intern(THREAD, self._intern(PROCESS, process[1], 0, process[0]), *thread[::-1])

    def run(self, frames, samples, thread=("main", 10), process=("app", 10), cpu=0):
        return self._run_stack(self._stack(frames), samples, thread, process, cpu)

    def _run_stack(self, stack, samples, thread, process, cpu):
        series = self._intern(SERIES, SAMPLE, "cpu_time", "CPU time", "ns")
        owner = self._thread(thread, process)
        for _ in range(samples):
            time = START + self.now * MILLISECOND
            self.stream += encode_record(EVENT, series, time, MILLISECOND, owner, stack, cpu)
            self.now += 1
        return self

    def script(self, file):
        """Declares a function of that source file."""
        unused = ("", b"", 0, 0, 0, 0, "", "", 0, "")
        self._intern(OBJECT, INTERPRETED, str(file), "work", *unused, str(file), 1)

    def method(self, name):
        unused = ("", b"", 0, 0, 0, 0, "", "", 0, "")
        return self._intern(OBJECT, INTERPRETED, "app", name, *unused, "", 1)

    def run_method(self, method, address=0):
        """One sample."""
        frame = self._intern(FRAME, method, address, encode_field(method) + encode_field(1))
        return self._run_stack(self._intern(STACK, 0, frame), 1, ("main", 10), ("app", 10), 0)

    def retire(self, code):
        self.stream += encode_record(RETIREMENT, code)
        return self

    def event(self, key, flags=1, problem="", share=(0, 0), unit="events"):
        """Declares one. `share` is how long it was enabled, and how long counted."""
        return self._intern(SERIES, SAMPLE, key, key, unit, flags, problem, *share)

    def occur(self, series, frames, samples, period, data=None):
        """`data` is a name and an address."""
        owner, stack = self._thread(("main", 10), ("app", 10)), self._stack(frames)
        subject = self._intern(SUBJECT, "data_object", data[0], 0, 0, data[1]) if data else 0
        fields = (series, START + self.now * MILLISECOND, period, owner, stack, 0, 0, subject)
        self.stream += encode_record(EVENT, *fields) * samples
        return self

    def grow(self, key, amount, unit="events"):
        """A counter, over all the time so far."""
        series = self._intern(SERIES, COUNTER, key, key, unit)
        self.stream += encode_record(EVENT, series, START, amount, 0, 0, 0, self.now * MILLISECOND)
        return self

    def wait(self, frames, milliseconds, lock):
        series = self._intern(SERIES, INTERVAL, "wait_time", "Wait time", "ns")
        owner, stack = self._thread(("main", 10), ("app", 10)), self._stack(frames)
        subject = self._intern(SUBJECT, "sync_object", lock)
        time, length = START + self.now * MILLISECOND, milliseconds * MILLISECOND
        self.stream += encode_record(EVENT, series, time, length, owner, stack, 0, length, subject)
        self.now += milliseconds
        return self

    def finished(self):
        self.facts(end_time=START + self.now * MILLISECOND, end_reason="exit", finished=1)
        return bytes(self.stream)


class Replayer:
    """A copy of attune, beside a collector that plays a given stream."""

    def __init__(self, program: Path, folder: Path) -> None:
        folder.mkdir()
        self._program = shutil.copy(program, folder)
        self._stream = folder / "stream"
        collector = folder / "attune-collect"
        collector.write_text('#!/bin/bash\nexec cat "${0%/*}/stream" >&"$2"\n')
        collector.chmod(0o755)

    def playing(self, stream: bytes, folder: Path) -> Attune:
        self._stream.write_bytes(stream)
        return Attune([self._program], folder)

    def result(self, capture: Capture, folder: Path) -> Result:
        return self.playing(capture.finished(), folder).collect("app")

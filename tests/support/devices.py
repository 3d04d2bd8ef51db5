"""Adds the work of devices to a made-up capture."""

from support.capture import EVENT, MARKER, MILLISECOND, SERIES, START, SUBJECT
from support.capture import Capture, encode_record

TRANSFERS = 128


class DeviceCapture(Capture):
    def _queue(self, name):
        return self._intern(SUBJECT, "queue", name, 0, 0, self._intern(SUBJECT, "device", "GPU"))

    def _add(self, series, start, end, value, frames, queue, subject, *rest):
        series = self._intern(SERIES, MARKER, series, series, "things")
        owner, stack = self._thread(("main", 10), ("app", 10)), self._stack(frames)
        times = START + start * MILLISECOND, value
        length = (end - start) * MILLISECOND
        fields = series, *times, owner, stack, self._queue(queue), length, subject, *rest
        self.stream += encode_record(EVENT, *fields)
        return self

    def issue(self, frames, name, start, end, queue="A", size=0, submitted=None):
        """It is queued now. With a size, it is a transfer."""
        delay = (start - self.now) * MILLISECOND
        lead = delay if submitted is None else (start - submitted) * MILLISECOND
        subject = self._intern(SUBJECT, "kernel", name)
        rest = TRANSFERS if size else 0, 0, 0, delay, lead
        frames = [*frames.split(), f"{name}@/device"]
        return self._add("device_operations", start, end, size, frames, queue, subject, *rest)

    def await_queue(self, frames, until, queue="A", spins=False):
        name = f"{queue} of GPU"
        subject = self._intern(SUBJECT, "sync_object", name, 29, 0, 0, name)
        self._add("device_waits", self.now, until, 0, frames, queue, subject)
        length = until - self.now
        return self.run(frames, length) if spins else self.wait(frames, length, "")

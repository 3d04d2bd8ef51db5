"""Writes the capture of a threading run by hand, thread by thread."""

from support.capture import (
    EVENT,
    INTERVAL,
    MILLISECOND,
    PROCESS,
    SAMPLE,
    SERIES,
    START,
    SUBJECT,
    THREAD,
    Capture,
    encode_record,
)

KINDS = """other mutex rwlock condition_variable semaphore barrier join futex file socket pipe poll
    sleep child""".split()
ROLES = ["application", "gc", "compiler", "runtime", "runtime_or_gc"]
CONTINUED, UNFINISHED = 1, 2


class Schedule(Capture):
    """The first thread is the one that the run ends with."""

    def __init__(self, cpus=2, switches="exact, with wakers"):
        super().__init__(analysis="threading", usable_cpus=cpus, switches=switches, root_pid=10)
        self.lines = []
        self.samples = self._intern(SERIES, SAMPLE, "cpu_time", "CPU time", "ns")
        self.waits = self._intern(SERIES, INTERVAL, "wait_time", "Wait time", "ns")
        self.preemptions = self._intern(SERIES, INTERVAL, "preempted_time", "Preempted", "ns")
        self._intern(PROCESS, 10, 0, "app")

    def thread(self, name, start=0, creator=None, role="application"):
        self.lines.append(Line(self, len(self.lines) + 1, name, start, creator, role))
        return self.lines[-1]

    def finished(self):
        for line in self.lines:
            line.announce(START + line.now * MILLISECOND)
        self.now = max(line.now for line in self.lines)
        return super().finished()


class Line:
    def __init__(self, schedule, number, name, start, creator, role):
        self.schedule, self.number, self.name = schedule, number, name
        self.start = self.now = start
        self.creator = creator.number if creator else 0
        self.role = ROLES.index(role)
        self.announce(0)

    def announce(self, end):
        start = START + self.start * MILLISECOND
        fields = (self.number, 1, 9 + self.number, self.name, start, end, self.creator)
        self.schedule.stream += encode_record(THREAD, *fields, self.role)

    def _add(self, series, time, value, frames, *rest):
        stack = self.schedule._stack(frames)
        fields = (START + time * MILLISECOND, value * MILLISECOND, self.number, stack, 0, *rest)
        self.schedule.stream += encode_record(EVENT, series, *fields)

    def runs(self, frames, milliseconds):
        for _ in range(milliseconds):
            self.now += 1
            self._add(self.schedule.samples, self.now, 1, frames)
        return self

    def is_preempted(self, frames, milliseconds):
        length = milliseconds * MILLISECOND
        self._add(self.schedule.preemptions, self.now, milliseconds, frames, length)
        self.now += milliseconds
        return self

    def waits(
        self, frames, milliseconds, kind, name="", by=None, at="", delay=0, flags=0, address=0
    ):
        subject = self.schedule._intern(SUBJECT, "sync_object", name, KINDS.index(kind), 0, address)
        waker = (by.number, self.schedule._stack(at)) if by else (0, 0)
        rest = (milliseconds * MILLISECOND, subject, flags, *waker, delay * MILLISECOND)
        self._add(self.schedule.waits, self.now, milliseconds, frames, *rest)
        self.now += milliseconds
        return self

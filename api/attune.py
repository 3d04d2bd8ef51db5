"""Tells attune about a program's tasks, marks and counters. Without attune, it does nothing.

Copy this file into your project. MIT licence, as attune has it.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Callable
from contextlib import ContextDecorator

__all__ = ["async_task", "counter", "mark", "pause", "resume", "task"]

_TASK_BEGIN, _TASK_END, _ASYNC_BEGIN, _ASYNC_END, _MARK, _COUNTER, _PAUSE, _RESUME = range(1, 9)


def _load() -> Callable[[int, bytes, int], int] | None:
    path = os.environ.get("ATTUNE_AGENT_LIBRARY")
    if not path:
        return None
    try:
        import ctypes

        # PyDLL keeps the GIL, so a call lets no other thread in.
        entry = ctypes.PyDLL(path).attune_annotate
    except (ImportError, OSError, AttributeError):
        return None
    entry.argtypes = (ctypes.c_int, ctypes.c_char_p, ctypes.c_uint64)
    entry.restype = ctypes.c_uint64
    return entry


_entry = _load()


def _call(operation: int, name: str = "", value: int = 0) -> int:
    return _entry(operation, name.encode(errors="replace"), value) if _entry else 0


class task(ContextDecorator):
    """For `with`, or as a decorator. Samples in between belong to it, so it must not `await`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        _call(_TASK_BEGIN, self._name)

    def __exit__(self, *exception: object) -> None:
        _call(_TASK_END)


class async_task:
    """For a `with` that may `await`. It is timed, and has no samples."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._number = 0

    def __enter__(self) -> None:
        self._number = _call(_ASYNC_BEGIN, self._name)

    def __exit__(self, *exception: object) -> None:
        _call(_ASYNC_END, value=self._number)


def mark(name: str) -> None:
    _call(_MARK, name)


def counter(name: str, value: float) -> None:
    """Sets its level."""
    if _entry:
        _call(_COUNTER, name, *struct.unpack("Q", struct.pack("d", value)))


def pause() -> None:
    """Pauses the whole collection."""
    _call(_PAUSE)


def resume() -> None:
    _call(_RESUME)

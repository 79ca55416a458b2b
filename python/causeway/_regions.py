"""Regions, counters and progress points, as causeway.h has them."""

from __future__ import annotations

import sys

from . import _native
from ._decorating import ASYNC_GENERATOR, COROUTINE, GENERATOR, Function, decorate
from ._session import begin, note_rank, session


class region:
    """A named part of the script, as a context manager or a decorator.

    Keywords become its annotations. One object may be in use on many threads, and recursively.
    """

    __slots__ = ("_ranges", "annotations", "name")

    def __init__(self, name: str, /, **annotations: str | float) -> None:
        if not isinstance(name, str):
            raise TypeError('a region needs a name, as in @causeway.region("load")')
        self.name = name
        self.annotations = annotations
        self._ranges: dict[int, list[int]] = {}

    def __enter__(self) -> None:
        if not session.has_begun:
            begin()
        note_rank()
        frame = sys._getframe(1)
        # Others run while such a frame is suspended, so its region need not nest with theirs.
        # That is not so when it is itself part of a context manager.
        nests = not frame.f_code.co_flags & (GENERATOR | COROUTINE | ASYNC_GENERATOR) or (
            frame.f_back is not None and frame.f_back.f_code.co_name == "__enter__"
        )
        token = _native.begin_region(self.name, self.annotations, nests)
        if not nests:
            self._ranges.setdefault(id(frame), []).append(token)

    def __exit__(self, *exception: object) -> None:
        key = id(sys._getframe(1)) if self._ranges else 0
        if key not in self._ranges:
            _native.pop_region()
            return
        _native.end_range(self._ranges[key].pop())
        if not self._ranges[key]:
            del self._ranges[key]

    def __call__(self, function: Function) -> Function:
        return decorate(self, function, spans_suspensions=True)


def push_region(name: str, /, **annotations: str | float) -> None:
    """Opens a region on this thread."""
    if not session.has_begun:
        begin()
    _native.begin_region(name, annotations, True)


def pop_region() -> None:
    """Closes this thread's innermost region."""
    _native.pop_region()


def counter(name: str, value: float) -> None:
    """Gives the process's counter of that name a new value."""
    if not session.has_begun:
        begin()
    _native.counter(name, value)


def progress(name: str = "progress") -> None:
    """Marks that one unit of work is done."""
    if not session.has_begun:
        begin()
    _native.progress(name)


def latency_begin(name: str) -> None:
    """Marks that a request has arrived."""
    if not session.has_begun:
        begin()
    _native.latency(name, True)


def latency_end(name: str) -> None:
    """Marks that one is done, on any thread."""
    _native.latency(name, False)

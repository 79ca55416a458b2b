"""Tracing the calls in a part of a script, or leaving a part out."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any, ClassVar

import causeway
from causeway import _native
from causeway._calls import NoProfile, Profile

from ._config import Config
from ._session import begin

__all__ = [
    "Config",
    "FakeProfiler",
    "Profiler",
    "config",
    "noprofile",
    "profile",
    "profiler_finalize",
    "profiler_function",
    "profiler_init",
    "profiler_pause",
    "profiler_resume",
]

# One item for each block that is tracing, on any thread. Appending and popping need no lock.
_open_blocks: list[None] = []


class _Starts(threading.local):
    """Whether each open start() of one profiler on this thread began tracing."""

    def __init__(self) -> None:
        self.stack: list[bool] = []


def _execute(code: CodeType, globals: dict[str, Any], locals: dict[str, Any] | None) -> None:
    """From a call of ours that begins while tracing, so that trace_c leaves exec() out."""
    exec(code, globals, locals)


def profiler_init() -> None:
    begin()
    Config._is_running = True


def profiler_finalize() -> None:
    Config._is_running = False


class Profiler(Profile):
    """A decorator or context manager that traces this thread, and those that start meanwhile."""

    _condition: ClassVar[Callable[[], object]] = lambda: True

    def __init__(self, **keywords: object) -> None:
        self.debug = bool(keywords.get("debug"))
        self._starts = _Starts()
        self._use = False

    @staticmethod
    def condition(functor: Callable[[], object]) -> None:
        """Each start() traces only if this returns something true."""
        Profiler._condition = functor

    @staticmethod
    def is_enabled() -> bool:
        try:
            return bool(Profiler._condition())
        except Exception:
            return False

    def configure(self) -> None:
        begin()

    def update(self) -> None:
        self._use = self.is_enabled() and not causeway.is_finalized()

    def start(self) -> int:
        """Returns how many starts of this profiler are open on this thread."""
        self.update()
        is_used = self._use
        self._starts.stack.append(is_used)
        # Now, since with trace_c a later len() would be traced.
        depth = len(self._starts.stack)
        if is_used:
            if self.debug:
                sys.stderr.write("Profiler starting...\n")
            profiler_init()
            _open_blocks.append(None)
            super().start()
        return depth

    def stop(self) -> int:
        if self._starts.stack and self._starts.stack.pop():
            super().stop()
            _open_blocks.pop()
            Config._is_running = bool(_open_blocks)
            if self.debug:
                sys.stderr.write("Profiler stopped...\n")
        return len(self._starts.stack)

    def run(self, cmd: str | Sequence[str]) -> Profiler:
        names = vars(sys.modules["__main__"])
        return self.runctx(cmd if isinstance(cmd, str) else " ".join(cmd), names, names)

    def runctx(
        self, cmd: str | CodeType, globals: dict[str, Any], locals: dict[str, Any] | None
    ) -> Profiler:
        if isinstance(cmd, str):
            cmd = compile(cmd, "<string>", "exec", dont_inherit=True)
        with self:
            _execute(cmd, globals, locals)
        return self


class FakeProfiler(NoProfile):
    """A decorator or context manager that leaves this thread's calls out."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        pass

    @staticmethod
    def condition(functor: Callable[[], object]) -> None:
        pass

    @staticmethod
    def is_enabled() -> bool:
        return False


config = Config
profile = Profiler
noprofile = FakeProfiler
profiler_function = _native.profile_function
profiler_pause = causeway.pause
profiler_resume = causeway.resume

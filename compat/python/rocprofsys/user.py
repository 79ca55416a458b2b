"""Regions, and switching the tracing of calls. The functions return the C API's codes."""

from __future__ import annotations

import contextvars
import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from causeway import _native, noprofile
from causeway._decorating import Function

from ._session import user_function, user_library

__all__ = [
    "Region",
    "pop_region",
    "push_region",
    "region",
    "start_thread_trace",
    "start_trace",
    "stop_thread_trace",
    "stop_trace",
]

Result = TypeVar("Result")


class _Thread(threading.local):
    is_stopped = False


_thread = _Thread()
# Each thread and each asyncio task has its own.
_open_regions: contextvars.ContextVar[tuple[Region, ...]] = contextvars.ContextVar(
    "regions", default=()
)


def _switch(function: str, stops: bool) -> int:
    """The outputs obey the library's note. Pausing spares this thread the cost too."""
    code = user_function(function)()
    if stops != _thread.is_stopped:
        _thread.is_stopped = stops
        _native.pause_calls(stops)
    return int(code)


def start_trace() -> int:
    return _switch("start_trace", stops=False)


def stop_trace() -> int:
    """Leaves out the calls of this thread and of later ones. Regions are still recorded."""
    return _switch("stop_trace", stops=True)


def start_thread_trace() -> int:
    return _switch("start_thread_trace", stops=False)


def stop_thread_trace() -> int:
    return _switch("stop_thread_trace", stops=True)


def push_region(name: str) -> int:
    return int(user_function("push_region")(str.encode(name, errors="replace")))


def pop_region(name: str) -> int:
    return int(user_function("pop_region")(str.encode(name, errors="replace")))


def error_string(code: int) -> str:
    return bytes(user_library().rocprofsys_user_error_string(int(code))).decode()


class Region:
    """A decorator or context manager. One may be in use on many threads, and recursively."""

    def __init__(self, _label: str) -> None:
        self._label = _label

    def start(self) -> None:
        push_region(self._label)
        _open_regions.set((*_open_regions.get(), self))

    def stop(self) -> None:
        """Raises RuntimeError if a region that started later is still open."""
        regions = _open_regions.get()
        if self not in regions:
            return
        if regions[-1] is not self:
            raise RuntimeError(
                f"{self._label} was not popped in the order it was pushed: "
                f"{regions[-1]._label} is still open"
            )
        _open_regions.set(regions[:-1])
        pop_region(self._label)

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def runcall(
        self, function: Callable[..., Result], /, *arguments: Any, **keywords: Any
    ) -> Result:
        with self:
            return function(*arguments, **keywords)

    def __call__(self, function: Function) -> Function:
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        with noprofile():
            return cast(Function, functools.wraps(function)(wrapper))


region = Region

"""Tracing the calls in a part of a script, or leaving a part out."""

from __future__ import annotations

import functools
import gc
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, TypeVar, overload

from . import _native
from ._decorating import Function, decorate
from ._session import begin, note_rank, session

Result = TypeVar("Result")


@functools.cache
def _name_earlier_code() -> None:
    """Before 3.11, code that is already loaded does not know its qualified name."""
    frame: FrameType | None = sys._getframe()
    while frame:
        _native.learn_names(frame.f_code, None)
        frame = frame.f_back
    for function in gc.get_objects():
        if type(function) is FunctionType:
            code, name = function.__code__, function.__qualname__
            # functools.wraps gives a function another's name.
            _native.learn_names(code, name if name.rpartition(".")[2] == code.co_name else None)


class _Block:
    def start(self) -> int:
        raise NotImplementedError

    def stop(self) -> int:
        raise NotImplementedError

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __call__(self, function: Function) -> Function:
        with NoProfile():
            return decorate(self, function, spans_suspensions=False)

    def runcall(
        self, function: Callable[..., Result], /, *arguments: Any, **keywords: Any
    ) -> Result:
        with self:
            return function(*arguments, **keywords)


class Profile(_Block):
    """start() and stop() nest, and return the depth on this thread."""

    def start(self) -> int:
        if not session.has_begun:
            begin()
        if sys.version_info < (3, 11):
            _name_earlier_code()
        note_rank()
        return _native.profile(True)

    def stop(self) -> int:
        return _native.profile(False)


class NoProfile(_Block):
    def start(self) -> int:
        return pause()

    def stop(self) -> int:
        return resume()


@overload
def profile() -> Profile: ...
@overload
def profile(function: Function, /) -> Function: ...
def profile(function: Function | None = None, /) -> Profile | Function:
    """Traces this thread's calls, and those of threads that start meanwhile.

    Use it as `with profile():`, `@profile()` or `@profile`.
    """
    return Profile() if function is None else Profile()(function)


@overload
def noprofile() -> NoProfile: ...
@overload
def noprofile(function: Function, /) -> Function: ...
def noprofile(function: Function | None = None, /) -> NoProfile | Function:
    """The opposite of profile(), for this thread, and used in the same ways."""
    return NoProfile() if function is None else NoProfile()(function)


def pause() -> int:
    """Traces no calls on this thread until the matching resume(). Returns the depth of pauses."""
    return _native.pause_calls(True)


def resume() -> int:
    return _native.pause_calls(False)

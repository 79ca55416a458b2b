"""Makes a decorator of a context manager, for every kind of function."""

from __future__ import annotations

import functools
import types
from collections.abc import Awaitable, Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
Block = AbstractContextManager[object]

# Flags of code objects, which `inspect` also has at the cost of a long import.
GENERATOR = 0x20
COROUTINE = 0x80
ASYNC_GENERATOR = 0x200


def _step_by_step(block: Block, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """As `yield from steps`, but inside the block while they run, and only then."""
    resume: Callable[[Any], Any] = steps.send
    value = None
    while True:
        try:
            with block:
                item = resume(value)
        except StopIteration as end:
            return end.value
        try:
            resume, value = steps.send, (yield item)
        except GeneratorExit:
            with block:
                steps.close()
            raise
        except BaseException as error:
            resume, value = steps.throw, error


@types.coroutine
def _awaited(block: Block, work: Awaitable[Any]) -> Generator[Any, Any, Any]:
    return (yield from _step_by_step(block, work.__await__()))


def decorate(block: Block, function: Function, *, spans_suspensions: bool) -> Function:
    """A generator or coroutine is in the block from start to end, or for each of its steps."""
    flags = getattr(getattr(function, "__code__", None), "co_flags", 0)

    def call(*arguments: Any, **keywords: Any) -> Any:
        with block:
            return function(*arguments, **keywords)

    def generate(*arguments: Any, **keywords: Any) -> Any:
        if not spans_suspensions:
            return (yield from _step_by_step(block, function(*arguments, **keywords)))
        with block:
            return (yield from function(*arguments, **keywords))

    async def wait(work: Awaitable[Any]) -> Any:
        return await (work if spans_suspensions else _awaited(block, work))

    async def run(*arguments: Any, **keywords: Any) -> Any:
        if not spans_suspensions:
            return await _awaited(block, function(*arguments, **keywords))
        with block:
            return await function(*arguments, **keywords)

    async def stream(*arguments: Any, **keywords: Any) -> Any:
        items = function(*arguments, **keywords)
        with block if spans_suspensions else nullcontext():
            step = items.asend(None)
            while True:
                try:
                    item = await wait(step)
                except StopAsyncIteration:
                    return
                try:
                    step = items.asend((yield item))
                except GeneratorExit:
                    await wait(items.aclose())
                    raise
                except BaseException as error:
                    step = items.athrow(error)

    kinds = {GENERATOR: generate, COROUTINE: run, ASYNC_GENERATOR: stream}
    wrapper = kinds.get(flags & (GENERATOR | COROUTINE | ASYNC_GENERATOR), call)
    return cast(Function, functools.wraps(function)(wrapper))

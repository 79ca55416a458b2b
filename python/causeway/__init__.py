"""Causeway from Python: marking and steering a recording, and reading one."""

from typing import TYPE_CHECKING, Any

from ._calls import noprofile, pause, profile, resume
from ._config import Config, config
from ._regions import counter, latency_begin, latency_end, pop_region, progress, push_region, region
from ._session import (
    finalize,
    initialize,
    is_finalized,
    is_initialized,
    start,
    start_thread,
    stop,
    stop_thread,
)

if TYPE_CHECKING:
    from . import coverage as coverage
    from .reading import load

__all__ = [
    "Config",
    "config",
    "counter",
    "finalize",
    "initialize",
    "is_finalized",
    "is_initialized",
    "latency_begin",
    "latency_end",
    "load",
    "noprofile",
    "pause",
    "pop_region",
    "profile",
    "progress",
    "push_region",
    "region",
    "resume",
    "start",
    "start_thread",
    "stop",
    "stop_thread",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """A profiled script is spared the modules that reading needs."""
        if name == "coverage":
            import importlib

            return importlib.import_module(".coverage", __name__)
        if name != "load":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .reading import load

        return load

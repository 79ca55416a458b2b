"""The Python interface of rocprof-sys, served by Causeway."""

import atexit

from causeway import is_finalized, is_initialized

from . import coverage, libpyrocprofsys, profiler, user
from ._session import finalize, finalize_at_exit, initialize
from .profiler import (
    Config,
    FakeProfiler,
    Profiler,
    config,
    noprofile,
    profile,
    profiler_finalize,
    profiler_function,
    profiler_init,
)

# Of the interface.
__version__ = "1.2.0"
__all__ = [
    "Config",
    "FakeProfiler",
    "Profiler",
    "config",
    "coverage",
    "finalize",
    "initialize",
    "is_finalized",
    "is_initialized",
    "libpyrocprofsys",
    "noprofile",
    "profile",
    "profiler",
    "profiler_finalize",
    "profiler_function",
    "profiler_init",
    "user",
]

atexit.register(finalize_at_exit)

"""The names that rocprof-sys has in its extension module."""

import sys

from causeway import is_finalized, is_initialized

from . import coverage, profiler, user
from ._session import finalize, initialize
from .coverage import summary

__all__ = [
    "coverage",
    "finalize",
    "initialize",
    "is_finalized",
    "is_initialized",
    "profiler",
    "summary",
    "user",
]

# As in `from rocprofsys.libpyrocprofsys.profiler import config`.
sys.modules.update(
    {f"{__name__}.{name}": globals()[name] for name in ("coverage", "profiler", "user")}
)

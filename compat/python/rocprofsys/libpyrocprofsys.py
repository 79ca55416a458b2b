"""The names that rocprof-sys has in its extension module."""

import sys

from causeway import is_finalized, is_initialized

from . import profiler, user
from ._session import finalize, initialize

__all__ = ["finalize", "initialize", "is_finalized", "is_initialized", "profiler", "user"]

# As in `from rocprofsys.libpyrocprofsys.profiler import config`.
sys.modules.update({f"{__name__}.profiler": profiler, f"{__name__}.user": user})

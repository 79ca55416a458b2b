"""coverage.json as data: `causeway.coverage`, but for a missing file and the older root key."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable

import causeway.coverage
from causeway.coverage import concat, details, get_bottom, get_summary, get_top, summary

from ._session import Spelling

__all__ = ["concat", "details", "get_bottom", "get_summary", "get_top", "load", "save", "summary"]


def load(path: str | os.PathLike[str]) -> tuple[summary, list[details]] | tuple[None, None]:
    """Raises an error for a file that is there, but holds no coverage."""
    try:
        return causeway.coverage.load(path)
    except FileNotFoundError:
        return None, None


def save(
    summary: causeway.coverage.summary,
    details: Iterable[causeway.coverage.details],
    filename: str | os.PathLike[str] = "coverage.json",
) -> None:
    """Makes the file's folder. If that fails, so does the writing, which says why."""
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(filename), exist_ok=True)
    causeway.coverage.save(summary, details, filename, root=Spelling.package)

"""Coverage as data: Causeway's recordings, and the coverage.json of rocprof-sys and Omnitrace.

The names are those of `rocprofsys.coverage`, so that scripts written for it run unchanged.
"""

from __future__ import annotations

import copy
import gzip
import json
import math
import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ._paths import COMMAND
from .reading import InputError, _output_of

__all__ = [
    "InputError",
    "concat",
    "details",
    "get_bottom",
    "get_summary",
    "get_top",
    "load",
    "save",
    "summary",
]

_ROOT_KEYS = ("rocprofsys", "omnitrace")
_RECORDING_MAGIC = b"CAUSEWAY"
_GZIP_MAGIC = b"\x1f\x8b"


@dataclass(eq=False)
class details:
    """One function or block. Two are equal if they are the same code, whatever their counts."""

    count: int = 0
    address: int = 0
    line: int = 0
    module: str = ""
    function: str = ""
    source: str = ""

    def _identity(self) -> tuple[str, str, int]:
        return self.module, self.function, self.address

    def _rank(self) -> tuple[int, str, str, int, int, str]:
        return self.count, *self._identity(), self.line, self.source

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, details):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __lt__(self, other: details) -> bool:
        if not isinstance(other, details):
            return NotImplemented
        return self._rank() < other._rank()

    def __le__(self, other: details) -> bool:
        return self == other or self < other

    def __gt__(self, other: details) -> bool:
        return not self <= other

    def __ge__(self, other: details) -> bool:
        return not self < other

    def __iadd__(self, other: details) -> details:
        if not isinstance(other, details):
            return NotImplemented
        self.count += other.count
        return self

    def __add__(self, other: details) -> details:
        return copy.copy(self).__iadd__(other)


_Details = list[details]


def _fraction(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


@dataclass
class _Data:
    """Some code, by address, by module and by function."""

    addresses: set[int] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)


@dataclass
class summary:
    """`count` of the `size` entries have run. A fraction of nothing is NaN."""

    data = _Data

    count: int = 0
    size: int = 0
    covered: _Data = field(default_factory=_Data)
    possible: _Data = field(default_factory=_Data)

    def get_code_coverage(self) -> float:
        return _fraction(self.count, self.size)

    def get_module_coverage(self) -> float:
        return _fraction(len(self.covered.modules), len(self.possible.modules))

    def get_function_coverage(self) -> float:
        return _fraction(len(self.covered.functions), len(self.possible.functions))

    def get_uncovered_modules(self) -> set[str]:
        return self.possible.modules - self.covered.modules

    def get_uncovered_functions(self) -> set[str]:
        return self.possible.functions - self.covered.functions


_Summary = summary


def concat(a: Iterable[details], b: Iterable[details]) -> _Details:
    """New entries for the code of both, with the counts summed, the most run first."""
    merged: dict[tuple[str, str, int], details] = {}
    for entry in (*a, *b):
        known = merged.get(entry._identity())
        merged[entry._identity()] = copy.copy(entry) if known is None else known + entry
    return get_top(merged.values(), len(merged))


def get_summary(details: Iterable[details]) -> summary:
    entries = concat(details, [])
    run = [entry for entry in entries if entry.count]

    def data_of(some: _Details) -> _Data:
        return _Data(
            {entry.address for entry in some},
            {entry.module for entry in some},
            {entry.function for entry in some},
        )

    return summary(len(run), len(entries), data_of(run), data_of(entries))


def get_top(details: Iterable[details], n: int = 10) -> _Details:
    """The n most run entries."""
    return sorted(details, key=lambda entry: entry._rank(), reverse=True)[:n]


def get_bottom(details: Iterable[details], n: int = 10) -> _Details:
    """The n least run entries."""
    return sorted(details, key=lambda entry: entry._rank())[:n]


def _load_recording(path: str) -> tuple[summary, _Details]:
    def source_of(row: dict[str, Any]) -> str:
        place = f" [{row['file']}:{row['line']}]" if row["file"] else ""
        return f"{row['signature']}{place}"

    rows = json.loads(_output_of([COMMAND, "coverage", "--json", os.path.abspath(path)]))["entries"]
    keys = ("count", "address", "line", "module", "function")
    entries = [details(**{key: row[key] for key in keys}, source=source_of(row)) for row in rows]
    return get_summary(entries), concat(entries, [])


def _member(parent: Any, key: str, kind: type, where: str) -> Any:
    value = parent.get(key) if isinstance(parent, dict) else None
    if type(value) is not kind or (isinstance(value, int) and value < 0):
        names = {int: "count", str: "text", list: "list", dict: "object"}
        raise ValueError(f'{where} has no {names[kind]} "{key}"')
    return value


def _data_from(parent: dict[str, Any], key: str) -> _Data:
    raw = _member(parent, key, dict, "the summary")
    keys = ("addresses", "modules", "functions")
    return _Data(*(set(_member(raw, name, list, f'the summary\'s "{key}"')) for name in keys))


def _parse(document: Any) -> tuple[summary, _Details]:
    key = next((key for key in _ROOT_KEYS if isinstance(document, dict) and key in document), None)
    root = _member(document, key or _ROOT_KEYS[0], dict, "it")
    coverage = _member(root, "coverage", dict, f'"{key}"')
    kinds = {name: type(value) for name, value in vars(details()).items()}
    entries = [
        details(*(_member(raw, name, kind, f"entry {number}") for name, kind in kinds.items()))
        for number, raw in enumerate(_member(coverage, "details", list, '"coverage"'), 1)
    ]
    totals = _member(coverage, "summary", dict, '"coverage"')
    count, size = (_member(totals, name, int, "the summary") for name in ("count", "size"))
    covered, possible = _data_from(totals, "covered"), _data_from(totals, "possible")
    return summary(count, size, covered, possible), entries


def load(path: str | os.PathLike[str]) -> tuple[summary, _Details]:
    """Reads a recording made with --coverage, or a coverage.json, plain or gzipped.

    Raises OSError if it cannot be read, and InputError if it holds no coverage.
    """
    path = os.fspath(path)
    if os.path.isdir(path):
        return _load_recording(path)
    with open(path, "rb") as file:
        content = file.read()
    try:
        if content.startswith(_GZIP_MAGIC):
            content = gzip.decompress(content)
        if not content.startswith(_RECORDING_MAGIC):
            return _parse(json.loads(content))
    except (ValueError, TypeError, RecursionError, EOFError, OSError, zlib.error) as error:
        raise InputError(f"{path} is no coverage.json: {error}") from error
    return _load_recording(path)


def _document(totals: summary, entries: _Details, root: str) -> dict[str, Any]:
    def lists(data: _Data) -> dict[str, Any]:
        return {name: sorted(values) for name, values in vars(data).items()}

    # The library that rocprof-sys reads with wants this in the first object of each type.
    version = {"cereal_class_version": 0}
    fractions = {
        "total": totals.get_code_coverage(),
        "addresses": _fraction(len(totals.covered.addresses), len(totals.possible.addresses)),
        "modules": totals.get_module_coverage(),
        "functions": totals.get_function_coverage(),
    }
    head = {
        **version,
        "count": totals.count,
        "size": totals.size,
        "covered": {**version, **lists(totals.covered)},
        "possible": lists(totals.possible),
        "coverage": {
            name: 0.0 if math.isnan(value) else value for name, value in fractions.items()
        },
    }
    order = ("count", "line", "address", "module", "function", "source")
    rows = [{name: getattr(entry, name) for name in order} for entry in entries]
    rows[:1] = [{**version, **row} for row in rows[:1]]
    return {root: {"coverage": {"summary": head, "details": rows}}}


def save(
    summary: _Summary,
    details: Iterable[details],
    filename: str | os.PathLike[str] = "coverage.json",
    *,
    root: str = _ROOT_KEYS[0],
) -> None:
    """Writes rocprof-sys's format, adding ".json" to a name without it. Raises RuntimeError."""
    path = os.fspath(filename).removesuffix(".json") + ".json"
    text = json.dumps(_document(summary, list(details), root), indent=1)
    try:
        with open(path, "w", encoding="ascii") as file:
            file.write(text + "\n")
    except OSError as error:
        raise RuntimeError(f"cannot write {path}: {error.strerror}") from error

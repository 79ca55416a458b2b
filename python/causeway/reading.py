"""causeway.load(). The command does the reading and the analysis; this only gives them types."""

from __future__ import annotations

import dataclasses
import json
import os
import subprocess
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

from . import results
from ._paths import COLUMNS_COMMAND, COMMAND
from ._stream import Events

Row = TypeVar("Row")
# A field's numbers, and what makes a value of each; None if it is the value.
Source = tuple["array[int]", "Callable[[int], Any] | None"]


class InputError(ValueError):
    """The input cannot be read, or lacks the part that was asked for."""


class Table(Sequence[Row]):
    """Events in order of time. Each object is made when it is asked for."""

    def __init__(self, row_type: Callable[..., Row], **sources: Source) -> None:
        self._row_type = row_type
        self._sources = sources

    def __len__(self) -> int:
        return len(next(iter(self._sources.values()))[0])

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        fields = self._sources.values()
        return self._row_type(*(make(ids[index]) if make else ids[index] for ids, make in fields))

    def __iter__(self) -> Iterator[Row]:
        fields = self._sources.values()
        return map(self._row_type, *(map(make, ids) if make else ids for ids, make in fields))

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows: {', '.join(self._sources)}>"

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        """By field, as in `pandas.DataFrame(table.columns)`. Equal values are one object."""
        columns: dict[str, Sequence[Any]] = {}
        for name, (ids, make) in self._sources.items():
            values = {number: make(number) for number in set(ids)} if make else None
            columns[name] = ids if values is None else list(map(values.__getitem__, ids))
        return columns


def _typed(kind: type[Row], rows: Iterable[dict[str, Any]]) -> list[Row]:
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    return [kind(*(row[name] for name in names)) for row in rows]


def _report_of(raw: dict[str, Any]) -> results.Report:
    functions = _typed(results.FunctionTotal, raw["samples"]["functions"])
    return results.Report(
        complete=raw["complete"],
        problems=raw["problems"],
        dropped_events=raw["dropped_events"],
        wall_ns=raw["wall_ns"],
        processes=_typed(results.Process, raw["processes"]),
        samples=results.SampleTotals(raw["samples"]["count"], functions),
        spans=_typed(results.SpanTotal, raw["spans"]),
        steps=_typed(results.Step, raw["steps"]),
        findings=_typed(results.Finding, raw["findings"]),
        raw=raw,
    )


def _output_of(command: list[str]) -> bytes:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().removeprefix("causeway: ")
        raise InputError(cause or f"{command[0]} ended with status {result.returncode}")
    return result.stdout


class Trace:
    """An input. Its events are read when first asked for, so it must be there until then."""

    def __init__(self, path: str, options: Sequence[str] = ()) -> None:
        self.path = os.path.abspath(path)
        self._arguments = [*options, self.path]
        self.report = _report_of(
            json.loads(_output_of([COMMAND, "report", "--json", *self._arguments]))
        )

    def __repr__(self) -> str:
        return f"<Trace {self.path!r}>"

    @cached_property
    def _events(self) -> Events:
        return Events(_output_of([COLUMNS_COMMAND, *self._arguments]))

    def _of_track(self, table: str, key: str) -> Source:
        values = [track[key] for track in self._events.tables["tracks"]]
        return self._events.columns[table]["track"], values.__getitem__

    def _names_and_times(self, table: str) -> dict[str, Source]:
        raw, names = self._events.columns[table], self._events.tables["names"]
        return {
            "name": (raw["name"], lambda name: names[name][0]),
            "category": (raw["name"], lambda name: names[name][1]),
            "start_ns": (raw["start"], None),
            "end_ns": (raw["end"], None),
            "duration_ns": (raw["duration"], None),
        }

    @cached_property
    def spans(self) -> Table[results.Span]:
        events = self._events
        raw, tables = events.columns["spans"], events.tables
        return Table(
            results.Span,
            **self._names_and_times("spans"),
            depth=(raw["depth"], None),
            parent=(raw["parent"], lambda name: tables["names"][name][0] if name else None),
            pid=self._of_track("spans", "pid"),
            tid=(raw["track"], lambda track: tables["tracks"][track]["number"] or None),
            rank=self._of_track("spans", "rank"),
            track=self._of_track("spans", "name"),
            correlation=(raw["correlation"], None),
            bytes=(raw["bytes"], None),
            stack=(raw["stack"], events.stack),
            annotations=(raw["annotations"], events.annotations),
        )

    @cached_property
    def operations(self) -> Table[results.Operation]:
        events = self._events
        raw, shapes = events.columns["operations"], events.tables["shapes"]
        return Table(
            results.Operation,
            **self._names_and_times("operations"),
            pid=self._of_track("operations", "pid"),
            rank=self._of_track("operations", "rank"),
            device=self._of_track("operations", "device"),
            queue=self._of_track("operations", "number"),
            correlation=(raw["correlation"], None),
            bytes=(raw["bytes"], None),
            grid=(raw["shape"], lambda shape: tuple(shapes[shape][:3]) if shape else None),
            block=(raw["shape"], lambda shape: tuple(shapes[shape][3:]) if shape else None),
            stack=(events.launch_stacks, events.stack),
            annotations=(raw["annotations"], events.annotations),
        )

    @cached_property
    def samples(self) -> Table[results.Sample]:
        events = self._events
        raw = events.columns["samples"]
        return Table(
            results.Sample,
            time_ns=(raw["time"], None),
            weight=(raw["weight"], None),
            pid=self._of_track("samples", "pid"),
            tid=self._of_track("samples", "number"),
            rank=self._of_track("samples", "rank"),
            function=(raw["stack"], lambda stack: events.leaf_frame(stack).function),
            module=(raw["stack"], lambda stack: events.leaf_frame(stack).module),
            file=(raw["stack"], lambda stack: events.leaf_frame(stack).file),
            line=(raw["stack"], lambda stack: events.leaf_frame(stack).line),
            stack=(raw["stack"], events.stack),
        )


def load(
    path: str | os.PathLike[str],
    *,
    start: str | float | None = None,
    end: str | float | None = None,
    region: str | None = None,
    ranks: Iterable[int] | None = None,
) -> Trace:
    """Opens a recording, or any trace that `causeway report` takes. Raises InputError.

    The keywords pick a part, as --from, --to, --region and --rank do. A time is in seconds, or
    has a unit: "200ms".
    """
    listed = None if ranks is None else ",".join(map(str, ranks))
    chosen = {"from": start, "to": end, "region": region, "rank": listed}
    options = [f"--{name}={value}" for name, value in chosen.items() if value is not None]
    return Trace(os.fspath(path), options)

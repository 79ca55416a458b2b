"""Reads what causeway-columns writes. src/export/columns.h describes it."""

from __future__ import annotations

import io
import json
from array import array
from functools import cached_property
from typing import Any

from .results import Annotations, Frame, Stack

_SPAN = "start depth end duration name parent track correlation bytes shape stack annotations"
_NAMES = {"spans": _SPAN, "operations": _SPAN, "samples": "time track weight stack"}


class Events:
    """Columns of numbers and ids, by table and name, and what the ids stand for."""

    def __init__(self, data: bytes) -> None:
        self.columns = {
            table: {name: array("q") for name in names.split()} for table, names in _NAMES.items()
        }
        self._annotations = [b"{}"]
        stream = io.BytesIO(data)
        while (head := stream.readline().split())[0] != b"tables":
            table, count = head[0].decode(), int(head[2])
            if table == "annotations":
                self._annotations += stream.read(count).splitlines()
            for column in self.columns.get(table, {}).values():
                column.frombytes(stream.read(count * column.itemsize))
        self.tables: dict[str, list[Any]] = json.load(stream)
        self._frames = [Frame(*row) for row in self.tables["frames"]]
        self._stacks: dict[int, Stack] = {0: ()}

    def annotations(self, number: int) -> Annotations:
        found: Annotations = json.loads(self._annotations[number]) if number else {}
        return found

    def stack(self, leaf: int) -> Stack:
        if leaf not in self._stacks:
            frames, at = [], leaf
            while at:
                at, first, count = self.tables["stacks"][at]
                frames += self._frames[first : first + count]
            self._stacks[leaf] = tuple(reversed(frames))
        return self._stacks[leaf]

    def leaf_frame(self, stack: int) -> Frame:
        """Of the function that holds the code, rather than one inlined into it."""
        _, first, count = self.tables["stacks"][stack]
        return self._frames[int(first + count - 1)]

    @cached_property
    def launch_stacks(self) -> array[int]:
        """For each operation, the id of its call's stack."""
        processes = [track["process"] for track in self.tables["tracks"]]
        calls, work = self.columns["spans"], self.columns["operations"]
        rows = zip(calls["track"], calls["correlation"], calls["stack"])
        known = {(processes[track], link): stack for track, link, stack in rows if stack}
        wanted = zip(work["track"], work["correlation"])
        return array("q", (known.get((processes[track], link), 0) for track, link in wanted))

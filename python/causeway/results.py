"""What causeway.load() gives. Times are nanoseconds, counted from the start of the run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Optional, Union

Annotations = Mapping[str, Union[str, int, float, None]]
Dimensions = Optional[tuple[int, int, int]]


class Frame(NamedTuple):
    """The file is "" and the line 0 where unknown. A Python frame's module is its file's name."""

    function: str
    module: str
    file: str
    line: int


Stack = tuple[Frame, ...]  # From the root to the leaf.


@dataclass(frozen=True)
class Span:
    """A region, a traced call, or a call of a GPU's API. Only the last has a stack."""

    name: str
    category: str
    start_ns: int
    end_ns: int
    duration_ns: int
    depth: int
    parent: str | None
    pid: int
    tid: int | None
    rank: int | None
    track: str
    correlation: int
    bytes: int
    stack: Stack
    annotations: Annotations


@dataclass(frozen=True)
class Operation:
    """Work on a device. Its stack is that of the call with the same correlation."""

    name: str
    category: str
    start_ns: int
    end_ns: int
    duration_ns: int
    pid: int
    rank: int | None
    device: int
    queue: int
    correlation: int
    bytes: int
    grid: Dimensions
    block: Dimensions
    stack: Stack
    annotations: Annotations


@dataclass(frozen=True)
class Sample:
    """Its weight is in sampling periods. Its function is the one that `report` gives it to."""

    time_ns: int
    weight: int
    pid: int
    tid: int
    rank: int | None
    function: str
    module: str
    file: str
    line: int
    stack: Stack


@dataclass(frozen=True)
class Process:
    pid: int
    command: str
    threads: int
    cpu_ns: int
    exit_status: int | None
    rank: int | None


@dataclass(frozen=True)
class FunctionTotal:
    name: str
    module: str
    self: int
    total: int


@dataclass(frozen=True)
class SampleTotals:
    count: int
    functions: list[FunctionTotal]


@dataclass(frozen=True)
class SpanTotal:
    name: str
    category: str
    count: int
    total_ns: int
    self_ns: int
    min_ns: int
    max_ns: int
    mean_ns: int
    stddev_ns: int
    p50_ns: int
    p99_ns: int


@dataclass(frozen=True)
class Step:
    step: int
    pid: int
    start_ns: int
    total_ns: int
    data_ns: int
    forward_ns: int
    backward_ns: int
    optimizer_ns: int
    gil_wait_ns: int
    gpu_ns: int
    gpu_operations: int


@dataclass(frozen=True)
class Finding:
    title: str
    evidence: str
    at_stake_ns: int
    rule: str
    function: str
    file: str
    line: int
    advice: str


@dataclass(frozen=True)
class Report:
    """`causeway report --json`. `raw` has all of it, with the keys that have no field here."""

    complete: bool
    problems: list[str]
    dropped_events: int
    wall_ns: int
    processes: list[Process]
    samples: SampleTotals
    spans: list[SpanTotal]
    steps: list[Step]
    findings: list[Finding]
    raw: dict[str, Any] = field(repr=False)

"""What tracing adds to each OpenMP construct, beside a region of causeway.h in the same run."""

import sys
from collections.abc import Iterator

from harness import ROOT, Bench, Row, Word

ROUNDS = 3
COMPILERS = {"libgomp": "gcc", "OMPT": "clang-19"}


def _measure(bench: Bench, *command: Word) -> dict[str, tuple[int, float]]:
    """For each construct, its spans and its nanoseconds."""
    rows = (line.split("\t") for line in bench.output(*command).splitlines())
    return {name: (int(spans), float(ns)) for name, spans, ns in rows}


def _compare(bench: Bench, runtime: str, *command: Word) -> Iterator[Row]:
    rounds = [
        (_measure(bench, *command), _measure(bench, *bench.run(*command))) for _ in range(ROUNDS)
    ]
    bench.report()
    bare, traced = (
        {name: min(run[name] for run in runs) for name in runs[0]} for runs in zip(*rounds)
    )
    _, region_ns = traced.pop("region")
    for name, (spans, ns) in traced.items():
        added_ns = ns - bare[name][1]
        ratio = added_ns / spans / region_ns
        yield Row(
            f"{runtime}: added to {name}",
            f"{added_ns:.0f} ns, {ratio:.2f}x for each of {spans} spans",
            f"a region: {region_ns:.0f} ns",
            "at most 2x",
            ratio <= 2,
        )


def openmp(bench: Bench) -> Iterator[Row]:
    program = bench.folder / "openmp_events"
    source = ROOT / "bench" / "openmp_events.c"
    for runtime, compiler in COMPILERS.items():
        try:
            bench.output(
                compiler, "-O2", "-g", "-fopenmp", f"-I{ROOT}/include", source, "-o", program
            )
        except (OSError, RuntimeError):
            print(f"{runtime} is skipped: {compiler} cannot build OpenMP", file=sys.stderr)
            continue
        for threads in (1, 2):
            yield from _compare(bench, runtime, program, threads)

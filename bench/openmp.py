"""What tracing adds to each OpenMP construct, beside a region of causeway.h in the same run."""

import statistics
import sys
from collections.abc import Iterator

from harness import ROOT, Bench, Row, Word

ROUNDS = 5
COMPILERS = {"libgomp": "gcc", "OMPT": "clang-19"}


def _measure(bench: Bench, *command: Word) -> dict[str, tuple[int, float]]:
    """For each construct, its spans and its nanoseconds."""
    rows = (line.split("\t") for line in bench.output(*command).splitlines())
    return {name: (int(spans), float(ns)) for name, spans, ns in rows}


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
        rounds = [
            (_measure(bench, program), _measure(bench, *bench.run(program))) for _ in range(ROUNDS)
        ]
        bench.report()
        region_ns = statistics.median(traced["region"][1] for _, traced in rounds)
        for name, (spans, _) in list(rounds[0][0].items())[1:]:
            added = statistics.median(traced[name][1] - bare[name][1] for bare, traced in rounds)
            each_ns = added / spans
            yield Row(
                f"{runtime}: a span of {name}",
                f"{each_ns:.0f} ns, {each_ns / region_ns:.2f}x",
                f"a region: {region_ns:.0f} ns",
                "at most 2x",
                each_ns <= 2 * region_ns,
            )

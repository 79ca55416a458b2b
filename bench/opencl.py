"""What OpenCL tracing costs a program that is bound by its launches, on the first device."""

import ctypes.util
import re
import statistics
import sys
from collections.abc import Iterator

from harness import Bench, Row, Word

KERNELS = 100_000
MANY_KERNELS = 1_000_000
ROUNDS = 7


def opencl(bench: Bench) -> Iterator[Row]:
    if not ctypes.util.find_library("OpenCL"):
        print("opencl is skipped: there is no OpenCL loader", file=sys.stderr)
        return
    program = bench.compile("launches_opencl.c", "-lOpenCL")
    commands: list[list[Word]] = [
        [program, KERNELS],
        [program, KERNELS, "--profile"],
        bench.run(program, KERNELS),
    ]
    rounds = [
        [float(re.findall(r"us_per_kernel=(\S+)", bench.output(*each))[0]) for each in commands]
        for _ in range(ROUNDS)
    ]
    alone, by_hand, ours = (statistics.median(times) for times in zip(*rounds))
    peers = f"alone: {alone:.1f} us; timed by its own events: {by_hand:.1f} us"
    yield Row("an OpenCL launch", f"{ours:.1f} us", peers, "", None)

    def peak_mb() -> float:
        peaks = (each for each in bench.report()["counters"] if each["name"] == "Peak memory")
        return float(max(peak["max"] for peak in peaks)) / 1e6

    few_mb = peak_mb()
    bench.output(*bench.run(program, MANY_KERNELS))
    count = sum(span["count"] for span in bench.report()["spans"] if span["category"] == "kernel")
    launched = f"launched: {MANY_KERNELS:,}"
    yield Row("OpenCL kernels recorded", f"{count:,}", launched, "exact", count == MANY_KERNELS)
    many_mb = peak_mb()
    with_few = f"with {KERNELS:,}: {few_mb:.0f} MB"
    yield Row("their peak memory", f"{many_mb:.0f} MB", with_few, "flat", many_mb < 1.05 * few_mb)

"""What CUDA tracing costs a program that is bound by its launches: the worst case."""

import re
import shutil
import statistics
import sys
from collections.abc import Iterator

from harness import ROOT, Bench, Row, Word, size_of

KERNELS = 200_000
ROUNDS = 7


def us_per_kernel(bench: Bench, *command: Word) -> float:
    return float(re.findall(r"us_per_kernel=(\S+)", bench.output(*command))[0])


def cuda(bench: Bench) -> Iterator[Row]:
    if not (shutil.which("nvcc") and shutil.which("nvidia-smi")):
        print("cuda is skipped: there is no NVIDIA GPU, or no nvcc", file=sys.stderr)
        return
    program = bench.folder / "launches"
    bench.output(
        "nvcc", "-O2", "-arch=native", ROOT / "bench" / "launches.cu", "-o", program, "-ldl"
    )
    ours, bare = [], []
    for _ in range(ROUNDS):
        bare.append(us_per_kernel(bench, program, KERNELS))
        ours.append(us_per_kernel(bench, *bench.run(program, KERNELS)))
    yield Row(
        "a kernel launch",
        f"{statistics.median(ours):.1f} us",
        f"alone: {statistics.median(bare):.1f} us",
        "",
        None,
    )
    count = sum(span["count"] for span in bench.report()["spans"] if span["category"] == "kernel")
    yield Row("kernels recorded", f"{count:,}", f"launched: {KERNELS:,}", "exact", count == KERNELS)
    yield Row("disk for a kernel", f"{size_of(bench.recording) / KERNELS:.1f} B", "", "", None)

"""What CUDA tracing costs programs that are bound by their launches: the worst case."""

import glob
import importlib.util
import re
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection, Listener, wait
from pathlib import Path

from harness import ROOT, Bench, Row, Word, size_of

KERNELS = 60_000
ROUNDS = 11
PROCESSES_PER_MODE = 3
TURNS, STEPS_PER_TURN = 10, 6
FLOOR = "an idle CUPTI client"


def has_gpu(what: str) -> bool:
    if not (found := bool(shutil.which("nvcc") and shutil.which("nvidia-smi"))):
        print(f"{what} is skipped: there is no NVIDIA GPU, or no nvcc", file=sys.stderr)
    return found


def compile_cuda(bench: Bench, source: str, *flags: Word) -> Path:
    program = bench.folder / Path(source).stem
    options: list[Word] = ["-O2", "-g", "-arch=native", f"-I{ROOT}/include", "-o", program]
    bench.output("nvcc", *options, ROOT / "bench" / source, *flags)
    return program


def find_nsys() -> list[str]:
    """Nsight Compute has a copy too."""
    places = ["/usr/local/cuda*/nsight-compute*", "/opt/nvidia/nsight-compute/*"]
    copies = [path for place in places for path in glob.glob(f"{place}/host/*/nsys")]
    return [path for path in [shutil.which("nsys"), *copies] if path][:1]


def modes(bench: Bench, name: str = "bench") -> dict[str, list[Word]]:
    """What goes before a program to run it in each way. `name` is for the outputs."""
    floor = bench.folder / "idle_client"
    if not floor.exists():
        compile_cuda(bench, "cuda/idle_client.c", "-shared", "-Xcompiler=-fPIC", "-lcupti")
    ours: list[Word] = [bench.causeway, "run", "-q", "-f", "-o", f"{name}.cway"]
    found: dict[str, list[Word]] = {
        "alone": [],
        FLOOR: ["env", f"CUDA_INJECTION64_PATH={floor}"],
        "stacks": [*ours, "--launch-stacks", "--"],
        "unsampled": [*ours, "--sample", "off", "--"],
        "ours": [*ours, "--"],
    }
    for nsys in find_nsys():
        flags = ["-t", "cuda,nvtx", "-s", "none", "--cpuctxsw", "none", "-f", "true"]
        found["nsys"] = [nsys, "profile", *flags, "-o", name]
    return found


def compare(what: str, unit: str, times: dict[str, list[float]]) -> Iterator[Row]:
    median = {mode: statistics.median(values) for mode, values in times.items()}
    stacks = median.pop("stacks")
    # No peer samples the CPU here, so both ways are shown.
    ways = {what: median.pop("ours"), f"{what}, `--sample off`": median.pop("unsampled")}
    for way, ours in ways.items():
        for mode, value in median.items():
            target, met = "", None
            if mode == FLOOR:
                target, met = "at most 1.05x", ours <= 1.05 * value
            elif mode in ("nsys", "torch.profiler"):
                target, met = "less", ours < value
            peer = f"{mode}: {value:.2f} {unit}"
            yield Row(way, f"{ours:.2f} {unit} ({ours / value:.2f}x)", peer, target, met)
    yield Row(f"{what}, `--launch-stacks`", f"{stacks:.2f} {unit}", "", "", None)


def launches(bench: Bench) -> Iterator[Row]:
    if not has_gpu("launches"):
        return
    program = compile_cuda(bench, "launches.cu", "-ldl")
    prefixes = modes(bench)
    times: dict[str, list[float]] = {mode: [] for mode in prefixes}
    walls: dict[str, list[float]] = {mode: [] for mode in prefixes}
    for turn in range(ROUNDS):
        for mode, prefix in prefixes.items():
            if mode == "nsys" and turn % 2:
                continue
            start = time.perf_counter()
            output = bench.output(*prefix, program, KERNELS)
            walls[mode].append(time.perf_counter() - start)
            times[mode].append(float(re.findall(r"us_per_kernel=(\S+)", output)[0]))
    yield from compare("a kernel launch", "us", times)
    if "nsys" in walls:
        ours, nsys = (statistics.median(walls[mode]) for mode in ("ours", "nsys"))
        yield Row("the whole command", f"{ours:.2f} s", f"nsys: {nsys:.2f} s", "less", ours < nsys)


def many_kernels(bench: Bench) -> Iterator[Row]:
    if not has_gpu("many_kernels"):
        return
    program = compile_cuda(bench, "launches.cu", "-ldl")
    peaks = []
    for kernels in (100_000, 1_000_000):
        bench.output(*bench.run(program, kernels))
        report = bench.report()
        peaks += [row["max"] / 1e6 for row in report["counters"] if row["name"] == "Peak memory"]
    count = sum(span["count"] for span in report["spans"] if span["category"] == "kernel")
    yield Row("kernels recorded", f"{count:,}", f"launched: {kernels:,}", "exact", count == kernels)
    short, long = peaks
    peer = f"at a tenth as many: {short:.0f} MB"
    yield Row("the program's peak memory", f"{long:.0f} MB", peer, "flat", long < 1.05 * short)
    size = f"{size_of(bench.recording) / kernels:.1f} B"
    yield Row("disk for a kernel and its call", size, "", "", None)


def accept(listener: Listener) -> Connection:
    """With a time-out, in case the process has failed."""
    if not wait([listener._listener._socket], 120):  # type: ignore[attr-defined]
        raise RuntimeError("train_step.py did not start")
    return listener.accept()


def training(bench: Bench) -> Iterator[Row]:
    """All run at once and take turns, since the machine's speed drifts within seconds."""
    if not has_gpu("training") or not importlib.util.find_spec("torch"):
        return
    script: list[Word] = [sys.executable, ROOT / "bench" / "train_step.py"]
    started = []
    for copy in range(PROCESSES_PER_MODE):
        for index, mode in enumerate([*modes(bench), "torch.profiler"]):
            name = f"{copy}-{index}"
            listener = Listener(str(bench.folder / f"{name}.socket"))
            command = [*modes(bench, name).get(mode, []), *script, "--turns", listener.address]
            extra = ["--torch-profiler"] if mode == "torch.profiler" else []
            started.append((mode, listener, bench.start(*map(str, command), *extra)))
    workers = [(mode, accept(listener)) for mode, listener, _ in started]
    times: dict[str, list[float]] = {mode: [] for mode, _ in workers}
    for _ in range(TURNS):
        for mode, worker in workers:
            worker.send(STEPS_PER_TURN + 1)
            times[mode] += worker.recv()[1:]
    for _, worker in workers:
        worker.send(0)
    for _, listener, process in started:
        process.wait()
        listener.close()
    yield from compare("a training step", "ms", times)


def launch_stacks(bench: Bench) -> Iterator[Row]:
    program = bench.compile("launch_stack.c", f"-I{ROOT}/src")
    run: list[Word] = [bench.causeway, "run", "-q", "-f", "-o", bench.recording]
    for depth in (30, 100):
        plain, stacked = (
            min(float(bench.output(*run, *flags, "--", program, depth)) for _ in range(5))
            for flags in ([], ["--launch-stacks"])
        )
        ns = stacked - plain
        peer = f"the call's span: {plain:.0f} ns"
        yield Row(
            f"a launch stack of {depth} frames", f"{ns:.0f} ns", peer, "under 1 us", ns < 1000
        )

"""Causal predictions against the truth from really scaling the work, beside Coz."""

import json
import math
import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

from harness import Bench, Row, Word

SECONDS = float(os.environ.get("CAUSAL_SECONDS", "30"))
SPEEDUPS = (20, 50)
TRUTH_SECONDS = 6
SLICE_SECONDS = 0.06
TOLERANCES = {"perf": 3, "timer": 5}
SHAPES = {
    "barrier": ("long_side", "short_side"),
    "pipeline": ("consume", "produce"),
    "lock": ("critical_work", "private_work"),
    "phases": ("serial_part", "parallel_part"),
    "openmp": ("parallel_part", "light_part"),
    "requests": ("handle", "think"),
    "fine": ("tiny_long", "tiny_short"),
    "processes": ("long_side", "short_side"),
    "sleep": ("long_side", "encode"),
}
# Coz's predictions are only worth their time where it knows the calls that block.
COZ_SHAPES = ("barrier", "pipeline", "lock")

Case = tuple[str, int]


def build(bench: Bench) -> Path:
    """Coz reads no later DWARF."""
    return bench.compile("causal_truth.c", "-gdwarf-3", "-pthread", "-fopenmp", "-ldl")


def period(bench: Bench, *command: Word) -> float:
    """The time for an iteration, or a request's latency."""
    words = bench.output(*command).split()
    return float(words[2]) if "latency" in words else 1 / float(words[0])


def truth_of(bench: Bench, program: Path, shape: str, case: Case) -> float:
    """The median over scaled slices of time, each set against the unscaled ones beside it."""
    function, speedup = case
    said = bench.output(program, shape, TRUTH_SECONDS, function, 1 - speedup / 100, SLICE_SECONDS)
    periods = [float(line.split()[0]) for line in said.splitlines() if line.endswith(" ns")]
    effects = [
        100 * (1 - 2 * scaled / (before + after))
        for before, scaled, after in zip(periods[::2], periods[1::2], periods[2::2])
    ]
    return statistics.median(effect for effect in effects if math.isfinite(effect))


def truths(bench: Bench, program: Path, shape: str) -> dict[Case, float]:
    cases = [(function, speedup) for function in SHAPES[shape] for speedup in SPEEDUPS]
    return {case: truth_of(bench, program, shape, case) for case in cases}


def experiment(bench: Bench, *words: Word) -> list[Word]:
    return [bench.causeway, "causal", "-q", "--force", "-o", bench.recording, *words]


def predictions(bench: Bench, program: Path, shape: str, backend: str) -> dict[Case, Any]:
    only = f"^({'|'.join(SHAPES[shape])})$"
    options = ["--backend", backend, "--only", only, "--speedups", "0,20,50"]
    bench.output(*experiment(bench, *options, "--", program, shape, SECONDS))
    return {
        (curve["name"], point["speedup"]): point
        for curve in bench.report()["causal"]
        for point in curve["points"]
    }


def coz_predictions(bench: Bench, program: Path, shape: str) -> dict[Case, Optional[float]]:
    """Coz draws its speed-ups, so ours are read between the nearest that it has tried."""
    profile = bench.folder / f"{shape}.coz"
    bench.output("coz", "run", "-o", profile, "---", program, shape, SECONDS)
    source = (Path(__file__).parent / "causal_truth.c").read_text().splitlines()
    found: dict[Case, Optional[float]] = {}
    for curve in json.loads(bench.output(bench.causeway, "report", profile, "--json"))["causal"]:
        line = source[curve["line"] - 1] if curve["file"].endswith("causal_truth.c") else ""
        function = line.partition("WORK(")[2].partition(",")[0]
        for speedup in SPEEDUPS:
            found[function, speedup] = interpolate(curve["points"], speedup)
    return found


def interpolate(points: list[Any], speedup: int) -> Optional[float]:
    for left, right in zip(points, points[1:]):
        if left["speedup"] <= speedup <= right["speedup"]:
            share = (speedup - left["speedup"]) / (right["speedup"] - left["speedup"])
            return float(left["effect"] + share * (right["effect"] - left["effect"]))
    return None


def causal(bench: Bench) -> Iterator[Row]:
    program = build(bench)
    held: list[bool] = []
    for shape in os.environ.get("CAUSAL_SHAPES", " ".join(SHAPES)).split():
        ours = {backend: predictions(bench, program, shape, backend) for backend in TOLERANCES}
        truth = truths(bench, program, shape)
        has_coz = shape in COZ_SHAPES and shutil.which("coz")
        coz = coz_predictions(bench, program, shape) if has_coz else {}
        for case, true in truth.items():
            points = {backend: found[case] for backend, found in ours.items()}
            held += [point["low"] <= true <= point["high"] for point in points.values()]
            theirs = coz.get(case)
            yield Row(
                f"{shape}: {case[0]} {case[1]}% faster",
                "; ".join(
                    f"{backend} {point['effect']:.1f} ± {point['high'] - point['effect']:.1f}"
                    for backend, point in points.items()
                ),
                f"truth {true:.1f}" + ("" if theirs is None else f"; Coz {theirs:.1f}"),
                "within 3; 5",
                all(abs(points[n]["effect"] - true) <= most for n, most in TOLERANCES.items()),
            )
    share = f"{sum(held)} of {len(held)}"
    yield Row("intervals that hold the truth", share, "", "90%", sum(held) >= 0.9 * len(held))


def slowdown(bench: Bench, backend: str, *command: Word) -> float:
    options = ["--backend", backend, "--speedups", "0", "--"]
    return statistics.median(
        period(bench, *experiment(bench, *options, *command)) / period(bench, *command)
        for _ in range(5)
    )


def causal_baseline(bench: Bench) -> Iterator[Row]:
    program = build(bench)
    for shape in ("barrier", "lock", "fine"):
        ratios = {backend: slowdown(bench, backend, program, shape, 3) for backend in TOLERANCES}
        ours = "; ".join(f"{backend} {ratio:.3f}x" for backend, ratio in ratios.items())
        yield Row(
            f"{shape}: experiments at 0%", ours, "alone", "1.05x", max(ratios.values()) <= 1.05
        )

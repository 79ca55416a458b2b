"""Predicts a speed-up from the unchanged program, then measures the changed one."""

import json
import statistics
from collections.abc import Iterator
from typing import Any

from gpu import compile_cuda, has_gpu
from harness import Bench, Row

TURNS = 9
CASES = [
    ("gpu-bound", "heavy", 50),
    ("gpu-bound", "light", 50),
    ("launch-bound", "prepare", 50),
    ("launch-bound", "tiny", 50),
    ("two-streams", "large", 50),
    ("two-streams", "chain", 20),
    ("two-streams", "chain", 60),
    ("copy-overlap", "process", 20),
    ("copy-overlap", "process", 50),
    ("copy-overlap", "Memcpy", 50),
    ("alternating", "assemble", 50),
    ("alternating", "heavy", 50),
]


def median_ms(bench: Bench, region: str, keys: list[str], *flags: str) -> list[float]:
    def ask(turn: int) -> Any:
        part = ["--region", f"{region}:{turn + 1}"]
        output = bench.output(bench.causeway, "whatif", bench.recording, "--json", *part, *flags)
        return json.loads(output)

    answers = [ask(turn) for turn in range(TURNS)]
    return [statistics.median(answer[key] for answer in answers) / 1e6 for key in keys]


def predictions(bench: Bench) -> Iterator[Row]:
    if not has_gpu("predictions"):
        return
    program = compile_cuda(bench, "whatif_truth.cu")
    errors = []
    for scenario, part, percent in CASES:
        bench.output(*bench.run(program, scenario, part, percent))
        speedup = f"--speedup=^{part}={percent}"
        before, predicted = median_ms(bench, "before", ["measured_ns", "predicted_ns"], speedup)
        (after,) = median_ms(bench, "after", ["measured_ns"])
        errors.append(100 * abs(predicted - after) / after)
        yield Row(
            f"{scenario}, {before:.1f} ms: `{part}` {percent}% faster",
            f"predicted: {predicted:.1f} ms",
            f"measured: {after:.1f} ms, off by {errors[-1]:.1f}%",
            "",
            None,
        )
    mean = statistics.mean(errors)
    yield Row("mean error", f"{mean:.1f}%", "", "at most 3%", mean <= 3)

"""Reading other tools' traces, beside the least that any reader must do."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Row, Word

ROUNDS = 7


def generate(bench: Bench, script: str, size: int) -> Path:
    path = bench.folder / "trace"
    with path.open("wb") as out:
        subprocess.run([sys.executable, ROOT / "bench" / script, str(size)], stdout=out, check=True)
    return path


def peak_mb(bench: Bench, *command: Word) -> float:
    """Through time(1): a child of Python starts with Python's own peak."""
    bench.output("time", "-f", "%M", "-o", "peak", *command)
    return int((bench.folder / "peak").read_text()) * 1024 / 1e6


def medians(bench: Bench, ours: list[Word], peer: list[Word], rounds: int) -> tuple[float, float]:
    pairs = [(bench.measure(*ours).wall_s, bench.measure(*peer).wall_s) for _ in range(rounds)]
    ours_s, peer_s = map(statistics.median, zip(*pairs))
    return ours_s, peer_s


def hcc_logs(bench: Bench) -> Iterator[Row]:
    for records in (1_000_000, 10_000_000):
        log = generate(bench, "make_hcc_log.py", records)
        command: list[Word] = [bench.causeway.with_name("rpt"), log]
        ours_s, floor_s = medians(bench, command, ["wc", "-l", log], ROUNDS)
        memory = peak_mb(bench, *command)
        yield Row(
            f"rpt on {records:,} records",
            f"{ours_s:.2f} s, {ours_s / floor_s:.1f}x, {memory:.0f} MB",
            f"wc -l: {floor_s:.3f} s",
            "at most 15x, under 100 MB",
            ours_s <= 15 * floor_s and memory < 100,
        )


def kineto_traces(bench: Bench) -> Iterator[Row]:
    trace = generate(bench, "make_kineto_trace.py", 1000)
    command: list[Word] = [bench.causeway, "timeline", trace, "--json"]
    # Leaving at once spares Python the time to free it all.
    script = "import json, os, sys; trace = json.load(open(sys.argv[1])); os._exit(0)"
    peer: list[Word] = [sys.executable, "-c", script, trace]
    ours_s, peer_s = medians(bench, command, peer, 3)
    memory, peer_memory = peak_mb(bench, *command), peak_mb(bench, *peer)
    yield Row(
        "timeline of a 1 GB Kineto trace",
        f"{ours_s:.1f} s, {memory:.0f} MB",
        f"Python's json.load: {peer_s:.1f} s, {peer_memory:,.0f} MB",
        "3x faster, in a tenth of the memory",
        3 * ours_s <= peer_s and 10 * memory <= peer_memory,
    )

"""`causeway view` on ten million events: the page's size, and how soon Chromium shows it."""

import json
import statistics
from collections.abc import Iterator

from harness import ROOT, Bench, Row, Word, size_of
from importing import peak_mb

EVENTS = 10_000_000
ROUNDS = 3


def seconds_to_open(bench: Bench, page: str) -> float:
    """Until the timeline is painted, in a new browser each time."""
    python = bench.build / "browser-tools" / "bin" / "python"
    runs = [bench.output(python, ROOT / "bench" / "open_page.py", page) for _ in range(ROUNDS)]
    return float(statistics.median(json.loads(run)["open"] for run in runs))


def large_page(bench: Bench) -> Iterator[Row]:
    program = bench.compile("regions.c")
    view: list[Word] = [bench.causeway, "view", bench.recording, "--no-open", "-o"]
    bench.output(*bench.run(program, "make", 1000))
    bench.output(*view, "small.html")
    bench.output(*bench.run(program, "make", EVENTS))
    write_s = bench.measure(*view, "large.html").wall_s
    memory = peak_mb(bench, *view, "large.html")
    export = bench.measure(bench.causeway, "export", bench.recording, "-o", "large.pftrace")
    page_mb, trace_mb = (
        size_of(bench.folder / f"large.{end}") / 1e6 for end in ("html", "pftrace")
    )
    yield Row(
        f"the page of {EVENTS:,} regions",
        f"{page_mb:.1f} MB, written in {write_s:.1f} s and {memory:.0f} MB",
        f"the Perfetto export: {trace_mb:.0f} MB, in {export.wall_s:.1f} s",
        "under 20 MB",
        page_mb < 20,
    )
    open_s, floor_s = seconds_to_open(bench, "large.html"), seconds_to_open(bench, "small.html")
    yield Row(
        "opening that page's timeline in Chromium",
        f"{open_s:.2f} s",
        f"a page of 1,000 regions: {floor_s:.2f} s",
        "under 3 s",
        open_s < 3,
    )

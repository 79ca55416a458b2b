"""`causeway query`, beside the sqlite3 shell on a database of the same rows."""

from collections.abc import Iterator

from harness import Bench, Row, Word
from importing import medians, peak_mb

REGIONS = 4_000_000
QUERY = "SELECT name, count(*), sum(duration_ns), max(duration_ns) FROM spans GROUP BY name"


def queries(bench: Bench) -> Iterator[Row]:
    bench.output(*bench.run(bench.compile("regions.c"), "make", REGIONS))
    bench.output(bench.causeway, "export", bench.recording, "-o", "spans.db")
    ours: list[Word] = [bench.causeway, "query", bench.recording, QUERY]
    ours_s, peer_s = medians(bench, ours, ["sqlite3", "spans.db", QUERY], 3)
    memory = peak_mb(bench, *ours)
    yield Row(
        f"SQL that groups {REGIONS:,} spans by name",
        f"{ours_s:.2f} s, {memory:.0f} MB",
        f"sqlite3 on a ready database: {peer_s:.2f} s",
        "at most 1.5x, under 100 MB",
        ours_s <= 1.5 * peer_s and memory < 100,
    )

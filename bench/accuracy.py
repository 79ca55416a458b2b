"""Profiles whose truth is known, on each sample source."""

from collections.abc import Iterator
from typing import Any

from harness import Bench, Row

SOURCES = ("perf", "timer")
SHARES = (60, 30, 10)
CHURN_MS = 3000 * 0.15


def total(report: Any, name: str) -> int:
    return sum(row["total"] for row in report["samples"]["functions"] if row["name"] == name)


def accuracy(bench: Bench) -> Iterator[Row]:
    split = bench.compile("split.c", "-pthread")
    churn = bench.compile("../tests/programs/thread_churn.c", "-pthread")
    for source in SOURCES:
        bench.output(*bench.run(split, 12, 2, source=source))
        report = bench.report()
        count = report["samples"]["count"]
        found = [100 * total(report, f"share_{share}") / count for share in SHARES]
        rooted = 100 * total(report, "worker") / count
        yield Row(
            f"split.c, {source} at {report['sampling']['real_hz']} Hz",
            f"{'/'.join(f'{share:.1f}' for share in found)}, {rooted:.1f}% of stacks whole",
            "truth: 60/30/10",
            "within 2 points, 99%",
            rooted >= 99 and all(abs(a - b) <= 2 for a, b in zip(found, SHARES)),
        )
        bench.output(*bench.run(churn, source=source))
        sampled = total(bench.report(), "short_lived_thread_work")
        yield Row(
            f"3,000 threads of 0.15 ms, {source}",
            f"{sampled} samples",
            f"due: at least {CHURN_MS:.0f}",
            "within 15%",
            abs(sampled / CHURN_MS - 1) <= 0.15,
        )

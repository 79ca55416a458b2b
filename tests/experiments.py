"""Running causal experiments, and reading their curves."""

import pytest
from support import Report


def experiment(causeway, *command, flags=(), **options):
    return causeway("causal", "-o", causeway.recording, *flags, "--", *command, **options)


def effects(report, speedup=50, kind="throughput"):
    return {
        curve["name"]: point["effect"]
        for curve in Report(report)["causal"]
        for point in curve["points"]
        if point["speedup"] == speedup and curve["kind"] == kind
    }


def predicts(causeway, command, flags, truths, within, speedup=50, **options):
    """Adds runs until the predictions are near the truths, since a busy machine needs more.

    The truths are by candidate, or by candidate and kind of point. Returns the report.
    """
    near = pytest.approx([*truths.values()], abs=within)
    for _ in range(5):
        flags_now = ["-q", "--speedups", speedup, *flags]
        experiment(causeway, *command, flags=flags_now, **options)
        report = causeway.report()
        keys = [key if isinstance(key, tuple) else (key, "throughput") for key in truths]
        found = [effects(report, speedup, kind).get(name, 1000) for name, kind in keys]
        report.assert_whole()
        if found == near:
            break
    assert found == near, (truths, report["causal"], report["problems"])
    return report

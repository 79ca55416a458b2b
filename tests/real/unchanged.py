"""Comparing a real program's behaviour under Causeway with its behaviour alone."""

import subprocess

import pytest
from support import PROGRAMS, TIMEOUT_S

SOURCES = PROGRAMS / "real"
native_sources = pytest.mark.parametrize(
    "flags", [[], ["--functions"]], ids=["default", "functions"]
)


def alone(causeway, *command, **options):
    return subprocess.run(
        [*causeway.prefix, *command],
        cwd=causeway.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
        **options,
    )


def build(causeway, *command, **options):
    result = alone(causeway, *command, **options)
    assert result.returncode == 0, result.stderr


def unchanged(causeway, *command, flags=(), status=0, essence=str, **options):
    """The report on a run that printed what the program prints alone, and exited as it does."""
    expected = alone(causeway, *command, **options)
    assert expected.returncode == status, expected.stdout[-2000:] + expected.stderr[-2000:]
    result = causeway.run(*command, flags=["-q", *flags], status=status, **options)
    assert essence(result.stdout) == essence(expected.stdout)
    return causeway.report()


def total_like(report, text):
    return sum(row["total"] for row in report["samples"]["functions"] if text in row["name"])


def assert_profiled(report, function):
    """Whole, with samples in that function, and with most of the CPU time accounted for."""
    report.assert_whole()
    assert total_like(report, function) > 10
    assert report.total("[unsampled]") < 0.2 * report.cpu_ms
    assert report["samples"]["count"] == pytest.approx(report.cpu_ms, rel=0.15)

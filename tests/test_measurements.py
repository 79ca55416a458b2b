"""Which failures the suite tries again."""

import os
import subprocess
import sys

import pytest
from support import ROOT

SCRIPT = """
import itertools, pytest
tries = itertools.count(1)
def check_status(status):
    assert status == 0
{marker}
def test_it():
    first = next(tries) == 1
    {statement}
"""
JUDGED = "@pytest.mark.judged_by_time"


@pytest.mark.parametrize(
    ("marker", "statement", "passes", "nr_repeated"),
    [
        ("", "assert 100 - 11 * first == pytest.approx(100, rel=0.1)", True, 1),
        ("", "assert 0 + first < 0.5", True, 1),
        ("", "assert 2 < 1", False, 2),
        ("", "assert 0 + first == 0", False, 0),
        ("", "assert {first} <= {False}", False, 0),
        (JUDGED, "assert not first", True, 1),
        (JUDGED, "{False: 'found'}[first]", True, 1),
        (JUDGED, "check_status(first)", False, 0),
        (JUDGED, "1 / (not first)", False, 0),
    ],
)
def test_only_a_measurement_is_taken_again(tmp_path, marker, statement, passes, nr_repeated):
    (tmp_path / "test_it.py").write_text(SCRIPT.format(marker=marker, statement=statement))
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "conftest"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests"), "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == (0 if passes else 1), result.stdout
    assert result.stdout.count("test_it.py::test_it:") == nr_repeated

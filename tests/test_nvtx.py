"""NVTX ranges and marks, which need the toolkit's headers but no GPU."""

import os
import subprocess
from pathlib import Path

import pytest
from support import BUILD, MS

HEADERS = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"

pytestmark = pytest.mark.skipif(
    not ((HEADERS / "nvtx3").exists() and (BUILD / "lib" / "libcauseway-cuda.so").exists()),
    reason="the CUDA toolkit's headers are not installed",
)


@pytest.fixture
def ranges(program):
    return program("cuda/nvtx_ranges.c", f"-I{HEADERS}", "-pthread", "-ldl")


@pytest.mark.parametrize("wrapper", [[], ["env", "-i"]], ids=["plain", "cleared environment"])
def test_every_kind_of_range_is_a_region(causeway, ranges, wrapper):
    alone = subprocess.run([ranges], capture_output=True, text=True, check=True).stdout
    assert causeway.run(*wrapper, ranges).stdout == alone
    report = causeway.report()
    assert report["problems"] == []
    assert report.counts == {
        "outer": 1,
        "wide é世😀": 3,
        "event": 3,
        "registered": 1,
        "across threads": 1,
    }
    assert {span["category"] for span in report["spans"]} == {"region"}
    assert report.spans["registered"]["total_ns"] >= 20 * MS
    assert [(point["name"], point["marks"]) for point in report["points"]] == [("mark", 3)]


@pytest.mark.parametrize("source", ["nvtx", "regions"])
def test_they_can_be_left_out(causeway, ranges, source):
    report = causeway.profile(ranges, flags=["--no-trace", source])
    assert (report["spans"], report["points"]) == ([], [])

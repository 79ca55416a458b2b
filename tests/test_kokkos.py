"""Real Kokkos: the system's, or one that is installed at $Kokkos_ROOT."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("Kokkos_ROOT", "/usr"))  # noqa: SIM112


@pytest.fixture
def patterns(program):
    if (ROOT / "include" / "Kokkos_Core.hpp").exists():
        flags = [f"-I{ROOT}/include", f"-L{ROOT}/lib", "-lkokkoscore", "-std=c++20"]
    elif (ROOT / "include" / "trilinos" / "Kokkos_Core.hpp").exists():
        flags = [f"-I{ROOT}/include/trilinos", "-ltrilinos_kokkoscore", "-std=c++17"]
    else:
        pytest.skip("Kokkos is not installed")
    return program("kokkos/patterns.cpp", *flags, "-O0", "-fopenmp", "-ldl", compiler="c++")


def test_kernels_regions_copies_and_fences(causeway, patterns):
    alone = subprocess.run([patterns], capture_output=True, text=True, check=True)
    result = causeway.run(patterns, flags=["-q", "--no-trace", "openmp"])
    assert (result.stdout, result.stderr) == (alone.stdout, alone.stderr)
    report = causeway.report()
    report.assert_whole()
    copy = "deep_copy values (Host) to copy (Host)"
    expected = {"solve": 1, "fill": 7, "sum": 1, "prefix": 1, copy: 1}
    if alone.stdout.split()[1] == "1":
        expected["settle"] = 1
    assert {name: report.counts.get(name) for name in expected} == expected
    assert {span["category"] for span in report["spans"]} == {"kokkos"}
    assert not any("Tool Requested Fence" in name for name in report.counts)
    assert [(point["name"], point["marks"]) for point in report["points"]] == [("copied", 1)]
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    assert [event["args"]["bytes"] for event in events if event["name"] == copy] == [8000]


def test_a_job_script_keeps_its_own_tool(causeway, patterns, program):
    tool = program("kokkos/own_tool.c", "-shared", "-fPIC")
    result = causeway.run("env", f"KOKKOS_PROFILE_LIBRARY={tool}", patterns)
    assert "own tool" in result.stdout and "fill" not in causeway.report().counts

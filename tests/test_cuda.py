"""CUDA kernels and copies. These need an NVIDIA GPU and nvcc."""

import json
import shutil
import subprocess

import pytest
from support import MS, ROOT


def has_gpu():
    if not (shutil.which("nvcc") and shutil.which("nvidia-smi")):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).returncode == 0


pytestmark = pytest.mark.skipif(not has_gpu(), reason="there is no NVIDIA GPU, or no nvcc")
BUSY = "busy<2000000>()"


@pytest.fixture
def launches(program):
    return program(ROOT / "bench" / "launches.cu", "-arch=native", "-ldl", compiler="nvcc")


@pytest.fixture
def endings(program):
    return program("gpu_endings.cu", "-arch=native", compiler="nvcc")


@pytest.mark.parametrize("mode", [[], ["--graph"]], ids=["streams", "graph"])
def test_every_operation_is_counted_beside_cpu_stacks(causeway, launches, mode):
    report = causeway.profile(launches, 100_000, *mode)
    report.assert_whole()
    assert {(span["category"], span["name"]): span["count"] for span in report["spans"]} == {
        ("kernel", "produce(int*)"): 50_000,
        ("kernel", "consume(int const*, int*)"): 50_000,
        ("copy", "Memcpy HtoD"): 1000,
        ("copy", "Memcpy DtoH"): 1000,
        ("memset", "Memset"): 1000,
    }
    assert report.total("main") > 0.4 * report["samples"]["count"]
    assert report["samples"]["truncated"] < 0.05 * report["samples"]["count"]


def test_kernels_lie_between_their_launch_and_the_wait(causeway, endings):
    causeway.run(endings, "plain")
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    (region,) = (event for event in events if event["name"] == "launch and wait")
    kernels = [event for event in events if event["name"] == BUSY]
    assert len(kernels) == 100
    assert min(kernel["ts"] for kernel in kernels) > region["ts"]
    slack_us = region["ts"] + region["dur"] - max(k["ts"] + k["dur"] for k in kernels)
    assert 0 < slack_us < 5000


@pytest.mark.parametrize("ending", ["running", "forks", "resets", "paused"])
def test_no_kernel_is_lost_at_the_end(causeway, endings, ending):
    report = causeway.profile(endings, ending)
    report.assert_whole()
    assert report.counts[BUSY] == 100
    assert report.spans[BUSY]["min_ns"] > MS / 2


def test_a_killed_program_keeps_its_kernels_and_says_what_may_be_missing(causeway, endings):
    report = causeway.profile(endings, "killed", status=137)
    assert report.counts[BUSY] == 100
    assert report.mentions("GPU work is missing")


def test_the_source_can_be_left_out(causeway, endings):
    report = causeway.profile(endings, "plain", flags=["--no-trace", "cuda"])
    assert report.counts == {"launch and wait": 1}

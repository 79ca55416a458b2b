"""The CUDA back end. These need an NVIDIA GPU and nvcc."""

import importlib.util
import json
import shutil
import statistics
import subprocess
import sys

import kernel_trace
import pytest
from pythons import with_package, write_script
from support import MS, PROGRAMS, ROOT


def has_gpu():
    if not (shutil.which("nvcc") and shutil.which("nvidia-smi")):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).returncode == 0


pytestmark = pytest.mark.skipif(not has_gpu(), reason="there is no NVIDIA GPU, or no nvcc")
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="there is no torch")
BUSY = "busy<2000000>()"
SPIN = "spin(long long)"
MIB = 1 << 20
TRAIN = [sys.executable, ROOT / "bench" / "train_step.py", "--warmup", 2, "--steps", 8]


@pytest.fixture
def launches(program):
    return program(ROOT / "bench" / "launches.cu", "-arch=native", "-ldl", compiler="nvcc")


@pytest.fixture
def endings(program):
    return program("gpu_endings.cu", "-arch=native", compiler="nvcc")


@pytest.fixture
def habits(program):
    return program("gpu_habits.cu", "-arch=native", "-lcupti", compiler="nvcc")


def slices(causeway):
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    return [event for event in events if event["ph"] == "X"]


@pytest.mark.parametrize("mode", [[], ["--graph"]], ids=["streams", "graph"])
def test_every_operation_and_call_is_counted_beside_cpu_stacks(causeway, launches, mode):
    report = causeway.profile(launches, 100_000, *mode)
    report.assert_whole()
    made = 1 if mode else 1000
    counts = {(span["category"], span["name"]): span["count"] for span in report["spans"]}
    expected = {
        ("kernel", "produce(int*)"): 50_000,
        ("kernel", "consume(int const*, int*)"): 50_000,
        ("copy", "Memcpy HtoD"): 1000,
        ("copy", "Memcpy DtoH"): 1000,
        ("memset", "Memset"): 1000,
        ("region", "setup"): 1,
        ("region", "batch"): 1000,
        ("gpu-api", "cudaLaunchKernel"): 100 * made,
        ("gpu-api", "cudaMemcpyAsync"): 2 * made,
        ("gpu-api", "cudaEventRecord"): 2 * made,
        ("gpu-api", "cudaStreamWaitEvent"): 2 * made,
        ("gpu-api", "cudaStreamSynchronize"): 1000,
    }
    assert {key: counts.get(key) for key in expected} == expected
    assert [(row["name"], row["count"]) for row in report["gpu"]["regions"]] == [("batch", 103_000)]
    assert report.total("main") > 0.4 * report["samples"]["count"]
    assert report["samples"]["truncated"] < 0.05 * report["samples"]["count"]


@pytest.mark.parametrize("mode", [[], ["--graph"]], ids=["streams", "graph"])
def test_no_work_starts_before_its_call_or_ends_after_its_wait(causeway, launches, mode):
    causeway.run(launches, 50_000, *mode)
    events = slices(causeway)
    calls = {event["args"]["correlation"]: event for event in events if event["cat"] == "gpu-api"}
    waits = iter(sorted(key for key in calls if calls[key]["name"] == "cudaStreamSynchronize"))
    work = [event for event in events if event["cat"] in ("kernel", "copy", "memset")]
    assert len(work) == 51_500
    wait = 0
    for event in sorted(work, key=lambda event: event["args"]["correlation"]):
        key = event["args"]["correlation"]
        wait = wait if wait > key else next(waits)
        assert calls[key]["ts"] < event["ts"]
        assert event["ts"] + event["dur"] < calls[wait]["ts"] + calls[wait]["dur"]


def test_devices_shapes_bytes_and_allocations(causeway, habits):
    report = causeway.profile(habits, "details")
    shaped = report.spans["shaped(float*)"]
    assert (shaped["grid"], shaped["block"]) == ([2, 3, 4], [32, 2, 1])
    assert shaped["shared_bytes"] == 1024 + 512 and shaped["registers"] > 0
    sizes = {name: span["bytes"] / MIB for name, span in report.spans.items() if "bytes" in span}
    assert sizes == {
        "Memcpy HtoD": 2,
        "Memcpy DtoH": 1,
        "Memset": 4,
        "cudaMalloc": 8,
        "cudaHostAlloc": 2,
    }
    memory = {row["name"]: (row["max"] / MIB, row["last"] / MIB) for row in report["counters"]}
    assert (memory["GPU 0 allocated memory"], memory["Pinned host memory"]) == ((8, 0), (2, 2))
    (device,) = report["gpu"]["devices"]
    assert device["name"] in subprocess.check_output(["nvidia-smi", "-L"], text=True)
    assert (device["backend"], device["wave_size"], device["operations"]) == ("cuda", 32, 4)
    assert report["gpu"]["code_objects"]


def test_gpu_time_goes_to_the_launching_line(causeway, habits):
    gpu = causeway.profile(habits, "plain", flags=["--launch-stacks"])["gpu"]
    lines = (PROGRAMS / "gpu_habits.cu").read_text().splitlines()
    top = gpu["lines"][0]
    assert (top["file"].rsplit("/")[-1], top["self_ns"]) == ("gpu_habits.cu", gpu["total_ns"])
    assert lines[top["line"] - 1].endswith("// LAUNCH")


def test_other_calls_are_recorded_on_request(causeway, launches):
    assert "cudaGetLastError" not in causeway.profile(launches, 200).counts
    report = causeway.profile(launches, 200, flags=["--gpu-api", "all"])
    assert (report.counts["cudaGetLastError"], report.counts["cudaLaunchKernel"]) == (2, 200)


@pytest.mark.parametrize(
    ("mode", "flags", "count"),
    [("window", ["--paused"], 20), ("window", [], 27), ("steps", ["--capture", "step:4-5"], 9)],
)
def test_work_is_recorded_if_its_call_was(causeway, habits, mode, flags, count):
    report = causeway.profile(habits, mode, flags=flags)
    report.assert_whole()
    assert report.counts[SPIN] == report.counts["cudaLaunchKernel"] == count
    assert report.mentions("cudaProfilerStop") == (mode == "window")


@pytest.mark.parametrize(
    ("mode", "count", "words"),
    [
        ("subscribes-later", 100, "Causeway got the GPU events"),
        ("subscribes-first", None, "own profiler got the GPU events"),
        ("takes-records", None, "nothing of 100 kernels"),
    ],
)
def test_another_client_of_cupti_is_named(causeway, habits, mode, count, words):
    report = causeway.profile(habits, mode)
    assert (report.counts.get(SPIN), report["complete"]) == (count, bool(count))
    assert report.mentions(words) and report.mentions("--no-trace cuda")


def test_launches_are_counted_again_after_a_spoilt_capture(causeway, habits):
    report = causeway.profile(habits, "plain", "spoilt")
    report.assert_whole()
    assert report.counts[SPIN] == 100
    assert causeway.profile(habits, "takes-records", "spoilt").mentions("nothing of 100 kernels")


def test_a_kill_loses_at_most_the_last_second_and_sensors_are_read(causeway, habits):
    report = causeway.profile(habits, "killed", status=137)
    assert report.counts[SPIN] >= 50
    most = {row["name"]: row["max"] for row in report["counters"]}
    assert most["GPU 0 utilisation"] > 50 and most["GPU 0 power"] > 0


@pytest.mark.parametrize("mode", [[], ["--graph"]], ids=["streams", "graph"])
def test_a_tool_sees_it_all(causeway, program, launches, mode):
    trace = kernel_trace.record(causeway, kernel_trace.build(program), launches, 2000, *mode)
    kernel_trace.validate(trace)
    assert sorted(trace.dispatch_counts.values()) == [1000, 1000]


def test_the_selftest_counts_kernels(causeway):
    assert "Test of CUDA    1000 of 1000 kernels" in causeway("doctor", "--selftest").stdout


@needs_torch
def test_triton_and_graphs_under_torch(causeway):
    report = causeway.profile(sys.executable, PROGRAMS / "torch_kernels.py")
    report.assert_whole()
    assert report.counts["add_one"] == 25
    assert sum(count for name, count in report.counts.items() if "neg_kernel" in name) == 30


@needs_torch
@pytest.mark.parametrize("is_under_run", [True, False])
def test_finalize_keeps_the_kernels_that_came_before_it(causeway, is_under_run):
    text = """
        import causeway, sys
        causeway.initialize(output=sys.argv[1])
        import torch
        data = torch.zeros(128, device="cuda")
        for _ in range(40):
            data.neg_()
        causeway.finalize()
        for _ in range(7):
            data.neg_()
        assert data.sum().item() == 0
    """
    command = [sys.executable, write_script(causeway, text), causeway.recording]
    if is_under_run:
        causeway.run(*command, env=with_package())
    else:
        subprocess.run(command, env=with_package(), check=True)
    report = causeway.report()
    report.assert_whole()
    assert sum(count for name, count in report.counts.items() if "neg_kernel" in name) == 40


@needs_torch
def test_torch_profiler_runs_on_and_backward_work_has_its_region(causeway):
    report = causeway.profile(*TRAIN, "--torch-profiler")
    report.assert_whole()
    assert report.mentions("Causeway got the GPU events")
    regions = {row["name"]: row["total_ns"] for row in report["gpu"]["regions"]}
    assert regions["backward"] > regions["forward"] > 0


@needs_torch
def test_kernel_durations_agree_with_torch_profiler(causeway):
    def durations(events):
        kernels = (event for event in events if event.get("cat") == "kernel")
        return [kernel["dur"] for kernel in sorted(kernels, key=lambda kernel: kernel["ts"])]

    causeway.run(*TRAIN, "--torch-profiler", "--trace", "torch.json", flags=["--no-trace", "cuda"])
    theirs = durations(json.loads((causeway.folder / "torch.json").read_text())["traceEvents"])
    causeway.run(*TRAIN)
    # Ours also has the steps that warm up.
    pairs = list(zip(theirs, durations(slices(causeway))[-len(theirs) :]))
    assert len(pairs) > 1000
    assert statistics.median(abs(a / b - 1) for a, b in pairs) < 0.05
    assert sum(b for _, b in pairs) == pytest.approx(sum(theirs), rel=0.05)


def test_kernels_lie_between_their_launch_and_the_wait(causeway, endings):
    causeway.run(endings, "plain")
    events = slices(causeway)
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

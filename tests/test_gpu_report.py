"""Reports and exports of GPU work, from a real recording of `launches 2000` with launch stacks."""

import json
import subprocess

import pytest
from support import ROOT, need

RECORDING = ROOT / "tests" / "recordings" / "gpu" / "h100-launches.cway"


@pytest.fixture
def recorded(causeway):
    causeway.recording = RECORDING
    return causeway


def test_counts_shapes_and_devices(recorded):
    report = recorded.report()
    report.assert_whole()
    expected = {
        "produce(int*)": 1000,
        "consume(int const*, int*)": 1000,
        "Memcpy HtoD": 20,
        "Memset": 20,
        "cudaLaunchKernel": 2000,
        "cudaStreamWaitEvent": 40,
        "batch": 20,
    }
    assert {name: report.counts[name] for name in expected} == expected
    assert report.spans["Memcpy DtoH"]["bytes"] == 20 * 4096
    assert report.spans["produce(int*)"]["grid"] == [1, 1, 1]
    (device,) = report["gpu"]["devices"]
    assert (device["name"], device["architecture"]) == ("NVIDIA H100 80GB HBM3", "sm_90")
    assert device["operations"] == 2060


def test_gpu_time_by_region_function_and_line(recorded):
    report = recorded.report()
    gpu = report["gpu"]
    work = [span for span in report["spans"] if span["category"] in ("kernel", "copy", "memset")]
    assert gpu["total_ns"] == sum(span["total_ns"] for span in work)
    (region,) = gpu["regions"]
    assert (region["name"], region["total_ns"]) == ("batch", gpu["total_ns"])
    top = gpu["functions"][0]
    assert (top["name"], top["self_ns"]) == ("enqueue_batch(Work const&)", gpu["total_ns"])
    by_line = {row["line"]: row["self_ns"] for row in gpu["lines"] if row["self_ns"]}
    assert len(by_line) == 5 and by_line[79] == report.spans["produce(int*)"]["total_ns"]


def test_the_text_has_each_table(recorded):
    text = recorded("report", RECORDING).stdout
    for heading in ("Kernel", "Bandwidth", "GPU call", "in region", "Launched by function"):
        assert heading in text
    assert "launches.cu:79" in recorded("report", RECORDING, "--lines").stdout
    assert "GPU time by launching call tree" in recorded("report", RECORDING, "--tree").stdout


@pytest.mark.parametrize("kind", ["perfetto", "chrome"])
def test_perfetto_draws_an_arrow_to_each_operation(recorded, kind):
    need("pfquery")
    path = recorded.export(kind)

    def query(text):
        output = subprocess.run(["pfquery", path, text], capture_output=True, text=True, check=True)
        return [line.split("\t") for line in output.stdout.splitlines()[1:]]

    assert query(
        "select a.name, count(*) from flow join slice a on a.id = slice_out "
        "join slice b on b.id = slice_in where b.category != 'gpu-api' group by 1 order by 1"
    ) == [["cudaLaunchKernel", "2000"], ["cudaMemcpyAsync", "40"], ["cudaMemsetAsync", "20"]]
    if kind == "perfetto":
        assert query(
            "select d.name, count(*) from track q join track d on d.id = q.parent_id "
            "where q.name like 'GPU 0 stream %' group by 1"
        ) == [["GPU 0: NVIDIA H100 80GB HBM3", "2"]]


def test_chrome_events_carry_their_details(recorded):
    events = json.loads(recorded.export("chrome").read_text())["traceEvents"]
    calls = {e["args"]["correlation"]: e for e in events if e.get("cat") == "gpu-api"}
    kernels = [event for event in events if event.get("cat") == "kernel"]
    launches = {calls[kernel["args"]["correlation"]]["name"] for kernel in kernels}
    assert launches == {"cudaLaunchKernel"}
    assert len({kernel["args"]["stream"] for kernel in kernels}) == 2
    assert all(kernel["args"]["block"] == [1, 1, 1] for kernel in kernels)

"""OpenMP offload: for real on LLVM's host device, and a device's own trace against a double."""

import json
import subprocess

import openmp
import pytest
from support import MS, ROOT

ROUNDS, BYTES = 5, 4096 * 8


@pytest.fixture
def host_device(causeway, program):
    flags = ["-fopenmp-targets=x86_64-pc-linux-gnu", f"-Wl,-rpath,{openmp.llvm_folder()}"]
    try:
        executable = openmp.build(program, "offload.c", *flags, compiler=openmp.clang())
    except subprocess.CalledProcessError:
        pytest.skip("clang cannot offload to the host here")
    output, report = openmp.record(causeway, executable)
    report.assert_whole()
    assert output.split()[1] == "1"
    return report


@pytest.fixture
def double(program):
    return program(ROOT / "tests" / "doubles" / "ompt_device.c", "-ldl", compiler=openmp.clang())


def operations(report):
    return {row["name"]: row for row in report["openmp"]["offload"]}


def test_counts_and_bytes_are_exact(host_device):
    counts = openmp.counts(host_device)
    assert counts["target @ scale"] == counts["target submit @ scale"] == ROUNDS
    for construct in ("enter data", "update", "exit data"):
        assert counts[f"target {construct} @ resident"] == 1
    rows = operations(host_device)
    assert {name: (row["count"], row["bytes"]) for name, row in rows.items()} == {
        "kernel @ scale": (ROUNDS, 0),
        "allocation @ scale": (ROUNDS, ROUNDS * BYTES),
        "copy to device @ scale": (ROUNDS, ROUNDS * BYTES),
        "copy from device @ scale": (ROUNDS, ROUNDS * BYTES),
        "deletion @ scale": (ROUNDS, ROUNDS * BYTES),
        "allocation @ resident": (1, BYTES),
        "copy to device @ resident": (1, BYTES),
        "copy from device @ resident": (1, 16 * 8),
        "deletion @ resident": (1, BYTES),
        "kernel @ later": (1, 0),
        "allocation @ later": (1, 4),
        "copy from device @ later": (1, 4),
        "deletion @ later": (1, 4),
    }
    assert rows["kernel @ scale"]["requested_teams"] == 2
    assert rows["kernel @ scale"]["granted_teams"] * ROUNDS == sum(
        count for name, count in counts.items() if name.startswith("initial task")
    )
    assert {row["threads"] for row in host_device["openmp"]["regions"]} != {8}, "helper threads"


def test_operations_have_a_track_and_a_link_to_their_call(causeway, host_device):
    calls = openmp.timeline(causeway, "target send @ scale")
    copies = openmp.timeline(causeway, "copy to device @ scale")
    assert [c["args"]["operation"] for c in calls] == [c["args"]["operation"] for c in copies]
    assert len({copy["args"]["operation"] for copy in copies}) == ROUNDS
    assert all(c["args"]["source"] and c["args"]["destination_device"] == 0 for c in copies)
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert tracks[copies[0]["tid"]].startswith("OpenMP device 0")
    assert [c["args"]["correlation"] for c in calls] == [c["args"]["correlation"] for c in copies]


def test_a_doubles_trace_is_put_on_the_hosts_clock(causeway, double):
    report = causeway.profile(double)
    report.assert_whole()
    kernel, copy = (operations(report)[f"{name} @ main"] for name in ("kernel", "copy to device"))
    assert [kernel[key] for key in ("count", "requested_teams", "granted_teams")] == [3, 64, 48]
    assert kernel["device_ns"] == pytest.approx(3 * 5 * MS, rel=0.01)
    assert (copy["bytes"], copy["device_ns"]) == (3 * 512, pytest.approx(3 * MS, rel=0.01))
    names = ("target submit @ main", "kernel @ main", "target @ main")
    for submit, run, target in zip(*(openmp.timeline(causeway, name) for name in names)):
        assert run["args"]["operation"] == submit["args"]["operation"]
        assert run["args"]["device"] == 12
        assert submit["ts"] + 1990 < run["ts"]
        assert run["ts"] + run["dur"] < target["ts"] + target["dur"] + 10


def test_a_doubles_unflushed_trace_is_reported(causeway, double):
    assert not causeway.profile(double, "abrupt")["complete"]


def test_a_gpus_back_end_gives_the_device_time(causeway):
    def span(name, category, tid, ts, dur, **args):
        pid = 0 if category == "kernel" else 1
        return dict(ph="X", name=name, cat=category, pid=pid, tid=tid, ts=ts, dur=dur, args=args)

    on_gpu = {"device": 0, "stream": 7, "grid": [2, 1, 1], "block": [128, 1, 1]}
    events = [
        span("target submit @ scale", "openmp", 1, 0, 50),
        span("cuLaunchKernel", "cuda_driver", 1, 10, 20, correlation=1),
        span("kernel @ scale", "openmp", 2, 1, 48),
        span("__omp_offloading_scale_l13", "kernel", 7, 60, 8000, correlation=1, **on_gpu),
        span("cuLaunchKernel", "cuda_driver", 1, 100, 20, correlation=2),
        span("unrelated", "kernel", 7, 9000, 500, correlation=2, **on_gpu),
    ]
    causeway.recording.write_text(json.dumps({"traceEvents": events}))
    (row,) = causeway.report()["openmp"]["offload"]
    assert (row["name"], row["host_ns"], row["device_ns"]) == ("kernel @ scale", 50_000, 8 * MS)
    assert row["from_back_end"] and row["granted_teams"] == 2

"""The OpenCL back end, on PoCL. Details are read through examples/kernel_trace."""

import ctypes
import json
import re
import subprocess
import sys
from pathlib import Path

import kernel_trace
import opencl
import pytest
from pythons import needs_tracer, with_package
from support import BUILD, ROOT, compile_program

pytestmark = opencl.needed
cases, launches, pocl = opencl.cases, opencl.launches, opencl.pocl
CL_INVALID_VALUE = -30
DEVICE_CATEGORIES = ("kernel", "copy", "memset")


@pytest.fixture
def traced(causeway, program, cases):
    def run(case, in_order=True, **options):
        trace = kernel_trace.record(causeway, kernel_trace.build(program), cases, case, **options)
        causeway.report().assert_whole()
        kernel_trace.validate(trace, in_order)
        return trace

    return run


def device_counts(report):
    return {s["name"]: s["count"] for s in report["spans"] if s["category"] in DEVICE_CATEGORIES}


def test_every_operation_and_call_is_counted(causeway, launches):
    report = causeway.profile(launches, 20_000)
    report.assert_whole()
    assert device_counts(report) == {
        "produce": 10_000,
        "consume": 10_000,
        "Memcpy HtoD": 200,
        "Memcpy DtoH": 200,
        "Memset": 200,
    }
    assert report.counts["clEnqueueNDRangeKernel"] == 20_000
    assert report.counts["clEnqueueBarrierWithWaitList"] == 400
    assert report.counts["clFinish"] == 200
    assert "clSetKernelArg" not in report.counts


def test_all_calls_can_be_recorded_or_none(causeway, launches):
    assert causeway.profile(launches, 200, flags=["--gpu-api", "all"]).counts["clSetKernelArg"] == 3
    report = causeway.profile(launches, 200, flags=["--no-trace", "opencl"])
    assert report.counts == {"setup": 1, "batch": 2}


def test_durations_are_those_that_the_program_reads_itself(causeway, launches):
    output = causeway.run(launches, 2000, "--profile").stdout
    spans = causeway.report().spans
    recorded_ns = spans["produce"]["total_ns"] + spans["consume"]["total_ns"]
    assert recorded_ns == pytest.approx(int(re.search(r"kernel_ns=(\d+)", output)[1]), rel=0.01)


def test_recorded_kernels_lie_between_their_launch_and_the_wait(causeway, launches):
    causeway.run(launches, 2000)
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]

    def spans(*names):
        chosen = (e for e in events if e["ph"] == "X" and e["name"] in names)
        return sorted((round(e["ts"] * 1000), round((e["ts"] + e["dur"]) * 1000)) for e in chosen)

    kernels, calls = spans("produce", "consume"), spans("clEnqueueNDRangeKernel")
    waits = spans("clFinish")
    assert (len(kernels), len(calls), len(waits)) == (2000, 2000, 20)
    for i, ((start, end), call) in enumerate(zip(kernels, calls)):
        assert call[0] <= start <= end <= waits[i // 100][1]
    assert all(earlier[1] <= later[0] for earlier, later in zip(kernels, kernels[1:]))


@pytest.mark.parametrize("ppm", [-2000, 2000])
def test_a_drifting_device_clock_keeps_causes_before_effects(traced, program, ppm):
    layer = program(ROOT / "tests" / "doubles" / "opencl_clock.c", "-shared", "-fPIC")
    trace = traced("slowly", variables={"OPENCL_LAYERS": str(layer), "DRIFT_PPM": str(ppm)})
    kernels = sorted(trace.buffered("dispatch"), key=lambda kernel: kernel["correlation"])
    assert len(kernels) == 200
    for first, second in zip(kernels[::2], kernels[1::2]):
        assert first["end_ns"] <= second["start_ns"]


def test_dispatches_have_their_shape(traced):
    trace = traced("shapes")
    names = trace.kernel_names
    assert sorted(names.values()) == ["[native kernel]", "work"]
    assert [
        (names[d["kernel"]], d["grid"], d["block"], d["shared_bytes"])
        for d in trace.buffered("dispatch")
    ] == [
        ("work", [2, 3, 4], [4, 2, 1], 256),
        ("work", [1, 1, 1], [0, 0, 0], 1024),
        ("work", [1, 1, 1], [1, 1, 1], 256),
        ("[native kernel]", [1, 1, 1], [1, 1, 1], 0),
    ]
    (agent,) = trace["agents"]
    assert agent["name"] and agent["compute_units"] and agent["memory_bytes"]


def test_transfers_have_their_direction_and_bytes(traced):
    trace = traced("transfers")
    calls = trace.calls
    up, down, within = "host_to_device", "device_to_host", "device_to_device"
    works = sorted(trace.buffered("copy", "memset"), key=lambda work: work["correlation"])
    assert [
        (calls[w["correlation"]]["operation"].removeprefix("clEnqueue"), w["operation"], w["bytes"])
        for w in works
    ] == [
        ("WriteBuffer", up, 100),
        ("ReadBuffer", down, 101),
        ("CopyBuffer", within, 102),
        ("FillBuffer", "memset", 103),
        ("WriteBufferRect", up, 64),
        ("ReadBufferRect", down, 64),
        ("CopyBufferRect", within, 64),
        ("WriteImage", up, 64),
        ("ReadImage", down, 64),
        ("CopyImage", within, 64),
        ("CopyImageToBuffer", within, 64),
        ("CopyBufferToImage", within, 64),
        ("FillImage", "memset", 64),
        ("MapBuffer", down, 104),
        ("UnmapMemObject", up, 104),
        ("MapImage", down, 64),
        ("UnmapMemObject", up, 0),
        ("SVMMemcpy", up, 105),
        ("SVMMemcpy", down, 106),
        ("SVMMemcpy", within, 107),
        ("SVMMemcpy", "host_to_host", 108),
        ("SVMMemFill", "memset", 109),
        ("SVMMap", down, 0),
        ("SVMUnmap", up, 110),
        ("MigrateMemObjects", up, 2048),
    ]
    waiters = [calls[wait["correlation"]]["operation"] for wait in trace.buffered("wait")]
    blocking = ["WriteBuffer", "ReadBuffer", "MapBuffer", "MapImage", "SVMMap"]
    assert waiters == [*(f"clEnqueue{name}" for name in blocking), "clFinish"]


def test_objects_end_with_their_last_reference(traced):
    trace = traced("lifetimes")
    assert [(a["operation"], a["bytes"], a["agent"]) for a in trace.buffered("allocation")] == [
        ("allocate", 4096, 1),
        ("allocate", 1000, 1),
        ("allocate", 2000, 1),
        ("free", 2000, 1),
        ("free", 1000, 1),
        ("allocate", 3000, 0),
        ("free", 3000, 0),
    ]
    assert [
        (each["operation"], trace.calls[each["correlation"]]["operation"])
        for each in trace.direct("code_object")
    ] == [("load", "clCreateProgramWithSource"), ("unload", "clReleaseKernel")]


def test_queues_wait_for_each_others_events(causeway, program, launches):
    trace = kernel_trace.record(causeway, kernel_trace.build(program), launches, 200)
    calls = trace.calls
    assert [
        (w["waiting_queue"], w["queue"], calls[w["up_to"]]["operation"])
        for w in trace.buffered("wait")
    ] == 2 * [
        (2, 1, "clEnqueueMarkerWithWaitList"),
        (1, 2, "clEnqueueReadBuffer"),
        (0, 1, "clFinish"),
    ]


def test_the_program_cannot_tell(causeway, cases):
    alone = subprocess.run([cases, "mirror"], capture_output=True, text=True, check=True).stdout
    assert "has_ended: 1" in alone and alone.count("&ns, NULL): -7") == 4
    assert causeway.run(cases, "mirror").stdout == alone
    report = causeway.report()
    report.assert_whole()
    assert device_counts(report) == {"work": 107}


def test_an_out_of_order_queue_with_a_user_event(traced):
    trace = traced("out_of_order", in_order=False)
    calls, fills = trace.calls, trace.buffered("memset")
    ends = {fill["correlation"]: fill["end_ns"] for fill in fills}
    (kernel,) = trace.buffered("dispatch")
    assert len(ends) == 99 and kernel["start_ns"] > max(ends.values())
    *waits, barrier, _ = trace.buffered("wait")
    assert all(ends.pop(w["up_to"]) <= calls[w["correlation"]]["end_ns"] for w in waits)
    assert not ends and barrier["waiting_queue"] == barrier["queue"]


def test_threads_keep_their_work_apart(traced):
    trace = traced("threads")
    assert trace.dispatch_counts == {"work": 2100}
    assert len({(d["thread"], d["queue"]) for d in trace.buffered("dispatch")}) == 5


@pytest.mark.parametrize(
    ("case", "count"),
    [
        ("polled", 100),
        ("quick_exit", 100),
        ("forks", 100),
        ("in_child", 100),
        ("paused", 100),
        ("late_handler", 200),
    ],
)
def test_no_kernel_is_lost_or_repeated(causeway, cases, case, count):
    report = causeway.profile(cases, case)
    report.assert_whole()
    assert device_counts(report) == {"work": count}


def test_work_in_flight_does_not_hold_up_the_exit_and_is_reported(causeway, cases):
    report = causeway.profile(cases, "in_flight")
    assert device_counts(report) == {"work": 100}
    assert not report["complete"] and report.mentions("without waiting for 3 OpenCL commands")


@needs_tracer
@pytest.mark.parametrize("case", ["polled", "in_flight"])
def test_a_script_that_finalizes_has_what_was_held_back(causeway, program, case):
    library = program("opencl_cases.c", "-shared", "-fPIC", "-pthread", "-lOpenCL")
    script = f"""import causeway, ctypes
causeway.initialize(output="test.cway", options=["-q"])
ctypes.CDLL("{library}").main(2, (ctypes.c_char_p * 2)(b"", b"{case}"))
causeway.finalize()"""
    command = [sys.executable, "-c", script]
    subprocess.run(command, cwd=causeway.folder, env=with_package(), check=True)
    report = causeway.report()
    assert device_counts(report) == {"work": 100}
    assert report["complete"] == (case == "polled") and not report.mentions("exit handlers")
    assert report.mentions("without waiting for 3") == (case == "in_flight")


def test_a_killed_program_keeps_all_but_its_last_second(causeway, cases):
    report = causeway.profile(cases, "killed", status=137)
    assert device_counts(report) == {"work": 100}
    assert report.mentions("GPU work is missing")


LOADER_USES = """
import _ctypes, ctypes, shutil, sys

def use(path):
    loader = ctypes.CDLL(path)
    assert loader.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint())) == 0
    return loader

loader = use("libOpenCL.so.1")
path = next(line.split()[-1] for line in open("/proc/self/maps") if "libOpenCL" in line)
_ctypes.dlclose(loader._handle)
use(shutil.copy(path, "./libOther.so") if sys.argv[1] == "other" else path)
"""


@pytest.mark.parametrize(("second", "count"), [("same", 2), ("other", 1)])
def test_a_loader_may_be_reopened_but_another_is_reported(causeway, second, count):
    report = causeway.profile(sys.executable, "-c", LOADER_USES, second, flags=["--gpu-api", "all"])
    assert report.counts["clGetPlatformIDs"] == count
    assert report.mentions("two OpenCL loaders") == (second == "other") != report["complete"]


@pytest.mark.parametrize("opens_it_late", [False, True])
def test_a_loader_that_takes_no_layers(causeway, launches, monkeypatch, opens_it_late):
    ctypes.CDLL("libOpenCL.so.1")
    maps = Path("/proc/self/maps").read_text().split()
    usual = Path(next(word for word in maps if "libOpenCL" in word)).read_bytes()
    (causeway.folder / "libOpenCL.so.1").write_bytes(usual.replace(b"L_LAYERS", b"L_UNUSED"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(causeway.folder))
    if opens_it_late:
        text = causeway("doctor", "--selftest").stdout
        assert "through the symbol table" in text and "1000 of 1000 kernels" in text
    else:
        report = causeway.profile(launches, 2000)
        report.assert_whole()
        assert report.counts["produce"] == report.counts["consume"] == 1000
        assert report.counts["clEnqueueNDRangeKernel"] == 2000


def test_a_loader_with_only_the_old_hash_table(causeway):
    """As the CUDA toolkit's is."""
    source, flags = ROOT / "tests/doubles/opencl_loader.c", ["-shared", "-Wl,--hash-style=sysv"]
    loader = compile_program(source, causeway.folder / "libOpenCL.so.1", "-fPIC", *flags)
    script = f"from ctypes import *; CDLL('{loader}').clGetPlatformIDs(0, None, byref(c_uint()))"
    report = causeway.profile(sys.executable, "-c", script, flags=["--gpu-api", "all"])
    assert report.counts["clGetPlatformIDs"] == 1


def test_newer_loaders_find_their_entry_points():
    layer = ctypes.CDLL(str(BUILD / "lib" / "libcauseway-opencl.so"))
    assert layer.clInitLayerWithProperties(0, None, None, None, None) == CL_INVALID_VALUE
    assert layer.clDeinitLayer() == 0


def test_memory_is_flat(causeway, launches):
    def peak_bytes(kernels):
        report = causeway.profile(launches, kernels, flags=["--sample", "off"])
        assert report.counts["consume"] == kernels // 2
        return max(c["max"] for c in report["counters"] if c["name"] == "Peak memory")

    peak_bytes(200)  # fills PoCL's cache
    assert peak_bytes(300_000) < peak_bytes(50_000) + 10_000_000


def test_doctor_finds_the_device(causeway):
    assert re.search(r"ok +OpenCL.*through a layer", causeway("doctor").stdout)

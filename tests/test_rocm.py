"""The AMD back end, against doubles of HIP and of both ABIs of rocprofiler-sdk."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from pythons import needs_tracer, with_package
from support import PROGRAMS, ROOT, compile_program

DOUBLES = ROOT / "tests" / "doubles"
MIB = 1 << 20
# As in causeway/gpu.h
OTHER, LAUNCH, COPY, MEMSET, SYNC, EVENT, ALLOCATE, FREE, LOAD = range(9)
HTOD, DTOH, DTOD, PEER = range(2, 6)
ALL = HOST = -1


@pytest.fixture(scope="session")
def installation(workshop):
    """Makes a folder like ROCm's lib, with that version of the SDK or none."""

    def build(source, output, *flags):
        return compile_program(DOUBLES / source, output, "-shared", "-fPIC", "-pthread", *flags)

    hip = build("hip.c", workshop / "libamdhip64.so")
    roctx = build("roctx64.c", workshop / "libroctx64.so.4", "-Wl,-soname,libroctx64.so.4")
    spy = build("device_spy.c", workshop / "spy.so", f"-I{ROOT / 'src'}")

    @functools.cache
    def install(version):
        folder = Path(tempfile.mkdtemp(dir=workshop)) / f"rocm-{version}" / "lib"
        folder.mkdir(parents=True)
        for library in (hip, roctx, spy):
            os.link(library, folder / library.name)
        os.link(hip, folder / "libhiprtc.so")
        if version:
            # The real one is in C++, which gives it a demangler.
            flags = [f"-DVERSION={version}", "-Wl,--no-as-needed", "-l:libstdc++.so.6"]
            build("rocprofiler_sdk.c", folder / "librocprofiler-sdk.so", *flags)
        return folder

    return install


class Machine:
    """Runs scenes, which are Python that follows programs/hip_prelude.py."""

    def __init__(self, causeway, libraries):
        self.causeway = causeway
        self.plugins = causeway.executable.parent.parent / "lib"
        self.variables = {
            "LD_LIBRARY_PATH": libraries,
            "LD_PRELOAD": libraries / "spy.so",
        }

    def run(self, scene, variables=(), prefix=(), **options):
        settings = {**self.variables, **dict(variables)}
        words = [f"{name}={value}" for name, value in settings.items()]
        hidden = [f"-u{name}" for name in os.environ if name.endswith("_VISIBLE_DEVICES")]
        script = (PROGRAMS / "hip_prelude.py").read_text() + textwrap.dedent(scene)
        (self.causeway.folder / "spy.log").write_text("")
        causeway = self.causeway.behind(*prefix, "env", *hidden, *words)
        self.output = causeway.run(sys.executable, "-Sc", script, **options).stdout
        return self.causeway.report()

    def heard(self, kind):
        lines = (self.causeway.folder / "spy.log").read_text().splitlines()
        return [entry for entry in map(json.loads, lines) if entry["is"] == kind]

    def rows(self, kind, *keys):
        """Those values of each operation or wait, after the name of its call."""
        names = {call["id"]: call["name"] for call in self.heard("call")}
        return [
            (names.get(row["id"]), *(names[row[k]] if k == "up_to" else row[k] for k in keys))
            for row in self.heard(kind)
        ]


@pytest.fixture(params=[400, 10000], ids=["0.4", "1.0"])
def rocm(request, causeway, installation):
    return Machine(causeway, installation(request.param))


def counters(report, key):
    return {row["name"]: row[key] for row in report["counters"] if "memory" in row["name"]}


def test_declarations_match_the_real_headers():
    headers = Path(os.environ.get("ROCM_PATH", "/opt/rocm")) / "include"
    if not (headers / "rocprofiler-sdk" / "callback_tracing.h").exists():
        pytest.skip("rocprofiler-sdk's headers are not installed (or set ROCM_PATH)")
    # Releases differ in where they say const, which is no part of the ABI.
    flags = ["-fsyntax-only", "-Dconst=", "-D__HIP_PLATFORM_AMD__", f"-I{ROOT / 'src'}"]
    command = ["cc", *flags, "-isystem", headers, PROGRAMS / "rocm_declarations.c"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_counts_are_exact_from_many_threads(rocm):
    del rocm.variables["LD_PRELOAD"]
    report = rocm.run("""
        import threading
        kernel = load("_Z5scalePfi")
        def work():
            stream = new_stream()
            launch(kernel, stream, 5000)
            call("hipStreamSynchronize", stream)
        threads = [threading.Thread(target=work) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        """)
    report.assert_whole()
    assert report.counts == {
        "hipModuleLoadData": 1,
        "hipLaunchKernel": 20000,
        "scale(float*, int)": 20000,
        "hipStreamSynchronize": 4,
    }
    assert report.spans["scale(float*, int)"]["total_ns"] == 20000 * 2000


def test_agents_code_and_shapes_are_described(rocm):
    report = rocm.run("""
        kernel = load()
        call("hipModuleLaunchKernel", kernel, 5, 4, 3, 32, 2, 1, 1024, 0)
        call("double_dispatch", kernel, 130, 0)
        call("hipModuleUnload", kernel)
        """)
    assert rocm.rows("operation", "shape") == [
        ("hipModuleLaunchKernel", [5, 4, 3, 32, 2, 1, 40, 1280, 16]),
        (None, [3, 1, 1, 64, 1, 1, 40, 256, 16]),
    ]
    assert report.counts["work"] == 2
    assert [code["is_loaded"] for code in rocm.heard("code") if code["id"] == 3] == [1, 0]
    assert {(row["uri"], row["bytes"]) for row in report["gpu"]["code_objects"]} == {
        ("memory://made-up", 8192)
    }
    expected = {
        "number": 0,
        "backend": "rocm",
        "name": "Made-up Instinct",
        "architecture": "gfx942",
        "pci_address": "fffe:c1:02.0",
        "compute_units": 304,
        "wave_size": 64,
        "clock_mhz": 2100,
        "shared_bytes": 65536,
        "memory_bytes": 192 << 30,
    }
    assert [{key: row[key] for key in expected} for row in report["gpu"]["devices"]] == [expected]


def test_work_belongs_to_the_hip_call_and_its_stream(rocm):
    scene = """
        kernel, first, second = load(), new_stream(), new_stream()
        launch(kernel)
        launch(kernel, 1)
        launch(kernel, first)
        call("hipLaunchKernelExC", (ctypes.c_uint64 * 6)(0, 0, 0, 0, second), kernel)
        call("hipMemcpyAsync", 8, HTOD, second)
        call("hipGraphLaunch", kernel, first)
        call("hipLaunchKernel_spt", kernel, 0)
        launch(kernel, 2)
        call("hipLaunchByPtr", kernel)
        """
    # With "all", a traced call of HSA lies between every launch and its dispatch.
    for calls in ("work", "all"):
        report = rocm.run(scene, flags=["--gpu-api", calls])
        report.assert_whole()
        assert report.counts.get("hsa_signal_store_screlease") == {"all": 10}.get(calls)
        assert rocm.rows("operation", "queue", "flags") == [
            ("hipLaunchKernel", 0, 0),
            ("hipLaunchKernel", 0, 0),
            ("hipLaunchKernel", 1, 0),
            ("hipLaunchKernelExC", 2, 0),
            ("hipMemcpyAsync", 2, 0),
            *[("hipGraphLaunch", 1, 1)] * 3,
            ("hipLaunchKernel_spt", 3, 0),
            ("hipLaunchKernel", 3, 0),
            ("hipLaunchByPtr", 4, 0),
        ]


def test_copies_and_memsets_have_their_direction_and_bytes(rocm):
    report = rocm.run("""
        call("hipMemcpy", MIB + 5, HTOD)
        call("hipMemcpyAsync", 300, DTOH, 0)
        call("hipMemcpy", 4096, DTOD)
        call("hipMemcpy", 77, ANY_DIRECTION)
        call("hipMemcpyPeer", 1, 0, 512)
        call("hipMemsetAsync", 1001, 0)
        call("hipMemsetD32", 10)
        """)
    assert rocm.rows("operation", "direction", "bytes") == [
        ("hipMemcpy", HTOD, MIB),
        ("hipMemcpy", HTOD, 5),
        ("hipMemcpyAsync", DTOH, 300),
        ("hipMemcpy", DTOD, 4096),
        ("hipMemcpy", 0, 77),
        ("hipMemcpyPeer", PEER, 512),
        ("hipMemsetAsync", 0, 1001),
        ("hipMemsetAsync", 0, 0),
        ("hipMemsetD32", 0, 40),
    ]
    assert rocm.rows("wait", "queue") == [("hipMemcpy", 0)] * 2
    assert (report.counts["Memset"], report.counts["Memcpy HtoD"]) == (3, 2)
    assert not [name for name in report.counts if name.startswith(("hsa", "__amd"))]


def test_waits_name_what_they_wait_for(rocm):
    rocm.run("""
        first, second, event = new_stream(), new_stream(), 0xe0
        call("hipEventSynchronize", event)
        call("hipEventRecord", event, first)
        call("hipStreamWaitEvent", second, event)
        call("hipEventSynchronize", event)
        call("hipEventDestroy", event)
        call("hipEventSynchronize", event)
        call("hipStreamSynchronize", 0)
        blocking = new_stream(0)
        call("hipStreamSynchronize", 0)
        call("hipStreamDestroy", blocking)
        call("hipSetDevice", 2)
        call("hipSetDevice", 9)
        call("hipStreamSynchronize", 0)
        call("hipStreamSynchronize", second)
        call("hipDeviceSynchronize")
        call("hipFree", make("hipMalloc", 1))
        call("hipFree", 0)
        """)
    sync = "hipStreamSynchronize"
    assert rocm.rows("wait", "waiter", "gpu", "queue", "up_to") == [
        ("hipStreamWaitEvent", 2, 0, 1, "hipEventRecord"),
        ("hipEventSynchronize", HOST, 0, 1, "hipEventRecord"),
        (sync, HOST, 0, 0, sync),
        (sync, HOST, 0, ALL, sync),
        (sync, HOST, 2, 0, sync),
        (sync, HOST, 0, 2, sync),
        ("hipDeviceSynchronize", HOST, 2, ALL, "hipDeviceSynchronize"),
        ("hipFree", HOST, 2, ALL, "hipFree"),
    ]


def test_a_wait_covers_all_queues_while_work_without_a_stream_runs(rocm):
    report = rocm.run("""
        stream = new_stream()
        call("double_dispatch", load(), 64, stream)
        call("double_drain")
        call("hipStreamSynchronize", stream)
        call("double_dispatch", load("untimed"), 64, stream)
        call("hipStreamSynchronize", stream)
        """)
    assert [wait["queue"] for wait in rocm.heard("wait")] == [1, ALL]
    assert (report["complete"], report["dropped_events"]) == (False, 1)
    assert report.mentions("no word from ROCm on 1 of its kernels")


def test_hsa_calls_have_roles_outside_hip(rocm):
    report = rocm.run("""
        call("hsa_amd_memory_async_copy", GPU_AGENT + 1, CPU_AGENT, 64)
        call("hsa_signal_wait_scacquire", 1)
        """)
    assert report.counts == {
        "hsa_amd_memory_async_copy": 1,
        "Memcpy HtoD": 1,
        "hsa_signal_wait_scacquire": 1,
    }
    assert rocm.rows("operation", "gpu") == [("hsa_amd_memory_async_copy", 1)]
    assert rocm.rows("wait", "gpu", "queue") == [("hsa_signal_wait_scacquire", ALL, ALL)]


def test_allocations_add_up_for_each_gpu(rocm):
    report = rocm.run("""
        first = make("hipMalloc", 1000)
        make("hipMalloc", 1 << 50)
        make("hipMallocPitch", 300, 10)
        make("hipHostMalloc", 64)
        call("hipFree", first)
        stream = new_stream()
        call("hipSetDevice", 1)
        make("hipMalloc", 7)
        call("hipFreeAsync", make("hipMallocAsync", 20000, stream), stream)
        """)
    names = ["GPU 0 allocated memory", "GPU 1 allocated memory", "Pinned host memory"]
    assert [counters(report, "max")[name] for name in names] == [25120, 7, 64]
    assert [counters(report, "last")[name] for name in names] == [5120, 7, 64]


def test_calls_carry_roles_arguments_and_results(rocm):
    scene = """
        make("hipMalloc", 1 << 50)
        call("hipGetErrorString", 2)
        call("hipSetDevice", 9)
        call("hipMemcpy", 12, HTOD)
        call("hipEventRecord", 0xe0, 0)
        """
    rocm.run(scene, flags=["--gpu-api", "all"])
    calls = {call["name"]: call for call in rocm.heard("call")}
    assert {name: (call["role"], call["result"]) for name, call in calls.items()} == {
        "__hipRegisterFatBinary": (OTHER, 0),
        "hipMalloc": (ALLOCATE, 2),
        "hipGetErrorString": (OTHER, 0),
        "hipSetDevice": (OTHER, 101),
        "hipMemcpy": (COPY, 0),
        "hsa_amd_memory_async_copy": (OTHER, 0),
        "hsa_signal_wait_scacquire": (OTHER, 0),
        "hipEventRecord": (EVENT, 0),
    }
    assert calls["hsa_signal_wait_scacquire"]["returned"] == 7
    assert calls["hipMemcpy"]["arguments"] == {
        "dst": ["void*", "0x1", 1],
        "src": ["void*", "0x2", 2],
        "sizeBytes": ["unsigned long", "12", 12],
        "kind": ["int", "1", 1],
    }


@pytest.mark.parametrize(
    ("variables", "gpus"),
    [
        ({"HIP_VISIBLE_DEVICES": "2,0"}, "20"),
        ({"ROCR_VISIBLE_DEVICES": "1,2", "CUDA_VISIBLE_DEVICES": "1,0"}, "21"),
    ],
)
def test_gpus_have_the_numbers_that_the_program_gives_them(rocm, variables, gpus):
    # Python programs often set these after loading HIP.
    report = rocm.run(f"""
        import os
        os.environ.update({variables}, HIP_DOUBLE_GPUS="{gpus}")
        call("hipSetDevice", 1)
        launch(load())
        call("hipDeviceSynchronize")
        """)
    addresses = {row["number"]: row["pci_address"] for row in report["gpu"]["devices"]}
    assert addresses == {n: f"fffe:c{int(gpu) + 1}:02.0" for n, gpu in enumerate(gpus)}
    assert [row["gpu"] for row in rocm.heard("operation") + rocm.heard("wait")] == [1, 1]


def test_a_gpu_chosen_by_uuid_is_learnt_from_its_first_kernel(rocm):
    scene = """
        make("hipMalloc", 5)
        call("hipStreamSynchronize", 0)
        launch(load())
        call("hipStreamSynchronize", 0)
        """
    report = rocm.run(scene, {"ROCR_VISIBLE_DEVICES": "GPU-1f2e", "HIP_DOUBLE_GPUS": "2"})
    report.assert_whole()
    assert [(wait["gpu"], wait["queue"]) for wait in rocm.heard("wait")] == [(ALL, ALL), (2, 0)]
    assert report.mentions("chosen by UUID")


@pytest.mark.parametrize("suspended_s", [0, 86400])
def test_times_are_on_the_monotonic_clock(rocm, suspended_s):
    prefix = ["unshare", "-rTf", f"--boottime={suspended_s}"] if suspended_s else []
    if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
        pytest.skip("time namespaces are not allowed here")
    rocm.run("launch(load(), times=20)", prefix=prefix)
    starts, ends = ({row["id"]: row["ns"] for row in rocm.heard(k)} for k in ("enter", "call"))
    operations = rocm.heard("operation")
    assert len(operations) == 20
    assert all(starts[op["id"]] < op["start"] < op["end"] < ends[op["id"]] for op in operations)


@pytest.mark.parametrize("legacy", [False, True], ids=["sdk", "legacy"])
def test_roctx_ranges_become_regions(rocm, legacy):
    report = rocm.run(f"""
        import threading
        if {legacy}:
            roctx = ctypes.CDLL("libroctx64.so.4")
            load()
            library = roctx
        call("roctxRangePop")
        first, second = call("roctxRangeStartA", b"first"), call("roctxRangeStartA", b"second")
        for _ in range(3):
            call("roctxRangePushA", b"step")
            call("roctxMarkA", b"here")
            call("roctxRangePop")
        call("roctxRangeStop", first)
        call("roctxRangeStop", first)
        thread = threading.Thread(target=call, args=("roctxRangeStop", second))
        thread.start()
        thread.join()
        """)
    regions = {row["name"]: row["count"] for row in report["spans"] if row["category"] == "region"}
    assert regions == {"first": 1, "second": 1, "step": 3}
    assert not report.mentions("region")
    assert rocm.causeway.export("chrome").read_text().count('"here"') == 3


def test_roctx_pauses_and_names_threads(rocm):
    report = rocm.run("""
        import threading
        kernel = load()
        def in_thread(times):
            def work():
                call("roctxNameOsThread", b"feeder")
                launch(kernel, times=times)
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
        call("roctxNameOsThread", b"first")
        print(open("/proc/self/comm").read())
        call("roctxProfilerPause", 0)
        launch(kernel, times=1)
        in_thread(2)
        call("roctxProfilerResume", 0)
        call("roctxProfilerPause", threading.get_native_id())
        launch(kernel, times=4)
        in_thread(8)
        call("roctxProfilerResume", threading.get_native_id())
        call("roctxProfilerPause", 1 << 30)
        launch(kernel, times=16)
        """)
    assert (report.counts["work"], report.counts["hipLaunchKernel"]) == (24, 24)
    assert report.mentions("paused the recording with roctxProfilerPause()")
    assert report.mentions("for another, which was ignored")
    assert "feeder" in rocm.causeway.export("chrome").read_text()
    assert rocm.output.startswith("python")


def test_quick_exit_loses_nothing_though_the_sdk_never_finalises(rocm):
    report = rocm.run("launch(load(), times=500); libc.quick_exit(3)", status=3)
    report.assert_whole()
    assert report.counts["work"] == 500


@needs_tracer
def test_a_script_that_finalizes_has_its_work_that_was_still_running(causeway, installation):
    script = "import causeway\ncauseway.initialize(output='test.cway')\n"
    script += (PROGRAMS / "hip_prelude.py").read_text()
    script += "work = load(); launch(work, times=500); causeway.finalize(); launch(work, times=9)"
    variables = with_package(LD_LIBRARY_PATH=str(installation(10000)), CAUSEWAY_QUIET="1")
    subprocess.run([sys.executable, "-c", script], cwd=causeway.folder, env=variables, check=True)
    report = causeway.report()
    report.assert_whole()
    assert report.counts["work"] == 500


def test_a_kill_spares_what_has_completed(rocm):
    scene = "launch(load(), times=500); call('double_drain'); libc.kill(libc.getpid(), 9)"
    report = rocm.run(scene, status=137)
    assert report.counts["work"] == 500
    assert not report["complete"] and report.mentions("without running its exit handlers")


def test_children_forked_before_and_after_first_use(rocm):
    report = rocm.run("""
        import os
        def in_child(work):
            if not os.fork():
                work()
                libc.exit(0)
            assert os.wait()[1] == 0
        in_child(lambda: launch(load("early"), times=100))
        launch(load(), times=200)
        in_child(lambda: (call("roctxRangePushA", b"loader"), call("roctxRangePop")))
        launch(load(), times=200)
        """)
    report.assert_whole()
    assert [report.counts[name] for name in ("early", "work", "loader")] == [100, 400, 1]


def test_a_refused_service_costs_only_itself(rocm):
    report = rocm.run("launch(load())", {"SDK_DOUBLE_REFUSES": 10})
    assert report.counts["[kernel]"] == 1
    assert not report["complete"] and report.mentions("would not trace the names of kernels")


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "rocprofiler-sdk did not load"), (20100, "rocprofiler-sdk 2.1")]
)
def test_the_program_runs_on_without_a_usable_sdk(causeway, installation, version, cause):
    machine = Machine(causeway, installation(version))
    report = machine.run("launch(load()); print('done')")
    assert machine.output == "done\n"
    assert not report["complete"] and report.mentions(cause)


CHECK = """
    plugin = ctypes.CDLL("{}/libcauseway-rocm.so")
    plugin.cw_backend_exercise.restype = ctypes.c_char_p
    text = ctypes.create_string_buffer(300)
    print(plugin.cw_backend_check(text, 300), text.value.decode())
    print(plugin.cw_backend_exercise(25))
    """
CAVEAT = "This back end has not run on AMD hardware"


def test_doctor_finds_the_sdk_and_its_kernels_are_counted(rocm, request):
    report = rocm.run(CHECK.format(rocm.plugins))
    version = request.node.callspec.id
    assert rocm.output == f"0 3 GPUs, rocprofiler-sdk {version}.0. {CAVEAT}\nNone\n"
    assert report.counts["causeway_selftest"] == 25


@pytest.mark.parametrize(
    ("version", "gpus", "start"),
    [(None, "0", "1 GPU work cannot be traced without"), (10000, "", "2 HIP finds no AMD GPU")],
)
def test_doctor_says_what_is_lacking(causeway, installation, version, gpus, start):
    machine = Machine(causeway, installation(version))
    machine.run(CHECK.format(machine.plugins), {"HIP_DOUBLE_GPUS": gpus})
    line = machine.output.splitlines()[0]
    assert line.startswith(start) and line.endswith(CAVEAT)

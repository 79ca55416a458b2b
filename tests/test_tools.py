"""The tool SDK: on OpenCL, and on a double of a back end for what OpenCL lacks."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import kernel_trace
import opencl
import pytest
from support import ROOT, compile_program

cases, launches, pocl = opencl.cases, opencl.launches, opencl.pocl
LIBRARY = ("-shared", "-fPIC", "-pthread")


@pytest.fixture
def example(program):
    return kernel_trace.build(program)


@pytest.fixture
def backend(program, executable):
    folder = executable.parent.parent / "lib"
    flags = (f"-I{ROOT / 'src'}", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lcauseway-device")
    return program(ROOT / "tests" / "doubles" / "backend.c", *flags)


def findings(output):
    """A dictionary for each probe that was finalised."""
    assert "FAILED" not in output
    lines = re.findall(r"^probe: (.*)", output, re.MULTILINE)
    return [{key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", line)} for line in lines]


@pytest.fixture
def probe(causeway, program):
    def run(name, *command, build=(), **options):
        flags = ["--tool", program("probe_tool.c", *LIBRARY, *build)]
        env = os.environ | {"PROBE": name}
        found = findings(causeway.run(*command, flags=flags, env=env, **options).stdout)
        assert len(found) <= 1
        return found[0] if found else None

    return run


@opencl.needed
class TestExample:
    def test_it_builds_and_runs_as_its_makefile_says(self, causeway, launches):
        folder = shutil.copytree(kernel_trace.SOURCES, causeway.folder / "example")
        subprocess.run(["make", "-B", "-C", folder, f"CAUSEWAY={ROOT}"], check=True)
        causeway.run(launches, 2000, flags=["--tool", "example/kernel_trace.so"])
        report = causeway.report()
        report.assert_whole()
        path = causeway.folder / f"kernel-trace-{report['processes'][0]['pid']}.json"
        trace = kernel_trace.Trace(json.loads(path.read_text()))
        kernel_trace.validate(trace)
        assert trace.dispatch_counts == {"produce": 1000, "consume": 1000}
        assert report.counts["produce"] == 1000 and "clSetKernelArg" not in report.counts
        assert Counter(each["operation"] for each in trace.buffered("copy", "memset")) == {
            "host_to_device": 20,
            "device_to_host": 20,
            "memset": 20,
        }
        assert len(trace["names"]["operations"]["call"]) > 120

    def test_calls_have_arguments_and_results(self, causeway, example, cases):
        trace = kernel_trace.record(causeway, example, cases, "mirror", calls="clCreateBuffer")
        made, made_exit, refused, refused_exit = trace.direct("call")
        assert list(made["arguments"]) == ["context", "flags", "size", "host_ptr", "errcode_ret"]
        assert (made["arguments"]["size"], made["arguments"]["errcode_ret"]) == ("4096", "0x0")
        assert made_exit["result"] == 0
        assert made_exit["returned"] == trace.direct("allocation")[0]["address"]
        assert refused["arguments"]["size"] == "0"
        assert (refused_exit["result"], refused_exit["returned"]) == (-61, 0)

    def test_contexts_are_chosen_by_name(self, causeway, example, launches):
        trace = kernel_trace.record(
            causeway, example, launches, 200, contexts="api_buffered; Memory_Copy,"
        )
        assert {each["kind"] for each in trace["callback_records"]} == {"copy", "memset"}
        assert {each["kind"] for each in trace["buffer_records"]} == {"call", "copy", "memset"}

    def test_a_mistake_lists_the_contexts(self, causeway, example, launches):
        env = kernel_trace.environment(contexts="wait,kernels")
        result = causeway.run(launches, 200, flags=["-q", "--tool", example], env=env)
        assert re.search("'kernels'.*API_CALLBACK API_BUFFERED.*KERNEL_DISPATCH", result.stderr)
        report = causeway.report()
        assert report.mentions("tool kernel_trace: it failed to initialise")
        assert report.mentions("unknown word") and report.counts["produce"] == 100

    @pytest.mark.parametrize(
        ("output", "stream"), [("stdout", "stdout"), ("stderr", "stderr"), ("no/such", "stderr")]
    )
    def test_it_writes_to_a_stream_even_at_quick_exit(
        self, causeway, example, cases, output, stream
    ):
        env = kernel_trace.environment(output=output)
        result = causeway.run(cases, "quick_exit", flags=["-q", "--tool", example], env=env)
        text = getattr(result, stream)
        trace = kernel_trace.Trace(json.loads(text[text.index("{") :]))
        kernel_trace.validate(trace)
        assert trace.dispatch_counts == {"work": 100}

    def test_it_can_end_itself_from_a_callback(self, causeway, example, launches):
        trace = kernel_trace.record(causeway, example, launches, 2000, limit=250)
        assert len(trace.direct("dispatch")) == len(trace.buffered("dispatch")) == 250
        assert trace.events.count("finalize") == 1
        assert causeway.report().counts["produce"] == 1000

    def test_a_forked_child_does_not_end_the_tool_again(self, causeway, example, cases):
        env = kernel_trace.environment(output="stdout")
        output = causeway.run(cases, "forks", flags=["--tool", example], env=env).stdout
        assert kernel_trace.Trace(json.loads(output)).dispatch_counts == {"work": 100}
        causeway.run(cases, "in_child", flags=["--tool", example], env=env)
        assert causeway.report().mentions("which was forked after they had been loaded")


@opencl.needed
class TestDelivery:
    def test_the_short_example_in_the_docs(self, causeway, launches):
        source = causeway.folder / "short.c"
        source.write_text(
            re.search("```c\n(.*?)```", (ROOT / "docs/tools.md").read_text(), re.S)[1]
        )
        tool = compile_program(source, causeway.folder / "short.so", *LIBRARY, "-Wall", "-Werror")
        output = causeway.run(launches, 200, flags=["--tool", tool]).stdout
        assert len(re.findall(r"^produce took \d+ ns$", output, re.MULTILINE)) == 100

    def test_filters_by_operation_and_role(self, probe, launches):
        found = probe("filter", launches, 1000)
        assert (found["direct"], found["buffered"]) == (10, 30)

    def test_work_belongs_to_the_contexts_that_were_active_at_its_call(self, probe, launches):
        found = probe("window", launches, 1000)
        assert found["direct"] == found["buffered"] == 300

    def test_a_flush_delivers_all_that_has_ended(self, probe, launches):
        assert probe("flush", launches, 1000)["batches"] == 10

    def test_a_watermark_starts_delivery_early(self, probe, launches):
        found = probe("watermark", launches, 1000)
        assert found["buffered"] == 1000 and found["batches"] > 1

    @pytest.mark.parametrize("name", ["lossless", "stalled"])
    def test_a_lossless_buffer_drops_nothing(self, probe, launches, name):
        found = probe(name, launches, 2000)
        assert (found["buffered"], found["dropped"]) == (2000, 0)
        assert 10 < found["largest"] < 30

    def test_a_discarding_buffer_counts_its_drops(self, probe, launches):
        found = probe("discard", launches, 2000)
        assert found["buffered"] + found["dropped"] == 2000
        assert found["dropped"] == found["told"] > 900

    def test_a_tool_may_end_from_any_thread(self, probe, launches):
        found = probe("end_on_thread", launches, 1000)
        assert found["direct"] == found["buffered"] == 300
        found = probe("end_in_batch", launches, 1000)
        assert found["direct"] == found["buffered"] < 100

    def test_a_tools_own_calls_go_unseen(self, causeway, probe, launches):
        found = probe("own_calls", launches, 1000, build=("-DWITH_OPENCL", "-lOpenCL"))
        assert (found["direct"], found["buffered"], found["tagged"]) == (1000, 1000, 10)
        assert causeway.report().counts["clFinish"] == 10

    def test_a_tool_leaves_the_program_as_it_is(self, causeway, program, cases):
        alone = subprocess.run([cases, "mirror"], capture_output=True, text=True, check=True)
        tool = program("probe_tool.c", *LIBRARY, '-DPROBE="lossless"')
        lines = causeway.run(cases, "mirror", flags=["--tool", tool]).stdout.splitlines()
        assert [line for line in lines if "probe:" not in line] == alone.stdout.splitlines()

    def test_a_program_with_a_sanitizer_has_its_tools(self, probe, program, monkeypatch):
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
        sanitized = program("opencl_cases.c", "-fsanitize=address", "-lOpenCL")
        assert probe("lossless", sanitized, "plain")["buffered"] == 100

    def test_an_exit_inside_a_callback_does_not_hang(self, causeway, probe, launches):
        assert probe("exit_in_callback", launches, 200, status=7) is None
        assert causeway.report().mentions("inside a tool's callback")


def test_mistakes_get_their_statuses_and_structs_may_grow(probe, backend):
    assert probe("misuse", backend, "graphs")["direct"] == 1000


def test_markers_may_come_before_any_agent(causeway, example, backend):
    trace = kernel_trace.record(causeway, example, backend, "markers")
    markers = trace.buffered("marker")
    assert markers == trace.direct("marker")
    assert [(marker["operation"], marker["text"]) for marker in markers] == [
        ("push", 'a "b"\\\né\xff'),
        ("mark", "x" * 99_999),
        ("start", "range"),
        ("stop", ""),
        ("pop", ""),
    ]
    assert markers[2]["range"] == markers[3]["range"] != 0
    assert [agent["name"] for agent in trace["agents"]] == ["toy"]


def test_every_node_of_a_graph_has_the_external_id_of_its_launch(causeway, example, backend):
    trace = kernel_trace.record(causeway, example, backend, "graphs")
    kernel_trace.validate(trace)
    assert Counter(d["external_id"] for d in trace.buffered("dispatch")) == dict.fromkeys(
        range(1, 11), 100
    )
    inner = [call for call in trace.buffered("call") if call["operation"] == "ringBell"]
    assert [call["parent_correlation"] for call in inner] == list(range(1, 20, 2))


def test_origins_survive_calls_out_of_order(probe, backend):
    found = probe("tags", backend, "shuffled")
    assert (found["direct"], found["tagged"]) == (5000, 5000 // 7)


def test_origins_are_forgotten_only_past_their_limit(causeway, probe, backend):
    assert probe("tags", backend, "backlog")["direct"] == 2
    assert not causeway.report().mentions("external id")
    found = probe("tags", backend, "tagged_backlog")
    assert (found["direct"], found["tagged"]) == (1, 1)
    assert causeway.report().mentions("without its thread and external id")


def test_broken_tools_harm_neither_the_program_nor_the_others(causeway, program, backend):
    def variant(name):
        return program("probe_tool.c", *LIBRARY, f'-DPROBE="{name}"')

    text = causeway.folder / "text.so"
    text.write_text("This is no library, though it is long enough to have the header of one.\n")
    source = causeway.folder / "empty.c"
    source.write_text("int nothing;\n")
    empty = compile_program(source, causeway.folder / "empty.so", *LIBRARY)
    names = ("declines", "lossless", "too_new", "no_size", "fails", "watermark", "lossless")
    flags = [word for tool in (text, empty, *map(variant, names)) for word in ("--tool", tool)]
    found = findings(causeway.run(backend, "graphs", flags=flags).stdout)
    assert [(each["priority"], each["buffered"]) for each in found] == [(0, 1000), (2, 1000)]
    report = causeway.report()
    report.assert_whole()
    assert report.counts["node"] == 1000
    for reason in (
        "text.so: invalid ELF header",
        "empty.so: it does not export cw_tool_configure()",
        "it declined to run",
        "it needs a later release",
        "it did not set the size",
        "tool probe: it failed to initialise",
        "it was given twice",
    ):
        assert report.mentions(reason), report["problems"]


@pytest.mark.parametrize(("compiler", "standard"), [("cc", "c99"), ("c++", "c++11")])
def test_the_header_is_strict_c_and_cpp(compiler, standard):
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    header = ROOT / "include" / "causeway" / "tool.h"
    subprocess.run([compiler, *flags, "-x", standard[:-2], header], check=True)

"""Kineto's traces, and Chrome's format in general."""

import json

import pytest
from traces import chrome, event, kernel, rows, timeline, totals, write


def report(causeway, text):
    causeway.recording = write(causeway, "trace.json", text)
    return causeway.report()


def exported(causeway):
    return json.loads(causeway.export("chrome").read_text())["traceEvents"]


def test_self_times_follow_from_nesting_in_any_order(causeway):
    events = [
        event("cuda_runtime", "cudaLaunchKernel", 300, 100, correlation=1),
        event("cpu_op", "aten::mm", 300, 100),
        event("cpu_op", "aten::linear", 200, 500),
        event("cpu_op", "elsewhere", 250, 100, tid=8),
        event("cpu_op", "aten::add", 700, 100),
        event("python_function", "forward", 200, 800),
        event("gpu_user_annotation", "forward", 0, 5000, pid=0),
        event("Trace", "PyTorch Profiler (0)", 0, 9000, pid="Spans", tid="PyTorch Profiler"),
        kernel("_Z5scalePfi", 900, 50, correlation=1),
    ]
    result = report(causeway, chrome(events))
    assert {name: (s["category"], s["self_ns"]) for name, s in result.spans.items()} == {
        "forward": ("python", 200),
        "aten::linear": ("region", 400),
        "aten::mm": ("region", 0),
        "aten::add": ("region", 100),
        "elsewhere": ("region", 100),
        "cudaLaunchKernel": ("gpu-api", 100),
        "scale(float*, int)": ("kernel", 50),
    }
    assert [(process["pid"], process["threads"]) for process in result["processes"]] == [(7, 2)]


def test_ranks_share_one_clock_and_keep_their_gpus_apart(causeway):
    for name, rank, base_ns, start_ns in (("a", 1, 0, 500), ("b", 0, 1, 0), ("c", 0, 50, 0)):
        more = {"distributedInfo": {"rank": rank}, "baseTimeNanoseconds": 17 * 10**17 + base_ns}
        events = [kernel("k", start_ns, 100), event("cuda_runtime", "cudaFree", start_ns, 1)]
        write(causeway, f"ranks/{name}.json", chrome(events, **more))
    result = timeline(causeway, "ranks")
    assert totals(result) == (3, 249, 599)
    assert rows(result) == {"GPU0/rank0": {"k": (2, 149)}, "GPU0/rank1": {"k": (1, 100)}}
    assert totals(timeline(causeway, "ranks", "--rank", 1)) == (1, 100, 100)


def test_several_gpus_and_kinds_of_operation(causeway):
    events = [
        kernel("k", 0, 100),
        kernel("k", 50, 100, device=3),
        kernel("Memset (Device)", 90, 20, stream=9, category="gpu_memset"),
        kernel("Memcpy HtoD", 100, 100, device=3, category="gpu_memcpy", bytes=2500),
        kernel("Stream Sync", 0, 900, category="cuda_sync"),
    ]
    result = timeline(causeway, write(causeway, "trace", chrome(events)))
    assert totals(result) == (4, 110 + 150, 200)
    assert [(each["name"], each["busy_ns"]) for each in result["resources"]] == [
        ("GPU0", 110),
        ("GPU3", 100),
        ("DATA", 100),
    ]
    assert result["resources"][2]["rows"][0]["gb_per_s"] == 25


def test_arguments_become_annotations(causeway):
    kept = {"Collective name": "allreduce", "In msg nelems": 2**60, "occupancy": 0.5}
    more = {"Input Dims": [[2, 3], [], {"a": "b"}], "External id": 9}
    report(causeway, chrome([kernel("ncclKernel", 0, 5, **kept, **more)]))
    (args,) = (each["args"] for each in exported(causeway) if each["ph"] == "X")
    assert kept.items() <= args.items() and "External id" not in args
    assert json.loads(args["Input Dims"]) == more["Input Dims"]


def test_every_phase_of_the_general_format(causeway):
    def at(phase, us, name="", **more):
        return {"ph": phase, "ts": us, "name": name, "pid": "browser", "tid": "main", **more}

    events = [
        at("B", -5, "outer"),
        at("B", "1e0", "inner"),
        at("b", 2, "load", id="0x1", cat="net"),
        at("b", 3, "load", id="0x2", cat="net"),
        at("E", 3.0004),
        at("e", 4, "load", id="0x1", cat="net", tid="other"),
        at("e", 9, "load", id="0x2", cat="net"),
        at("E", 10),
        at("i", 11, "click"),
        at("C", 12, "heap", args={"used": 5, "free": 1.5}),
        at("B", 13, "endless"),
        at("s", 14, "arrow", id=1),
        at("O", 15, "object", id=1),
    ]
    result = report(causeway, json.dumps(events))
    assert {n: (s["count"], s["total_ns"], s["self_ns"]) for n, s in result.spans.items()} == {
        "outer": (1, 15000, 13000),
        "inner": (1, 2000, 2000),
        "load": (2, 8000, 8000),
        "endless": (1, 2000, 2000),
    }
    assert {each["name"] for each in result["counters"]} == {"heap used", "heap free"}
    assert [process["command"] for process in result["processes"]] == ["browser"]
    assert result.mentions("1 span has no end") and result.mentions("are not read")
    assert [each["name"] for each in exported(causeway) if each["ph"] == "i"] == ["click"]


def test_names_survive_escapes_and_the_edges_of_the_window(causeway):
    names = [f'{n} "é\\\t😀/' * (n % 50 + 1) for n in range(1500)]
    text = chrome([event("cpu_op", name, n, 1) for n, name in enumerate(names)])
    assert report(causeway, text).counts == dict.fromkeys(names, 1)


def test_what_tracers_write_besides_json_is_taken(causeway):
    text = r'{"traceName": "C:\dir", "traceEvents": [{"ph": "X", "name": "k", "ts": 1, "dur": 2,'
    assert report(causeway, text + '"args": {"a": inf, "b": -nan,},},]}').counts == {"k": 1}


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('{"ph": "X", "ts": "soon"}]}', 'ts is "soon"'),
        ('{"ph": "X", "ts": 1e17}]}', "too large"),
        ('{"ph": "X", "ts": 5e15}]}', "too large"),
        ('{"ph": "X" "ts": 1}]}', "expected a comma"),
        ('{"ph": X}]}', "expected a value"),
        ('{"ph": "X,\n"ts": 1}]}', "not closed"),
        ("5]}", "must be an object"),
        ('{"args": ' + "[" * 300, "nested more than 200"),
        ("]}{", "more after the end"),
    ],
    ids=range(9),
)
def test_faults_are_placed(causeway, rest, cause):
    message = causeway.refuses("report", write(causeway, "bad", '{"traceEvents": [\n\n' + rest))
    assert "bad:3: " in message and cause in message


@pytest.mark.parametrize(
    "bad", ['"X", "ts": 1', '"X", "dur": 1', '"X", "ts": 1, "dur": -1', '"E", "ts": 1']
)
def test_an_event_that_makes_no_span_is_counted(causeway, bad):
    result = report(causeway, '{"traceEvents": [\n' + ",\n".join([f'{{"ph": {bad}}}'] * 12) + "]}")
    assert (result["spans"], result["dropped_events"], result["complete"]) == ([], 12, False)
    assert result.mentions("trace.json:2: ") and result.mentions("12 records in all")

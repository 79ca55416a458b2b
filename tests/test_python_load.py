"""causeway.load(): the same figures as the command gives, and every event behind them."""

import subprocess
from collections import Counter

import pytest
from pythons import (
    SYSTEM,
    evaluate,
    every_python,
    needs_tracer,
    python_with,
    with_package,
    write_script,
)
from support import ROOT

pytestmark = needs_tracer

V1 = ROOT / "tests" / "recordings" / "v1.cway"
TRACES = ROOT.parent / "shared" / "traces"

KERNELS = """{"traceEvents": [
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#7","pid":5,"tid":5,"ts":100,"dur":100},
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#8","pid":5,"tid":5,"ts":200,"dur":100},
{"ph":"X","cat":"user_annotation","name":"enumerate(DataLoader)#next",
 "pid":5,"tid":5,"ts":100,"dur":10},
{"ph":"X","cat":"cpu_op","name":"autograd::engine::evaluate_function: A",
 "pid":5,"tid":6,"ts":130,"dur":20},
{"ph":"X","cat":"user_annotation","name":"Optimizer.step#Outer.step","pid":5,"tid":5,"ts":160,"dur":30},
{"ph":"X","cat":"user_annotation","name":"Optimizer.step#SGD.step","pid":5,"tid":5,"ts":165,"dur":20},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":5,"tid":5,"ts":170,"dur":5,
 "args":{"correlation":9}},
{"ph":"X","cat":"kernel","name":"a \\"b\\"\\n","pid":1,"tid":7,"ts":210,"dur":40,
 "args":{"correlation":9,"device":1,"stream":7,"grid":[4,2,1],"block":[32,1,1]}}
]}"""


@every_python
def test_events_add_up_to_the_report(causeway, python):
    everything = "[trace.report, list(trace.spans), list(trace.samples)]"
    report, spans, samples = evaluate(causeway, everything, V1, python=python)
    causeway.recording = V1
    assert report["raw"] == causeway.report() and report["wall_ns"] == report["raw"]["wall_ns"]
    totals, weights = Counter(), Counter()
    for span in spans:
        totals[span["name"]] += span["duration_ns"]
    for sample in samples:
        weights[sample["function"], sample["module"]] += sample["weight"]
    assert totals and totals == {row["name"]: row["total_ns"] for row in report["spans"]}
    functions = report["samples"]["functions"]
    assert weights and weights == +Counter(
        {(row["name"], row["module"]): row["self"] for row in functions}
    )
    assert [span["start_ns"] for span in spans] == sorted(span["start_ns"] for span in spans)


def test_spans_have_their_details_and_a_part_can_be_chosen(causeway):
    script = write_script(causeway, """
        import causeway
        for number in range(5000):
            with causeway.region("outer", number=number, text="é\\n"), causeway.region("inner"):
                pass
    """)  # fmt: skip
    pid = causeway.profile(SYSTEM, script, env=with_package())["processes"][0]["pid"]
    outer, inner, last = evaluate(causeway, "[*trace.spans[:2], trace.spans[-2]]")
    assert (outer["name"], outer["depth"], outer["parent"]) == ("outer", 0, None)
    assert (inner["parent"], inner["pid"], inner["tid"], inner["annotations"]) == (
        "outer",
        pid,
        pid,
        {},
    )
    assert last["annotations"] == {"number": 4999, "text": "é\n"}
    part = evaluate(causeway, "trace.spans.columns['annotations']", keywords="region='outer:3-4'")
    assert [row.get("number") for row in part] == [2, None, 3, None]


def test_a_foreign_trace_has_operations_and_steps(causeway):
    path = causeway.folder / "-trace.json"
    path.write_text(KERNELS)
    (kernel,), steps = evaluate(causeway, "[list(trace.operations), trace.report.steps]", path)
    expected = {"name": 'a "b"\n', "category": "kernel", "duration_ns": 40_000, "correlation": 9}
    expected |= {"device": 1, "queue": 7, "grid": [4, 2, 1], "block": [32, 1, 1]}
    assert expected.items() <= kernel.items()
    keys = ("step", "total_ns", "data_ns", "forward_ns", "backward_ns", "optimizer_ns", "gpu_ns")
    assert [[step[key] for key in keys] for step in steps] == [
        [7, 100_000, 10_000, 40_000, 20_000, 30_000, 40_000],
        [8, 100_000, 0, 100_000, 0, 0, 0],
    ]
    rows = [line.split() for line in causeway("report", path).stdout.splitlines()]
    assert " ".join(next(row for row in rows if row[:1] == ["7"])) == (
        "7 100 us 10.0 us 40.0 us 20.0 us 30.0 us - 40.0 us"
    )


@pytest.mark.parametrize(
    "name", ["hcc/docs_2018.log", "kineto-nvidia/alexnet_2023.json.gz", "rocpd/matmul_result.rpd"]
)
def test_every_operation_of_a_real_trace_is_there(causeway, name):
    if not TRACES.exists():
        pytest.skip("../shared/traces is absent")
    both = "[*trace.spans.columns['duration_ns'], *trace.operations.columns['duration_ns']]"
    durations, totals = evaluate(causeway, f"[{both}, trace.report.spans]", TRACES / name)
    assert len(durations) == sum(row["count"] for row in totals) > 0
    assert sum(durations) == sum(row["total_ns"] for row in totals)


def test_pandas_takes_the_columns(causeway):
    frame = "__import__('pandas').DataFrame(trace.{}.columns)".format
    summary = (
        f"[{frame('spans')}.groupby('name').size().to_dict(), str({frame('spans')}.end_ns.dtype),"
        f"int({frame('samples')}.weight.sum()), len({frame('operations')})]"
    )
    causeway.recording = V1
    report = causeway.report()
    found = evaluate(causeway, summary, python=python_with("pandas"))
    assert found == [report.counts, "int64", report["samples"]["count"], 0]


def test_a_bad_input_raises_with_the_commands_message(causeway):
    command = [SYSTEM, "-c", "import causeway; causeway.load('nowhere.cway')"]
    result = subprocess.run(
        command, env=with_package(), capture_output=True, text=True, check=False
    )
    assert "InputError: cannot" in result.stderr and "nowhere.cway" in result.stderr

"""--events"""

import json
import os

import pytest
from support import MS


@pytest.fixture
def faults(program):
    return program("faults.c", "-pthread")


def totals(report):
    return {
        event["name"]: {region["name"]: region["total"] for region in event["regions"]}
        for event in report["events"]
    }


def test_software_events_are_totalled_by_region_for_any_user(unprivileged, faults):
    flags = ["--events", "page-faults, major-faults,cs,task-clock"]
    assert "page-faults by region" in unprivileged.run(faults, flags=flags).stderr
    report = unprivileged.report()
    found = totals(report)
    assert found["page-faults"]["touch_many"] == pytest.approx(12000, rel=0.01)
    assert found["page-faults"]["touch_few"] == pytest.approx(4000, rel=0.02)
    assert found["page-faults"]["all"] == pytest.approx(16000, rel=0.02)
    assert found["major-faults"]["touch_few"] < 10
    assert 50 <= found["cs"]["naps"] < 100
    assert 0 < found["task-clock"]["naps"] < report.spans["naps"]["total_ns"] - 40 * MS
    events = json.loads(unprivileged.export("chrome").read_text())["traceEvents"]
    arguments = next(event["args"] for event in events if event["name"] == "all")
    assert arguments["kept"] == "too" and arguments["page-faults"] >= 8000


@pytest.mark.parametrize("spelling", ["page-faults/20", "page-faults/period=20/"])
def test_sampling_on_an_event(unprivileged, faults, has_perf, spelling):
    if not has_perf or tuple(map(int, os.uname().release.split(".")[:2])) < (6, 1):
        pytest.skip("this needs perf events and Linux 6.1")
    report = unprivileged.profile(faults, flags=["--events", spelling])
    report.assert_whole()
    (event,) = report["events"]
    found = {function["name"]: function["self"] for function in event["functions"]}
    assert found["touch_many"] == pytest.approx(12000, rel=0.05)
    assert found["touch_few"] == pytest.approx(4000, rel=0.05)
    assert report["points"] == [] and report["samples"]["count"] > 0


def test_hardware_events_where_there_are_any(causeway, faults):
    if "ok      CPU counters" not in causeway("doctor").stdout:
        line = causeway.refuses("run", "--events", "instructions", "--", faults)
        assert "instructions cannot be counted" in line
        pytest.skip("this machine has no hardware counters")
    found = totals(causeway.profile(faults, flags=["--events", "instructions"]))["instructions"]
    assert 12000 * 3 <= found["touch_many"] <= found["all"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--events", "nonsense"], "is none of perf's"),
        (["--events", "page-faults/0"], "expected page-faults/N"),
        (["--events", "cs,cs"], "given twice"),
        (["--events", "cs/10"], "can only be totalled"),
        (["--events", "faults/10", "--sample", "off"], "--sample must be on"),
        (["--events", "faults", "--no-trace", "regions"], "totalled by region"),
    ],
)
def test_bad_lists_are_refused(causeway, flags, words):
    assert words in causeway.refuses("run", *flags, "--", "true")

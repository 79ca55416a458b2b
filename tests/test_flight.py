"""--keep-last."""

# ruff: noqa: F811

import contextlib
import json
import os
import select
import time

import pytest
from servers import Running, server, wait_until  # noqa: F401
from support import MS, share


def size_of(recording):
    total = 0
    for entry in os.scandir(recording):
        with contextlib.suppress(FileNotFoundError):
            total += entry.stat().st_size
    return total


def rounds_in(causeway):
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    counters = (event for event in events if event.get("name") == "round" and event["ph"] == "C")
    return sorted(int(*event["args"].values()) for event in counters)


def assert_unbroken(causeway, last):
    """The rounds that it holds lead up to the last, and all that they did is there."""
    rounds, report = rounds_in(causeway), causeway.report()
    assert rounds == list(range(rounds[0], last + 1)) and rounds[0] > 1
    assert report.counts["handler"] - len(rounds) in (0, 1)
    assert 0 <= report.counts["tick"] - 100 * len(rounds) <= 100
    assert report.mentions("--keep-last has dropped") and report["kept_from_ns"] > 0
    assert not report.mentions("damaged") and not report.mentions("outgrew")
    return report


def test_the_last_bytes(unprivileged, server):
    with Running(unprivileged, server, "--keep-last", "128K") as running:
        running.send("churn - 5000")
        while not select.select([running.run.stdout], [], [], 0.01)[0]:
            # The files change while they are added up.
            assert any(size_of(unprivileged.recording) <= 128 << 10 for _ in range(3))
        running.hear()
    assert 32 << 10 < size_of(unprivileged.recording) <= 128 << 10
    report = assert_unbroken(unprivileged, 5000)
    report.assert_whole()
    assert report["processes"][0]["threads"] < 3000
    deep = [(stack, weight) for stack, weight in unprivileged.stacks() if len(stack) > 25]
    assert deep and share(deep, "handle", "left") == 1
    assert "the part that was kept" in unprivileged("report").stdout
    assert "too early" in unprivileged.refuses("report", "--to", "1ms")


def test_the_last_seconds(causeway, server):
    with Running(causeway, server, "--keep-last", "800ms", "--wall") as running:
        running.do("open whole", "mark early 10")
        wait_until(lambda: not (causeway.recording / "0-1.part").exists())
        time.sleep(0.3)
        running.do("close", "mark late 10")
    report = causeway.report()
    report.assert_whole()
    assert report.counts == {"whole": 1, "late": 10} and report["wall_ns"] == 800 * MS
    assert report.spans["whole"]["total_ns"] < 800 * MS
    assert "Threads" in [counter["name"] for counter in report["counters"]]
    assert share(causeway.stacks(), "main", "[blocked]") > 0.3


def test_coverage_counts_are_those_of_the_whole_run(causeway, server):
    with Running(causeway, server, "--keep-last", "1ms", "--coverage", "functions") as running:
        for _ in range(60):
            running.do("churn - 10")
            running.ctl("start")
    coverage = json.loads(causeway("coverage", causeway.recording, "--json").stdout)
    assert [row["count"] for row in coverage["functions"] if row["name"] == "handle"] == [600]


def test_the_calls_of_ended_threads_go_with_them(causeway, server):
    with Running(causeway, server, "--keep-last", "96K", "--functions=^handle$") as running:
        running.do("churn - 3500")
    report = assert_unbroken(causeway, 3500)
    assert report.counts["handle"] - report.counts["handler"] in (0, 1)


def test_a_thread_that_sleeps_through_many_segments_keeps_its_stack(causeway, server, program):
    library = program("server.c", "-shared", "-fPIC", "-DLIBRARY")
    with Running(causeway, server, "--keep-last", "800ms") as running:
        running.do(f"hang {library}", "churn - 100")
        wait_until(lambda: not (causeway.recording / "0-1.part").exists())
        time.sleep(0.5)
    assert "deadlock" in json.dumps(causeway.report()["findings"])


def test_a_short_run_is_kept_whole(causeway, regions):
    flags = ["--keep-last", "1h", "--keep-last", "1G"]
    report = causeway.profile(regions, "flood", 1000, flags=flags)
    assert report.counts == {"flood": 1000} and report["problems"] == []


def test_it_is_read_and_copied_while_it_runs_and_survives_a_kill(causeway, server):
    with Running(causeway, server, "--keep-last", "64K") as running:
        running.send("churn - 3000")
        while not select.select([running.run.stdout], [], [], 0)[0]:
            losses = [text for text in causeway.report()["problems"] if ".part" in text]
            assert losses == []
        running.hear()
        snapshot = running.snapshot()
        running.kill_all()
    assert_unbroken(snapshot, 3000).assert_whole()
    report = assert_unbroken(causeway, 3000)
    assert not report["complete"] and report.mentions("stops short")


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 16)])
def test_a_lost_segment_is_told_and_force_replaces_all(causeway, regions, harm):
    causeway.run(regions, "flood", 10_000_000, flags=["--keep-last", "256K"])
    assert 10_000 < causeway.report().counts["flood"] < 10_000_000
    segment = sorted(causeway.recording.glob("*.part"))[2]
    harm(segment)
    report = causeway.report()
    assert not report["complete"] and report.mentions(f"{segment.name} is missing")
    causeway.run("true")
    assert os.listdir(causeway.recording) == ["0.rec"]


def test_mistakes(causeway):
    for value in "0", "4K", "soon":
        assert "at least 64K" in causeway.refuses("run", "--keep-last", value, "true")
    assert "--max-size" in causeway.refuses("run", "--keep-last=1", "--max-size=1M", "true")

"""causeway.h, and the options that choose what is recorded."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import MS, ROOT, need


def test_counts_are_exact_and_self_times_add_up(causeway, regions):
    report = causeway.profile(regions, "nested", 250_000)
    report.assert_whole()
    assert report.counts == {"outer": 10**6, "inner": 10**6, "odd": 500_000, "even": 500_000}
    spans = report.spans
    assert sum(span["self_ns"] for span in spans.values()) == spans["outer"]["total_ns"]
    for span in spans.values():
        assert span["category"] == "region"
        assert span["min_ns"] <= span["p50_ns"] <= span["p99_ns"] <= span["max_ns"]
    assert (causeway.recording / "0.rec").stat().st_size <= 3 * 3 * 10**6


def test_every_kind_of_event(causeway, regions):
    steps_us = int(causeway.run(regions, "everything").stdout)
    report = causeway.report()
    assert report.counts == {"step": 10, "work": 10, "in flight": 3}
    assert report.spans["step"]["total_ns"] == pytest.approx(steps_us * 1000, rel=0.05)
    assert report.spans["in flight"]["min_ns"] > 2 * MS
    points = {point["name"]: point for point in report["points"]}
    assert points["steps"]["progress"] == 10
    assert (points["request"]["begins"], points["request"]["ends"]) == (3, 3)
    assert points["request"]["mean_latency_ns"] >= report.spans["in flight"]["mean_ns"]
    (queue,) = (row for row in report["counters"] if row["name"] == "queue length")
    assert (queue["count"], queue["min"], queue["max"], queue["last"]) == (10, 0, 13.5, 13.5)


@pytest.mark.parametrize(
    "flags",
    [["-no-pie", "-fno-pie"], ["-no-pie"], ["-fvisibility=hidden", "-flto"], ["-O0"]],
    ids=str,
)
def test_the_header_needs_no_library(causeway, program, flags):
    built = program("regions.c", "-pthread", *flags)
    subprocess.run([built, "everything"], check=True, capture_output=True)
    assert causeway.profile(built, "flood", 5).counts == {"flood": 5}


@pytest.mark.parametrize("flags", [["-static"], ["-DCAUSEWAY_DISABLE"]], ids=str)
def test_the_header_is_harmless_where_it_cannot_work(causeway, program, flags):
    assert causeway.profile(program("regions.c", "-pthread", *flags), "flood", 5).counts == {}


@pytest.mark.parametrize(
    ("compiler", "standard"),
    [("gcc", "c99"), ("clang", "c11"), ("g++", "c++11"), ("clang++", "c++20")],
)
def test_the_header_compiles_without_warnings(compiler, standard):
    need(compiler)
    language = "c++" if "++" in standard else "c"
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]
    command = [compiler, f"-std={standard}", *strict, f"-I{ROOT}/include", "-x", language, "-"]
    for body in ("", 'CW_REGION("r"); cw_progress("p");'):
        code = f"#include <causeway.h>\nint main(void) {{ {body} return 0; }}\n"
        built = subprocess.run(
            [*command, "-c", "-o", os.devnull], input=code, text=True, check=False
        )
        assert built.returncode == 0


def test_pauses(causeway, regions):
    report = causeway.profile(regions, "pauses")
    assert report.counts == {"across": 1, "shown": 1, "thread before": 4}
    assert report.total("work_outside") == 0 and report.total("work_in_step") > 0
    assert report["problems"] == []


def test_starting_paused(causeway, regions):
    assert causeway.profile(regions, "resumes", flags=["--paused"]).counts == {
        "shown": 1,
        "flood": 7,
    }


@pytest.mark.judged_by_time
def test_delay_and_duration(causeway, regions):
    causeway.run(regions, "ticks", 80, flags=["--delay", "0.2", "--duration", "300ms"])
    assert 15 <= causeway.report().counts["tick"] <= 36
    assert causeway.report("--to", "0.19").counts == {}
    assert causeway.report("--from", "0.65").counts == {}


def test_capture(causeway, regions):
    report = causeway.profile(regions, "everything", flags=["--capture", "step:3-6"])
    assert report.counts == {"step": 4, "work": 4}
    assert report.total("work_in_step") == pytest.approx(40, abs=8)
    assert report.total("work_outside") == 0
    (queue,) = (row for row in report["counters"] if row["name"] == "queue length")
    assert (queue["min"], queue["max"]) == (3, 7.5)


def test_a_capture_that_never_begins_is_explained(causeway, regions):
    report = causeway.profile(regions, "flood", 5, flags=["--capture", "flood:6-9"])
    assert report.counts == {} and report.mentions("nothing was captured")


def test_sigkill_keeps_every_closed_region(causeway, regions):
    report = causeway.profile(regions, "killed", 123_456, status=137)
    report.assert_whole()
    assert report.counts == {"flood": 123_456, "never closed": 1}
    assert report.mentions("never closed")


def test_so_does_killing_the_process_group(causeway, regions):
    report = causeway.profile(regions, "group_killed", 123_456, status=-signal.SIGKILL)
    report.assert_whole()
    assert report.counts == {"flood": 123_456}


def test_regions_in_signal_handlers(causeway, regions):
    handled = int(causeway.run(regions, "handlers", 2_000_000).stdout)
    report = causeway.report()
    report.assert_whole()
    assert handled > 20 and report.counts == {"flood": 2_000_000, "handler": handled}


def test_jumping_out_of_a_call_does_no_lasting_harm(causeway, regions):
    assert causeway.profile(regions, "jumps", 1000).counts == {"flood": 1000}


def test_deep_nesting_and_a_pop_too_many(causeway, regions):
    report = causeway.profile(regions, "deep", 100_000)
    assert report.counts == {"deep": 100_000}
    assert report.spans["deep"]["self_ns"] == report.spans["deep"]["max_ns"]
    assert report.mentions("no region open")
    too_deep = causeway.profile(regions, "deep", 2**20 + 5)
    assert too_deep.counts == {"deep": 2**20} and too_deep["dropped_events"] == 5


def test_many_names(causeway, regions):
    report = causeway.profile(regions, "distinct_names", 50_000)
    assert report.counts == {f"name {i}": 1 for i in range(50_000)}


def test_thousands_of_threads_at_once(causeway, regions):
    report = causeway.profile(regions, "many_threads", 5000)
    report.assert_whole()
    assert report.counts == {"together": 5000} and report["processes"][0]["threads"] == 5001


@pytest.mark.parametrize("cap", [4096, 30_000, 300_000])
def test_max_size(causeway, regions, cap):
    result = causeway.run(
        regions, "flood", 5_000_000, flags=["-q", "--sample=off", "--max-size", cap]
    )
    report = causeway.report()
    assert cap / 2 < (causeway.recording / "0.rec").stat().st_size <= cap
    assert (
        not report["complete"] and report.mentions("--max-size") and "--max-size" in result.stderr
    )
    assert report.counts["flood"] + report["dropped_events"] == 5_000_000


def recorder_of(launcher):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = stat.read_text().split()
            if fields[1] == "(cw-recorder)" and int(fields[3]) == launcher:
                return int(fields[0])
    raise AssertionError("there is no recorder")


class Flood:
    """A program that floods while its recorder is stopped or dead."""

    COUNT = 2_000_000

    def __init__(self, causeway, regions, *flags):
        command = ["-o", causeway.recording, "--sample=off", *flags, "--", regions]
        self.run = causeway.start(
            "run", *command, "flood_on_cue", self.COUNT, stdin=subprocess.PIPE
        )
        assert self.run.stdout.readline() == "ready\n"
        self.recorder = recorder_of(self.run.pid)

    def cue(self, number):
        os.kill(self.recorder, number)
        self.run.stdin.write("x")
        self.run.stdin.flush()

    def finish(self):
        stderr = self.run.communicate(timeout=60)[1]
        assert self.run.returncode == 0
        return stderr


def test_a_full_arena_makes_threads_wait(causeway, regions):
    flood = Flood(causeway, regions)
    flood.cue(signal.SIGSTOP)
    time.sleep(0.7)
    os.kill(flood.recorder, signal.SIGCONT)
    flood.finish()
    report = causeway.report()
    report.assert_whole()
    assert report.counts["flood"] == report.counts["around"] == Flood.COUNT
    assert report.mentions("threads waited")


def test_or_drop_and_count(causeway, regions):
    flood = Flood(causeway, regions, "--on-full", "drop")
    flood.cue(signal.SIGSTOP)
    assert flood.run.stdout.readline() == "done\n"
    os.kill(flood.recorder, signal.SIGCONT)
    time.sleep(0.5)
    assert "dropped" in flood.finish()
    report = causeway.report("--tree")
    assert not report["complete"] and report["dropped_events"] > 0
    kept = report.counts["flood"] + report.counts["around"]
    assert kept + report["dropped_events"] == 2 * Flood.COUNT
    assert [node["depth"] for node in report["span_tree"] if node["name"] == "after"] == [0]
    assert not report.mentions("never closed")


def test_the_program_outlives_its_recorder(causeway, regions):
    flood = Flood(causeway, regions)
    time.sleep(0.4)
    flood.cue(signal.SIGKILL)
    assert "the recorder has died" in flood.finish()
    report = causeway.report()
    assert not report["complete"] and report.counts["ready"] == 1

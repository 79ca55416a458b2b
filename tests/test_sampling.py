"""Samples against known shares, and stacks through hard places."""

import math

import pytest
from support import share


@pytest.fixture
def stacks(program):
    return program("stacks.c", "-pthread")


def test_known_shares_and_whole_stacks(unprivileged, split, source):
    report = unprivileged.profile(split, 5, 2, flags=["--sample-source", source])
    report.assert_whole()
    count, sampling = report["samples"]["count"], report["sampling"]
    for percent in (60, 30, 10):
        noise = math.sqrt(percent * (100 - percent) / sampling["signals"])
        measured = 100 * report.total(f"share_{percent}") / count
        assert measured == pytest.approx(percent, abs=max(2, 4.5 * noise))
    rooted = [(s, w) for s, w in unprivileged.stacks() if s.count("descend") == 18]
    assert sum(weight for _, weight in rooted) >= 0.99 * count
    assert share(rooted, "worker", "descend") == 1
    assert report["samples"]["truncated"] == 0
    assert count == pytest.approx(report.cpu_ms, rel=0.01)
    assert sampling["source"] == source
    assert (900 if source == "perf" else 50) <= sampling["real_hz"] <= 1050
    assert sum(file.stat().st_size for file in unprivileged.recording.iterdir()) <= 6 * count


@pytest.mark.parametrize(
    ("mode", "path"),
    [
        ("signal", ["main", "through_signal", "raise", "on_signal", "leaf"]),
        ("libc", ["main", "through_libc", "compare", "leaf"]),
        ("vdso", ["main", "through_vdso"]),
        ("realigned", ["main", "through_realigned", "leaf"]),
        ("rbx", ["main", "through_rbx", "call_from_rbx_frame", "leaf"]),
    ],
)
def test_stacks_are_whole_without_frame_pointers(causeway, stacks, mode, path):
    report = causeway.profile(stacks, mode)
    assert share(causeway.stacks(), "_start", *path) > 0.95
    assert report["samples"]["truncated"] == 0
    if mode == "vdso":
        in_vdso = [row for row in report["samples"]["functions"] if "vdso.so" in row["module"]]
        assert sum(row["self"] for row in in_vdso) > 0.5 * report["samples"]["count"]


def test_stacks_are_whole_in_code_that_the_toolchain_adds(causeway, program):
    built = program("stacks.c", "-pthread", "-Wl,--no-ld-generated-unwind-info")
    report = causeway.profile(built, "startup")
    stacks = causeway.stacks()
    assert report["samples"]["truncated"] == 0
    for caller in ("_init", "through_startup_files"):
        assert share(stacks, caller) == share(stacks, "_start", "main", caller) > 0.1


def test_stacks_are_whole_from_a_process_s_first_moment(causeway):
    loop = "for i in $(seq 500); do /bin/true; done"
    report = causeway.profile("sh", "-c", loop, flags=["--sample", "10000"])
    assert report["samples"]["count"] > 500 and report["samples"]["truncated"] == 0


def test_a_wild_frame_pointer_is_survived_and_reported(causeway, stacks):
    report = causeway.profile(stacks, "wild")
    assert report["samples"]["truncated"] > 0.9 * report["samples"]["count"]
    assert report.mentions("[truncated]") and report.mentions("[unknown]")


def test_kernel_time_is_accounted_to_its_caller(unprivileged, stacks, source):
    report = unprivileged.profile(stacks, "kernel", flags=["--sample-source", source])
    found = unprivileged.stacks()
    assert report["samples"]["count"] == pytest.approx(report.cpu_ms, rel=0.02)
    assert share(found, "main", "read_in_kernel", "[kernel]") == pytest.approx(0.5, abs=0.06)
    assert share(found, "main", "leaf") == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-fno-omit-frame-pointer"]], ids=str)
def test_wall_adds_blocked_time_under_its_stack(unprivileged, program, flags):
    blocked = program("stacks.c", "-pthread", *flags)
    report = unprivileged.profile(blocked, "blocked", flags=["--wall"])
    found = unprivileged.stacks()
    count = report["samples"]["count"]
    for path in (["main", "blocked", "join"], ["sleeping_thread", "sleep_for"]):
        assert count * share(found, *path, "[blocked]") == pytest.approx(300, rel=0.15)
    assert report.total("leaf") == pytest.approx(200, rel=0.1)


def test_blocked_time_is_left_out_by_default(causeway, stacks):
    assert causeway.profile(stacks, "blocked").total("sleep_for") <= 2


def test_a_thread_that_libc_starts_for_a_timer_is_sampled(causeway, stacks):
    assert causeway.profile(stacks, "timer").total("leaf") == pytest.approx(400, rel=0.05)


@pytest.mark.parametrize("flags", [[], ["--duration", "60"]], ids=str)
def test_time_that_cannot_be_sampled_is_reported(causeway, stacks, source, flags):
    report = causeway.profile(stacks, "hidden", flags=["--sample-source", source, *flags])
    assert report.mentions("[unsampled]") and not report["complete"]
    assert flags or report.total("[unsampled]") == pytest.approx(400, rel=0.25)


def test_time_that_is_not_wanted_is_no_loss(causeway, stacks, source):
    report = causeway.profile(stacks, "libc", flags=["--sample-source", source, "--delay", "60"])
    report.assert_whole()
    assert report["samples"]["count"] == 0 and report.mentions("ended before --delay")


def test_timers_take_over_when_the_recorder_runs_out_of_descriptors(causeway, split):
    script = f"for i in $(seq 60); do (sleep 0.3; {split} 0.02 1) & done; wait"
    report = causeway.behind("prlimit", "--nofile=64").profile("sh", "-c", script)
    report.assert_whole()
    assert report.total("worker") > 0.7 * (report["samples"]["count"] - report.total("[startup]"))


def test_timers_take_over_where_perf_events_are_forbidden(causeway, program, split):
    confined = causeway.behind(program("without_perf.c"))
    assert "from timers" in confined.run(split, 0.3, 1).stderr
    report = confined.report()
    report.assert_whole()
    assert report.mentions("perf events could not be used")
    assert report["samples"]["count"] == pytest.approx(report.cpu_ms, rel=0.03)
    assert "perf" in confined.refuses("run", "--sample-source", "perf", "--", "true")
    assert "limited Perf events" in confined("doctor").stdout


@pytest.mark.parametrize("hz", [100, 4000])
def test_the_rate_can_be_chosen(causeway, stacks, hz):
    report = causeway.profile(stacks, "libc", flags=["--sample", hz])
    assert report.total("leaf") == pytest.approx(0.4 * hz, rel=0.08)


def test_sampling_can_be_off(causeway, regions):
    report = causeway.profile(regions, "everything", flags=["--sample", "off"])
    assert report["samples"]["count"] == 0 and report["samples"]["functions"] == []
    assert report.counts["step"] == 10


def test_metrics_follow_the_process(causeway):
    script = (
        "import os, time\n"
        "held = b'x' * (64 << 20)\n"
        "os.write(os.open('/dev/null', os.O_WRONLY), held)\n"
        "for _ in range(40): time.sleep(0.005)\n"
        "while time.process_time() < 0.5: pass\n"
    )
    report = causeway.profile("/usr/bin/python3", "-c", script)
    most = {counter["name"]: counter["max"] for counter in report["counters"]}
    assert 64 << 20 < most["Resident memory"] < 100 << 20
    assert 64 << 20 < most["Peak memory"] < 100 << 20
    assert most["I/O written"] == pytest.approx(64 << 20, rel=0.01)
    assert most["Context switches"] >= 40
    assert most["Minor page faults"] > 500
    assert 20 < most["CPU use"] < 150
    assert causeway.profile("true", flags=["--no-trace", "metrics"])["counters"] == []


def test_go_without_libc_is_spared_our_signal(causeway, program):
    causeway.run(program("like_go.c", "-nostdlib", "-pie", "-Wl,-e,begin"), status=7)
    report = causeway.report()
    assert report.mentions("a Go program was not sampled") and not report["complete"]

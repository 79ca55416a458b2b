"""`causeway causal`, on programs whose answers are known."""

import json
import os
import signal
import time

import pytest
from experiments import effects, experiment, predicts
from mpi_support import open_mpi  # noqa: F401
from pythons import marked_lines
from support import BUILD, PROGRAMS, ROOT
from test_programs import CASES, build


@pytest.fixture
def serial(program):
    library = program("causal/library.c", "-shared", "-fPIC")
    return program("causal/serial.c", str(library), "-ldl")


@pytest.fixture
def shapes(program):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("the truth needs two cores")
    return program(ROOT / "bench" / "causal_truth.c", "-pthread", "-fopenmp", "-ldl")


def test_functions_of_all_kinds_gain_their_share(unprivileged, serial, source):
    truths = {"heavy": 25, "in_library": 15, "inlined": 10}
    truths |= {("heavy", "latency"): 31, ("inlined", "latency"): 0}
    report = predicts(unprivileged, [serial, "points", 3], ["--backend", source], truths, 7)
    assert report["sampling"]["source"] == source
    curves = [curve for curve in report["causal"] if curve["kind"] == "throughput"]
    assert {curve["progress"] for curve in curves} == {"item"}
    assert "main" not in effects(report)
    heavy = next(curve for curve in curves if curve["name"] == "heavy")
    assert heavy["cpu_percent"] == pytest.approx(50, abs=8)
    assert heavy["file"].endswith("serial.c")
    assert [point["speedup"] for point in heavy["points"]] == [0, 50]
    assert all(p["low"] < p["effect"] < p["high"] for curve in curves for p in curve["points"])


def test_a_line_against_a_region(causeway, serial):
    path = PROGRAMS / "causal" / "serial.c"
    line = 1 + path.read_text().partition("the heavy line")[0].count("\n")
    flags = ["--mode", "line", "--source-scope", rf"serial\.c:{line}$", "--progress", "^step$"]
    report = predicts(causeway, [serial, "none", 1.2], flags, {f"{path}:{line}": 25}, 7)
    assert [curve["progress"] for curve in report["causal"]] == ["step"]
    later = experiment(causeway, serial, "none", 0.05).stderr
    assert "the last run added no experiments" in later and "cw_progress" in later


def test_a_speedup_beyond_the_steady_delay(causeway, serial):
    flags = ["--only", "heavy", "--progress", "step"]
    predicts(causeway, [serial, "none", 1.5], flags, {"heavy": 50}, 10, speedup=100)


def test_work_that_is_measured_by_the_cpu_clock(causeway, serial):
    predicts(causeway, [serial, "clock", 2], ["--only", "^by_cpu"], {"by_cpu_clock": 25}, 8)


def candidates_in(causeway, *command, flags=()):
    experiment(causeway, *command, flags=["-f", "--end-to-end", "--runs=1", *flags])
    lines = causeway.export("coz").read_text().splitlines()
    return {line.split("\t")[1][9:] for line in lines if line.startswith("samples")}


def test_functions_of_one_name_are_different_candidates(causeway, program):
    source = PROGRAMS / "causal" / "lambdas.cpp"
    assert candidates_in(causeway, program(source, "-pthread", "-lstdc++")) == {
        f"{{lambda at lambdas.cpp:{line}}}::operator()" for line in marked_lines(source).values()
    }
    for name in "ab":
        (causeway.folder / f"{name}.py").write_text("def run():\n for i in range(2000000): pass")
    script = "import a, b; a.run(); b.run()"
    found = candidates_in(causeway, "/usr/bin/python3", "-c", script, flags=["--only", "^run$"])
    assert found == {"run", "run [b.py]"}


def test_lines_need_debug_information(causeway, program):
    bare = program("causal/lambdas.cpp", "-pthread", "-lstdc++", "-s")
    assert not candidates_in(causeway, bare, flags=["--mode", "line"])
    assert causeway.report().mentions("-g")


def test_scopes_and_exclusions(causeway, serial):
    def candidates(*flags):
        return candidates_in(causeway, serial, "fixed", 0.2, flags=flags)

    assert candidates() == {"heavy", "in_library", "inlined"}
    assert candidates("--only", "^in") == {"in_library", "inlined"}
    assert candidates("--exclude", "heavy", "--exclude", "inl") == {"in_library"}
    assert candidates("--binary-scope", "/library$") == {"in_library"}
    assert candidates("--binary-exclude", "/library$") == {"heavy", "inlined"}
    assert candidates("--source-exclude", r"serial\.c$") == {"in_library"}


def test_the_latency_points_of_coz(causeway, serial):
    flags = ["--only", "in_library|inlined"]
    experiment(causeway, serial, "coz", 0.3, flags=flags)
    if causeway.report().mentions("watchpoints"):
        pytest.skip("perf's watchpoints are not to be had here")
    truths = {("in_library", "latency"): 19, ("inlined", "latency"): 0}
    predicts(causeway, [serial, "coz", 2], flags, truths, 7)


@pytest.mark.parametrize(
    "means", ["semaphore", "clockwait", "futex", "pipe", "socket", "pwait2", "signal"]
)
def test_a_woken_thread_pays_once(causeway, program, means):
    command = [program("causal/handover.c", "-pthread"), means, 1]
    predicts(causeway, command, ["--only", "^second$"], {"second": 32}, 9)


@pytest.mark.needs_idle_cores
@pytest.mark.parametrize(
    ("shape", "truths"),
    [
        ("barrier", {"long_side": 30, "short_side": 0}),
        ("lock", {"critical_work": 46, "private_work": 0}),
        ("processes", {"long_side": 29, "short_side": 0}),
    ],
)
def test_work_that_overlaps_gains_only_what_it_holds_up(causeway, shapes, shape, truths):
    predicts(causeway, [shapes, shape, 2], ["--only", "|".join(truths)], truths, 10)


@pytest.mark.needs_idle_cores
def test_an_openmp_region_as_the_point(causeway, shapes):
    truths = {"parallel_part": 31, "light_part": 0}
    flags = ["--only", "|".join(truths), "--progress", "parallel @ run_openmp$"]
    for _ in range(2):
        report = predicts(causeway, [shapes, "openmp", 1.2], flags, truths, 10)
    assert any(curve["progress"].startswith("parallel @ run_openmp:") for curve in report["causal"])


@pytest.mark.needs_idle_cores
def test_the_ranks_of_a_job_on_one_host(causeway, open_mpi, shapes):  # noqa: F811
    command = [*open_mpi.mpirun(2), open_mpi.build("causal/ranks.c"), 2]
    predicts(causeway, command, ["--only", "_rank$"], {"long_rank": 30, "short_rank": 0}, 10)


def test_python_functions(causeway):
    command = ["/usr/bin/python3", PROGRAMS / "causal" / "steps.py", 2]
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    truths = {"heavy": 37, "light": 12, ("heavy", "latency"): 50}
    predicts(causeway, command, ["--only", "^(heavy|light)$"], truths, 9, env=environment)


def test_whole_runs_as_experiments(causeway, serial):
    flags = ["--end-to-end", "--runs", 5, "--only", "heavy"]
    report = predicts(causeway, [serial, "fixed", 0.15], flags, {"heavy": 25}, 9)
    assert report["causal"][0]["progress"] == "serial"
    assert report["experiments"] == len(report["processes"])


def test_runs_accumulate_and_share_the_standard_streams(causeway, serial):
    assert experiment(causeway, serial, "points", 0.1, flags=["--runs", 3]).stdout == 3 * "done\n"
    experiment(causeway, serial, "points", 0.1)
    assert len(causeway.report()["processes"]) == 4
    experiment(causeway, serial, "points", 0.1, flags=["--force"])
    assert len(causeway.report()["processes"]) == 1


def test_the_time_between_runs_does_not_count(causeway):
    experiment(causeway, "true")
    time.sleep(1)
    experiment(causeway, "true")
    assert causeway.report()["wall_ns"] < 10**9


def test_a_crash_keeps_the_finished_experiments_and_ends_the_series(causeway, serial):
    flags = ["--runs", 3, "--only", "heavy"]
    result = experiment(causeway, serial, "crash", 1, flags=flags, status=137)
    assert "stopped after 1 of 3 runs" in result.stderr
    assert "heavy" in effects(causeway.report())


def test_an_interrupt_ends_the_series(causeway):
    script = "echo started; exec sleep 60"
    with causeway.start("causal", "--runs", 9, "--grace=0", "--", "sh", "-c", script) as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    assert [path.name for path in causeway.folder.glob("sh.cway/*")] == ["0.rec"]


@pytest.mark.parametrize(
    ("how", "flags", "reason"),
    [
        ("none", [], "cw_progress"),
        ("none", ["-q"], "--end-to-end"),
        ("none", ["--progress", "nothing"], "that --progress or --latency names"),
        ("points", ["--only", "nothing"], "Check --only"),
        ("points", ["--speedups", "0"], "none but 0"),
        ("points", ["--delay", "5"], "before --delay"),
        ("fixed", ["--end-to-end", "--runs", "1"], "more often (--runs)"),
    ],
)
def test_an_empty_result_has_its_reason(causeway, serial, how, flags, reason):
    summary = experiment(causeway, serial, how, 0.15, flags=flags).stderr
    assert reason in summary and "--wall" not in summary
    report = causeway.report()
    assert report["causal"] == [] and report.mentions(reason)


def test_a_paused_process_is_neither_sampled_nor_delayed(causeway, serial):
    experiment(causeway, serial, "paused", 0.3)
    assert causeway.report().total("heavy") == 0


@pytest.mark.judged_by_time
def test_only_the_chosen_time_has_experiments(causeway, serial):
    experiment(causeway, serial, "points", 1.3, flags=["--delay", 0.4, "--duration", 0.5])
    assert causeway.report()["experiments"] >= 1
    assert not causeway.report("--to", 0.4)["causal"] + causeway.report("--from", 1)["causal"]


def test_back_ends(causeway, serial, program):
    without_perf = causeway.behind(program("without_perf.c"))
    assert "--backend perf" in without_perf.refuses("causal", "--backend", "perf", "--", "true")
    assert "timer" in experiment(without_perf, serial, "points", 0.1).stderr
    assert causeway.report()["sampling"]["source"] == "timer"


@pytest.mark.judged_by_time
def test_perf_events_make_way_where_threads_block_often(causeway, shapes, serial, has_perf):
    if not has_perf:
        pytest.skip("perf events are not allowed here")
    experiment(causeway, shapes, "fine", 1.5)
    report = causeway.report()
    report.assert_whole()
    assert report["sampling"]["source"] == "perf+timer" and report.mentions("blocks so often")
    assert report.total("tiny_short") > 100
    experiment(causeway, serial, "points", 0.3, flags=["--force"])
    assert causeway.report()["sampling"]["source"] == "perf"


def test_the_pauses_of_short_threads_are_not_taken_for_unsampled_time(causeway, shapes):
    experiment(causeway, shapes, "phases", 2, flags=["--speedups", 80])
    report = causeway.report()
    # Those pauses are a quarter of all the CPU time.
    assert report.self_weight("[unsampled]") < 0.15 * report.cpu_ms


def test_refusals(causeway):
    for words, cause in [
        (["--speedups", "20,101"], "--speedups"),
        (["--speedups", "50-20"], "--speedups"),
        (["--speedups", "0.5"], "--speedups"),
        (["--only", "("], "--only"),
        (["--runs", "0"], "above 0"),
        (["--sample", "off"], "need sampling"),
        (["--end-to-end", "--delay", "1"], "whole runs"),
        (["--", "mpirun", "--host", "a:2,b:2"], "several hosts"),
    ]:
        assert cause in causeway.refuses("causal", *words, "true")
    assert "not found" in causeway.refuses("causal", "--runs=2", "no-such-program", status=127)
    rank = {**os.environ, "OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "4"}
    for local, cause in [("2", "several hosts"), ("4", "before the launcher")]:
        environment = {**rank, "OMPI_COMM_WORLD_LOCAL_SIZE": local}
        assert cause in causeway.refuses("causal", "true", env=environment)
    assert not list(causeway.folder.iterdir())
    causeway.run("true")
    assert "--force" in causeway.refuses("causal", "-o", causeway.recording, "true")
    assert len(list(causeway.recording.iterdir())) == 1


def test_a_job_that_turns_out_to_span_hosts_is_left_alone(causeway, serial):
    rank = ["OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=4", "OMPI_COMM_WORLD_LOCAL_SIZE=2"]
    assert "several hosts" in experiment(causeway, "env", *rank, serial, "points", 0.3).stderr


def test_an_export_gives_the_same_curves(causeway, serial):
    experiment(causeway, serial, "points", 1.2, flags=["--only", "heavy", "--speedups", 50])
    ours = causeway.report()
    again = json.loads(causeway("report", causeway.export("coz"), "--json").stdout)
    for kind in ("throughput", "latency"):
        (curve,) = (curve for curve in ours["causal"] if curve["kind"] == kind)
        assert curve["points"][1]["low"] < effects(again, 50, kind)["heavy"]
        assert curve["points"][1]["high"] > effects(again, 50, kind)["heavy"]


@pytest.mark.parametrize(
    "name", ["eintr_waits", "fork_threaded", "own_handlers", "throw_and_jump", "own_allocator"]
)
def test_programs_behave_as_they_do_alone(causeway, name):
    flags = ["--end-to-end", "--runs", 2, "--speedups", 20]
    result = experiment(
        causeway, *build(name, causeway.folder), flags=flags, status=int(CASES[name]["exit_status"])
    )
    assert result.stdout == 2 * (PROGRAMS / "expected" / f"{name}.txt").read_text()
    assert causeway.report()["experiments"] == 2

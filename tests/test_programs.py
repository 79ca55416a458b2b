"""Programs that profilers tend to break must behave as they do alone, and be profiled whole.

programs/cases.tsv gives for each: the flags of its build (after a ` ; `, those of a library that
it needs), its exit status, a function that must have samples, and the least number of processes.
"""

import csv
import shlex
import shutil
import subprocess

import pytest
from support import PROGRAMS, compile_program

INTERPRETERS = {"py": "/usr/bin/python3", "sh": "/bin/sh"}

with (PROGRAMS / "cases.tsv").open(newline="") as table:
    CASES = {row["file"].split(".")[0]: row for row in csv.DictReader(table, delimiter="\t")}


def build(name, folder):
    case = CASES[name]
    if interpreter := INTERPRETERS.get(case["file"].split(".")[1]):
        return [interpreter, shutil.copy(PROGRAMS / case["file"], folder)]
    flags, *libraries = (shlex.split(part) for part in case["build_flags"].split(" ; "))
    for *library_flags, _, output in libraries:
        (folder / output).parent.mkdir(exist_ok=True)
        compile_program(case["file"], folder / output, *library_flags)
    return [compile_program(case["file"], folder / name, *flags)]


def check(causeway, name, *flags):
    return check_run(causeway, name, build(name, causeway.folder), *flags)


def check_run(causeway, name, command, *flags):
    case = CASES[name]
    status = int(case["exit_status"])
    result = causeway.run(*command, flags=flags, status=status)
    assert result.stdout == (PROGRAMS / "expected" / f"{name}.txt").read_text()
    report = causeway.report()
    report.assert_whole()
    functions = report["samples"]["functions"]
    assert any(case["function"] in row["name"] and row["total"] for row in functions)
    assert len(report["processes"]) >= int(case["processes"])
    assert report["processes"][0]["exit_status"] == status
    return report


@pytest.mark.parametrize("name", CASES)
def test_as_an_ordinary_user(unprivileged, name, source):
    check(unprivileged, name, "--sample-source", source)


@pytest.mark.parametrize("name", ["eintr_waits", "fork_threaded", "exec_chain", "tiny_stacks"])
def test_with_blocked_time(causeway, name):
    check(causeway, name, "--wall")


@pytest.mark.parametrize("name", ["eintr_waits", "close_fds", "exec_chain", "thread_churn"])
def test_with_an_event_for_each_thread(causeway, name, has_perf):
    """That way is taken where the kernel says that it is old."""
    if not has_perf:
        pytest.skip("perf events are not allowed here")
    report = check(causeway.behind("setarch", "--uname-2.6"), name)
    assert report.total(CASES[name]["function"]) > 280


def test_short_threads_get_their_due(unprivileged, source):
    report = check(unprivileged, "thread_churn", "--sample-source", source)
    assert report.total("short_lived_thread_work") == pytest.approx(3000 * 0.16, rel=0.15)
    assert report["samples"]["count"] == pytest.approx(report.cpu_ms, rel=0.05)
    assert report["processes"][0]["threads"] == 3001


def test_every_way_of_ending_is_told_apart(causeway):
    report = check(causeway, "abrupt_ends")
    assert [row["exit_status"] for row in report["processes"]] == [7, 42, 134, 139, 143, 137]
    assert report.total("work_before_sigkill") == pytest.approx(350, rel=0.05)


def test_a_process_stays_one_through_exec(causeway):
    report = check(causeway, "exec_chain")
    assert [row["threads"] for row in report["processes"]] == [1]
    assert report["samples"]["count"] == pytest.approx(report.cpu_ms, rel=0.03)


def test_libraries_at_one_address_are_told_apart(causeway):
    report = check(causeway, "plugin_reload")
    modules = {row["name"]: row["module"] for row in report["samples"]["functions"]}
    assert modules["alpha_plugin_work"] == "libalpha.so"
    assert modules["beta_plugin_work"] == "libbeta.so"
    assert report.total("alpha_plugin_work") == pytest.approx(100, rel=0.3)
    assert report.total("beta_plugin_work") == pytest.approx(350, rel=0.05)


def check_no_trap_is_lost(causeway, *flags):
    program = compile_program("raise_traps.c", causeway.folder / "raise_traps", "-pthread")
    assert causeway.run(program, 20_000, flags=flags).stdout.split() == ["0"] * 7


def test_no_trap_is_lost_in_a_sample(causeway, source):
    check_no_trap_is_lost(causeway, "--sample-source", source)


def check_library_in_a_gap(causeway):
    folder, shared = causeway.folder, ["-shared", "-fPIC"]
    wide = ["-Wl,-z,max-page-size=0x200000", "-Wl,-z,noseparate-code"]
    compile_program("plugin_in_gap.c", folder / "gap.so", *shared, *wide, "-DGAP")
    compile_program("plugin_reload.c", folder / "beta.so", *shared, "-DPLUGIN_BETA")
    program = compile_program("plugin_in_gap.c", folder / "plugin_in_gap", "-ldl")
    causeway.run(program)
    rows = {row["name"]: row for row in causeway.report()["samples"]["functions"]}
    assert rows["beta_plugin_work"]["module"] == "beta.so"
    causeway.run(program, flags=["--functions"])
    assert causeway.report().counts["beta_plugin_work"] == 1


def test_a_library_between_the_segments_of_another(causeway):
    check_library_in_a_gap(causeway)


def test_a_very_deep_stack_keeps_root_and_leaf(causeway):
    report = check(causeway, "deep_recursion")
    for name in ("main", "[...]", "work_at_recursion_bottom"):
        assert report.total(name) == pytest.approx(350, rel=0.05)


def test_constructors_are_sampled_with_whole_stacks(causeway):
    report = check(causeway, "constructor_threads")
    assert report.total("work_before_main") == pytest.approx(200, rel=0.1)
    assert report["samples"]["truncated"] == 0


def test_coroutines_have_whole_stacks(causeway):
    report = check(causeway, "tiny_stacks")
    assert report.total("run_coroutine") == pytest.approx(100, rel=0.15)
    assert report["samples"]["truncated"] <= 1


def test_a_region_open_at_a_fork_is_the_parents(causeway):
    report = check(causeway, "bare_forks")
    assert report.counts == {"parent": 1, "child": 5}
    assert report["problems"] == []


def test_handlers_and_contexts_that_block_everything_are_sampled(causeway, source):
    report = check(causeway, "handler_habits", "--sample-source", source)
    assert report.total("work_fully_masked") == pytest.approx(400, rel=0.06)


@pytest.mark.parametrize(
    "flags", ["address", "undefined", "leak", "thread", "thread -static-libtsan"]
)
def test_a_sanitized_program_runs(causeway, program, flags):
    sanitized = program("regions.c", "-pthread", *f"-fsanitize={flags}".split())
    if subprocess.run([sanitized, "nested", "1"], check=False).returncode:
        pytest.skip("the sanitizer does not work on this kernel")
    assert causeway.run(sanitized, "nested", 50_000, flags=["-q"]).stderr == ""
    report = causeway.report()
    assert report.counts["outer"] == 200_000 and report.total("nest") > 0

"""`causeway run --coverage`, against known counts, callgrind and gcov."""

import gzip
import json
import os
import runpy
import subprocess
import sys

import pytest
from mpi_support import open_mpi  # noqa: F401
from support import BUILD, PROGRAMS, ROOT, compile_program, need, share

ROUNDS = 300_000
MODES = ["functions", "blocks"]
executions = runpy.run_path(ROOT / "bench" / "callgrind.py")["executions"]


class Coverage(dict):
    @property
    def calls(self):
        return {row["name"]: row["count"] for row in self["functions"]}

    @property
    def reasons(self):
        rows = self["functions"] + self["uncounted"]
        return {row["name"]: row["reason"] for row in rows if "reason" in row}

    def lines(self, name):
        rows = (row for row in self["lines"] if row["file"] == str(PROGRAMS / name))
        return {row["line"]: row["count"] for row in rows}

    def line(self, name, text):
        (number,) = (
            number
            for number, line in enumerate((PROGRAMS / name).read_text().splitlines(), 1)
            if text in line
        )
        return self.lines(name)[number]


def read(causeway, *inputs):
    result = causeway("coverage", *(inputs or [causeway.recording]), "--json")
    return Coverage(json.loads(result.stdout))


def cover(causeway, mode, *command, flags=(), **options):
    """Also checks that the program prints what it does alone."""
    result = causeway.run(*command, flags=["--coverage", mode, *flags], **options)
    alone = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == alone.stdout
    coverage = read(causeway)
    assert coverage["complete"]
    return coverage


def assert_equals_callgrind(causeway, coverage, *command):
    need("valgrind")
    truth = executions([str(word) for word in command], causeway.folder)
    # Valgrind does not take these sections for part of the executable.
    rows = [row for row in coverage["entries"] if row["function"] not in ("_init", "_fini")]
    ours = {row["address"]: row["count"] for row in rows}
    assert any(ours.values())
    assert ours == {address: truth[address] for address in ours}


@pytest.fixture
def counted(program):
    return program("counted.c", "-pthread")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("how", "nr_works", "nr_leaves"),
    [("threads", 5, 5 * ROUNDS), ("churn", 1000, 30_000), ("children", 6, 6 * ROUNDS)],
)
def test_counts_are_exact(unprivileged, counted, mode, how, nr_works, nr_leaves):
    coverage = cover(unprivileged, mode, counted, how)
    assert [coverage.calls[name] for name in ("work", "leaf", "unused")] == [nr_works, nr_leaves, 0]
    if mode == "blocks":
        assert coverage.line("counted.c", "/* third */") == nr_leaves // 3
        assert coverage.line("counted.c", 'puts("unused")') == 0


def test_counts_outlive_a_sigkill_of_the_group(causeway, counted):
    causeway.run(counted, "kill", flags=["--coverage", "blocks"], status=-9)
    assert read(causeway).calls["leaf"] == ROUNDS


def test_signal_handlers_lose_no_count(causeway, counted):
    result = causeway.run(counted, "signals", flags=["--coverage", "blocks"])
    assert read(causeway).calls["leaf"] == int(result.stdout)


@pytest.mark.parametrize("mode", MODES)
def test_sampled_stacks_stay_whole(causeway, counted, mode):
    causeway.run(counted, "spin", flags=["--coverage", mode])
    stacks = [(stack, weight) for stack, weight in causeway.stacks() if stack[-1][0] != "["]
    assert all(stack[0] == "_start" for stack, _ in stacks if stack[-1] in ("work", "leaf"))
    assert share(stacks, "_start", "main", "work") > 0.9


BUILDS = [
    ("g++", "-O2"),
    ("g++", "-O0"),
    ("g++", "-Os", "-no-pie", "-fno-pie", "-static-libgcc", "-static-libstdc++"),
    ("clang++", "-O2", "-gdwarf-4"),
    ("clang++", "-O0", "-gdwarf-4", "-no-pie", "-fno-pie"),
]


@pytest.mark.parametrize("build", BUILDS, ids=" ".join)
def test_control_flow_is_unchanged(causeway, program, build):
    need(build[0])
    path = program("control_flow.cpp", "-pthread", *build[1:], compiler=build[0])
    expected = {"choose": 73, "thrower": 6, "show_callers": 3, "jump_out": 1, "coroutine": 1}
    for mode in MODES:
        coverage = cover(causeway, mode, path)
        assert {name: coverage.calls[name] for name in expected} == expected
    assert set(coverage.reasons) == {"interpret_by_offsets"}
    for text, count in [
        ("shared by two", 21),
        ("in two ways", 5),
        ('"never"', 0),
        ("after the", 0),
    ]:
        assert build[1] != "-O0" or coverage.line("control_flow.cpp", text) == count
    if build[1] != "-Os":
        assert_equals_callgrind(causeway, coverage, path)


@pytest.mark.parametrize("mode", MODES)
def test_assembly_with_no_room_to_spare(causeway, program, mode):
    path = program("tight_code_main.c", PROGRAMS / "tight_code.S")
    coverage = cover(causeway, mode, path)
    expected = {"one_byte": 3, "slide": 3, "is_zero": 3, "loop_in_head": 1, "computed": 3}
    assert {name: coverage.calls[name] for name in expected} == expected
    assert "holds data" in coverage.reasons["with_data"] and "with_data" not in coverage.calls
    assert causeway.report().mentions("could not be counted in full")
    if mode == "blocks":
        assert set(coverage.reasons) == {"with_data", "computed"}
        assert_equals_callgrind(causeway, coverage, path)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("flags", [(), ("-no-pie", "-fno-pie")])
def test_exceptions_from_faults_are_caught(causeway, program, mode, flags):
    need("g++")
    path = program("throw_from_fault.cpp", "-fnon-call-exceptions", *flags, compiler="g++")
    assert causeway.run(path, flags=["--coverage", mode]).stdout == "42\nunwound\ncaught\n"


def test_lines_agree_with_gcov(causeway, program):
    need("gcov")
    twin = compile_program("counted.c", causeway.folder / "twin", "-O0", "--coverage", "-pthread")
    subprocess.run([twin, "churn"], check=True)
    (data,) = causeway.folder.glob("*.gcda")
    subprocess.run(["gcov", "-j", data], cwd=causeway.folder, check=True, capture_output=True)
    (report,) = causeway.folder.glob("*.gcov.json.gz")
    (file,) = json.loads(gzip.decompress(report.read_bytes()))["files"]
    theirs = {line["line_number"]: line["count"] > 0 for line in file["lines"]}
    ours = cover(causeway, "blocks", program("counted.c", "-O0", "-pthread"), "churn")
    ours = {line: count > 0 for line, count in ours.lines("counted.c").items()}
    # gcov counts the opening brace of some functions, such as those that call fork().
    text = (PROGRAMS / "counted.c").read_text().splitlines()
    assert {text[line - 1] for line, _ in set(ours.items()) ^ set(theirs.items())} <= {"{"}
    assert len(ours) > 60


def test_runs_add_up_and_reach_genhtml_and_python(causeway, counted):
    for name in ("plain", "unused"):
        summary = causeway("run", "--coverage", "blocks", "-o", f"{name}.cway", "--", counted, name)
        assert "Covered:" in summary.stderr
    assert "\nunused  counted.c:" in causeway("coverage", "plain.cway").stdout
    both = read(causeway, "plain.cway", "unused.cway")
    assert (both.calls["leaf"], both.calls["unused"]) == (2 * ROUNDS, 1)
    (work,) = (row for row in both["functions"] if row["name"] == "work")
    assert (work["module"], work["signature"]) == ("counted", "void *work(void *)")

    script = (
        "from causeway.coverage import *; total, rows = load('plain.cway');"
        "print(get_top(rows, 1)[0].count, 'unused' in total.get_uncovered_functions())"
    )
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=causeway.folder, env=environment, text=True
    )
    assert printed == f"{ROUNDS} True\n"
    causeway("export", "plain.cway", "--format", "lcov", "-o", "plain.info")
    assert f"FNDA:{ROUNDS},leaf\n" in (causeway.folder / "plain.info").read_text()
    need("genhtml")
    subprocess.run(["genhtml", "-q", "plain.info"], cwd=causeway.folder, check=True)


def test_libraries_are_counted_on_request(causeway, program):
    host = program("counted_host.c", "-pthread")
    library = program("counted.c", "-shared", "-fPIC")
    assert "leaf" not in cover(causeway, "blocks", host, library).calls
    flags = ["--functions-restrict-module", "counted$", "--functions-exclude", "^work$"]
    calls = cover(causeway, "blocks", host, library, flags=flags).calls
    assert calls["leaf"] == 600_000 and not {"work", "help"} & set(calls)


def test_a_script_s_helpers_are_left_out(causeway, counted):
    script = causeway.folder / "suite"
    script.write_text(f"#!/bin/sh\n{counted}; {counted}; ls /\n")
    script.chmod(0o755)
    coverage = cover(causeway, "functions", script)
    assert {row["module"] for row in coverage["functions"]} == {"counted"}
    assert coverage.calls["main"] == 2


def test_what_cannot_be_done_is_said(causeway, counted):
    assert "one of them" in causeway.refuses(
        "run", "--coverage=blocks", "--functions", "--", "true"
    )
    assert "not apply" in causeway.refuses("run", "--coverage=blocks", "--dry-run", "--", "true")
    causeway.run(counted, flags=["--coverage", "blocks", "--max-counters", "5"])
    assert not causeway.report()["complete"]
    assert "Raise --max-counters" in causeway.refuses("coverage", causeway.recording)


@pytest.mark.parametrize("flags", [[], ["--keep-last", "60s"]], ids=["whole", "flight"])
def test_ranks_under_one_recorder_are_counted_apart(causeway, open_mpi, counted, flags):  # noqa: F811
    script = f'{counted}; [ "$OMPI_COMM_WORLD_RANK" = 0 ] || {counted}; exec "$0" 0'
    command = [*open_mpi.mpirun(2), "sh", "-c", script, open_mpi.build("causal/ranks.c")]
    causeway.run(*command, flags=["--coverage", "functions", *flags])
    leaves = [read(causeway, causeway.recording, "--rank", n).calls["leaf"] for n in (0, 1)]
    assert leaves[0] and leaves[1] == 2 * leaves[0]
    assert read(causeway).calls["leaf"] == sum(leaves)

"""--functions: exact counts, with the program's behaviour and its sampled stacks unchanged."""

import json
import os
import random
import re
import signal
import subprocess

import pytest
from support import MS, ROOT, compile_program, need, share
from test_programs import build, check

EVERYTHING = "--functions=."
CALLS = ROOT / "bench" / "calls.c"
# Of `calls 4000`.
CALL_COUNTS = {"main": 1, "outer": 1000, "middle": 1000, "leaf": 2000}


@pytest.fixture(params=["gcc", "clang"])
def habits(request, program):
    need(request.param)
    return program("functions/habits.c", "-pthread", compiler=request.param)


def trace(causeway, *command, flags=(EVERYTHING,)):
    """The report of a run that behaved as the program does alone."""
    alone = subprocess.run(command, capture_output=True, text=True, check=False)
    assert alone.returncode in (0, -signal.SIGKILL), alone
    status = 128 - alone.returncode if alone.returncode else 0
    assert causeway.run(*command, flags=flags, status=status).stdout == alone.stdout
    report = causeway.report()
    report.assert_whole()
    return report


def counts_of(report, *names):
    return tuple(report.counts.get(name, 0) for name in names)


def own_counts(report):
    return {name: count for name, count in report.counts.items() if name in CALL_COUNTS}


def calls_by_name(report):
    return {
        row["name"]: (row["calls"], row["timed"]) for row in report["function_tracing"]["functions"]
    }


def listing(causeway, command, *flags):
    modules = json.loads(causeway("run", "--dry-run", "--json", *flags, "--", command).stdout)
    return {row["name"]: row for module in modules["modules"] for row in module["functions"]}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    [
        "-O2",
        "-O0",
        "-no-pie -fcf-protection",
        "-fno-asynchronous-unwind-tables",
        "-fpatchable-function-entry=7,2",
        "-finstrument-functions",
    ],
)
def test_counts_are_exact(causeway, program, compiler, flags):
    need(compiler)
    report = trace(causeway, program(CALLS, *flags.split(), compiler=compiler), "4000")
    assert own_counts(report) == CALL_COUNTS
    assert {span["category"] for span in report["spans"]} == {"function"}
    spans = report.spans
    assert spans["outer"]["total_ns"] - spans["outer"]["self_ns"] == spans["middle"]["total_ns"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-pg", "-pg -mfentry", "-pg -fno-pie -no-pie"])
def test_gprof_still_gets_its_call_graph(causeway, program, compiler, flags):
    need(compiler)
    built = program(CALLS, *flags.split(), compiler=compiler)
    causeway.run(built, 4000, flags=[EVERYTHING])
    assert own_counts(causeway.report()) == CALL_COUNTS
    table = subprocess.check_output(["gprof", "-bp", built], cwd=causeway.folder, text=True)
    rows = [row for row in map(str.split, table.splitlines()) if len(row) == 7]
    calls = {row[6]: int(row[3]) for row in rows if row[6] in CALL_COUNTS}
    assert {"main": 1, **calls} == CALL_COUNTS


def test_compiler_hooks_tell_of_inlined_functions(causeway, program):
    habits = program("functions/habits.c", "-pthread", "-finstrument-functions")
    report = trace(causeway, habits, "jumps")
    assert counts_of(report, "fall", "spin_us", "leaf") == (500, 1, 2)
    assert report.spans["spin_us"]["total_ns"] >= 100 * MS


def test_awkward_entries(causeway, program):
    shapes = program("functions/shapes.S")
    rows = listing(causeway, shapes, EVERYTHING)
    assert "loops_from_afar.cold" not in {row["symbol"] for row in rows.values()}
    refused = {"one_byte", "is_jumped_into", "has_a_table_to_its_start"}
    report = trace(causeway, shapes)
    assert (report.counts["runs_on"], rows["is_run_into"]["status"]) == (20000, "unpatchable")
    assert report.mentions("3 functions of shapes could not be patched")
    names = re.findall(
        r"^function (\w+)(?:,|$)", (ROOT / "tests/programs/functions/shapes.S").read_text(), re.M
    )
    for name in names:
        assert bool(rows[name]["reason"]) == (name in refused), rows[name]
        expected = (
            0 if name in refused else {"main": 1, "shorter_than_a_jump": 100000}.get(name, 20000)
        )
        assert report.counts.get(name, 0) == expected, name


def test_tail_calls_and_jump_tables(causeway, habits):
    report = trace(causeway, habits, "tails")
    assert counts_of(report, "even", "odd", "pick", "leaf") == (1500001, 1500000, 600, 300)
    assert report.spans["forward"]["total_ns"] >= report.spans["spin"]["total_ns"] >= 20 * MS


def test_vector_registers_and_errno(causeway, habits):
    assert counts_of(trace(causeway, habits, "vectors"), "blend", "extended") == (50000, 50000)


def test_longjmp_ends_calls_at_once(causeway, habits):
    report = trace(causeway, habits, "jumps")
    assert counts_of(report, "fall", "leaf") == (500, 2)
    assert report.spans["jumps"]["self_ns"] >= 100 * MS


def test_coroutines(causeway, habits):
    report = trace(causeway, habits, "coroutines")
    assert counts_of(report, "task_body", "yield", "leaf", "resume_all") == (3, 300, 600, 2)


@pytest.mark.parametrize("habit", ["signals", "escaping_signals"])
def test_handlers_that_interrupt_the_hooks(causeway, habits, habit):
    report = trace(causeway, habits, habit)
    assert counts_of(report, "in_handler", "spin") == (300, 1)
    if habit == "signals":
        assert report.counts["leaf"] == 2 * report.counts["middle"]
    assert report.spans["main"]["total_ns"] >= report.spans["middle"]["total_ns"]


def test_forks_and_sigkill(causeway, habits):
    report = trace(causeway, habits, "forks")
    assert counts_of(report, "main", "split", "middle", "leaf") == (1, 2, 8, 16)


def test_cancellation_runs_cleanup_handlers(causeway, habits):
    assert counts_of(trace(causeway, habits, "cancellation"), "wait_for_ever", "clean_up") == (2, 2)


def test_deep_recursion(causeway, habits):
    assert counts_of(trace(causeway, habits, "recursion"), "descend") == (200001,)
    stacks = [row for row in causeway.stacks() if "spin" in row[0]]
    assert share(stacks, "main", "descend", "spin") > 0.5


def test_the_program_sees_true_return_addresses(causeway, habits):
    report = trace(causeway, habits, "return_addresses")
    names = ("who_calls", "ask_who_calls", "find_next", "print_stack")
    assert counts_of(report, *names) == (2, 1, 1, 5)
    assert report.mentions("could be counted but not timed")


def test_sampled_stacks_stay_whole(causeway, habits):
    trace(causeway, habits, "stacks", flags=[EVERYTHING, "--wall", "--sample", "5000"])
    stacks = causeway.stacks()
    inside = [stack for stack, _ in stacks if {"leaf", "middle", "spin", "nap"} & set(stack)]
    assert {"middle", "spin", "nap"} <= {name for stack in inside for name in stack}
    for stack in inside:
        assert stack[0] == "_start" and stack[stack.index("main") + 1] == "stacks", stack
    for stack in inside + [stack for stack, _ in stacks if "cw_traced_return" in stack]:
        assert not any(name.startswith(("[unknown", "0x", "[trunc")) for name in stack), stack


def test_regions_may_cross_functions_and_pauses_hold(causeway, habits):
    report = trace(causeway, habits, "regions")
    assert counts_of(report, "across", "open_region", "close_region", "middle") == (1, 1, 1, 1)
    assert report.spans["across"]["total_ns"] >= report.spans["spin"]["total_ns"]


@pytest.mark.parametrize(
    ("compiler", "flags", "nr_threads"),
    [
        ("g++", "", 30),
        ("clang++", "", 30),
        ("g++", "-static-libgcc -static-libstdc++", 0),
        ("g++", "-Wl,--no-as-needed -l:libunwind.so.8", 0),
    ],
)
def test_exceptions_and_cancellation(causeway, program, compiler, flags, nr_threads):
    need(compiler)
    throws = program("functions/throws.cpp", "-pthread", *flags.split(), compiler=compiler)
    report = trace(causeway, throws, str(nr_threads))
    names = ("catches(int)", "throw_from(int)", "guard(void*)", "Counted::~Counted()")
    assert counts_of(report, *names) == (100, 250, nr_threads, 250 + nr_threads)


@pytest.mark.parametrize(
    "name",
    [
        "exec_chain",
        "fork_threaded",
        "own_handlers",
        "own_allocator",
        "racing_unloads",
        "throw_and_jump",
        "tiny_stacks",
        "job_wrapper",
    ],
)
def test_programs_that_profilers_tend_to_break(unprivileged, name):
    check(unprivileged, name, EVERYTHING)


def test_libraries_and_dlopen(causeway):
    command = build("plugin_reload", causeway.folder)
    both = trace(causeway, *command, flags=["--functions"]).counts
    assert both["alpha_plugin_work"] > 0 and both["beta_plugin_work"] > 0
    one = trace(causeway, *command, flags=["--functions-exclude-module", "^libalpha"]).counts
    assert "alpha_plugin_work" not in one and one["beta_plugin_work"] == both["beta_plugin_work"]


def test_a_library_that_starts_unseen_is_named(causeway):
    command = build("plugin_reload", causeway.folder)
    flags = ["-shared", "-fPIC", "-DPLUGIN_BETA", "-nostartfiles"]
    compile_program("plugin_reload.c", causeway.folder / "plugins" / "libbeta.so", *flags)
    report = trace(causeway, *command)
    assert report.mentions("libbeta.so was not patched") and report.counts["alpha_plugin_work"]


def test_libc_is_traced_only_if_named(causeway, program):
    calls = program(CALLS)
    assert "printf" not in trace(causeway, calls, "4").counts
    report = trace(causeway, calls, "4", flags=[EVERYTHING, "--functions-include-module=^libc[.]"])
    assert counts_of(report, "printf", "leaf") == (1, 2)


@pytest.mark.parametrize(
    ("flags", "traced"),
    [
        (["--functions"], "main"),
        (["--functions=^(leaf|outer)$"], "leaf outer"),
        (["--functions=leaf", "--functions-restrict", "mid"], "leaf middle"),
        (["--functions", "--functions-include", "leaf"], "main leaf"),
        ([EVERYTHING, "--functions-exclude", "mid"], "main outer leaf"),
        ([EVERYTHING, "--functions-depth", "2"], "main outer"),
        (["--functions-min-instructions", "2"], "main outer middle leaf"),
        ([EVERYTHING, "--functions-min-bytes", "100"], "main"),
        ([EVERYTHING, "--functions-restrict-module", "libnothing"], ""),
    ],
)
def test_selection(causeway, program, flags, traced):
    report = trace(causeway, program(CALLS), "4000", flags=flags)
    assert own_counts(report) == {name: CALL_COUNTS[name] for name in traced.split()}
    assert report.mentions("found nothing to trace") == (not traced)


@pytest.mark.parametrize(
    ("pattern", "traced"),
    [
        ("^Box::get$", {"Box<int>::get<1>() const", "Box<int>::get<2>() const"}),
        ("^Box<int>::get<2>$", {"Box<int>::get<2>() const"}),
        ("^operator<$", {"operator< <int>(Box<int>, int)"}),
    ],
)
def test_templates_go_by_the_names_in_their_source(causeway, program, pattern, traced):
    templates = program("functions/templates.cpp", "-O0", compiler="g++")
    rows = listing(causeway, templates, f"--functions={pattern}")
    assert {name for name, row in rows.items() if row["status"] == "traced"} == traced


def test_a_stripped_program_is_traced_by_address(causeway, program):
    leaf = listing(causeway, program(CALLS))["leaf"]
    assert (leaf["status"], leaf["reason"]) == ("left out", "it is tiny")
    stripped = compile_program(CALLS, causeway.folder / "calls", "-s")
    assert trace(causeway, stripped, "4000").counts[f"calls+{leaf['address']:#x}"] == 2000


def test_frequent_functions_are_reduced_to_counts(causeway, program):
    flags = [EVERYTHING, "--functions-limit", "300", "--functions-count", "mid"]
    calls = calls_by_name(trace(causeway, program(CALLS), "4000", flags=flags))
    assert [calls[name] for name in CALL_COUNTS] == [(1, 1), (1000, 300), (1000, 0), (2000, 300)]
    compared = causeway("diff", causeway.recording, causeway.recording).stdout
    assert "3,400 calls in" in compared and "were only counted" in compared


def test_distortion_is_estimated_and_calls_are_small(causeway, program):
    summary = causeway.run(program(CALLS), "2000000", flags=[EVERYTHING]).stderr
    assert "--functions-limit" in summary
    tracing = causeway.report()["function_tracing"]
    assert tracing["call_cost_ns"] > 0
    assert tracing["functions"][0] == {
        "name": "leaf",
        "calls": 1000000,
        "timed": 1000000,
        "distortion_ns": 1000000 * tracing["call_cost_ns"],
        "distorted": True,
    }
    assert sum(path.stat().st_size for path in causeway.recording.iterdir()) < 4 * 2000000


def test_the_summary_leads_with_the_call_that_took_the_time(causeway, program):
    habits = program("functions/habits.c", "-pthread")
    summary = causeway.run(habits, "jumps", flags=[EVERYTHING]).stderr
    assert re.search(r"Region or call\n.*  jumps\n", summary)


def test_dropped_calls_are_counted(causeway, program):
    flags = ["--functions=leaf", "--on-full", "drop", "--buffer", "4K"]
    report = causeway.profile(program(CALLS), "2000000", flags=flags)
    assert report.counts["leaf"] + report["dropped_events"] == 1000000


def test_dry_run_runs_nothing(causeway, program):
    result = causeway("run", "--functions=^(leaf|_start)$", "--dry-run", "--", program(CALLS))
    assert "checksum" not in result.stdout and not list(causeway.folder.iterdir())
    assert re.search(r"traced .* leaf\n", result.stdout)
    assert "_start: it is entered other than by calls" in result.stdout
    assert "libc.so.6 is left out" in result.stdout


def test_damaged_files_are_listed_or_refused(causeway, program):
    whole, damaged = program("functions/shapes.S").read_bytes(), causeway.folder / "damaged"
    chance = random.Random(1)
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", "30"))):
        data = bytearray(whole)
        for _ in range(200):
            data[chance.randrange(1024, len(data))] = chance.choice([0, 255, chance.randrange(256)])
        damaged.write_bytes(data)
        damaged.chmod(0o755)
        with causeway.start("run", EVERYTHING, "--dry-run", "--", damaged) as process:
            process.communicate()
        assert process.returncode in (0, 2)


def test_refusals(causeway):
    assert "no regular expression" in causeway.refuses("run", "--functions=(", "--", "true")
    assert "cannot find" in causeway.refuses("run", "--dry-run", "--", "./missing")
    assert "no ELF file" in causeway.refuses("run", "--dry-run", "--", ROOT / "tools" / "lint")

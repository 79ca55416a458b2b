"""OpenMP on the host: through OMPT, at libgomp's entry points, and with --libomp."""

import os
import re
import subprocess
from pathlib import Path

import openmp
import pytest
from support import MS, PROGRAMS

THREADS, ROUNDS = 3, 20
FIBONACCI_WAITS = 88

ON_EVERY_RUNTIME = {
    "parallel @ one_region": ROUNDS,
    "implicit task @ one_region": ROUNDS * THREADS,
    "join @ one_region": ROUNDS,
    "barrier @ orphan": ROUNDS * THREADS,
    "barrier @ barriers": ROUNDS * THREADS,
    "implicit task @ sharing": THREADS,
    "parallel @ combined": 2,
    "implicit task @ combined": 2 * THREADS,
    "parallel @ nested": 1 + 2,
    "implicit task @ nested": 2 + 2 * THREADS,
    "parallel @ serial": ROUNDS,
    "implicit task @ serial": ROUNDS,
    "task @ fibonacci": 2 * FIBONACCI_WAITS,
    "taskwait @ fibonacci": FIBONACCI_WAITS,
    "task @ dependent": ROUNDS,
    "depend @ dependent": ROUNDS,
    "taskloop @ taskloop": 1,
    "task @ taskloop": 8 + THREADS,
    "critical wait @ locks": 2 * ROUNDS * THREADS,
    "critical @ locks": 2 * ROUNDS * THREADS,
    "lock wait @ failed_test": 1,
    "teams @ league": 1,
}
CASES = "regions barriers sharing combined nested serial tasks dependent taskloop locks"
CASES += " failed_test league"


@pytest.fixture(params=["libgomp", "ompt", "--libomp"])
def runtime(request):
    return request.param


@pytest.fixture
def constructs(causeway, program, runtime):
    """Records cases of constructs.c."""
    if runtime != "libgomp":
        openmp.clang()
    compiler = openmp.clang() if runtime == "ompt" else "gcc"
    executable = openmp.build(program, "constructs.c", compiler=compiler)
    flags = ["--libomp"] if runtime == "--libomp" else []

    def run(*cases):
        _, report = openmp.record(causeway, executable, *cases, flags=flags)
        report.assert_whole()
        return report

    return run


def test_counts_are_exact(constructs, runtime):
    report = constructs(*CASES.split())
    counts = openmp.counts(report)
    expected = {**ON_EVERY_RUNTIME, "lock @ locks": 2 * ROUNDS * THREADS}
    if runtime != "libgomp":
        expected |= {
            "single @ sharing": 1,
            "lock @ locks": 3 * ROUNDS * THREADS,
            "lock wait @ locks": 4 * ROUNDS * THREADS,
            "initial task @ league": 2,
        }
    if runtime == "ompt":
        expected |= {
            "loop @ sharing": THREADS,
            "sections @ sharing": THREADS,
            "implicit barrier @ sharing": 3 * THREADS,
        }
    assert {name: counts[name] for name in expected} == expected
    (version,) = report["openmp"]["runtimes"]
    assert version.startswith("GNU libgomp, interface GOMP_" if runtime == "libgomp" else "LLVM")


def test_regions_have_their_lines_and_arguments(causeway, constructs):
    regions = constructs("regions", "combined")["openmp"]["regions"]
    source = (PROGRAMS / "openmp" / "constructs.c").read_text().splitlines()
    assert len(regions) == 3
    for region in regions:
        assert Path(region["file"]).name == "constructs.c"
        # GCC may give the line before the directive.
        assert "#pragma omp parallel" in "".join(source[region["line"] - 1 : region["line"] + 1])
    tasks = openmp.timeline(causeway, "implicit task @ one_region")
    assert sorted(task["args"]["index"] for task in tasks) == sorted([*range(THREADS)] * ROUNDS)
    assert {task["args"]["size"] for task in tasks} == {THREADS}
    assert openmp.timeline(causeway, "parallel @ one_region")[0]["args"]["requested"] == THREADS


def test_dependences_have_their_address_and_type(causeway, constructs):
    constructs("dependent")
    inout = 3
    depends = [span["args"] for span in openmp.timeline(causeway, "depend @ dependent")]
    assert len(depends) == ROUNDS and len({depend["address"] for depend in depends}) == 1
    assert {depend["type"] for depend in depends} == {inout}


def test_gccs_depend_objects_have_the_standards_types(causeway, program):
    openmp.record(causeway, openmp.build(program, "depend_objects.c"))
    types = [span["args"]["type"] for span in openmp.timeline(causeway, "depend @ main")]
    assert types == [1, 2, 3, 4, 7]


def test_an_untied_task_counts_once(constructs):
    report = constructs("untied", "regions")
    counts = openmp.counts(report)
    assert sum(n for name, n in counts.items() if name.startswith("task @")) == 4 * ROUNDS
    assert sum(n for name, n in counts.items() if name.startswith("taskgroup @")) == 2 * ROUNDS
    assert counts["implicit task @ one_region"] == ROUNDS * THREADS


def test_a_detached_task_counts_once(constructs, runtime):
    if runtime == "--libomp":
        pytest.skip("LLVM's runtime does not take GCC's detached tasks")
    assert openmp.counts(constructs("detached"))["task @ detached"] == 1


def test_a_users_region_may_hold_a_barrier(causeway, constructs):
    constructs("phases")
    (phase,) = openmp.timeline(causeway, "phase")
    report = causeway.report("--region", "phase")
    assert phase["dur"] > 0 and report.spans["phase"]["self_ns"] < report.spans["phase"]["total_ns"]


def test_work_wait_and_imbalance_are_what_the_program_measured(causeway, program, runtime):
    if runtime != "libgomp":
        openmp.clang()
    shares = openmp.build(
        program, "shares.c", compiler=openmp.clang() if runtime == "ompt" else "gcc"
    )
    flags = ["--libomp"] if runtime == "--libomp" else []
    truth = {}
    for line in causeway.run(
        shares, flags=flags, env={**os.environ, **openmp.QUIET}
    ).stdout.splitlines():
        name, *work_ns = line.split()
        truth.setdefault(f"parallel @ {name}", []).append([int(ns) for ns in work_ns])
    regions = {row["name"]: row for row in causeway.report()["openmp"]["regions"]}
    assert regions.keys() == truth.keys()
    for name, calls in truth.items():
        region, near = regions[name], {"abs": 0.1 * sum(map(sum, calls))}
        assert (region["count"], region["threads"]) == (len(calls), 2)
        assert region["thread_work_ns"] == pytest.approx([*map(sum, zip(*calls))], **near), name
        imbalance_ns = sum(max(call) - sum(call) / 2 for call in calls)
        assert region["imbalance_ns"] == pytest.approx(imbalance_ns, **near), name
        assert region["work_ns"] + region["wait_ns"] == pytest.approx(
            2 * region["total_ns"], abs=MS
        )

    first, second = map(sum, zip(*truth["parallel @ uneven"]))
    text = causeway("report", causeway.recording).stdout
    said = re.search(r"@ uneven.*\n +thread 1 works ([\d.]+)x as long as thread 0", text)
    assert float(said[1]) == pytest.approx(second / first, rel=0.15)


def test_a_worker_is_not_in_a_region_that_has_ended(causeway, constructs):
    constructs("regions")
    regions = openmp.timeline(causeway, "parallel @ one_region")
    tasks = openmp.timeline(causeway, "implicit task @ one_region")
    for i, task in enumerate(tasks):
        region = regions[i // THREADS]
        assert task["ts"] + task["dur"] <= region["ts"] + region["dur"] + 1


@pytest.mark.parametrize("flag", ["-fno-plt", "-no-pie", "-O0", "-fcf-protection"])
def test_other_ways_to_build(causeway, program, flag):
    flags = [flag, "-fno-pie"] if flag == "-no-pie" else [flag]
    executable = openmp.build(program, "constructs.c", *flags)
    counts = openmp.counts(openmp.record(causeway, executable, "regions", "barriers")[1])
    assert counts["parallel @ one_region"] == ROUNDS
    assert counts["barrier @ orphan"] == ROUNDS * THREADS


def test_a_stripped_program_is_named_by_its_module(causeway, program):
    executable = openmp.build(program, "constructs.c", "-s")
    (region,) = openmp.record(causeway, executable, "regions")[1]["openmp"]["regions"]
    assert region["name"].startswith("parallel @ constructs") and region["count"] == ROUNDS


def test_cplusplus_tasks_copy_their_data(causeway, program):
    _, report = openmp.record(causeway, openmp.build(program, "copies.cpp", compiler="g++"))
    (tasks,) = (
        n
        for name, n in openmp.counts(report).items()
        if name.startswith("task @ Solver<long>::step")
    )
    assert tasks == 10


def test_fortran(causeway, program):
    _, report = openmp.record(causeway, openmp.build(program, "sweep.f90", compiler="gfortran"))
    (region,) = report["openmp"]["regions"]
    assert region["name"].rstrip("_") == "parallel @ sweep"
    assert (region["count"], region["threads"]) == (10, 2)


def test_programs_from_before_gcc_4_9(causeway, program):
    counts = openmp.counts(openmp.record(causeway, openmp.build(program, "old_abi.c"))[1])
    assert (counts["parallel @ main"], counts["implicit task @ main"]) == (10, 30)


@pytest.fixture
def wheel(causeway, program):
    """A library that brings its own renamed copy of libgomp."""
    old, new = b"libgomp.so.1\0", b"libcopy.so.1\0"
    library = openmp.build(program, "constructs.c", "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN")
    found = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True).strip()
    for source, name in ((Path(found), "libcopy.so.1"), (library, "wheel.so")):
        (causeway.folder / name).write_bytes(source.read_bytes().replace(old, new))
    return causeway.folder / "wheel.so"


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_libraries_that_come_and_go_keep_their_own_runtimes(causeway, program, wheel, binding):
    libraries = [wheel, openmp.build(program, "constructs.c", "-shared", "-fPIC")]
    libraries.append(
        openmp.build(program, "constructs.c", "-shared", "-fPIC", compiler=openmp.clang())
    )
    loader = program("openmp/loader.c", "-ldl")
    output, report = openmp.record(causeway, loader, binding, *libraries, flags=["--sample", "off"])
    report.assert_whole()
    assert output == "0 0\n"
    assert openmp.counts(report)["implicit task @ one_region"] == 2 * 3 * ROUNDS * THREADS


def test_it_can_be_turned_off(causeway, program):
    for compiler in ("gcc", openmp.clang()):
        executable = openmp.build(program, "constructs.c", compiler=compiler)
        _, report = openmp.record(causeway, executable, "regions", flags=["--no-trace", "openmp"])
        assert not openmp.counts(report) and not report["openmp"]["regions"]


def test_libomp_keeps_the_threads_places(causeway, program):
    openmp.clang()
    output, _ = openmp.record(
        causeway,
        openmp.build(program, "places.c"),
        flags=["--libomp"],
        OMP_PROC_BIND="true",
        OMP_PLACES="threads",
    )
    assert int(output) == len(os.sched_getaffinity(0))


def own_tool(program, how, *flags):
    """The program and its variables."""
    compiler, source = openmp.clang(), PROGRAMS / "openmp" / "tool.c"
    if how == "built in":
        return openmp.build(program, "constructs.c", source, *flags, compiler=compiler), {}
    tool = program(source, "-shared", "-fPIC", *flags, compiler=compiler)
    if how == "linked":
        return openmp.build(
            program, "constructs.c", "-Wl,--no-as-needed", tool, compiler=compiler
        ), {}
    return openmp.build(program, "constructs.c", compiler=compiler), {
        "OMP_TOOL_LIBRARIES": f"/absent.so:{tool}"
    }


@pytest.mark.parametrize("how", ["built in", "linked", "listed"])
def test_the_programs_own_tool_gets_the_events(causeway, program, how):
    executable, variables = own_tool(program, how)
    output, report = openmp.record(causeway, executable, "regions", **variables)
    assert f"the tool saw {ROUNDS} regions" in output
    assert not report["complete"]
    assert report.mentions("the executable" if how == "built in" else "/tool, since")
    assert openmp.record(
        causeway, executable, "regions", flags=["--no-trace", "openmp"], **variables
    )[1]["complete"]


@pytest.mark.parametrize("how", ["built in", "linked", "listed"])
def test_a_tool_that_declines_leaves_them_to_us(causeway, program, how):
    executable, variables = own_tool(program, how, "-DDECLINE")
    output, report = openmp.record(causeway, executable, "regions", **variables)
    report.assert_whole()
    assert "was asked" in output and openmp.counts(report)["parallel @ one_region"] == ROUNDS


def test_archer_keeps_working(causeway, program):
    try:
        executable = openmp.build(
            program, "constructs.c", "-fsanitize=thread", compiler=openmp.clang()
        )
        variables = {
            "ARCHER_OPTIONS": "verbose=1",
            "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
        }
        variables["LD_LIBRARY_PATH"] = str(openmp.llvm_folder())
        output, report = openmp.record(causeway, executable, "regions", **variables)
    except subprocess.CalledProcessError:
        pytest.skip("ThreadSanitizer does not work here")
    assert "Archer detected OpenMP application with TSan" in output
    assert report.mentions("libarcher.so")

"""The findings on threads, Python, OpenMP and MPI: each on a fault, and on its twin without."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import openmp
import pytest
from findings import faults, findings_of, worst
from mpi_support import open_mpi  # noqa: F401
from pythons import every_python, marked_lines
from support import MS, ONE_CORE, PROGRAMS
from traces import write

THREADS = PROGRAMS / "findings" / "threads.c"
OPENMP = PROGRAMS / "findings" / "openmp.c"
INTERPRETER = PROGRAMS / "findings" / "interpreter.py"
pytestmark = pytest.mark.judged_by_time
needs_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")
needs_looks = pytest.mark.skipif(
    not Path("/proc/self/schedstat").exists(), reason="the kernel keeps no scheduler statistics"
)


@pytest.fixture
def threads(program):
    return program(THREADS, "-pthread")


def found_in(causeway, *command, flags=(), **options):
    causeway.run(*command, flags=["-q", *flags], **options)
    return findings_of(causeway)


def place(finding):
    return finding["function"], Path(finding["file"]).name, finding["line"]


def test_a_hot_function(causeway, threads):
    found = found_in(causeway, threads, "hot")
    assert set(found) == {"hot-function"}
    assert place(found["hot-function"])[:2] == ("solve", "threads.c")
    assert found["hot-function"]["at_stake_ns"] == pytest.approx(160 * MS, rel=0.2)
    assert not found_in(causeway, threads, "hot", "fixed")


def test_a_hot_lambda_is_named_by_its_place(causeway, program):
    source = PROGRAMS / "causal" / "lambdas.cpp"
    hot = found_in(causeway, program(source, "-pthread", "-lstdc++"))["hot-function"]
    name = f"{{lambda at lambdas.cpp:{marked_lines(source)['slow']}}}::operator()"
    assert hot["function"] == name and hot["title"].startswith(name)


def test_findings_open_the_summary_and_the_report(causeway, threads):
    summary = causeway.run(threads, "hot").stderr
    for text in summary, causeway("report", causeway.recording).stdout:
        assert text.index("solve is a hot function") < text.index("Self time")
        assert "threads.c:" in text and "try  Call it less often" in text
        assert max(map(len, text[text.index("At stake") :].split("\n\n")[0].splitlines())) <= 100


@needs_cores
@needs_looks
@pytest.mark.parametrize("flags", [[], ["--trace", "pthread"]], ids=["default", "traced"])
@pytest.mark.parametrize(("case", "function"), [("mutex", "update"), ("rwlock", "rewrite")])
def test_a_contended_lock(causeway, threads, flags, case, function):
    found = found_in(causeway, threads, case, flags=flags)
    assert faults(found) == {"contended-lock"}
    assert place(found["contended-lock"]) == (function, "threads.c", marked_lines(THREADS)[case])
    assert "contended-lock" not in found_in(causeway, threads, case, "fixed", flags=flags)


def test_a_thread_with_nothing_to_do_loses_nothing_to_a_lock(causeway, threads):
    assert not faults(found_in(causeway, threads, "gate"))


@needs_cores
def test_a_serial_phase(causeway, threads):
    found = found_in(causeway, threads, "serial")
    assert faults(found) == {"serial-phase"} and found["serial-phase"]["function"] == "prepare"
    assert found["serial-phase"]["at_stake_ns"] == pytest.approx(100 * MS, rel=0.4)
    assert not faults(findings_of(causeway, "--to", "0.15"))
    assert not faults(found_in(causeway, threads, "serial", "fixed"))


def test_on_one_core_no_phase_is_serial(causeway, threads):
    assert not faults(found_in(causeway.behind(*ONE_CORE), threads, "serial"))


@needs_looks
def test_waiting(unprivileged, threads):
    found = found_in(unprivileged, threads, "waiting")
    assert (worst(found)["rule"], worst(found)["function"]) == ("waiting", "fetch")
    assert worst(found)["at_stake_ns"] == pytest.approx(600 * MS, rel=0.3)
    assert "waiting" not in found_in(unprivileged, threads, "waiting", "fixed")


@needs_looks
def test_waiting_for_a_thread_that_lacks_a_core_is_no_idleness(causeway, threads):
    rivals = [subprocess.Popen([*ONE_CORE, "sh", "-c", "while :; do :; done"]) for _ in range(3)]
    try:
        assert "waiting" not in found_in(causeway, *ONE_CORE, threads, "delegate")
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@needs_cores
@needs_looks
@every_python
def test_the_gil(causeway, python):
    found = found_in(causeway, python, INTERPRETER, "gil")
    assert faults(found) == {"gil"} and place(found["gil"])[:2] == ("count", "interpreter.py")


@needs_cores
def test_threads_that_release_the_gil_or_hardly_need_it(causeway):
    assert "gil" not in found_in(causeway, sys.executable, INTERPRETER, "gil", "fixed")
    assert "gil" not in found_in(causeway, sys.executable, INTERPRETER, "poller")


@needs_cores
def test_the_gil_by_its_spans_alone(causeway):
    flags = ["--trace", "gil", "--no-trace", "metrics"]
    found = found_in(causeway, sys.executable, INTERPRETER, "gil", flags=flags)
    assert found["gil"]["function"] == "count"


def beside(causeway, module, source):
    write(causeway, module, source)
    return {**os.environ, "PYTHONPATH": str(causeway.folder)}


@needs_looks
def test_a_slow_data_loader(causeway):
    source = """import time
class DataLoader:
    def __init__(self, seconds):
        self.pauses = iter([seconds] * 20)
    def __iter__(self):
        return self
    def __next__(self):
        time.sleep(next(self.pauses))
"""
    env = beside(causeway, "site-packages/torch/utils/data/dataloader.py", source)
    env["PYTHONPATH"] += "/site-packages"
    found = found_in(causeway, sys.executable, INTERPRETER, "loader", env=env)
    assert faults(found) == {"slow-data-loader"} and "waiting" not in found
    assert place(worst(found)) == ("loader", "interpreter.py", marked_lines(INTERPRETER)["loader"])
    assert worst(found)["at_stake_ns"] == pytest.approx(800 * MS, rel=0.3)
    assert not faults(found_in(causeway, sys.executable, INTERPRETER, "loader", "fixed", env=env))


def test_slow_imports(causeway):
    source = "import time\nwhile time.thread_time() < {}:\n    sum(range(1000))\n"
    for seconds, rules in (0.4, {"slow-imports"}), (0, set()):
        env = beside(causeway, "heavy.py", source.format(seconds))
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        assert set(found_in(causeway, sys.executable, INTERPRETER, "imports", env=env)) == rules


@pytest.mark.parametrize(
    ("case", "rule", "function", "stake_ms"),
    [
        ("uneven", "openmp-imbalance", "uneven", 150),
        ("exclusive", "contended-lock", "exclusive", None),
        pytest.param("alternate", "serial-phase", "prepare", 75, marks=needs_cores),
    ],
)
def test_openmp(causeway, program, case, rule, function, stake_ms):
    command = [program(OPENMP, "-fopenmp", compiler="gcc"), case]
    env = {**os.environ, **openmp.QUIET}
    finding = found_in(causeway, *command, env=env)[rule]
    assert finding["function"].startswith(function) and finding["file"].endswith("openmp.c")
    assert not stake_ms or finding["at_stake_ns"] == pytest.approx(stake_ms * MS, rel=0.3)
    assert rule not in found_in(causeway, *command, "fixed", env=env)


@pytest.mark.parametrize(
    ("case", "rules"),
    [
        ("one", {"straggling-rank"}),
        ("two", {"mpi-imbalance"}),
        ("turns", {"mpi-waits"}),
        ("none", set()),
    ],
)
def test_mpi(open_mpi, case, rules):  # noqa: F811
    open_mpi.ranks(4).run(open_mpi.build("mpi/uneven.c"), case, flags=["-q"])
    found = findings_of(open_mpi.causeway)
    assert faults(found) == rules
    if case == "one":
        assert "rank 2 is" in worst(found)["title"] and worst(found)["function"] == "refine"
        assert "rank 2 is" in worst(findings_of(open_mpi.causeway, "--rank", "0"))["title"]
        assert not faults(findings_of(open_mpi.causeway, "--rank", "2"))


@pytest.fixture
def limited(causeway):
    """Runs the program, but not the recorder, in a new cgroup with that share of a core."""
    version_1 = Path("/sys/fs/cgroup/cpu")
    folder = (version_1 if version_1.is_dir() else version_1.parent) / causeway.folder.name
    try:
        folder.mkdir()
    except OSError:
        pytest.skip("cgroups cannot be made here")

    def run(percent, *command):
        limit = folder / ("cpu.cfs_quota_us" if version_1.is_dir() else "cpu.max")
        if not limit.exists():
            pytest.skip("cgroups have no CPU controller here")
        limit.write_text(str(percent * 1000))
        script = f'echo $$ > {folder}/cgroup.procs && exec "$@"'
        return found_in(causeway, "sh", "-c", script, "sh", *command)

    yield run
    folder.rmdir()


def test_cpu_throttling(causeway, threads, limited):
    found = limited(10, threads, "hot")
    assert set(found) == {"cpu-throttling"} and "0.1 cores" in worst(found)["evidence"]
    assert worst(found)["at_stake_ns"] > 0.5 * causeway.report()["wall_ns"]
    part = findings_of(causeway, "--from", "0.5", "--to", "1")
    assert 200 * MS < worst(part)["at_stake_ns"] <= 500 * MS
    assert not faults(limited(400, threads, "hot"))


@pytest.mark.parametrize(
    ("slopes", "expected"),
    [
        ((0.2, 0.6, -0.3), {"causal-candidate": (2, 0.3), "causal-contention": (3, 0.15)}),
        ((0, 0, 0), {}),
    ],
)
def test_causal_curves(causeway, slopes, expected):
    noise, lines = random.Random(1), ["startup\ttime=0"]
    for _ in range(20):
        for number, slope in enumerate(slopes, start=1):
            for speedup in 0, 0.25, 0, 0.5:
                duration = round(100 * MS * (1 - slope * speedup) * noise.gauss(1, 0.005))
                fields = f"speedup={speedup}\tduration={duration}\tselected-samples=50"
                lines.append(f"experiment\tselected=/src/app.c:{number}\t{fields}")
                lines.append("throughput-point\tname=done\tdelta=100")
    path = write(causeway, "app.coz", "\n".join(lines) + "\n")
    found = findings_of(causeway, path=path)
    wall_ns = json.loads(causeway("report", path, "--json").stdout)["wall_ns"]
    assert {
        rule: (row["line"], round(row["at_stake_ns"] / wall_ns, 2)) for rule, row in found.items()
    } == expected

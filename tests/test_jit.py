"""Names from perf-PID.map, and stacks through generated code. tests/real has Node and Java."""

import os
import subprocess
from pathlib import Path

import pytest
from pythons import from_pyenv, write_script
from support import NOBODY, share

INNER = "inner <a b>"
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root")


@pytest.fixture
def jit(program):
    return program("jit.c", "-fno-omit-frame-pointer")


def profile(causeway, *command, **options):
    """The program prints where its map is."""
    for path in causeway.run(*command, **options).stdout.split():
        Path(path).unlink(missing_ok=True)
    report = causeway.report()
    report.assert_whole()
    return report


@pytest.mark.parametrize("mode", ["plain", "at-exit", "halves", "trampoline"])
def test_generated_code_has_names_and_whole_stacks(unprivileged, jit, mode):
    report = profile(unprivileged, jit, mode)
    assert share(unprivileged.stacks(), "_start", "main", "call_generated", "outer", INNER) > 0.85
    assert {row["module"] for row in report["samples"]["functions"] if row["name"] == INNER} == {
        "[jit]"
    }
    assert not report.mentions("perf-")


def test_a_goroutines_stack_ends_at_its_root(causeway, jit):
    report = profile(causeway, jit, "goroutine")
    assert report.total(INNER) > 100 and report["samples"]["truncated"] < 10


@pytest.mark.parametrize("mode", ["grows", "anew"])
def test_an_address_that_is_used_again_gets_its_new_name(causeway, jit, mode):
    report = profile(causeway, jit, mode)
    assert report.total(INNER) > 50 and report.total("second function") > 50


def test_an_untidy_file_is_read_and_its_bad_line_named(causeway, jit):
    assert profile(causeway, jit, "untidy").mentions(".map:3: expected START SIZE NAME")
    assert share(causeway.stacks(), "outer", INNER) > 0.85


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("none", "node --perf-basic-prof"),
        ("stale", "older than the process"),
        ("fifo", "not a plain file"),
        ("link", "a symbolic link"),
        ("huge", "larger than 256 MiB"),
        pytest.param("foreign", "belongs to another user", marks=needs_root),
    ],
)
def test_without_a_usable_file_the_report_says_why(causeway, jit, mode, cause):
    report = profile(causeway, jit, mode)
    assert report.mentions(cause) and not report.total(INNER)
    assert share(causeway.stacks(), "call_generated", "[unknown]") > 0.85


def test_processes_with_the_same_addresses_keep_their_own_names(causeway, jit):
    report = profile(causeway, "setarch", "-R", "sh", "-c", f"{jit} plain; {jit} none")
    assert report.total(INNER) == pytest.approx(report.total("[unknown]"), rel=0.3)


@needs_root
def test_the_file_of_a_process_that_became_another_user(causeway, jit):
    assert profile(causeway, *NOBODY, jit, "halves").total(INNER) > 100


@needs_root
def test_the_file_of_a_container(causeway, jit):
    if subprocess.run(["unshare", "-fpm", "true"], check=False).returncode:
        pytest.skip("namespaces are not allowed here")
    causeway.run("unshare", "-fpm", jit, "own-tmp")
    assert causeway.report().total(INNER) > 100


@pytest.mark.parametrize("python", [from_pyenv(12), from_pyenv(13)])
@pytest.mark.parametrize("flags", [[], ["--no-trace", "python"]])
def test_pythons_trampolines(causeway, python, flags):
    script = write_script(
        causeway,
        """
        import os, time
        def inner():
            while time.thread_time() < 0.2:
                sum(range(1000))
        def outer():
            inner()
            time.sleep(0.2)
        print(f"/tmp/perf-{os.getpid()}.map")
        outer()
        """,
    )
    report = profile(causeway, python, "-SX", "perf", script, flags=[*flags, "--wall"])
    stacks = causeway.stacks()
    outer = f"py::outer:{script}"
    assert share(stacks, "_start", outer, "[blocked]") and report.total(outer) > 300
    assert report.total(f"py::inner:{script}") > 100
    assert not share(stacks, "[truncated]", outer) and not share(stacks, "[...]")
    assert bool(report.total("inner")) == (not flags)

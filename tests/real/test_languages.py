"""Go, Rust, Java and Node, and C with other allocators and with sanitizers."""

import os
from pathlib import Path

import pytest
from support import need, share
from unchanged import SOURCES, alone, assert_profiled, build, native_sources, total_like, unchanged

JAVA_MAP = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer"]


def build_go(causeway, *arguments, cgo):
    need("go")
    variables = {**os.environ, "CGO_ENABLED": str(int(cgo))}
    build(causeway, "go", "build", "-o", "work", *arguments, SOURCES / "work.go", env=variables)


def remove_map(report):
    Path(f"/tmp/perf-{report['processes'][0]['pid']}.map").unlink()


def has_stack(causeway, *parts):
    """The share of the stacks whose names hold these parts, in order."""
    stacks = [
        (tuple(part for name in stack for part in parts if part in name), weight)
        for stack, weight in causeway.stacks()
    ]
    return share(stacks, *parts)


@native_sources
def test_go_with_libc(causeway, flags):
    build_go(causeway, SOURCES / "with_c.go", cgo=True)
    report = unchanged(causeway, "./work", flags=flags)
    assert_profiled(report, "main.crunch")
    assert has_stack(causeway, "main.main.func", "main.crunch") > 0.7
    assert report["samples"]["truncated"] < 0.2 * report["samples"]["count"]


def test_go_without_libc_runs_and_the_report_says_why_it_is_empty(causeway):
    build_go(causeway, cgo=False)
    assert unchanged(causeway, "./work").mentions("statically linked")


@native_sources
def test_go_that_is_loaded_dynamically_but_passes_libc_by(causeway, flags):
    build_go(causeway, "-buildmode=pie", cgo=False)
    assert unchanged(causeway, "./work", flags=flags).mentions("-linkmode=external")
    build_go(causeway, "-buildmode=pie", "-ldflags=-linkmode=external", cgo=True)
    assert_profiled(unchanged(causeway, "./work", flags=flags), "main.crunch")


@native_sources
def test_rust(causeway, flags):
    need("rustc")
    build(causeway, "rustc", "-O", "-g", "--edition=2021", SOURCES / "work.rs")
    report = unchanged(causeway, "./work", flags=flags)
    assert_profiled(report, "work::crunch")
    assert report["samples"]["truncated"] < 0.02 * report["samples"]["count"]


@native_sources
def test_java(causeway, flags):
    need("javac")
    build(causeway, "javac", "-d", ".", SOURCES / "Work.java")
    report = unchanged(causeway, "java", "Work", flags=flags)
    assert_profiled(report, "[unknown]")
    assert report.mentions("DumpPerfMapAtExit")

    report = causeway.profile("java", *JAVA_MAP, "-XX:-Inline", "Work", flags=flags)
    remove_map(report)
    assert_profiled(report, "Work.crunch")
    assert has_stack(causeway, "JavaCalls::call_helper", "Work.crunch") > 0.4
    assert report.self_weight("[unknown]") < 0.05 * report.cpu_ms


@native_sources
def test_node(causeway, flags):
    need("node")
    report = unchanged(causeway, "node", SOURCES / "work.js", flags=flags)
    assert_profiled(report, "[unknown]")
    assert report.mentions("--perf-basic-prof")

    report = causeway.profile("node", "--perf-basic-prof", SOURCES / "work.js", flags=flags)
    remove_map(report)
    assert total_like(report, "fibonacci") > 0.3 * report.cpu_ms
    assert report.self_weight("[unknown]") < 0.05 * report.cpu_ms
    assert report["samples"]["truncated"] < 0.05 * report.cpu_ms


def summaries(errors):
    return {line for line in errors.splitlines() if line.startswith("SUMMARY:")}


def build_heap(causeway, compiler, *flags):
    need(compiler)
    (causeway.folder / "empty.c").write_text("int main(void) { return 0; }")
    if (
        alone(causeway, compiler, "empty.c", *flags).returncode
        or alone(causeway, "./a.out").returncode
    ):
        pytest.skip(f"{compiler} {' '.join(flags)} does not work here")
    build(causeway, compiler, "-O1", "-g", "-pthread", SOURCES / "heap.c", "-o", "heap", *flags)


@native_sources
@pytest.mark.parametrize("settings", ["", "background_thread:true,prof:true"])
def test_jemalloc(causeway, flags, settings):
    build_heap(causeway, "cc", "-ljemalloc")
    variables = {**os.environ, "MALLOC_CONF": settings}
    assert_profiled(unchanged(causeway, "./heap", flags=flags, env=variables), "churn")


@native_sources
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize(
    ("sanitizer", "status", "finding"),
    [("address", 1, "heap-buffer-overflow"), ("thread", 66, "data race")],
)
def test_sanitizers(causeway, flags, compiler, sanitizer, status, finding):
    build_heap(causeway, compiler, f"-fsanitize={sanitizer}")
    assert_profiled(unchanged(causeway, "./heap", flags=flags), "churn")
    errors = causeway.run("./heap", "bugs", flags=["-q", *flags], status=status).stderr
    assert finding in errors
    assert summaries(errors) == summaries(alone(causeway, "./heap", "bugs").stderr)

"""--python-calls: exact counts, and a program that behaves as it does alone."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from pythons import (
    SYSTEM,
    ask,
    both_hooks,
    evaluate,
    every_python,
    from_pyenv,
    marked_lines,
    needs_tracer,
    slices,
    write_script,
)
from support import BUILD, MS, PROGRAMS, ROOT

pytestmark = needs_tracer

SCRIPT = PROGRAMS / "python_calls.py"


def trace(causeway, python, *arguments, flags=(), **options):
    result = causeway.run(python, *arguments, flags=["--python-calls", *flags], **options)
    report = causeway.report()
    report.assert_whole()
    report["stdout"], report["stderr"] = result.stdout, result.stderr
    return report


def counts_of(report, *names):
    return [report.counts.get(name, 0) for name in names]


@every_python
def test_counts_equal_cprofiles(causeway, python):
    """cProfile runs in the same process, so this also shows that neither disturbs the other."""
    table = causeway.folder / "counts.json"
    script = PROGRAMS / "python_libraries.py"
    report = trace(causeway, python, "-S", script, table, flags=["--python-label", "path,line"])
    ours, theirs = Counter(), Counter()
    for file, line, name, count in json.loads(table.read_text()):
        theirs[file, line, name] += count if file.startswith("/") else 0
    files = {file for file, _, _ in +theirs}
    for label, count in report.counts.items():
        name, file, line = re.fullmatch(r"\[(.*)\]\[(.*):(\d+)\]", label).groups()
        ours[file, int(line), name.rpartition(".")[2]] += count if file in files else 0
    assert +ours == +theirs and len(+ours) > 500 and sum(ours.values()) > 50_000


@every_python
def test_exceptions_generators_threads_and_children(causeway, python):
    report = trace(causeway, python, SCRIPT, "kinds")
    assert counts_of(report, "Shape.area", "Shape.area.<locals>.inner") == [5, 5]
    assert counts_of(report, "fails", "three", "in_child", "leaf") == [20, 20, 6, 11_135]
    assert {span["category"] for span in report["spans"]} == {"python"}
    assert report["processes"][0]["threads"] == 4
    assert not report.mentions("never closed")


@every_python
def test_recursion_is_limited_by_python_alone(causeway, python):
    report = trace(causeway, python, SCRIPT, "deep")
    assert report["stdout"] == "100000\n100000\ntoo deep\n"
    assert 200_002 + 490 < report.counts["descend"] < 200_002 + 505


@every_python
def test_each_task_has_a_track(causeway, python):
    trace(causeway, python, SCRIPT, "tasks")
    leaves = evaluate(causeway, "[span.track for span in trace.spans if span.name == 'leaf']")
    (thread,) = causeway.report("--by", "thread")["groups"]
    assert sorted(Counter(leaves).values()) == [1, 3, 5, 7] and leaves.count("named: worker") == 7
    assert leaves[-1] == f"Python calls of thread {thread['tid']}"
    assert [span["count"] for span in thread["spans"] if span["name"] == "leaf"] == [16]


@every_python
def test_c_functions_have_their_own_names(causeway, python):
    report = trace(causeway, python, SCRIPT, "c_calls", flags=["--python-c-calls"])
    assert counts_of(report, "math.sqrt", "leaf") == [20, 20]
    idle = trace(causeway, python, SCRIPT, "leaf", flags=["--python-c-calls"]).counts
    for name, count in (("list.append", 20), ("len", 10), ("sorted", 10), ("dict.fromkeys", 10)):
        assert report.counts[name] == idle.get(name, 0) + count
    assert "Stack.append" not in report.counts


@every_python
def test_labels_and_annotations(causeway, python):
    flags = ["--python-label", "args,file,line", "--python-annotate"]
    report = trace(causeway, python, SCRIPT, "labels", flags=flags)
    line = marked_lines(SCRIPT)["takes"]
    arguments = f"number=1, text='{'a' * 32}'..., thing=<Loud>, flag=2.5, rest=<tuple>"
    label = f"[takes({arguments})][python_calls.py:{line}]"
    assert report.counts[label] == 1 and report["stdout"] == ""
    (found,) = [row["args"] for row in slices(causeway) if row["name"] == label]
    assert (found["file"], found["line"], found["argcount"]) == (str(SCRIPT), line, 3)
    assert found["nlocals"] == 5 and found["stacksize"] > 0 and found["lasti"] < 8


NAMES = ("filters", "wanted", "wanted.<locals>.<lambda>", "unwanted", "leaf", "indent")


@pytest.mark.parametrize(
    "flags, expected",
    [
        ("", [1, 1, 1, 1, 3, 1]),
        ("exclude=^unwanted$", [1, 1, 1, 0, 2, 1]),
        ("exclude=<lambda>", [1, 1, 0, 1, 3, 1]),
        ("exclude=wanted include=^wanted", [1, 1, 1, 0, 2, 1]),
        ("exclude=^wanted include=leaf", [1, 0, 0, 0, 1, 1]),
        (r"restrict=^le\w+$ restrict=^indent$ exclude=leaf", [0, 0, 0, 0, 3, 1]),
        ("exclude-module=textwrap", [1, 1, 1, 1, 3, 0]),
        ("exclude-module=. include-module=textwrap include=^wanted", [0, 1, 0, 0, 0, 1]),
        ("restrict-module=textwrap include-module=. include=leaf", [0, 0, 0, 0, 3, 1]),
    ],
)
def test_the_precedence_of_patterns(causeway, flags, expected):
    words = [f"--python-{word}" for word in flags.split()]
    assert counts_of(trace(causeway, SYSTEM, SCRIPT, "filters", flags=words), *NAMES) == expected


def test_each_function_is_judged_once(causeway):
    flags = ["--python-exclude", "^leaf$", "--python-verbosity", "1", "-q"]
    report = trace(causeway, SYSTEM, SCRIPT, "child", flags=flags)
    assert report["stderr"] == f"causeway: leaving out leaf in {SCRIPT}, and all that it calls\n"


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--python-exclude", "("], '--python-exclude: "(" is no regular expression'),
        (["--python-label", "args,colour"], "--python-label: expected"),
        (["--python-include", "x" * 5000], "at most 4096 bytes"),
        (["--python-calls", "--no-trace", "python"], "which --no-trace leaves out"),
    ],
)
def test_bad_options_are_refused(causeway, flags, cause):
    assert cause in causeway.refuses("run", *flags, "--", SYSTEM, "-c", "print(1)")


@both_hooks
def test_a_region_may_begin_in_one_call_and_end_in_another(causeway, python, program):
    library = program("python_native.c", "-shared", "-fPIC", f"-I{ROOT / 'src'}")
    report = trace(causeway, python, SCRIPT, "crossing", library)
    assert counts_of(report, "range", "Range.__enter__", "Range.__exit__") == [3, 3, 3]
    spans = {row["name"]: (row["ts"], row["ts"] + row["dur"]) for row in slices(causeway)}
    entering, region, leaving = spans["Range.__enter__"], spans["range"], spans["Range.__exit__"]
    assert entering[0] < region[0] < entering[1] < leaving[0] < region[1] < leaving[1]
    assert report.spans["range"]["min_ns"] > 60 * MS


@every_python
def test_the_programs_own_tools_and_view_are_unchanged(causeway, python):
    (causeway.folder / "sitecustomize.py").write_text("print('customised')")
    environment = {**os.environ, "PYTHONPATH": str(causeway.folder)}
    command = [python, SCRIPT, "own_tools"]
    alone = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    report = trace(causeway, *command, env=environment)
    assert report["stdout"] == alone.stdout and alone.stdout.startswith("customised\n")
    assert counts_of(report, "Shape.area", "three") == [2, 8]


def test_samples_are_free_of_the_hook(causeway):
    trace(causeway, SYSTEM, PROGRAMS / "python_stacks.py", "short_lived")
    stacks = [stack for stack, _ in causeway.stacks() if "spin" in stack]
    assert stacks and all(";short_lived;<module>;made;spin" in ";".join(stack) for stack in stacks)


@both_hooks
def test_dropped_calls_are_counted(causeway, python):
    source = "def f(): pass\nfor _ in range(500_000): f()"
    flags = ["--python-calls", "--python-restrict=^f$", "--buffer=16K", "--on-full=drop"]
    causeway.run(python, "-c", source, flags=flags)
    report = causeway.report()
    assert report.counts["f"] + report["dropped_events"] == 500_000


@pytest.mark.parametrize("python", [from_pyenv(8)])
def test_an_unknown_version_runs_and_says_what_is_missing(causeway, python):
    assert causeway.run(python, "-c", "print(1)", flags=["--python-calls"]).stdout == "1\n"
    report = causeway.report()
    assert not report["complete"] and report.mentions("nothing in it was traced")


@both_hooks
@pytest.mark.parametrize("flags", [[], ["--python-calls"]], ids=["sampled", "traced"])
def test_some_of_cpythons_own_tests_pass(causeway, python, flags):
    if ask(python, "bool(importlib.util.find_spec('test.test_generators'))") != "True":
        pytest.skip(f"{python} lacks its own tests")
    modules = ["test_generators", "test_coroutines", "test_thread", "test_asyncio.test_queues"]
    causeway.run(python, "-m", "test", *modules, flags=flags)
    causeway.report().assert_whole()


@every_python
def test_the_interpreters_start_is_left_out_unless_asked_for(causeway, python):
    assert trace(causeway, python, write_script(causeway, "")).counts["<module>"] == 1
    assert trace(causeway, python, "-c", "pass", flags=["--python-internal"]).counts["main"] == 1


def test_a_build_without_the_tracer_says_so(causeway):
    prefix = causeway.folder / "prefix"
    shutil.copytree(causeway.executable.parent, prefix / "bin")
    (prefix / "lib").mkdir()
    shutil.copy(BUILD / "lib" / "libcauseway-runtime.so", prefix / "lib")
    causeway.executable = prefix / "bin" / "causeway"
    assert causeway.run(SYSTEM, "-c", "print(1)", flags=["--python-calls"]).stdout == "1\n"
    report = causeway.report()
    assert not report["complete"] and report.mentions("Python's headers")


def test_exports_nest_calls_on_their_named_tracks(causeway):
    trace(causeway, SYSTEM, SCRIPT, "tasks")
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    tracks = {row["tid"]: row["args"]["name"] for row in events if row["name"] == "thread_name"}
    inside = Counter(
        row["name"] for row in slices(causeway) if tracks[row["tid"]] == "named: worker"
    )
    assert (inside["worker"], inside["leaf"]) == (8, 7)
    tree = causeway.report("--tree")["span_tree"]
    assert [row["depth"] for row in tree if row["name"] == "tasks"] == [1]

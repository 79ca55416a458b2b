"""Python frames in samples, in launch stacks and in blocked time."""

import subprocess
from pathlib import Path

import pytest
from pythons import SYSTEM, ask, evaluate, every_python, from_pyenv, marked_lines, needs_tracer
from support import PROGRAMS, ROOT, compile_program, share

SCRIPT = PROGRAMS / "python_stacks.py"
LINES = marked_lines(SCRIPT)


@pytest.fixture
def library(program):
    return program("python_native.c", "-shared", "-fPIC", f"-I{ROOT / 'src'}")


def include_folder(python):
    folder = Path(ask(python, "sysconfig.get_path('include')"))
    if not (folder / "Python.h").exists():
        pytest.skip(f"{python} has no headers")
    return folder


def weight_of(stacks, *names):
    """Of the stacks that have just these frames in a row."""
    wanted = ";".join(("", *names, ""))
    return sum(weight for stack, weight in stacks if wanted in ";".join(("", *stack, "")))


@every_python
def test_offsets_agree_with_the_headers(python, tmp_path):
    flags = [
        f"-I{include_folder(python)}",
        f"-I{ROOT / 'src'}",
        ROOT / "src/unwind/python_layout.c",
    ]
    check = compile_program("python_layout.c", tmp_path / "check", *flags)
    result = subprocess.run([check], capture_output=True, text=True, check=False)
    assert "WRONG" not in result.stdout and result.stdout.count("right") > 18


@every_python
def test_python_and_native_frames_interleave(causeway, python, library):
    report = causeway.profile(python, SCRIPT, "mixed", library)
    report.assert_whole()
    stacks = causeway.stacks()
    method = "Model.{}" if ask(python, "sys.version_info >= (3, 11)") == "True" else "{}"
    tenth = pytest.approx(100, rel=0.3)
    in_methods = (method.format("__init__"), method.format("größe"), "spin")
    assert weight_of(stacks, "<module>", "mixed", *in_methods) == tenth
    assert weight_of(stacks, "numbers", "spin") == tenth
    assert weight_of(stacks, "in_thread", "spin") == tenth
    total = sum(weight for _, weight in stacks)
    assert total * share(stacks, "mixed", "through_native_code", "native_work") == tenth
    assert total * share(stacks, "through_native_code", "native_caller", "called_back") == tenth
    assert report.self_weight("spin") == pytest.approx(400, rel=0.3)
    table = causeway("report", causeway.recording, "--lines").stdout
    assert f"python_stacks.py:{LINES['hot']}" in table


@every_python
def test_a_very_deep_stack_keeps_root_and_leaf(causeway, python):
    causeway.run(python, SCRIPT, "deep")
    stacks = causeway.stacks()
    assert weight_of(stacks, "descend", "spin") > 150
    whole = share(stacks, "<module>", "deep", "descend", "[...]", "descend", "spin")
    assert whole > 0.85 * share(stacks, "spin")


@every_python
def test_code_at_a_reused_address_has_its_own_name(causeway, python):
    functions = causeway.profile(python, SCRIPT, "short_lived")["samples"]["functions"]
    totals = {row["module"]: row["total"] for row in functions if row["name"] == "made"}
    assert sorted(totals) == [f"file{number}.py" for number in range(10, 20)]
    assert min(totals.values()) > 10


@every_python
def test_frames_caught_half_made_do_no_harm(causeway, python):
    causeway.run(python, SCRIPT, "churn", flags=["--sample", "10000"])
    assert weight_of(causeway.stacks(), "<module>", "churn") > 0.9 * 3000


def test_plumbing_is_kept_on_request(causeway, library):
    causeway.run(SYSTEM, SCRIPT, "short_lived", flags=["--python-plumbing"])
    assert weight_of(causeway.stacks(), "_PyEval_EvalFrameDefault", "<module>") > 250
    report = causeway.profile(SYSTEM, SCRIPT, "short_lived", flags=["--no-trace", "python"])
    assert report.total("spin") == 0 and report.total("_PyEval_EvalFrameDefault") > 250


@pytest.mark.parametrize("python", [from_pyenv(8)])
def test_an_unknown_version_has_native_stacks_and_says_so(causeway, python):
    report = causeway.profile(python, SCRIPT, "short_lived")
    report.assert_whole()
    assert report.mentions("libpython3.8") and report.mentions("native stacks only")
    assert report.total("_PyEval_EvalFrameDefault") > 250


@every_python
def test_blocked_time_has_python_frames(causeway, python):
    causeway.run(python, SCRIPT, "waits", flags=["--wall"])
    stacks = [(stack, weight) for stack, weight in causeway.stacks() if stack[-1] == "[blocked]"]
    assert weight_of(stacks, "nap") > 200 and weight_of(stacks, "<module>", "waits") > 200


@needs_tracer
@every_python
def test_launches_are_under_their_lines(causeway, python, library):
    """The last is made by a thread that works for one in backward(), as PyTorch's does."""
    causeway.run(python, SCRIPT, "launches", library, flags=["--launch-stacks"])
    stacks = evaluate(causeway, "[span.stack for span in trace.spans]")
    lines = [[line for _, _, file, line in stack if file == str(SCRIPT)] for stack in stacks]
    assert [found[-1] for found in lines[:3]] == [LINES["launch"]] * 3
    assert lines[3][-2] == LINES["backward"]
    assert [stack[-1][:2] for stack in stacks] == [["launch", library.name]] * 4


@every_python
def test_lines_and_names_are_decoded_as_python_does(python, program):
    sources = [ROOT / "src" / "unwind" / name for name in ("python_layout.c", "python_text.c")]
    decoder = program("python_decoder.c", "-shared", "-fPIC", f"-I{ROOT / 'src'}", *sources)
    output = subprocess.check_output([python, PROGRAMS / "python_decoder.py", decoder], text=True)
    assert int(output) > 5000

"""CPython's own tests give the same verdicts under Causeway as alone."""

import functools
import re
import subprocess

import pytest
from pythons import SYSTEM, ask, from_pyenv

MODULES = [
    "signal",
    "threading",
    "thread",
    "threading_local",
    "threadsignals",
    "subprocess",
    "os",
    "posix",
    "fork1",
    "wait3",
    "wait4",
    "select",
    "selectors",
    "poll",
    "epoll",
    "mmap",
    "fcntl",
    "resource",
    "pty",
    "time",
    "queue",
    "faulthandler",
    "ctypes",
    "sys",
    "gc",
    "generators",
    "coroutines",
    "exceptions",
    "traceback",
    "frame",
    "sys_settrace",
    "sys_setprofile",
    "cprofile",
    "contextlib",
    "weakref",
    "json",
    "re",
    "io",
    "eintr",
    "multiprocessing_fork",
    "concurrent_futures",
]
# These take minutes or much memory, and the last can hang by itself.
SLOW = ["*stress*", "*Stress*", "*large*", "*huge*", "test_print_exception_gh_102056"]
PATIENCE_S = 900


def verdicts(text):
    """The tests that failed, and how many ran."""
    return sorted(re.findall(r"(?m)^(?:FAIL|ERROR): \S+ \(.*?\)|^Ran \d+ tests?", text))


@functools.cache
def command_and_verdicts(python, module, folder):
    if ask(python, f"bool(importlib.util.find_spec('test.test_{module}'))") != "True":
        pytest.skip(f"{python} lacks its test suite")
    options = ["-v", f"--timeout={PATIENCE_S}", *(f"--ignore={name}" for name in SLOW)]
    command = [python, "-m", "test", *options, f"test_{module}"]
    result = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    return command, result.returncode, verdicts(result.stdout)


@pytest.mark.parametrize("flags", [[], ["--python-calls"]], ids=["default", "calls"])
@pytest.mark.parametrize("module", MODULES)
@pytest.mark.parametrize("python", [pytest.param(SYSTEM, id="system"), from_pyenv(12)])
def test_module(causeway, workshop, python, module, flags, monkeypatch):
    monkeypatch.setattr("support.TIMEOUT_S", PATIENCE_S)
    command, status, expected = command_and_verdicts(python, module, workshop)
    assert any(line.startswith("Ran ") for line in expected)
    result = causeway.run(*command, flags=["-q", *flags], status=status)
    assert verdicts(result.stdout) == expected
    report = causeway.report()
    assert report["samples"]["count"] and (report["complete"] or report["problems"])


@pytest.mark.parametrize("module", ["threadsignals", "posix", "exceptions", "generators", "ctypes"])
def test_with_the_interpreters_functions_traced(causeway, workshop, module, monkeypatch):
    test_module(causeway, workshop, SYSTEM, module, ["--functions"], monkeypatch)
    assert any(span["category"] == "function" for span in causeway.report()["spans"])

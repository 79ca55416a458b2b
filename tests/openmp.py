"""Building OpenMP programs with each compiler, and reading their spans."""

import functools
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import need

# Debian installs LLVM's OpenMP library for one version of clang at a time.
CLANGS = ("clang-19", "clang")
# Spinning would waste a busy machine's few cores.
QUIET = {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}


@functools.cache
def _find_clang():
    source = "#include <omp-tools.h>\nint main(void) {}"
    for name in filter(shutil.which, CLANGS):
        command = [name, "-fopenmp", "-xc", "-", "-o", os.devnull]
        if not subprocess.run(
            command, input=source, text=True, capture_output=True, check=False
        ).returncode:
            return name
    return None


def clang():
    return _find_clang() or pytest.skip("clang with LLVM's OpenMP library is not installed")


def llvm_folder():
    return Path(shutil.which(clang())).resolve().parent.parent / "lib"


def build(program, source, *flags, compiler="gcc"):
    need(compiler)
    return program(f"openmp/{source}", "-fopenmp", *flags, compiler=compiler)


def record(causeway, *command, flags=(), **variables):
    """The program's output and the report. Its output must be what it is without Causeway."""
    environment = {**os.environ, **QUIET, **variables}
    words = [str(word) for word in command]
    bare = subprocess.run(words, env=environment, capture_output=True, text=True, check=True)
    assert causeway.run(*command, flags=flags, env=environment).stdout == bare.stdout
    return bare.stdout, causeway.report()


def counts(report):
    """By name, without the line that tells one function's constructs apart."""
    totals = Counter()
    for span in report["spans"]:
        name, _, line = span["name"].rpartition(":")
        if span["category"] == "openmp":
            totals[name if line.isdigit() else span["name"]] += span["count"]
    return totals


def timeline(causeway, name):
    """The exported spans of that name, in order."""
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    return sorted(
        (e for e in events if e["ph"] == "X" and e["name"] == name), key=lambda e: e["ts"]
    )

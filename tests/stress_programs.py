"""For `make stress`: the programs of cases.tsv, again and again, while every core is busy."""

import os
import subprocess

import pytest
from test_programs import CASES, build, check_run

ROUNDS = int(os.environ.get("CAUSEWAY_TEST_ROUNDS", "1"))


@pytest.fixture(scope="module")
def load():
    command = ["sh", "-c", "while kill -0 $PPID; do :; done"]
    spinners = [subprocess.Popen(command) for _ in os.sched_getaffinity(0)]
    yield
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


@pytest.mark.parametrize("name", CASES)
def test_under_load(unprivileged, load, has_perf, name):
    command = build(name, unprivileged.folder)
    for number in range(ROUNDS):
        source = "perf" if has_perf and number % 2 == 0 else "timer"
        print(f"round {number}, with {source}")
        check_run(unprivileged, name, command, "--sample-source", source)

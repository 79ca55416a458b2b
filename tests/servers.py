"""A program that runs under Causeway for as long as a test talks to it."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import Causeway


@pytest.fixture
def server(program):
    return program("server.c", "-pthread", "-ldl")


def need_namespaces():
    trial = ["unshare", "-Urmnpf", "--mount-proc", "true"]
    if subprocess.run(trial, capture_output=True, check=False).returncode:
        pytest.skip("namespaces are not allowed here")


def children_of(parent):
    """Their pids by their names."""
    children = {}
    for listing in Path(f"/proc/{parent}/task").glob("*/children"):
        for pid in listing.read_text().split():
            with contextlib.suppress(OSError):
                children[Path(f"/proc/{pid}/comm").read_text().strip()] = int(pid)
    return children


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)
    return result


def elsewhere(causeway, recording):
    """The same command, for another recording."""
    other = Causeway(causeway.executable, causeway.folder, causeway.prefix)
    other.recording = causeway.folder / recording
    return other


class Running:
    """Runs tests/programs/server.c, or anything else that prints "ok" when it is ready."""

    def __init__(self, causeway, command, *flags, **options):
        self.causeway = causeway
        command = command if isinstance(command, list) else [command]
        arguments = ["run", "-q", "-f", "-o", causeway.recording, *flags, "--", *command]
        self.run = causeway.start(*arguments, stdin=subprocess.PIPE, **options)
        self.hear()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.run.pid, signal.SIGKILL)
        stdout, self.stderr = self.run.communicate(timeout=100)
        assert failure or (stdout, self.run.returncode) == ("", self.status), self.stderr

    status = 0

    def hear(self):
        assert self.run.stdout.readline() == "ok\n"

    def send(self, line):
        self.run.stdin.write(line + "\n")
        self.run.stdin.flush()

    def do(self, *lines):
        for line in lines:
            self.send(line)
            self.hear()

    def ctl(self, *words):
        return self.causeway("ctl", self.causeway.recording, *words)

    def stacks(self, *flags):
        return json.loads(self.ctl("stacks", "--json", *flags).stdout)["processes"]

    def snapshot(self):
        return elsewhere(self.causeway, self.ctl("snapshot").stdout.rstrip("\n"))

    @property
    def recorder(self):
        return children_of(self.run.pid)["cw-recorder"]

    def kill_all(self):
        os.kill(self.recorder, signal.SIGKILL)
        os.killpg(self.run.pid, signal.SIGKILL)
        self.status = -signal.SIGKILL

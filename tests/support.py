"""Building test programs, and running Causeway on them as a user would."""

import json
import os
import shutil
import subprocess
import threading
from pathlib import Path
from typing import ClassVar

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests" / "programs"
BUILD = (ROOT / os.environ.get("CAUSEWAY_TEST_BUILD", "build")).resolve()
TIMEOUT_S = 120
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
MS = 1_000_000


def need(command):
    if not shutil.which(command):
        pytest.skip(f"{command} is not installed")


def compile_program(source, output, *flags, compiler="cc"):
    """The source is a path, or a name in tests/programs."""
    command = [compiler, "-O2", "-g", f"-I{ROOT / 'include'}", PROGRAMS / source]
    subprocess.run([*command, "-o", output, *flags], check=True, cwd=Path(output).parent)
    return Path(output)


class Report(dict):
    """`report --json`, with look-ups by name."""

    def _sum(self, key, name):
        return sum(row[key] for row in self["samples"]["functions"] if row["name"] == name)

    def total(self, name):
        return self._sum("total", name)

    def self_weight(self, name):
        return self._sum("self", name)

    @property
    def spans(self):
        return {span["name"]: span for span in self["spans"]}

    @property
    def counts(self):
        return {span["name"]: span["count"] for span in self["spans"]}

    @property
    def cpu_ms(self):
        return sum(process["cpu_ns"] for process in self["processes"]) / MS

    def mentions(self, text):
        return any(text in problem for problem in self["problems"])

    def assert_whole(self):
        assert self["complete"], self["problems"]
        assert self["dropped_events"] == 0


class Causeway:
    """The command, run in one folder, perhaps behind a prefix such as setpriv."""

    watchdogs: ClassVar[list] = []

    def __init__(self, executable, folder, prefix=()):
        self.executable = executable
        self.folder = folder
        self.prefix = list(prefix)
        self.recording = folder / "test.cway"

    def behind(self, *prefix):
        return Causeway(self.executable, self.folder, [*prefix, *self.prefix])

    def start(self, *arguments, **options):
        command = [*self.prefix, self.executable, *arguments]
        pipe = subprocess.PIPE
        defaults = {"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe, "text": True}
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            start_new_session=True,
            **{**defaults, **options},
        )
        # So that a hang fails its test, wherever that waits.
        watchdog = threading.Timer(TIMEOUT_S, process.kill)
        watchdog.daemon = True
        watchdog.start()
        self.watchdogs.append(watchdog)
        return process

    def __call__(self, *arguments, status=0, stdin_text=None, **options):
        if stdin_text is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(stdin_text, timeout=TIMEOUT_S)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, 9)
                raise
        assert process.returncode == status, (stdout, stderr)
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def run(self, *command, flags=(), **options):
        return self("run", "--force", "-o", self.recording, *flags, "--", *command, **options)

    def report(self, *flags):
        return Report(json.loads(self("report", self.recording, "--json", *flags).stdout))

    def profile(self, *command, **options):
        self.run(*command, **options)
        return self.report()

    def export(self, kind, *flags):
        path = self.folder / f"export.{kind}"
        self("export", self.recording, "--format", kind, "-o", path, *flags)
        return path

    def stacks(self):
        """Each stack, as a tuple from the root, with its weight."""
        lines = (line.rsplit(" ", 1) for line in self.export("folded").read_text().splitlines())
        return [(tuple(stack.split(";")), int(weight)) for stack, weight in lines]

    def refuses(self, *arguments, status=2, **options):
        """Returns the one line of the refusal."""
        result = self(*arguments, status=status, **options)
        assert result.stdout == ""
        assert result.stderr.startswith("causeway: ") and result.stderr.count("\n") == 1
        return result.stderr


def share(stacks, *names):
    """The share of the weight whose stacks have these names, in this order."""

    def matches(stack):
        frames = iter(stack)
        return all(name in frames for name in names)

    return sum(weight for stack, weight in stacks if matches(stack)) / sum(w for _, w in stacks)

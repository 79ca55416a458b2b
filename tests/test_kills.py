"""SIGKILL at random moments. `make stress` does this a thousand times."""

# ruff: noqa: F811

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from servers import server  # noqa: F401

KILLS = int(os.environ.get("CAUSEWAY_TEST_KILLS", "36"))
# Each line with the regions of which it closes at least so many.
SCRIPT = [
    ("churn - 50", "tick", 5000),
    ("mark flood 300000", "flood", 300_000),
    ("exec", "flood", 0),
    ("spin - 10", "flood", 0),
    ("threads - 4", "member", 4),
    ("mark last 100000", "last", 100_000),
    ("processes - 3", "member", 3),
]
VICTIMS = ["program", "recorder", "program recorder", "launcher", "group", "group recorder"]
FLAGS = [
    [],
    ["--buffer", "64K"],
    ["--keep-last", "1h"],
    ["--keep-last", "64K"],
    ["--wall"],
    ["--sample-source", "timer"],
]


def pids_of(launcher):
    """The launcher starts the program first. None for one that is not there just now."""
    children = Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()
    program, recorder = [*map(int, children), None, None][:2]
    if len(children) == 1 or (program and is_ours(program)):
        program, recorder = (None, program) if is_ours(program) else (program, None)
    return {"program": program, "recorder": recorder, "launcher": launcher, "group": -launcher}


def is_ours(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text() == "cw-recorder\n"
    return False


def run_and_kill(causeway, server, flags, victims, moment):
    """Returns the exit status, the number of lines that were done, and who was hit."""
    shutil.rmtree(causeway.recording, ignore_errors=True)
    script = causeway.folder / "script"
    script.write_text("".join(f"{line}\n" for line, *_ in SCRIPT))
    hit = []
    with script.open() as lines:
        run = causeway.start("run", "-o", causeway.recording, *flags, server, stdin=lines)
    time.sleep(moment)
    pids = pids_of(run.pid)
    for victim in victims:
        with contextlib.suppress(ProcessLookupError, TypeError):
            os.kill(pids[victim], signal.SIGKILL)
            hit.append(victim)
    try:
        # Far less than the 10 s after which a program gives up on a recorder that stands still.
        stdout, stderr = run.communicate(timeout=9 * max(1, os.getloadavg()[0]))
    except subprocess.TimeoutExpired:
        os.killpg(run.pid, signal.SIGKILL)
        raise
    assert set(stdout.split()) <= {"ok"} and "damaged" not in stderr, (stdout, stderr)
    return run.returncode, stdout.count("ok") - 1, hit


def check(causeway, status, done, hit, keeps_all):
    was_spared = not set(hit) - {"recorder"}
    assert status in ([0] if was_spared else [0, 137, -signal.SIGKILL])
    assert status or done == len(SCRIPT)
    file = causeway.recording / "0.rec"
    if not file.exists() or not file.stat().st_size:
        assert status and done < 0
        return "nothing written"
    report = causeway.report()
    causeway.export("perfetto")
    assert not report.mentions("damaged") and not report.mentions("no sense"), report["problems"]
    if report.mentions("stops short"):
        assert not report["complete"] and ("recorder" in hit or done < len(SCRIPT))
        assert "recorder" in hit or status == -signal.SIGKILL
        return "stops short"
    if done < len(SCRIPT):
        assert report.mentions("incomplete"), report["problems"]
    for name in {name for _, name, _ in SCRIPT} if keeps_all else ():
        due = sum(count for _, other, count in SCRIPT[: max(done, 0)] if other == name)
        assert report.counts.get(name, 0) >= due, (name, report["problems"])
    return "all kept"


@pytest.mark.parametrize("victims", VICTIMS)
def test_a_kill_at_any_moment(causeway, server, victims):
    started = time.monotonic()
    assert check(causeway, *run_and_kill(causeway, server, [], [], 0), True) == "all kept"
    length = (time.monotonic() - started) * 0.8
    chance = random.Random(victims)
    outcomes = []
    for number in range(-(-KILLS // len(VICTIMS))):
        flags = FLAGS[number % len(FLAGS)]
        # Starting up has the most steps for its length.
        moment = length * chance.random() ** chance.choice([1, 1, 4])
        print(f"kill {number}: {victims} after {moment:.4f} s with {flags}")
        ending = run_and_kill(causeway, server, flags, victims.split(), moment)
        outcomes.append(check(causeway, *ending, keeps_all=flags != ["--keep-last", "64K"]))
    print({outcome: outcomes.count(outcome) for outcome in set(outcomes)})

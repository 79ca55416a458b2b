"""Scarce resources, great numbers, and containers."""

# ruff: noqa: F811

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from servers import Running, children_of, need_namespaces, server, wait_until  # noqa: F401

SCRIPT = ["churn - 50", "exec", "mark flood 500000", "processes - 10", "spin - 40"]
COUNTS = {"handler": 50, "tick": 5000, "flood": 500_000, "member": 10}
# The first word is a folder that stays writable.
CONTAINER = """
mount --bind "$1" "$1" && cd "$1" && mount -t tmpfs -o size=64m none /dev/shm && shift &&
mount -o remount,bind,ro / && ! touch /usr/writable 2>/dev/null && exec "$@"
"""


def limited(causeway, limit):
    """A limit on address space is in addition to the command's own size."""
    name, value = limit.split("=")
    own = subprocess.check_output(["size", causeway.executable], text=True).split()[-3]
    return causeway.behind("prlimit", f"--{name}={int(value) + int(own) * (name == 'as')}")


def run_script(causeway, server, *flags):
    started = time.monotonic()
    with Running(causeway, server, *flags) as running:
        running.do(*SCRIPT)
    # A process that waits in vain for the recorder loses 10 s.
    assert time.monotonic() - started < 10 * max(1, os.getloadavg()[0])
    return running.stderr


@pytest.mark.parametrize(
    "limit", ["nofile=12", "nofile=20", "as=36000000", "data=14000000", "sigpending=0", "memlock=0"]
)
def test_a_low_limit_costs_no_event(unprivileged, causeway, server, limit):
    run_script(limited(unprivileged, limit), server)
    report = causeway.report()
    assert report.counts == COUNTS and report["dropped_events"] == 0
    assert report.total("obey") > 20 or report.mentions("Raise ulimit")


@pytest.mark.parametrize("limit", ["as=10000000", "fsize=60000"])
def test_a_lower_one_costs_the_recording_but_not_the_program(causeway, server, limit):
    assert "incomplete" in run_script(limited(causeway, limit), server)
    report = causeway.report()
    assert not report["complete"] and not report.mentions("written over")


def test_more_programs_than_descriptors(causeway, server):
    for number in range(40):
        shutil.copy(server, causeway.folder / f"copy{number}")
    loop = 'for copy in ./copy*; do echo "spin - 12" | $copy; done'
    causeway.behind("prlimit", "--nofile=32").run("sh", "-c", loop)
    report = causeway.report()
    report.assert_whole()
    named = {row["module"] for row in report["samples"]["functions"] if row["name"] == "main"}
    assert len(named) > 35 and not report.mentions("no symbols for /")


def test_without_perf_events(unprivileged, program, server):
    with Running(unprivileged.behind(program("without_perf.c")), server) as running:
        running.do(*SCRIPT)
        assert len(running.stacks()) == 11
    report = unprivileged.report()
    report.assert_whole()
    assert report.counts == COUNTS and report.mentions("timers took the samples")


@pytest.mark.parametrize("flags", [[], ["--keep-last", "1M"]])
@pytest.mark.parametrize("size", ["8k", "32k"])
def test_a_disk_that_fills(causeway, server, size, flags):
    need_namespaces()
    (causeway.folder / "small").mkdir()
    script = f'mount -t tmpfs -o size={size} none small && "$@" && cp -r small/test.cway .'
    small = causeway.behind("unshare", "-Urm", "sh", "-c", script, "sh")
    small.recording = "small/test.cway"
    assert "No space left on device" in run_script(small, server, *flags)
    report = causeway.report()
    assert not report["complete"] and not report.mentions("damaged")


@pytest.mark.parametrize(("kind", "count"), [("threads", 10_000), ("processes", 1000)])
def test_a_crowd(causeway, server, kind, count):
    with Running(causeway.behind("prlimit", "--nofile=1024"), server, "--grace=60") as running:
        running.do(f"{kind} - {count}")
        threads = [thread for process in running.stacks() for thread in process["threads"]]
    assert len(threads) == count + 1
    assert sum(not thread["frames"] for thread in threads) == 0
    report = causeway.report()
    report.assert_whole()
    assert report.counts == {"member": count}
    assert sum(process["threads"] for process in report["processes"]) == count + 1


@pytest.fixture
def container(causeway):
    need_namespaces()
    start = ["unshare", "-Urmpf", "--mount-proc", "--kill-child", "sh", "-c", CONTAINER, "sh"]
    return causeway.behind(*start, causeway.folder)


def test_as_a_containers_first_process(causeway, container, server):
    orphans = '(true &); (true &); exec "$0"'
    with Running(container, ["sh", "-c", orphans, server], "--buffer", "128M") as running:
        first = children_of(running.run.pid)["causeway"]
        assert Path(f"/proc/{first}/status").read_text().count(f"NSpid:\t{first}\t1\n")
        wait_until(lambda: set(children_of(first)) == {"server", "cw-recorder", "cw-witness"})
        # More than /dev/shm could hold waits for the recorder.
        os.kill(children_of(first)["cw-recorder"], signal.SIGSTOP)
        running.do("mark flood 5000000")
        os.kill(children_of(first)["cw-recorder"], signal.SIGCONT)
        assert "    main  at " in causeway("ctl", causeway.recording, "stacks").stdout
        os.kill(first, signal.SIGTERM)
        running.status = running.run.wait()
    assert running.status == 128 + signal.SIGTERM
    report = causeway.report()
    report.assert_whole()
    assert report.counts == {"flood": 5_000_000}


def test_a_container_that_cannot_write(container):
    refusal = container.refuses("run", "-o", "/usr/x.cway", "true")
    assert "Read-only file system" in refusal and "-o" in refusal


@pytest.mark.parametrize("setup", ["true", "mount -t tmpfs none /proc"])
def test_a_container_without_its_own_proc(causeway, server, setup):
    need_namespaces()
    run_script(causeway.behind("unshare", "-Urmpf", "sh", "-c", f'{setup}; exec "$@"', ""), server)
    report = causeway.report()
    report.assert_whole()
    assert report.counts == COUNTS and report.total("obey") > 20
    assert len(report["processes"]) == 12

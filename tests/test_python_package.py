"""The `causeway` package, in scripts that start their own recorder and under `causeway run`."""

import json
import os
import subprocess

import pytest
from pythons import (
    SYSTEM,
    both_hooks,
    every_python,
    needs_tracer,
    slices,
    with_package,
    write_script,
)
from support import BUILD, MS, TIMEOUT_S

pytestmark = needs_tracer


def python_alone(causeway, python, *arguments, status=0, **variables):
    environment = with_package(CAUSEWAY_OUTPUT=str(causeway.recording), CAUSEWAY_QUIET="1")
    result = subprocess.run(
        [python, *arguments],
        cwd=causeway.folder,
        env={**environment, **variables},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    assert result.returncode == status, result.stderr
    return result


def record(causeway, text, python=SYSTEM, status=0, **variables):
    script = write_script(causeway, text)
    result = python_alone(causeway, python, script, status=status, **variables)
    report = causeway.report()
    report.assert_whole()
    report["stdout"], report["stderr"] = result.stdout, result.stderr
    return report


BLOCKS = """
    import threading
    import causeway

    class Early:
        def method(self): pass
    def never(): pass
    def plain(): Early().method()
    def in_thread(): pass

    @causeway.noprofile
    def hidden(): never()

    @causeway.profile()
    def fails():
        plain()
        raise KeyError

    @causeway.profile
    def generator():
        yield plain()
        yield plain()

    def old_thread():
        go.wait()
        never()

    go = threading.Event()
    old = threading.Thread(target=old_thread)
    old.start()
    never()
    with causeway.profile():
        with causeway.profile():
            plain()
        hidden()
        with causeway.noprofile():
            never()
        assert (causeway.pause(), causeway.pause(), causeway.resume()) == (1, 2, 1)
        never()
        new = threading.Thread(target=in_thread)
        new.start(), new.join(), go.set(), old.join()
        assert (causeway.resume(), causeway.resume()) == (0, 0)
        plain()
    for _ in range(50_000):
        never()
    try:
        fails()
    except KeyError:
        never()
    for _ in generator():
        never()
"""


def own_counts(report):
    names = ("never", "hidden", "plain", "Early.method", "in_thread", "fails", "generator")
    assert not [name for name in report.counts if "Profile" in name or "decorate" in name]
    return [report.counts.get(name, 0) for name in names]


@every_python
def test_profile_blocks_in_a_plain_script(causeway, python):
    report = record(causeway, BLOCKS, python)
    assert own_counts(report) == [0, 0, 5, 5, 1, 1, 3]
    assert report["stderr"] == "" and report["processes"][0]["exit_status"] == 0
    assert report.total("[startup]") == 0


@both_hooks
def test_profile_blocks_under_run(causeway, python):
    report = causeway.profile(python, write_script(causeway, BLOCKS), env=with_package())
    assert own_counts(report) == [0, 0, 5, 5, 1, 1, 3]
    assert [path.name for path in causeway.folder.glob("*.cway")] == ["test.cway"]


@both_hooks
def test_regions_counters_and_progress(causeway, python):
    report = record(causeway, """
        import asyncio, contextlib, time
        import causeway

        @causeway.region("recursive")
        def descend(depth):
            return depth and descend(depth - 1)

        @contextlib.contextmanager
        def wrapped():
            with causeway.region("wrapped"):
                yield

        @causeway.region("stream")
        async def stream():
            yield 1
            yield 2

        @causeway.region("task")
        async def task(name, seconds):
            with causeway.region(name):
                await asyncio.sleep(seconds)
            return [item async for item in stream()]

        async def main():
            return await asyncio.gather(task("short", 0.01), task("long", 0.1))

        with contextlib.suppress(KeyError), causeway.region("outer", size=3, rate=0.5, kind="x"):
            with wrapped():
                descend(4)
                time.sleep(0.02)
            raise KeyError
        assert asyncio.run(main()) == [[1, 2]] * 2
        for number in range(3):
            causeway.push_region("pushed")
            causeway.counter("level", number)
            causeway.progress("item")
            causeway.pop_region()
    """, python)  # fmt: skip
    assert report.counts == {
        "outer": 1, "wrapped": 1, "recursive": 5, "task": 2, "stream": 2, "short": 1, "long": 1,
        "pushed": 3,
    }  # fmt: skip
    spans = report.spans
    assert spans["outer"]["self_ns"] == spans["outer"]["total_ns"] - spans["wrapped"]["total_ns"]
    assert spans["long"]["total_ns"] > max(99 * MS, spans["short"]["total_ns"])
    (outer,) = [row for row in slices(causeway) if row["name"] == "outer"]
    assert outer["args"] == {"size": 3, "rate": 0.5, "kind": "x"}
    assert [row["count"] for row in report["counters"] if row["name"] == "level"] == [3]
    assert [row["progress"] for row in report["points"] if row["name"] == "item"] == [3]
    assert not report.mentions("region")


def test_stopping_the_process_and_a_thread(causeway):
    report = record(causeway, """
        import threading
        import causeway

        def mark(name):
            with causeway.region(name):
                pass

        def on_other_thread(name):
            thread = threading.Thread(target=mark, args=(name,))
            thread.start(), thread.join()

        causeway.stop()
        mark("stopped"), on_other_thread("stopped")
        causeway.start()
        causeway.stop_thread()
        mark("stopped"), on_other_thread("other")
        causeway.start_thread()
        mark("started")
    """)  # fmt: skip
    assert report.counts == {"other": 1, "started": 1}


def test_a_library_loaded_without_an_import_keeps_its_own_sigtrap(causeway, program):
    library = program("own_sigtrap.c", "-shared", "-fPIC", "-pthread")
    child = program("own_sigtrap.c", "-pthread")
    report = record(causeway, f"""
        import ctypes, causeway
        causeway.initialize()
        arguments = (ctypes.c_char_p * 2)(b"{child}")
        assert ctypes.CDLL("{library}").main(1, arguments) == 0
    """)  # fmt: skip
    assert report.total("work_between_traps") > 100


@both_hooks
def test_the_recording_is_whole_once_finalized(causeway, python):
    report = record(causeway, """
        import os, sys
        import causeway

        def refuses(function, error):
            try:
                function()
            except error:
                return True

        before = dict(os.environ), os.listdir("/proc/self/fd")
        assert not causeway.is_initialized() and not os.path.exists("test.cway")
        causeway.initialize(["trainer", "--fast"])
        assert before == (dict(os.environ), os.listdir("/proc/self/fd"))
        assert refuses(causeway.initialize, RuntimeError) and refuses(os.wait, ChildProcessError)
        with causeway.region("kept"):
            pass
        assert causeway.is_initialized() and not causeway.is_finalized()
        causeway.finalize()
        assert causeway.is_initialized() and causeway.is_finalized()
        assert refuses(causeway.finalize, RuntimeError) and "mpi4py" not in sys.modules
        with causeway.region("late"), causeway.profile():
            loaded = causeway.load("test.cway").report
        print(loaded.complete, [span.name for span in loaded.spans], flush=True)
        os.system("echo children run on$LD_PRELOAD$CAUSEWAY_RUN")
    """, python)  # fmt: skip
    assert report["stdout"] == "True ['kept']\nchildren run on\n" and report["stderr"] == ""


@every_python
def test_threads_and_children_of_a_plain_script_are_sampled(causeway, python):
    report = record(causeway, """
        import multiprocessing, subprocess, sys, threading, time
        import causeway

        def spin():
            end = time.thread_time() + 0.05
            while time.thread_time() < end:
                sum(range(1000))

        def forked(): spin()
        def spawned(): spin()
        def threaded(): spin()

        if __name__ == "__main__":
            causeway.initialize()
            for worker in (
                multiprocessing.get_context("fork").Process(target=forked),
                multiprocessing.get_context("spawn").Process(target=spawned),
                threading.Thread(target=threaded),
            ):
                worker.start(), worker.join()
            subprocess.run([sys.executable, "-Bc", "import script; script.spin()"],
                           env={"PYTHONPATH": sys.path[1]}, check=True)
            sys.exit(3)
    """, python, status=3)  # fmt: skip
    for name in ("forked", "spawned", "threaded"):
        assert report.total(name) == pytest.approx(50, rel=0.4)
    assert report.total("spin") == pytest.approx(200, rel=0.3)
    assert report["processes"][0]["exit_status"] == 3


def test_an_earlier_thread_is_sampled_once_it_records(causeway):
    report = record(causeway, """
        import threading, time
        import causeway

        thread = threading.Thread(target=causeway.initialize)
        thread.start(), thread.join()
        with causeway.region("main"):
            end = time.thread_time() + 0.1
            while time.thread_time() < end:
                sum(range(1000))
    """)  # fmt: skip
    assert report.total("<module>") == pytest.approx(100, rel=0.3)


@pytest.mark.parametrize("ending, status", [("os._exit(4)", 4), ("os.kill(os.getpid(), 9)", -9)])
def test_an_abrupt_end_loses_nothing(causeway, ending, status):
    text = f"import causeway, os\ncauseway.push_region('open')\n{ending}"
    assert record(causeway, text, status=status).counts == {"open": 1}


def test_the_rank_comes_from_the_scripts_own_mpi4py(causeway):
    package = causeway.folder / "mpi4py"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "MPI.py").write_text(
        "Is_initialized, Is_finalized = lambda: True, lambda: False\n"
        "class COMM_WORLD: Get_rank = lambda: 5"
    )
    report = record(causeway, "import causeway\ncauseway.initialize()\nfrom mpi4py import MPI")
    assert report["processes"][0]["rank"] == 5


def test_the_configuration(causeway):
    report = record(causeway, """
        import math
        from causeway import config, profile

        def root(value): return math.sqrt(value)
        def skipped(): pass
        def also_skipped(): pass

        config.exclude_functions = ["^skipped"]
        with profile():
            root(1), skipped(), also_skipped()
            config.include_args = config.trace_c = True
            root(4)
            try:
                config.exclude_functions += ["("]
            except ValueError as error:
                print(error, config.exclude_functions, config.include_args, config.include_line)
            config.include_args = config.trace_c = False
            config.include_internal = True
    """, CAUSEWAY_PYTHON_EXCLUDE="^also")  # fmt: skip
    expected = {"root": 1, "root(value=4)": 1, "math.sqrt": 1, "print": 1, "_Block.__exit__": 1}
    assert expected.items() <= report.counts.items()
    assert not [name for name in report.counts if "skipped" in name]
    assert report["stdout"].startswith('"(" is no regular expression')
    assert report["stdout"].endswith("['^skipped', '^also'] True False\n")


def test_a_script_runs_on_if_it_cannot_be_recorded(causeway):
    script = write_script(causeway, "import causeway\nwith causeway.region('a'): print('ran')")
    result = python_alone(causeway, SYSTEM, script, CAUSEWAY_OUTPUT="/nonexistent/a.cway")
    assert result.stdout == "ran\n" and "/nonexistent" in result.stderr
    result = python_alone(causeway, SYSTEM, script, CAUSEWAY_AUTOSTART="no")
    assert (result.stdout, result.stderr) == ("ran\n", "") and not causeway.recording.exists()


@both_hooks
@pytest.mark.parametrize("program", [["script.py"], ["-m", "script"]], ids=["script", "module"])
@pytest.mark.parametrize("ending, status", [("sys.exit(7)", 7), ("raise KeyError('x')", 1)])
def test_as_a_module_it_changes_nothing(causeway, python, program, ending, status):
    write_script(
        causeway, f"import sys\ndef f(): print(sys.argv, __name__, sys.path)\nf()\n{ending}"
    )
    words = [*program, "-m", "--", "-o", "two words"]
    alone = python_alone(causeway, python, *words, status=status)
    ours = python_alone(
        causeway, python, "-m", "causeway", "--python-label", "line", *words, status=status
    )
    assert (ours.stdout, ours.stderr) == (alone.stdout, alone.stderr)
    assert causeway.report().counts["f:2"] == 1


def test_as_a_module_under_run_it_joins_that_recording(causeway):
    script = write_script(causeway, "def f(): pass\nf()")
    assert causeway.profile(SYSTEM, "-m", "causeway", script, env=with_package()).counts["f"] == 1


def test_the_installed_package_finds_its_own_command(causeway):
    prefix = causeway.folder / "prefix"
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", prefix], capture_output=True, check=True
    )
    (package,) = prefix.glob("lib/python3*/*-packages/causeway")
    text = "import causeway, json\ncauseway.progress()\nprint(json.dumps(causeway._paths.COMMAND))"
    report = record(causeway, text, PYTHONPATH=str(package.parent))
    assert os.path.samefile(json.loads(report["stdout"]), prefix / "bin" / "causeway")
    assert (package / "py.typed").exists()

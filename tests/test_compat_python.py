"""The rocprofsys and omnitrace packages, and rocprof-sys-python."""

import sys
import textwrap

import pytest
from support import BUILD, need

pytestmark = pytest.mark.skipif(not (BUILD / "python").exists(), reason="Python is not built")

COMMAND = "rocprof-sys-python"
FUNCTIONS = """\
def leaf(n=0): return n
def branch(): leaf(1), leaf(2)
"""


def write(tools, text, name="app.py"):
    (tools.folder / name).write_text(FUNCTIONS + textwrap.dedent(text))
    return name


def run(tools, text, **options):
    return tools(sys.executable, write(tools, text), **options)


def test_a_plain_script(tools):
    script = """
        import rocprofsys
        class Model:
            def step(self): branch()
        @rocprofsys.profile()
        def work(): Model().step()
        for i in range(3):
            with rocprofsys.user.region("loop"):
                if i == 2:
                    assert rocprofsys.user.stop_trace() == 0
                work()
        """
    run(tools, script, TRACE="on")
    names = ["loop", "|_work", "  |_step", "    |_branch", "      |_leaf"]
    assert tools.rows() == [(f"|0>>> {name}", n) for name, n in zip(names, [3, 2, 2, 2, 4])]
    found = tools.query("select category, depth, count(*) from slice where name = 'leaf'")
    assert found == [("python", "4", "4")]


def test_outputs_are_there_after_finalize(tools):
    script = """
        import os, omnitrace
        from omnitrace.libpyomnitrace.profiler import config
        def refused(call, *arguments):
            try: call(*arguments)
            except RuntimeError: return True
        assert not omnitrace.is_initialized()
        omnitrace.initialize(["named", "x"])
        assert refused(omnitrace.initialize, "again")
        assert os.environ["OMNITRACE_COMMAND_LINE"] == "named x"
        with omnitrace.profile():
            assert config._is_running
        omnitrace.profile().runcall(leaf)
        omnitrace.finalize()
        print(os.getpid(), *sorted(os.listdir("omnitrace-named-output")))
        assert omnitrace.is_initialized() and omnitrace.is_finalized()
        assert refused(omnitrace.finalize)
        """
    variables = {"OMNITRACE_TIME_OUTPUT": "off"}
    pid, *names = tools.bare(
        sys.executable, write(tools, script), variables=variables
    ).stdout.split()
    assert names == [f"metadata-{pid}.json", f"named-{pid}.cway", f"perfetto-trace-{pid}.proto"]


def test_an_abrupt_end_and_the_console(tools):
    script = "import os, rocprofsys\nrocprofsys.profile().runcall(leaf)\nos._exit(4)"
    printed = run(tools, script, status=4, COUT_OUTPUT="on").stdout
    assert printed == (tools.out / "wall_clock.txt").read_text() and "leaf" in printed


def test_switched_off(tools):
    result = run(tools, "import rocprofsys\nrocprofsys.profile().runcall(leaf)", ENABLED="off")
    assert not result.stderr and not tools.out.exists()


def test_the_flaws_are_mended(tools):
    script = """
        import threading, rocprofsys
        from rocprofsys.user import region
        profiler = rocprofsys.profile()
        @profiler
        @region("raises")
        def fails(): raise KeyError
        try: fails()
        except KeyError: leaf()
        @region("deep")
        def deep(n): n and deep(n - 1)
        threads = [threading.Thread(target=deep, args=(2,)) for _ in range(2)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        depths = [profiler.start(), profiler.start(), profiler.stop(), profiler.stop()]
        assert depths == [1, 2, 1, 0]
        outer, inner = region("outer"), region("inner")
        outer.start(), inner.start()
        try: outer.stop()
        except RuntimeError: inner.stop(), outer.stop()
        rocprofsys.Profiler.condition(lambda: False)
        profiler.runcall(leaf)
        """
    assert "Traceback" not in run(tools, script).stderr
    assert tools.totals() == {"raises": 1, "fails": 1, "deep": 6, "outer": 1, "inner": 1}


def test_config(tools):
    script = """
        from rocprofsys import config, profile, noprofile
        assert config.exclude_functions == ["^<.*>$"] and not config.include_args
        config.exclude_functions = ["^branch$"]
        config.exclude_functions.append("leaf")
        assert config.exclude_functions == ["^<.*>$", "^branch$"]
        config.include_args = config.include_line = config.include_filename = True
        with profile():
            branch(), (lambda: leaf(7))(), noprofile()(leaf)(8)
        """
    run(tools, script)
    assert tools.totals() == {"[leaf(n=7)][app.py:1]": 1}


def test_later_threads_inherit_a_stop(tools):
    script = """
        import threading, rocprofsys
        def in_thread(function):
            thread = threading.Thread(target=function)
            thread.start(), thread.join()
        with rocprofsys.profile():
            rocprofsys.user.stop_thread_trace()
            in_thread(leaf)
            rocprofsys.user.stop_trace()
            in_thread(branch)
        """
    run(tools, script)
    assert tools.totals()["leaf"] == 1 and "branch" not in tools.totals()


def test_the_hook_by_itself(tools):
    script = """
        import sys, rocprofsys
        rocprofsys.profiler_init()
        sys.setprofile(rocprofsys.profiler_function)
        branch()
        sys.setprofile(None)
        branch()
        """
    run(tools, script)
    assert tools.rows() == [("|0>>> branch", 1), ("|0>>> |_leaf", 2)]


@pytest.mark.parametrize(
    "flags, totals",
    [
        ("", {"marked": 1, "branch": 2, "leaf": 4}),
        ("-b --", {"marked": 1, "branch": 1, "leaf": 2}),
        ("-R leaf --label file --", {"[leaf][app.py]": 4}),
        ("-b -E branch --trace-c --", {"marked": 1, "len": 1}),
        ("-E branch --trace-c --", {"marked": 1, "len": 1}),
    ],
)
def test_the_command(tools, flags, totals):
    script = write(tools, "@profile\ndef marked(): branch(), len('')\nmarked(), branch()")
    tools(COMMAND, *flags.split(), script, variables={"PYTHONPATH": ""})
    assert tools.totals() == totals


@pytest.mark.parametrize("words", [["app.py", "-x"], ["-m", "app", "-x"]])
def test_a_script_is_as_it_is_alone(tools, words):
    write(tools, "import sys\nprint(sys.argv, sys.path[0], __name__, __file__)\nsys.exit(leaf(5))")
    alone = tools(sys.executable, *words, status=5).stdout
    assert tools(sys.executable, "-m", "rocprofsys", "--", *words, status=5).stdout == alone
    assert tools.totals() == {"leaf": 1}


def test_a_traceback_is_as_it_is_alone(tools):
    alone = run(tools, "leaf()\n1 / 0", status=1).stderr
    assert tools(sys.executable, "-m", "rocprofsys", "app.py", status=1).stderr.startswith(alone)


def test_setup_and_config_files(tools):
    (tools.folder / "own.cfg").write_text("OMNITRACE_OUTPUT_PREFIX = own-")
    setup = write(tools, "ready = branch() or 1", "setup.py")
    tools("omnitrace-python", "-c", "own.cfg", "-s", setup, "--", write(tools, "leaf(ready)"))
    assert tools.totals("own-wall_clock") == {"leaf": 1}
    assert "missing.py" in tools.refuses(COMMAND, "missing.py")
    assert "missing.cfg" in tools.refuses(COMMAND, "-c", "missing.cfg", "--", "app.py")


def test_ranks(tools):
    need("mpirun")
    script = write(tools, "import rocprofsys\nrocprofsys.profile().runcall(leaf)")
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2]
    tools(*mpirun, sys.executable, script, USE_PID="on")
    assert tools.rows("wall_clock-1") == [("|1|0>>> leaf", 1)]


def test_a_config_that_comes_too_late_is_noted(tools):
    command = (sys.executable, "-m", "rocprofsys", "-c", "late.cfg", "--", "-c", "pass")
    assert "--config comes too late" in tools("rocprof-sys-run", "--", *command).stderr

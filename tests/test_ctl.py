"""`causeway ctl`, and reading a recording that is still growing."""

# ruff: noqa: F811

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from pythons import every_python
from servers import Running, children_of, need_namespaces, server, wait_until  # noqa: F401
from support import NOBODY, share
from test_jobs import slurm


def functions(thread):
    return [frame["function"] for frame in thread["frames"]]


def threads_with(processes, function):
    threads = (thread for process in processes for thread in process["threads"])
    return [thread for thread in threads if function in functions(thread)]


def test_start_and_stop_choose_exactly(unprivileged, server):
    with Running(unprivileged, server, "--paused") as running:
        running.do("mark before 5", "spin - 30")
        for _ in range(2):
            assert running.ctl("start").stderr == ""
            running.do("mark on 7", "spin - 50", "exec", "mark on 1")
            running.ctl("stop")
            running.do("resume", "mark off 9", "spin - 100", "exec", "mark off 1")
    report = unprivileged.report()
    report.assert_whole()
    assert report.counts == {"on": 16} and not report.mentions("nothing was recorded")
    assert 80 < report["samples"]["count"] < 125


def test_start_ends_the_programs_own_pause_once(causeway, server):
    with Running(causeway, server) as running:
        for _ in range(2):
            running.do("pause", "mark off 1", "exec", "mark off 1")
            running.ctl("start")
            running.do("mark on 1")
    assert causeway.report().counts == {"on": 2}


def test_start_says_what_still_holds_the_run_back(causeway, server):
    with Running(causeway, server, "--delay", "1h") as running:
        assert "--delay" in running.ctl("start").stderr


@pytest.mark.parametrize("flags", [[], ["--paused"], ["--sample-source=timer"], ["--sample=off"]])
def test_the_stacks_of_a_hung_program(unprivileged, server, program, has_perf, flags):
    if "--sample=off" in flags and not has_perf:
        pytest.skip("perf events are not allowed here")
    library = program("server.c", "-shared", "-fPIC", "-DLIBRARY")
    with Running(unprivileged, server, *flags) as running:
        running.do(f"hang {library}")
        wait_until(lambda: running.ctl("stacks").stdout.count(", blocked") == 3)
        (process,) = running.stacks()
        text = running.ctl("stacks").stdout
        running.do("nothing")
    main, stuck, busy, waiting = process["threads"]
    assert "main" in functions(main) and main["tid"] == process["pid"]
    assert (stuck["name"], stuck["state"]) == ("stuck", "blocked")
    assert "deadlock" in functions(stuck) and "[truncated]" not in functions(stuck)
    assert (busy["state"], functions(busy)[0]) == ("running", "spin_for_ever")
    assert "[truncated]" not in functions(busy) and len(busy["frames"]) > 1
    assert "wait_in_library" in functions(waiting) and "[truncated]" not in functions(waiting)
    regions = [region["name"] for region in stuck["regions"]]
    assert regions == ([] if "--paused" in flags else ["request", "query"])
    assert "(stuck), blocked" in text and "    deadlock  at " in text and "server.c:" in text
    if "--paused" in flags:
        assert unprivileged.report()["samples"]["count"] == 0


def test_the_stacks_of_a_stopped_program_and_one_in_a_pid_namespace(causeway, server):
    need_namespaces()
    with Running(causeway, ["unshare", "-Urpf", server]) as running:
        running.do("open inner")
        pid = children_of(children_of(running.run.pid)["unshare"])["server"]
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: running.stacks()[1]["threads"][0]["state"] == "stopped")
        (thread,) = running.stacks()[1]["threads"]
        os.kill(pid, signal.SIGCONT)
    assert "main" in functions(thread) and thread["regions"][0]["name"] == "inner"


def test_a_running_thread_that_nothing_can_catch_is_explained(causeway, server, program):
    library = program("server.c", "-shared", "-fPIC", "-DLIBRARY")
    with Running(causeway.behind(program("without_perf.c")), server, "--sample=off") as running:
        running.do(f"hang {library}")
        assert "(busy), running\n    No stack: it neither" in running.ctl("stacks").stdout


def test_blocked_time_in_libraries_that_no_sample_has_met(causeway, server, program):
    """They come faster than the recorder reads the kernel's list of them."""
    library = program("server.c", "-shared", "-fPIC", "-DLIBRARY")
    copies = {f"copy{number}.so" for number in range(12)}

    def waited_in():
        rows = causeway.report()["samples"]["functions"]
        return {os.path.basename(row["module"]) for row in rows if row["name"] == "wait_in_library"}

    with Running(causeway, server, "--wall") as running:
        for name in copies:
            running.do(f"wait {shutil.copy(library, causeway.folder / name)}")
            time.sleep(0.005)
        wait_until(lambda: waited_in() == copies)


def test_blocked_time_before_main_has_whole_stacks(causeway, program):
    library = program("server.c", "-shared", "-fPIC", "-DLIBRARY", "-DSLOW_START")
    server = program("server.c", "-pthread", "-ldl", "-Wl,--no-as-needed", library)
    causeway.run(server, flags=["--wall"], stdin_text="")
    stacks = causeway.stacks()
    assert share(stacks, "wait_at_start") > 0.5 and not share(stacks, "[truncated]")


HUNG_SCRIPT = """
import sys, threading
def wait_for_lock(): lock.acquire()
def count_for_ever():
    while True: pass
def serve():
    for target in wait_for_lock, count_for_ever:
        threading.Thread(target=target, daemon=True).start()
    print("ok", flush=True)
    sys.stdin.read()
lock = threading.Lock()
lock.acquire()
serve()
"""


@every_python
def test_stacks_have_python_frames(causeway, python):
    (causeway.folder / "hung.py").write_text(HUNG_SCRIPT)
    with Running(causeway, [python, "hung.py"], "--paused") as running:
        wait_until(lambda: threads_with(running.stacks(), "count_for_ever"))
        processes = running.stacks()
    for function, line in ("wait_for_lock", 3), ("count_for_ever", 5), ("<module>", 13):
        (thread,) = threads_with(processes, function)
        frame = thread["frames"][functions(thread).index(function)]
        assert frame["file"].endswith("hung.py") and frame["line"] == line


def test_a_snapshot_is_a_finished_recording_and_the_run_goes_on(causeway, server):
    with Running(causeway, server) as running:
        running.do("open outer", "mark first 1000", "spin - 50")
        first = running.snapshot()
        running.do("mark second 10")
        second = running.snapshot()
        assert "--force" in causeway.refuses("ctl", "test.cway", "snapshot", "-o", first.recording)
        running.ctl("snapshot", "-o", "named/")
        running.ctl("snapshot", "-o", "named", "--force")
        over_itself = ["snapshot", "--force", "-o", "test.cway"]
        assert "still being" in causeway.refuses("ctl", "test.cway", *over_itself)
        assert "is over" in causeway.refuses("ctl", first.recording, "stop")
        running.do("close", "mark third 1")
    names = ["named", "test-snapshot-2.cway", "test-snapshot.cway", "test.cway"]
    assert sorted(os.listdir(causeway.folder)) == names
    report = first.report()
    report.assert_whole()
    assert report.counts == {"outer": 1, "first": 1000} and report.mentions("snapshot")
    assert report.spans["outer"]["total_ns"] > 50e6 and report.total("obey") > 35
    assert second.report().counts == {"outer": 1, "first": 1000, "second": 10}
    report = causeway.report()
    assert report.counts == {"outer": 1, "first": 1000, "second": 10, "third": 1}
    assert report["complete"] and not report.mentions("snapshot")


def test_a_snapshot_has_the_traced_calls_that_are_in_progress(causeway, server):
    with Running(causeway, server, "--functions=^main$") as running:
        assert running.snapshot().report().counts == {"main": 1}


def test_every_reader_sees_a_growing_recording_up_to_now(causeway, server):
    with Running(causeway, server) as running:
        for total in 3, 6:
            running.do("spin - 30", "mark done 3")
            report = causeway.report()
            assert report.counts == {"done": total} and report.total("obey") > 0
            assert not report["complete"] and report.mentions("still being recorded")
        events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
        assert sum(event.get("name") == "done" for event in events) == 6
        assert "still being recorded" in causeway("whatif", causeway.recording).stderr
        os.kill(running.recorder, signal.SIGSTOP)
        assert causeway.report().counts == {"done": 6}
        os.kill(running.recorder, signal.SIGCONT)
    causeway.report().assert_whole()


def test_all_ranks_on_this_host_are_steered(causeway, server):
    ranks = [Running(causeway, server, "--paused", env=slurm(rank)) for rank in range(3)]
    with ranks[0], ranks[1]:
        with ranks[2]:
            ranks[0].ctl("start")
            ranks[0].ctl("stop", "--rank", "1")
            for number, rank in enumerate(ranks):
                rank.do(f"mark rank{number} 1")
            assert [process["rank"] for process in ranks[0].stacks()] == [0, 1, 2]
            assert [process["rank"] for process in ranks[0].stacks("--rank", "1-2")] == [1, 2]
        assert "1 rank has ended" in ranks[0].ctl("stacks").stderr
        assert "--rank" in causeway.refuses("ctl", causeway.recording, "stop", "--rank", "9")
        report = ranks[0].snapshot().report()
    report.assert_whole()
    assert report.counts == {"rank0": 1, "rank2": 1}


def test_a_recorder_out_of_reach_is_told_from_one_that_is_over(causeway, server):
    need_namespaces()
    with Running(causeway.behind("unshare", "-Urn"), server):
        assert "out of reach" in causeway.refuses("ctl", causeway.recording, "stacks")
    for verb in "start", "stop", "snapshot", "stacks":
        assert "is over" in causeway.refuses("ctl", causeway.recording, verb)
    assert os.listdir(causeway.folder) == ["test.cway"]


def test_only_the_owner_may_steer(causeway, server):
    if os.getuid():
        pytest.skip("only root can be two users")
    stranger = causeway.behind(*NOBODY)
    with Running(causeway, server) as running:
        assert "Permission denied" in stranger.refuses("ctl", causeway.recording, "stop")
        subprocess.run(["chmod", "-R", "a+rX", causeway.recording], check=True)
        for verb in "stop", "stacks", "snapshot":
            assert "only the user" in stranger.refuses("ctl", causeway.recording, verb)
        shutil.copytree(causeway.recording, causeway.folder / "copy.cway")
        assert "is over" in causeway.refuses("ctl", "copy.cway", "stop")
        running.do("mark kept 1")
        assert stranger.report().mentions("still being recorded")
    assert causeway.report().counts == {"kept": 1}


def test_mistakes(causeway):
    (causeway.folder / "file").write_text("")
    assert "start, stop" in causeway.refuses("ctl")
    assert "start, stop" in causeway.refuses("ctl", "a.cway", "halt")
    assert "No such file" in causeway.refuses("ctl", "a.cway", "start")
    assert "not the folder" in causeway.refuses("ctl", "file", "start")
    assert "only with stacks" in causeway.refuses("ctl", ".", "start", "--json")

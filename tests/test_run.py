"""`causeway run` as a wrapper: streams, signals, statuses, and clear refusals."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from support import NOBODY, compile_program


def test_streams_and_status_are_the_programs(causeway):
    result = causeway.run(
        "sh", "-c", "cat; echo err >&2; exit 9", flags=["-q"], stdin_text="in\n", status=9
    )
    assert (result.stdout, result.stderr) == ("in\n", "err\n")


def test_the_program_inherits_nothing_of_ours(causeway):
    probe = [
        "sh",
        "-c",
        "ls /proc/$$/fd; umask; ulimit -n; ulimit -f; exec grep SigIgn /proc/self/status",
    ]
    alone = subprocess.run(probe, capture_output=True, text=True, check=True)
    assert causeway.run(*probe).stdout == alone.stdout


def test_closed_streams_stay_closed(causeway):
    closed = causeway.behind("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh")
    closed.run("sh", "-c", "test ! -e /proc/$$/fd/0 -a ! -e /proc/$$/fd/1 -a ! -e /proc/$$/fd/2")
    causeway.report().assert_whole()


def test_a_pipe_ends_when_the_program_closes_it(causeway):
    with causeway.start(
        "run", "--", "sh", "-c", "exec >&-; read cue", stdin=subprocess.PIPE
    ) as run:
        assert run.stdout.read() == "" and run.poll() is None
        run.stdin.write("\n")
        run.stdin.close()
        assert run.wait(timeout=30) == 0


def test_each_signal_arrives_once(causeway, program):
    with causeway.start("run", "-q", "--", program("count_signals.c")) as run:
        assert run.stdout.readline() == "ready\n"
        for number, send in enumerate([os.kill, os.killpg, os.kill], 1):
            send(run.pid, signal.SIGRTMIN)
            assert run.stdout.readline() == f"{number}\n"
            time.sleep(0.1)
        run.terminate()
        assert run.wait(timeout=30) == 3


def test_interrupting_gives_the_summary(causeway):
    with causeway.start("run", "--", "sh", "-c", "echo ready; exec sleep 60") as run:
        run.stdout.readline()
        os.killpg(run.pid, signal.SIGINT)
        assert "causeway report" in run.communicate(timeout=30)[1]
        assert run.returncode == 130


def test_the_job_stops_and_continues_with_the_program(causeway):
    """The outer shell keeps the job's process group from being an orphan, which cannot stop."""
    script = 'set -m; "$@" & read cue; kill -TSTP %1; wait $!; echo $?; kill -CONT %1; wait $!'
    shell = causeway.behind("bash", "-c", script, "bash")
    program = [
        "/usr/bin/python3",
        "-uc",
        "import time; print('ready'); time.sleep(1); print('done')",
    ]
    with shell.start("run", "-q", "--", *program, stdin=subprocess.PIPE) as run:
        assert run.stdout.readline() == "ready\n"
        assert run.communicate("\n", timeout=30)[0] == f"{128 + signal.SIGTSTP}\ndone\n"


def test_little_address_space_is_added(unprivileged):
    """mlockall() counts all of it against a small limit."""
    script = "print(open('/proc/self/status').read().split('VmSize:')[1].split()[0])"
    alone = subprocess.check_output(["/usr/bin/python3", "-c", script])
    assert int(unprivileged.run("/usr/bin/python3", "-c", script).stdout) - int(alone) < 2000


def test_the_summary_is_short_plain_and_ends_with_a_command(causeway, regions):
    lines = causeway.run(regions, "everything").stderr.splitlines()
    assert 10 <= len(lines) <= 24
    assert any("work_outside" in line for line in lines) and not any(
        "\033" in line for line in lines
    )
    command = lines[-1][lines[-1].index("causeway ") :].split()
    assert "work_in_step" in causeway(*command[1:]).stdout


def test_descendants_are_recorded_for_the_grace_time(causeway, regions):
    result = causeway.run("sh", "-c", f"{regions} ticks 30 >/dev/null 2>&1 &")
    assert "still running: recording for up to 5 s more" in result.stderr
    report = causeway.report()
    report.assert_whole()
    assert report.counts == {"tick": 30}


def test_and_run_on_unharmed_after_it(causeway, regions):
    script = f"({regions} ticks 100; {regions} flood 3000000; echo $? >ended) >/dev/null 2>&1 &"
    causeway.run("sh", "-c", script, flags=["--grace", "0.2"])
    report = causeway.report()
    assert not report["complete"] and report.mentions("Raise --grace")
    assert 0 < report.counts["tick"] < 100
    ended = causeway.folder / "ended"
    for _ in range(300):
        if ended.exists() and ended.read_text():
            break
        time.sleep(0.1)
    assert ended.read_text() == "0\n"


def test_hundreds_of_processes(causeway, regions):
    report = causeway.profile("sh", "-c", f"for i in $(seq 300); do {regions} flood 2 & done; wait")
    report.assert_whole()
    assert report.counts == {"flood": 600}
    assert [process["exit_status"] for process in report["processes"]] == [0] * 302


def test_a_run_inside_a_run_keeps_its_own_program(causeway, regions):
    outer = causeway.profile(
        causeway.executable, "run", "-o", "inner.cway", "--", regions, "flood", 5
    )
    outer.assert_whole()
    causeway.recording = causeway.folder / "inner.cway"
    assert outer.counts == {} and causeway.report().counts == {"flood": 5}


def test_a_pid_namespace(causeway, regions):
    unshare = ["unshare", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
        pytest.skip("namespaces are not allowed here")
    report = causeway.profile(*unshare, "sh", "-c", f"{regions} ticks 30; {regions} flood 5; exit")
    report.assert_whole()
    assert report.counts == {"tick": 30, "flood": 5}


def test_a_change_of_user(causeway, regions):
    if os.getuid():
        pytest.skip("only root can change user")
    assert causeway.profile(*NOBODY, regions, "flood", 5).counts == {"flood": 5}


def test_programs_that_cannot_run_leave_nothing(causeway):
    (causeway.folder / "plain").write_text("text")
    script = causeway.folder / "script"
    script.write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    assert "no-such: command not found" in causeway.refuses("run", "--", "no-such", status=127)
    assert "Permission denied" in causeway.refuses("run", "./plain", status=126)
    assert "interpreter" in causeway.refuses("run", "./script", status=127)
    assert not list(causeway.folder.glob("*.cway"))


def test_nothing_is_overwritten_unless_asked(causeway):
    for _ in range(2):
        causeway("run", "true")
    assert sorted(path.name for path in causeway.folder.iterdir()) == ["true-2.cway", "true.cway"]
    file = causeway.folder / "true.cway" / "0.rec"
    before = file.read_bytes()
    assert "--force" in causeway.refuses("run", "-o", "true.cway", "touch", "ran")
    causeway.refuses("run", "--force", "-o", "true.cway", "no-such", status=127)
    assert "not a recording" in causeway.refuses("run", "--force", "-o", ".", "touch", "ran")
    assert "not a recording" in causeway.refuses("run", "--force", "-o", file, "touch", "ran")
    assert file.read_bytes() == before and not (causeway.folder / "ran").exists()
    assert file.stat().st_mode & 0o077 == 0
    causeway("run", "--force", "-o", "true.cway", "echo")
    assert causeway("report").stdout.startswith("echo\n")


def test_an_unwritable_place(unprivileged):
    assert "/x.cway" in (line := unprivileged.refuses("run", "-o", "/x.cway", "true"))
    assert "Permission denied" in line or "Read-only" in line
    assert "No such file" in unprivileged.refuses("run", "-o", "no/such.cway", "true")


@pytest.mark.parametrize("wrapper", [[], ["env"], ["sh", "-c", '"$@"; exit', "sh"]], ids=str)
def test_a_static_binary_runs_and_is_reported(causeway, program, wrapper):
    static = program("regions.c", "-pthread", "-static")
    assert (
        "statically linked"
        in causeway.run(*wrapper, static, "no mode", flags=["-q"], status=2).stderr
    )
    report = causeway.report()
    assert not report["complete"] and report.mentions("statically linked")


def test_a_setuid_binary_runs_and_is_reported(unprivileged):
    if os.getuid() or os.statvfs(unprivileged.folder).f_flag & os.ST_NOSUID:
        pytest.skip("needs root, and a folder that allows setuid")
    setuid = shutil.copy("/bin/true", unprivileged.folder / "setuid")
    os.chown(setuid, 65533, 65533)
    os.chmod(setuid, 0o4755)
    assert "setuid, setgid" in unprivileged.run(setuid, flags=["-q"]).stderr
    assert not unprivileged.report()["complete"]


def test_gpu_work_that_cannot_be_recorded_is_reported(causeway):
    """Any library of that name stands for the driver."""
    flags = ["-shared", "-fPIC", "-DLIBRARY"]
    driver = compile_program("racing_unloads.c", causeway.folder / "libcuda.so.1", *flags)
    taken = {**os.environ, "CUDA_INJECTION64_PATH": "/another/tool.so"}
    command = ["env", f"LD_PRELOAD={driver}", "printenv", "CUDA_INJECTION64_PATH"]
    assert causeway.run(*command, env=taken).stdout == "/another/tool.so\n"
    report = causeway.report()
    assert not report["complete"] and report.mentions("GPU work was not recorded")
    causeway.profile(*command, flags=["--no-trace", "cuda"], env=taken).assert_whole()


def test_a_full_disk(causeway, regions):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
        pytest.skip("namespaces are not allowed here")
    (causeway.folder / "small").mkdir()
    script = 'mount -t tmpfs -o size=200k none small && cd small && "$@" && cp -r test.cway ..'
    small = causeway.behind(*unshare, "sh", "-c", script, "sh")
    result = small("run", "-q", "-o", "test.cway", "--", regions, "flood", 10_000_000)
    assert "No space left on device" in result.stderr
    report = causeway.report()
    assert not report["complete"] and 0 < report.counts["flood"] < 10_000_000


def test_a_limit_on_file_size(causeway, regions):
    limited = causeway.behind("prlimit", "--fsize=200000")
    assert "File too large" in limited.run(regions, "flood", 10_000_000, flags=["-q"]).stderr
    assert not causeway.report()["complete"]

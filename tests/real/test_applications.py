"""Servers under their own benchmarks on loopback, a parallel build, and ffmpeg."""

import contextlib
import hashlib
import os
import socket
import time
from pathlib import Path

import pytest
from support import ROOT, need
from unchanged import alone, assert_profiled, build, native_sources, unchanged

MAKEFILE = f"""
VPATH = {ROOT}/src/base
CFLAGS = -O2 -D_GNU_SOURCE -I{ROOT}/src -I{ROOT}/include
libbase.so: $(patsubst %.c,%.o,$(notdir $(wildcard $(VPATH)/*.c)))
\t$(CC) -shared $^ -o $@
%.o: %.c
\t$(CC) -fPIC $(CFLAGS) -c $< -o $@
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@contextlib.contextmanager
def serving(causeway, flags, command, is_ready):
    """Ends the server with SIGTERM, as a service manager would, and expects a clean exit."""
    with open(causeway.folder / "server.log", "w+") as log:
        run = ["run", "-q", "-o", causeway.recording, *flags, "--", *command]
        server = causeway.start(*run, stdout=log, stderr=log)
        try:
            while not is_ready():
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.1)
            yield
        finally:
            server.terminate()
            server.wait()
        assert server.returncode == 0, Path(log.name).read_text()


@native_sources
def test_redis(causeway, flags):
    need("redis-server")
    port = free_port()
    address = ["-h", "127.0.0.1", "-p", port]

    def ask(*words):
        return alone(causeway, "redis-cli", *address, *words).stdout.strip()

    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--appendonly", "yes"]
    with serving(causeway, flags, command, lambda: ask("ping") == "PONG"):
        load = ["-n", "40000", "-P", "8", "-t", "set,incr,lpush,sadd"]
        build(causeway, "redis-benchmark", *address, *load)
        assert ask("get", "counter:__rand_int__") == ask("llen", "mylist") == "40000"
        ask("bgsave")
        while "rdb_bgsave_in_progress:1" in (state := ask("info", "persistence")):
            time.sleep(0.05)
        assert "rdb_last_bgsave_status:ok" in state
    report = causeway.report()
    assert_profiled(report, "processCommand")
    assert not flags or 160_000 < report.counts["processCommand"] < 161_000
    assert len(report["processes"]) >= 2


@native_sources
def test_postgresql(unprivileged, flags):
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not folders:
        pytest.skip("PostgreSQL is not installed")
    tools, port = folders[-1], free_port()
    address = ["-h", "127.0.0.1", "-p", port, "-U", "bench"]
    build(unprivileged, tools / "initdb", "--no-sync", "-A", "trust", "-U", "bench", "data")
    command = [tools / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", ""]

    def is_ready():
        return alone(unprivileged, tools / "pg_isready", *address).returncode == 0

    with serving(unprivileged, flags, command, is_ready):
        build(unprivileged, tools / "pgbench", *address, "-i", "postgres")
        build(unprivileged, tools / "pgbench", *address, "-c", "4", "-t", "300", "postgres")
        query = """select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts)
                   from pgbench_history"""
        answer = alone(unprivileged, tools / "psql", *address, "-XAtc", query, "postgres")
        assert answer.stdout == "1200|t\n"
    report = unprivileged.report()
    assert_profiled(report, "PostgresMain")
    assert not flags or report.counts["PortalRun"] > 7 * 1200
    assert len(report["processes"]) > 10


@native_sources
def test_a_parallel_build(causeway, flags):
    (causeway.folder / "Makefile").write_text(MAKEFILE)
    variables = {name: os.environ[name] for name in os.environ if not name.startswith("MAKE")}

    def product():
        return hashlib.sha256((causeway.folder / "libbase.so").read_bytes()).digest()

    build(causeway, "make", "-sj8", env=variables)
    expected = product()
    report = causeway.profile("make", "-sBj8", flags=flags, env=variables)
    assert product() == expected
    assert_profiled(report, "toplev::main")
    nr_sources = len(list(ROOT.glob("src/base/*.c")))
    assert sum("/cc1 " in row["command"] for row in report["processes"]) == nr_sources


@native_sources
def test_ffmpeg(causeway, flags):
    need("ffmpeg")
    inputs = ["-f", "lavfi", "-i", "testsrc2=duration=3:size=640x360", "-f", "lavfi", "-i", "sine"]
    coding = ["-t", "3", "-c:v", "libx264", "-threads", "4", "-c:a", "aac", "-f", "framemd5", "-"]
    flags = flags and ["--functions=^(x264_encoder|avcodec|avfilter|av_frame)_"]
    report = unchanged(causeway, "ffmpeg", "-v", "error", *inputs, *coding, flags=flags)
    assert_profiled(report, "x264")
    assert not flags or report.counts["x264_encoder_encode"] >= 3 * 25

"""--trace pthread"""

import subprocess

import pytest
from support import MS, PROGRAMS

FLAGS = ["--trace", "pthread"]


@pytest.fixture
def locks(program):
    return program("locks.c", "-pthread")


@pytest.mark.parametrize("wrapper", [[], ["env", "-i"]], ids=["plain", "cleared environment"])
def test_calls_are_counted_and_unchanged(causeway, locks, wrapper):
    alone = subprocess.run([locks], capture_output=True, text=True, check=True).stdout
    assert causeway.run(*wrapper, locks, flags=FLAGS).stdout == alone
    report = causeway.report()
    report.assert_whole()
    assert not report.mentions("never closed")
    assert {span["category"] for span in report["spans"]} == {"pthread"}
    expected = {
        "pthread_create": 2,
        "pthread_join": 2,
        "pthread_barrier_wait": 18,
        "pthread_spin_lock": 100,
        "pthread_spin_unlock": 100,
        "pthread_rwlock_rdlock": 1,
        "pthread_rwlock_wrlock": 1,
        "pthread_rwlock_unlock": 2,
        "pthread_mutex_trylock": 1,
        "pthread_cond_wait": 1,
        "pthread_cond_timedwait": 1,
        "sem_wait": 1,
        "sem_post": 1,
        "sem_trywait": 1,
    }
    assert {name: report.counts[name] for name in expected} == expected
    # The unwinder that cancels a thread may have locks of its own.
    assert report.counts["pthread_mutex_lock"] - 1 == report.counts["pthread_mutex_unlock"] >= 10


def test_contended_locks_are_ranked_with_their_call_sites(causeway, locks):
    summary = causeway.run(locks, flags=FLAGS).stderr
    hot, table = causeway.report()["locks"]
    assert (hot["kind"], hot["waits"], table["kind"], table["waits"]) == ("mutex", 4, "rwlock", 1)
    assert hot["wait_ns"] > 300 * MS and hot["wait_ns"] > table["wait_ns"]
    (site,) = hot["sites"]
    line = (PROGRAMS / "locks.c").read_text().splitlines()[site["line"] - 1]
    assert site["function"] == "contend" and "HOT" in line
    assert "Contended lock" in summary and f"locks.c:{site['line']}" in summary


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_site_is_outside_the_cpp_library(causeway, program, level):
    report = causeway.profile(program("locks.cpp", level, "-pthread", compiler="c++"), flags=FLAGS)
    (site,) = report["locks"][0]["sites"]
    assert site["function"].startswith("deposit") and site["file"].endswith("locks.cpp")


def test_it_is_off_by_default(causeway, locks):
    report = causeway.profile(locks)
    assert (report["spans"], report["locks"]) == ([], [])


@pytest.mark.parametrize("name", ["own_allocator", "fork_threaded", "thread_churn"])
def test_programs_that_lock_at_awkward_times(causeway, program, name):
    result = causeway.run(program(f"{name}.c", "-pthread"), flags=FLAGS)
    assert result.stdout == (PROGRAMS / "expected" / f"{name}.txt").read_text()
    causeway.report().assert_whole()

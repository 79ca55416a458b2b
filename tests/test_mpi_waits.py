"""Who waited for whom, on which clock, and what a change would gain."""

# ruff: noqa: F811

import json
import subprocess

import pytest
from mpi_support import Timeline, mpi, open_mpi  # noqa: F401
from support import MS, ONE_CORE, ROOT


def waits_in(report, call):
    return [wait for wait in report["mpi"]["waits"] if wait["call"] == call]


def caused_ns(waits, rank):
    causes = (cause for wait in waits for cause in wait["causes"])
    return sum(cause["lost_ns"] for cause in causes if cause["rank"] == rank)


def lost_in_rounds(timeline, name):
    return sum(
        min(max(other["start"] for other in calls), call["end"]) - call["start"]
        for calls in timeline.rounds(name)
        for call in calls
    )


def test_a_slow_rank_is_named_with_its_cost(mpi):
    summary = mpi.ranks(3).run(mpi.cases, "slow_rank").stderr
    assert summary.count("Rank 1 caused") == summary.count("causeway report") == 1
    causeway, report = mpi.causeway, mpi.causeway.report()
    waits = waits_in(report, "MPI_Allreduce")
    lost_ns = sum(wait["lost_ns"] for wait in waits)
    assert lost_ns == lost_in_rounds(Timeline(causeway), "MPI_Allreduce")
    extra_ns = report.spans["extra"]["total_ns"]
    assert caused_ns(waits, 1) == pytest.approx(2 * extra_ns, rel=0.4)
    assert (waits[0]["kind"], waits[0]["path"][-1]) == ("late arrival", "agree")
    extra = next(row for row in report["across_ranks"]["spans"] if row["name"] == "extra")
    assert (extra["min_ns"], extra["mean_ns"], extra["max_ns"]) == (0, extra_ns // 3, extra_ns)
    assert extra["max_rank"] == 1
    own = causeway.report("--rank", "2")["mpi"]
    assert own["lost_ns"] == report["mpi"]["ranks"][2]["waited_ns"]

    def saved_ns(change):
        result = json.loads(causeway("whatif", causeway.recording, "--json", *change).stdout)
        assert result["replayed_ns"] == result["measured_ns"]
        assert sum(row["total_ns"] for row in result["critical_path"]) == result["measured_ns"]
        return result["replayed_ns"] - result["predicted_ns"]

    assert saved_ns(["--speedup", "extra=50"]) == pytest.approx(extra_ns / 2, rel=0.3)
    # Rank 1 is on the critical path, and the others' shares are not.
    assert saved_ns(["--speedup", "even=100"]) < 0.6 * report.spans["even"]["total_ns"]


def test_blame_passes_along_a_chain(open_mpi):
    report = open_mpi.profile(4, open_mpi.cases, "chain")
    waits = waits_in(report, "MPI_Recv")
    assert {wait["kind"] for wait in waits} == {"late sender"}
    arrows = Timeline(open_mpi.causeway).arrows
    lost_ns = sum(max(sent["start"] - to["start"], 0) for sent, to in arrows)
    assert sum(wait["lost_ns"] for wait in waits) == lost_ns
    assert caused_ns(waits, 3) > 0.6 * lost_ns


def test_a_late_receiver(mpi):
    report = mpi.profile(2, mpi.cases, "late_receiver")
    worst = waits_in(report, "MPI_Send")[0]
    assert (worst["kind"], worst["causes"][0]["rank"]) == ("late receiver", 1)
    assert worst["lost_ns"] == pytest.approx(report.spans["extra"]["total_ns"], rel=0.4)


def record_with_clocks(mpi, prefixes, *cases):
    """Starts each rank's Causeway behind its own prefix."""
    causeway = mpi.causeway
    command = [causeway.executable, "run", "-o", causeway.recording, "--", mpi.cases, *cases]
    words = [word for prefix in prefixes for word in [":", "-n", "1", *prefix, *command]]
    launcher = [*mpi.mpirun(1), *words[3:]]
    subprocess.run(launcher, check=True, capture_output=True, cwd=causeway.folder, timeout=120)
    return causeway.report()


def wrong_clock(program, offset_s, drift=0):
    shim = program("mpi/wrong_clock.c", "-shared", "-fPIC")
    return ["env", f"LD_PRELOAD={shim}", f"CLOCK_OFFSET_S={offset_s}", f"CLOCK_DRIFT={drift}"]


def test_offset_clocks_are_aligned_by_collectives(mpi, program):
    prefixes = [[], wrong_clock(program, 3600), wrong_clock(program, -0.5)]
    report = record_with_clocks(mpi, prefixes, "slow_rank")
    shifts = {clock["rank"]: clock["shift_ns"] for clock in report["mpi"]["clocks"]}
    assert shifts == pytest.approx({1: -3_600_000 * MS, 2: 500 * MS}, abs=30 * MS)
    assert report["wall_ns"] < 120_000 * MS
    for calls in Timeline(mpi.causeway).rounds("MPI_Allreduce"):
        assert max(call["start"] for call in calls) <= min(call["end"] for call in calls) + 2
    assert waits_in(report, "MPI_Allreduce")[0]["causes"][0]["rank"] == 1


def test_a_drifting_clock_is_aligned_by_messages(open_mpi, program):
    report = record_with_clocks(open_mpi, [[], wrong_clock(program, -7, 0.005)], "ring")
    assert [clock["rank"] for clock in report["mpi"]["clocks"]] == [1]
    assert report["mpi"]["messages"] == 200
    # None is drawn backwards. On a busy machine slow messages leave the fit loose, and cost a few.
    assert len(Timeline(open_mpi.causeway).arrows) >= 180


def test_clocks_that_agree_are_left_alone(open_mpi):
    namespace = ["unshare", "--time", "--monotonic", "1000", "--fork"]
    if subprocess.run([*namespace, "true"], check=False, capture_output=True).returncode:
        pytest.skip("time namespaces are not allowed here")
    report = record_with_clocks(open_mpi, [[], namespace], "ring")
    assert report["mpi"]["clocks"] == []
    assert len(Timeline(open_mpi.causeway).arrows) == 200


def test_a_report_under_mpirun_is_the_serial_one(mpi, program):
    prefixes = [[], [], wrong_clock(program, 9), []]
    record_with_clocks(mpi, prefixes, "messages", "chain")
    causeway, path = mpi.causeway, mpi.causeway.recording
    for flags in ["--json", "--by", "rank", "--tree"], ["--rank", "1-3"]:
        assert (
            mpi.ranks(3)("report", path, *flags).stdout == causeway("report", path, *flags).stdout
        )
    for name in "1.rec", "2.rec":
        data = bytearray((path / name).read_bytes())
        data[len(data) // 2] ^= 0xFF
        (path / name).write_bytes(data)
    assert mpi.ranks(2)("report", "--json").stdout == causeway("report", "--json").stdout
    assert mpi.ranks(2)("report", "--rank", "9", status=2).stderr.count("causeway: ") == 1
    assert b"mpi" not in subprocess.check_output(["ldd", causeway.executable])


def test_the_stencils_slow_rank(open_mpi):
    """The ranks take turns on one core, since one of a virtual machine can be half as fast."""
    stencil = open_mpi.build(ROOT / "examples" / "stencil.c", "-fopenmp")
    command = [*ONE_CORE, "env", "OMP_NUM_THREADS=1", "OMPI_MCA_mpi_yield_when_idle=1", stencil]
    command += ["--size", "1024", "--steps", "100"]
    report = open_mpi.profile(2, *command, "--slow-rank", "1")
    counts = report.counts
    assert (counts["MPI_Isend"], counts["MPI_Waitall"], counts["MPI_Allreduce"]) == (400, 200, 20)
    assert report["mpi"]["messages"] == 200
    rows = report["across_ranks"]["functions"]
    row = next(row for row in rows if row["name"] == "relax_rows")
    assert row["max_ns"] / row["min_ns"] == pytest.approx(2, rel=0.3)
    assert row["max_rank"] == 1

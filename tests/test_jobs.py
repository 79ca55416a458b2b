"""One recording and one summary for a job. Slurm and torchrun are imitated by their variables."""

# ruff: noqa: F811

import os
import subprocess

import pytest
from mpi_support import mpi, open_mpi  # noqa: F401


def slurm(rank, size=3, job=77, step=0):
    names = "SLURM_PROCID", "SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"
    return {**os.environ, **dict(zip(names, map(str, (rank, size, job, step))))}


def torchrun(rank, size=3, job="none"):
    names = "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"
    return {**os.environ, **dict(zip(names, map(str, (rank, size, job))))}


def start_job(causeway, launcher, *arguments, size=3, **job):
    """All at once. Returns each rank's status, and all that they said."""
    ranks = [causeway.start("run", *arguments, env=launcher(r, size, **job)) for r in range(size)]
    said = "".join(rank.communicate()[1] for rank in ranks)
    return [rank.returncode for rank in ranks], said


def ranks_of(report):
    return sorted(process["rank"] for process in report["processes"])


@pytest.mark.parametrize("launcher", [slurm, torchrun])
def test_ranks_share_a_recording_and_replace_an_old_one(causeway, regions, launcher):
    def record(count, *flags, **job):
        arguments = ["-o", causeway.recording, *flags, regions, "flood", count]
        return start_job(causeway, launcher, *arguments, size=8, **job)

    statuses, said = record(1)
    assert statuses == [0] * 8 and said.count("causeway report") == 1
    assert sorted(os.listdir(causeway.recording)) == [f"{rank}.rec" for rank in range(8)]
    for job in {}, {"job": 78}:
        statuses, said = record(10, **job)
        assert statuses == [2] * 8 and said.count("--force") == 8
        assert causeway.report().counts == {"flood": 8}
    for count, job in (10, {}), (100, {"job": 78}):
        assert record(count, "--force", **job)[0] == [0] * 8
        report = causeway.report()
        report.assert_whole()
        assert report.counts == {"flood": 8 * count} and ranks_of(report) == list(range(8))


def test_the_default_name_is_one_for_each_job(causeway):
    for step in range(2):
        for rank, command in enumerate(["true", "echo", "pwd"]):
            causeway("run", command, env=slurm(rank, step=step))
    folders = {path.name: len(os.listdir(path)) for path in causeway.folder.iterdir()}
    assert folders == {"job-77.cway": 3, "job-77-2.cway": 3}


def test_a_comparison_warns_of_any_rank_that_failed(causeway):
    script = "false; exit $((RANK == 2 ? 7 : 0))"
    assert start_job(causeway, torchrun, "-o", "job", "sh", "-c", script)[0] == [0, 0, 7]
    assert "job ended with status 7" in causeway("diff", "job", "job").stdout


def test_anyone_else_is_refused(causeway):
    flags = ["-o", causeway.recording]
    with causeway.start(
        "run", *flags, "sh", "-c", "echo; cat", env=slurm(0), stdin=subprocess.PIPE
    ) as first:
        first.stdout.readline()
        for other in slurm(1, step=1), torchrun(1), os.environ:
            assert "being recorded" in causeway.refuses("run", *flags, "--force", "true", env=other)
        assert "exists" in causeway.refuses("run", *flags, "true", env=slurm(0))
        causeway("run", *flags, "true", env=slurm(2))
        first.communicate("")
    report = causeway.report()
    assert not report["complete"] and report.mentions("rank 1 of the job's 3 is missing")
    assert causeway.profile("true")["complete"] and os.listdir(causeway.recording) == ["0.rec"]


def test_a_folder_of_other_things_is_left_as_it_is(causeway):
    causeway.recording.mkdir()
    (causeway.recording / "notes.txt").write_text("mine")
    arguments = "run", "--force", "-o", causeway.recording, "true"
    assert "notes.txt" in causeway.refuses(*arguments, env=slurm(1))
    assert os.listdir(causeway.recording) == ["notes.txt"]


def test_a_batch_script_is_no_rank(causeway):
    script = {name: value for name, value in slurm(0).items() if name != "SLURM_STEP_ID"}
    for environment in script, slurm(0, step=4294967290):
        report = causeway.profile("true", env=environment)
        assert report["complete"] and report["processes"][0]["rank"] is None


def test_ranks_of_a_launcher_under_the_recorder(causeway, regions):
    rank = f"TORCHELASTIC_RUN_ID=none WORLD_SIZE=5 RANK=$r {regions} flood $r"
    report = causeway.profile("sh", "-c", f"for r in 1 4; do {rank}; done")
    assert {process["rank"] for process in report["processes"]} == {None, 1, 4}
    assert causeway.report("--rank", "4").counts == {"flood": 4}
    assert report.mentions("ranks 0, 2-3 of the job's 5 are missing")


def test_a_file_that_was_only_created(causeway):
    start_job(causeway, slurm, "-o", causeway.recording, "true")
    (causeway.recording / "1.rec").write_bytes(b"")
    report = causeway.report()
    assert report.mentions("1.rec stops short") and ranks_of(report) == [0, 2]


def test_a_rank_that_dies_leaves_its_data(mpi):
    arguments = "run", "-o", mpi.causeway.recording, mpi.cases, "death"
    with mpi.ranks(2).start(*arguments) as job:
        job.communicate()
    assert job.returncode > 0
    report = mpi.causeway.report("--rank", "1")
    assert report.counts["MPI_Allreduce"] == 10
    assert report["processes"][0]["exit_status"] == 128 + 9


def test_only_some_ranks_are_recorded(open_mpi):
    causeway, cases = open_mpi.causeway, [open_mpi.cases, "messages", "collectives"]
    summary = open_mpi.ranks(2)("run", "-o", causeway.recording, *cases, ":", "-n", "1", *cases)
    assert summary.stderr.count("rank 2 of the job's 3 is missing") == 1
    assert causeway.report()["mpi"]["unmatched_messages"] == 10


@pytest.mark.parametrize("fate", [["sh", "-c", "kill -SEGV $$"], ["-o", "/dev/null/x", "true"]])
def test_no_rank_waits_for_one_that_never_reached_mpi(mpi, fate):
    with mpi.ranks(1).start("run", *fate, ":", "-n", "1", mpi.cases, "ring") as job:
        job.communicate()
    assert job.returncode > 0

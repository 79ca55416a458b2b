"""Tracing MPI calls: exact counts, arguments and arrows, from each language."""

# ruff: noqa: F811

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from mpi_support import Timeline, mpi, open_mpi  # noqa: F401
from support import PROGRAMS, ROOT, need

START_AND_END = {"MPI_Init": 1, "MPI_Finalize": 1}


def times(ranks, counts):
    return {name: ranks * count for name, count in {**START_AND_END, **counts}.items()}


def test_every_way_to_send_and_receive(mpi):
    report = mpi.profile(3, mpi.cases, "messages")
    report.assert_whole()
    assert {span["category"] for span in report["spans"]} == {"mpi"}
    counts = report.counts
    assert counts.pop("MPI_Testsome") >= 3
    once = "Ssend Sendrecv Probe Mprobe Mrecv Isend Issend Cancel Barrier Recv_init Send_init"
    expected = dict.fromkeys(once.split(), 1)
    expected.update(Irecv=4, Wait=2, Send=3, Recv=2, Waitany=2)
    expected.update(Startall=3, Waitall=3, Request_free=2)
    assert counts == times(3, {f"MPI_{name}": count for name, count in expected.items()})
    assert (report["mpi"]["messages"], report["mpi"]["unmatched_messages"]) == (3 * 9, 0)

    timeline = Timeline(mpi.causeway)
    keys = "peer", "tag", "comm", "bytes"
    assert timeline.values(2, "MPI_Send", *keys) == [(0, 3, 0, 12), (0, 4, 0, 16), (-2, 8, 0, 0)]
    assert timeline.values(2, "MPI_Recv", *keys) == [(1, 3, 0, 12), (-2, 8, 0, 0)]
    assert all(to["rank"] == (sent["rank"] + 1) % 3 for sent, to in timeline.arrows)
    pairs = Counter(f"{sent['name'][4:]} {to['name'][4:]}" for sent, to in timeline.arrows)
    singles = "Ssend Wait,Sendrecv Sendrecv,Send Recv,Send Mprobe,Isend Waitany,Issend Testsome"
    assert pairs == {**dict.fromkeys(singles.split(","), 3), "Startall Waitall": 9}


def test_collectives_windows_and_files(mpi):
    report = mpi.profile(3, mpi.cases, "collectives", "windows_and_files")
    report.assert_whole()
    # The libraries use collectives of their own for files and windows.
    assert report.counts["MPI_Allreduce"] == report.counts["MPI_Bcast"] == 3
    assert "MPI_Barrier" not in report.counts
    timeline = Timeline(mpi.causeway)
    for rank in range(3):
        sizes = {"Bcast": 48, "Allreduce": 20, "Gatherv": 4 * rank + 4, "Scatter": 24}
        sizes.update(Alltoallv=24, Iallgather=28, Neighbor_alltoall=32, Put=4, Accumulate=36)
        sizes.update(File_write_at_all=400, File_read_at=200)
        for name, size in sizes.items():
            assert timeline.values(rank, f"MPI_{name}", "bytes") == [(size,)], name
        assert timeline.values(rank, "MPI_Bcast", "root") == [(1,)]
        assert timeline.values(rank, "MPI_Put", "peer") == [((rank + 1) % 3,)]
        assert timeline.values(rank, "MPI_Sendrecv_replace", "peer") == [((rank - 1) % 3,)]
    names = "Bcast", "Neighbor_alltoall", "Sendrecv_replace", "Put", "File_read_at"
    ids = {tuple(timeline.values(r, f"MPI_{name}", "comm")[0] for name in names) for r in range(3)}
    assert len(ids) == 1 and len(set(ids.pop())) == len(names)


def test_messages_find_their_own_receives(mpi):
    mpi.profile(2, mpi.cases, "overtaking", "errors", "paused")
    arrows = [(sent, to) for sent, to in Timeline(mpi.causeway).arrows if sent["rank"] == 0]
    arrows.sort(key=lambda arrow: arrow[0]["start"])
    assert [to["name"] for _, to in arrows[:2]] == ["MPI_Wait", "MPI_Waitall"]
    sizes = [(sent["args"]["bytes"], to["args"]["bytes"]) for sent, to in arrows[3:]]
    assert sizes == [(4 * count, 4 * count) for count in (3, 5, 6, 7, 8, 9)]


def test_threads_that_call_at_once(open_mpi):
    report = open_mpi.profile(2, open_mpi.cases, "threads")
    assert report.counts["MPI_Waitall"] == report["mpi"]["messages"] == 400
    assert report["mpi"]["unmatched_messages"] == 0


@pytest.mark.parametrize("interface", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_fortran(mpi, interface):
    need("gfortran")
    ring = mpi.build("mpi/ring.F90", f"-D{interface}", "-w", compiler="mpif90")
    report = mpi.profile(2, ring)
    each = dict.fromkeys(["MPI_Irecv", "MPI_Send", "MPI_Wait", "MPI_Allreduce"], 5)
    assert report.counts == times(2, {**each, "MPI_Barrier": 1})
    assert report["mpi"]["messages"] == 10
    assert Timeline(mpi.causeway).values(0, "MPI_Send", "peer", "tag", "bytes") == [(1, 7, 24)] * 5
    waits = [wait for wait in report["mpi"]["waits"] if wait["call"] == "MPI_Allreduce"]
    assert Path(waits[0]["file"]).name == "ring.F90"


def test_mpi4py(open_mpi):
    python = "/usr/bin/python3"
    if subprocess.run([python, "-c", "import mpi4py"], check=False).returncode:
        pytest.skip("mpi4py is not installed")
    report = open_mpi.profile(2, python, PROGRAMS / "mpi" / "ring.py")
    report.assert_whole()
    for name in "Send", "Mprobe", "Sendrecv_replace", "Barrier":
        assert report.counts[f"MPI_{name}"] == 10
    assert report["mpi"]["messages"] == 20
    waits = [wait for wait in report["mpi"]["waits"] if wait["call"] == "MPI_Barrier"]
    assert "meet" in waits[0]["path"]


def test_under_one_recorder_and_behind_another_tool(mpi):
    cases = mpi.build(
        "mpi/cases.c", PROGRAMS / "mpi" / "pmpi_tool.c", "-pthread", "-w", "-Wl,-z,now"
    )
    job = " ".join([*mpi.mpirun(2), str(cases), "messages"])
    result = mpi.causeway.run("sh", "-c", f"{job} && {job}")
    assert result.stdout.count("the tool saw a barrier") == 4
    report = mpi.causeway.report()
    report.assert_whole()
    assert report.counts["MPI_Barrier"] == 4
    assert (report["mpi"]["messages"], report["mpi"]["unmatched_messages"]) == (4 * 9, 0)
    ranks = Counter((p["command"].startswith(str(cases)), p["rank"]) for p in report["processes"])
    assert {key for key in ranks if key[0]} == {(True, 0), (True, 1)} and ranks[True, 1] == 2
    assert all(rank is None for is_rank, rank in ranks if not is_rank)


def test_a_program_finds_only_the_mpi_that_it_loads(causeway, program):
    probes = program("mpi/probes.c", "-ldl")
    assert causeway.profile(probes)["spans"] == []
    need("mpirun.mpich")
    assert causeway.profile(probes, "libmpich.so.12").counts == START_AND_END
    assert causeway.profile(probes, "libmpich.so.12", flags=["--no-trace", "mpi"]).counts == {}


def test_perfetto_draws_arrows_from_sends(open_mpi):
    need("pfquery")
    open_mpi.profile(3, open_mpi.cases, "chain")
    sql = """select a.name, b.name, count(*) from flow join slice a on a.id = slice_out
             join slice b on b.id = slice_in group by 1, 2"""
    for kind in "perfetto", "chrome":
        rows = subprocess.check_output(["pfquery", open_mpi.causeway.export(kind), sql], text=True)
        assert rows.splitlines()[-1].split() == ["MPI_Send", "MPI_Recv", "20"]


def test_the_table_agrees_with_the_standards_prototypes():
    need("mpicc.mpich")
    command = ["mpicc.mpich", "-E", "-P", "-x", "c", "-"]
    header = subprocess.check_output(command, input="#include <mpi.h>", text=True)
    prototypes = dict(re.findall(r"\bint MPI_(\w+)\(([^)]*)\)", header))
    parameters = {
        "b": r"void \*\s*\w*buf",
        "n": r"int \w*count",
        "v": r"int \w*counts\[\]",
        "t": r"MPI_Datatype \w*type",
        "w": r"MPI_Datatype \w*types\[\]",
        "p": r"int (dest|source|rank|target_rank)",
        "g": r"int \w*tag",
        "r": r"int root",
        "c": r"MPI_Comm \w+",
        "h": r"MPI_Win win",
        "f": r"MPI_File fh",
        "mC": r"MPI_Comm \*\s*\w+",
        "xH": r"MPI_Win \*win",
        "yF": r"MPI_File \*fh",
        "k": r"int (in)?count",
        "q": r"MPI_Request (\*request|array_of_requests\[\])",
        "s": r"MPI_Status \*status",
        "S": r"MPI_Status array_of_statuses\[\]",
        "l": r"int \*flag",
        "i": r"int (\*inde?x|array_of_indices\[\])",
        "o": r"int \*outcount",
    }
    patterns = {letter: pattern for key, pattern in parameters.items() for letter in key}
    table = (ROOT / "src/sources/mpi/functions.def").read_text()
    rows = re.findall(r'^F\((\w+), \w+, "(.*)"\)', table, re.MULTILINE)
    assert len(rows) > 150
    for name, letters in rows:
        declared = [" ".join(p.replace("const", "").split()) for p in prototypes[name].split(",")]
        assert len(letters) <= len(declared) <= 13, name
        for letter, parameter in zip(letters, declared):
            pattern = patterns.get(letter) or patterns.get(letter.lower(), ".*")
            assert re.fullmatch(pattern, parameter), (name, letter)


def test_hpcc_passes_its_own_checks(open_mpi):
    need("hpcc")
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
    if not example.exists():
        pytest.skip("hpcc's example input is not installed")
    text = re.sub(r"(?m)^\d+(\s+Ns)$", r"100\1", example.read_text())
    (open_mpi.causeway.folder / "hpccinf.txt").write_text(re.sub(r"(?m)^2(\s+Ps)$", r"1\1", text))
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    report = open_mpi.profile(2, shutil.which("hpcc"), env=environment)
    report.assert_whole()
    assert "Success=1" in (open_mpi.causeway.folder / "hpccoutf.txt").read_text()
    assert report["mpi"]["messages"] > 1000 and report["mpi"]["unmatched_messages"] == 0

"""What MPI tracing costs, and how `report` scales."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Row, Word, size_of

ROUNDS = 25
NR_FILES = 1024
STENCIL = ROOT / "examples" / "stencil.c"
CALLS = ("MPI_Send, MPI_Recv", "MPI_Irecv, MPI_Isend, MPI_Waitall", "MPI_Allreduce", "MPI_Iprobe")


def mpirun(ranks: int) -> list[Word]:
    return ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", ranks]


def build(bench: Bench, source: Path, *flags: Word) -> Path:
    program = bench.folder / source.stem
    bench.output("mpicc.openmpi", "-O2", "-g", f"-I{ROOT}/include", source, "-o", program, *flags)
    return program


def calls(bench: Bench) -> Iterator[Row]:
    program = build(bench, ROOT / "bench" / "mpi_calls.c")

    def best_ns(*command: Word) -> list[float]:
        runs = [map(float, bench.output(*mpirun(1), *command).split()) for _ in range(3)]
        return [min(times) for times in zip(*runs)]

    pairs = zip(best_ns(*bench.run(program)), best_ns(program))
    region_ns, *added_ns = (traced - bare for traced, bare in pairs)
    bench.report()
    for what, ns in zip(CALLS, added_ns):
        yield Row(
            f"added to a call: {what}",
            f"{ns:.0f} ns, {ns / region_ns:.2f}x",
            f"a region: {region_ns:.0f} ns",
            "at most 2x",
            ns <= 2 * region_ns,
        )


def stencil(bench: Bench) -> Iterator[Row]:
    """The best round of each, by the program's own clock, which leaves out the start of MPI."""
    program = build(bench, STENCIL, "-fopenmp")
    run: list[Word] = ["env", "OMP_NUM_THREADS=1", *mpirun(2), bench.causeway, "run", "-q"]
    run += ["--force", "-o", bench.recording]

    def seconds(*flags: Word) -> float:
        return float(bench.output(*run, *flags, "--", program, "--steps", 100).split()[-2])

    rounds = [(seconds(), seconds("--no-trace", "mpi,openmp")) for _ in range(ROUNDS)]
    traced_s, sampled_s = map(min, zip(*rounds))
    ratio = traced_s / sampled_s
    yield Row(
        "the stencil on two ranks, traced",
        f"{ratio:.3f}x",
        f"sampling alone: {sampled_s:.3f} s",
        "at most 1.02x",
        ratio <= 1.02,
    )


def record_large_job(bench: Bench) -> None:
    """Each rank runs alone, so each file's clock needs aligning."""
    header = bench.output("mpicc.mpich", "-compile_info").split()
    flags = [word for word in header if word.startswith("-I")]
    double = bench.compile("mpi_double.c", *flags, "-shared", "-fPIC")
    program = bench.folder / "lonely_stencil"
    bench.output("cc", "-O2", "-g", "-fopenmp", *flags, STENCIL, double, "-o", program)
    shutil.rmtree(bench.recording, ignore_errors=True)
    for rank in range(NR_FILES):
        job = ["OMP_NUM_THREADS=1", f"PMI_RANK={rank}", f"PMI_SIZE={NR_FILES}"]
        bench.output("env", *job, *bench.run(program, "--size", 4 * NR_FILES, "--steps", 500))


def large_job(bench: Bench) -> Iterator[Row]:
    record_large_job(bench)

    def report(*launcher: Word) -> tuple[str, float]:
        start = time.perf_counter()
        text = bench.output(*launcher, bench.causeway, "report", bench.recording, "--json")
        return text, time.perf_counter() - start

    (serial, serial_s), (shared, shared_s) = report(), report(*mpirun(2))
    nr_calls = sum(span["count"] for span in bench.report()["spans"] if span["category"] == "mpi")
    yield Row(
        f"report on {NR_FILES:,} files, {size_of(bench.recording) / 1e6:.0f} MB, "
        f"{nr_calls:,} MPI calls",
        f"two ranks: {shared_s:.1f} s",
        f"one process: {serial_s:.1f} s",
        "the same result",
        shared == serial,
    )

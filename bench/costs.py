"""What Causeway costs, each beside a peer or a floor. Rounds alternate, so noise hits both."""

import contextlib
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Row, Word, size_of

REGIONS = 20_000_000
ROUNDS = 7


def regions(bench: Bench) -> Iterator[Row]:
    program = bench.compile("regions.c")
    ours, floor = map(float, bench.output(*bench.run(program, "time", 1_000_000)).split())
    yield Row(
        "region push and pop",
        f"{ours:.1f} ns, {ours / floor:.2f}x",
        f"two TSC reads: {floor:.1f} ns",
        "at most 1.5x",
        ours <= 1.5 * floor,
    )


def sampling(bench: Bench) -> Iterator[Row]:
    workload: list[Word] = [bench.compile("split.c", "-pthread"), "1.5", "1"]
    perf = ["perf", "record", "-F", "1000", "--call-graph", "dwarf", "-o", "perf.data", "--"]
    ours, theirs, handler_us = [], [], []
    for _ in range(ROUNDS):
        bare_s = bench.measure(*workload).cpu_s
        ours.append(100 * (bench.measure(*bench.run(*workload)).cpu_s / bare_s - 1))
        theirs.append(100 * (bench.measure(*perf, *workload).cpu_s / bare_s - 1))
        report = bench.report()
        handler_us.append(report["sampling"]["handler_ns"] / report["sampling"]["signals"] / 1000)
    own_us = statistics.median(handler_us)
    yield Row("our own time in a sample", f"{own_us:.1f} us", "", "at most 5 us", own_us <= 5)
    added, perf_added = statistics.median(ours), statistics.median(theirs)
    yield Row(
        "CPU added at 1 kHz, recorder included",
        f"{added:+.1f}%",
        f"perf, DWARF stacks: {perf_added:+.1f}%",
        "less than perf",
        added < perf_added,
    )
    count = report["samples"]["count"]
    each = size_of(bench.recording) / count
    perf_each = size_of(bench.folder / "perf.data") / count
    yield Row(
        "disk for a sample", f"{each:.1f} B", f"perf: {perf_each:,.0f} B", "at most 6 B", each <= 6
    )


def unwinding(bench: Bench) -> Iterator[Row]:
    library = bench.build / "src" / "libcw_unwind.a"
    program = bench.compile("unwind.c", f"-I{ROOT}/src", library, "-lunwind")
    ours, theirs = map(float, bench.output(program).split()[:2])
    yield Row(
        "warm unwinding, a frame",
        f"{ours:.1f} ns",
        f"libunwind, cached: {theirs:.1f} ns",
        "at most 7 ns",
        ours <= 7,
    )


def reporting(bench: Bench) -> Iterator[Row]:
    bench.output(*bench.run(bench.compile("regions.c"), "make", REGIONS))
    if sum(span["count"] for span in bench.report()["spans"]) != REGIONS:
        raise RuntimeError("the recording does not have every region")
    bench.output(
        "uftrace", "record", "--no-libcall", "--no-event", bench.compile("calls.c", "-pg"), REGIONS
    )
    each = size_of(bench.recording) / REGIONS
    their_each = size_of(bench.folder / "uftrace.data") / REGIONS
    yield Row(
        "disk for a region",
        f"{each:.2f} B",
        f"uftrace: {their_each:.0f} B",
        "at most 3 B",
        each <= 3,
    )

    report: list[Word] = [bench.causeway, "report", bench.recording]
    rounds = [(bench.measure(*report), bench.measure("uftrace", "report")) for _ in range(3)]
    shutil.rmtree(bench.folder / "uftrace.data")
    for kind in ("wall", "cpu"):
        ours, theirs = (min(getattr(pair[side], f"{kind}_s") for pair in rounds) for side in (0, 1))
        yield Row(
            f"report on 20M regions, {'elapsed' if kind == 'wall' else 'CPU'}",
            f"{ours:.2f} s, {theirs / ours:.0f}x faster",
            f"uftrace report: {theirs:.2f} s",
            "10x faster",
            theirs >= 10 * ours,
        )
    peak_mb = (
        float(bench.output("sh", "-c", '/usr/bin/time -f %M "$@" 2>&1 >/dev/null', "sh", *report))
        / 1000
    )
    yield Row(
        "report on 20M regions, memory", f"{peak_mb:.0f} MB", "", "under 100 MB", peak_mb < 100
    )


def startup(bench: Bench) -> Iterator[Row]:
    ours, theirs = [], []
    for _ in range(30):
        ours.append(bench.measure(*bench.run("/bin/true")).wall_s * 1000)
        theirs.append(bench.measure("uftrace", "record", "--force", "/bin/true").wall_s * 1000)
    our_ms, their_ms = statistics.median(ours), statistics.median(theirs)
    yield Row(
        "run on /bin/true",
        f"{our_ms:.1f} ms",
        f"uftrace: {their_ms:.1f} ms",
        "faster",
        our_ms < their_ms,
    )


def processes(bench: Bench) -> Iterator[Row]:
    loop = ["sh", "-c", "for i in $(seq 1000); do /bin/true; done"]
    rounds = [(bench.measure(*bench.run(*loop)), bench.measure(*loop)) for _ in range(3)]
    ours, bare = (min(pair[side].wall_s for pair in rounds) for side in (0, 1))
    yield Row("each further process", f"{ours:.2f} ms", f"alone: {bare:.2f} ms", "", None)


def peaks_mb(bench: Bench, program: Path, count: int) -> dict[str, float]:
    """The peak memory of the launcher's children, by their names."""
    peaks: dict[str, float] = {}
    launcher = bench.start(*bench.run(program, "make", count))
    while launcher.poll() is None:
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError, KeyError, ValueError):
                fields = dict(line.split(":\t", 1) for line in status.read_text().splitlines())
                if int(fields["PPid"]) == launcher.pid:
                    peaks[fields["Name"]] = int(fields["VmHWM"].split()[0]) / 1000
        time.sleep(0.05)
    return peaks


def memory(bench: Bench) -> Iterator[Row]:
    program = bench.compile("regions.c")
    short, long = (peaks_mb(bench, program, count) for count in (REGIONS, 10 * REGIONS))
    for what, name in (("program", program.name), ("recorder", "cw-recorder")):
        # How much of the 8 MiB buffer is ever in use depends on the scheduler.
        yield Row(
            f"peak memory of the {what}, 200M regions",
            f"{long[name]:.0f} MB",
            f"at 20M: {short[name]:.0f} MB",
            "flat, within the buffer",
            long[name] <= short[name] + 8.4,
        )

"""Real programs under Causeway and under perf: do the top functions get the same shares?"""

import bisect
import collections
import functools
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness import ROOT, Bench, Row, Word

TOP = 10
TOLERANCE_POINTS = 3
KERNEL = "[kernel]"
PERF_LINE = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)$")
QUERY = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500000)
select i, printf('%x', i * 2654435761 % 4294967296) as word from n;
create index by_word on t(word);
select count(*) from t a join t b on a.word = b.word where a.word like '%a%';
"""


def tool_output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@functools.cache
def function_starts(path: str) -> tuple[list[int], int]:
    """From the unwind tables, by readelf; and what turns a file offset into an address."""
    frames = tool_output("readelf", "--debug-dump=frames,no-follow-links", path)
    text = re.search(r"LOAD +(\S+) (\S+) \S+ \S+ \S+ R E", tool_output("readelf", "-lW", path))
    starts = sorted(int(start, 16) for start in re.findall(r" pc=([0-9a-f]+)\.\.", frames))
    return starts, int(text[2], 16) - int(text[1], 16) if text else 0


def plain(name: str) -> str:
    """Leaves off what the two tools spell differently, library versions among it."""
    name = re.sub(r"(?<=\.so)[.0-9]*(?=\+)", "", name)
    return re.sub(r"[(@].*|\.(isra|part|constprop|cold).*|^__(GI_)?_*(libc_)?", "", name)


def perf_shares(bench: Bench, command: Sequence[Word]) -> Mapping[str, float]:
    bench.output("perf", "record", "-F", 1000, "-o", "perf.data", "--", *command)
    fields = [
        "perf",
        "script",
        "-i",
        "perf.data",
        "--no-inline",
        "-F",
        "ip,sym,dso",
        "--show-mmap-events",
    ]
    counts: collections.Counter[str] = collections.Counter()
    offsets: dict[str, list[tuple[int, int, int]]] = collections.defaultdict(list)
    for line in bench.output(*fields).splitlines():
        if mapping := re.search(r"\[0x(\w+)\(0x(\w+)\) @ (\w+).*\]: r-xp (.*)", line):
            offsets[mapping[4]].append(
                (int(mapping[1], 16), int(mapping[2], 16), int(mapping[3], 16))
            )
        elif sample := PERF_LINE.match(line):
            address, name, path = int(sample[1], 16), sample[2], sample[3]
            # Causeway cannot sample inside the loader, so both count it with the kernel.
            if address >> 63 or "/ld-linux" in path:
                name = KERNEL
            elif name == "[unknown]":
                name = name_by_address(path, address, offsets[path])
            counts[plain(name)] += 1
    return {name: 100 * count / sum(counts.values()) for name, count in counts.items()}


def name_by_address(path: str, address: int, mappings: Sequence[tuple[int, int, int]]) -> str:
    """What Causeway calls a function without a symbol. perf gives only the bare address."""
    starts, shift = function_starts(path)
    for base, size, offset in reversed(mappings):
        if starts and base <= address < base + size:
            start = starts[bisect.bisect(starts, address - base + offset + shift) - 1]
            return f"{Path(path).name}+{start:#x}"
    return "[unknown]"


def our_shares(bench: Bench, command: Sequence[Word]) -> Mapping[str, float]:
    bench.output(*bench.run(*command))
    samples = bench.report()["samples"]
    shares: dict[str, float] = collections.defaultdict(float)
    for function in samples["functions"]:
        is_loader = function["name"] == "[startup]" or function["module"].startswith("ld-linux")
        name = KERNEL if is_loader else plain(function["name"])
        shares[name] += 100 * function["self"] / samples["count"]
    return shares


def compare(bench: Bench, label: str, *command: Word) -> Row:
    ours, theirs = our_shares(bench, command), perf_shares(bench, command)
    tops = [sorted(shares, key=shares.__getitem__, reverse=True)[:TOP] for shares in (ours, theirs)]
    gap = max(abs(ours.get(name, 0) - theirs.get(name, 0)) for name in {*tops[0], *tops[1]})
    return Row(
        f"top functions of {label}",
        f"{len(set(tops[0]) & set(tops[1]))} of {TOP} the same, shares within {gap:.1f} points",
        f"perf's first: {theirs[tops[1][0]]:.1f}%, ours for it: {ours.get(tops[1][0], 0):.1f}%",
        f"within {TOLERANCE_POINTS} points",
        gap <= TOLERANCE_POINTS,
    )


def agreement(bench: Bench) -> Iterator[Row]:
    compiler = bench.output("cc", "-print-prog-name=cc1").strip()
    yield compare(
        bench, "zstd -T2", "zstd", "-T2", "-17", "-B4M", "-f", compiler, "-o", "packed.zst"
    )
    yield compare(bench, "sqlite3", "sqlite3", ":memory:", QUERY)
    bench.output("cmake", "-S", ROOT, "-B", "fresh")
    yield compare(
        bench, "make -j2", "env", "MAKEFLAGS=", "make", "-C", "fresh", "-j2", "--always-make"
    )
    shutil.rmtree(bench.folder / "fresh")

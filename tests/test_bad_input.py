"""Damage, bombs and size: an input is read as it is or refused, in time and memory that fit it."""

import json
import random
import struct
import subprocess
import zlib

import pytest
from support import ROOT, need
from traces import chrome, event, hcc, kernel, write

SEEDS = ROOT / "tests" / "fuzz" / "seeds" / "recording"
HEADER = b"CAUSEWAY" + struct.pack("<II", 1, 16)
MIB = 1 << 20


def cpu_s_and_bytes(causeway, *words, status=0):
    """What the command used, under a cap on its memory."""
    need("time")
    timed = ["time", "--quiet", "-f", "%U %S %M", "-o", "usage"]
    capped = causeway.behind(*timed, "prlimit", f"--data={600 * MIB}")
    said = capped(*words, status=status, stdout=subprocess.DEVNULL).stderr
    user_s, system_s, peak_kib = map(float, (causeway.folder / "usage").read_text().split())
    return user_s + system_s, peak_kib * 1024, said


def refused_quickly(causeway, path):
    cpu_s, _, said = cpu_s_and_bytes(causeway, "report", path, status=2)
    assert cpu_s < 5 and said.count("\n") == 1 and path.name in said
    return said


def chunk_of_zeroes(kind, sequence, size=64 * MIB):
    """A zstd frame of run-length blocks."""
    block = 128 << 10
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (block << 3 | 2 | (end == size)).to_bytes(3, "little") + b"\0"
        for end in range(block, size + 1, block)
    )
    rest = struct.pack("<HHIII", 0xC4A5, kind, sequence, len(frame), size) + frame
    return struct.pack("<I", zlib.crc32(rest)) + rest


@pytest.mark.parametrize("name", ["regions", "coverage"])
def test_damage_is_never_read_as_something_else(causeway, name):
    sound = (SEEDS / f"{name}.rec").read_bytes()
    truth = causeway("report", write(causeway, "0.rec", sound), "--json").stdout
    rng = random.Random(1)
    for attempt in range(120):
        at, length = attempt if attempt < 40 else rng.randrange(len(sound)), rng.randrange(1, 600)
        flipped = bytes([sound[at] ^ 1 << rng.randrange(8)])
        damaged = rng.choice(
            [
                sound[:at] + flipped + sound[at + 1 :],
                sound[:at] + bytes(length) + sound[at + length :],
                sound[:at] + sound[at + length :],
                sound[: at + length] + sound[at:],
                sound[:at],
            ]
        )
        with causeway.start("report", write(causeway, "0.rec", damaged), "--json") as process:
            text, said = process.communicate()
        if process.returncode:
            assert (process.returncode, said.count("\n")) == (2, 1), attempt
        else:
            assert text == truth or not json.loads(text)["complete"], attempt


@pytest.mark.parametrize("kind", [1, 2], ids=["definitions", "events"])
def test_a_recording_that_is_a_bomb(causeway, kind):
    small = write(causeway, "small.rec", HEADER + chunk_of_zeroes(kind, 0, MIB))
    assert "damaged" not in causeway("report", small).stdout
    bomb = HEADER + b"".join(chunk_of_zeroes(kind, sequence) for sequence in range(500))
    assert "bomb" in refused_quickly(causeway, write(causeway, "bomb.rec", bomb))


def test_the_recorder_writes_no_bomb(causeway, program):
    report = causeway.profile(program("long_names.c"), 4000)
    assert len(report["spans"]) == 4000


@pytest.mark.parametrize(
    ("start", "filling"),
    [
        (b"", b"text\n"),
        (b'{"traceEvents": [', b" "),
        (HEADER, b"\0"),
        (b"SQLite format 3\0", b"\0"),
    ],
    ids=["log", "json", "recording", "database"],
)
def test_a_zipped_bomb(causeway, start, filling):
    members = [zlib.compress(data, wbits=31) for data in (start, filling * (4 * MIB))]
    bomb = write(causeway, "bomb.gz", members[0] + members[1] * 2000)
    assert "bomb" in refused_quickly(causeway, bomb)
    piped = causeway.behind("sh", "-c", 'cat bomb.gz | "$@"', "sh")
    assert "bomb" in piped("report", "-", status=2).stderr


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_endless_nesting(causeway, opening):
    text = '{"traceEvents": [{"args": {"a": ' + opening * MIB
    refused_quickly(causeway, write(causeway, "deep.json", text))


def test_a_config_file_of_no_break_spaces(causeway):
    config = write(causeway, "config", "top =" + "\xa0" * 500_000 + "3\n")
    trace = write(causeway, "t.json", chrome([event("cpu_op", "a", 0, 5)]))
    assert cpu_s_and_bytes(causeway, "report", trace, "--config", config)[0] < 2


def launches(count):
    for i in range(count):
        ns = i * 9000
        yield event("user_annotation", f"step {i // 20}", ns, 8000)
        yield event("cuda_runtime", "cudaLaunchKernel", ns + 10, 900, tid=7, correlation=i + 1)
        yield kernel(f"k{i // 10}", ns + 2000, 5000, stream=i % 4, correlation=i + 1)


def make_input(causeway, regions, kind, count):
    """Names grow in number with the events, as the worst inputs have them."""
    if kind == "kineto":
        return write(causeway, f"{count}.json", chrome(list(launches(count // 4))))
    if kind == "hcc":
        lines = (hcc("kernel", f"k{i // 10}", 10 * i + 1, 10 * i + 8) for i in range(count))
        return write(causeway, f"{count}.log", "".join(lines))
    causeway("run", "-q", "-o", f"{count}.cway", "--", regions, "distinct_names", count // 2)
    return f"{count}.cway"


@pytest.mark.parametrize("kind", ["recording", "kineto", "hcc"])
def test_ten_times_the_input_costs_about_ten_times_as_much(causeway, regions, kind):
    """The margin is for a busy machine. A quadratic step would cost a hundred times."""
    small, large = (make_input(causeway, regions, kind, count) for count in (4000, 40_000))
    commands = [
        lambda path: ["report", path, "--json", "--tree"],
        lambda path: ["diff", path, path, "--tree"],
        lambda path: ["view", path, "-o", "-"],
        lambda path: ["export", path, "--format", "perfetto", "-o", "-"],
        lambda path: ["query", path, "SELECT count(*) FROM spans JOIN spans b USING (start_ns)"],
        lambda path: ["timeline", path],
        lambda path: ["whatif", path, "--speedup", "k1=50"],
    ]
    # The last two need a GPU's work, and the very last its launches.
    for command in commands[: {"recording": -2, "hcc": -1, "kineto": None}[kind]]:
        (small_s, small_bytes, _), (large_s, large_bytes, _) = (
            cpu_s_and_bytes(causeway, *command(path)) for path in (small, large)
        )
        assert large_s < 30 * small_s + 0.3 and large_bytes < 10 * small_bytes, command(large)

"""`causeway report`: its views, parts of a run, and recordings that are old or damaged."""

import json
import os
import pty
import random
import shutil
import struct
import subprocess
import zlib

import pytest
from support import MS, ROOT, Report

RECORDINGS = ROOT / "tests" / "recordings"


@pytest.fixture
def everything(causeway, regions):
    causeway.run(regions, "everything")
    return causeway


@pytest.fixture
def kept(causeway):
    """A copy of the recording that is kept for format version 1."""
    shutil.copytree(RECORDINGS / "v1.cway", causeway.recording)
    return causeway.recording / "0.rec"


def chunks_of(data):
    offset, chunks = 16, []
    while offset < len(data):
        size = 20 + struct.unpack_from("<I", data, offset + 12)[0]
        chunks.append(data[offset : offset + size])
        offset += size
    return data[:16], chunks


def test_json_has_the_promised_keys(everything):
    report = everything.report()
    assert report["schema"] == 1 and report["causal"] == report["problems"] == []
    assert all(set(row) >= {"title", "evidence", "at_stake_ns"} for row in report["findings"])
    assert set(report["processes"][0]) >= {
        "pid",
        "command",
        "threads",
        "cpu_ns",
        "exit_status",
        "rank",
    }
    assert report["processes"][0]["rank"] is None
    assert sum(row["self"] for row in report["samples"]["functions"]) == report["samples"]["count"]
    assert report["wall_ns"] > 220 * MS


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], ["work_outside", "p99", "in flight", "queue length", "Progress point", "Hz"]),
        (["--tree"], ["Call tree", "   work_in_step", "Region tree", "   work\n"]),
        (["--lines"], ["common.h:"]),
        (["--by", "process"], ["== Process"]),
        (["--by", "thread"], ["== Thread", "== Ranges"]),
        (["--top", "1"], ["more (--top 0 shows all)"]),
    ],
    ids=str,
)
def test_text_views(causeway, kept, flags, expected):
    text = causeway("report", *flags).stdout
    assert [piece for piece in expected if piece not in text] == []


def test_the_region_tree(everything):
    report = everything.report("--tree")
    rows = [(node["name"], node["depth"], node["count"]) for node in report["span_tree"]]
    assert [row for row in rows if row[0] != "in flight"] == [("step", 0, 10), ("work", 1, 10)]
    for node in report["span_tree"]:
        assert node["self_ns"] == report.spans[node["name"]]["self_ns"]


def test_groups_add_up(causeway, regions):
    causeway.run("sh", "-c", f"{regions} nested 1000; {regions} nested 10")
    by_thread = causeway.report("--by", "thread")
    counts = sorted(Report(group).counts.get("outer", 0) for group in by_thread["groups"])
    assert [count for count in counts if count] == [10] * 4 + [1000] * 4
    by_process = causeway.report("--by", "process")
    assert sorted(Report(g).counts["outer"] for g in by_process["groups"] if g["spans"]) == [
        40,
        4000,
    ]
    assert by_thread["spans"] == by_process["spans"] == causeway.report()["spans"]


def test_a_region_as_the_part(everything):
    part = everything.report("--region", "step:2-4")
    assert part.counts == {"step": 3, "work": 3}
    assert part["wall_ns"] == part.spans["step"]["total_ns"]
    assert (
        part.total("work_in_step") == pytest.approx(30, abs=8) and part.total("work_outside") == 0
    )
    assert everything.report("--region", "work").counts == {"work": 10}
    assert "no region named" in everything.refuses("report", "--region", "nothing")
    assert "has only 10" in everything.refuses("report", "--region", "step:11-12")


def test_two_halves_make_the_whole(everything):
    whole = everything.report()
    middle = f"{whole['wall_ns'] // 2}ns"
    halves = [everything.report("--to", middle), everything.report("--from", middle)]
    assert sum(half["samples"]["count"] for half in halves) == whole["samples"]["count"]
    for name, span in whole.spans.items():
        for key in ("total_ns", "self_ns"):
            assert sum(half.spans.get(name, {key: 0})[key] for half in halves) == span[key]
    assert "past the end" in everything.refuses("report", "--from", "1h")


def test_files_of_several_ranks_read_as_one(causeway, regions):
    causeway.recording.mkdir()
    for rank in range(3):
        ranked = {**os.environ, "PMI_RANK": str(rank)}
        causeway("run", "-o", f"{rank}.cway", regions, "flood", 10**rank, env=ranked)
        shutil.move(causeway.folder / f"{rank}.cway" / "0.rec", causeway.recording / f"{rank}.rec")
    assert causeway.report().counts == {"flood": 111}
    assert causeway.report("--rank", "0,2").counts == {"flood": 101}
    groups = causeway.report("--by", "rank")["groups"]
    assert {group["rank"]: Report(group).counts["flood"] for group in groups} == {
        0: 1,
        1: 10,
        2: 100,
    }
    assert "--rank" in causeway.refuses("report", causeway.recording, "--rank", "7")


def test_names_stay_text(causeway, regions):
    summary = causeway.run(regions, "hostile_names").stderr
    assert set(causeway.report().counts) == {
        'quote " backslash \\ ; <b>',
        "escape \033[31m\nline",
        "bytes \ufffd\ufffd café",
        "",
        "(null)",
        "x" * 16384,
    }
    text = causeway("report").stdout + causeway("report", "--tree").stdout
    assert "\033" not in text + summary and "escape \\x1b[31m\\x0aline" in text


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(causeway, kept, variables, coloured):
    reader, terminal = pty.openpty()
    causeway("report", "--top", "1", stdout=terminal, env={"TERM": "xterm", **variables})
    assert (b"\033[1m" in os.read(reader, 4096)) == coloured
    os.close(reader)
    os.close(terminal)


@pytest.mark.parametrize("name", sorted(path.stem for path in RECORDINGS.glob("*.cway")))
def test_kept_recordings_read_as_they_did(causeway, name):
    causeway.recording = RECORDINGS / f"{name}.cway"
    expected = json.loads((RECORDINGS / f"{name}.json").read_text())
    report = causeway.report()
    report.assert_whole()
    assert report["wall_ns"] == expected["wall_ns"]
    assert report["samples"]["count"] == expected["samples"]
    assert {key: report.total(key) for key in expected["functions"]} == expected["functions"]
    assert {s["name"]: [s["count"], s["total_ns"]] for s in report["spans"]} == expected["spans"]


def test_what_is_no_recording_is_refused(causeway, kept):
    (causeway.folder / "empty").mkdir()
    assert "No such file" in causeway.refuses("report", "missing")
    assert "not a Causeway recording" in causeway.refuses("report", "empty")
    assert "not a Causeway recording" in causeway.refuses("report", ROOT / "README.md")
    kept.write_bytes(kept.read_bytes()[:8] + struct.pack("<II", 99, 16))
    assert "version 99" in causeway.refuses("report", kept)
    shutil.rmtree(causeway.recording)
    assert "no recording in this folder" in causeway.refuses("report")


def test_a_cut_file_gives_what_it_holds(causeway, kept):
    whole, data = causeway.report(), kept.read_bytes()
    counts = []
    for size in [*range(16, len(data), 131), len(data) - 1]:
        kept.write_bytes(data[:size])
        report = causeway.report()
        assert not report["complete"] and report.mentions("stops short")
        counts.append(report["samples"]["count"])
    assert counts == sorted(counts) and counts[-1] == whole["samples"]["count"]


def test_damage_is_never_read_as_something_else(causeway, kept):
    whole, data = causeway.report(), kept.read_bytes()
    generator = random.Random(1)
    for _ in range(150):
        damaged = bytearray(data)
        damaged[generator.randrange(16, len(data))] ^= 1 << generator.randrange(8)
        kept.write_bytes(damaged)
        report = causeway.report()
        assert not report["complete"]
        assert report["samples"]["count"] <= whole["samples"]["count"]
        assert all(count <= whole.counts[name] for name, count in report.counts.items())


def test_missing_and_repeated_chunks_are_noticed(causeway, kept):
    whole = causeway.report()
    header, chunks = chunks_of(kept.read_bytes())
    for index in range(len(chunks)):
        kept.write_bytes(header + b"".join(chunks[:index] + chunks[index + 1 :]))
        assert not causeway.report()["complete"]
        kept.write_bytes(header + b"".join(chunks[: index + 1] + chunks[index:]))
        assert causeway.report()["spans"] == whole["spans"]


def test_unknown_entries_and_chunks_are_skipped(causeway, kept):
    whole = causeway.report()
    header, chunks = chunks_of(kept.read_bytes())
    entry = bytes([99, 3, 1, 2, 3])
    # A zstd frame with one uncompressed block.
    frame = b"\x28\xb5\x2f\xfd\x00\x00" + (len(entry) << 3 | 1).to_bytes(3, "little") + entry
    for kind in (1, 2, 77):
        body = struct.pack("<HHIII", 0xC4A5, kind, len(chunks), len(frame), len(entry)) + frame
        chunks.append(struct.pack("<I", zlib.crc32(body)) + body)
    kept.write_bytes(header + b"".join(chunks))
    assert causeway.report() == whole


def test_a_growing_recording_says_so(causeway, regions):
    command = ["-o", causeway.recording, "--", regions, "flood_on_cue", "1"]
    with causeway.start("run", *command, stdin=subprocess.PIPE) as run:
        run.stdout.readline()
        report = causeway.report()
        assert "still being recorded" in causeway.refuses("run", "-f", *command)
        run.communicate("x")
    assert report.counts == {"ready": 1} and report.mentions("still being recorded")

"""`causeway timeline` and rpt: figures, layout, regions of interest."""

import json
import random
import subprocess

import pytest
from support import BUILD, Causeway
from traces import LATE, chrome, event, hcc, kernel, rows, timeline, totals, write

LOG = (
    "loading\n"
    + hcc("copy", "HostToDevice_async_fast", 1000000, 1040000, "0.0.1", " 4096 bytes; 0.0 MB;")
    + hcc("kernel", "scale", "1010000; 1050000", 1150000, "0.0.2")
    + hcc("kernel", "blur", 1100500, 1180500, "0.1.1")
    + "step 1\nstep 1 again\n"
    + hcc("barrier", "depcnt=0,acq=none,rel=sys", 1190000, 1195000, "0.0.3")
    + hcc("kernel", "scale", 1400000, 1500000, "0.0.4")
    + "step 2\n"
    + hcc("kernel", "tail", 1550000, 1600000, "0.0.5")
    + "done\n"
)

TEXT = """\
ROI_START: DATA         0.000000:      +0.00 copy    #0.0.1        2: HostToDevice_async_fast_4096_bytes
ROI_STOP : GPU0         0.550000:      +0.00 kernel  #0.0.5       10: tail
ROI_TIME=   0.001 secs
Resource        Start(ms) +Time(us)    Type #Dev.Q.Cmd    LineNum Name
> loading
DATA         0.000000:     +40.00 copy    #0.0.1        2: HostToDevice_async_fast_4096_bytes
GPU0         0.050000:    +100.00 kernel  #0.0.2        3: scale
GPU0         0.100500:     +30.50 kernel  #0.1.1        4: blur
> step 1
> step 1 again
GPU0         0.180500:      +9.50 gap                ==
GPU0         0.190000:      +5.00 barrier #0.0.3        7: depcnt=0,acq=none,rel=sys
GPU0         0.195000:    +205.00 gap                ==========
GPU0         0.400000:    +100.00 kernel  #0.0.4        8: scale
> step 2
GPU0         0.500000:     +50.00 gap                ========
GPU0         0.550000:     +50.00 kernel  #0.0.5       10: tail
> done

Resource=GPU0 Showing 3/7 records   47.58% busy
      Total(%)    Time(us)    Calls  Avg(us)  Min(us)  Max(us)  Name
        34.17%      205.0        1    205.0    205.0    205.0  gap 100us-1000us
        33.33%      200.0        2    100.0    100.0    100.0  scale
         8.33%       50.0        1     50.0     50.0     50.0  gap 50us-100us

Resource=DATA Showing 1/1 records    6.67% busy
      Total(%)    Time(us)    Calls  Avg(us)  Min(us)  Max(us)  Name
         6.67%       40.0        1     40.0     40.0     40.0  HostToDevice_async_fast_4096_bytes
"""  # noqa: E501


@pytest.fixture
def rpt(causeway):
    return Causeway(causeway.executable.with_name("rpt"), causeway.folder)


@pytest.fixture
def log(causeway):
    return write(causeway, "hcc.log", LOG)


def listed(result):
    """The line numbers of the operations in a text trace."""
    lines = [line.split() for line in result.stdout.splitlines()]
    return [int(w[5][:-1]) for w in lines if len(w) > 5 and w[4][0] == "#" and w[1][-1] == ":"]


def test_the_layout_is_rpts(causeway, rpt, log):
    result = rpt(log, "-t", "--topn", 3)
    assert [line.rstrip() for line in result.stdout.splitlines()] == TEXT.splitlines()
    assert result.stderr == ""
    assert causeway("timeline", log, "--text", "--topn=3").stdout == result.stdout


def test_rpt_is_installed_and_gives_help(causeway, rpt):
    prefix = causeway.folder / "prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    assert "--roi_start" in Causeway(prefix / "bin" / "rpt", causeway.folder)().stdout
    assert "`rpt --help`" in rpt.refuses("--nonsense")


def test_flags_shape_the_text(rpt, log):
    assert ">" not in rpt(log, "-t", "--hide_app_text").stdout
    assert "critical time" in rpt(log, "-t", "--info").stdout
    assert "Showing 7/7" in rpt(log, "--topn", -1).stdout
    assert "Showing 0/7" in rpt(log, "--topn", 0).stdout
    assert rpt(log, "--db").stdout.count("raw: profile:") == 6
    without_gaps = rpt(log, "-t", "--no_gaps", "--topn", 4).stdout
    assert "gap" not in without_gaps
    assert "Showing 4/4 records   47.58% busy" in without_gaps
    assert "70.05%      200.0" in without_gaps
    without_barriers = rpt(log, "-t", "--ignore-barriers").stdout
    assert "depcnt" not in without_barriers
    assert "> step 1 again\nGPU0         0.180500:    +219.50 gap" in without_barriers
    copies = rpt(log, "-t", "--resource", "data", "--bandwidth")
    assert listed(copies) == [2]
    assert "Resource=GPU0" not in copies.stdout
    assert "4096       0.10       0.10       0.10  HostToDevice" in copies.stdout
    assert "GPU0" in rpt.refuses(log, "--resource", "GPU7")


def test_gaps_go_to_the_first_bound_that_they_are_below(causeway, log):
    result = json.loads(causeway("timeline", "--gaps", 205, 50, log, "--json", "--db").stdout)
    gaps = {row["name"]: row for row in result["resources"][0]["rows"] if row["type"] == "gap"}
    assert {name: row["total_ns"] for name, row in gaps.items()} == {
        "gap <50us": 9500,
        "gap 50us-205us": 50000,
        "gap >=205us": 205000,
    }
    assert "whole numbers" in causeway.refuses("timeline", log, "--gaps", "1.5")


@pytest.mark.parametrize(
    ("flags", "lines", "roi_ns"),
    [
        (["-r", "@4"], [4, 7, 8, 10], 499500),
        (["-r", "@6", "-R", "@10"], [7, 8], 360000),
        (["-R", "@4"], [2, 3], 150000),
        (["-r", "^0"], [2, 3, 4, 7, 8, 10], 600000),
        (["-r", "^0.1005", "-R", "^400us"], [4, 7], 299500),
        (["-r", "^100501ns", "-R", "@0.0005s"], [7, 8], 360000),
        (["-r", "%^step", "-R", "2%step"], [7, 8], 360000),
        (["-r", r"%(?i)STEP \d$", "-R", "%done"], [7, 8, 10], 410000),
        (["-r", "#0.1.1", "-R", "#0.0.4"], [4, 7], 299500),
    ],
)
def test_regions_of_interest(causeway, rpt, log, flags, lines, roi_ns):
    assert listed(rpt(log, "-t", *flags)) == lines
    assert timeline(causeway, log, *flags)["roi_ns"] == roi_ns


def test_a_match_is_reported(rpt, log):
    expected = "info: %roi regular expression matched @9 'step 2'\nROI_START"
    assert rpt(log, "-r", "2%step").stdout.startswith(expected)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-r", "12"], "expected @LINE"),
        (["-r", "0%step"], "expected @LINE"),
        (["-r", "#0.1"], "expected @LINE"),
        (["-r", "%("], "no regular expression"),
        (["-r", "%absent"], "no text that matches"),
        (["-R", "3%step"], "has only 2"),
        (["-r", "%done"], "no record follows"),
        (["-r", "@99"], "on that line"),
        (["-R", "^1s"], "so late"),
        (["-r", "#3.3.3"], "with that id"),
        (["-r", "@8", "-R", "@3"], "stops at line 3, before it starts at line 8"),
        (["-g", "hcc.log"], "would be lost"),
    ],
)
def test_bad_requests_are_refused(rpt, log, flags, cause):
    assert cause in rpt.refuses(log, *flags)
    assert log.read_text() == LOG


@pytest.mark.parametrize("form", ["depcnt={},acq=none,rel=sys", "deps:{}_acq:none_rel:sys"])
def test_only_barriers_with_dependencies_collapse(causeway, form):
    text = hcc("barrier", form.format(0), 0, 100) + hcc("barrier", form.format(12), 100, 300)
    result = timeline(causeway, write(causeway, "log", text))
    assert rows(result)["GPU0"] == {
        form.format(0): (1, 100),
        "gap <10us": (1, 200),
        form.format(12): (1, 0),
    }
    assert totals(result) == (0, 0, 0)


def test_a_resource_that_is_never_busy_has_no_shares(causeway, rpt):
    result = rpt(write(causeway, "log", hcc("kernel", "k", 5, 5)), "--no_gaps")
    assert "0.00%        0.0        1" in result.stdout
    assert "never busy from line 1" in result.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("profile: kernel; k; 1.0 us;\n", "no timestamps"),
        ("profile: kernel; k; 1.0 us; 5; 6;\n", "no id"),
        ("profile: kernel; k; 1.0 us; 5; 6; #0.x.1;\n", "no id"),
        ("profile: kernel; k\n", "too few fields"),
        (hcc("kernel", "k", "9; 5", 6), "enqueued after"),
        (hcc("kernel", "k", 6, 5), "stops before"),
        (hcc("kernel", "k", 5, "6.5"), "whole number"),
        (hcc("kernel", "k", 5, "9" * 25), "whole number"),
        (hcc("fence", "k", 5, 6), "its type"),
    ],
)
def test_a_bad_record_is_named_and_counts_as_text(causeway, rpt, line, cause):
    result = rpt(write(causeway, "log", "text\n" + line + hcc("kernel", "good", 7, 9)), "-t")
    assert listed(result) == [3]
    assert "> " + line in result.stdout
    assert "log:2: " in result.stderr and cause in result.stderr
    assert "log:1: " in rpt.refuses(write(causeway, "log", line))


def test_text_and_names_cannot_drive_a_terminal(causeway, rpt):
    text = "a\tb\x1b[2J\0c\n" + hcc("copyslo", "k\x07", 1, 2, more=" 8 bytes;")
    result = rpt(write(causeway, "log", text), "-t")
    assert "> a\tb\\x1b[2J\\x00c\n" in result.stdout
    assert "copyslo #0.0.1        2: k\\x07_8_bytes" in result.stdout


def test_the_gui_trace_has_a_track_for_each_resource_and_queue(causeway, rpt):
    text = "".join(
        hcc(kind, 'say "hi"\\', 5000001, 5002500, f"{device}.3.9", " 1 bytes;")
        for kind in ("kernel", "copy")
        for device in (0, 1)
    )
    rpt(write(causeway, "log", text), "-g", "out.json")
    events = json.loads((causeway.folder / "out.json").read_text())["traceEvents"]
    spans = [each for each in events if each["ph"] == "X"]
    threads = {(e["pid"], e["tid"]): e["args"] for e in events if e["name"] == "thread_name"}
    assert [threads.pop((s["pid"], s["tid"])) for s in spans] == [{"name": "stream:3"}] * 4
    assert {(round(s["ts"], 3), round(s["dur"], 3)) for s in spans} == {(5000.001, 2.499)}
    assert (spans[0]["name"], spans[1]["args"]["dev.queue.op"]) == ('say "hi"\\', "1.3.9")


@pytest.mark.parametrize("disorder", [30, 60_000, 10**6])
def test_figures_equal_a_count_of_every_nanosecond(causeway, disorder):
    """The last disorder is more than can be put right while reading."""
    draw = random.Random(disorder).randrange
    records = [
        (
            ("kernel", "copy")[draw(2)],
            f"n{draw(4)}",
            (start := 8 * n + draw(disorder)),
            start + draw(20),
            draw(2),
        )
        for n in range(20_000)
    ]
    text = "".join(
        hcc(kind, name, LATE + start, LATE + stop, f"{device}.{draw(3)}.1", " 1 bytes;")
        for kind, name, start, stop, device in records
    )
    covered, by_device, expected = {}, set(), {}
    for kind, name, start, stop, device in sorted(records, key=lambda record: record[2]):
        key = ("DATA", f"{name}_1_bytes") if kind == "copy" else (f"GPU{device}", name)
        fresh = set(range(start, stop)) - covered.setdefault(key[0], set())
        covered[key[0]] |= fresh
        by_device |= {(device, ns) for ns in range(start, stop)}
        expected[key] = expected.get(key, 0) + len(fresh)
    result = timeline(causeway, write(causeway, "log", text), "--no_gaps")
    span = max(record[3] for record in records) - min(record[2] for record in records)
    assert {(r, n): row[1] for r, of in rows(result).items() for n, row in of.items()} == expected
    assert totals(result) == (len(records), len(by_device), span)
    assert result["roi_ns"] == span


def test_a_log_larger_than_memory_allows_is_sorted_on_disk(causeway):
    count = 1_100_000
    block = "".join(
        f"profile:kernel;k;;{2 * n}@;{2 * n + 1}@;#0.0.1;\n" for n in range(1000, 0, -1)
    )
    text = "".join(block.replace("@", f"{n:04}") for n in range(count // 1000))
    path = write(causeway, "log", text + "end\n")
    result = timeline(causeway, path, "-R", "%end")
    assert totals(result) == (count, 1000 * 11099, 2001_1099 - 2_0000)
    without_room = causeway.behind("env", "TMPDIR=/nonexistent")
    assert "TMPDIR" in without_room.refuses("timeline", path)


def test_a_region_begins_with_the_first_operation_launched_in_it(causeway):
    """The host is far ahead: all three steps begin before the first kernel does."""
    events = []
    for step in range(3):
        events.append(event("user_annotation", "step", 100 * step, 90))
        for n in (2 * step + 1, 2 * step + 2):
            events.append(event("cuda_runtime", "cudaLaunchKernel", 50 * n - 45, 5, correlation=n))
            events.append(kernel(f"k{n}", 1000 * n, 500, correlation=n))
    path = write(causeway, "trace.json", chrome(events))
    for start, stop in (("2%step", "3%step"), ("@3", "#0.7.5")):
        result = timeline(causeway, path, "-r", start, "-R", stop, "--no_gaps")
        assert rows(result) == {"GPU0": {"k3": (1, 500), "k4": (1, 500)}}


def test_a_recording_without_a_gpu_has_an_empty_timeline(causeway):
    causeway.run("true")
    assert "no GPU operations" in causeway("timeline").stdout
    piped = causeway.behind("sh", "-c", 'gzip -c test.cway/*.rec | "$0" "$@"')
    result = timeline(piped, "-")
    assert (totals(result), result["resources"], result["complete"]) == ((0, 0, 0), [], True)


def test_only_timeline_explains_idle_time_and_keeps_to_the_roi(causeway, rpt):
    events = []
    for n in range(1, 5):
        events.append(event("cuda_runtime", "cudaLaunchKernel", 1000 * n - 50, 5, correlation=n))
        events.append(kernel("k", 1000 * n, 100 * n, correlation=n))
    path = write(causeway, "trace.json", chrome(events))
    summary, whole = rpt(path).stdout, causeway("timeline", path).stdout
    assert whole.startswith(summary) and "launched late" in whole[len(summary) :]
    (device,) = timeline(causeway, path, "-r", "@2", "-R", "@4")["idle"]
    assert device["idle_ns"] == 800

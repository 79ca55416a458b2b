"""What all importers share: real files, the ways a file arrives, and folders."""

import csv
import gzip

import pytest
from traces import (
    LATE,
    SHARED,
    chrome,
    hcc,
    kernel,
    needs_shared,
    table,
    timeline,
    totals,
    write,
)

TIMES = [(LATE + 1000 * n, LATE + 1000 * n + 333) for n in range(40)]
WHOLE = (40, 40 * 333, 39333)
TEXTS = {
    "hcc": "".join(hcc("kernel", "k", start, stop) for start, stop in TIMES),
    "kineto": chrome([kernel("k", start, stop - start) for start, stop in TIMES], indent=1),
    "csv": table(
        ["Kernel_Name", "Agent_Id", "Start_Timestamp", "End_Timestamp"],
        [["f(int, int)", 1, *times] for times in TIMES],
    ),
}
SAVINGS = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "two gzip members": lambda text: b"".join(
        gzip.compress(part.encode()) for part in (text[:100], text[100:])
    ),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
}


@needs_shared
def test_real_traces_give_their_known_totals(causeway):
    with (SHARED / "expected.tsv").open() as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            expected = tuple(int(row[key]) for key in ("gpu_ops", "busy_ns", "span_ns"))
            result = timeline(causeway, SHARED / row["file"])
            assert totals(result) == expected, row["file"]
            assert result["complete"] == (row["file"] != "hcc/docs_2017.log")
            assert ("causal" in str(result["problems"])) == ("experiments" in row["source"])


@needs_shared
def test_rocprofs_json_and_database_of_one_run_agree(causeway):
    one, other = (SHARED / "rocprof-legacy" / f"vector_add_results.{end}" for end in ("db", "json"))
    assert timeline(causeway, one) == timeline(causeway, other)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_file_reads_the_same_however_it_was_saved(causeway, kind):
    for saving, save in SAVINGS.items():
        path = write(causeway, "any name", save(TEXTS[kind]))
        with path.open() as file:
            results = [timeline(causeway, path), timeline(causeway, "-", stdin=file)]
        assert [(totals(r), r["problems"]) for r in results] == [(WHOLE, [])] * 2, saving


@pytest.mark.parametrize("kind", TEXTS)
def test_a_cut_off_file_yields_what_it_holds(causeway, kind):
    text = TEXTS[kind].rstrip()
    last = text.rindex('{\n   "ph"' if kind == "kineto" else "\n") + 2
    stop = text.rindex("}\n ]") if kind == "kineto" else len(text)
    for size in range(last + (len("profile:") if kind == "hcc" else 0), stop, 3):
        result = timeline(causeway, write(causeway, "cut", text[:size]))
        assert totals(result) == (39, 39 * 333, 38333), text[last:size]
        assert not result["complete"] and "cut off" in result["problems"][0]
    path = write(causeway, "cut.gz", gzip.compress(text.encode())[:-40])
    assert 20 < timeline(causeway, path)["totals"]["ops"] < 40
    assert "cut off" in causeway("timeline", path).stderr


@pytest.mark.parametrize("kind", TEXTS)
def test_every_reading_command_takes_it(causeway, kind):
    causeway.recording = write(causeway, "trace", TEXTS[kind])
    (span,) = causeway.report()["spans"]
    assert (span["category"], span["count"], span["total_ns"]) == ("kernel", 40, 40 * 333)
    assert totals(timeline(causeway, causeway.export("chrome"))) == WHOLE
    assert timeline(causeway, "trace", "--from", "10us", "--to", "20us")["totals"]["ops"] == 10
    assert "would be lost" in causeway.refuses("export", "trace", "--format=chrome", "-o", "trace")


def test_a_log_may_begin_with_any_text(causeway):
    for start in ("[INFO] up\n" * 50_000, '{"epoch": 1}\n'):
        assert totals(timeline(causeway, write(causeway, "log", start + TEXTS["hcc"]))) == WHOLE


def test_causal_profiles_are_recognised(causeway):
    for text in ("startup\ttime=1\n", '{"omnitrace": {"causal": {"records": []}}}'):
        result = causeway("timeline", write(causeway, "profile", text))
        assert "only causal experiments" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\x7fELF\0\0\0\0\0", "no records from HCC"),
        (b"a,b\n1,2\n", "no records from HCC"),
        (b'{"name": "a package"}', "no records from HCC"),
        (b'[{"a": 1}]', "no records from HCC"),
        (gzip.compress(TEXTS["hcc"].encode())[:-8] + bytes(8), "gzip data is damaged"),
        (b"SQLite format 3\0" + bytes(200), "not a database"),
    ],
    ids=range(7),
)
def test_what_is_no_trace_is_refused(causeway, content, cause):
    message = causeway.refuses("timeline", write(causeway, "thing", content))
    assert "thing" in message and cause in message


def test_an_endless_line_is_refused(causeway):
    endless = causeway.behind("sh", "-c", 'tr "\\0" x </dev/zero 2>&- | "$0" "$@"')
    assert "over 64 MiB" in endless.refuses("timeline", "-")


def test_a_folder_names_what_it_leaves_out(causeway):
    write(causeway, "run/rank0.json", TEXTS["kineto"])
    write(causeway, "run/rank0.json.gz", SAVINGS["gzip"](TEXTS["kineto"]))
    write(causeway, "run/rank1.json", "")
    write(causeway, "run/notes.txt", "profile: of the first try\n")
    result = timeline(causeway, "run")
    assert totals(result) == WHOLE
    assert result["problems"] == ["run/rank1.json is no trace, and is left out"]
    write(causeway, "run/rank1.json", '{"traceEvents": [\n{"ph" "X"}]}')
    assert "rank1.json:2: expected a colon" in causeway.refuses("timeline", "run")

"""Exports must say what `report` says, as read by their own tools where those are at hand."""

import collections
import gzip
import json
import shutil
import subprocess

import pytest
from support import ROOT

PFQUERY = shutil.which("pfquery") or ROOT.parent / "shared" / "tools" / "pfquery"


def perfetto_rows(trace, query):
    """pfquery loads a trace into Perfetto's trace processor, and prints rows as TSV."""
    if not shutil.which(PFQUERY) or not shutil.which("node"):
        pytest.skip("pfquery is not at hand")
    result = subprocess.run([PFQUERY, trace, query], capture_output=True, text=True, check=False)
    if result.returncode == 2 and query == "errors":
        pytest.skip(f"pfquery cannot run: {result.stderr}")
    assert result.returncode == 0, result.stdout + result.stderr
    return [line.split("\t") for line in result.stdout.splitlines()[1:]]


def fields(message):
    """A protobuf message as {number: [values]}."""
    found, data = collections.defaultdict(list), iter(message)
    while (tag := varint(data)) is not None:
        if tag & 7 == 0:
            found[tag >> 3].append(varint(data))
        else:
            size = 8 if tag & 7 == 1 else varint(data)
            found[tag >> 3].append(bytes(next(data) for _ in range(size)))
    return found


def varint(data):
    value = 0
    for place, byte in enumerate(data):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value
    return None


def span_totals(report):
    return {span["name"]: (span["count"], span["total_ns"]) for span in report["spans"]}


@pytest.fixture
def recorded(causeway, regions):
    script = (
        f"{regions} everything; {regions} nested 500; {regions} deep 600; {regions} handlers 30000"
    )
    causeway.run("sh", "-c", script)
    return causeway


@pytest.mark.parametrize("kind", ["perfetto", "chrome"])
@pytest.mark.parametrize(
    "part", [[], ["--from", "0.1", "--to", "0.15"], ["--region", "step:2-3"]], ids=str
)
def test_perfetto_reads_the_same_spans(recorded, kind, part):
    trace = recorded.export(kind, *part)
    assert perfetto_rows(trace, "errors") == []
    query = "select name, count(*), sum(dur) from slice where category = 'region' group by name"
    found = {name: (int(count), int(total)) for name, count, total in perfetto_rows(trace, query)}
    assert found == span_totals(recorded.report(*part))


def test_perfetto_reads_samples_counters_and_annotations(recorded):
    trace, report = recorded.export("perfetto"), recorded.report("--inlined")
    assert perfetto_rows(trace, "errors") == []
    leaves = perfetto_rows(
        trace,
        "select f.name, count(*) from perf_sample s join stack_profile_callsite c on "
        "s.callsite_id = c.id join stack_profile_frame f on c.frame_id = f.id group by f.name",
    )
    names = {row["name"] for row in report["samples"]["functions"] if row["self"]}
    assert {name: int(count) for name, count in leaves} == {n: report.self_weight(n) for n in names}
    counters = perfetto_rows(
        trace,
        "select t.name, count(*), max(value) from counter c join process_counter_track t "
        "on c.track_id = t.id group by t.name",
    )
    assert ["queue length", "10", "13.5"] in counters
    assert {"CPU use", "Resident memory", "Context switches"} <= {row[0] for row in counters}
    notes = ", ".join(
        f"extract_arg(arg_set_id, 'debug.{key}')" for key in ("number", "ratio", "kind")
    )
    first = perfetto_rows(
        trace, f"select {notes} from slice where name = 'step' order by ts limit 1"
    )
    assert first == [["-1", "0.25", 'a "b"']]
    assert perfetto_rows(trace, "select count(*) from process where pid > 0") == [
        [str(len(report["processes"]))]
    ]


def test_perfetto_packets_balance(recorded):
    """Needs no Perfetto: every begin has its end on its track, with the report's durations."""
    names, open_spans, totals = {}, collections.defaultdict(list), collections.Counter()
    for packet in map(fields, fields(recorded.export("perfetto").read_bytes())[1]):
        for name in (fields(entry) for table in packet[12] for entry in fields(table)[2]):
            names[name[1][0]] = name[2][0].decode()
        for event in map(fields, packet[11]):
            if event[9] == [1]:
                open_spans[event[11][0]].append((names[event[10][0]], packet[8][0]))
            elif event[9] == [2]:
                name, start = open_spans[event[11][0]].pop()
                totals[name] += packet[8][0] - start
    assert not any(open_spans.values())
    assert totals == {name: total for name, (_, total) in span_totals(recorded.report()).items()}


def test_chrome_json(recorded):
    trace, report = json.loads(recorded.export("chrome").read_text()), recorded.report()
    spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert collections.Counter(span["name"] for span in spans) == report.counts
    assert sorted(span["args"]["request"] for span in spans if span["name"] == "in flight") == [
        0,
        1,
        2,
    ]
    under_main = 0
    for sample in trace["samples"]:
        frame = trace["stackFrames"][sample["sf"]]
        while frame["name"] != "main" and "parent" in frame:
            frame = trace["stackFrames"][frame["parent"]]
        under_main += sample["weight"] * (frame["name"] == "main")
    assert under_main == report.total("main")


def test_pprof(recorded):
    profile = fields(gzip.decompress(recorded.export("pprof").read_bytes()))
    report = recorded.report("--inlined")
    strings = [text.decode() for text in profile[6]]
    functions = {entry[1][0]: strings[entry[2][0]] for entry in map(fields, profile[5])}
    innermost = {
        entry[1][0]: functions[fields(entry[4][0])[1][0]] for entry in map(fields, profile[4])
    }
    weights = collections.Counter()
    for sample in map(fields, profile[2]):
        assert sample[2][1] == sample[2][0] * profile[12][0]
        weights[innermost[varint(iter(sample[1][0]))]] += sample[2][0]
    assert strings[0] == "" and weights == {name: report.self_weight(name) for name in weights}
    assert sum(weights.values()) == report["samples"]["count"]


def test_folded(recorded):
    stacks, report = recorded.stacks(), recorded.report()
    assert sum(weight for _, weight in stacks) == report["samples"]["count"]
    assert sum(w for stack, w in stacks if "work_in_step" in stack) == report.total("work_in_step")


@pytest.mark.parametrize("kind", ["perfetto", "chrome"])
def test_hostile_names_load(causeway, regions, kind):
    causeway.run(regions, "hostile_names")
    trace = causeway.export(kind)
    assert perfetto_rows(trace, "errors") == []
    assert perfetto_rows(trace, "select count(*) from slice") == [["6"]]


def test_a_failed_export_destroys_nothing(causeway, regions):
    causeway.run(regions, "flood", 50_000)
    old = causeway.folder / "old.json"
    old.write_text("precious")
    assert "missing" in causeway.refuses("export", "missing", "-o", old)
    assert "too large" in causeway.behind("prlimit", "--fsize=9000").refuses("export", "-o", old)
    assert "No space" in causeway.refuses("export", "--format", "chrome", "-o", "/dev/full")
    assert "is a recording" in causeway.refuses(
        "export", "--format=pprof", "-o", causeway.recording / "0.rec"
    )
    assert "--format" in causeway.refuses("export", "-o", "unknown.ending")
    assert old.read_text() == "precious" and len(list(causeway.folder.iterdir())) == 2
    causeway("export", "-o", old)
    assert json.loads(old.read_text())["traceEvents"]

"""`causeway query` and the exports of its tables, against the report and known counts."""

import contextlib
import csv
import json
import re
import sqlite3

import pytest
from support import MS, ROOT, Report
from traces import chrome, event, kernel, write

GPU = ROOT / "tests" / "recordings" / "gpu" / "h100-two-streams.cway"
MANUAL = (ROOT / "docs" / "sql.md").read_text()
WORKED = dict(re.findall(r"### (.*?)\n.*?```sql\n(.*?)```", MANUAL, re.S))


def query(causeway, sql, *flags, source=None):
    text = causeway("query", source or causeway.recording, sql, "--json", *flags).stdout
    return [tuple(row.values()) for row in json.loads(text)]


def stored(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_worked_queries(causeway, regions):
    report = causeway.profile(regions, "everything")
    left = dict(WORKED)

    def worked(title, **options):
        return query(causeway, left.pop(title), **options)

    assert set(worked("Latency by region")) == {
        (name, span["count"], span["p50_ns"], span["p99_ns"]) for name, span in report.spans.items()
    }
    slowest = worked("The slowest steps, with an annotation")
    assert sorted(row[0] for row in slowest) == list(range(-1, 9))
    assert slowest[0][2] == report.spans["step"]["max_ns"]
    names = {function["name"] for function in report["samples"]["functions"]}
    assert dict(worked("Self time by function")) == {
        name: report.self_weight(name) * MS for name in names if report.self_weight(name)
    }
    totals = dict(worked("Total time by function"))
    assert set(totals) == names and totals["main"] == report.total("main") * MS
    assert worked("Who calls a function") == [("everything", report.total("work_in_step") * MS)]
    assert {row[0]: row[1] for row in worked("A counter's peak")}["queue length"] == 13.5

    gpu = Report(json.loads(causeway("report", GPU, "--json").stdout))
    kernels = worked("Kernels by the region that launched them", source=GPU)
    assert {row[0] for row in kernels} == {"warm-up", "before", "after"}
    assert sum(row[3] for row in kernels) == sum(
        span["total_ns"] for span in gpu["spans"] if span["category"] == "kernel"
    )
    extents = "SELECT device, queue, max(end_ns) - min(start_ns) - sum(duration_ns) FROM spans"
    assert [row[:3] for row in worked("Idle time on each GPU queue", source=GPU)] == query(
        causeway, f"{extents} WHERE queue IS NOT NULL GROUP BY 1, 2", source=GPU
    )
    assert not left


def test_the_manual_the_query_and_the_exports_have_the_same_tables(causeway, regions):
    causeway.run(regions, "everything")
    listed = re.findall(r"TABLE (\w+) \((.*)\)", causeway("query", "--schema").stdout)
    for source in (causeway.recording, GPU):
        causeway("export", source, "-o", "out.db")
        for table, declaration in listed:
            columns = [column.split()[0] for column in declaration.split(",")]
            documented = re.search(rf"^\| `{table}` \|.*\|(.*)\|", MANUAL, re.M)[1]
            documented = documented.replace("*place*", "`track` `pid` `tid` `rank`")
            assert re.findall(r"`(\w+)`", documented) == columns
            rows = query(causeway, f"SELECT * FROM {table}", source=source)
            assert stored(causeway.folder / "out.db", f"SELECT * FROM {table}") == rows
            causeway("export", source, "--table", table, "-o", "out.csv")
            assert len(read_csv(causeway.folder / "out.csv")) == len(rows)


def test_events_know_their_place(causeway, regions):
    (process,) = causeway.profile(regions, "nested", 500)["processes"]
    sql = "SELECT count(*), count(DISTINCT tid), pid, parent, depth FROM spans WHERE name = 'odd'"
    assert query(causeway, sql) == [(1000, 4, process["pid"], "outer", 1)]
    sql = "SELECT DISTINCT kind FROM spans JOIN tracks USING (track, pid, tid)"
    assert query(causeway, sql) == [("thread",)]
    assert query(causeway, "SELECT count(*) FROM spans WHERE name REGEXP '^(?:odd|even)$'") == [
        (2000,)
    ]
    assert query(causeway, "SELECT name FROM spans", "--region", "outer:1")[0] == ("even",)
    assert causeway("query", "SELECT threads AS n, 'é' t, 1.5 FROM processes").stdout == (
        "n  t  1.5\n5  é  1.5\n"
    )


def test_coverage_has_tables(causeway, program):
    causeway.run(program("versions.c"), 0, 0, flags=["--coverage", "blocks"])
    coverage = json.loads(causeway("coverage", causeway.recording, "--json").stdout)
    counts = dict(query(causeway, "SELECT function, count FROM covered_functions"))
    assert counts["main"] == counts["steady"] == 1
    assert query(causeway, "SELECT * FROM covered_lines") == [
        (line["file"], line["line"], line["count"]) for line in coverage["lines"]
    ]


def test_causal_experiments_have_tables(causeway):
    lines = [
        f"experiment\tselected=a.c:1\tspeedup={speedup}\tduration={ns}\tselected-samples=9\n"
        f"throughput-point\tname=done\tdelta={100 + i}\n"
        for i in range(6)
        for speedup, ns in ((0.0, 1000 * MS), (0.5, 800 * MS))
    ]
    profile = write(causeway, "profile.coz", "startup\ttime=1\n" + "".join(lines))
    sql = "SELECT speedup, progress, count(*), sum(visits) FROM experiments GROUP BY 1"
    assert query(causeway, sql, source=profile) == [(0, "done", 6, 615), (50, "done", 6, 615)]
    sql = "SELECT name, effect FROM causal WHERE speedup = 50 AND effect BETWEEN low AND high"
    assert query(causeway, sql, source=profile) == [("a.c:1", pytest.approx(20, abs=0.5))]


def test_csv_falls_back_to_samples(causeway, split):
    count = causeway.profile(split, 0.05, 1)["samples"]["count"]
    assert sum(int(row["weight"]) for row in read_csv(causeway.export("csv"))) == count


def test_a_query_only_reads(causeway):
    trace = write(causeway, "t.json", chrome([event("cpu_op", "a", 0, 5)]))
    for sql in (
        "DELETE FROM spans",
        "DROP TABLE spans",
        "CREATE TEMP TABLE t (x)",
        "UPDATE sqlite_master SET sql = ''",
        "ATTACH 'made.db' AS made",
        "VACUUM INTO 'made.db'",
        "PRAGMA hard_heap_limit = 1",
        "SELECT load_extension('x')",
        "SELECT 1; ATTACH 'made.db' AS made",
        "SELECT 1; SELECT 2",
        "-- nothing",
    ):
        assert re.search(
            "only read|one statement|not authorized", causeway.refuses("query", trace, sql)
        )
    assert list(causeway.folder.iterdir()) == [trace]
    sql = "SELECT name, value FROM spans, json_each('[3]'); -- done"
    assert query(causeway, sql, source=trace) == [("a", 3)]


def test_refusals(causeway):
    trace = write(causeway, "t.json", chrome([event("cpu_op", "a", 0, 5)]))
    assert "--schema" in causeway.refuses("query", trace)
    assert "no such column: x" in causeway.refuses("query", trace, "SELECT x FROM spans")
    assert "syntax" in causeway.refuses("query", trace, "SELEKT")
    assert "takes numbers" in causeway.refuses("query", trace, "SELECT percentile('x', 50)")
    assert "REGEXP" in causeway.refuses("query", trace, "SELECT 'a' REGEXP '('")
    assert "no table" in causeway.refuses("export", trace, "--table", "x;", "-o", "out.csv")
    assert "name a file" in causeway.refuses("export", trace, "--format", "sqlite", "-o", "-")
    assert list(causeway.folder.iterdir()) == [trace]


def test_damage_is_told(causeway, regions):
    causeway.run(regions, "flood", 100_000)
    (file,) = causeway.recording.iterdir()
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    assert "incomplete" in causeway("query", causeway.recording, "SELECT * FROM spans").stderr
    assert query(causeway, "SELECT complete FROM run") == [(0,)]
    assert stored(causeway.export("sqlite"), "SELECT max(loses_events) FROM problems") == [(1,)]


def test_names_stay_text(causeway, regions):
    names = ["=1+1", " +cmd", "-2", "@x", '"=1"', "a,b;=c", "x'); DROP TABLE spans; --", "\t=\x1b"]
    trace = write(causeway, "t.json", chrome([event("cpu_op", name, 0, 1) for name in names]))
    assert sorted(query(causeway, "SELECT name FROM spans", source=trace)) == sorted(zip(names))
    safe = {*("'" + name for name in names[:4]), *names[4:7], "\\x09=\\x1b"}
    for kind, delimiter in (("csv", ","), ("tsv", "\t")):
        text = causeway("query", trace, "SELECT name, -1 FROM spans", "--format", kind).stdout
        rows = list(csv.reader(text.splitlines()[1:], delimiter=delimiter))
        assert {row[0] for row in rows} == safe and {row[1] for row in rows} == {"-1"}

    names = set(causeway.profile(regions, "hostile_names").spans)
    assert {
        name or "" for (name,) in stored(causeway.export("sqlite"), "SELECT name FROM spans")
    } == names
    text = causeway("query", causeway.recording, "SELECT name, char(0, 27) FROM spans").stdout
    assert "\x1b" not in text and "\\x00\\x1b" in text and text.count("\n") == len(names) + 1


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM (SELECT start_ns, printf('%100s', name) FROM spans GROUP BY 1, 2)",
        "SELECT count(*) FROM spans JOIN tracks USING (track) WHERE length(spans.name) = 5",
    ],
)
def test_a_large_query_keeps_within_its_memory(causeway, regions, sql):
    causeway.run(regions, "flood", 1_000_000, flags=["--sample=off"])
    capped = causeway.behind("prlimit", f"--data={100 << 20}")
    ((count,),) = query(capped, sql, "--memory", "16M")
    assert count == pytest.approx(1_000_000, rel=0.01)
    greedy = "SELECT length(group_concat(printf('%100s', name))) FROM spans"
    assert "--memory" in causeway.refuses("query", causeway.recording, greedy, "--memory", "16M")


@pytest.mark.parametrize(
    "values", [list(range(1, 1001)), [-2.5, 0.25, 7.5], [3, -1, 0.5, 9, 2.5, 0, 11.5, 4]]
)
def test_percentiles_of_any_numbers(causeway, values):
    trace = write(causeway, "a.json", chrome([kernel("k", 0, 1)]))
    permilles = [0, 125, 250, 375, 500, 625, 750, 875, 999, 1000]
    columns = ", ".join(f"percentile(value, {each / 10})" for each in permilles)
    sql = f"SELECT {columns} FROM json_each('{values}')"
    (row,) = json.loads(causeway("query", trace, sql, "--json").stdout)
    ranks = [max(-(-len(values) * each // 1000), 1) for each in permilles]
    assert list(row.values()) == [sorted(values)[rank - 1] for rank in ranks]

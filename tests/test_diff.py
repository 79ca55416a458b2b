"""`causeway diff`: known changes are found, noise is not, and limits gate."""

import html
import json
import random
import re
import shutil
import sys

import pytest
from support import MS, ROOT
from traces import chrome, event, kernel, write


def steps(causeway, name, durations_ns, more=()):
    """A trace of back-to-back spans named "step"."""
    events, now = list(more), 0
    for duration in durations_ns:
        events.append(event("user_annotation", "step", now, duration))
        now += duration
    return write(causeway, name, chrome(events))


def sides(causeway, before, after):
    """The operands for runs of one span each, whose lengths are given in milliseconds."""
    runs = [
        [steps(causeway, f"{side}{i}.json", [round(ms * MS)]) for i, ms in enumerate(lengths)]
        for side, lengths in (("a", before), ("b", after))
    ]
    return [*runs[0], "vs", *runs[1]]


def diff(causeway, *words, **options):
    return json.loads(causeway("diff", *words, "--json", **options).stdout)


def by_name(rows):
    return {row["name"]: row for row in rows}


def record(causeway, name, *command, flags=(), status=0):
    causeway("run", "-q", "-o", name, *flags, "--", *command, status=status)
    return name


@pytest.mark.judged_by_time
def test_a_slower_function_is_found_across_renamed_programs(causeway, program):
    old, new = (shutil.copy(program("versions.c"), causeway.folder / n) for n in ("old", "new"))
    runs = record(causeway, "a", old, 100, 50), record(causeway, "b", new, 100, 250)
    result = diff(causeway, *runs, "--tree")
    functions = by_name(result["functions"])
    assert result["functions"][0]["name"] == "changing"
    assert functions["changing"]["total"]["verdict"] == "slower"
    assert functions["changing"]["total"]["change_ns"] == pytest.approx(200 * MS, rel=0.2)
    assert functions["steady"]["total"]["verdict"] == "same"
    assert result["cpu"]["change_ns"] == pytest.approx(200 * MS, rel=0.2)
    tree = by_name(result["call_tree"])
    assert tree["changing"]["depth"] == tree["steady"]["depth"] == tree["main"]["depth"] + 1
    assert tree["changing"]["total"] == functions["changing"]["total"]

    text = causeway("diff", *runs, "--tree").stdout
    assert re.search(r" main\n.*  changing\n", text) and "steady" not in text
    assert "steady" in causeway("diff", *runs, "--all").stdout

    folded = causeway("diff", *runs, "--format", "folded").stdout.splitlines()
    for column, run in enumerate(runs, 1):
        count = json.loads(causeway("report", run, "--json").stdout)["samples"]["count"]
        assert sum(int(line.rsplit(" ", 2)[column]) for line in folded) == count * MS


def test_functions_of_one_name_are_told_apart(causeway):
    for module in "ab":
        write(causeway, f"{module}.py", "def work():\n    for _ in range(2_000_000): pass\n")
    run = record(causeway, "r", sys.executable, "-c", "import a, b; a.work(); b.work()")
    for flags in ([], ["--markdown"]):
        text = causeway("diff", run, run, "--all", "--top=0", *flags).stdout
        assert "work (a.py)" in text and "work (b.py)" in text


def test_of_equal_changes_the_longer_comes_first(causeway):
    recording = ROOT / "tests" / "recordings" / "v1.cway"
    result = diff(causeway, recording, recording)
    for table, key in ("functions", "self"), ("spans", "total"):
        times = [row[key]["after_ns"] for row in result[table]]
        assert len(set(times)) > 2 and times == sorted(times, reverse=True)


def test_stripped_builds_that_cannot_be_matched_are_named(causeway, program):
    old, new = (program("versions.c", "-s", f"-falign-functions={n}") for n in (16, 4096))
    runs = record(causeway, "a", old, 100, 0), record(causeway, "b", new, 100, 0)
    assert any("lacks symbols" in problem for problem in diff(causeway, *runs)["problems"])
    assert diff(causeway, runs[0], runs[0])["problems"] == []


@pytest.mark.judged_by_time
def test_runs_sampled_at_different_rates_compare_in_time(causeway, program):
    command = program("versions.c"), 150, 0
    runs = record(causeway, "a", *command), record(causeway, "b", *command, flags=["--sample=250"])
    steady = by_name(diff(causeway, *runs)["functions"])["steady"]["total"]
    assert steady["verdict"] == "same" and steady["after_ns"] == pytest.approx(150 * MS, rel=0.25)


def test_what_could_mislead_is_said(causeway, program):
    whole = record(causeway, "a", program("versions.c"), 10, 0)
    torn = record(causeway, "b", program("versions.c"), 1, 0, 3, flags=["--sample=off"], status=3)
    (file,) = (causeway.folder / torn).iterdir()
    assert "b ended with status 3" in causeway("diff", whole, torn).stdout
    assert "b ended with status 3" in causeway.refuses("diff", whole, torn, "--fail-above=5")
    causeway("diff", torn, torn, "--fail-above=5")
    file.write_bytes(file.read_bytes()[:-1])
    result = diff(causeway, whole, torn)
    assert not result["complete"] and result["functions"] == []
    for flags in ([], ["--markdown"], ["--json"]):
        text = causeway("diff", whole, torn, *flags).stdout
        assert "b is incomplete" in text and "b has no samples" in text


def test_spans_and_kernels_are_exact(causeway):
    kernels = [kernel("gemm", 0, 4 * MS), kernel("old", 5 * MS, MS)]
    before = steps(causeway, "a.json", [10 * MS] * 3, kernels)
    after = steps(causeway, "b.json", [10 * MS] * 6, [kernel("gemm", 0, 3 * MS)])
    result = diff(causeway, before, after)
    spans = by_name(result["spans"])
    assert result["wall"]["percent"] == 100 and result["cpu"] is None
    assert result["gpu"]["change_ns"] == -2 * MS
    assert (spans["step"]["count_before"], spans["step"]["count_after"]) == (3, 6)
    assert [spans["step"][key]["verdict"] for key in ("total", "mean")] == ["slower", "same"]
    assert (spans["gemm"]["category"], spans["gemm"]["mean"]["percent"]) == ("kernel", -25)
    assert spans["old"]["total"]["verdict"] == "faster"
    assert re.search(r"gone .* 1 > 0  old\n", causeway("diff", before, after).stdout)
    assert diff(causeway, before, after, "--to", "20ms")["wall"]["change_ns"] == 0
    assert "step 30000000 60000000\n" in causeway("diff", before, after, "--format=folded").stdout


def test_the_tree_of_spans_has_the_noise_of_their_table(causeway):
    def run(name, lengths):
        inner = [event("user_annotation", "in", i * 30 * MS, n * MS) for i, n in enumerate(lengths)]
        outer = [
            event("user_annotation", "out", i * 30 * MS, (n + len(name)) * MS)
            for i, n in enumerate(lengths)
        ]
        return write(causeway, name, chrome(outer + inner))

    result = diff(causeway, run("a", [1, 19] * 5), run("bb", [1, 23] * 5), "--tree")
    tree, spans = by_name(result["span_tree"]), by_name(result["spans"])
    for name in ("in", "out"):
        assert tree[name]["total"]["noise_ns"] == pytest.approx(3 * 2020**0.5 * MS, rel=1e-3)
        assert tree[name]["total"]["verdict"] == spans[name]["total"]["verdict"] == "same"
    assert (tree["out"]["self"]["percent"], tree["out"]["self"]["verdict"]) == (100, "slower")


def test_a_span_that_calls_itself_is_one_row_of_text(causeway):
    events = [event("user_annotation", "again", i * MS, (100 - 2 * i) * MS) for i in range(40)]
    run = write(causeway, "a.json", chrome([*events, event("cpu_op", "leaf", 45 * MS, 10 * MS)]))
    tree = causeway("report", run, "--tree").stdout.split("Region tree\n")[1].splitlines()
    assert [" ".join(row.split()) for row in tree[:2]] == [
        "40 100 ms 90.0 ms again recursive",
        "1 10.0 ms 10.0 ms leaf",
    ]
    text = causeway("diff", run, run, "--tree", "--all").stdout
    assert text.split("Span tree")[1].count("again") == 1
    assert len(diff(causeway, run, run, "--tree")["span_tree"]) == 41


def test_the_noise_of_repeats_is_students_interval(causeway):
    wall = diff(causeway, *sides(causeway, [98, 100, 102], [108, 110, 112]))["wall"]
    assert wall["noise_ns"] == pytest.approx(2.776 * 2 * (2 / 3) ** 0.5 * MS, rel=1e-3)
    assert (wall["percent"], wall["verdict"]) == (10, "slower")
    wall = diff(causeway, *sides(causeway, [90, 110] * 3, [100, 120] * 3))["wall"]
    assert wall["noise_ns"] == pytest.approx(2.228 * 40**0.5 * MS, rel=3e-3)
    assert (wall["percent"], wall["verdict"]) == (10, "same")


def test_few_of_many_unchanged_kernels_are_called_changed(causeway):
    rng = random.Random(1)
    words = []
    for run in range(10):
        means = [150 if run >= 5 and k < 20 else 100 for k in range(420)]
        events = [kernel(f"k{k}", k * MS, int(rng.gauss(m, 5) * 1000)) for k, m in enumerate(means)]
        words += [write(causeway, f"{run}.json", chrome(events))] + ["vs"] * (run == 4)
    spans = diff(causeway, *words)["spans"]
    changed = {int(span["name"][1:]) for span in spans if span["total"]["verdict"] != "same"}
    assert changed >= set(range(20)) and len(changed) <= 20 + 10


@pytest.mark.parametrize(
    ("before", "after", "limit", "outcome"),
    [
        ([100], [103], "2", "failed"),
        ([100], [103], "3%", "passed"),
        ([100], [50], "0", "passed"),
        ([99, 100, 101], [119, 120, 121], "10", "failed"),
        ([99, 100, 101], [120], "10", "failed"),
        ([70, 100, 130], [90, 120, 150], "10", "noise"),
    ],
)
def test_the_gate_on_elapsed_time(causeway, before, after, limit, outcome):
    words = [*sides(causeway, before, after), "--fail-above", limit]
    result = diff(causeway, *words, status=int(outcome == "failed"))
    assert [gate["outcome"] for gate in result["gates"]] == [outcome]
    said = causeway("diff", *words, status=int(result["failed"])).stderr
    assert ("above the limit" in said) == (outcome != "passed")


def test_a_tail_fails_the_p99_and_not_the_mean(causeway):
    runs = (
        steps(causeway, "a.json", [MS] * 200),
        steps(causeway, "b.json", [MS] * 195 + [2 * MS] * 5),
    )
    causeway("diff", *runs, "--fail-above", "step=5", "--fail-above", "step:total=5")
    causeway("diff", *runs, "--fail-above", "step:mean=2", status=1)
    failed = causeway("diff", *runs, "--fail-above", "step:p99=50", "-o", "out.md", status=1)
    assert "the p99 of step went from 1.00 ms to 2.00 ms" in failed.stderr
    assert "**Failed:** the p99 of `step`" in (causeway.folder / "out.md").read_text()


def test_refusals(causeway):
    a = steps(causeway, "a.json", [MS], [kernel("k", 0, 1)])
    b = steps(causeway, "b.json", [MS])
    for operands in ([], [a], [a, b, b], [a, "vs"], ["vs", a, b], [a, "vs", b, "vs", b]):
        assert "two inputs" in causeway.refuses("diff", *operands)
    for limit in ("x", "-1", "step=", "nan", "5%%"):
        assert "a percentage" in causeway.refuses("diff", a, b, f"--fail-above={limit}")
    assert "not the name" in causeway.refuses("diff", a, b, "--fail-above", "step:p98=1")
    assert "only the runs before" in causeway.refuses("diff", a, b, "--fail-above", "k=1")
    assert "missing" in causeway.refuses("diff", a, "missing")
    assert "would be lost" in causeway.refuses("diff", a, b, "-o", b)


def test_names_stay_text(causeway, regions):
    names = ["<img src=x>", "a|b", "a\\|b`c", "```", "[x](http://y) @me", "\x1b[2J\n# x"]
    events = [event("user_annotation", name, i * MS, MS) for i, name in enumerate(names)]
    runs = steps(causeway, "a.json", [MS]), write(causeway, "b.json", chrome(events))
    assert set(names) < set(by_name(diff(causeway, *runs)["spans"]))
    rows = re.findall(r"^\| (?:`|<code>).*", causeway("diff", *runs, "--markdown").stdout, re.M)
    shown = set()
    for row in rows:
        cell = re.fullmatch(r"\| (?:`([^`|<]*)`|<code>([^`|<>[\\]*)</code>) (\|[^|]*){9}", row)
        shown.add(cell[1] or html.unescape(cell[2]))
    assert shown == {"step", *names[:-1], "\\x1b[2J\\x0a# x"}

    causeway.run(regions, "hostile_names")
    for kind in ("text", "markdown", "json", "folded"):
        text = causeway("diff", runs[0], causeway.recording, "--tree", "--format", kind).stdout
        assert "\x1b" not in text

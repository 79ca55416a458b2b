"""rocprof-sys's coverage.json: through `causeway coverage`, lcov and `causeway.coverage`."""

import gzip
import json
import subprocess
import sys

import pytest
from support import BUILD, need

SOURCE = "int leaf(int x)\n{\n\treturn x;\n}\nvoid idle(void) {}\n"


def entry(count, address, function, line, module):
    fields = {"count": count, "line": line, "address": address, "module": str(module)}
    return {**fields, "function": function, "source": f"{function}()"}


def document(entries, root="rocprofsys"):
    sets = {"addresses": [], "modules": [], "functions": []}
    summary = {"count": 0, "size": len(entries), "covered": sets, "possible": sets}
    return json.dumps({root: {"coverage": {"summary": summary, "details": entries}}}, indent=1)


@pytest.fixture
def runs(causeway):
    code, other = causeway.folder / "code.c", causeway.folder / "absent.c"
    code.write_text(SOURCE)
    first = [
        entry(2, 0x110, "leaf(int, int)", 3, code),
        entry(7, 0x100, "leaf(int, int)", 1, code),
        entry(0, 0x200, "idle", 5, code),
        entry(0, 0x300, "far", 9, other),
    ]
    second = [entry(1, 0x100, "leaf(int, int)", 1, code), entry(4, 0x200, "idle", 5, code)]
    (causeway.folder / "a.json").write_text(document(first))
    (causeway.folder / "b.json.gz").write_bytes(
        gzip.compress(document(second, "omnitrace").encode())
    )
    return "a.json", "b.json.gz"


def test_inputs_add_up(causeway, runs):
    merged = json.loads(causeway("coverage", *runs, "--json").stdout)
    counts = {row["name"]: row["count"] for row in merged["functions"]}
    assert counts == {"leaf(int, int)": 8, "idle": 4, "far": 0}
    assert {row["line"]: row["count"] for row in merged["lines"]} == {1: 8, 3: 2, 5: 4, 9: 0}
    assert merged["summary"]["entries"] == {"covered": 3, "all": 4}
    assert merged["summary"]["modules"] == {"covered": 1, "all": 2}


def test_text_lists_what_never_ran(causeway, runs):
    text = causeway("coverage", runs[0]).stdout
    assert "50.0%           2           4  blocks" in text
    assert "Functions that never ran\nidle  code.c:5\nfar  absent.c:9\n" in text
    assert "absent.c\n" in text.split("Modules that never ran")[1]


def test_annotated_source(causeway, runs):
    lines = causeway("coverage", runs[0], "--files", "code").stdout.splitlines()
    assert lines[0].endswith("code.c: 2 of 3 lines ran")
    assert [line.split(":")[0].strip() for line in lines[1:]] == ["7", "-", "2", "-", "#####"]
    assert lines[3].endswith(":    3:\treturn x;")
    assert "cannot be read" in causeway("coverage", runs[0], "--annotate").stdout
    assert "no source file" in causeway.refuses("coverage", runs[0], "--files", "nothing")


def test_genhtml_accepts_the_export(causeway, runs):
    assert "absent.c" in causeway("export", runs[0], "-o", "a.info").stderr
    assert "FNDA:7,leaf(int; int)\n" in (causeway.folder / "a.info").read_text()
    need("genhtml")
    command = ["genhtml", "-o", "html", "a.info"]
    result = subprocess.run(
        command, cwd=causeway.folder, capture_output=True, text=True, check=True
    )
    assert "(2 of 3 lines)" in result.stdout and "(1 of 2 functions)" in result.stdout
    assert result.stderr == ""


def test_refusals(causeway, runs):
    causeway.run("true")
    assert "--coverage" in causeway.refuses("coverage", runs[0], causeway.recording)
    assert "--coverage" in causeway.refuses("export", causeway.recording, "-o", "x.info")
    assert not (causeway.folder / "x.info").exists()
    assert "whole run" in causeway.refuses("coverage", runs[0], "--to", "1")
    (causeway.folder / "bad.json").write_text(document([entry(-1, 0, "f", 1, "m")]))
    assert "count is negative" in causeway.refuses("coverage", "bad.json")


SCRIPT = """
import math, causeway
from causeway.coverage import *

assert causeway.coverage.load is load
(_, a), (_, b) = load("a.json"), load("b.json.gz")
both = concat(a, b)
assert [(d.count, d.address) for d in both] == [(8, 0x100), (4, 0x200), (2, 0x110), (0, 0x300)]
assert a[1].count == 7 and (a[1] + b[0]).count == 8 and a[1].count == 7
assert a[1] == b[0] and b[0] < a[1] and not a[1] > b[0] and a[1] <= b[0] and a[1] >= b[0]
assert a[1] != a[0] and a[1] > a[0] and a[0] <= a[1] and not a[0] >= a[1]
assert [d.count for d in get_top(a, 2)] == [7, 2]
assert [d.function for d in get_bottom(a, n=2)] == ["far", "idle"]

total = get_summary(a + b)
assert (total.count, total.size, total.get_code_coverage()) == (3, 4, 0.75)
assert total.get_module_coverage() == 0.5 and total.get_function_coverage() == 2 / 3
assert total.get_uncovered_functions() == {"far"} and len(total.get_uncovered_modules()) == 1
assert isinstance(total.covered, summary.data) and total.covered.addresses == {0x100, 0x110, 0x200}
assert math.isnan(summary().get_code_coverage())

save(total, both, "saved")
again, entries = load("saved.json")
assert again == total and list(map(vars, entries)) == list(map(vars, both))

open("cut.json", "w").write(open("a.json").read()[:90])
open("odd.json", "w").write(open("a.json").read().replace('"line": 5', '"line": "5"'))
for action, kind, cause in [
    (lambda: load("absent.json"), FileNotFoundError, "absent.json"),
    (lambda: load("cut.json"), InputError, "line"),
    (lambda: load("odd.json"), InputError, 'entry 3 has no count "line"'),
    (lambda: save(total, both, "no/such/folder"), RuntimeError, "No such file"),
]:
    try:
        action()
        raise SystemExit(cause)
    except kind as error:
        assert cause in str(error), error
"""


def test_python_module(causeway, runs):
    environment = {"PYTHONPATH": str(BUILD / "python")}
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=causeway.folder, env=environment, check=True)
    saved, merged = (causeway("coverage", *inputs).stdout for inputs in (["saved.json"], runs))
    assert saved.splitlines()[:5] == merged.splitlines()[:5]

"""Usage: main_job.py REGIONS. Does a user's work with the Causeway that PATH and Python find.

REGIONS is regions.c, built. This runs inside bare roots, so it needs only the standard library.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = """
import causeway

def spin():
    return sum(range(200_000))

for _ in range(50):
    with causeway.region("step"):
        spin()
"""


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def report(name):
    found = json.loads(run("causeway", "report", name, "--json"))
    assert found["complete"], found["problems"]
    totals = {row["name"]: row["total"] for row in found["samples"]["functions"]}
    return {span["name"]: span["count"] for span in found["spans"]}, totals


def check_native(regions):
    run("causeway", "run", "-q", "-o", "a.cway", "--", regions, "flood", "5")
    assert report("a.cway")[0] == {"flood": 5}
    run("causeway", "export", "a.cway", "-o", "a.pftrace")
    assert Path("a.pftrace").stat().st_size
    run("causeway", "view", "a.cway", "-o", "a.html")
    assert "<script" in Path("a.html").read_text(encoding="utf-8")
    assert "42" in run("causeway", "query", "a.cway", "select 6 * 7")
    assert "1000 of 1000 regions" in run("causeway", "doctor", "--selftest")
    assert "--gui_trace" in run("rpt", "--help")


def check_python():
    Path("job.py").write_text(SCRIPT)
    run(sys.executable, "-m", "causeway", "-q", "-o", "b.cway", "job.py")
    counts, totals = report("b.cway")
    assert counts["step"] == counts["spin"] == 50 and totals["spin"] > 10
    run(sys.executable, "job.py")
    assert report("job.py.cway")[0] == {"step": 50}
    run(sys.executable, "-c", "import causeway; assert causeway.load('job.py.cway').spans")


def check_patching(regions):
    run("causeway", "run", "-q", "-o", "c.cway", "--functions=^main$", "--", regions, "flood", "5")
    assert report("c.cway")[0] == {"main": 1, "flood": 5}
    run(
        "causeway", "run", "-q", "-o", "d.cway", "--coverage", "blocks", "--", regions, "flood", "5"
    )
    functions = json.loads(run("causeway", "coverage", "d.cway", "--json"))["functions"]
    assert [row["count"] for row in functions if row["name"] == "main"] == [1]


def check_old_names(regions):
    Path("old.py").write_text("import rocprofsys\nwith rocprofsys.user.region('old'): pass\n")
    os.environ["PYTHON_EXECUTABLE"] = sys.executable
    run("omnitrace-run", "--", regions, "flood", "5")
    run("rocprof-sys-python", "--", "old.py")
    (native,) = Path().glob("omnitrace-*-output/*/*.cway")
    (script,) = Path().glob("rocprofsys-*-output/*/*.cway")
    assert report(native)[0]["flood"] == 5 and report(script)[0]["old"] == 1


check_native(sys.argv[1])
check_python()
check_patching(sys.argv[1])
check_old_names(sys.argv[1])

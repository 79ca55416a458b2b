"""Usage: main_job.py REGIONS. Does a user's work with the Causeway that PATH and Python find.

REGIONS is regions.c, built. This runs inside bare roots, so it needs only the standard library.
"""

import json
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


check_native(sys.argv[1])
check_python()

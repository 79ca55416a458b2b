"""The Fortran module, and Fortran's names."""

import subprocess

import pytest
from support import PROGRAMS, ROOT, need


@pytest.mark.parametrize("debug", [[], ["-g"]], ids=["symbols", "debug information"])
def test_regions_and_module_procedures(causeway, debug):
    need("gfortran")
    sources = [ROOT / "include" / "causeway" / "causeway.f90", PROGRAMS / "solver.f90"]
    flags = ["-O1", "-fno-inline", "-std=f2003", "-Wall", "-Werror", *debug]
    build = ["gfortran", *flags, *sources, "-o", "solver", "-ldl"]
    subprocess.run(build, cwd=causeway.folder, check=True)
    assert subprocess.check_output([causeway.folder / "solver"], text=True) == "F T\n"
    assert causeway.run("./solver").stdout == "T T\n"
    report = causeway.report()
    assert report.counts == {"solve": 1, "step": 4}
    assert report["points"][0]["progress"] == 5
    assert [row["last"] for row in report["counters"] if row["name"] == "residual"] == [5]
    assert report["samples"]["functions"][0]["name"] == "heat_solver::relax"

"""What the tests that run OpenCL programs share."""

import ctypes.util
from pathlib import Path

import pytest
from support import BUILD, ROOT

needed = pytest.mark.skipif(
    not (
        (BUILD / "lib" / "libcauseway-opencl.so").exists()
        and ctypes.util.find_library("OpenCL")
        and Path("/etc/OpenCL/vendors/pocl.icd").exists()
    ),
    reason="PoCL, the OpenCL loader or its headers are not installed",
)


@pytest.fixture(scope="module", autouse=True)
def pocl(workshop):
    """Only PoCL, whose features the tests know, and with a cache of their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCL_ICD_VENDORS", "pocl.icd")
        patch.setenv("POCL_CACHE_DIR", str(workshop / "pocl"))
        yield


@pytest.fixture
def launches(program):
    return program(ROOT / "bench" / "launches_opencl.c", "-lOpenCL")


@pytest.fixture
def cases(program):
    return program("opencl_cases.c", "-pthread", "-lOpenCL")

"""What every way of installing must give."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support import PROGRAMS, TIMEOUT_S, need

CONSUMER = """
cmake_minimum_required(VERSION 3.18)
project(consumer C)
find_package(causeway 0.1 REQUIRED)
add_executable(regions regions.c)
target_link_libraries(regions PRIVATE causeway::headers pthread)
add_custom_target(profile ALL causeway::causeway run -o out.cway $<TARGET_FILE:regions> flood 3)
add_dependencies(profile regions)

find_package(rocprofiler-systems REQUIRED)
find_package(omnitrace REQUIRED)
add_executable(newer user_api.c)
target_link_libraries(newer PRIVATE rocprofiler-systems::rocprofiler-systems-user-library pthread)
add_executable(older user_api.c)
target_compile_definitions(older PRIVATE OMNITRACE)
target_link_libraries(older PRIVATE omnitrace::omnitrace-user-library pthread)
"""


def output_of(*command, timeout=TIMEOUT_S, **options):
    words = [str(word) for word in command]
    result = subprocess.run(
        words, check=False, capture_output=True, text=True, timeout=timeout, **options
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


def with_sources(parent):
    folder = Path(tempfile.mkdtemp(dir=parent))
    for name in ("regions.c", "user_api.c", "common.h", "main_job.py"):
        shutil.copy(PROGRAMS / name, folder)
    return folder


def check_main_job(prefix, scratch, python=sys.executable, behind=(), flags=(), **variables):
    """Builds a program with what pkg-config says, and profiles it and a Python script."""
    need("pkg-config")
    folder = with_sources(scratch)
    found = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "share" / "pkgconfig")}
    ours = output_of("pkg-config", "--cflags", "--libs", "causeway", env=found).split()
    output_of("cc", *flags, "-O2", "-pthread", "regions.c", "-o", "regions", *ours, cwd=folder)
    variables["PATH"] = f"{prefix / 'bin'}:/usr/sbin:/usr/bin:/bin"
    output_of(*behind, python, "main_job.py", "./regions", cwd=folder, env=variables)


def check_cmake_package(prefix, scratch):
    folder = with_sources(scratch)
    (folder / "CMakeLists.txt").write_text(CONSUMER)
    output_of("cmake", "-S", folder, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", folder)
    assert "flood" in output_of(prefix / "bin" / "causeway", "report", folder / "out.cway")
    for name in ("newer", "older"):
        output_of(prefix / "bin" / "causeway", "run", "-o", f"{name}.cway", f"./{name}", cwd=folder)
        assert "inner" in output_of(prefix / "bin" / "causeway", "report", folder / f"{name}.cway")

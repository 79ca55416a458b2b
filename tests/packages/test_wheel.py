"""`make wheel` and `pip install`, each tried after its build tree is gone."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import test_programs
from installed import check_cmake_package, check_main_job, output_of
from roots import inside, needs_root, slowly
from support import Causeway

# One that `make wheel` has built already.
GIVEN = os.environ.get("CAUSEWAY_TEST_WHEEL")
# These use what glibc 2.28 lacks, or the system's Python.
NOT_FOR_OLD_GLIBC = {
    "bare_forks",
    "eintr_waits",
    "tiny_stacks",
    "worker_processes",
    "async_pipeline",
}


@pytest.fixture(scope="module")
def conda(workshop):
    """glibc 2.28, and programs that run on it."""
    command = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if not command:
        pytest.skip("micromamba is not installed")
    packages = ["sysroot_linux-64=2.28", "python=3.9", "bash", "coreutils", "gawk", "libstdcxx"]
    channel = ["--override-channels", "-c", "conda-forge"]
    slowly(command, "create", "-qy", "-p", workshop / "conda", *channel, *packages)
    return workshop / "conda"


@pytest.fixture(scope="module")
def sysroot(conda):
    return conda / "x86_64-conda-linux-gnu" / "sysroot"


@pytest.fixture(scope="module")
def wheel(workshop, repository, sysroot):
    if GIVEN:
        return Path(shutil.copy(GIVEN, workshop))
    checkout = workshop / "checkout"
    slowly("git", "clone", repository, checkout)
    slowly("make", "wheel", f"CAUSEWAY_SYSROOT={sysroot}", cwd=checkout)
    (built,) = checkout.glob("build/dist/*.whl")
    kept = built.rename(workshop / built.name)
    shutil.rmtree(checkout)
    return kept


def environment_with(requirement, folder, python=sys.executable):
    slowly(python, "-m", "venv", folder)
    slowly(folder / "bin" / "pip", "install", requirement)
    return folder


@pytest.fixture(scope="module")
def environment(wheel, workshop):
    return environment_with(wheel, workshop / "environment")


def test_the_wheel(wheel, environment, workshop):
    assert wheel.match("causeway_profiler-*-cp39-abi3-manylinux_2_28_x86_64.whl")
    assert any(name.endswith("/man1/causeway-run.1") for name in zipfile.ZipFile(wheel).namelist())
    check_main_job(environment, workshop, environment / "bin" / "python")
    check_cmake_package(environment, workshop)


def test_the_wheel_in_a_target_folder(wheel, environment, tmp_path):
    target = tmp_path / "target"
    slowly(environment / "bin" / "pip", "install", "--target", target, wheel)
    check_main_job(target, tmp_path, PYTHONPATH=str(target))


def test_uninstalling_leaves_no_file(wheel, tmp_path):
    folder = environment_with(wheel, tmp_path)
    slowly(folder / "bin" / "pip", "uninstall", "-y", "causeway-profiler")
    assert [path for path in folder.rglob("*causeway*") if path.is_file()] == []


def test_pip_builds_from_git(repository, tmp_path):
    folder = environment_with(f"git+file://{repository}", tmp_path / "environment")
    check_main_job(folder, tmp_path, folder / "bin" / "python")


@pytest.mark.parametrize("name", test_programs.CASES)
def test_hard_programs_on_this_glibc(environment, causeway, name):
    test_programs.check(Causeway(environment / "bin" / "causeway", causeway.folder), name)


@pytest.fixture(scope="module")
def old_system(tmp_path_factory, workshop, conda, sysroot, wheel):
    """The way into a root that has glibc 2.28 and no other, and the wheel in `conda`."""
    root = tmp_path_factory.mktemp("old")
    (root / "usr").mkdir()
    (root / "tmp").mkdir()
    (root / "lib64").symlink_to(sysroot / "lib64")
    (root / "usr" / "lib64").symlink_to(conda / "lib")
    (root / "usr" / "bin").symlink_to(conda / "bin")
    (root / "bin").symlink_to(conda / "bin")
    (conda / "bin" / "sh").symlink_to("bash")
    behind = inside(root, workshop)
    python = [*behind, conda / "bin" / "python"]
    asked = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert output_of(*python, "-c", asked, cwd=workshop) == "glibc 2.28\n"
    slowly(*python, "-m", "pip", "install", "--no-index", wheel, cwd=workshop)
    return behind


def flags_for(sysroot):
    return [f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64"]


@needs_root
def test_the_wheel_on_glibc_2_28(old_system, conda, sysroot, workshop):
    check_main_job(conda, workshop, conda / "bin" / "python", old_system, flags_for(sysroot))


@pytest.fixture
def on_old_system(old_system, conda, sysroot, causeway, monkeypatch):
    """The wheel's command inside the old root, with a `cc` that builds for it."""
    compiler = causeway.folder / "cc"
    flags = " ".join([*flags_for(sysroot), f"-L{conda}/lib"])
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("cc")} {flags} "$@" -lrt -ldl\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", f"{causeway.folder}:{os.environ['PATH']}")
    return Causeway(conda / "bin" / "causeway", causeway.folder, old_system)


@needs_root
@pytest.mark.parametrize("name", sorted(set(test_programs.CASES) - NOT_FOR_OLD_GLIBC))
def test_hard_programs_on_glibc_2_28(on_old_system, name):
    test_programs.check(on_old_system, name)


@needs_root
def test_no_trap_is_lost_on_glibc_2_28(on_old_system):
    test_programs.check_no_trap_is_lost(on_old_system)


@needs_root
def test_a_library_in_a_gap_on_glibc_2_28(on_old_system):
    test_programs.check_library_in_a_gap(on_old_system)

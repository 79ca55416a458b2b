"""A newcomer's minimal Debian: the README's commands, `make install`, and the .deb."""

import os
import platform
import re
import shutil
from pathlib import Path

import pytest
from installed import with_sources
from roots import inside, needs_root, slowly
from support import need

pytestmark = needs_root
INSTALL = "apt-get update -qq && apt-get install -y -qq --no-install-recommends"
MAIN_JOB = "python3 main_job.py ./regions"


class Debian:
    def __init__(self, root, shared):
        self.root, self.behind = root, inside(root, shared)

    def __call__(self, script, folder):
        variables = {name: os.environ[name] for name in os.environ if name.endswith("_proxy")}
        variables["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        variables["DEBIAN_FRONTEND"] = "noninteractive"
        return slowly(*self.behind, "sh", "-ec", script, cwd=folder, env=variables)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory, workshop):
    """Makes a new system at each call."""
    need("debootstrap")
    original = tmp_path_factory.mktemp("debian") / "root"
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    slowly("debootstrap", "--variant=minbase", release, original)
    shutil.copy(Path("/etc/hosts"), original / "etc")

    def copy():
        root = tmp_path_factory.mktemp("debian") / "root"
        slowly("cp", "-a", original, root)
        return Debian(root, workshop)

    yield copy
    shutil.rmtree(original)


@pytest.fixture(scope="module")
def builder(fresh, repository, workshop):
    """One that has built and installed everything, and then lost the checkout."""
    debian, checkout = fresh(), workshop / "newcomer"
    slowly("git", "clone", repository, checkout)
    debian(f"{INSTALL} make", checkout)
    debian.demo = debian("make demo 2>&1", checkout)
    debian("make install deb && cp build/dist/*.deb ..", checkout)
    shutil.rmtree(checkout)
    yield debian
    shutil.rmtree(debian.root)


def test_make_demo_installs_what_it_lacks_and_says_so(builder):
    assert "Installing with apt-get:" in builder.demo
    assert re.search(r"(?s)Self time.* hypot .* 600 [^\n]* add heat", builder.demo)


def test_the_packages_of_make_test_can_be_had(builder, repository):
    script = "echo 'APT::Get::Simulate true;' >/tmp/simulate; APT_CONFIG=/tmp/simulate"
    assert "Inst python3-pytest" in builder(f"{script} tools/install-deps test", repository)


def test_make_install(builder, workshop):
    builder(f"cc -O2 -pthread regions.c -o regions && {MAIN_JOB}", with_sources(workshop))


def test_the_deb(builder, fresh, workshop):
    debian, folder = fresh(), with_sources(workshop)
    builder("cc -O2 -pthread regions.c -o regions", folder)
    debian(f"{INSTALL} ../causeway_*.deb && causeway doctor --selftest", folder)
    debian(f"{INSTALL} python3 && {MAIN_JOB} && dpkg --verify causeway", folder)
    left = debian("apt-get purge -y -qq causeway >/dev/null; find /usr -name '*causeway*'", folder)
    assert left == ""
    shutil.rmtree(debian.root)

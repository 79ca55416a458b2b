import functools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "old_tools", "experiments")

from measurements import Measurements  # noqa: E402
from old_tools import USER_LIBRARY, Tools  # noqa: E402
from support import BUILD, NOBODY, ROOT, Causeway, compile_program  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--tries", type=int, default=3, help="how often a measurement may be taken")


def pytest_configure(config):
    config.pluginmanager.register(Measurements(max(config.getoption("tries"), 1)))
    # In the background these are ignored, which programs would inherit. A handler they do not.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(items):
    """By then the linters, which may run beside the tests, have ended."""
    items.sort(key=lambda item: bool(item.get_closest_marker("needs_idle_cores")))


@pytest.fixture(scope="session")
def workshop():
    """A folder that every user can reach, unlike pytest's own."""
    for name in [name for name in os.environ if name.startswith("CAUSEWAY_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="causeway-tests-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def executable(workshop):
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, workshop / part)
    return workshop / "bin" / "causeway"


@pytest.fixture(scope="session")
def program(workshop):
    """Builds a program once for each set of flags."""

    @functools.cache
    def build(source, *flags, compiler="cc"):
        folder = Path(tempfile.mkdtemp(dir=workshop))
        folder.chmod(0o755)
        return compile_program(source, folder / Path(source).stem, *flags, compiler=compiler)

    return build


@pytest.fixture
def regions(program):
    return program("regions.c", "-pthread")


@pytest.fixture
def split(program):
    return program(ROOT / "bench" / "split.c", "-pthread")


@pytest.fixture
def causeway(executable, workshop):
    with tempfile.TemporaryDirectory(dir=workshop) as folder:
        os.chmod(folder, 0o777)
        yield Causeway(executable, Path(folder))
    while Causeway.watchdogs:
        Causeway.watchdogs.pop().cancel()


@pytest.fixture
def unprivileged(causeway):
    return causeway.behind(*NOBODY) if os.getuid() == 0 else causeway


@pytest.fixture(scope="session")
def has_perf(executable):
    doctor = subprocess.run([executable, "doctor"], capture_output=True, text=True, check=True)
    return "ok      Perf events" in doctor.stdout


@pytest.fixture(params=["perf", "timer"])
def source(request, has_perf):
    if request.param == "perf" and not has_perf:
        pytest.skip("perf events are not allowed here")
    return request.param


@pytest.fixture
def tools(causeway):
    return Tools(causeway)


@pytest.fixture
def user_api(program):
    return program("user_api.c", *USER_LIBRARY)

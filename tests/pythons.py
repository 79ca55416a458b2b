"""The interpreters that the Python tests run on: the system's, and whatever pyenv has."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PYENV = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"


def from_pyenv(minor):
    found = sorted(PYENV.glob(f"3.{minor}.*/bin/python3"))
    absent = pytest.mark.skip(reason=f"pyenv has no Python 3.{minor}")
    return pytest.param(
        str(found[-1]) if found else "", id=f"3.{minor}", marks=() if found else absent
    )


SYSTEM = sys.executable
SUPPORTED = [pytest.param(SYSTEM, id="system"), *map(from_pyenv, range(9, 14))]
every_python = pytest.mark.parametrize("python", SUPPORTED)
# One for each hook that traces calls.
both_hooks = pytest.mark.parametrize("python", [SUPPORTED[0], from_pyenv(12)])


def ask(python, expression):
    command = [python, "-c", f"import sys, sysconfig; print({expression})"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def marked_lines(path):
    """The number of each line that ends in `# line: NAME`."""
    lines = enumerate(Path(path).read_text().splitlines(), start=1)
    return {
        found[1]: number for number, text in lines if (found := re.search(r"# line: (\w+)$", text))
    }

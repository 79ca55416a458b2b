"""The interpreters that the Python tests run on: the system's, and whatever pyenv has."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support import BUILD

PYENV = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"


def from_pyenv(minor):
    found = sorted(PYENV.glob(f"3.{minor}.*/bin/python3"))
    absent = pytest.mark.skip(reason=f"pyenv has no Python 3.{minor}")
    return pytest.param(
        str(found[-1]) if found else "", id=f"3.{minor}", marks=() if found else absent
    )


SYSTEM = sys.executable
EXTRA = os.environ.get("CAUSEWAY_TEST_PYTHON")
SUPPORTED = [pytest.param(SYSTEM, id="system"), *map(from_pyenv, range(9, 14))]
every_python = pytest.mark.parametrize("python", SUPPORTED)
# One for each hook that traces calls.
both_hooks = pytest.mark.parametrize("python", [SUPPORTED[0], from_pyenv(12)])


needs_tracer = pytest.mark.skipif(
    not (BUILD / "python").exists(), reason="the build found no Python headers"
)


def ask(python, expression):
    command = [python, "-c", f"import importlib.util, sys, sysconfig; print({expression})"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def python_with(module):
    """One that can import it: $CAUSEWAY_TEST_PYTHON, the system's, or the first on the path."""
    for python in filter(None, (EXTRA, SYSTEM, shutil.which("python3"))):
        if ask(python, f"bool(importlib.util.find_spec('{module}'))") == "True":
            return python
    pytest.skip(f"no Python here has {module}; CAUSEWAY_TEST_PYTHON may name one")


def write_script(causeway, text):
    path = causeway.folder / "script.py"
    path.write_text(textwrap.dedent(text))
    return path


def with_package(**variables):
    """An environment in which `causeway` can be imported."""
    path = {"PYTHONPATH": str(BUILD / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
    return {**os.environ, **path, **variables}


def evaluate(causeway, expression, path=None, keywords="", python=SYSTEM):
    """The expression's value, by way of JSON, where `trace` is what causeway.load() gives."""
    source = (
        f"import causeway, json, sys\ntrace = causeway.load(sys.argv[1], {keywords})\n"
        f"print(json.dumps({expression}, default=vars))"
    )
    command = [python, "-c", source, path or causeway.recording]
    return json.loads(subprocess.check_output(command, env=with_package()))


def slices(causeway):
    """The spans of the Chrome export, with their annotations."""
    events = json.loads(causeway.export("chrome").read_text())["traceEvents"]
    return [row for row in events if row["ph"] == "X"]


def marked_lines(path):
    """The number of each line that ends in `# line: NAME`, or C's comment to that effect."""
    lines = enumerate(Path(path).read_text().splitlines(), start=1)
    return {
        found[1]: number
        for number, text in lines
        if (found := re.search(r"[#*] line: (\w+)( \*/)?$", text))
    }

"""Usage: python -m causeway [OPTIONS] [--] (SCRIPT | -m MODULE | -c CODE) [ARGS]

Runs the script with every call traced. It takes the options of `causeway run`.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys

from . import _native
from ._paths import COMMAND

# Inside a recording, this has calls traced in that one. src/sources/python/api.h names it too.
CALLS_VARIABLE = "CAUSEWAY_RUN_CALLS"


def flags_with_values() -> set[str]:
    """The command's own help is the one list of them."""
    text = subprocess.run([COMMAND, "run", "--help"], capture_output=True, text=True, check=True)
    rows = re.findall(r"^ +(?:(-\w), )?(--[\w-]+) \S", text.stdout, re.MULTILINE)
    return {flag for row in rows for flag in row}


def split(words: list[str]) -> tuple[list[str], list[str]]:
    """Our options, and the interpreter's arguments."""
    count = 0
    with_values = flags_with_values() if words and words[0].startswith("-") else set()
    while count < len(words) and re.match(r"-[^mc]", words[count]):
        if words[count] == "--":
            return words[:count], words[count + 1 :]
        count += 2 if words[count] in with_values else 1
    return words[:count], words[count:]


def main() -> None:
    options, program = split(sys.argv[1:])
    if {"-h", "--help"} & set(options):
        print(__doc__, end="")
        return
    if not program:
        print(f"causeway: name a script. {__doc__.splitlines()[0]}", file=sys.stderr)
        sys.exit(2)
    # A new interpreter, so that nothing of ours is in the script's modules or tracebacks.
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    if getattr(sys.stdout, "write_through", False):
        flags.append("-u")
    command = [sys.executable, *flags, *program]
    if _native.attach() and not options:
        os.execve(sys.executable, command, {**os.environ, CALLS_VARIABLE: "1"})
    os.execv(COMMAND, [COMMAND, "run", "--python-calls", *options, "--", *command])


main()

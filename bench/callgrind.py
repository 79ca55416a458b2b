"""Exact counts from callgrind, to hold coverage against."""

import collections
import subprocess
from collections.abc import Sequence
from pathlib import Path


def executions(command: Sequence[str], folder: Path) -> dict[int, int]:
    """How often each instruction of the executable ran, by its address in the file."""
    output = folder / "callgrind.out"
    options = ["--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no"]
    tool = ["valgrind", "-q", "--tool=callgrind", "--skip-plt=no", *options]
    tool.append(f"--callgrind-out-file={output}")
    subprocess.run([*tool, *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    counts: dict[int, int] = collections.Counter()
    is_ours = is_call = False
    for line in output.read_text().splitlines():
        if line.startswith("ob="):
            is_ours = Path(line[3:]).name == Path(command[0]).name
        elif line.startswith("0x") and is_ours and not is_call:
            address, count = line.split()
            counts[int(address, 16)] += int(count)
        is_call = line.startswith("calls=")
    return counts

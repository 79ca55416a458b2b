"""Exact counts from callgrind, to hold coverage and traced calls against."""

import collections
import subprocess
from collections.abc import Sequence
from pathlib import Path


def _profile(command: Sequence[str], folder: Path) -> list[str]:
    output = folder / "callgrind.out"
    options = ["--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no"]
    tool = ["valgrind", "-q", "--tool=callgrind", "--skip-plt=no", *options]
    tool.append(f"--callgrind-out-file={output}")
    subprocess.run([*tool, *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return output.read_text().splitlines()


def executions(command: Sequence[str], folder: Path) -> dict[int, int]:
    """How often each instruction of the executable ran, by its address in the file."""
    counts: dict[int, int] = collections.Counter()
    is_ours = is_call = False
    for line in _profile(command, folder):
        if line.startswith("ob="):
            is_ours = Path(line[3:]).name == Path(command[0]).name
        elif line.startswith("0x") and is_ours and not is_call:
            address, count = line.split()
            counts[int(address, 16)] += int(count)
        is_call = line.startswith("calls=")
    return counts


def calls(command: Sequence[str], folder: Path) -> dict[int, dict[int, int]]:
    """The calls into the executable, by address and then by site. Other files' sites are -1."""
    arcs: dict[int, dict[int, int]] = collections.defaultdict(collections.Counter)
    lines = iter(_profile(command, folder))
    ours, caller, callee = Path(command[0]).name, "", ""
    for line in lines:
        if line.startswith("ob="):
            caller = Path(line[3:]).name
        elif line.startswith("cob="):
            callee = Path(line[4:]).name
        elif line.startswith("calls="):
            count, target = line[6:].split()
            site = int(next(lines).split()[0], 16) if caller == ours else -1
            if (callee or caller) == ours:
                arcs[int(target, 0)][site] += int(count)
            callee = ""
    return arcs

"""Building workloads, and measuring commands."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Union

ROOT = Path(__file__).resolve().parent.parent

Word = Union[str, int, float, Path]


@dataclass(frozen=True)
class Usage:
    """Of a command and all that it waited for."""

    wall_s: float
    cpu_s: float


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    peer: str
    target: str
    met: Optional[bool]


class Bench:
    def __init__(self, build: Path, folder: Path) -> None:
        self.build = build
        self.folder = folder
        self.causeway = build / "bin" / "causeway"
        self.recording = folder / "bench.cway"

    def output(self, *command: Word) -> str:
        words = [str(word) for word in command]
        result = subprocess.run(words, cwd=self.folder, capture_output=True, check=False)
        if result.returncode:
            raise RuntimeError(f"{' '.join(words)} failed: {result.stderr.decode().strip()}")
        return result.stdout.decode(errors="replace")

    def start(self, *command: Word) -> "subprocess.Popen[bytes]":
        quiet = subprocess.DEVNULL
        words = [str(word) for word in command]
        return subprocess.Popen(words, cwd=self.folder, stdout=quiet, stderr=quiet)

    def measure(self, *command: Word) -> Usage:
        start = time.perf_counter()
        process = self.start(*command)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise RuntimeError(f"{command[0]} failed")
        return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)

    def compile(self, source: str, *flags: Word) -> Path:
        program = self.folder / Path(source).stem
        self.output(
            "cc", "-O2", "-g", f"-I{ROOT}/include", ROOT / "bench" / source, "-o", program, *flags
        )
        return program

    def run(self, *command: Word, source: str = "auto") -> list[Word]:
        """The command line that records `command`."""
        options: list[Word] = ["-q", "--force", "--sample-source", source, "-o", self.recording]
        return [self.causeway, "run", *options, "--", *command]

    def report(self) -> Any:
        report = json.loads(self.output(self.causeway, "report", self.recording, "--json"))
        if not report["complete"]:
            raise RuntimeError(f"the recording is incomplete: {report['problems']}")
        return report


def size_of(path: Path) -> int:
    return (
        sum(file.stat().st_size for file in path.iterdir())
        if path.is_dir()
        else path.stat().st_size
    )

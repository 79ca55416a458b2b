"""Builds the fuzzer, and runs its targets: briefly and with a fixed seed, or for some seconds."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
# The recorder frees nothing, so a long run goes in rounds.
ROUND_S = 60
SANITIZER_OPTIONS = "detect_leaks=0:quarantine_size_mb=32:malloc_context_size=8"


@dataclass(frozen=True)
class Target:
    brief_runs: int
    max_bytes: int


TARGETS = {
    "recording": Target(300, 1 << 16),
    "import": Target(400, 1 << 14),
    "arena": Target(200, 1 << 11),
    "experiments": Target(100, 1 << 10),
    "binary": Target(50, 1 << 16),
    "unwind": Target(1500, 1 << 11),
    "python": Target(3000, 1 << 10),
    "settings": Target(500, 1 << 8),
    "text": Target(1500, 1 << 8),
}


def quietly(*command: object) -> None:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout.decode(errors='replace')}")


def build(folder: Path, compiler: str, flags: str) -> None:
    if not (folder / "Makefile").exists():
        options = {"CAUSEWAY_FUZZ": "ON", "CAUSEWAY_CUDA": "OFF", "CAUSEWAY_PYTHON": "OFF"}
        options |= {"CAUSEWAY_STATIC": "OFF", "CAUSEWAY_WERROR": "OFF", "CMAKE_BUILD_TYPE": "None"}
        options |= {"CMAKE_C_COMPILER": compiler, "CMAKE_C_FLAGS": flags}
        quietly("cmake", "-S", ROOT, "-B", folder, *(f"-D{k}={v}" for k, v in options.items()))
    quietly("make", "-C", folder, f"-j{len(os.sched_getaffinity(0))}", "fuzzer")


def make_code_seeds(folder: Path) -> None:
    """What a compiler makes is not kept in the tree."""
    for name in ("binary", "unwind"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for level in ("-O0", "-O2"):
        library = folder / "binary" / f"shapes{level}.so"
        flags = [level, "-g", "-shared", "-fPIC", "-Wl,--build-id,-z,noseparate-code,-z,norelro"]
        quietly("c++", *flags, HERE / "shapes.cpp", "-o", library)
        sections = ["-j", ".eh_frame_hdr", "-j", ".eh_frame"]
        quietly("objcopy", "-O", "binary", *sections, library, folder / "unwind" / level[1:])


def fuzz(folder: Path, name: str, seconds: float) -> bool:
    target = TARGETS[name]
    seeds = [path for path in (HERE / "seeds" / name, folder / "seeds" / name) if path.is_dir()]
    found = folder / "found"
    found.mkdir(exist_ok=True)
    flags = [f"-max_len={target.max_bytes}", f"-artifact_prefix={found}/{name}-", "-timeout=20"]
    flags += ["-malloc_limit_mb=512", "-close_fd_mask=3", "-print_funcs=0", "-len_control=0"]
    flags += [] if seconds else ["-seed=1"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("CAUSEWAY_")}
    environment |= {"FUZZ_TARGET": name, "ASAN_OPTIONS": SANITIZER_OPTIONS}
    environment.setdefault("UBSAN_OPTIONS", "halt_on_error=1:print_stacktrace=1")
    if symbolizer := shutil.which("llvm-symbolizer") or shutil.which("addr2line"):
        environment["ASAN_OPTIONS"] += f":allow_addr2line=1:external_symbolizer_path={symbolizer}"
    deadline = time.monotonic() + seconds
    while True:
        left_s = max(1, round(min(deadline - time.monotonic(), ROUND_S)))
        length = f"-max_total_time={left_s}" if seconds else f"-runs={target.brief_runs}"
        with tempfile.TemporaryDirectory(prefix="causeway-fuzz-") as scratch:
            corpus = (folder if seconds else Path(scratch)) / "corpus" / name
            corpus.mkdir(parents=True, exist_ok=True)
            done = subprocess.run(
                [folder / "bin" / "fuzzer", *flags, length, corpus, *seeds],
                cwd=scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
        log = done.stderr.decode(errors="replace").splitlines()
        counts = [line for line in log if "DONE" in line]
        if done.returncode:
            report = [line for line in log if not line.startswith(("#", "INFO"))]
            print(f"fuzz {name}: FAILED", *report[-150:], sep="\n", flush=True)
            return False
        print(f"fuzz {name}: {' '.join(counts[-1].split())}", flush=True)
        if time.monotonic() >= deadline - 1:
            return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seconds", type=float, default=0, help="for each target")
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(TARGETS)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    compiler = shutil.which("clang-19") or shutil.which("clang")
    if not compiler:
        print("Fuzzing is skipped, for lack of clang")
        return int(options.seconds > 0)

    # A brief run is over before optimising would pay.
    folder = options.build.resolve() / ("fuzz" if options.seconds else "fuzz-brief")
    build(folder, compiler, "-O1" if options.seconds else "-O0")
    make_code_seeds(folder / "seeds")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passes = pool.map(
            lambda name: fuzz(folder, name, options.seconds), options.names or TARGETS
        )
        return int(not all(list(passes)))


if __name__ == "__main__":
    sys.exit(main())

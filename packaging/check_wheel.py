"""Fails if anything in the wheel that is named needs more than glibc 2.28 and the wheel itself."""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

NEWEST_MINOR = 28
GLIBC = re.compile(r"(ld-linux-x86-64|libc|libm|libdl|librt|libpthread)\.so\.\d")


def faults_of(binary: Path, own_names: set[str]) -> Iterator[str]:
    text = subprocess.check_output(["readelf", "-dVW", binary], text=True, env={"LC_ALL": "C"})
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", text):
        if library not in own_names and not GLIBC.fullmatch(library):
            yield f"needs {library}"
    for version in re.findall(r"Name: GLIBC_(\S+)", text):
        if not version.startswith("2.") or int(version.split(".")[1]) > NEWEST_MINOR:
            yield f"needs GLIBC_{version}"
    for folders in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text):
        yield from (f"searches {x}" for x in folders.split(":") if not x.startswith("$ORIGIN"))


def main() -> None:
    with zipfile.ZipFile(sys.argv[1]) as wheel, tempfile.TemporaryDirectory() as folder:
        own_names = {Path(name).name for name in wheel.namelist()}
        faults = [
            f"{name} {fault}"
            for name in wheel.namelist()
            if wheel.read(name).startswith(b"\x7fELF")
            for fault in faults_of(Path(wheel.extract(name, folder)), own_names)
        ]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()

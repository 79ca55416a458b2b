"""Flags, variables, the config file, help, doctor and installing."""

import os
import subprocess

import pytest
from support import BUILD, ROOT, Causeway


def period_ms(causeway, *flags, **variables):
    report = causeway.profile("true", flags=flags, env={**os.environ, **variables})
    return report["sampling"]["period_ns"] / 1e6


def test_flags_beat_variables_which_beat_the_file(causeway):
    (causeway.folder / "conf").write_text("sample = 500\n")
    assert period_ms(causeway) == 1
    assert period_ms(causeway, CAUSEWAY_CONFIG="conf") == 2
    assert period_ms(causeway, "--config", "conf", CAUSEWAY_SAMPLE="250") == 4
    assert period_ms(causeway, "--config=conf", "--sample=200", CAUSEWAY_SAMPLE="250") == 5


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfsample = 500\r\ntop = 3\r\n",
        b"# a comment\r\rsample=500 # another",
        b'\n\n\tSample\t=\t"500"  \n',
        b"CAUSEWAY_SAMPLE=500\nsample_source = auto\n\x1a",
        "sample\u00a0= 0.5 kHz\n".encode(),
        "sample = 500\r\n".encode("utf-16"),
    ],
    ids=repr,
)
def test_config_files_as_people_save_them(causeway, content):
    (causeway.folder / "conf").write_bytes(content)
    assert period_ms(causeway, "--config", "conf") == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"wall = yes\nsampel = 5\n", 'conf:2: there is no setting "sampel"'),
        (b"\r\ndelay = 1,5\r\n", "conf:2: expected a time"),
        (b"sample 500", "conf:1: expected `key = value`"),
        (b'output = "a', "conf:1: the quotes"),
        (b"\0\1\2", "conf: this is not text"),
        (b"#" * (2**20 + 1), "at most 1 MiB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_config_files(causeway, content, message):
    (causeway.folder / "conf").write_bytes(content)
    assert message in causeway.refuses("run", "--config", "conf", "true")


@pytest.mark.parametrize(
    "arguments",
    [
        "frobnicate",
        "run",
        "run --bogus true",
        "run --sample",
        "run --sample fast true",
        "run --sample 0 true",
        "run --sample nan true",
        "run --delay -1 true",
        "run --duration 0 true",
        "run --max-size 10 true",
        "run --on-full maybe true",
        "run --capture step:5-2 true",
        "run --trace nothing true",
        "run --wall --sample off true",
        "report --by colour",
        "report --rank 3-1",
        "report a b",
        "export",
        "doctor extra",
    ],
)
def test_usage_errors_take_one_line(causeway, arguments):
    causeway.refuses(*arguments.split())
    assert not list(causeway.folder.iterdir())


def test_what_follows_the_program_is_the_programs(causeway):
    assert causeway("run", "-q", "echo", "--wall", "-q", "--").stdout == "--wall -q --\n"


@pytest.mark.parametrize("command", ["run", "report", "export", "doctor"])
def test_help(causeway, command):
    text = causeway(command, "--help").stdout
    assert text.startswith(f"Usage: causeway {command}") and "Examples:" in text
    assert max(map(len, text.splitlines())) <= 80
    assert f"  {command} " in causeway("--help").stdout


def test_the_options_page_is_current(causeway):
    assert causeway("help", "options").stdout == (ROOT / "docs" / "options.md").read_text()


def test_selftest(unprivileged):
    assert "1000 of 1000 regions" in unprivileged("doctor", "--selftest").stdout


def test_an_installed_tree_works(causeway, regions):
    prefix = causeway.folder / "prefix"
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True
    )
    installed = Causeway(prefix / "bin" / "causeway", causeway.folder)
    assert installed.profile(regions, "flood", 5).counts == {"flood": 5}
    assert (prefix / "include" / "causeway" / "causeway.h").exists()


def test_the_runtime_needs_libc_alone_and_exports_what_it_lists():
    runtime = BUILD / "lib" / "libcauseway-runtime.so"
    dynamic = subprocess.check_output(["readelf", "-dW", runtime], text=True)
    needed = {line.split("[")[1].split(".")[0] for line in dynamic.splitlines() if "NEEDED" in line}
    assert needed <= {"libc", "libdl", "libpthread", "librt", "ld-linux-x86-64"}
    # A sanitizer or the program may have its own of any of these.
    forbidden = ("malloc", "calloc", "free", "memcpy", "memmove", "memset", "strcmp", "strlen")
    imported = subprocess.check_output(["nm", "-Du", runtime], text=True)
    assert not any(f" {name}@" in imported for name in forbidden)
    exported = subprocess.check_output(["nm", "-Dj", "--defined-only", runtime], text=True).split()
    listed = (BUILD / "src/causeway-runtime.map").read_text().split("global:")[1].split("local:")[0]
    assert set(exported) == set(listed.replace(";", " ").split())

"""`causeway view` as a command: which file it writes, what is in it, and what it leaves alone."""

import os
import shutil
import time

import pytest
from browser import parts_of, write_page
from support import ROOT, compile_program
from traces import chrome, event, write

LAUNCHES = ROOT / "tests" / "recordings" / "gpu" / "h100-launches.cway"
SIGNATURE = "<!DOCTYPE html>"


@pytest.fixture
def trace(causeway):
    events = [event("user_annotation", f"part {i}", 1000 * i, 900) for i in range(10)]
    return write(causeway, "small.json", chrome(events))


def names_in(path):
    return sorted(parts_of(path)["spans"]["names"])


def test_the_page_is_named_after_its_input_and_replaces_only_a_page(causeway, trace):
    page = causeway.folder / "small.html"
    for _ in range(2):
        assert "wrote small.html" in causeway("view", trace, "--no-open").stderr
    assert page.read_text().startswith(SIGNATURE)
    page.write_text("my own")
    assert "no page of Causeway's" in causeway.refuses("view", trace)
    assert page.read_text() == "my own"

    shutil.copytree(LAUNCHES, causeway.folder / "run.1.cway")
    assert "wrote run.1.html" in causeway("view", "--no-open").stderr
    assert causeway("view", trace, "-o", "-").stdout.startswith(SIGNATURE)
    piped = causeway("view", "-", "--no-open", stdin_text=trace.read_text())
    assert "wrote causeway.html" in piped.stderr


def test_a_failure_destroys_nothing(causeway, trace):
    old = write(causeway, "old.html", "precious")
    recording = shutil.copytree(LAUNCHES, causeway.recording)
    assert "missing" in causeway.refuses("view", "missing", "-o", old)
    assert "too large" in causeway.behind("prlimit", "--fsize=9000").refuses("view", "-o", old)
    assert "no region" in causeway.refuses("view", "--region", "absent", "-o", old)
    assert "is the input" in causeway.refuses("view", trace, "-o", trace)
    assert "is the input" in causeway.refuses("diff", trace, trace, "--html", trace)
    assert "is a recording" in causeway.refuses("view", "-o", next(recording.iterdir()))
    assert "No space" in causeway.refuses("view", trace, "-o", "/dev/full")
    assert old.read_text() == "precious" and not list(causeway.folder.glob("*.part"))


@pytest.mark.parametrize(
    ("variables", "flags", "opens"),
    [
        ({"DISPLAY": ":77"}, [], True),
        ({"WAYLAND_DISPLAY": "none"}, [], True),
        ({}, [], False),
        ({"DISPLAY": ":77", "SSH_CONNECTION": "a 1 b 22"}, [], False),
        ({"DISPLAY": ":77"}, ["--no-open"], False),
        ({"DISPLAY": ":77"}, ["-o", "-"], False),
    ],
)
def test_a_browser_opens_only_on_a_desktop(causeway, trace, variables, flags, opens):
    opened = causeway.folder / "opened"
    script = f'#!/bin/sh\necho "$@" >>{opened}\n'
    write(causeway, "bin/xdg-open", script).chmod(0o755)
    environment = {"PATH": str(causeway.folder / "bin")}
    causeway("view", trace, *flags, env={**environment, **variables})
    # A second one that always opens tells when the first would have.
    causeway("view", trace, "-o", "last.html", env={**environment, "DISPLAY": ":77"})
    expected = {str(causeway.folder / name) for name in ["last.html"] + ["small.html"] * opens}
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        if opened.exists() and len(opened.read_text().split()) >= len(expected):
            break
        time.sleep(0.01)
    assert set(opened.read_text().split()) == expected


def test_a_part_of_the_run(causeway, trace):
    assert names_in(write_page(causeway, trace, "--from", "2us", "--to", "3500ns")) == [
        "part 2",
        "part 3",
    ]
    page = write_page(causeway, trace, "--region", "part 7")
    outline = parts_of(page)["outline"]
    assert names_in(page) == ["part 7"]
    assert (outline["from_ns"], outline["to_ns"]) == (7000, 7900)


def test_only_source_files_go_in_and_they_can_be_kept_out(causeway):
    source = causeway.folder / "split.c"
    shutil.copy(ROOT / "bench" / "split.c", source)
    causeway.run(compile_program(source, causeway.folder / "split", "-pthread"), 0.05, 1)

    def files(*flags):
        parts = parts_of(write_page(causeway, causeway.recording, *flags))
        return {file["path"]: file for file in parts.get("sources", [])}

    assert files()[str(source)] == {
        "path": str(source),
        "text": source.read_text(),
        "changed": False,
    }
    assert not files("--no-source")
    os.utime(source, (time.time() + 5,) * 2)
    assert files()[str(source)]["changed"]
    source.rename(causeway.folder / "notes.txt")
    source.symlink_to("notes.txt")
    assert str(source) not in files()


def test_spans_past_the_rows_of_a_track_are_counted(causeway):
    deep = [event("user_annotation", "level", i, 2 * (300 - i)) for i in range(300)]
    spans = parts_of(write_page(causeway, write(causeway, "deep.json", chrome(deep))))["spans"]
    assert (len(spans["rows"]), spans["left_out"]) == (200, 100)

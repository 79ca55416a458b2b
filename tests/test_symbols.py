"""Names and lines, from whatever a binary has."""

import shutil
import subprocess

import pytest
from support import PROGRAMS, compile_program, need

RELAX = "geometry::Grid<double>::relax(double)"
HELPER = "geometry::inlined_helper()"


def line_of(text):
    lines = (PROGRAMS / "names.cpp").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def assert_fully_named(causeway, *flags):
    report = causeway.report("--lines", *flags)
    for name in (RELAX, "holder", HELPER):
        assert report.total(name) == pytest.approx(150, rel=0.1)
    lines = {(row["name"], row["file"], row["line"]): row for row in report["samples"]["lines"]}
    source = str(PROGRAMS / "names.cpp")
    assert lines[HELPER, source, line_of("the helper's line")]["total"] > 130
    assert lines["holder", source, line_of("the holder's line")]["total"] > 130
    return report


@pytest.fixture
def names(causeway, program):
    """A copy to damage."""
    return shutil.copy(program("names.cpp", compiler="g++"), causeway.folder)


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", ["-gdwarf-4"]),
        ("g++", ["-gdwarf-5", "-no-pie", "-fno-pie"]),
        ("g++", ["-gz", "-flto"]),
        ("g++", ["-gsplit-dwarf"]),
        ("clang++", ["-gdwarf-4"]),
        ("clang++", ["-gdwarf-5", "-ffunction-sections"]),
    ],
    ids=str,
)
def test_inlined_frames_and_lines(causeway, program, compiler, flags):
    need(compiler)
    causeway.run(program("names.cpp", *flags, compiler=compiler))
    report = assert_fully_named(causeway)
    assert report.counts == {"scoped": 1, "annotated": 1}
    assert report.self_weight("holder") > 100 and report.self_weight(HELPER) == 0
    assert causeway.report("--inlined").self_weight("holder") <= 2


@pytest.mark.parametrize("place", ["beside", ".debug", "by build id"])
def test_separate_debug_files(causeway, names, place):
    notes = subprocess.check_output(["readelf", "-n", names], text=True)
    build_id = notes.split("Build ID: ")[1].split()[0]
    debug = causeway.folder / {
        "beside": "other.dbg",
        ".debug": ".debug/other.dbg",
        "by build id": f"store/.build-id/{build_id[:2]}/{build_id[2:]}.debug",
    }[place]  # fmt: skip
    debug.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["objcopy", "--only-keep-debug", names, debug], check=True)
    link = [] if place == "by build id" else [f"--add-gnu-debuglink={debug}"]
    subprocess.run(["objcopy", "--strip-all", *link, names], check=True)
    causeway.run(names, flags=["--debug-dir", "store"])
    assert_fully_named(causeway)


def test_a_stripped_binary_is_split_into_its_functions(causeway, names, program):
    symbols = subprocess.check_output(["nm", names], text=True).splitlines()
    start = next(int(line.split()[0], 16) for line in symbols if line.endswith(" holder"))
    subprocess.run(["strip", names], check=True)
    # Another build's debug file must be passed over.
    shutil.copy(program("names.cpp", "-O1", compiler="g++"), f"{names}.debug")
    report = causeway.profile(names)
    report.assert_whole()
    assert report.total(f"names+{start:#x}") == pytest.approx(150, rel=0.1)
    assert report["samples"]["truncated"] == 0
    assert report.mentions("no symbols for the samples in names")


@pytest.mark.parametrize("keep", [["--only-keep-debug"], []])
def test_symbols_are_found_later_by_build_id(causeway, names, program, keep):
    store = causeway.folder / "store" / "some" / "build"
    store.mkdir(parents=True)
    subprocess.run(["objcopy", *keep, names, store / "any name"], check=True)
    subprocess.run(["strip", names], check=True)
    shutil.copy(names, store.parent)
    shutil.copy(program("names.cpp", "-O1", compiler="g++"), store / "names.debug")
    assert causeway.profile(names).total("holder") == 0
    report = assert_fully_named(causeway, "--debug-dir", "store")
    assert not report.mentions("no symbols")
    assert RELAX in causeway.export("folded", "--debug-dir", "store").read_text()
    assert "cannot read nowhere" in causeway.refuses("report", "--debug-dir", "store:nowhere")


def test_a_recording_needs_no_binary(unprivileged, names):
    unprivileged.run("sh", "-c", f"{names} & sleep 0.1; rm -f {names}; wait")
    assert_fully_named(unprivileged)


def test_a_library_by_relative_path_is_found_after_chdir(unprivileged):
    flags = ["-shared", "-fPIC", "-DPLUGIN_BETA"]
    compile_program("plugin_reload.c", unprivileged.folder / "beta.so", *flags)
    script = "import ctypes, os; b = ctypes.CDLL('./beta.so'); os.chdir('/'); b.beta_plugin_work()"
    report = unprivileged.profile("/usr/bin/python3", "-c", script)
    assert report.total("beta_plugin_work") == pytest.approx(350, rel=0.05)


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust_names(causeway, flags):
    need("rustc")
    output = causeway.folder / "names"
    subprocess.run(["rustc", "-O", "-g", *flags, PROGRAMS / "names.rs", "-o", output], check=True)
    report = causeway.profile(output)
    assert report.total("names::physics::integrate") > 0.9 * report["samples"]["count"]
    assert report["samples"]["truncated"] == 0


def test_a_movable_program_that_does_not_start_at_zero(causeway, program):
    """Go's linker makes these. GNU's calls them fixed, so the type is put right here."""
    built = program("jit.c", "-pie", "-Wl,-Ttext-segment=0x400000")
    content = bytearray(built.read_bytes())
    content[16] = 3  # ET_DYN
    built.write_bytes(content)
    assert causeway.profile(built, "none").total("main") > 100

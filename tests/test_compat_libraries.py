"""The C user API and ROCTx, for old sources and old binaries."""

import subprocess

import pytest
from support import BUILD, ROOT, compile_program

RUN = "rocprof-sys-run"
LIBRARIES = {"LD_LIBRARY_PATH": str(BUILD / "lib")}


def test_codes_with_and_without_a_profiler(tools, user_api):
    alone = tools.bare(user_api, "codes", variables=LIBRARIES).stdout.splitlines()[1]
    assert alone == "1 1 0 4 1 1 1 3 80 No error"
    assert (
        tools(RUN, "--", user_api, "codes").stdout.splitlines()[1] == "0 0 0 4 0 1 1 3 80 No error"
    )


@pytest.mark.parametrize(
    "soname",
    ["librocprof-sys-user.so.0.1", "librocprof-sys-user.so.1", "libomnitrace-user.so.1.11"],
)
def test_each_soname_is_served(tools, program, soname):
    older = ["-DOMNITRACE"] if "omni" in soname else []
    app = program("user_api.c", *older, f"-L{BUILD / 'lib'}", f"-l:{soname}", "-pthread")
    assert soname.encode() in app.read_bytes()
    tools(RUN, "--", app)
    assert tools.totals()["inner"] == 3
    counts = tools.causeway.profile(app, env={**tools.environment({}), **LIBRARIES}).counts
    assert counts == {"outer": 1, "inner": 3, "last": 1, "worker": 1}


def test_a_binary_that_finds_the_real_library(tools):
    (tools.folder / "real.c").write_text("int rocprofsys_user_push_region(void) { return 1; }")
    (tools.folder / "old.c").write_text(
        "int rocprofsys_user_push_region(const char *);\n"
        'int main(void) { return rocprofsys_user_push_region("served"); }'
    )
    soname = "librocprof-sys-user.so.0.1"
    flags = ("-shared", "-fPIC", f"-Wl,-soname,{soname}")
    library = compile_program(tools.folder / "real.c", tools.folder / soname, *flags)
    rpath = f"-Wl,--disable-new-dtags,-rpath,{tools.folder}"
    tools(RUN, "--", compile_program(tools.folder / "old.c", tools.folder / "old", library, rpath))
    assert tools.totals()["served"] == 1


def test_annotations(tools, user_api):
    tools(RUN, "-T", "--", user_api, "annotate")
    found = tools.query("select key, display_value from args where key like 'debug.%'")
    values = {"small": "-3", "large": "4000000000", "real": "1.5", "text": "words", "size": "77"}
    assert {key[6:]: value for key, value in found} == values


def test_pops_out_of_order(tools, user_api):
    tools(RUN, "--", user_api, "cross")
    assert tools.rows()[1:] == [("|0>>> |_a", 1), ("|0>>>   |_b", 1), ("|0>>> |_c", 1)]
    tools.causeway.recording = tools.out / "user_api.cway"
    assert tools.causeway.report().mentions("both ended together")


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_headers_go_together(language):
    folders = ("omnitrace", "rocprofiler-systems", "roctracer", "rocprofiler-sdk-roctx")
    headers = [path for folder in folders for path in (ROOT / "include" / folder).iterdir()]
    text = "".join(f'#include "{path}"\n' for path in headers)
    text += "void f(void) { OMNITRACE_CAUSAL_PROGRESS ROCPROFSYS_CAUSAL_PROGRESS }\n"
    command = [
        "cc",
        "-x",
        language,
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Werror",
        "-fsyntax-only",
        "-",
    ]
    assert subprocess.run(command, input=text, text=True, check=False).returncode == 0


@pytest.mark.parametrize("flags", [("-lroctx64", "-DLEGACY"), ("-lrocprofiler-sdk-roctx",)])
def test_roctx(tools, program, flags):
    if not (BUILD / "lib" / "libroctx64.so").exists():
        pytest.skip("ROCm's own libraries are installed")
    app = program("roctx_ranges.c", f"-L{BUILD / 'lib'}", *flags)
    assert (b"ROCTX_4.1" in app.read_bytes()) == ("-DLEGACY" in flags)
    assert tools.bare(app, variables=LIBRARIES).stdout == "0 1 1 0 -1 "
    assert tools(RUN, "--", app).stdout == "0 1 1 0 -1 "
    assert tools.totals() == {"roctx_ranges": 1, "outer": 1, "inner": 1, "range": 1}

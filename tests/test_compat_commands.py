"""rocprof-sys-run, -sample and -avail: settings, paths and outputs."""

import csv
import hashlib
import json
import re

import pytest
from support import need

RUN = "rocprof-sys-run"
NESTED = [
    ("|0>>> user_api", 1),
    ("|0>>> |_outer", 1),
    ("|0>>>   |_inner", 3),
    ("|0>>>   |_last", 1),
    ("|1>>> worker", 1),
]


@pytest.mark.parametrize("tool, package", [("rocprof-sys", "rocprofsys"), ("omnitrace",) * 2])
def test_default_outputs(tools, user_api, tool, package):
    pid = tools.bare(f"{tool}-run", "--", user_api, "nest", 3, status=3).stdout.strip()
    (folder,) = (tools.folder / f"{package}-user_api-output").iterdir()
    assert re.fullmatch(r"\d{4}-\d\d-\d\d_\d\d\.\d\d", folder.name)
    names = {f"perfetto-trace-{pid}.proto", f"metadata-{pid}.json", f"user_api-{pid}.cway"}
    assert {path.name for path in folder.iterdir()} == names
    metadata = json.loads((folder / f"metadata-{pid}.json").read_text())[package]["metadata"]
    assert metadata["settings"][f"{package.upper()}_TRACE"]["value"] is True
    assert metadata["output"]["protobuf"][0]["value"][0].endswith(f"-{pid}.proto")
    tools.causeway.recording = folder / f"user_api-{pid}.cway"
    assert tools.causeway.report().counts["inner"] == 3


def test_call_tree_in_every_layout(tools, user_api):
    printed = tools(
        RUN, "-TP", "--profile-format", "text", "json", "console", "--", user_api
    ).stdout
    assert tools.rows() == NESTED
    outer, inner, last = (entry["stats"] for entry in tools.entries()[1:4])
    assert 0.002 <= inner["min"] <= inner["mean"] <= inner["max"] < inner["sum"] <= outer["sum"]

    text = (tools.out / "wall_clock.txt").read_text()
    assert printed.endswith(text)
    cells = next(line for line in text.splitlines() if "inner" in line).split(" | ")
    assert [cell.strip() for cell in cells[1:6]] == [
        "3",
        "2",
        "wall_clock",
        "sec",
        f"{inner['sum']:.6f}",
    ]

    ((root,),) = tools.profile()["graph"]
    program, worker = root["children"]
    assert (root["node"]["prefix"], worker["node"]["prefix"]) == ("unknown-hash=0", "worker")
    own = program["children"][0]["node"]["exclusive"]["stats"]["sum"]
    assert own == pytest.approx(outer["sum"] - inner["sum"] - last["sum"], abs=1e-8)

    slices = "select name, category, depth, count(*) from slice where dur > 0 group by 1 order by 1"
    assert tools.query(slices)[:2] == [("inner", "user", "2", "3"), ("last", "user", "2", "1")]


def test_hatchet_reads_the_tree(tools, user_api):
    hatchet = pytest.importorskip("hatchet")
    tools(RUN, "--", user_api)
    frame = hatchet.GraphFrame.from_timemory(str(tools.out / "wall_clock.json")).dataframe
    assert dict(zip(frame["name"], frame["count"]))["inner"] == 3


@pytest.mark.parametrize(
    "settings, rows",
    [
        (
            {"FLAT_PROFILE": "on", "COLLAPSE_THREADS": "on"},
            [">>> user_api", ">>> outer", ">>> inner", ">>> last", ">>> worker"],
        ),
        ({"MAX_DEPTH": 1}, ["|0>>> user_api", "|0>>> |_outer", "|1>>> worker"]),
        ({"TIMELINE_PROFILE": "on"}, [row for row, count in NESTED for _ in range(count)]),
        ({"DISABLE_CATEGORIES": "user"}, ["|0>>> user_api"]),
        ({"ENABLE_CATEGORIES": "user", "MAX_DEPTH": 0}, ["|0>>> outer", "|1>>> worker"]),
        ({"TRACE_PERIODS": "0:100"}, [row for row, _ in NESTED]),
    ],
)
def test_shapes_of_the_profile(tools, user_api, settings, rows):
    tools(RUN, "--", user_api, **settings)
    assert [row for row, _ in tools.rows()] == rows


def test_units_and_components(tools, user_api):
    tools(RUN, "--", user_api, TIMING_UNITS="msec", TIMEMORY_COMPONENTS="wall_clock trip_count")
    inner = tools.entries()[2]
    assert inner["stats"]["sum"] == pytest.approx(inner["entry"]["accum"] / 1e6)
    assert tools.totals("trip_count", "sum")["inner"] == 3


def test_a_window_that_never_opens(tools, user_api):
    result = tools(RUN, "--trace-periods", "100:1:3", "--", user_api)
    assert "there is no wall_clock" in result.stderr


def test_samples(tools, user_api):
    tools("rocprof-sys-sample", "-f", 1000, "--realtime", "--", user_api, "spin", PROFILE=None)
    cpu, wall = (tools.totals(f"sampling_{name}_clock", "sum") for name in ("cpu", "wall"))
    assert cpu["spin"] == pytest.approx(0.3, rel=0.25)
    assert "[blocked]" not in cpu and wall["[blocked]"] > 0.15
    assert 0 < tools.totals("sampling_percent", "sum")["main"] <= 100.001
    assert "perfetto-trace.proto" in tools.names()

    tools("rocprof-sys-sample", "-t", 1, "--", user_api, "spin")
    assert {row[:2] for row, _ in tools.rows("sampling_cpu_clock")} == {"|1"}


def test_outputs_survive_a_crash(tools, user_api):
    tools(RUN, "--", user_api, "crash", status=134)
    assert tools.rows() == NESTED


def test_each_process_has_its_profile(tools, user_api):
    tools(RUN, "--", user_api, "fork", USE_PID="on")
    profiles = [name[:-5] for name in tools.names() if re.fullmatch(r"wall_clock-\d+\.json", name)]
    assert sorted(len(tools.rows(name)) for name in profiles) == [1, len(NESTED)]
    tools(RUN, "--", user_api, "fork")
    assert ("|1|0>>>   |_inner", 3) in tools.rows()
    (idle,), (busy,) = tools.profile()["mpi"]
    laps = [
        [top["node"]["inclusive"]["entry"]["laps"] for top in root["children"]]
        for root in (idle, busy)
    ]
    assert laps == [[1, 0], [1, 1]]


@pytest.mark.parametrize("way", ["inside", "outside", "launcher"])
def test_ranks(tools, user_api, way):
    need("mpirun")
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2]
    command = {
        "inside": [*mpirun, RUN, "--", user_api],
        "outside": [RUN, "--", *mpirun, user_api],
        "launcher": [RUN, "-l", "user_api$", "-P", "--", *mpirun, user_api],
    }[way]
    result = tools(*command, USE_PID="on", TRACE="on", PERFETTO_COMBINE_TRACES=way == "launcher")
    assert "incomplete" not in result.stderr
    for rank in (0, 1):
        assert tools.rows(f"wall_clock-{rank}") == [(f"|{rank}{row}", n) for row, n in NESTED]
    traces = {name[14:-6] for name in tools.names() if name.endswith(".proto")}
    assert traces == ({""} if way == "launcher" else {"-0", "-1"})
    tools(*command)
    assert tools.totals()["inner"] == 6 and len(tools.profile()["mpi"]) == 2


def test_openmp_is_asked_for(tools, program):
    source = tools.folder / "team.c"
    source.write_text("int n;\nint main(void) {\n#pragma omp parallel\nn = 1;\n}")
    team = program(source, "-fopenmp")
    tools(RUN, "--", team)
    assert len(tools.rows()) == 1
    tools(RUN, "-I", "ompt", "--", team)
    assert any(name.startswith("ompt_parallel @ ") for name in tools.totals())


def test_path_keys(tools, user_api):
    path = "%env{HOME}%/%tag%.%arg1%.%arg9%%job%.%r.%size%.%cfg{MODE}%."
    path += "$env{PLACE}.%args_hash%.%pid%"
    result = tools(
        RUN, "-o", path, "%argt%-", "--", user_api, "nest", 0, variables={"PLACE": "/a/b"}
    )
    digest = hashlib.md5(b"nest_0").hexdigest()
    (folder,) = tools.folder.iterdir()
    assert folder.name == f"user_api.nest.0.0.1.trace.a_b.{digest}.{result.stdout.strip()}"
    assert (folder / "user_api_nest_0-wall_clock.txt").exists()
    assert (folder / "user_api_nest_0-user_api.cway").is_dir()


def values(tools, **settings):
    text = tools.bare("rocprof-sys-avail", "--advanced", "--csv", **settings).stdout
    return {row[0].removeprefix("ROCPROFSYS_"): row[1] for row in csv.reader(text.splitlines())}


def test_config_files_and_precedence(tools):
    (tools.folder / ".rocprof-sys.cfg").write_bytes(
        b"\xef\xbb\xbf# mine\r\n$rate = 50\r\n\r\n$env:PLACE = here\r\n"
        b"rocprofsys_sampling_freq = $RATE  # Hz\r\nROCPROFSYS_USE_PERFETTO = No\r\n"
        b'ROCPROFSYS_OUTPUT_PATH = "a #$env:PLACE"\r\nROCPROFSYS_VERBOSE = 1\r\n'
    )
    document = {"rocprof-sys": {"settings": {"ROCPROFSYS_VERBOSE": {"value": 2}}}}
    (tools.folder / ".rocprof-sys.json").write_text(json.dumps(document))
    found = values(tools)
    names = ("SAMPLING_FREQ", "TRACE", "PROFILE", "OUTPUT_PATH", "VERBOSE")
    assert [found[name] for name in names] == ["50", "false", "true", "a #here", "2"]
    assert values(tools, SAMPLING_FREQ=7)["SAMPLING_FREQ"] == "7"
    assert values(tools, SUPPRESS_CONFIG="on", PROFILE="on")["TRACE"] == "false"
    shown = tools("rocprof-sys-sample", "-f", 9, "--", "true", SAMPLING_FREQ=7).stderr
    assert "--sample=9 " in shown


@pytest.mark.parametrize("name", ["all.cfg", "all.json", "all.xml"])
def test_a_generated_config_reads_back(tools, name):
    tools.bare("rocprof-sys-avail", "-G", name, "--all", OUTPUT_PREFIX="<a&b> #", MAX_DEPTH=3)
    found = values(tools, CONFIG_FILE=name)
    assert found == {
        **values(tools),
        "OUTPUT_PREFIX": "<a&b> #",
        "MAX_DEPTH": "3",
        "CONFIG_FILE": name,
    }
    assert "counterpart" not in tools(RUN, "-c", name, "--", "true").stderr
    assert "--force" in tools.refuses("rocprof-sys-avail", "-G", name)


@pytest.mark.parametrize(
    "content, cause",
    [
        ("\nFOOBAR = ON", "bad.cfg:2: FOOBAR is no setting"),
        ("ROCPROFSYS_TRACE = maybe", "bad.cfg:1: ROCPROFSYS_TRACE: expected ON or OFF"),
        ("ROCPROFSYS_TRACE", "bad.cfg:1: expected `NAME = value`"),
        ("OMNITRACE_TRACE = on", "read by omnitrace only"),
        ("ROCPROFSYS_TMPDIR = $NOWHERE", "$NOWHERE is not defined"),
        ("$A = aa\n" + "$A = $A$A\n" * 40, "at most 64 KiB"),
        ('{"a": {"settings": {', "cut off"),
        ("#" * (2 << 20), "at most 1 MiB"),
    ],
    ids=range(8),
)
def test_bad_config_files(tools, content, cause):
    (tools.folder / "bad.cfg").write_text(content)
    assert cause in tools.refuses(RUN, "-c", "bad.cfg", "--", "true")
    assert not tools.out.exists()


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--nonsense -- true", "no option --nonsense"),
        ("-c missing.cfg -- true", "missing.cfg"),
        ("-f fast -- true", "expected a number"),
        ("-I nothing -- true", "no back end"),
        ("-t x -- true", "expected threads"),
        ("--periods 5 -- true", "DELAY:DURATION"),
        ("-T maybe -- true", '--trace does not take "maybe"'),
        ("-T", "needs a program"),
    ],
)
def test_bad_command_lines(tools, words, cause):
    assert cause in tools.refuses(RUN, *words.split())


def test_nothing_is_ignored_in_silence(tools):
    flags = "-C PAPI_TOT_CYC --profile-diff old x --trace-fill-policy discard -I rcclp"
    settings = {"USE_ROCPD": "on", "MISSPELT": 1, "TIMEMORY_COMPONENTS": "wall_clock,peak_rss"}
    other = {"OMNITRACE_USE_SAMPLING": "on"}
    text = tools(RUN, *flags.split(), "--", "true", variables=other, **settings).stderr
    named = "--cpu-events --profile-diff --trace-fill-policy rcclp USE_ROCPD MISSPELT peak_rss"
    for name in (*named.split(), *other):
        assert sum(name in line for line in text.splitlines()) == 1, name
    assert "causeway run --events" in text and "causeway diff" in text


def test_switched_off(tools):
    assert tools(RUN, "--", "echo", "alone", ENABLED="off").stdout == "alone\n"
    assert "cannot run" in tools(RUN, "--", "./missing", status=127).stderr
    assert not tools.out.exists()


def test_avail_filters(tools):
    text = tools.bare(
        "omnitrace-avail", "-r", "USE_", "~MPI", "-R", "backend", "-b", "--csv"
    ).stdout
    names = [line.rstrip(",") for line in text.splitlines()[1:]]
    assert "OMNITRACE_USE_OMPT" in names
    assert not {"OMNITRACE_USE_MPIP", "OMNITRACE_USE_PID", "OMNITRACE_TRACE"} & set(names)
    assert "| wall_clock " in tools.bare("omnitrace-avail", "-C", "-d").stdout
    keys = tools.bare("omnitrace-avail", "--list-keys", "--expand-keys", "-t", "app").stdout
    assert re.search(r"%tag% +\| app ", keys)

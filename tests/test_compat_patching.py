"""rocprof-sys-instrument and rocprof-sys-causal."""

import json
import shutil
import sys

import pytest
from support import BUILD

INSTRUMENT = "rocprof-sys-instrument"
CAUSAL = "rocprof-sys-causal"


def functions(tools):
    own = ("main", "branch", "leaf", "work")
    return {name: count for name, count in tools.totals().items() if name in own}


@pytest.mark.parametrize(
    "flags, counts",
    [
        ("", {}),
        ("-I ^leaf$", {"leaf": 2}),
        ("-R branch leaf -E leaf", {"branch": 1}),
        ("-I branch leaf -E leaf", {"branch": 1}),
        ("--caller-include ^leaf$", {"branch": 1}),
        ("--caller-include ^leaf$ -ME user_api\\.c", {}),
        ("-MR user_api\\.c -E .", {}),
        ("-i 1 -E ^main$", {"work": 1, "branch": 1, "leaf": 2}),
        ("-MR user_api\\.c -E ^main$", {"work": 1, "branch": 1, "leaf": 2}),
        ("-i 1 -ME user_api\\.c", {}),
    ],
)
def test_choosing_functions(tools, user_api, flags, counts):
    tools(INSTRUMENT, *flags.split(), "--", user_api)
    assert functions(tools) == counts
    assert tools.totals()["inner"] == 3


def test_labels(tools, program):
    source = tools.folder / "app.cpp"
    source.write_text("namespace n { int f(int x) { return x; } }\nint main() { return n::f(0); }")
    app = program(source, "-O0", compiler="c++")
    tools(INSTRUMENT, "-R", "::f", "--", app)
    assert tools.totals() == {"app": 1, "n::f": 1}
    assert "--label" in tools(INSTRUMENT, "-R", "::f", "--label", "args", "line", "--", app).stderr
    assert tools.totals() == {"app": 1, "n::f(int)": 1}


@pytest.mark.parametrize(
    "flags", ["-I pick -E ^n::", "-I pick -E n::pick$", "-MI cpp -E ^n:: ^main"]
)
def test_an_exclusion_wins_in_every_form_of_a_name(tools, program, flags):
    source = tools.folder / "app.cpp"
    source.write_text(
        "int pick(int x) { return x; }\nnamespace n { int pick(int x) { return x; } }\n"
        "int main() { return n::pick(pick(0)); }"
    )
    tools(INSTRUMENT, *flags.split(), "--", program(source, "-O0", compiler="c++"))
    assert tools.totals() == {"app": 1, "pick": 1}


@pytest.mark.parametrize(
    "flags, note",
    [("-I ^leaf$ -ME user_api\\.c", "leaf is traced"), ("-M sampling -R leaf", "none is patched")],
)
def test_a_choice_that_has_no_effect_is_noted(tools, user_api, flags, note):
    assert note in tools(INSTRUMENT, *flags.split(), "--", user_api).stderr


def test_switches_gate_calls_but_not_regions(tools, user_api):
    tools("omnitrace", "-R", "^branch$", "--", user_api, "switch")
    assert tools.totals() == {"user_api": 1, "branch": 2, "worker": 2}


def test_a_script_stands_in_for_a_rewritten_binary(tools, user_api):
    flags = ("-l", "-R", "leaf|'", "--env", "ROCPROFSYS_OUTPUT_PREFIX=own-")
    said = tools(INSTRUMENT, "-o", "app.inst", *flags, "--", user_api).stderr
    assert "binary rewriting" in said and "--instrument-loops" in said
    said = tools("rocprof-sys-run", "-F", "--", "./app.inst", "nest", 3, status=3).stderr
    assert "counterpart" not in said
    assert {("|0>>> app.inst", 1), ("|1>>> leaf", 2)} <= set(tools.rows("own-wall_clock"))
    assert "would be lost" in tools.refuses(INSTRUMENT, "-o", user_api, "--", user_api)
    library = BUILD / "lib" / "libomnitrace-user.so"
    assert "at launch" in tools.refuses(INSTRUMENT, "-o", "x.so", "--", library)
    assert "causeway ctl" in tools.refuses(INSTRUMENT, "-p", 1)


def test_a_stand_in_has_its_config_baked_in(tools, user_api):
    baked = tools.folder / "baked.cfg"
    baked.write_text("ROCPROFSYS_OUTPUT_PREFIX = %env{PLACE}%-\n$env:PLACE = there")
    tools(INSTRUMENT, "-o", "-C", baked.name, "-R", "leaf", "--", user_api, OUTPUT_PREFIX="x")
    baked.unlink()
    (tools.folder / "late.cfg").write_text("ROCPROFSYS_TIMEMORY_COMPONENTS = trip_count")
    tools("rocprof-sys-run", "-c", "late.cfg", "--", "./user_api.inst")
    assert tools.totals("there-trip_count")["leaf"] == 2


def test_a_stand_in_in_other_places(tools, user_api):
    app = shutil.copy(user_api, tools.folder / "app")
    tools.bare(INSTRUMENT, "-o", "-R", "leaf", "--", app, TIME_OUTPUT="off")
    lists = tools.folder / "rocprofsys-app.inst-output" / "instrumentation"
    assert "leaf" in (lists / "instrumented.txt").read_text()
    assert "env is taken for its launcher" in tools("rocprof-sys-run", "env", "./app.inst").stderr
    tools(CAUSAL, "-F", "spin", "--", "./app.inst", "progress")
    assert experiments(tools)
    (tools.folder / "app.inst").rename(app)
    assert "original to stay" in tools.refuses("rocprof-sys-run", "--", app)


def test_a_library_is_only_listed(tools):
    library = BUILD / "lib" / "libomnitrace-user.so"
    printed = tools(INSTRUMENT, "--print-available", "functions", "--", library).stdout
    assert "omnitrace_user_push_region" in printed and tools.names() == {"instrumentation"}


def test_simulating(tools, user_api):
    flags = ("--simulate", "-R", "^leaf$", "--print-instrumented", "pair")
    printed = tools(INSTRUMENT, *flags, "--", user_api).stdout
    assert printed == "[instrumented]\n    [user_api] --> [leaf]\n"
    assert tools.names() == {"instrumentation"}
    excluded = json.loads((tools.out / "instrumentation" / "excluded.json").read_text())
    assert "branch" in {row["function"] for row in excluded["rocprofsys"]["module_functions"]}


@pytest.mark.parametrize("kind", ["function", "basic_block"])
def test_coverage(tools, user_api, kind):
    flags = ("-M", "coverage", "--coverage", kind, "-R", "^(main|leaf|branch|never_called)$")
    said = tools(INSTRUMENT, *flags, "--", user_api).stderr
    assert "[0] function coverage ::  66.67%" in said
    files = {"coverage.txt", "coverage.json", "metadata.json", "user_api.cway", "instrumentation"}
    assert tools.names() == files
    assert "never_called" in (tools.out / "instrumentation" / "coverage.txt").read_text()
    count, _, source = (tools.out / "coverage.txt").read_text().split(maxsplit=2)
    assert count == ("2" if kind == "function" else "200") and "leaf" in source
    if not (BUILD / "python").exists():
        return
    script = """if True:
        from omnitrace import coverage, libpyomnitrace
        summary, details = coverage.load("out/coverage.json")
        assert isinstance(summary, libpyomnitrace.summary)
        assert summary.get_uncovered_functions() == {"never_called"}
        assert summary == coverage.get_summary(details)
        coverage.save(summary, coverage.concat(details, details), "new/twice")
        assert coverage.load("missing.json") == (None, None)
        """
    tools(sys.executable, "-c", script)
    twice = json.loads((tools.folder / "new/twice.json").read_text())["omnitrace"]["coverage"]
    assert (twice["details"][0]["count"], twice["details"][0]["module"]) == (
        2 * int(count),
        "user_api.c",
    )


def records(tools):
    text = (tools.out / "causal" / "experiments.json").read_text()
    return json.loads(text)["rocprofsys"]["causal"]["records"]


def experiments(tools):
    return [experiment for record in records(tools) for experiment in record["experiments"]]


def test_causal_runs_accumulate(tools, user_api):
    command = (CAUSAL, "-F", "spin", "-s", "0,50", "--", user_api, "progress")
    tools(*command)
    tools(*command)
    assert len(records(tools)) == 2
    found = experiments(tools)
    assert {each["virtual_speedup"] for each in found} == {0, 50}
    assert {each["selection"]["info"]["dfunc"] for each in found} == {"spin"}
    assert all(each["duration"] == each["experiment_time"] - each["total_delay"] for each in found)
    points = {(p["name"], p["delta"] > 0) for each in found for p in each["progress_points"]}
    assert points == {("done", True), ("request", False)}

    def effect(name):
        text = tools.causeway("report", tools.out / "causal" / name, "--json").stdout
        curve = next(each for each in json.loads(text)["causal"] if each["progress"] == "done")
        return curve["points"][-1]["effect"]

    assert effect("experiments.json") == pytest.approx(effect("experiments.coz"), abs=0.1)
    tools(CAUSAL, "-r", "--", user_api)
    assert len(records(tools)) == 1


def test_causal_makes_as_many_runs(tools, user_api):
    (tools.out / "causal").mkdir(parents=True)
    (tools.out / "causal" / "experiments.json").write_text("theirs")
    flags = ("-e", "-n", 1, "-s", 0, "10-20:10", "-m", "line", "-S", "user_api.c", "other.c")
    assert len(tools(CAUSAL, *flags, "-g", "cfg", "--", user_api).stdout.split()) == 6
    assert len(records(tools)) == 6
    assert (tools.out / "causal" / "experiments.json.earlier").read_text() == "theirs"
    assert "SOURCE_SCOPE = other.c" in (tools.folder / "cfg" / "causal-1.cfg").read_text()

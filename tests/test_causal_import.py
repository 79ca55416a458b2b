"""Other tools' causal profiles, and the statistics on inputs whose answers are exact."""

import collections
import gzip
import json
import random

import pytest
from experiments import effects
from traces import SHARED, needs_shared, write


def report(causeway, path):
    return json.loads(causeway("report", path, "--json").stdout)


def as_text(records):
    def line(kind, fields):
        return "\t".join([kind, *(f"{key}={value}" for key, value in fields.items())])

    return "".join(line(*record) + "\n" for record in records)


def as_json_lines(records):
    return "".join(
        json.dumps({"type": kind, **{key.replace("-", "_"): v for key, v in fields.items()}}) + "\n"
        for kind, fields in records
    )


def trial(name, speedup, duration, visits):
    fields = {"selected": name, "speedup": speedup, "duration": duration, "selected-samples": 9}
    return [("experiment", fields), ("throughput-point", {"name": "a=b, c", "delta": visits})]


RECORDS = [
    ("startup", {"time": 2**60 + 1}),
    *trial("f(int, long)", 0, 1000, 10),
    ("latency-point", {"name": "wait", "arrivals": 10, "departures": 10, "difference": 4}),
    *trial("f(int, long)", 0.25, 900, 10),
    ("latency-point", {"name": "wait", "arrivals": 10, "departures": 10, "difference": 2}),
    *trial("f(int, long)", 0.25, 1500, 20),
    *trial("x.c:7", 0.5, 1000, 10),
    ("runtime", {"time": 5000}),
    ("samples", {"location": "f(int, long)", "count": 1}),
    ("runtime", {"time": 6000}),
    ("samples", {"location": "f(int, long)", "count": 30}),
    ("samples", {"location": "x.c:7", "count": 10}),
]


@pytest.mark.parametrize("spell", [as_text, as_json_lines])
@pytest.mark.parametrize("ending", ["\n", "\r\n\r\n"])
def test_both_formats_of_coz(causeway, spell, ending):
    result = report(causeway, write(causeway, "p", "\ufeff" + spell(RECORDS).replace("\n", ending)))
    assert result["complete"] and result["experiments"] == 4 and result["wall_ns"] == 6000
    assert effects(result, 25) == {"f(int, long)": 20}
    assert effects(result, 25, "latency") == {"f(int, long)": 55}
    assert [curve["progress"] for curve in result["causal"]] == ["a=b, c", "wait"]
    assert result["causal"][0]["cpu_percent"] == 75
    assert result["problems"] == [
        "1 candidate has no curve, which takes progress both at 0% and with a speed-up"
    ]


def test_a_bad_record_is_named_and_the_rest_is_kept(causeway):
    text = as_text(RECORDS).replace("duration=1500", "duration=soon")
    result = report(causeway, write(causeway, "p", text))
    assert not result["complete"] and 'p:8: the record is left out: its duration is "soon"' in str(
        result["problems"][0]
    )
    assert effects(result, 25) == {"f(int, long)": 10}


def test_an_unknown_kind_of_record_is_named(causeway):
    text = as_text([*RECORDS, ("Experiment", {"selected": "f"}), ("shutdown", {"time": 9})])
    problems = report(causeway, write(causeway, "p", text))["problems"]
    assert [line for line in problems if "unknown" in line] == [
        'records of the unknown type "Experiment" are left out'
    ]


def test_the_json_of_rocprof_sys(causeway):
    def run(speedup, duration, symbol):
        info = {"func": "_Z1fv", "dfunc": "f()", "file": "x.c", "line": 7}
        experiment = {
            "virtual_speedup": speedup,
            "duration": duration,
            "total_delay": 50,
            "selection": {"symbol_address": symbol, "info": info},
            "progress_points": [{"hash": 2**64 - 1, "name": "p", "delta": 1}],
        }
        return {"experiments": [experiment], "runtime": 2000}

    runs = [run(0, 1000, 1), run(30, 880, 1), run(0, 1000, 0), run(30, 950, 0)]
    text = json.dumps({"rocprofsys": {"causal": {"records": runs}}})
    assert effects(report(causeway, write(causeway, "e", text)), 30) == {"f()": 12, "x.c:7": 5}


def test_intervals_hold_the_truth_and_verdicts_follow_it(causeway):
    draw = random.Random(7)
    kinds = {"up": 0.6, "flat": 0, "down": -0.4}
    slopes = {f"{kind}{n}": s for kind, s in kinds.items() for n in range(40)}
    records = [("startup", {"time": 1})]
    for name, slope in slopes.items():
        for speedup in 8 * [0, 0.2, 0.5]:
            duration = 1e9 * (1 - slope * speedup) * draw.gauss(1, 0.03)
            records += trial(name, speedup, int(duration), 100)
    records += trial("rare", 0, 10**9, 100) + trial("rare", 0.05, 10**9, 100)
    path = write(causeway, "p", as_text(records))
    curves = report(causeway, path)["causal"]
    points = [(slopes.get(c["name"], 0), p) for c in curves for p in c["points"][1:]]
    held = sum(p["low"] <= slope * p["speedup"] <= p["high"] for slope, p in points)
    assert held >= 0.93 * len(points)
    assert max(p["high"] - p["low"] for _, p in points if p["experiments"] == 8) < 12
    verdicts = {curve["name"]: curve["verdict"] for curve in curves}
    assert all(curve["name"].startswith("up") for curve in curves[:40])
    assert {verdicts[f"down{n}"] for n in range(40)} == {"contention"}
    assert sum(verdicts[f"flat{n}"] == "flat" for n in range(40)) >= 36
    assert verdicts["rare"] == "unsure"
    text = causeway("report", path, "--top", 0).stdout
    assert text.count("falls: contention") >= 40 and "rare  too little data" in text


def test_what_has_no_experiments_is_not_exported(causeway):
    causeway.run("true")
    assert "causeway causal" in causeway.refuses("export", causeway.recording, "-o", "x.coz")
    assert not (causeway.folder / "x.coz").exists()


def effects_by_coz(text):
    sums = collections.defaultdict(lambda: [0, 0])
    for kind, *fields in (line.split("\t") for line in text.splitlines()):
        values = dict(field.split("=", 1) for field in fields)
        if kind == "experiment":
            key = values["selected"], round(100 * float(values["speedup"]))
            duration = int(values["duration"])
        elif kind.endswith("-point") and 0 < duration < 2**63:
            sums[key][0] += duration
            sums[key][1] += int(values["delta"])
    periods = {key: time / visits for key, (time, visits) in sums.items() if visits}
    return {
        (name, speedup): 100 * (1 - period / periods[name, 0])
        for (name, speedup), period in periods.items()
        if speedup and (name, 0) in periods
    }


@needs_shared
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("coz/dedup.coz.gz", 1717),
        ("coz/ferret.coz", 335),
        ("coz/memcached.coz.gz", 1109),
        ("coz/producer_consumer.coz", 5),
        ("omnitrace-causal/experiments.coz", 48),
    ],
)
def test_real_profiles_give_the_figures_of_coz(causeway, name, count):
    data = (SHARED / name).read_bytes()
    expected = effects_by_coz((gzip.decompress(data) if name.endswith("gz") else data).decode())
    causeway("export", SHARED / name, "-o", "again.coz")
    for path in (SHARED / name, "again.coz"):
        result = report(causeway, path)
        found = {
            (curve["name"], point["speedup"]): point["effect"]
            for curve in result["causal"]
            for point in curve["points"][1:]
        }
        assert result["complete"] and result["experiments"] == count
        assert found == pytest.approx(expected, abs=0.002)


@needs_shared
def test_real_json_finds_the_slow_line(causeway):
    slow = report(causeway, SHARED / "omnitrace-causal" / "experiments1.json")
    fast = report(causeway, SHARED / "omnitrace-causal" / "experiments3.json")
    assert list(effects(slow, 10).values()) == [pytest.approx(10, abs=3)]
    assert list(effects(fast, 10).values()) == [pytest.approx(0, abs=3)]
    assert (slow["causal"][0]["verdict"], fast["causal"][0]["verdict"]) == ("rises", "flat")

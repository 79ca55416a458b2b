"""Predictions, against a simulation in which the change is really made."""

import json
import random

import pytest
from simulated_gpu import Machine, all_reduce
from support import ROOT

US = 1000


def gpu_bound(machine):
    for _ in range(1500):
        machine.launch("heavy", 60)
        machine.launch("light", 20)
    machine.synchronise()


def launch_bound(machine):
    for _ in range(50):
        machine.compute("prepare", 40)
        for _ in range(3):
            machine.launch("tiny", 2)
    machine.synchronise()


def two_streams(machine):
    for _ in range(20):
        machine.launch("large", 600, stream=2)
        for _ in range(4):
            machine.launch("chain", 200)
        machine.wait(1, 2)
        machine.launch("join", 30)
        machine.synchronise(1)


def copy_overlap(machine):
    for _ in range(40):
        machine.copy(300, stream=2)
        machine.wait(1, 2)
        machine.launch("process", 400)
    machine.synchronise()


def backward(machine):
    for _ in range(10):
        machine.compute("forward", 100)
        with machine.region("backward"):
            machine.now += 10
            machine.thread = 2
            for _ in range(8):
                with machine.region("autograd::engine::evaluate_function", "cpu_op"):
                    machine.compute("gradient", 30)
                    machine.launch("tiny", 2)
            machine.thread = 1
            machine.now += 10
        machine.synchronise()


def simulate(program, **options):
    machine = Machine(**options)
    program(machine)
    return machine


def whatif(causeway, path, *flags):
    return json.loads(causeway("whatif", path, "--json", *flags).stdout)


def predict(causeway, program, faster, **options):
    path = simulate(program, **options).save(causeway.folder / "trace.json")
    return whatif(causeway, path, *(f"--speedup=^{name}$={by}" for name, by in faster.items()))


@pytest.mark.parametrize(
    ("program", "faster"),
    [
        (gpu_bound, {"heavy": 50}),
        (gpu_bound, {"heavy": 100, "light": 90}),
        (launch_bound, {"prepare": 50}),
        (launch_bound, {"tiny": 50}),
        (launch_bound, {"cudaLaunchKernel": 40}),
        (two_streams, {"large": 50}),
        (two_streams, {"chain": 10}),
        (two_streams, {"chain": 60}),
        (copy_overlap, {"process": 50}),
        (copy_overlap, {"Memcpy HtoD": 50}),
        (backward, {"gradient": 50}),
        (backward, {"forward": 50}),
    ],
)
def test_predictions_come_true(causeway, program, faster):
    result = predict(causeway, program, faster)
    assert result["measured_ns"] == result["replayed_ns"] == simulate(program).now * US
    truth = simulate(program, faster=faster).now * US
    assert result["predicted_ns"] == pytest.approx(truth, rel=0.005)
    assert result["notes"] == []
    for key, whole in (("critical_path", "replayed_ns"), ("predicted_path", "predicted_ns")):
        assert sum(row["total_ns"] for row in result[key]) == result[whole]


@pytest.mark.parametrize("seed", range(12))
def test_random_programs(causeway, seed):
    def program(machine):
        draw = random.Random(seed)
        for stream in (1, 2, 3):
            machine.launch("a", 50, stream)
        for _ in range(300):
            action, (stream, other) = draw.random(), draw.sample((1, 2, 3), 2)
            if action < 0.6:
                machine.launch(draw.choice("abc"), draw.randint(2, 300), stream)
            elif action < 0.75:
                machine.compute("host", draw.randint(5, 200))
            elif action < 0.93:
                machine.wait(stream, other)
                machine.launch("c", 10, stream)
            else:
                machine.synchronise(stream)
        machine.synchronise()

    faster = {"a": 70, "host": 40}
    truth = simulate(program, faster=faster).now * US
    assert predict(causeway, program, faster)["predicted_ns"] == pytest.approx(truth, rel=0.005)


def test_the_largest_kernel_is_off_the_path_and_candidates_are_ranked(causeway):
    result = predict(causeway, two_streams, {})
    path = {row["name"]: (row["category"], row["total_ns"]) for row in result["critical_path"]}
    assert path["chain"] == ("kernel", 20 * 800 * US) and "large" not in path
    halved = simulate(two_streams).now - simulate(two_streams, faster={"chain": 50}).now
    first, second = result["candidates"][:2]
    assert (first["name"], first["saves_ns"]) == ("chain", pytest.approx(halved * US, rel=0.01))
    assert (second["name"], second["saves_ns"]) == ("join", 20 * 15 * US)
    text = causeway("whatif", "trace.json").stdout
    assert "On the critical path" in text and "If this took half as long" in text


def test_a_region_takes_its_work_with_it(causeway):
    def program(machine):
        with machine.region("step"):
            two_streams(machine)

    result = predict(causeway, program, {"step": 25})
    assert result["predicted_ns"] == pytest.approx(0.75 * result["measured_ns"], rel=0.001)


def test_waits_that_the_input_leaves_out_are_mentioned(causeway):
    result = predict(causeway, copy_overlap, {"process": 10}, states_waits=False)
    truth = simulate(copy_overlap, faster={"process": 10}).now * US
    assert result["predicted_ns"] == pytest.approx(truth, rel=0.005)
    assert "what 40 calls made a stream wait for" in result["notes"][0]


@pytest.mark.parametrize("name", ["slow", "quick"])
def test_a_collective_waits_for_the_last_rank(causeway, name):
    def job(faster):
        ranks = [Machine(faster, rank) for rank in range(2)]
        for _ in range(10):
            ranks[0].launch("quick", 300)
            ranks[1].launch("slow", 1000)
            all_reduce(ranks, 100)
            for machine in ranks:
                machine.synchronise()
        return ranks

    for machine in job({}):
        machine.save(causeway.folder / f"rank{machine.rank}.json")
    result = whatif(causeway, causeway.folder, f"--speedup={name}=80")
    assert result["predicted_ns"] == pytest.approx(job({name: 80})[0].now * US, rel=0.01)


def test_barriers_of_an_hcc_log(causeway):
    log = causeway.folder / "hcc.log"
    log.write_text(
        "profile: kernel; long; 900.0 us; 1000000; 1900000; #0.0.1;\n"
        "profile: kernel; short; 300.0 us; 1000000; 1300000; #0.1.1;\n"
        "profile: barrier; depcnt=1,acq=none,rel=none; 600.0 us; 1300000; 1900000; #0.1.2; "
        "deps=#0.0.1\n"
        "profile: kernel; last; 100.0 us; 1900000; 2000000; #0.1.3;\n"
    )
    result = whatif(causeway, log, "--speedup", "long=50")
    assert [row["name"] for row in result["critical_path"]] == ["long", "last"]
    assert (result["measured_ns"], result["predicted_ns"]) == (1000 * US, 550 * US)
    assert whatif(causeway, log, "--speedup", "long=90")["predicted_ns"] == 400 * US


def test_an_input_without_links_is_refused(causeway):
    machine = simulate(two_streams, states_waits=False)
    machine.events = [event for event in machine.events if event["cat"] == "kernel"]
    line = causeway.refuses("whatif", machine.save(causeway.folder / "kernels.json"))
    assert "kernels.json lacks the links" in line


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chain", "expected REGEX=PERCENT"),
        ("chain=101", "0 to 100"),
        ("chain=nan", "0 to 100"),
        ("=50", "expected REGEX=PERCENT"),
        ("(=50", "no regular expression"),
        ("absent=50", "matches no kernel"),
    ],
)
def test_a_bad_speedup_is_refused(causeway, text, words):
    path = simulate(two_streams).save(causeway.folder / "trace.json")
    assert words in causeway.refuses("whatif", path, "--speedup", text)


@pytest.mark.parametrize(
    ("recording", "speedup"), [("two-streams", "chain=60"), ("alternating", "assemble=50")]
)
def test_real_recordings_against_runs_with_the_change_made(causeway, recording, speedup):
    """Each recording has turns without the change and with it."""
    causeway.recording = ROOT / "tests" / "recordings" / "gpu" / f"h100-{recording}.cway"
    spans = causeway.report().spans
    before, after = spans["before"]["total_ns"], spans["after"]["total_ns"]
    result = whatif(causeway, causeway.recording, "--region", "before", "--speedup", speedup)
    saved = result["replayed_ns"] - result["predicted_ns"]
    assert before - saved == pytest.approx(after, rel=0.03)


def test_other_peoples_traces_replay_exactly(causeway):
    paths = sorted((ROOT.parent / "shared" / "traces").glob("kineto-*/*"))
    if not paths:
        pytest.skip("../shared/traces is absent")
    for path in paths:
        result = whatif(causeway, path, "--speedup", ".=0")
        assert result["measured_ns"] == result["replayed_ns"] == result["predicted_ns"]
        assert sum(row["total_ns"] for row in result["critical_path"]) == result["measured_ns"]

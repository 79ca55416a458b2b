"""The findings on a simulated GPU, whose times are exact, and on real traces."""

import pytest
from findings import faults, findings_of, worst
from simulated_gpu import Machine, all_reduce
from support import ROOT
from traces import SHARED, chrome, kernel, needs_shared, write

US = 1000
LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"


def simulate(causeway, step, count=100, *flags):
    machine = Machine()
    for _ in range(count):
        with machine.region("step"):
            step(machine)
    machine.synchronise()
    return findings_of(causeway, *flags, path=machine.save(causeway.folder / "trace.json"))


def host_then_kernel(host, device, name="prepare", waits=False):
    def step(machine):
        machine.compute(name, host)
        machine.launch("solve", device)
        if waits:
            machine.synchronise()

    return step


def blocking_copy(machine, name, call, time):
    machine.launch(name, time, 1, "gpu_memcpy", call)
    machine.now = machine.ends[1][-1] + 2
    made = machine.events[-2]
    made["dur"] = round(1000 + machine.now - made["ts"], 3)


def stake(found, rule):
    assert faults(found) == {rule}
    return found[rule]["at_stake_ns"] / US


def test_a_starved_gpu(causeway):
    found = simulate(causeway, host_then_kernel(4000, 1000))
    assert stake(found, "gpu-starved") == 99 * (4000 + 5 - 1000 - 3)
    assert set(found) == {"gpu-starved"} and worst(found)["function"] == "prepare"
    assert not faults(simulate(causeway, host_then_kernel(900, 1000)))


def test_a_slow_loader_takes_the_blame_for_it(causeway):
    found = simulate(causeway, host_then_kernel(4000, 1000, LOADER))
    assert stake(found, "slow-data-loader") == 99 * (4000 + 5 - 1000 - 3)
    # It takes most of the host's time, and the GPU never waits.
    assert not faults(simulate(causeway, host_then_kernel(900, 1000, LOADER)))


def test_needless_synchronisation(causeway):
    found = simulate(causeway, host_then_kernel(800, 1000, waits=True))
    assert stake(found, "needless-synchronisation") == 99 * (2 + 800 + 5 + 3)
    assert "99 times, mostly in cudaDeviceSynchronize" in worst(found)["evidence"]
    assert not faults(simulate(causeway, host_then_kernel(800, 1000)))
    assert not faults(simulate(causeway, host_then_kernel(20, 5000, waits=True)))


def test_a_wait_costs_no_more_than_it_lasts(causeway):
    found = simulate(causeway, host_then_kernel(4000, 1000, waits=True))
    assert found["needless-synchronisation"]["at_stake_ns"] == 99 * 1005 * US
    assert found["gpu-starved"]["at_stake_ns"] == 99 * (4010 - 1005) * US


def test_reading_a_number_back_is_a_synchronisation(causeway):
    def step(machine):
        host_then_kernel(800, 1000)(machine)
        blocking_copy(machine, "Memcpy DtoH (Device -> Pageable)", "cudaMemcpyAsync", 2)

    assert faults(simulate(causeway, step)) == {"needless-synchronisation"}


def test_tiny_kernels(causeway):
    found = simulate(causeway, host_then_kernel(10, 2), 1000)
    assert stake(found, "tiny-kernels") == 999 * (10 + 5 - 2)
    assert not faults(simulate(causeway, host_then_kernel(10, 200), 1000))


def test_a_graph_of_tiny_kernels_is_the_cure(causeway):
    def step(machine):
        machine.launch("solve", 1, call="cudaGraphLaunch")
        for _ in range(200):
            node = machine.events[-1]
            machine.events.append({**node, "ts": node["ts"] + 2})
        machine.ends[1][-1] += 400

    assert not faults(simulate(causeway, step, 10))


@pytest.mark.parametrize(
    ("memory", "call", "rule"),
    [
        ("Pageable", "cudaMemcpyAsync", "pageable-copies"),
        ("Pinned", "cudaMemcpy", "blocking-copies"),
    ],
)
def test_copies_that_hold_the_host_up(causeway, memory, call, rule):
    def step(machine):
        blocking_copy(machine, f"Memcpy HtoD ({memory} -> Device)", call, 600)
        machine.launch("solve", 1000)

    assert stake(simulate(causeway, step), rule) == pytest.approx(100 * 600, rel=0.02)


def test_copies_matter_only_if_no_kernel_hides_them(causeway):
    def on_stream(stream):
        return lambda machine: (machine.copy(600, stream), machine.launch("solve", 1000))

    assert stake(simulate(causeway, on_stream(1)), "exposed-copies") == 100 * 600
    assert not faults(simulate(causeway, on_stream(2)))


def test_a_hot_kernel(causeway):
    def step(first):
        return lambda machine: [machine.launch(f"k{i}", 200 if i else first) for i in range(20)]

    found = simulate(causeway, step(4000), 10)
    assert set(found) == {"hot-kernel"} and worst(found)["at_stake_ns"] == 10 * 4000 * US
    assert worst(found)["function"] == "k0"
    assert not simulate(causeway, step(200), 10)


def test_warm_up_is_no_starvation(causeway):
    machine = Machine()
    machine.launch("first", 100)
    machine._call("cuLibraryLoadData", 50_000)
    for _ in range(100):
        machine.launch("solve", 1000)
    found = findings_of(causeway, path=machine.save(causeway.folder / "trace.json"))
    assert faults(found) == {"gpu-warm-up"}


@pytest.mark.parametrize("slow", [2, None])
def test_a_straggling_rank(causeway, slow):
    machines = [Machine(rank=rank) for rank in range(4)]
    for _ in range(20):
        for machine in machines:
            machine.launch("solve", 3000 if machine.rank == slow else 1000)
        all_reduce(machines, 100)
        for machine in machines:
            machine.synchronise()
    (causeway.folder / "job").mkdir()
    for machine in machines:
        machine.save(causeway.folder / "job" / f"rank{machine.rank}.json")
    found = findings_of(causeway, path=causeway.folder / "job")
    if slow:
        assert stake(found, "straggling-rank") == pytest.approx(20 * 2000 * 3 / 4, rel=0.01)
        assert found["straggling-rank"]["title"].startswith("Rank 2 ")
    else:
        assert not faults(found)


def test_only_the_chosen_part_counts(causeway):
    machine = Machine()
    for _ in range(5):
        for name, host in ("good", 900), ("bad", 4000):
            with machine.region(name):
                for _ in range(20):
                    host_then_kernel(host, 1000)(machine)
                machine.synchronise()
    path = machine.save(causeway.folder / "trace.json")
    assert not faults(findings_of(causeway, "--region", "good", path=path))
    assert not faults(findings_of(causeway, "--to", "0.018", path=path))
    assert faults(findings_of(causeway, "--region", "bad:2", path=path)) == {"gpu-starved"}
    part = findings_of(causeway, "--from", "0.03", "--to", "0.05", path=path)
    assert stake(part, "gpu-starved") == pytest.approx(15_000, abs=3100)


def test_pythons_line_is_taken_from_its_name(causeway):
    def step(machine):
        with (
            machine.region("app/train.py(12): augment", "python_function"),
            machine.region("torch/nn/functional.py(9): pad", "python_function"),
        ):
            machine.now += 4000
        machine.launch("solve", 1000)

    finding = worst(simulate(causeway, step))
    assert [finding[key] for key in ("function", "file", "line")] == ["augment", "app/train.py", 12]


def test_without_launches_idling_has_no_cause_and_names_stay_text(causeway):
    name = "\033[31m<b>\n" + "é" * 500
    path = write(
        causeway, "t.json", chrome([kernel(name, i * 5000 * US, 1000 * US) for i in range(9)])
    )
    assert stake(findings_of(causeway, path=path), "gpu-idle") == 8 * 4000
    text = causeway("report", path).stdout
    assert "\033" not in text and text.count("\\x1b[31m<b>\\x0a") == 2


@pytest.mark.parametrize(
    ("name", "rule", "function"),
    [
        ("alternating", "needless-synchronisation", "run"),
        ("launches", "tiny-kernels", "enqueue_batch"),
    ],
)
def test_recordings_of_an_h100(causeway, name, rule, function):
    path = ROOT / "tests" / "recordings" / "gpu" / f"h100-{name}.cway"
    finding = worst(findings_of(causeway, path=path))
    assert finding["rule"] == rule and finding["function"].startswith(function) and finding["line"]


@needs_shared
@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("kineto-nvidia/h100_bert.json.gz", {"tiny-kernels"}),
        ("kineto-nvidia/alexnet_2023.json.gz", {"gpu-warm-up"}),
        ("kineto-amd/vllm_graph_decode.json.gz", {"hot-kernel"}),
        ("kineto-amd/mi300_bert.json.gz", {"tiny-kernels"}),
        ("rocprof-legacy/laplacian_results.csv", {"hot-kernel"}),
        ("rocprofv3-csv/decode_kernel_trace.csv", {"gpu-idle"}),
    ],
)
def test_real_traces(causeway, name, rules):
    assert set(findings_of(causeway, path=SHARED / name)) == rules

"""The causes of a GPU's idle time, in simulated runs where each is known."""

import json

from simulated_gpu import CALL, EVENT_GAP, LATENCY, QUEUE_GAP, WAKE, Machine, all_reduce
from support import ROOT

US = 1000


def timeline(causeway, path, *flags):
    return json.loads(causeway("timeline", path, "--json", *flags).stdout)


def explain(causeway, machine):
    """The device's entry, and its causes that are not 0, in microseconds."""
    (device,) = timeline(causeway, machine.save(causeway.folder / "trace.json"))["idle"]
    assert sum(device["causes"].values()) == device["idle_ns"]
    return device, {key[:-3]: ns / US for key, ns in device["causes"].items() if ns}


def test_a_late_host_is_named_with_what_it_was_in(causeway):
    machine = Machine()
    machine.launch("first", 100)
    machine.compute("hidden", 50)
    machine.compute("load batch", 453)
    machine.launch("second", 100)
    device, causes = explain(causeway, machine)
    assert causes == {"late_launch": 400 + CALL, "latency": LATENCY}
    late = [(row["span"], row["total_ns"] / US) for row in device["late_in"]]
    assert late == [("load batch", 400), ("cudaLaunchKernel", CALL)]
    text = causeway("timeline", "trace.json").stdout
    assert "the host launched late" in text and "in load batch" in text


def test_a_synchronisation(causeway):
    machine = Machine()
    machine.launch("first", 100)
    machine.copy(200)
    machine.synchronise()
    machine.launch("second", 100)
    assert explain(causeway, machine)[1] == {
        "synchronisation": QUEUE_GAP + 200 + WAKE,
        "late_launch": CALL,
        "latency": LATENCY,
    }


def test_a_copy_and_another_queue(causeway):
    machine = Machine()
    machine.launch("first", 100)
    machine.copy(305, stream=2)
    machine.wait(1, 2)
    machine.launch("second", 100)
    machine.launch("third", 100)
    device, causes = explain(causeway, machine)
    assert causes == {"copy": 210, "other_queue": EVENT_GAP, "latency": QUEUE_GAP}
    assert (device["copy_ns"], device["overlapped_copy_ns"]) == (305 * US, 95 * US)
    assert device["compute_ns"] == 300 * US


def test_without_launches_no_cause_is_given(causeway):
    machine = Machine()
    machine.launch("first", 100)
    machine.compute("host", 500)
    machine.launch("second", 100)
    del machine.events[-2]
    assert explain(causeway, machine)[1] == {"unknown": 405}


def test_collectives_are_split_and_the_straggler_is_named(causeway):
    ranks = [Machine(rank=rank) for rank in range(3)]
    for _ in range(4):
        for machine, time in zip(ranks, (300, 1000, 800)):
            machine.launch("layer", time)
        all_reduce(ranks, 100)
        ranks[0].launch("beside", 50)
        for machine in ranks:
            machine.synchronise()
    for machine in ranks:
        machine.save(causeway.folder / f"{machine.rank}.json")
    result = timeline(causeway, causeway.folder)
    assert result["straggler"] == {"rank": 1, "number": 0}
    (total,) = result["collectives"]
    assert (total["count"], total["waiting_ns"], total["transfer_ns"]) == (4, 3600 * US, 1200 * US)
    by_rank = {device["device"]["rank"]: device for device in result["idle"]}
    assert [by_rank[rank]["waiting_ns"] / US for rank in range(3)] == [2800, 0, 800]
    assert by_rank[0]["communication_ns"] == 3200 * US
    assert by_rank[0]["overlapped_communication_ns"] == 4 * (50 + QUEUE_GAP - EVENT_GAP) * US
    assert "The straggler is Rank 1 GPU 0" in causeway("timeline", causeway.folder).stdout


def test_samples_name_the_function_in_a_real_recording(causeway):
    path = ROOT / "tests" / "recordings" / "gpu" / "h100-alternating.cway"
    (device,) = timeline(causeway, path, "--region", "before:2-2")["idle"]
    top = device["late_in"][0]
    assert (top["span"], top["function"]) == ("before", "assemble()")
    assert top["total_ns"] > 0.85 * device["idle_ns"]

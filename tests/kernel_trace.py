"""Runs examples/kernel_trace, and checks what must hold of its output on any back end."""

import json
import os
from collections import Counter

from support import ROOT

SOURCES = ROOT / "examples" / "kernel_trace"
WORK = ("dispatch", "copy", "memset")
ROLES_THAT_START_WORK = (1, 2, 3)
ALL_QUEUES = 2**32 - 1


class Trace(dict):
    def direct(self, *kinds):
        return [record for record in self["callback_records"] if record["kind"] in kinds]

    def buffered(self, *kinds):
        return [record for record in self["buffer_records"] if record["kind"] in kinds]

    @property
    def events(self):
        return [entry["event"] for entry in self["log"]]

    @property
    def calls(self):
        return {call["correlation"]: call for call in self.buffered("call")}

    @property
    def kernel_names(self):
        return {kernel["id"]: kernel["name"] for kernel in self.direct("kernel")}

    @property
    def dispatch_counts(self):
        names = self.kernel_names
        return Counter(names[dispatch["kernel"]] for dispatch in self.buffered("dispatch"))


def build(program):
    """`program` is the fixture."""
    flags = ("-shared", "-fPIC", "-pthread", "-Wall", "-Werror")
    return program(SOURCES / "kernel_trace.c", SOURCES / "output.c", *flags)


def environment(**settings):
    return os.environ | {f"KERNEL_TRACE_{key.upper()}": str(v) for key, v in settings.items()}


def record(causeway, tool, *command, variables=None, flags=(), status=0, **settings):
    """Settings are the tool's variables, such as contexts="api_callback"."""
    output = causeway.folder / "kernel-trace.json"
    env = environment(output=output, **settings) | (variables or {})
    causeway.run(*command, flags=["--tool", tool, *flags], env=env, status=status)
    return Trace(json.loads(output.read_text()))


def check_life(trace):
    events = trace.events
    assert events[0] == "configure" and events[-1] == "finalize"
    assert [events.count(event) for event in ("configure", "initialize", "finalize")] == [1, 1, 1]
    assert events.count("before_thread") == events.count("after_thread") > 0
    assert events.index("before_thread") < events.index("after_thread") < events.index("batch")
    batches = [entry for entry in trace["log"] if entry["event"] == "batch"]
    assert sum(batch["value"] for batch in batches) == len(trace["buffer_records"])
    (courier,) = {batch["thread"] for batch in batches}
    assert courier not in {call["thread"] for call in trace.direct("call")}
    assert trace["dropped"] == 0


def check_names_and_times(trace):
    first_ns, last_ns = trace["log"][0]["ns"], trace["log"][-1]["ns"]
    names = trace["names"]
    assert names["statuses"]["CW_TOOL_OK"] == 0
    for each in trace["callback_records"] + trace["buffer_records"]:
        assert each["kind"] in names["kinds"]
        assert each["operation"] in names["operations"][each["kind"]], each
        assert first_ns <= each["start_ns"] <= each["end_ns"] <= last_ns, each


def check_ids(trace):
    def unique(records, key="id"):
        ids = {each[key] for each in records}
        assert len(ids) == len(records) and 0 not in ids
        return ids

    agents = unique(trace["agents"])
    assert unique(trace.direct("agent")) == agents
    unique(trace.buffered("call"), "correlation")
    loads = [each for each in trace.direct("code_object") if each["operation"] == "load"]
    assert {each["id"] for each in trace.direct("code_object")} == unique(loads)
    kernels = unique(trace.direct("kernel"))
    assert {work["agent"] for work in trace.buffered(*WORK)} <= agents
    assert {dispatch["kernel"] for dispatch in trace.buffered("dispatch")} <= kernels


def check_callbacks_agree_with_buffers(trace):
    def canonical(records):
        own = ("phase", "slot")
        return Counter(repr([item for item in r.items() if item[0] not in own]) for r in records)

    entries, exits = (
        {call["correlation"]: call for call in trace.direct("call") if call["phase"] == phase}
        for phase in ("enter", "exit")
    )
    assert entries.keys() == exits.keys() and len(trace.direct("call")) == 2 * len(exits)
    for correlation, entry in entries.items():
        leaving = exits[correlation]
        assert all(entry[key] == leaving[key] for key in ("operation", "thread", "slot"))
        assert entry["slot"] and entry["start_ns"] <= leaving["start_ns"]
    others = (*WORK, "allocation", "wait", "marker")
    direct = [*exits.values(), *trace.direct(*others)]
    assert canonical(direct) == canonical(trace["buffer_records"])


def check_work_follows_its_call(trace):
    calls = trace.calls
    tags = [c["external_id"] for c in calls.values() if c["role"] in ROLES_THAT_START_WORK]
    assert 0 not in tags and len(set(tags)) == len(tags)
    for work in trace.buffered(*WORK):
        call = calls[work["correlation"]]
        assert (work["thread"], work["external_id"]) == (call["thread"], call["external_id"])
        assert work["start_ns"] >= call["start_ns"], (work, call)


def check_waits(trace):
    """Work ends before a later wait for it returns. Queues must be in order, and not shared."""
    calls = trace.calls
    waits = [(w["up_to"], 1, w) for w in trace.buffered("wait") if w["operation"] == "thread"]
    works = [(work["correlation"], 0, work) for work in trace.buffered(*WORK)]
    ends = {}
    for _, is_wait, each in sorted(waits + works, key=lambda item: item[:2]):
        place = (each["agent"], each["queue"])
        if not is_wait:
            ends[place] = max(ends.get(place, 0), each["end_ns"])
            continue
        for (agent, queue), end_ns in ends.items():
            if each["agent"] in (0, agent) and each["queue"] in (ALL_QUEUES, queue):
                assert end_ns <= calls[each["correlation"]]["end_ns"], each


def validate(trace, in_order=True):
    """For a run with every context and no limit."""
    check_life(trace)
    check_names_and_times(trace)
    check_ids(trace)
    check_callbacks_agree_with_buffers(trace)
    check_work_follows_its_call(trace)
    if in_order:
        check_waits(trace)

"""A host and a GPU with fixed delays, which write a Kineto trace. Times are in microseconds."""

import contextlib
import json
from collections import defaultdict

CALL, LATENCY, QUEUE_GAP, EVENT_GAP, WAKE = 5, 3, 1, 2, 2
QUEUE_DEPTH = 1024


class Machine:
    """`faster` maps names to the percent that is taken off them."""

    def __init__(self, faster=None, rank=None, states_waits=True):
        self.faster = faster or {}
        self.rank = rank
        self.states_waits = states_waits
        self.now = 0
        self.thread = 1
        self.calls = 0
        self.events = []
        self.ends = defaultdict(list)
        self.awaited = defaultdict(float)

    def _emit(self, category, name, start, end, place, **args):
        times = {"ts": round(1000 + start, 3), "dur": round(end - start, 3)}
        pid, tid = place
        self.events.append(
            {
                "ph": "X",
                "cat": category,
                "name": name,
                "pid": pid,
                "tid": tid,
                **times,
                "args": args,
            }
        )

    def _scaled(self, name, time):
        return time * (1 - self.faster.get(name, 0) / 100)

    def _call(self, name, until=0):
        start = self.now
        self.now = max(start + self._scaled(name, CALL), until)
        self.calls += 1
        self._emit("cuda_runtime", name, start, self.now, (1, self.thread), correlation=self.calls)

    def _state(self, kind, stream, **args):
        if self.states_waits:
            args.update(stream=stream, device=0, correlation=self.calls)
            self._emit("cuda_sync", kind, self.now, self.now, (0, stream), **args)

    def _end_of(self, stream):
        return self.ends[stream][-1] if self.ends[stream] else float("-inf")

    @contextlib.contextmanager
    def region(self, name, category="user_annotation"):
        start = self.now
        yield
        self._emit(category, name, start, self.now, (1, self.thread))

    def compute(self, name, time):
        with self.region(name):
            self.now += self._scaled(name, time)

    def launch(self, name, time, stream=1, category="kernel", call="cudaLaunchKernel", until=None):
        """Returns its start. A collective is given its end instead of its time."""
        ends = self.ends[stream]
        self._call(call, ends[-QUEUE_DEPTH] + WAKE if len(ends) >= QUEUE_DEPTH else 0)
        start = max(self.now + LATENCY, self._end_of(stream) + QUEUE_GAP, self.awaited[stream])
        ends.append(until or start + self._scaled(name, time))
        where = {"device": 0, "stream": stream, "correlation": self.calls}
        self._emit(category, name, start, ends[-1], (0, stream), **where)
        return start

    def copy(self, time, stream=1):
        self.launch("Memcpy HtoD", time, stream, "gpu_memcpy", "cudaMemcpyAsync")

    def wait(self, stream, other):
        self._call("cudaEventRecord")
        record = {"wait_on_stream": other, "wait_on_cuda_event_record_corr_id": self.calls}
        self._call("cudaStreamWaitEvent")
        self._state("Stream Wait Event", stream, **record)
        self.awaited[stream] = max(self.awaited[stream], self._end_of(other) + EVENT_GAP)

    def synchronise(self, stream=None):
        end = max(map(self._end_of, [stream] if stream else list(self.ends)))
        self._call("cudaStreamSynchronize" if stream else "cudaDeviceSynchronize", end + WAKE)
        self._state("Stream Sync" if stream else "Context Sync", stream or -1)

    def save(self, path):
        trace = {"schemaVersion": 1, "traceEvents": self.events}
        if self.rank is not None:
            trace["distributedInfo"] = {"rank": self.rank}
        path.write_text(json.dumps(trace))
        return path


def all_reduce(machines, transfer, stream=2):
    name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
    for machine in machines:
        machine.wait(stream, 1)
    starts = [max(m.now + CALL + LATENCY, m.awaited[stream]) for m in machines]
    for machine in machines:
        machine.launch(name, 0, stream, until=max(starts) + transfer)

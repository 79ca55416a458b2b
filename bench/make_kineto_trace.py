#!/usr/bin/env python3
"""Write a synthetic trace of about N megabytes, laid out as Kineto does, to standard output.

Each operator is a Python call, two nested CPU operators, a launch, a kernel and their flows.
"""

import argparse
import random
import sys

FIRST_TIME_NS = 4_203_669_604_595_407
PID = 597913
OPERATORS = ["mm", "addmm", "layer_norm", "gelu", "softmax", "add_", "mul", "copy_"]
KERNEL = "void at::native::vectorized_elementwise_kernel<{}, at::native::{}_functor<float>>(int)"


def microseconds(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


def span(category: str, name: str, place: str, start_ns: int, duration_ns: int, args: str) -> str:
    return (
        f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", {place},\n'
        f'    "ts": {microseconds(start_ns)}, "dur": {microseconds(duration_ns)},\n'
        f'    "args": {{\n      {args}\n    }}\n  }},\n'
    )


def flow(phase: str, number: int, place: str, ns: int) -> str:
    return (
        f'  {{\n    "ph": "{phase}", "id": {number}, {place}, "ts": {microseconds(ns)},\n'
        '    "cat": "ac2g", "name": "ac2g"\n  },\n'
    )


def operator(number: int, rng: random.Random) -> list[str]:
    """Its events: those of Python, of the CPU operators, and of the GPU."""
    host, gpu = f'"pid": {PID}, "tid": {PID}', '"pid": 0, "tid": 7'
    name, size = rng.choice(OPERATORS), 64 << rng.randrange(6)
    ns = FIRST_TIME_NS + number * 30_000 + rng.randrange(2000)
    ids = f'"External id": {number}'
    inputs = (
        f'{ids},"Record function id": 0, "Concrete Inputs": ["", "", "1"], '
        f'"Input type": ["float", "float", "Scalar"], "Input Strides": [[{size}, 1], [1], []], '
        f'"Input Dims": [[8, {size}], [{size}], []], "Ev Idx": {number}'
    )
    launch = (
        f'{ids}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {number}, '
        '"registers per thread": 32, "shared memory": 0, "blocks per SM": 5.925926, '
        f'"warps per SM": 23.703703, "grid": [{size}, 1, 1], "block": [128, 1, 1], '
        '"est. achieved occupancy %": 25'
    )
    python_ids = f'"Python parent id": 1, "Python id": {number}, "Ev Idx": {number}'
    call_ids = f'{ids}, "cbid": 211, "correlation": {number}'
    kernel = KERNEL.format(size, name)
    return [
        span("python_function", f"model.py({size}): forward", host, ns, 25_000, python_ids),
        span("cpu_op", f"aten::{name}", host, ns + 1000, 20_000, inputs)
        + span("cpu_op", "aten::empty", host, ns + 2000, 3000, inputs),
        span("kernel", kernel, gpu, ns + 16_000, rng.randrange(2000, 27_000), launch)
        + flow("f", number, gpu, ns + 16_000)
        + span("cuda_runtime", "cudaLaunchKernel", host, ns + 9000, 5000, call_ids)
        + flow("s", number, host, ns + 9000),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a synthetic Kineto trace.")
    parser.add_argument("megabytes", metavar="N", type=int)
    left = parser.parse_args().megabytes * 1_000_000
    rng, count = random.Random(1), 0
    sys.stdout.write('{\n  "schemaVersion": 1,\n  "traceEvents": [\n')
    while left > 0:
        # Kineto writes each kind of event together.
        batch = [operator(count := count + 1, rng) for _ in range(min(left // 2000 + 1, 50_000))]
        for kind in zip(*batch):
            left -= sys.stdout.write("".join(kind))
    label = f'"name": "process_name", "ph": "M", "pid": {PID}, "args": {{"name": "python3"}}'
    sys.stdout.write(f'  {{{label}}}\n  ],\n  "baseTimeNanoseconds": 1735632360000000000\n}}\n')


if __name__ == "__main__":
    main()

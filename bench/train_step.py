#!/usr/bin/env python3
"""Train a small transformer on random tokens and print the steady-state time per step.

The default size is launch-bound on an H100, the hard case for a tracer;
`--width 1024 --batch 32 --seq 512` is GPU-bound. Each step is an NVTX range
"step" holding "forward", "backward" and "optimizer", and ends in a device sync.
"""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable
from multiprocessing.connection import Client
from typing import Any

import torch
from torch import nn
from torch.cuda import nvtx

VOCAB = 8192
HEAD_WIDTH = 64


def make_model(width: int, layers: int) -> Any:
    blocks = (
        nn.TransformerEncoderLayer(
            width, width // HEAD_WIDTH, 4 * width, dropout=0.0, batch_first=True, norm_first=True
        )
        for _ in range(layers)
    )
    return nn.Sequential(nn.Embedding(VOCAB, width), *blocks, nn.Linear(width, VOCAB))


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100, help="timed steps")
    parser.add_argument("--warmup", type=int, default=20, help="untimed steps")
    parser.add_argument("--width", type=int, default=256, help="a multiple of 64")
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--seq", type=int, default=128)
    parser.add_argument("--compile", action="store_true", help="use torch.compile")
    parser.add_argument(
        "--torch-profiler",
        action="store_true",
        help="run the timed steps under torch.profiler (CPU and CUDA)",
    )
    parser.add_argument("--trace", help="where to save torch.profiler's trace")
    parser.add_argument("--turns", help="a socket that says when to run steps, and how many")
    return parser.parse_args()


def timed_step(model: Any, optimizer: Any, tokens: Any) -> float:
    """Run one training step; return its wall time in milliseconds."""
    start = time.perf_counter()
    with nvtx.range("step"):
        batch = tokens.to("cuda", non_blocking=True)
        with nvtx.range("forward"), torch.autocast("cuda", torch.bfloat16):
            logits = model(batch[:, :-1])
            loss = nn.functional.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())
        with nvtx.range("backward"):
            loss.backward()
        with nvtx.range("optimizer"):
            optimizer.step()
            optimizer.zero_grad()
        torch.cuda.synchronize()
    return 1000 * (time.perf_counter() - start)


def take_turns(address: str, step: Callable[[], float]) -> list[float]:
    """Lets a benchmark interleave several processes more finely than their start-up allows."""
    times = []
    with Client(address) as benchmark:
        while count := benchmark.recv():
            times += [step() for _ in range(count)]
            benchmark.send(times[-count:])
    return times


def main() -> None:
    args = parse_args()
    torch.manual_seed(0)
    model = make_model(args.width, args.layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    if args.compile:
        model = torch.compile(model)
    tokens = torch.randint(VOCAB, (args.batch, args.seq + 1)).pin_memory()

    def step() -> float:
        return timed_step(model, optimizer, tokens)

    for _ in range(args.warmup):
        step()
    profiler: Any = torch.profiler.profile() if args.torch_profiler else contextlib.nullcontext()
    with profiler:
        times = take_turns(args.turns, step) if args.turns else [step() for _ in range(args.steps)]
    if args.trace:
        profiler.export_chrome_trace(args.trace)

    print(
        f"steps={len(times)} warmup={args.warmup} ms_per_step={statistics.median(times):.3f} "
        f"mean_ms={statistics.mean(times):.3f} min_ms={min(times):.3f}"
    )


if __name__ == "__main__":
    main()

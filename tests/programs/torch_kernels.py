"""Launches a known number of kernels from PyTorch, Triton and a graph."""

import torch
import triton
import triton.language as tl


@triton.jit
def add_one(pointer, size: tl.constexpr):
    places = pointer + tl.arange(0, size)
    tl.store(places, tl.load(places) + 1)


data = torch.zeros(128, device="cuda")
for _ in range(25):
    add_one[(1,)](data, 128)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    data.neg_()
    data.neg_()
for _ in range(15):
    graph.replay()
assert data.sum().item() == 25 * 128

"""training.py CASE [fixed]: a PyTorch loop on a GPU with a common fault, or its twin without."""

import sys
import time

import torch

CASE, IS_FIXED = sys.argv[1], len(sys.argv) > 2
WIDTH = 4096


class Slow(torch.utils.data.Dataset):
    def __len__(self):
        return 100

    def __getitem__(self, index):
        time.sleep(0.001 if IS_FIXED else 0.03)
        return torch.ones(16)


def compute(matrix, times=2):
    for _ in range(times):
        result = matrix @ matrix
    return result


def log(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        sum(range(100))


def loader(matrix):
    for _ in batches:  # line: loader
        compute(matrix, 4)


def item(matrix):
    total = 0
    for _ in range(200):
        log(0.004)
        loss = compute(matrix).sum()
        total += loss if IS_FIXED else loss.item()  # line: item


def tiny(matrix):
    for _ in range(200 if IS_FIXED else 60_000):
        compute(matrix) if IS_FIXED else small.add_(1)  # line: tiny


def pageable(matrix):
    stream = torch.cuda.Stream() if IS_FIXED else torch.cuda.current_stream()
    for _ in range(100):
        with torch.cuda.stream(stream):
            target.copy_(host, non_blocking=True)  # line: pageable
        compute(matrix)


matrix = torch.ones(WIDTH, WIDTH, device="cuda")
small, target = matrix[0, :8].clone(), matrix.clone()
host = torch.ones(WIDTH, WIDTH, pin_memory=IS_FIXED)
batches = iter(torch.utils.data.DataLoader(Slow(), num_workers=int(CASE == "loader")))
# Each kernel is loaded on its first use.
(compute(matrix).sum() + small.add_(1)[0] + 0).add_(small[0]).item()
with torch.cuda.nvtx.range("training"):
    globals()[CASE](matrix)
    torch.cuda.synchronize()

"""Twelve steps of training on the CPU, each with a slow batch. Arguments turn on variations."""

import contextlib
import sys
import time

import torch


class SlowData(torch.utils.data.Dataset):
    def __len__(self):
        return 12 * 8

    def __getitem__(self, index):
        time.sleep(0.001)
        return torch.full((16,), index / 100)


def own_step():
    if "own-steps" not in sys.argv:
        return contextlib.nullcontext()
    return torch.profiler.record_function("step")


torch.manual_seed(0)
torch.set_num_threads(1)
model = torch.nn.Linear(16, 4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
if "compile" in sys.argv:
    model = torch.compile(model, dynamic=True, backend="aot_eager")
for batch in torch.utils.data.DataLoader(SlowData(), batch_size=8):
    with own_step():
        with torch.profiler.record_function("forward"):
            loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
torch.zeros(1, 2, 1, 2, 1, 2).neg()
print(f"{loss.item():.6f}")

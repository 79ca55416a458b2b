"""Causal experiments on programs that wait for a GPU. These need an NVIDIA GPU and nvcc."""

import subprocess

from experiments import effects, experiment, predicts
from test_cuda import TRAIN, needs_torch, pytestmark  # noqa: F401


def test_only_host_work_that_the_gpu_waits_for_matters(causeway, program):
    steps = program("causal/gpu_steps.cu", "-arch=native", compiler="nvcc")

    def rate(*scaled):
        return float(subprocess.check_output([steps, "0.5", *scaled]))

    truths = {name: 100 * (1 - rate() / rate(name, "0.5")) for name in ("prepare", "finish")}
    assert truths["prepare"] < 3 and truths["finish"] > 10
    flags = ["--only", "^(prepare|finish)$", "--progress", "simulate"]
    report = predicts(causeway, [steps, 5], flags, truths, 3)
    print(truths, effects(report))
    assert {curve["progress"] for curve in report["causal"]} == {"simulate(unsigned long long)"}
    threads = causeway.report("--by", "thread")["groups"]
    assert not [own for own in threads if own["name"].startswith("cw-") and own["samples"]["count"]]


@needs_torch
def test_a_training_step(causeway):
    flags = ["--progress", "^step$", "--speedups", 50]
    print(experiment(causeway, *TRAIN[:2], "--steps", 500, flags=flags).stderr)
    report = causeway.report()
    report.assert_whole()
    assert max(effects(report).values()) > 3

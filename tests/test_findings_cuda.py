"""The findings on real CUDA and PyTorch programs. These need an NVIDIA GPU and nvcc."""

import sys

import pytest
import test_cuda
from findings import faults, findings_of, worst
from pythons import marked_lines
from support import PROGRAMS

pytestmark = test_cuda.pytestmark
TRAINING = PROGRAMS / "findings" / "training.py"


@pytest.mark.parametrize(
    ("case", "rule", "function"),
    [
        ("starved", "gpu-starved", "prepare"),
        ("tiny", "tiny-kernels", "tiny"),
        ("synchronising", "needless-synchronisation", "synchronising"),
        ("pageable", "pageable-copies", "copying"),
        ("blocking", "blocking-copies", "copying"),
    ],
)
def test_a_cuda_fault_and_its_twin(causeway, program, case, rule, function):
    gpu = program("findings/gpu.cu", "-arch=native", compiler="nvcc")
    causeway.run(gpu, case)
    found = findings_of(causeway)
    assert faults(found) == {rule}
    assert found[rule]["function"].startswith(function) and found[rule]["file"].endswith("gpu.cu")
    causeway.run(gpu, case, "fixed")
    assert not faults(findings_of(causeway))


@test_cuda.needs_torch
@pytest.mark.parametrize(
    ("case", "rule"),
    [
        ("loader", "slow-data-loader"),
        ("item", "needless-synchronisation"),
        ("tiny", "tiny-kernels"),
        ("pageable", "pageable-copies"),
    ],
)
def test_a_pytorch_fault_and_its_twin(causeway, case, rule):
    causeway.run(sys.executable, TRAINING, case)
    found = findings_of(causeway, "--region", "training")
    assert faults(found) == {rule} and rule in findings_of(causeway)
    assert (worst(found)["function"], worst(found)["line"]) == (case, marked_lines(TRAINING)[case])
    causeway.run(sys.executable, TRAINING, case, "fixed")
    assert not faults(findings_of(causeway, "--region", "training"))
    assert rule not in findings_of(causeway)

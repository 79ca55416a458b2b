"""Measures Causeway beside its peers, and prints the table that docs/performance.md holds."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import costs
import gpu
import importing
import mpi
import python_costs
import whatif
from accuracy import accuracy
from agreement import agreement
from call_tracing import call_tracing
from causal import causal, causal_baseline
from counting import counting
from harness import Bench, Row
from opencl import opencl
from openmp import openmp
from page import large_page

from sql import queries

GROUPS: list[Callable[[Bench], Iterator[Row]]] = [
    costs.regions,
    costs.sampling,
    costs.unwinding,
    costs.reporting,
    costs.startup,
    costs.processes,
    costs.memory,
    accuracy,
    agreement,
    counting,
    call_tracing,
    gpu.launch_stacks,
    gpu.launches,
    gpu.many_kernels,
    gpu.training,
    opencl,
    whatif.predictions,
    importing.hcc_logs,
    importing.kineto_traces,
    queries,
    python_costs.python_calls,
    python_costs.python_samples,
    openmp,
    mpi.calls,
    mpi.stencil,
    mpi.large_job,
    large_page,
    causal,
    causal_baseline,
]


def main() -> int:
    groups = {group.__name__: group for group in GROUPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(groups)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(groups):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

    status = 0
    print("| What | Causeway | Beside it | Target | Met |\n|---|---|---|---|---|")
    for name in options.names or groups:
        with tempfile.TemporaryDirectory(prefix="causeway-bench-") as folder:
            try:
                for row in groups[name](Bench(options.build.resolve(), Path(folder))):
                    met = {True: "yes", False: "NO", None: ""}[row.met]
                    print(
                        f"| {row.what} | {row.ours} | {row.peer} | {row.target} | {met} |",
                        flush=True,
                    )
            except (OSError, RuntimeError) as error:
                print(f"{name} could not be measured: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

"""Building and starting MPI programs, with either of Debian's two libraries."""

import json
from collections import defaultdict

import pytest
from support import need

LIBRARIES = ["openmpi", "mpich"]
OPEN_MPI_FLAGS = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
# Without a search for network cards, it starts in a third of the time.
OPEN_MPI_FLAGS += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]


class Mpi:
    def __init__(self, name, causeway, program):
        need(f"mpirun.{name}")
        need(f"mpicc.{name}")
        self.name = name
        self.causeway = causeway
        self.program = program

    def build(self, source, *flags, compiler="mpicc"):
        return self.program(source, *flags, compiler=f"{compiler}.{self.name}")

    @property
    def cases(self):
        return self.build("mpi/cases.c", "-pthread", "-w")

    def mpirun(self, ranks):
        flags = OPEN_MPI_FLAGS if self.name == "openmpi" else []
        return [f"mpirun.{self.name}", *flags, "-n", str(ranks)]

    def ranks(self, count):
        """Causeway, as each of that many ranks."""
        return self.causeway.behind(*self.mpirun(count))

    def profile(self, count, *command, **options):
        self.ranks(count).run(*command, **options)
        return self.causeway.report()


@pytest.fixture(params=LIBRARIES)
def mpi(request, causeway, program):
    return Mpi(request.param, causeway, program)


@pytest.fixture
def open_mpi(causeway, program):
    return Mpi("openmpi", causeway, program)


class Timeline:
    """A recording's MPI calls and arrows, by way of the Chrome export. Times are nanoseconds."""

    def __init__(self, causeway):
        ranks = {process["pid"]: process["rank"] for process in causeway.report()["processes"]}
        self.calls = defaultdict(list)
        ends = defaultdict(dict)
        for event in json.loads(causeway.export("chrome").read_text())["traceEvents"]:
            if event.get("cat") in ("mpi", "message"):
                event.update(rank=ranks[event["pid"]], start=round(event["ts"] * 1000))
            if event.get("cat") == "mpi":
                event["end"] = event["start"] + round(event["dur"] * 1000)
                self.calls[event["rank"]].append(event)
            elif event.get("cat") == "message":
                ends[event["id"]][event["ph"]] = event
        self.arrows = [(self._around(end["s"]), self._around(end["f"])) for end in ends.values()]

    def _around(self, point):
        calls = (call for call in self.calls[point["rank"]] if call["tid"] == point["tid"])
        return next(call for call in calls if call["start"] <= point["start"] < call["end"])

    def named(self, rank, name):
        return [call for call in self.calls[rank] if call["name"] == name]

    def values(self, rank, name, *keys):
        return [tuple(call["args"][key] for key in keys) for call in self.named(rank, name)]

    def rounds(self, name):
        """Each instance of a collective, as its calls."""
        return list(zip(*(self.named(rank, name) for rank in sorted(self.calls))))

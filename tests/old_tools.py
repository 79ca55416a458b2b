"""Running the commands of rocprof-sys, and reading what they write."""

import json
import os
import subprocess

from support import BUILD, Causeway, need

USER_LIBRARY = (f"-L{BUILD / 'lib'}", "-lrocprof-sys-user", "-pthread")
# Outputs at fixed places, in out/.
PLAIN = {"OUTPUT_PATH": "out", "TIME_OUTPUT": "off", "USE_PID": "off", "PROFILE": "on"}


class Tools:
    def __init__(self, causeway):
        self.causeway = causeway
        self.folder = causeway.folder
        self.out = self.folder / "out"

    def environment(self, settings, prefix="ROCPROFSYS_"):
        own = {prefix + name: str(value) for name, value in settings.items() if value is not None}
        path = f"{BUILD / 'bin'}:{os.environ['PATH']}"
        fixed = {"HOME": str(self.folder), "PATH": path, "PYTHONPATH": str(BUILD / "python")}
        return {**os.environ, **fixed, **own}

    def bare(self, command, *arguments, status=0, variables=(), **settings):
        prefix = "OMNITRACE_" if "omnitrace" in str(command) else "ROCPROFSYS_"
        environment = {**self.environment(settings, prefix), **dict(variables)}
        return Causeway(command, self.folder)(*arguments, status=status, env=environment)

    def __call__(self, command, *arguments, **options):
        return self.bare(command, *arguments, **{**PLAIN, **options})

    def refuses(self, command, *arguments, **settings):
        line = self(command, *arguments, status=2, **settings).stderr
        assert line.startswith("causeway: ") and line.count("\n") == 1, line
        return line

    def names(self):
        return {path.name for path in self.out.iterdir()}

    def profile(self, name="wall_clock"):
        (profile,) = json.loads((self.out / f"{name}.json").read_text())["timemory"].values()
        return profile

    def entries(self, name="wall_clock"):
        return [entry for rank in self.profile(name)["ranks"] for entry in rank["graph"]]

    def rows(self, name="wall_clock"):
        return [(entry["prefix"], entry["entry"]["laps"]) for entry in self.entries(name)]

    def totals(self, name="wall_clock", key="count"):
        """By bare label, over all threads and callers."""
        totals = {}
        for entry in self.entries(name):
            label = entry["prefix"].split(">>> ")[1].lstrip().removeprefix("|_")
            totals[label] = totals.get(label, 0) + entry["stats"][key]
        return totals

    def query(self, sql, name="perfetto-trace.proto"):
        need("pfquery")
        command = ["pfquery", self.out / name, sql]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return [tuple(line.split("\t")) for line in text.splitlines()[1:]]

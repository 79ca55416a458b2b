"""Writing small traces in other tools' formats."""

import contextlib
import csv
import io
import json
import re
import sqlite3

import pytest
from support import ROOT

SHARED = ROOT.parent / "shared" / "traces"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/traces is absent")
# An odd number above 2^53, which no double holds.
LATE = 2**53 + 1_000_001


def write(causeway, name, content):
    path = causeway.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def timeline(causeway, path, *flags, **options):
    return json.loads(causeway("timeline", path, "--json", *flags, **options).stdout)


def totals(result):
    return tuple(result["totals"][key] for key in ("ops", "busy_ns", "span_ns"))


def rows(result):
    """(calls, total_ns) by resource and name."""
    return {
        resource["name"]: {row["name"]: (row["calls"], row["total_ns"]) for row in resource["rows"]}
        for resource in result["resources"]
    }


def hcc(kind, name, start, stop, place="0.0.1", more=""):
    return f"profile: {kind:>7};\t{name:>20};\t1.0 us;\t{start};\t{stop};\t#{place};{more}\n"


def event(category, name, start_ns, duration_ns, pid=7, tid=7, **args):
    """A complete event, whose times chrome() writes as exact decimals."""
    times = {"ts": f"@{start_ns}", "dur": f"@{duration_ns}"}
    return {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, **times, "args": args}


def kernel(name, start_ns, duration_ns, device=0, stream=7, category="kernel", **args):
    place = {"device": device, "stream": stream}
    return event(category, name, start_ns, duration_ns, device, stream, **place, **args)


def chrome(events, indent=None, **more):
    text = json.dumps({"traceEvents": events, **more}, indent=indent)
    return re.sub(r'"@(\d+)"', lambda ns: "{}.{:03}".format(*divmod(int(ns[1]), 1000)), text)


def table(header, records, **dialect):
    out = io.StringIO()
    options = {"quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n", **dialect}
    csv.writer(out, **options).writerows([header, *records])
    return out.getvalue()


def database(path, tables):
    """`tables` has, by name, the columns as one text and then the rows."""
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        for name, (columns, *records) in tables.items():
            names = ", ".join(f'"{column}"' for column in columns.split())
            marks = ", ".join("?" for _ in columns.split())
            connection.execute(f'CREATE TABLE "{name}" ({names})')
            connection.executemany(f'INSERT INTO "{name}" VALUES ({marks})', records)
    return path

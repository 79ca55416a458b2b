"""What --coverage costs real programs, and whether it counts what callgrind does."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from callgrind import executions
from harness import Bench, Row, Word

ROUNDS = 3
# Colon-separated SQLite shells to measure in place of Debian's.
SHELLS_VARIABLE = "CAUSEWAY_BENCH_SQLITE"
SQL = """
create table t(a integer primary key, b text, c real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < {rows})
insert into t select i, printf('%08x-%d', i * 2654435761 % 4294967296, i % 97), i * 0.37 from n;
create index tb on t(b);
select count(*), sum(c), max(b) from t where b like '%a%1%';
select substr(b, 1, 2) k, count(*), avg(c) from t group by k order by 2 desc, 1 limit 3;
select count(*) from t x join t y on x.b = y.b where x.a % 3 = 0;
update t set c = c + 1, b = upper(b) where a % 5 = 0;
"""


def counted(bench: Bench, mode: str, command: list[str]) -> list[Word]:
    run = bench.run(*command)
    return [*run[:2], "--coverage", mode, "--functions-include-module", "libsqlite3", *run[2:]]


def cost(bench: Bench, name: str, command: list[str]) -> Row:
    variants: list[list[Word]]
    variants = [[*command], counted(bench, "blocks", command), counted(bench, "functions", command)]
    if len({bench.output(*variant) for variant in variants}) != 1:
        raise RuntimeError(f"{name} printed something else when it was counted")
    rounds = [[bench.measure(*variant).wall_s for variant in variants] for _ in range(ROUNDS)]
    bare, blocks, functions = map(min, zip(*rounds))
    ours = f"blocks {blocks / bare:.2f}x, functions {functions / bare:.2f}x"
    return Row(f"counting {name}", ours, f"alone: {bare:.2f} s", "at most 2x", blocks <= 2 * bare)


def agreement(bench: Bench, name: str, command: list[str]) -> Row:
    truth = executions(command, bench.folder)
    bench.output(*counted(bench, "blocks", command))
    coverage = json.loads(bench.output(bench.causeway, "coverage", bench.recording, "--json"))
    # Valgrind does not take these sections for part of the executable.
    rows = [row for row in coverage["entries"] if row["function"] not in ("_init", "_fini")]
    equal = sum(row["count"] == truth[row["address"]] for row in rows)
    nr_functions = len(coverage["functions"])
    ours = f"{equal:,} of {len(rows):,} equal"
    ours += f"; {nr_functions:,} of {nr_functions + len(coverage['uncounted']):,} functions patched"
    return Row(f"blocks of {name}", ours, "callgrind", "all equal", equal == len(rows))


def counting(bench: Bench) -> Iterator[Row]:
    shells = [path for path in os.environ.get(SHELLS_VARIABLE, "").split(":") if path]
    for shell in shells or ["sqlite3"]:
        name = Path(shell).name
        yield cost(bench, name, [shell, ":memory:", SQL.format(rows=400_000)])
        if shells:
            yield agreement(bench, name, [shell, ":memory:", SQL.format(rows=3000)])
    compiler = bench.output("cc", "-print-prog-name=cc1").strip()
    zstd = ["zstd", "--single-thread", "--no-asyncio", "--no-progress", "-6", "-c"]
    yield cost(bench, "zstd", [*zstd, compiler])
    yield agreement(bench, "zstd", [*zstd, __file__])

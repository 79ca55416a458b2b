"""What --functions costs beside uftrace, what it can patch, and whether callgrind counts alike."""

import collections
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from callgrind import calls
from counting import SHELLS_VARIABLE, SQL
from harness import Bench, Row, Word, size_of

ROUNDS = 3
CALLS = 8_000_000
MANY_FUNCTIONS = 10_000
UFTRACE = ["uftrace", "record", "--no-libcall", "--no-event", "-P."]
# The least of a shell, for Debian's archive of SQLite: its own shell is stripped.
SHELL = """
#include <sqlite3.h>
#include <stdio.h>
static int print(void *unused, int count, char **values, char **names)
{
    return puts(values[count - 1]) < 0;
}
int main(int argc, char **argv)
{
    sqlite3 *base;
    return sqlite3_open(argv[1], &base) || sqlite3_exec(base, argv[2], print, NULL, NULL);
}
"""


def traced(bench: Bench, *command: Word) -> list[Word]:
    run = bench.run(*command)
    options = ["--functions=.", "--functions-restrict-module", f"^{Path(str(command[0])).name}$"]
    return [*run[:2], *options, *run[2:]]


def functions_of(bench: Bench, program: Word) -> Any:
    listing = bench.output(bench.causeway, "run", "--functions=.", "--dry-run", "--json", program)
    return json.loads(listing)["modules"][0]["functions"]


def uftrace_calls(bench: Bench) -> int:
    rows = bench.output("uftrace", "report", "-f", "call").splitlines()[2:]
    return sum(int(row.split()[0]) for row in rows)


def cost(bench: Bench, name: str, floor_ns: float, *command: Word) -> Iterator[Row]:
    if bench.output(*command) != bench.output(*traced(bench, *command)):
        raise RuntimeError(f"{name} printed something else when it was traced")
    rounds = []
    for _ in range(ROUNDS):
        shutil.rmtree(bench.folder / "uftrace.data", ignore_errors=True)
        whole_s = bench.measure(*traced(bench, *command)).cpu_s
        report = bench.report()
        program_s = report["processes"][0]["cpu_ns"] / 1e9
        their_s = bench.measure(*UFTRACE, *command).cpu_s
        rounds.append((bench.measure(*command).cpu_s, program_s, whole_s, their_s))
    bare_s, program_s, whole_s, their_s = map(min, zip(*rounds))
    count, their_count = sum(span["count"] for span in report["spans"]), uftrace_calls(bench)
    program, whole = ((each_s - bare_s) * 1e9 / count for each_s in (program_s, whole_s))
    theirs = (their_s - bare_s) * 1e9 / their_count
    size = size_of(bench.recording) / count
    yield Row(
        f"a traced call in {name}",
        f"{program:.1f} ns, {program / floor_ns:.2f}x",
        f"two TSC reads: {floor_ns:.1f} ns",
        "at most 2.3x",
        program <= 2.3 * floor_ns,
    )
    yield Row(
        "with the recorder",
        f"{whole:.1f} ns, {whole / theirs:.2f}x",
        f"uftrace: {theirs:.0f} ns, on {their_count / count:.0%} of the calls",
        "at most 0.5x",
        whole <= theirs / 2,
    )
    their_size = size_of(bench.folder / "uftrace.data") / their_count
    yield Row("its disk", f"{size:.2f} B", f"uftrace: {their_size:.0f} B", "at most 4 B", size <= 4)


def agreement(bench: Bench, name: str, command: list[str]) -> Iterator[Row]:
    functions = functions_of(bench, command[0])
    patched = [row for row in functions if row["status"] in ("traced", "counted")]
    share = len(patched) / len(functions)
    ours = f"{len(patched):,} of {len(functions):,}, {share:.1%}"
    yield Row(f"functions patched in {name}", ours, "", "99%", share >= 0.99)

    arcs = calls(command, bench.folder)
    bench.output(*traced(bench, *command))
    ours_by_name = collections.Counter(
        {row["name"]: row["calls"] for row in bench.report()["function_tracing"]["functions"]}
    )
    truth: dict[str, int] = collections.Counter()
    own_arcs: dict[str, int] = collections.Counter()
    for row in patched:
        for site, count in arcs[row["address"]].items():
            truth[row["name"]] += count
            own_arcs[row["name"]] += count if 0 <= site - row["address"] < row["bytes"] else 0
    # Valgrind knows neither these sections nor that symbol, which has no size.
    names = {row["name"] for row in patched} - {"_init", "_fini", "register_tm_clones"}
    unequal = [name for name in names if ours_by_name[name] != truth[name]]
    loops = [name for name in unequal if 0 < truth[name] - ours_by_name[name] <= own_arcs[name]]
    yield Row(
        "their counts",
        f"{len(names) - len(unequal):,} of {len(names):,} equal",
        f"callgrind, which in {len(loops)} takes a loop to the first byte for a call",
        "equal but for those",
        unequal == loops,
    )


def start_up(bench: Bench) -> Row:
    source = bench.folder / "many.s"
    step = "imul $3, %rbx, %rax\nadd %rax, %rbx\ncmp $9, %rbx\nje 1f\nmov %rbx, (%rdi)\n" * 20
    function = (
        ".p2align 4\n.type {0}, @function\n{0}:\n.cfi_startproc\npush %rbx\n"
        ".cfi_def_cfa_offset 16\n{1}1: pop %rbx\n.cfi_def_cfa_offset 8\nret\n"
        ".cfi_endproc\n.size {0}, . - {0}\n"
    )
    functions = "".join(function.format(f"f{number}", step) for number in range(MANY_FUNCTIONS))
    main = ".globl main\nmain: xor %eax, %eax\nret\n.section .note.GNU-stack\n"
    source.write_text(functions + main)
    program = bench.compile(str(source))
    count = sum(row["status"] == "traced" for row in functions_of(bench, program))
    ours, theirs = (
        min(bench.measure(*command).wall_s for _ in range(ROUNDS))
        for command in (traced(bench, program), [*UFTRACE, program])
    )
    return Row(
        f"a whole run that patches {count:,} functions of 100 instructions",
        f"{ours:.2f} s",
        f"uftrace: {theirs:.2f} s",
        "under 1 s",
        ours < 1 and count >= MANY_FUNCTIONS,
    )


def call_tracing(bench: Bench) -> Iterator[Row]:
    floor_ns = float(bench.output(bench.compile("regions.c"), "time", 200_000).split()[1])
    yield from cost(bench, "calls.c", floor_ns, bench.compile("calls.c"), CALLS)
    shells = [path for path in os.environ.get(SHELLS_VARIABLE, "").split(":") if path]
    if not shells:
        (bench.folder / "sqlite.c").write_text(SHELL)
        shells = [str(bench.compile(str(bench.folder / "sqlite.c"), "-l:libsqlite3.a", "-lm"))]
    for shell in shells:
        name = Path(shell).name
        yield from cost(bench, name, floor_ns, shell, ":memory:", SQL.format(rows=30_000))
        yield from agreement(bench, name, [shell, ":memory:", SQL.format(rows=3000)])
    yield start_up(bench)

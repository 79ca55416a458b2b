"""Reading the findings of a report."""

import json
import re

# Every program has one of these, so a twin may too.
HOT_SPOTS = {"hot-function", "hot-kernel", "waiting", "slow-imports"}


def findings_of(causeway, *flags, path=None):
    """By rule, after checking what holds for any input."""
    report = json.loads(causeway("report", path or causeway.recording, "--json", *flags).stdout)
    rows = report["findings"]
    stakes = [row["at_stake_ns"] for row in rows]
    assert len(rows) <= 5 and stakes == sorted(stakes, reverse=True)
    assert sum(stakes) <= report["wall_ns"] and all(stakes)
    assert all(row["title"] and row["evidence"] and row["advice"] for row in rows)
    for amount, unit in re.findall(r"during ([\d.]+) (m?s) of work", str(rows)):
        assert float(amount) * {"ms": 1e6, "s": 1e9}[unit] <= 1.005 * report["wall_ns"]
    return {row["rule"]: row for row in reversed(rows)}


def faults(findings):
    return set(findings) - HOT_SPOTS


def worst(findings):
    return max(findings.values(), key=lambda row: row["at_stake_ns"])

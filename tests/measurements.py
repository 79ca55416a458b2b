"""
Takes a measurement again when it is off, since a shared machine disturbs a few in every thousand.

A crash, a hang or a wrong exact value is never tried again: the rare ones are the faults to find.
"""

import numbers

import pytest
from _pytest.runner import runtestprotocol

APPROXIMATE = type(pytest.approx(0)).__base__


def is_inexact(op, *sides):
    if op in ("<", "<=", ">", ">="):
        return all(isinstance(side, numbers.Real) for side in sides)
    return any(isinstance(side, APPROXIMATE) for side in sides)


def is_wrong_verdict(item, failure):
    """Not from a helper: those check exit statuses, and that recordings are whole."""
    return (
        item.get_closest_marker("judged_by_time")
        and failure.errisinstance((AssertionError, KeyError))
        and failure.traceback[-1].name.startswith("test_")
    )


class Measurements:
    def __init__(self, nr_tries):
        self.nr_tries = nr_tries
        self.was_inexact = self.is_off = False
        self.repeated = []

    def pytest_assertrepr_compare(self, op, left, right):
        self.was_inexact = is_inexact(op, left, right)

    def pytest_runtest_makereport(self, item, call):
        if call.when == "call" and call.excinfo:
            is_inexact_miss = self.was_inexact and call.excinfo.errisinstance(AssertionError)
            self.is_off = is_inexact_miss or is_wrong_verdict(item, call.excinfo)

    def pytest_runtest_protocol(self, item, nextitem):
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for nr_left in reversed(range(self.nr_tries)):
            self.was_inexact = self.is_off = False
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
            if not (self.is_off and nr_left):
                break
            crash = reports[1].longrepr.reprcrash
            self.repeated.append(f"{item.nodeid}:{crash.lineno}: {crash.message.splitlines()[0]}")
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def pytest_terminal_summary(self, terminalreporter):
        if self.repeated:
            terminalreporter.section("measurements that were off, and were taken again")
        for line in self.repeated:
            terminalreporter.line(line)

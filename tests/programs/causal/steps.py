"""heavy() takes three quarters of the time."""

import sys
import time

import causeway


def count(limit):
    return sum(number * number for number in range(limit))


def heavy():
    return count(30_000)


def light():
    return count(10_000)


deadline = time.monotonic() + float(sys.argv[1])
while time.monotonic() < deadline:
    causeway.latency_begin("call")
    heavy()
    causeway.latency_end("call")
    light()
    causeway.progress("step")

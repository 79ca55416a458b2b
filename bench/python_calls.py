"""Makes calls from Python to Python. Prints the thread's CPU time for each, in nanoseconds.

Usage: python_calls.py CALLS ROUNDS [cprofile]
"""

import cProfile
import sys
import time


# Each adds one to its argument, so the result is the number of calls.
def leaf(count: int) -> int:
    return count + 1


def middle(count: int) -> int:
    return leaf(leaf(count)) + 1


def outer(count: int) -> int:
    return middle(count) + 1


def time_calls(calls: int) -> float:
    count = 0
    start_ns = time.thread_time_ns()
    for _ in range(calls // 4):
        count = outer(count)
    return (time.thread_time_ns() - start_ns) / count


if sys.argv[3:] == ["cprofile"]:
    profiler = cProfile.Profile()
    profiler.enable()
print(min(time_calls(int(sys.argv[1])) for _ in range(int(sys.argv[2]))))

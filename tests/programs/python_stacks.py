"""Python stacks of known shapes. Usage: python_stacks.py CASE [LIBRARY]"""

import ctypes
import sys
import threading
import time


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(20_000): pass  # fmt: skip # noqa: E701 # line: hot


class Model:
    def __init__(self):
        self.größe()

    def größe(self):
        spin(0.1)


def numbers():
    yield spin(0.1)


def called_back():
    spin(0.1)


def through_native_code():
    library = ctypes.CDLL(sys.argv[2])
    library.native_work()  # line: native
    library.native_caller(ctypes.CFUNCTYPE(None)(called_back))


def in_thread():
    spin(0.1)


def mixed():
    Model()
    sum(1 for _ in numbers())
    through_native_code()
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()


def descend(depth):
    return descend(depth - 1) if depth else spin(0.25)


def deep():
    sys.setrecursionlimit(200_000)
    descend(100_000 if sys.version_info >= (3, 11) else 5_000)


def short_lived():
    """Each code object takes the addresses of the one before."""
    for number in range(10, 20):
        scope = {"spin": spin}
        exec(compile("def made(): spin(0.03)\nmade()", f"file{number}.py", "exec"), scope)
        scope.clear()


class Stepper:
    def __getitem__(self, depth):
        if depth:
            return sum(self[depth - 1] for _ in range(2)) + max([0], key=lambda x: x)
        try:
            raise KeyError
        except KeyError:
            return 1


def churn():
    """Calls and returns of every kind, so that samples catch frames half made."""
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        assert Stepper()[8] == 256


def nap():
    time.sleep(0.3)  # line: nap


def waits():
    thread = threading.Thread(target=nap)
    thread.start()
    thread.join()


def launch(library):
    library.launch()  # line: launch


def _engine_run_backward(library):
    library.launch_from_autograd_thread()


def launches():
    library = ctypes.CDLL(sys.argv[2])
    for _ in range(3):
        launch(library)
    _engine_run_backward(library)  # line: backward


globals()[sys.argv[1]]()

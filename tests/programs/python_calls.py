"""Calls of known number. Usage: python_calls.py CASE [LIBRARY]"""

import math
import sys
import time


def leaf(value=0):
    return value


class Shape:
    def area(self):
        def inner():
            return leaf()

        return inner()


def fails(depth):
    if not depth:
        raise KeyError
    fails(depth - 1)


def three():
    yield from (1, 2, 3)


def in_child(count):
    for _ in range(count):
        leaf()


def kinds():
    import multiprocessing
    import subprocess
    import threading

    for _ in range(5):
        Shape().area()
        try:
            fails(3)
        except KeyError:
            assert list(three()) == [1, 2, 3]
    workers = [threading.Thread(target=in_child, args=(10,)) for _ in range(3)]
    for method, count in (("fork", 100), ("spawn", 1000)):
        workers.insert(
            0, multiprocessing.get_context(method).Process(target=in_child, args=(count,))
        )
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    subprocess.run([sys.executable, "-I", "-S", __file__, "child"], env={}, check=True)


def child():
    in_child(10_000)


def descend(depth):
    return descend(depth - 1) + 1 if depth else 0


def deep():
    import threading

    sys.setrecursionlimit(200_000)
    threading.stack_size(256 << 10)
    thread = threading.Thread(target=lambda: print(descend(100_000)))
    thread.start()
    thread.join()
    print(descend(100_000))
    sys.setrecursionlimit(500)
    try:
        descend(1000)
    except RecursionError:
        print("too deep")


async def worker(asyncio, steps):
    for _ in range(steps):
        leaf()
        await asyncio.sleep(0)


def tasks():
    import asyncio

    async def main():
        named = asyncio.create_task(worker(asyncio, 7), name="named")
        await asyncio.gather(named, worker(asyncio, 3), worker(asyncio, 5))

    asyncio.run(main())
    leaf()


class Stack(list):
    pass


def c_calls():
    stack = Stack()
    for number in range(10):
        push = stack.append
        push(math.sqrt(number))
        stack.append(len(stack))
        sorted(stack[:2], key=leaf)
        try:
            math.sqrt(-1)
        except ValueError:
            dict.fromkeys(stack)


class Loud:
    def __repr__(self):
        print("repr was called")


def takes(number, text, thing, *rest, flag=None):  # line: takes
    return lambda: number


def labels():
    takes(1, "a" * 40, Loud(), flag=2.5)


def unwanted():
    leaf()


def wanted():
    (lambda: leaf(1))()
    unwanted()


def filters():
    import textwrap

    wanted()
    textwrap.indent("one line", " ", leaf)


class Range:
    def __init__(self, library):
        self.library = library

    def __enter__(self):
        self.library.push_range()
        time.sleep(0.02)

    def __exit__(self, *exception):
        time.sleep(0.02)
        self.library.pop_range()


def crossing():
    import ctypes

    for _ in range(3):
        with Range(ctypes.CDLL(sys.argv[2])):
            time.sleep(0.02)


def own_tools():
    """Prints what the program's own hooks hear, and what it can see of any others."""
    heard = []

    def listen(frame, event, argument):
        heard.append((frame.f_code.co_name, event))
        return listen

    print(sys.getprofile(), sys.gettrace(), sorted(sys.modules), sys.path, len(sys.meta_path))
    for install in (sys.setprofile, sys.settrace):
        install(listen)
        Shape().area()
        sum(three())
        install(None)
    print(heard)


if __name__ == "__main__":
    globals()[sys.argv[1]]()

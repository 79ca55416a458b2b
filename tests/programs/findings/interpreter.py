"""interpreter.py CASE [fixed]: a way to waste a Python program's time, or its twin."""

import hashlib
import importlib
import sys
import threading
import time

IS_FIXED = len(sys.argv) > 2


def count(seconds=0.2):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        total = 0
        for number in range(10_000):
            total += number


def digest():
    data, end = bytes(1 << 20), time.thread_time() + 0.2
    while time.thread_time() < end:
        hashlib.sha256(data)


def poll():
    while True:
        time.sleep(0.001)


def gil():
    threads = [threading.Thread(target=digest if IS_FIXED else count) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def poller():
    threading.Thread(target=poll, daemon=True).start()
    count(0.4)


def loader():
    module = importlib.import_module("torch.utils.data.dataloader")
    for _ in module.DataLoader(0 if IS_FIXED else 0.04):  # line: loader
        count(0.01)


def imports():
    importlib.import_module("heavy")  # line: imports


globals()[sys.argv[1]]()

"""Works for a second under 30 Python frames, each of a function of its own."""

import time

DEPTH = 30


def work() -> None:
    end = time.thread_time() + 1
    while time.thread_time() < end:
        sum(len(str(value)) for value in range(2000))


scope = {f"level{DEPTH - 3}": work}
for level in range(DEPTH - 3):
    source = f"def level{level}():\n    return level{level + 1}()\n"
    exec(compile(source, f"library/module{level}.py", "exec"), scope)
scope["level0"]()

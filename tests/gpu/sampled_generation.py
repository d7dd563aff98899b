"""What sampling adds to GPT-2 generation, and how much of a core the watcher takes.

Two processes differ by more than that. So this one has its watcher stopped and started by
ptrace, and sets each turn against its neighbours.
"""

import ctypes
import json
import os
import random
import select
import statistics
import sys
import time
from pathlib import Path

from workloads import gpt2_generator

SEIZE, INTERRUPT, CONTINUE, ALL_CHILDREN, FUTEX = 0x4206, 0x4207, 7, 0x40000000, "202"


def serve(task, orders, answers):
    """The watcher is stopped only in its pause, where it holds no lock."""
    thread, ptrace = int(task.name), ctypes.CDLL(None).ptrace
    assert ptrace(SEIZE, thread, None, None) == 0
    state = b"1"
    while order := os.read(orders, 1):
        while order == b"0" != state:
            ptrace(INTERRUPT, thread, None, None)
            os.waitpid(thread, ALL_CHILDREN)
            if (task / "syscall").read_text().split()[0] in (FUTEX, "219"):
                break
            ptrace(CONTINUE, thread, None, None)
            time.sleep(0.001)
        if order == b"1" != state:
            ptrace(CONTINUE, thread, None, None)
        os.write(answers, state := order)


def share_of_a_core(task, action):
    before = int((task / "schedstat").read_text().split()[0]), time.monotonic_ns()
    action()
    used = int((task / "schedstat").read_text().split()[0]) - before[0]
    return used / (time.monotonic_ns() - before[1])


def main(seconds):
    generate = gpt2_generator(tokens=1)
    for _ in range(50):
        generate()
    tasks = Path(f"/proc/{os.getpid()}/task").iterdir()
    task = next(task for task in tasks if (task / "comm").read_text() == "cudaspy\n")
    busy = share_of_a_core(task, lambda: [generate() for _ in range(150)])
    orders, answers = os.pipe(), os.pipe()
    if not (child := os.fork()):
        os.close(orders[1])
        serve(task, orders[0], answers[1])
        os._exit(0)
    os.close(answers[1])
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

    def turn(order):
        """The thread keeps its core meanwhile."""
        os.write(orders[1], order)
        while not select.select([answers[0]], [], [], 0)[0]:
            pass
        assert os.read(answers[0], 1)
        start = time.perf_counter()
        generate()
        return time.perf_counter() - start

    ratios, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        times = {order: turn(order) for order in random.sample([b"0", b"1"], 2)}
        ratios.append(times[b"1"] / times[b"0"])
    os.close(orders[1])
    os.waitpid(child, 0)
    time.sleep(3)
    idle = share_of_a_core(task, lambda: time.sleep(2))
    ratios.sort()
    middle, reach = len(ratios) // 2, round(len(ratios) ** 0.5)
    interval = ratios[middle - reach], ratios[middle + reach]
    result = {"ratio": statistics.median(ratios), "interval": interval, "busy": busy, "idle": idle}
    print(json.dumps(result))


main(float(sys.argv[1]))

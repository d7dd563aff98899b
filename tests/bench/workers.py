"""The Python programs of the benchmark: workers.py launch LIBRARY, or workers.py gpt2 SOCKET."""

import ctypes
import os
import sys
import time
from multiprocessing.connection import Client
from pathlib import Path

from bypass import Bypass

PYTHON_FRAMES = 30
TOKENS = 4


def launch(library, depth=PYTHON_FRAMES):
    if depth > 2:
        return launch(library, depth - 1)
    return ctypes.CDLL(library).measure(b"launch")


def gpt2(address):
    """Answers each list of whether to bypass the shim with the seconds of as many generations."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "gpu"))
    from workloads import gpt2_generator

    generate = gpt2_generator(TOKENS)
    for _ in range(3):
        generate().cpu()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # All workers share one processor.
    bypass = Bypass() if "CUDASPY_OUTPUT" in os.environ else None

    def seconds(is_bypassed):
        if bypass:
            bypass.set(is_bypassed)
        start = time.perf_counter()
        generate().cpu()
        return time.perf_counter() - start

    with Client(address) as master:
        while plan := master.recv():
            seconds(False)  # Other workers have had the caches since this one's last turn.
            master.send([seconds(is_bypassed) for is_bypassed in plan])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

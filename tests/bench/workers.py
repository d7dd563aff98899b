"""The Python programs of the benchmark: workers.py launch LIBRARY, or workers.py gpt2."""

import ctypes
import sys
import time
from pathlib import Path

PYTHON_FRAMES = 30


def launch(library, depth=PYTHON_FRAMES):
    if depth > 2:
        return launch(library, depth - 1)
    return ctypes.CDLL(library).measure(b"launch")


def gpt2():
    """Generates 32 tokens for each line of input."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "gpu"))
    from workloads import gpt2_generator

    generate = gpt2_generator()
    for _ in sys.stdin:
        start = time.perf_counter()
        generate().cpu()
        print("MEASURED gpt2", time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

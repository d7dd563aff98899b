"""The profilers that the benchmark compares, and how to run a command under each."""

import glob
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CUDASPY_BUILD", HERE.parents[1] / "build")).resolve()
SCRATCH = tempfile.TemporaryDirectory(prefix="cudaspy-bench-")
HAS_GPU = bool(shutil.which("nvidia-smi"))
NSYS = shutil.which("nsys") or next(iter(glob.glob("/opt/nvidia/nsight-*/*/host/*-x64/nsys")), None)
WORKERS = [sys.executable, HERE / "workers.py"]
LIMIT_SECONDS = 300


def under(tool):
    """The words that go before a command."""
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    shim = [
        f"LD_PRELOAD={BUILD}/lib/libcudaspy.so",
        f"CUDASPY_OUTPUT={folder}",
        "CUDASPY_REPORT=off",
    ]
    nsys = [NSYS, "profile", "-t", "cuda", "-o", f"{folder}/trace"]
    return {
        "bare": ["env"],
        "cudaspy": ["env", *shim],
        "uftrace": ["uftrace", "record", "--force", "-d", f"{folder}/trace"],
        "CUPTI activity": ["env", f"CUDA_INJECTION64_PATH={BUILD}/tests/libcupti_tracer.so"],
        "nsys": [*nsys, "--sample=none"],
        "nsys backtraces": [*nsys, "--cudabacktrace=all:0"],
    }[tool]


def output_of(*command):
    """An alarm keeps the limit, since a wait with a timeout polls, and so adds to the times."""

    def give_up(*_):
        raise TimeoutError(f"{command} took over {LIMIT_SECONDS} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(LIMIT_SECONDS)
    try:
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout
    finally:
        signal.alarm(0)


def seconds_for(*command):
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def seconds_and_peak_bytes(*command):
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def gpu_peers():
    return ["CUPTI activity", *["nsys", "nsys backtraces"] * bool(NSYS)] if HAS_GPU else []

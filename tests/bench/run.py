#!/usr/bin/env python3
"""Runs bare, cudaspy and its peers in turn, and prints what each adds.

    run.py [BUILD_FOLDER [--calls-only]]

uftrace takes part if it is installed; CUPTI, Nsight Systems and the frameworks if there is a GPU.
"""

import collections
import concurrent.futures
import glob
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else HERE.parents[1] / "build").resolve()
SCRATCH = tempfile.TemporaryDirectory(prefix="cudaspy-bench-")
HAS_GPU = bool(shutil.which("nvidia-smi"))
NSYS = shutil.which("nsys") or next(iter(glob.glob("/opt/nvidia/nsight-*/*/host/*-x64/nsys")), None)
WORKERS = [sys.executable, HERE / "workers.py"]
FIRST_CALLS = {
    "PyTorch": "import torch; torch.zeros(1, device='cuda').item()",
    "CuPy": "import cupy; cupy.zeros(1).get()",
    "JAX": "import jax; jax.numpy.zeros(1).block_until_ready()",
}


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
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def seconds_for(*command):
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def gpu_peers():
    return ["CUPTI activity", *["nsys", "nsys backtraces"] * bool(NSYS)] if HAS_GPU else []


def per_call():
    names = ["shallow", "deep", "getter", "launch"] + ["1-thread", "16-threads"] * (
        os.cpu_count() >= 16
    )
    peers = ["uftrace"] * bool(shutil.which("uftrace")) + gpu_peers()
    samples = collections.defaultdict(list)
    for turn in range(5):
        for tool in ["bare", "cudaspy", *peers * (turn == 0 or not HAS_GPU)]:
            native = [
                name
                for name in names
                if name != "launch" and ("thread" not in name or tool not in peers)
            ]
            text = output_of(*under(tool), BUILD / "tests/call_cost", *native)
            if tool != "uftrace":  # It follows only the main program's calls.
                text += output_of(
                    *under(tool), *WORKERS, "launch", BUILD / "tests/libcall_cost_library.so"
                )
            for name, ns in re.findall(r"MEASURED (\S+) (\S+)", text):
                samples[tool, name].append(float(ns))

    median = {key: statistics.median(values) for key, values in samples.items()}
    print(f"{'ns per call':<18}" + "".join(f"{name:>18}" for name in names))
    print(f"{'bare':<18}" + "".join(f"{median['bare', name]:>18.1f}" for name in names))
    for tool in ["cudaspy", *peers]:
        cells = []
        for name in names:
            added = median.get((tool, name), 0) - median["bare", name]
            ratio = added / (median["cudaspy", name] - median["bare", name])
            cell = f"{added:+.1f}" + (f" ({ratio:.1f}x)" if tool in peers else "")
            cells.append(cell if (tool, name) in median else "-")
        print(f"{tool:<18}" + "".join(f"{cell:>18}" for cell in cells))


def start_up(name, command, turns):
    times = {"bare": [], "cudaspy": []}
    for _ in range(turns + 1):
        for tool, samples in times.items():
            samples.append(seconds_for(*under(tool), *command))
    bare, shimmed = (statistics.median(samples[1:]) for samples in times.values())
    added = f"{(shimmed - bare) * 1e3:+.2f} ms, {shimmed / bare:.3f}x"
    print(f"start-up of {name}: {bare * 1e3:.1f} ms bare, {added}")


def generation():
    """Several processes of each kind take turns, since two bare ones differ by a percent or so."""
    tools = ["bare", "cudaspy"] * 4 + ["CUPTI activity"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    workers = [subprocess.Popen([*under(t), *WORKERS, "gpt2"], text=True, **pipes) for t in tools]
    samples = [[] for _ in tools]

    def ask(worker):
        print(file=worker.stdin, flush=True)
        return float(next(line for line in worker.stdout if "MEASURED" in line).split()[-1])

    with concurrent.futures.ThreadPoolExecutor(len(workers)) as pool:
        list(pool.map(ask, workers))
    for _ in range(9):
        for worker, own in zip(workers, samples):
            own.append(ask(worker))
    for worker in workers:
        worker.stdin.close()
    medians = collections.defaultdict(list)
    for tool, worker, own in zip(tools, workers, samples):
        worker.wait()
        medians[tool].append(statistics.median(own))
    for tool, values in medians.items():
        ratio = statistics.mean(values) / statistics.mean(medians["bare"])
        each = " ".join(f"{value * 1e3:.1f}" for value in values)
        print(f"GPT-2, 32 tokens, {tool}: {ratio:.3f}x; ms in each process: {each}")


def reporting(name, *command):
    words = under("cudaspy")
    output_of(*words, *command)
    (profile,) = Path(words[2].split("=")[1]).glob("*.cudaspy")
    report = ["env", f"LD_LIBRARY_PATH={BUILD}/support", BUILD / "bin/cudaspy", "report"]
    one = statistics.median(seconds_for(*report, profile) for _ in range(3))
    for copy in range(999):
        shutil.copy(profile, profile.with_stem(str(copy)))
    size = profile.stat().st_size / 2**20
    thousand = seconds_for(*report, profile.parent)
    print(f"report on {name}: {size:.2f} MiB, {one:.2f} s; on 1,000 of them {thousand:.1f} s")
    shutil.rmtree(profile.parent)


def main():
    sys.stdout.reconfigure(line_buffering=True)
    per_call()
    start_up("a program without CUDA", ["ls", "/"], 300)
    if "--calls-only" in sys.argv:
        return
    if not HAS_GPU:
        print("No GPU: the calls above fail at once, and the other measures are left out.")
        return
    reporting("forest", BUILD / "demo/forest", "--query", "clock-rate", "--trees", "2")
    reporting("ResNet-18 training", sys.executable, HERE.parent / "gpu/workloads.py", "resnet")
    generation()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    for name, code in FIRST_CALLS.items():
        start_up(name, [sys.executable, "-c", code], 4)


if __name__ == "__main__":
    main()

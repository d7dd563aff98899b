"""The gate on a training loop with evaluation and logging, and on a server with random requests."""

import collections
import concurrent.futures
import functools
import json
import sys
import tempfile
from pathlib import Path

from rig import BUNDLE, LOG, SCRATCH, cudaspy, execute, guarded, is_at, row
from time_checks import LOCK

GATED = Path(__file__).with_name("gated.py")
LENGTHS, RERUNS = (100, 50, 300), 10
REGRESSIONS = {
    "training": ["sync", "rare", "evaluation", "query", "launches"],
    "server": ["sync", "rare", "token", "query", "allocation"],
}


def record(*arguments, **variables):
    folder = tempfile.mkdtemp(dir=SCRATCH)
    shim = {"LD_PRELOAD": str(BUNDLE / "lib/libcudaspy.so"), "CUDASPY_REPORT": "off"}
    command = [sys.executable, GATED, *map(str, arguments)]
    execute(command, CUDASPY_OUTPUT=folder, **{"OMP_NUM_THREADS": "1", **shim, **variables})
    return folder


def judged(baseline, *arguments, flags=(), **variables):
    folder = record(*arguments, **variables)
    return json.loads(cudaspy("report", "--format=json", "--baseline", baseline, *flags, folder))


def check_failure(name, change, report):
    failing = [f for f in report["findings"] if f["fails_gate"]]
    is_named = any(is_at(f["user_site"], GATED, f"# {name}: {change}") for f in failing)
    LOG.write(f"{name} {change}: {[f['message'] for f in failing]}\n")
    gate = report["gate"]
    row(f"{name} with {change}", gate["status"] == 1 and is_named, gate["message"])


def check_program(pool, name, first):
    baseline = SCRATCH / f"gated-{name}.json"
    cudaspy("baseline", "-o", baseline, first.result())
    reruns = {
        length: [pool.submit(judged, baseline, name, length, 1 + n) for n in range(RERUNS)]
        for length in LENGTHS
    }
    changed = {
        change: pool.submit(judged, baseline, name, LENGTHS[n % 3], 20 + n, change)
        for n, change in enumerate(REGRESSIONS[name])
    }
    for length, runs in reruns.items():
        gates = [run.result()["gate"] for run in runs]
        verdicts = dict(collections.Counter(gate["message"] for gate in gates))
        row(f"{name} of {length}", not any(gate["status"] for gate in gates), verdicts)
    for change, run in changed.items():
        check_failure(name, change, run.result())


def check_gate():
    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        firsts = {name: pool.submit(record, name, LENGTHS[0], 0) for name in REGRESSIONS}
        for name, first in firsts.items():
            guarded(check_program, pool, name, first)


def check_gate_times():
    """The runs take turns on the GPU, but for the last two, which share it."""
    baseline = SCRATCH / "gated-times.json"
    cudaspy("baseline", "--times", "-o", baseline, record("steady", 200, 0))
    timed = functools.partial(judged, baseline, "steady", flags=["--max-slowdown", "10"])
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        reruns = [pool.submit(timed, 200, 0, **LOCK) for _ in range(20)]
        changed = {c: pool.submit(timed, 200, 0, c, **LOCK) for c in ["kernel", "pause", "stall"]}
    gates = [run.result()["gate"] for run in reruns]
    LOG.writelines(f"{gate['message']}\n" for gate in gates)
    passes = sum(gate["status"] == 0 for gate in gates)
    row("reruns at 10%", passes == len(gates), f"{passes} of {len(gates)} pass")
    for change, run in changed.items():
        check_failure("steady", change, run.result())
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        gates = [report["gate"] for report in pool.map(timed, [2000] * 2, [0] * 2)]
    row("a shared GPU", all(gate["status"] == 3 for gate in gates), gates[0]["message"])

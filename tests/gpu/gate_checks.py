"""The gate on a training loop with evaluation and logging, and on a server with random requests."""

import collections
import concurrent.futures
import json
import sys
import tempfile
from pathlib import Path

from rig import BUNDLE, LOG, SCRATCH, cudaspy, execute, guarded, is_at, row

GATED = Path(__file__).with_name("gated.py")
LENGTHS, RERUNS = (100, 50, 300), 10
REGRESSIONS = {
    "training": ["sync", "rare", "evaluation", "query", "launches"],
    "server": ["sync", "rare", "token", "query", "allocation"],
}


def record(*arguments):
    folder = tempfile.mkdtemp(dir=SCRATCH)
    shim = {"LD_PRELOAD": str(BUNDLE / "lib/libcudaspy.so"), "CUDASPY_REPORT": "off"}
    command = [sys.executable, GATED, *map(str, arguments)]
    execute(command, CUDASPY_OUTPUT=folder, OMP_NUM_THREADS="1", **shim)
    return folder


def judged(baseline, *arguments):
    return json.loads(
        cudaspy("report", "--format=json", "--baseline", baseline, record(*arguments))
    )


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
        report = run.result()
        failing = [f for f in report["findings"] if f["fails_gate"]]
        is_named = any(is_at(f["user_site"], GATED, f"# {name}: {change}") for f in failing)
        LOG.write(f"{name} {change}: {[f['message'] for f in failing]}\n")
        gate = report["gate"]
        row(f"{name} with {change}", gate["status"] == 1 and is_named, gate["message"])


def check_gate():
    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        firsts = {name: pool.submit(record, name, LENGTHS[0], 0) for name in REGRESSIONS}
        for name, first in firsts.items():
            guarded(check_program, pool, name, first)

"""Steps and baselines on real frameworks. The runs share the machine, so each is under load."""

import collections
import concurrent.futures
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rig import BUNDLE, SCRATCH, cudaspy, execute, guarded, is_at, library_path, row

STEPPING = Path(__file__).with_name("stepping.py")
STEPS, REPEATS = 30, 20


def record(name, steps, *flags):
    folder = tempfile.mkdtemp(prefix=f"{name}-", dir=SCRATCH)
    shim = {"LD_PRELOAD": str(BUNDLE / "lib/libcudaspy.so"), "CUDASPY_REPORT": "off"}
    command = [sys.executable, STEPPING, name, str(steps), *flags]
    execute(command, CUDASPY_OUTPUT=folder, OMP_NUM_THREADS="1", **shim)
    return folder


def judged(run, *flags):
    return json.loads(cudaspy("report", "--format", "json", *flags, run.result()))


def check_count(name, run):
    steps = judged(run)["steps"]
    loop = steps["loop"] and f"{Path(steps['loop']['file']).name}:{steps['loop']['line']}"
    detail = f"{steps['count']} at {loop}, warm-up {steps['warmup']}, {steps['per_step']}"
    row(f"steps {name}", steps["count"] == STEPS, detail)


def check_baseline(name, first, regressed, *others):
    check_count(name, first)
    baseline = SCRATCH / f"{name}.json"
    cudaspy("baseline", "-o", baseline, first.result())
    gates = [judged(run, "--baseline", baseline)["gate"] for run in others]
    verdicts = collections.Counter(gate["message"] for gate in gates)
    row(f"unchanged {name}", not any(gate["status"] for gate in gates), dict(verdicts))
    report = judged(regressed, "--baseline", baseline)
    failing = [f for f in report["findings"] if f["fails_gate"]]
    if name == "jax_steps":  # XLA reads back on its own thread, so only the line before is known.
        is_named = any(f"{STEPPING.name}:" in f["evidence"] for f in failing)
    else:
        is_named = any(is_at(f["user_site"], STEPPING, f"site: {name}") for f in failing)
    row(f"regressed {name}", report["gate"]["status"] == 1 and is_named, report["gate"]["message"])


def check_steps():
    plan = [(STEPS,), (STEPS, "regressed"), (12,), (150,), *[(STEPS,)] * REPEATS]
    with concurrent.futures.ThreadPoolExecutor(24) as pool:
        runs = {
            name: [pool.submit(record, name, *arguments) for arguments in plan]
            for name in ("training", "cupy_steps", "jax_steps", "generating")
        }
        decoding = pool.submit(record, "decoding", STEPS)
        for name, own in runs.items():
            guarded(check_baseline, name, *own)
        guarded(check_count, "decoding", decoding)


def check_package():
    script = Path(__file__).with_name("package_workloads.py")
    paths = {
        "PYTHONPATH": str(BUNDLE / "python"),
        "LD_LIBRARY_PATH": library_path(BUNDLE / "support"),
    }
    done = subprocess.run(
        [sys.executable, script],
        env={**os.environ, **paths},
        stdout=subprocess.PIPE,
        text=True,
    )
    for line in done.stdout.splitlines():
        name, _, detail = line[5:].partition(": ")
        row(name, line.startswith("ok"), detail[:200])
    row("package", done.returncode == 0, f"exit status {done.returncode}")

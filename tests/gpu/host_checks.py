"""The shim's own CUDA calls change nothing for a program, even in CUDA's corners."""

import os
import shutil
import subprocess
import sys

from rig import BUNDLE, PROGRAMS, SCRATCH, execute, guarded, library_path, profile, row

SCENARIOS = """plain global-capture thread-capture relaxed-capture broken-capture reset fork
    sticky-error full-card exit-in-flight""".split()


def check_scenario(name):
    command = [PROGRAMS / "harmless", name]
    bare, run = execute(command), profile(*command)
    row(f"harmless {name}", bare == run.output, " ".join(bare.split())[:80])


def check_sanitizer(name):
    sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    folder = SCRATCH / f"sanitized-{name}"
    shim = (
        f"LD_PRELOAD={BUNDLE}/lib/libcudaspy.so",
        f"CUDASPY_OUTPUT={folder}",
        "CUDASPY_REPORT=off",
    )
    command = [sanitizer, "--target-processes", "all", "env", *shim, PROGRAMS / "harmless", name]
    output = execute(command, limit_s=20)
    is_quiet = output.endswith(" 0 errors\n")
    row(
        f"compute-sanitizer {name}",
        is_quiet and any(folder.glob("*.cudaspy")),
        output[-600:].strip(),
    )


DAEMONS = """
import glob, os, sys, threading, torch
x = torch.ones(1 << 20, device="cuda")
def work():
    while True:
        (x + x).sum().item()
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
for step in range(2000):
    (x * x).sum().item()
    if step == 1000 and sys.argv[1] == "truncated":
        os.truncate(*glob.glob(os.environ["CUDASPY_OUTPUT"] + "/*.cudaspy"), 0)
print("done", flush=True)
os._exit(5)
"""


def check_exit(how, words):
    """Other threads are in the driver when the report at exit begins."""
    variables = {
        "LD_PRELOAD": f"{BUNDLE}/lib/libcudaspy.so",
        "CUDASPY_OUTPUT": str(SCRATCH / f"exit-{how}"),
        "LD_LIBRARY_PATH": library_path(BUNDLE / "support"),
    }
    command = [sys.executable, "-c", DAEMONS, how]
    done = subprocess.run(
        command, env={**os.environ, **variables}, capture_output=True, text=True, timeout=60
    )
    is_right = (done.returncode, done.stdout) == (5, "done\n") and words in done.stderr
    row(f"exit {how}", is_right, f"status {done.returncode}, {done.stderr[:100]!r}")


def check_host():
    guarded(check_exit, "among-threads", "observed:")
    guarded(check_exit, "truncated", "truncated")
    for name in SCENARIOS:
        guarded(check_scenario, name)
    for name in ("plain", "reset"):
        guarded(check_sanitizer, name)

"""A run finds a slow kernel's line and leaves its fix alone, and that is quick under PyTorch."""

import json
import os
import sys
import time
from pathlib import Path

from rig import BUNDLE, LOG, PROGRAMS, SCRATCH, cudaspy, execute, guarded, is_at, row, seconds

SOURCE = Path(__file__).with_name("flawed.cu")
RULES = {
    "stride": "uncoalesced-access",
    "array": "local-memory",
    "division": "variable-division",
    "double": "accidental-double",
}
PYTORCH = """
import torch
x = torch.randn(4096, 4096, device="cuda")
for _ in range(100):
    torch.nn.functional.gelu(x).sin().softmax(1).t().contiguous().cumsum(1).mean(0)
torch.cuda.synchronize()
"""


def recorded(name, *command):
    folder = Path(os.environ.get("OUT", SCRATCH)) / f"inspect-{name}"
    shim = str(BUNDLE / "lib/libcudaspy.so")
    output = execute(command, LD_PRELOAD=shim, CUDASPY_OUTPUT=str(folder), CUDASPY_REPORT="off")
    LOG.write(f"\n===== {name}\n{output}{cudaspy('report', '--all', folder)}\n")
    return folder, output, json.loads(cudaspy("report", "--format", "json", folder))


def kernel_findings(report):
    return [finding for finding in report["findings"] if finding["kernel"]]


def check_flaw(name):
    _, slow_output, slow = recorded(f"{name}-slow", PROGRAMS / "flawed", name, "slow")
    _, fixed_output, fixed = recorded(f"{name}-fixed", PROGRAMS / "flawed", name, "fixed")
    found = [
        (f["rule"], f["severity"], is_at(f["site"], SOURCE, f"site: {name}"))
        for f in kernel_findings(slow)
    ]
    row(
        f"inspect {name}",
        found == [(RULES[name], "warning", True)]
        and not kernel_findings(fixed)
        and fixed["coverage"]["inspected_kernels"] == 1,
        f"{seconds(slow_output) / seconds(fixed_output):.2f}x slower than its fix; {found}; "
        f"fixed: {[f['message'] for f in kernel_findings(fixed)]}; {slow['coverage']['hints']}",
    )


def report_seconds(folder, wish):
    command = [BUNDLE / "bin/cudaspy", "report", folder]
    start = time.monotonic()
    execute(command, LD_LIBRARY_PATH=str(BUNDLE / "support"), CUDASPY_INSPECT=wish)
    return time.monotonic() - start


def check_pytorch():
    folder, _, report = recorded("pytorch", sys.executable, "-c", PYTORCH)
    added_s = report_seconds(folder, "1") - report_seconds(folder, "0")
    coverage, findings = report["coverage"], kernel_findings(report)
    row(
        "inspect under PyTorch",
        added_s < 1.1
        and coverage["inspected_kernels"] > 0
        and all(f["severity"] == "note" for f in findings),
        f"adds {added_s:.2f} s for {coverage['inspected_kernels']} kernels; "
        f"{[f['message'] for f in findings]}; {coverage['hints']}",
    )


def check_inspect():
    for name in RULES:
        guarded(check_flaw, name)
    guarded(check_pytorch)

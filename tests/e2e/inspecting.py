"""Builds kernels with nvcc, and reads what `cudaspy inspect` says of them."""

import functools
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, SCRATCH, Report, cudaspy, place, tool

KERNELS = ROOT / "tests/kernels"


@functools.cache
def compiled(source, *flags, name="kernels.o"):
    output = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / name
    subprocess.run(["nvcc", "-std=c++17", *flags, "-o", output, KERNELS / source], check=True)
    return output


def with_lines(source, architecture=90):
    return compiled(source, "-c", "-lineinfo", f"-arch=sm_{architecture}", "-Xcompiler=-fPIC")


def with_cuobjdump(*arguments, **variables):
    return cudaspy(*arguments, PATH=f"{tool('cuobjdump')}/bin:{os.environ['PATH']}", **variables)


def json_of(command, *arguments, **variables):
    done = with_cuobjdump(command, "--format", "json", *arguments, **variables)
    assert done.returncode == 0, done.stderr
    return Report(json.loads(done.stdout))


def summary(findings):
    return sorted((*place(f["site"]), f["severity"], f["rule"]) for f in findings)


def marks(source):
    """What the comments of a file expect, in the form of summary()."""
    lines = enumerate((KERNELS / source).read_text().splitlines(), 1)
    found = ((n, re.search(r"// (warning|note): (\S+)$", line)) for n, line in lines)
    return [(source, n, *match.groups()) for n, match in found if match]


def finding_in(report, kernel):
    (finding,) = [f for f in report["findings"] if f["kernel"] and f["kernel"]["name"] == kernel]
    return finding

"""Runs programs on the GPU, bare and under the shim, and prints the rows of the table."""

import collections
import dataclasses
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUNDLE = ROOT / "build-gpu"
PROGRAMS = BUNDLE / "programs"
SCRATCH = Path(tempfile.mkdtemp(prefix="cudaspy-gpu-"))
LOG = open(Path(os.environ.get("OUT", SCRATCH)) / "reports.txt", "w")  # noqa: SIM115
failures = []


def row(name, passed, detail):
    line = f"{'ok  ' if passed else 'FAIL'} {name:<32} {detail}"
    print(line, flush=True)
    print(line, file=LOG, flush=True)
    if not passed:
        failures.append(name)


def library_path(*folders):
    return ":".join([*map(str, folders), os.environ.get("LD_LIBRARY_PATH", "")])


def execute(command, limit_s=240, status=0, **variables):
    toolkit = library_path(BUNDLE / "cuda12") + ":/usr/local/cuda/lib64"
    is_python = command[0] == sys.executable
    environment = {**os.environ, **({} if is_python else {"LD_LIBRARY_PATH": toolkit}), **variables}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=limit_s)
    if done.returncode != status:
        raise RuntimeError(f"{command} exited {done.returncode}: {done.stderr[-1500:]}")
    return done.stdout


def cudaspy(*arguments):
    return execute([BUNDLE / "bin/cudaspy", *arguments], LD_LIBRARY_PATH=str(BUNDLE / "support"))


@dataclasses.dataclass
class Profiled:
    output: str
    report: dict
    cupti: collections.Counter  # (API, enclosing library call or "") -> calls

    def calls(self):
        return {api["name"]: api["calls"] for api in self.report["apis"]}

    def problems(self):
        return [f for f in self.report["findings"] if f["severity"] != "note"]


def read_cupti_counts(folder):
    counts = collections.Counter()
    for path in folder.glob("*.counts"):
        for name, count in struct.iter_unpack("120sQ", path.read_bytes()):
            if count:
                api, beneath = name.split(b"\0")[0].decode().split(" ")
                counts[re.sub(r"(_v\d+|_pt..)+$", "", api), beneath] += count
    return counts


def profile(*command, cupti=False, **variables):
    name = f"{Path(str(command[-1])).name[:40]}-{variables.get('CUDASPY_GPU_TIME', '')}-"
    folder = Path(tempfile.mkdtemp(prefix=name, dir=SCRATCH))
    if cupti:
        variables.update(
            CUDA_INJECTION64_PATH=str(PROGRAMS / "cupti_counter.so"), CUPTI_COUNTS=str(folder)
        )
    output = execute(
        command,
        LD_PRELOAD=str(BUNDLE / "lib/libcudaspy.so"),
        CUDASPY_OUTPUT=str(folder),
        CUDASPY_REPORT="off",
        **variables,
    )
    counts = read_cupti_counts(folder)
    text = cudaspy("report", "--all", folder)
    LOG.write(f"\n===== {' '.join(map(str, command))}\n{output}{text}{dict(counts) or ''}\n")
    return Profiled(output, json.loads(cudaspy("report", "--format", "json", folder)), counts)


def seconds(output):
    return float(re.search(r" in ([\d.]+) s\b", output)[1])


def line_of(path, text):
    lines = Path(path).read_text().splitlines()
    return next(
        n
        for n, line in enumerate(lines, 1)
        if line.endswith(text) or text + "(" in line or text + "," in line
    )


def is_at(frame, path, text):
    name = Path(path).name
    return bool(frame) and (Path(frame["file"] or "").name, frame["line"]) == (
        name,
        line_of(path, text),
    )


def guarded(check, *arguments):
    try:
        check(*arguments)
    except Exception as error:  # One broken check must not hide the others.
        row(" ".join([check.__name__, *map(str, arguments[:1])]), False, repr(error))

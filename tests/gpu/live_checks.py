"""cudaspy top and report --last against a running PyTorch program, and the table of two ranks."""

import concurrent.futures
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from rig import BUNDLE, LOG, SCRATCH, cudaspy, execute, guarded, is_at, line_of, row

SERVING = Path(__file__).with_name("serving.py")
OUT = Path(os.environ.get("OUT", SCRATCH))
REFRESHES = 4


def under_shim(folder):
    shim = str(BUNDLE / "lib/libcudaspy.so")
    return {"LD_PRELOAD": shim, "CUDASPY_REPORT": "off", "CUDASPY_OUTPUT": str(folder)}


def shown(*arguments):
    text = cudaspy(*arguments)
    LOG.write(f"\n===== cudaspy {' '.join(map(str, arguments))}\n{text}")
    return text


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check_top(server):
    before = children_seconds()
    text = shown("top", "--count", str(REFRESHES), str(server.pid))
    each = (children_seconds() - before) / REFRESHES
    print(text[text.rindex("cudaspy top:") :])
    own = statistics.median(float(server.stdout.readline()) for _ in range(REFRESHES - 1))
    rates = [float(rate) for rate in re.findall(r"([\d.]+) steps a second", text)]
    is_near = len(rates) == REFRESHES and abs(statistics.median(rates) / own - 1) < 0.1
    row("top steps", is_near, f"{rates}; by the program's own count {own:.1f}")
    loop = f"{SERVING.name}:{line_of(SERVING, 'loop: server')})"
    busy = re.findall(r"GPU busy .*s  ([\d.]+)%", text)
    row("top loop and GPU", loop in text and len(busy) == REFRESHES, f"busy {busy}")
    row("top refresh", each < 0.5, f"{each:.2f} s of processor time each")
    return own


def check_last(folder, rate):
    shown("report", "--last", "1s", folder)
    report = json.loads(cudaspy("report", "--format", "json", "--last", "1s", folder))
    steps, gpu = report["steps"], report["gpu"]
    is_right = abs(steps["count"] / rate - 1) < 0.25 and is_at(steps["loop"], SERVING, ": server")
    detail = f"{steps['count']} steps, busy {gpu['busy_ns'] / gpu['window_ns']:.0%}"
    row("last 1s", is_right and not report["cuda_start"], f"{detail}, {report['last']}")
    warnings = json.loads(cudaspy("report", "--format", "json", "--last", "1h", folder))
    warnings = warnings["coverage"]["warnings"]
    row("last 1h", any("were asked for" in warning for warning in warnings), warnings)


def check_server():
    folder = OUT / "server.profiles"
    command, variables = [sys.executable, SERVING, "server"], {**os.environ, **under_shim(folder)}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            for _ in range(3):
                float(server.stdout.readline())
            check_last(folder, check_top(server))
            row("server unharmed", server.poll() is None, f"status {server.poll()}")
        finally:
            server.kill()


def run_rank(folder, number, rendezvous):
    # NCCL refuses two ranks on one GPU, unless it takes them to be on two hosts.
    nccl = {"NCCL_HOSTID": f"host-{number}", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
    command = [sys.executable, SERVING, "rank", str(rendezvous), "1"]
    execute(command, 40, RANK=str(number), NCCL_DEBUG="WARN", **nccl, **under_shim(folder))


def check_job(evidence):
    folder = OUT / f"{evidence}.profiles"
    rendezvous = SCRATCH / f"rendezvous-{time.time_ns()}" if evidence == "nccl" else "-"
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda number: run_rank(folder, number, rendezvous), range(2)))
    print(shown("report", folder))
    ranks = json.loads(cudaspy("report", "--format", "json", folder))["ranks"]
    row(f"ranks by {evidence}", [rank["evidence"] for rank in ranks] == [None, evidence], ranks)


def check_live():
    guarded(check_server)


def check_ranks():
    guarded(check_job, "step-time")
    guarded(check_job, "nccl")

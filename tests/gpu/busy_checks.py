"""The GPU time of each line, against torch.profiler and CUPTI."""

import bisect
import collections
import concurrent.futures
import json
import re
import sys
from pathlib import Path

from rig import PROGRAMS, SCRATCH, execute, guarded, profile, row
from time_checks import LOCK, activity_of

WORKLOADS = Path(__file__).with_name("busy_workloads.py")
NODE = "autograd::engine::evaluate_function: "
TRACED_STEPS = 4


def latest_before(events):
    """A function from a time to the last of these events that has begun by then."""
    events = sorted(events, key=lambda event: event["ts"])
    starts = [event["ts"] for event in events]
    return lambda time: events[at - 1] if (at := bisect.bisect(starts, time)) else None


def traced_ns(name):
    """The time of a step by line and backward node."""
    path = SCRATCH / f"{name}.trace.json"
    execute([sys.executable, WORKLOADS, name, path], **LOCK)
    events = [e for e in json.loads(path.read_text())["traceEvents"] if e.get("ph") == "X"]
    on_host = [e for e in events if e.get("cat") in ("cpu_op", "user_annotation")]
    line_at = latest_before(e for e in on_host if re.fullmatch(r"line \d+", e["name"]))
    # The engine's own event also holds the sums of gradients, which belong to no node.
    nodes = {e["name"].removeprefix(NODE) for e in on_host if e["name"].startswith(NODE)}
    node_at = latest_before(e for e in on_host if e["name"] in nodes)
    calls = {
        e["args"]["correlation"]: e["ts"]
        for e in events
        if e.get("cat") in ("cuda_runtime", "cuda_driver")
    }
    times = collections.Counter()
    for work in events:
        if work.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset"):
            called = calls.get(work["args"]["correlation"], 0)
            line, node = line_at(called), node_at(called)
            is_in_node = node and called <= node["ts"] + node["dur"]
            key = line and int(line["name"][5:]), node["name"] if is_in_node else None
            times[key] += 1000 * work["dur"] / TRACED_STEPS
    return times


def reported_ns(gpu):
    times = collections.Counter()
    for entry in gpu["busy"]:
        key = (entry["user_site"] or {}).get("line"), entry["backward_node"]
        times[key] += entry["ns"] / gpu["steps"]["in_windows"]
    return times


def compare(name, gpu, due):
    given, step_ns = reported_ns(gpu), gpu["steps"]["mean_ns"]
    for key, ns in due.most_common(5):
        error = given[key] - ns
        detail = f"{given[key] / 1e6:.3f} ms for {ns / 1e6:.3f}: {error / ns:+.1%}, "
        detail += f"{100 * error / step_ns:+.1f} points"
        row(f"{name} {key[0]} {key[1] or ''}", abs(error) <= max(ns / 10, step_ns / 50), detail)


def check_framework(name):
    report = profile(sys.executable, WORKLOADS, name, **LOCK).report
    row(f"{name} steps", report["steps"]["count"] == 24, report["steps"]["count"])
    compare(name, report["gpu"], traced_ns(name))


def check_native(name):
    output, work = activity_of(PROGRAMS / "busy", name)
    due = collections.Counter()
    for number, line in enumerate(Path(__file__).with_name("busy.cu").open(), 1):
        if mark := re.search(rf"// {name}: (\S+)", line):
            ns = sum(end - start for start, end, kernel in work if mark[1] in kernel)
            due[number, None] = ns / int(output.split()[-1])
    compare(name, profile(PROGRAMS / "busy", name).report["gpu"], due)


def check_steps_of(name, counts):
    count = profile(sys.executable, WORKLOADS, name, **LOCK).report["steps"]["count"]
    row(f"{name} steps", count in counts, count)


def check_busy():
    for name in ("stencil", "solver"):
        guarded(check_native, name)
    with concurrent.futures.ThreadPoolExecutor(5) as pool:
        for name in ("gpt", "resnet", "trainer"):
            pool.submit(guarded, check_framework, name)
        pool.submit(guarded, check_steps_of, "checkpointed_gpt", [24])
        pool.submit(guarded, check_steps_of, "checkpointed_trainer", [24, 96])

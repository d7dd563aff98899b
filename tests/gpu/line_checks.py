"""The lines of backward passes and of the kernels in a graph, against PyTorch's own account."""

import collections
import concurrent.futures
import json
import os
import re
import sys
from pathlib import Path

from rig import BUNDLE, SCRATCH, cudaspy, execute, guarded, is_at, line_of, row

WORKLOAD = Path(__file__).with_name("lines_workload.py")
# For each line, nodes that must be seen there.
EXPECTED = {
    "critic": {"AddmmBackward0", "GeluBackward0", "PowBackward0"},
    "generator": {"AddmmBackward0", "GeluBackward0", "TanhBackward0"},
    "grad": {"SigmoidBackward0"},
    "function": {"ClipBackward", "ExpBackward0"},
    "compiled": {"CompiledFunctionBackward"},
    "checkpoint": {"CheckpointFunctionBackward", "ErfBackward0"},
}


def check_backward(truth, folded, report):
    nodes, without_line = collections.defaultdict(set), 0
    for stack in folded.splitlines():
        caller, is_worker, own = stack.partition("Engine::thread_init;")
        lines = re.findall(rf"\({WORKLOAD.name}:(\d+)\)", caller)
        if is_worker and lines:
            nodes[int(lines[-1])].update(re.findall(r";(\w+Backward\d*|AccumulateGrad);", own))
        without_line += bool(is_worker and not lines and "evaluate_function" in own)
    row("every node has a line", nodes and not without_line, f"{without_line} stacks have none")
    for mark, expected in EXPECTED.items():
        found = nodes[line_of(WORKLOAD, f"site: {mark}")]
        is_right = expected <= found <= set(truth["nodes"][mark])
        row(f"backward {mark}", is_right, f"{sorted(found)} of {truth['nodes'][mark]}")
    clips = [
        entry
        for entry in report["lines"] + report["findings"]
        if is_at(entry["user_site"], WORKLOAD, "site: clip")
    ]
    places = {(e["backward_node"], (e["backward_site"] or {}).get("line")) for e in clips}
    wanted = {("ClipBackward", line_of(WORKLOAD, "site: function"))}
    row("a Function keeps its line", places == wanted, places)


def check_graph(truth, report):
    (graph,) = report["graphs"]
    is_right = graph["launches"] == truth["replays"] and graph["exact"] and graph["gpu_ns"]
    detail = {key: graph[key] for key in ["launches", "exact", "gpu_ns", "gpu_samples"]}
    row("graph launches", is_right and is_at(graph["user_site"], WORKLOAD, "site: replay"), detail)
    kernels = [work for work in graph["work"] if work["is_kernel"]]
    runs, seen = sum(work["runs"] for work in kernels), truth["kernels"]
    detail = f"{runs} runs; the profiler saw {len(seen)} kernels in one launch"
    row("graph kernels", seen and runs == truth["replays"] * len(seen), detail)
    lines = collections.Counter()
    for work in kernels:
        lines[(work["user_site"] or {}).get("line"), work["backward_node"]] += work["nodes"]
    marks = ["forked", "captured forward", "captured backward"]
    wanted = {line_of(WORKLOAD, f"site: {mark}") for mark in marks}
    is_right = {line for line, _ in lines} == wanted and (max(wanted), "AddmmBackward0") in lines
    row("graph lines", is_right, dict(lines))


def check_lines():
    folder = Path(os.environ.get("OUT", SCRATCH)) / "lines"
    shim = {"LD_PRELOAD": str(BUNDLE / "lib/libcudaspy.so"), "CUDASPY_REPORT": "off"}
    command = [sys.executable, WORKLOAD]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        bare = pool.submit(execute, command)
        output = execute(command, CUDASPY_OUTPUT=str(folder), **shim)
    outputs = {
        name: cudaspy("report", "--all", "--format", name, folder)
        for name in ["text", "json", "folded", "html"]
    }
    for name, text in {"truth": output, **outputs}.items():
        folder.with_suffix(f".{name}").write_text(text)
    truth, report = json.loads(output), json.loads(outputs["json"])
    results = truth["result"], json.loads(bare.result())["result"]
    row("same gradients", results[0] == results[1], results)
    guarded(lambda: check_backward(truth, outputs["folded"], report))
    guarded(lambda: check_graph(truth, report))

"""Calls on PyTorch's autograd threads get their node and the line that called backward()."""

import json
import re
import sys

import pytest
import tensors
from harness import (
    BUILD,
    HOSTS,
    SIMULATED,
    compile_to,
    cudaspy,
    execute,
    marked,
    place,
    preload,
    read_report,
    unharmed,
)

pytestmark = pytest.mark.needs("g++")

TORCH = """
import ctypes, os
from .autograd import function

dlopen = ctypes.CDLL(None).dlopen
dlopen.restype = ctypes.c_void_p
path = os.path.join(os.path.dirname(__file__), "libtorch_cpu.so")
cuda = ctypes.CDLL(path, handle=dlopen(path.encode(), getattr(os, os.environ["BINDING"])))

def launch(name):
    cuda.cuLaunchKernel(name, 200, 1, 1, 64, 1, 1, 0, None, None, None)

def backward(nodes, python=None, device=0):
    node = ctypes.CFUNCTYPE(None)(function.Node(python).apply)
    return cuda.run_backward(nodes, device, node) & 1
"""
FUNCTION = """
class Node:
    def __init__(self, python):
        self.python = python

    def apply(self):
        self.python.backward()
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory, request):
    torch = tmp_path_factory.mktemp("backward") / "site-packages/torch"
    (torch / "autograd").mkdir(parents=True)
    (torch / "__init__.py").write_text(TORCH)
    (torch / "autograd/function.py").write_text(FUNCTION)
    flags = ["-std=c++17", "-O0", "-g0", "-shared", "-fPIC", "-Wl,-z,lazy", *SIMULATED]
    flags += [f"-DLAST_TYPE={request.param}"] if hasattr(request, "param") else []
    compile_to(torch / "libtorch_cpu.so", "engine.cpp", *flags, compiler="g++")
    return torch.parent


@pytest.fixture
def train(packages):
    def run(*arguments, how=preload, binding="RTLD_NOW", **variables):
        command = [sys.executable, "-B", HOSTS / "backward.py", *arguments]
        done = how(*command, PYTHONPATH=packages, BINDING=binding, **variables)
        assert done.returncode == 0, done.stderr
        return done

    return run


def at(mark):
    return marked("backward.py", f"site: {mark}")


RECOMPUTE = """
class Recompute:
    kept = []

    @classmethod
    def backward(cls):
        cls.kept.append(Tensor(1 << 20))
"""
ADAM = """
import tensors, torch

def step(parameters, states=[]):
    for _ in range(parameters):
        states.append(tensors.Tensor(1 << 20))
        for name in b"lerp", b"sqrt", b"divide":
            torch.launch(name)
"""


@pytest.fixture(scope="module")
def with_tensors(packages):
    for library in tensors.packages().glob("*.so"):
        (packages / library.name).symlink_to(library)
    (packages / "tensors.py").write_text(tensors.MODULE + RECOMPUTE)
    (packages / "torch/optim").mkdir()
    (packages / "torch/optim/adam.py").write_text(ADAM)


@pytest.mark.parametrize("scenario", ["keeping_gradients", "keeping_states"])
@pytest.mark.parametrize(("steps", "due"), [(1, []), (30, ["warning"])])
def test_what_a_single_step_leaves_with_each_parameter_is_no_leak(
    with_tensors, train, scenario, steps, due
):
    findings = train(scenario, str(steps)).report["findings"]
    assert [f["severity"] for f in findings if f["rule"] == "memory-growth"] == due


def test_tensors_of_a_dependency_in_a_backward_pass_stand_at_its_caller(with_tensors, train):
    holders = train("recomputing").report["memory"]["at_peak"]
    assert {place(h["user_site"]): h["blocks"] for h in holders} == {
        at("recomputes once"): 1,
        at("recomputes twice"): 2,
    }


@pytest.mark.parametrize("forward_launches", [0, 5])
@pytest.mark.parametrize("count", [2, 3, 9])
def test_a_short_training_run_has_its_own_steps_and_not_its_layers(train, count, forward_launches):
    run = train("layered", str(count), str(forward_launches))
    loop, launches = marked("backward.py", "loop: layered"), 12 * (forward_launches + 3) + 2
    for wish in [], ["--step", "{}:{}".format(*loop)]:
        steps = read_report(*wish, run.folder)["steps"]
        assert (steps["count"], place(steps["loop"])) == (count, loop)
        assert steps["per_step"]["launch"] == launches


def test_a_sync_that_only_some_steps_have_is_not_given_as_none(train):
    assert re.search(
        r"0\.[45]\d syncs", cudaspy("report", train("layered", "41", "0").folder).stdout
    )


def calls_by_place(run):
    """Of the calls in backward passes, by the user's line and the node."""
    return {
        (place(line["user_site"]), line["backward_node"]): line["calls"]
        for line in run.report["lines"]
        if line["backward_node"] or line["backward_site"]
    }


def gan_calls(steps):
    return {
        (at("critic"), "AddmmBackward0"): 2 * steps,
        (at("critic"), "IndexBackward0"): 3 * steps,
        (at("critic"), None): steps,
        (at("critic again"), "AddmmBackward0"): steps,
        (at("critic again"), "IndexBackward0"): 3 * steps,
        (at("generator"), "AddmmBackward0"): 3 * steps,
        (at("generator"), "IndexBackward0"): 3 * steps,
        (at("generator"), "MaskedSelectBackward0"): 3 * steps,
    }


def folded(run):
    """Unlike the costly lines, these leave out no call, however quick."""
    return cudaspy("report", "--format", "folded", run.folder).stdout.splitlines()


def callers_of(run, node):
    stacks = [line for line in folded(run) if f";{node};" in line]
    assert stacks
    return [line.partition(f";{node};")[0] for line in stacks]


def frame(mark):
    return "({}:{})".format(*at(mark))


@pytest.mark.parametrize("binding", ["RTLD_NOW", "RTLD_LAZY"])
def test_each_of_several_lines_gets_its_own_calls(train, binding):
    run = train("gan", "100", how=unharmed, binding=binding)
    assert calls_by_place(run) == gan_calls(100)
    steps = run.report["steps"]
    assert (steps["count"], place(steps["loop"])) == (100, marked("backward.py", "loop: gan"))


def test_lines_are_exact_after_the_ring_has_moved_on(train):
    run = train("long_run")
    lines = {
        stack.partition("gan ")[2].partition(";")[0] for stack in callers_of(run, "IndexBackward0")
    }
    assert lines == {frame(mark) for mark in ["critic", "critic again", "generator"]}


def test_the_caches_agree_with_a_fresh_walk(train):
    run = train("gan", LD_PRELOAD=BUILD / "tests/libcudaspy_checked.so")
    assert " 0 differ" in run.stderr and " 0 agree" not in run.stderr


def queries(report):
    return [finding for finding in report["findings"] if finding["rule"] == "slow-query-in-loop"]


def test_findings_name_the_line_and_the_node_in_every_format(train):
    run = train("gan", "100")
    (whole,) = queries(run.report)
    found = {(place(caller["frame"]), caller["backward_node"]) for caller in whole["callers"]}
    assert found == {key for key in gan_calls(1) if key[1] not in (None, "AddmmBackward0")}
    baseline = run.folder / "baseline.json"
    cudaspy("baseline", "-o", baseline, run.folder)
    apart = json.loads(cudaspy("check", "--format=json", "--baseline", baseline, run.folder).stdout)
    assert len({f["fingerprint"] for f in queries(apart)}) == 4
    for finding in queries(apart):
        assert finding["backward_site"] == finding["user_site"]
        assert place(finding["loop"]) == marked("backward.py", "loop: gan")
    for name in ["text", "markdown", "sarif", "html"]:
        text = cudaspy("report", "--all", "--format", name, run.folder).stdout.replace("\\", "")
        assert "{}:{} in gan() [MaskedSelectBackward0]".format(*at("generator")) in text, name
    assert all(frame("generator") in stack for stack in callers_of(run, "MaskedSelectBackward0"))


def test_a_python_function_keeps_its_line(train):
    run = train("function", "100")
    (finding,) = queries(run.report)
    assert (place(finding["user_site"]), finding["backward_node"]) == (at("clip"), "ClipBackward")
    assert place(finding["backward_site"]) == at("function")
    assert place(finding["loop"]) == marked("backward.py", "loop: function")
    assert "in the backward pass from" in cudaspy("report", "--all", run.folder).stdout


def test_a_pass_within_a_pass_belongs_to_the_outer_line(train):
    run = train("nested")
    for stack in callers_of(run, "AddmmBackward0"):
        assert stack.index(frame("outer")) < stack.index(frame("inner"))
    assert all(frame("outer") in stack for stack in callers_of(run, "IndexBackward0"))


def test_an_exception_ends_the_pass(train):
    run = train("recovering", how=unharmed)
    assert all(frame("failing") in stack for stack in callers_of(run, "AddmmBackward0"))
    assert all(frame("recovered") in stack for stack in callers_of(run, "IndexBackward0"))


def test_a_node_on_the_calling_thread_is_named_too(train):
    (stack,) = set(callers_of(train("on_caller"), "AddmmBackward0"))
    assert stack.count(frame("on caller")) == 1


def test_two_passes_at_once_give_no_line_rather_than_a_wrong_one(train):
    run = train("overlapping")
    assert all(frame("first") in stack for stack in callers_of(run, "AddmmBackward0"))
    assert not any("backward.py" in stack for stack in callers_of(run, "IndexBackward0"))
    assert all(frame("alone again") in stack for stack in callers_of(run, "MaskedSelectBackward0"))


def test_a_breach_of_a_limit_names_the_line_and_the_node(train):
    done = cudaspy("check", "--format", "json", "--limit=step:sync=0", train("regressed").folder)
    failing = [f for f in json.loads(done.stdout)["findings"] if f["fails_gate"]]
    assert [(place(f["user_site"]), f["backward_node"]) for f in failing] == [
        (at("regressed"), "IndexBackward0")
    ]


def test_a_slow_call_names_its_node_and_the_pauses_of_many_nodes_name_none(train):
    idle = train("gan", "100").report["gpu"]["idle"]
    nodes = {
        (part["cause"], part["backward_node"])
        for part in idle
        if place(part["user_site"]) == at("generator") and part["cause"] in ("slow-call", "launch")
    }
    assert nodes == {
        ("launch", None),
        ("slow-call", "IndexBackward0"),
        ("slow-call", "MaskedSelectBackward0"),
    }


def test_a_first_baseline_and_its_suppressions_keep_matching(train, tmp_path):
    # As a cudaspy that knew no backward() line wrote it.
    entry = {
        "file": "libtorch_cpu.so",
        "function": "read_back",
        "rule": "slow-query-in-loop",
        "calls": 400,
        "fingerprint": "a91dbbcef149865c",
    }
    baseline, suppressions = tmp_path / "baseline.json", tmp_path / "suppressions.txt"
    baseline.write_text(json.dumps({"cudaspy_baseline": 1, "findings": [entry], "watched": []}))
    suppressions.write_text("slow-query-in-loop:*Engine::thread_init\n")

    def found(steps, *flags):
        done = cudaspy("check", "--format", "json", *flags, train("gan", steps).folder)
        return {finding["baseline"] for finding in queries(json.loads(done.stdout))}

    assert found("100", "--baseline", baseline) == {"known"}
    assert found("150", "--baseline", baseline) == {"grown"}
    assert found("100", "--suppressions", suppressions) == set()


@pytest.mark.parametrize("binding", ["RTLD_NOW", "RTLD_LAZY"])
def test_the_python_package_follows_a_pytorch_that_was_there_first(packages, binding):
    script = (
        "import torch, cudaspy\n"
        "torch.backward(b'a')\n"
        "with cudaspy.limit(sync=0):\n"
        "    torch.backward(b'ai')\n"
    )
    path = f"{packages}:{BUILD / 'python'}"
    done = execute(sys.executable, "-B", "-c", script, PYTHONPATH=path, BINDING=binding)
    assert "<string>:4 in <module> [IndexBackward0]: 1 call" in done.stderr, done.stderr


def test_kernels_the_trace_and_the_recent_past_have_the_node_and_the_line(train, tmp_path):
    run = train("regressed", "300")
    wanted = "{}:{} [AddmmBackward0]".format(*at("regressed"))
    assert (at("regressed"), "AddmmBackward0") in {
        (place(kernel["user_site"]), kernel["backward_node"]) for kernel in run.report["kernels"]
    }
    most = f"{run.report['processes'][0]['wall_ns'] // 1_000_000 - 1}ms"
    for name in ["text", "html", "perfetto"]:
        flags = "--all", "--last", most, "--format", name, "-o", tmp_path / name
        assert cudaspy("report", *flags, run.folder).returncode == 0
        assert wanted.encode() in (tmp_path / name).read_bytes()


def unhooked(run):
    return [s for s in run.report["coverage"]["blind_spots"] if "Engine::execute" in s["reason"]]


@pytest.mark.parametrize("packages", ["bool"], indirect=True)
def test_the_engine_of_pytorch_2_16(train):
    run = train("gan", "100", how=unharmed)
    assert calls_by_place(run) == gan_calls(100) and not unhooked(run)


@pytest.mark.parametrize("packages", ["long"], indirect=True)
def test_an_unknown_engine_is_left_alone_and_named(train):
    run = train("gan", "100", how=unharmed)
    assert len(unhooked(run)) == 1 and not any(x["backward_site"] for x in run.report["lines"])

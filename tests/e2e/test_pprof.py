"""The profile for pprof, as Go's own pprof reads it."""

import re

import pytest
from harness import cudaspy, execute
from tensors import MIB, holding, line

pytestmark = pytest.mark.needs("go")


def pprof(run, *flags):
    path = run.folder / "run.pprof"
    assert cudaspy("report", "--format", "pprof", "-o", path, run.folder).returncode == 0
    done = execute("go", "tool", "pprof", *flags, path)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def totals(run, kind, unit):
    """For each line or leaf, with all that it has called."""
    flags = [f"-sample_index={kind}", f"-unit={unit}", "-lines", "-top", "-nodefraction=0"]
    rows = re.findall(r"^ *\S+ +\S+% +\S+% +(\d+)\S* +\S+% +(.*)$", pprof(run, *flags), re.M)
    return {name.split("/")[-1].strip(): int(value) for value, name in rows}


def test_each_kind_of_sample_adds_up_to_the_reports_own():
    run = holding("spike", 200, SLOWNESS=1)
    report, whole = run.report, "[simulated]"
    assert totals(run, "gpu_time", "ns")[whole] == pytest.approx(report["gpu"]["busy_ns"], rel=0.01)
    assert totals(run, "idle_time", "ns")[whole] == pytest.approx(
        report["gpu"]["idle_ns"], rel=0.01
    )
    calls = totals(run, "calls", "count")
    assert calls["cuLaunchKernel"] == report.calls["cuLaunchKernel"]
    assert calls["{}:{}".format(*line("gradient"))] == 200 * 12 + 1
    memory = totals(run, "peak_memory", "B")
    assert (memory[whole], memory["{}:{}".format(*line("spike"))]) == (52 * MIB, 40 * MIB)
    assert "Type: gpu_time" in pprof(run, "-top") and "simulated: " in pprof(run, "-comments")


def test_without_gpu_time_it_opens_on_the_time_in_calls():
    assert "Type: call_time" in pprof(holding("train", CUDASPY_GPU_TIME=0), "-top")

"""The flags for times. The verdicts themselves are in tests/unit/slowdown_tests.c."""

import json

import pytest
from harness import ROOT, SIMULATED, assert_refused, build, cudaspy, preload

# A simulated run of 50 steps with a kernel and a sync. So no test here reads a clock.
PROFILE = ROOT / "tests/samples/timed-2.cudaspy"


@pytest.fixture
def baseline(tmp_path):
    assert cudaspy("baseline", "--times", "-o", tmp_path / "b.json", PROFILE).returncode == 0
    return tmp_path / "b.json"


@pytest.fixture
def quicker(baseline):
    """As if the kernels had taken no time."""
    stored = json.loads(baseline.read_text())
    times = stored["times"]
    line = next(line for line in times["lines"] if line["kind"] == "busy")
    times.update(step_ns=times["step_ns"] - line["ns"], busy_ns=times["busy_ns"] - line["ns"])
    line["ns"] = 0
    baseline.write_text(json.dumps(stored))
    return baseline


def check(baseline, *flags, **variables):
    done = cudaspy("check", "--baseline", baseline, *flags, PROFILE, **variables)
    return done.returncode, " ".join(done.stdout.split())


def test_a_run_passes_its_own_times(baseline):
    status, text = check(baseline, "--max-slowdown", "0")
    assert status == 0 and ", and may take " in text


def test_times_count_only_with_the_flag_or_its_variable(quicker):
    assert check(quicker)[0] == 0
    for status, text in [
        check(quicker, "--max-slowdown=10%"),
        check(quicker, CUDASPY_MAX_SLOWDOWN=10),
    ]:
        assert status == 1 and "[step-slowdown]" in text and "keeps the GPU busy" in text
    assert check(quicker, "--max-slowdown", "100000")[0] == 0


def test_a_slowdown_can_be_suppressed(quicker, tmp_path):
    (tmp_path / "s.txt").write_text("step-slowdown:*")
    status, text = check(quicker, "--max-slowdown", "10", "--suppressions", tmp_path / "s.txt")
    assert status == 0 and "unused" not in text


def test_a_baseline_has_times_only_if_they_are_asked_for(tmp_path):
    cudaspy("baseline", "-o", tmp_path / "b.json", PROFILE)
    assert "_ns" not in (tmp_path / "b.json").read_text()
    for flags in [(), ("--baseline", tmp_path / "b.json")]:
        assert_refused(cudaspy("check", *flags, "--max-slowdown", "10", PROFILE), "--times")


@pytest.mark.parametrize("percent", ["fast", "-1", "nan", "1.1x"])
def test_a_wrong_percentage_is_refused(baseline, percent):
    done = cudaspy("check", "--baseline", baseline, "--max-slowdown", percent, PROFILE)
    assert_refused(done, "takes a percentage")


def test_a_run_without_gpu_time_can_neither_give_times_nor_be_judged(tmp_path):
    program = build("training.c", *SIMULATED)
    baseline = ROOT / "tests/samples/baseline-3.json"
    gate = {"CUDASPY_BASELINE": baseline, "CUDASPY_MAX_SLOWDOWN": 10}
    run = preload(program, "50", CUDASPY_GPU_TIME=0, **gate)
    assert run.returncode == 3 and "no GPU time" in " ".join(run.stderr.split())
    done = cudaspy("baseline", "--times", "-o", tmp_path / "new.json", run.folder)
    assert done.returncode == 3 and not (tmp_path / "new.json").exists()

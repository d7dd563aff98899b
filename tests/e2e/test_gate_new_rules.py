"""How the gate treats the rules and selections that the first baselines did not know."""

import functools
import json

import pytest
from harness import SIMULATED, build, cudaspy, preload

NEW_RULES = [
    ("compiling", "compile-in-loop"),
    ("retrying", "allocation-retry"),
    ("barrier", "default-stream-barrier"),
]
WIDENED_RULES = [("uploading", "sync-in-loop"), ("large_pageable", "pageable-async-copy")]


@functools.cache
def steps(scenario):
    run = preload(build("steps.c", *SIMULATED, "-O0"), scenario)
    assert run.returncode == 0, run.stderr
    return run


def baseline_of(scenario, folder):
    path = folder / "baseline.json"
    assert cudaspy("baseline", "-o", path, steps(scenario).folder).returncode == 0
    return path


def as_first_format(path, unknown_rule):
    baseline = json.loads(path.read_text())
    baseline["cudaspy_baseline"] = 1
    for key in ["findings", "watched"]:
        baseline[key] = [entry for entry in baseline[key] if entry["rule"] != unknown_rule]
    path.write_text(json.dumps(baseline))
    return path


def rules_of(scenario):
    return {finding["rule"] for finding in steps(scenario).report["findings"]}


@pytest.mark.parametrize(("scenario", "rule"), NEW_RULES + WIDENED_RULES)
def test_a_first_baseline_is_not_failed_by_what_it_could_not_hold(scenario, rule, tmp_path):
    assert rule in {finding["rule"] for finding in steps(scenario).report.problems}
    baseline = as_first_format(baseline_of(scenario, tmp_path), rule)
    done = cudaspy("check", "--baseline", baseline, steps(scenario).folder)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(("scenario", "rule"), NEW_RULES + WIDENED_RULES)
def test_a_current_baseline_is_failed_only_if_the_finding_is_new(scenario, rule, tmp_path):
    folder = steps(scenario).folder
    done = cudaspy("check", "--baseline", baseline_of("steady", tmp_path), folder)
    assert done.returncode == 1 and f"[{rule}] (new" in done.stdout
    assert cudaspy("check", "--baseline", baseline_of(scenario, tmp_path), folder).returncode == 0


@pytest.mark.parametrize(
    ("scenario", "rule"), [("tiny_kernels", "launch-bound"), ("starving", "gpu-starved")]
)
def test_a_note_about_the_machine_fails_no_default_gate(scenario, rule, tmp_path):
    folder = steps(scenario).folder
    assert rule in rules_of(scenario)
    assert cudaspy("check", folder).returncode == 0
    assert cudaspy("check", "--baseline", baseline_of("steady", tmp_path), folder).returncode == 0
    stored = json.loads(baseline_of(scenario, tmp_path).read_text())
    assert rule not in {entry["rule"] for entry in stored["findings"] + stored["watched"]}


@pytest.mark.parametrize(("scenario", "rule"), NEW_RULES)
def test_a_rule_that_the_baseline_does_not_list_cannot_fail_and_says_so(scenario, rule, tmp_path):
    path = baseline_of(scenario, tmp_path)
    stored = json.loads(path.read_text())
    for key in ["findings", "watched"]:
        stored[key] = [entry for entry in stored[key] if entry["rule"] != rule]
    stored["rules"] = [name for name in stored["rules"] if name != rule] + ["of-a-later-release"]
    path.write_text(json.dumps(stored))
    done = cudaspy("check", "--baseline", path, steps(scenario).folder)
    assert done.returncode == 0 and f"older than the rule {rule}" in " ".join(done.stdout.split())


@pytest.mark.parametrize(("rounds", "status"), [(40, 0), (200, 1)])
def test_a_first_baseline_fails_a_new_sync_that_its_rule_would_have_held(tmp_path, rounds, status):
    path = tmp_path / "baseline.json"
    path.write_text(json.dumps({"cudaspy_baseline": 1, "findings": [], "watched": []}))
    run = preload(build("training.c", *SIMULATED), str(rounds), "sync")
    done = cudaspy("check", "--format=json", "--fail-on=note", "--baseline", path, run.folder)
    states = {
        f["baseline"] for f in json.loads(done.stdout)["findings"] if f["rule"] == "sync-in-loop"
    }
    assert ("new" in states, done.returncode) == (bool(status), status)

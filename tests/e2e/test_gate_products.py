"""The gate on the types, the alignment and the FLOPs of products. No run here has GPU time."""

import functools
import json

import pytest
from harness import (
    HOSTS,
    SIMULATED,
    assert_refused,
    build,
    cudaspy,
    failing_findings,
    marked,
    place,
    preload,
    write_baseline,
)

SMALL = "length=256 vocabulary=4096 width=256 gelu_ns=1"


def run_of(settings, source="model.c"):
    words = [*settings.split(), *SMALL.split()]
    run = preload(build(source, *SIMULATED), *words, CUDASPY_GPU_TIME=0, CUDASPY_HOST_SAMPLES=0)
    assert run.returncode == 0, run.stderr
    return run.folder


@functools.cache
def baseline_of(settings):
    return write_baseline(run_of(settings))


def verdict(baseline, folder, *flags):
    failing = failing_findings(baseline, folder, *flags)
    return {(f["rule"], place(f["site"])[1]) for f in failing}


def lines(rule, *marks):
    return {(rule, marked("model.c", f"site: {mark}")[1]) for mark in marks}


@pytest.mark.parametrize("steps", [8, 20, 100])
@pytest.mark.parametrize("graph", ["no", "yes"])
@pytest.mark.parametrize(
    ("before", "now", "due"),
    [
        ("", "", set()),
        ("", "head=fp32", lines("slower-matmul", "head")),
        ("type=tf32", "type=fp32", lines("slower-matmul", "head", "up", "down")),
        ("", "vocabulary=4095", lines("slower-matmul", "head")),
        ("", "offset=2", lines("slower-matmul", "head", "up", "down")),
        ("", "vocabulary=8192", lines("step-growth", "head")),
        ("", "vocabulary=4352", set()),
        ("type=fp32", "", set()),
        ("type=fp32 vocabulary=4095", "vocabulary=4095", set()),
        ("vocabulary=4095", "vocabulary=4097", set()),
        ("vocabulary=4095", "", set()),
    ],
)
def test_fixed_shapes_are_judged_alike_at_any_length(before, now, due, graph, steps):
    baseline = baseline_of(f"{before} graph={graph}")
    assert verdict(baseline, run_of(f"{now} graph={graph} steps={steps}")) == due


@pytest.mark.parametrize("steps", [10, 40, 200])
@pytest.mark.parametrize(
    ("before", "now"),
    [
        *(("lengths=random", f"lengths=random seed={seed}") for seed in range(2, 8)),
        ("lengths=random multiple=8", "lengths=random seed=9"),
        ("lengths=growing length=9", "lengths=growing length=9"),
    ],
)
def test_shapes_that_follow_the_data_pass(before, now, steps):
    baseline = baseline_of(f"{before} attention=plain steps=40")
    assert verdict(baseline, run_of(f"{now} attention=plain steps={steps}")) == set()


@pytest.mark.parametrize(
    ("now", "due"),
    [
        ("head=fp32", lines("slower-matmul", "head")),
        ("vocabulary=4095", lines("slower-matmul", "head")),
        ("vocabulary=8192", lines("step-growth", "head")),
    ],
)
def test_a_regression_shows_among_shapes_that_follow_the_data(now, due):
    varied = "lengths=random attention=plain steps=100"
    assert verdict(baseline_of(varied), run_of(f"{now} {varied} seed=5")) == due


@pytest.mark.parametrize(
    ("now", "due"), [("", set()), ("head=fp32", lines("slower-matmul", "head"))]
)
def test_an_edited_line_in_a_renamed_function_is_found_again(now, due, tmp_path):
    text = (HOSTS / "model.c").read_text().replace("step(", "advance(")
    (tmp_path / "model.c").write_text(text.replace("MULTIPLY(vocabulary,", "MULTIPLY(+vocabulary,"))
    assert verdict(baseline_of(""), run_of(now, tmp_path / "model.c")) == due


def test_a_program_without_a_loop_is_judged_too():
    due = lines("slower-matmul", "head")
    assert verdict(baseline_of("steps=1"), run_of("steps=1 head=fp32")) == due


@pytest.mark.parametrize(
    ("rule", "now"), [("slower-matmul", "head=fp32"), ("step-growth", "vocabulary=8192")]
)
def test_a_failure_can_be_suppressed(rule, now, tmp_path):
    (tmp_path / "s.txt").write_text(f"{rule}:step")
    assert verdict(baseline_of(""), run_of(now), "--suppressions", tmp_path / "s.txt") == set()


def edited(tmp_path, change):
    stored = json.loads(baseline_of("").read_text())
    change(stored)
    (tmp_path / "b.json").write_text(json.dumps(stored))
    return tmp_path / "b.json"


def test_a_run_that_lacks_some_products_passes_its_own_baseline(tmp_path):
    profiles = [*run_of("").glob("*.cudaspy"), HOSTS.parent / "samples/version-1.cudaspy"]
    assert cudaspy("baseline", "-o", tmp_path / "b.json", *profiles).returncode == 0
    done = cudaspy("check", "--baseline", tmp_path / "b.json", *profiles)
    assert done.returncode == 0 and "products, so they are not judged" in " ".join(
        done.stdout.split()
    )
    assert cudaspy("check", "--baseline", baseline_of(""), *profiles).returncode == 3


def test_a_baseline_without_products_fails_none_and_says_so(tmp_path):
    baseline = edited(tmp_path, lambda stored: stored.pop("products_outside_loops"))
    done = cudaspy("check", "--baseline", baseline, run_of("head=fp32"))
    assert done.returncode == 0 and "not judged" in " ".join(done.stdout.split())


@pytest.mark.parametrize("wrong", [{"type": "fp7"}, {"flops": -1}, {"aligned": "yes"}])
def test_a_damaged_product_is_refused(wrong, tmp_path):
    baseline = edited(tmp_path, lambda s: s["loops"][0]["products"][0]["kinds"][0].update(wrong))
    assert_refused(cudaspy("check", "--baseline", baseline, run_of("")), "loops")


def varied(scenario, **settings):
    run = preload(build("varied_products.c", *SIMULATED, "-lm", "-O1"), scenario, **settings)
    assert run.returncode == 0, run.stderr
    return run.folder


def varied_baseline(scenario, **settings):
    path = (folder := varied(scenario, **settings)) / "baseline.json"
    assert cudaspy("baseline", "-o", path, folder).returncode == 0
    return path


@pytest.mark.parametrize(
    ("scenario", "changes"),
    [
        ("last_batch", [{"LAST": 37}, {"LAST": 37, "STEPS": 200}]),
        ("evaluation", [{"STEPS": steps} for steps in (20, 101, 300, 1000)]),
        ("sorted", [{"STEPS": steps} for steps in (10, 20, 200)]),
        ("requests", [{"SEED": seed} for seed in range(3, 15)]),
        ("long_tail", [{"SEED": seed} for seed in range(3, 23)]),
        ("mixture", [{"SEED": seed, "STEPS": 20} for seed in range(3, 33)]),
    ],
)
def test_the_same_code_passes_on_other_data(scenario, changes):
    baseline = varied_baseline(scenario, SEED=2)
    assert [change for change in changes if verdict(baseline, varied(scenario, **change))] == []


@pytest.mark.parametrize(("scenario", "mark"), [("evaluation", "training"), ("mixture", "mixture")])
def test_lost_alignment_shows_beside_fp32_in_the_same_helper_with_its_caller(scenario, mark):
    baseline = varied_baseline(scenario, EVERY=20)
    folder = varied(scenario, EVERY=20, WIDTH=1023)
    done = cudaspy("check", "--format", "json", "--baseline", baseline, folder)
    (finding,) = [f for f in json.loads(done.stdout)["findings"] if f["fails_gate"]]
    assert "lost their alignment" in finding["message"]
    callers = [place(caller["frame"]) for caller in finding["callers"]]
    assert callers == [marked("varied_products.c", f"site: {mark}")]

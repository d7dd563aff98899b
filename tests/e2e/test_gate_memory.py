"""The gate and the limits on memory."""

import functools
import json
import re
import sys
import textwrap

import pytest
from harness import (
    BUILD,
    SIMULATED,
    assert_refused,
    build,
    cudaspy,
    execute,
    failing_findings,
    place,
    preload,
    write_baseline,
)
from tensors import MIB, holding, line, packages


@functools.cache
def baseline_of(settings):
    return write_baseline(holding(*settings.split()).folder)


def failures(baseline, folder, *flags):
    """Those about memory."""
    failing = failing_findings(baseline, folder, *flags)
    return {(f["rule"], place(f["user_site"])) for f in failing if not f["api"]}


@pytest.mark.parametrize(
    ("before", "now", "rule", "marks"),
    [
        ("train 50", "leak 50", "memory-growth", ["output"]),
        ("train 200", "leak 20", "memory-growth", ["output"]),
        ("leak 50", "graphs 50", "memory-growth", ["hidden", "layers"]),
        ("leak 200 4", "leak 200", "memory-growth", ["output"]),
        ("train 50", "generate 50", "memory-growth", ["keys"]),
        ("train 50", "train 50 2", "step-growth", ["activations"]),
        ("train 50", "train 10 2", "step-growth", ["activations"]),
        ("uneven 50 1", "uneven_and_more 50 2", "step-growth", ["spike"]),
        ("narrow 200", "narrow 200 1", "step-growth", ["narrow"]),
        ("train 4", "train 50 2", "step-growth", ["activations"]),
        ("train 50", "spike 50", "step-growth", ["spike"]),
    ],
)
def test_a_new_leak_or_a_higher_peak_fails_at_its_line(before, now, rule, marks):
    due = {(rule, line(mark)) for mark in marks}
    assert failures(baseline_of(before), holding(*now.split()).folder) == due


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("train 50", "train 500"),
        ("train 50 2", "train 50"),
        ("leak 50", "train 50"),
        ("leak 20", "leak 500"),
        ("leak 6", "leak 500"),
        ("leak 500", "leak 20"),
        ("losses 20", "losses 5000"),
        ("bounded_cache 60 400", "bounded_cache 1000 400"),
        ("threads 3", "threads 300"),
        *[(f"queue 50 {seed}", f"queue 1000 {seed + 10}") for seed in range(4)],
        ("generate 20", "generate 200"),
        ("filled_cache 200 40", "filled_cache 30 40"),
        *[(f"uneven 30 {seed}", f"uneven 2000 {seed + 10}") for seed in range(4)],
        *[(f"serve 10 {seed}", f"serve 40 {seed + 10}") for seed in range(4)],
    ],
)
def test_other_lengths_and_other_data_pass(before, now):
    assert not failures(baseline_of(before), holding(*now.split()).folder)


def test_a_higher_peak_can_be_suppressed_or_tolerated(tmp_path):
    folder = holding("train", 50, 2).folder
    (rules := tmp_path / "rules").write_text("step-growth:step\n")
    assert not failures(baseline_of("train 50"), folder, "--suppressions", rules)
    baseline = json.loads(baseline_of("train 50").read_text())
    (lenient := tmp_path / "b.json").write_text(json.dumps({**baseline, "tolerance_percent": 50}))
    assert not failures(lenient, folder)


def test_a_crash_fails_unless_the_baseline_had_it(tmp_path):
    folder = holding("huge", status=1, ROOM=100 * MIB).folder
    assert failures(baseline_of("train 50"), folder) == {("out-of-memory", line("huge"))}
    faulty = preload(build("holding.c", *SIMULATED), "illegal_access").folder
    assert cudaspy("check", faulty).returncode == 1
    assert cudaspy("baseline", "-o", tmp_path / "b.json", faulty).returncode == 0
    assert not failures(tmp_path / "b.json", faulty)


def test_what_either_side_lacks_is_said(tmp_path):
    untracked = holding("train", CUDASPY_MEMORY=0).folder
    done = cudaspy("check", "--baseline", baseline_of("train 50"), untracked)
    assert done.returncode == 3 and "was not tracked" in " ".join(done.stdout.split())
    assert cudaspy("baseline", "-o", tmp_path / "b.json", untracked).returncode == 0
    done = cudaspy("check", "--baseline", tmp_path / "b.json", holding("spike").folder)
    assert done.returncode == 0 and "does not know this program's memory" in done.stdout


@pytest.mark.parametrize(
    "memory", [3, {"peak_bytes": -1, "lines": []}, {"peak_bytes": 1, "lines": [{"most": 1}]}]
)
def test_a_damaged_baseline_is_refused(tmp_path, memory):
    baseline = json.loads(baseline_of("train 50").read_text())
    (path := tmp_path / "b.json").write_text(json.dumps({**baseline, "memory": memory}))
    assert_refused(cudaspy("check", "--baseline", path, baseline_of("train 50").parent), "memory")


@pytest.fixture
def script(tmp_path):
    def script(body, *launcher, start="import cudaspy, torch\n", **variables):
        path = tmp_path / "test_script.py"
        path.write_text(f"{start}MIB = 1 << 20\n{textwrap.dedent(body)}")
        search = f"{BUILD / 'python'}:{packages()}"
        return execute(sys.executable, "-B", *launcher, path, PYTHONPATH=search, **variables)

    return script


def test_a_limit_is_on_the_peak_within_its_block_and_names_the_holders(script):
    done = script("""
        torch.Tensor(90 * MIB)
        weights = torch.Tensor(4 * MIB)
        with cudaspy.limit(peak_bytes=10 * MIB):
            torch.Tensor(6 * MIB)
        with cudaspy.limit(peak_bytes=10 * MIB):
            torch.Tensor(7 * MIB)
            with cudaspy.limit(peak_bytes=5 * MIB, launch=1):
                torch.Tensor(MIB)
    """)
    _, _, text = done.stderr.partition("LimitExceeded: ")
    assert text.startswith("11,534,336 bytes of memory at the peak, but the limit is 10,485,760")
    assert "line 7" in done.stderr


def test_the_message_has_the_lines_that_held_the_peak(script):
    done = script("""
        weights = torch.Tensor(4 * MIB)
        with cudaspy.limit(peak_bytes=10 * MIB):
            torch.Tensor(8 * MIB)
            torch.Tensor(7 * MIB)
    """)
    holders = re.findall(r"test_script.py:(\d+) in \S+: ([\d,]+) bytes", done.stderr)
    assert holders == [("6", "8,388,608"), ("4", "4,194,304")]


def test_a_profile_has_the_peak_of_its_own_block(script):
    done = script("""
        weights = torch.Tensor(4 * MIB)
        torch.Tensor(90 * MIB)
        for size in 3, 1:
            with cudaspy.profile() as profile:
                torch.Tensor(size * MIB)
            memory = profile.report["memory"]
            print(memory["peak_bytes"] // MIB, [h["bytes"] // MIB for h in memory["at_peak"]])
    """)
    assert done.stdout == "7 [4, 3]\n5 [4, 1]\n", done.stderr


def test_tensors_from_before_the_import_count_too(script):
    start = "import torch\nweights = torch.Tensor(8 << 20)\nimport cudaspy\n"
    done = script("with cudaspy.limit(peak_bytes=10 * MIB): torch.Tensor(3 * MIB)", start=start)
    assert "LimitExceeded: 11,534,336 bytes" in done.stderr
    assert "an unknown place: 8,388,608 bytes" in done.stderr
    assert "BlindSpot" in script("with cudaspy.limit(peak_bytes=MIB): pass", start=start).stderr


def test_a_limit_on_memory_that_is_not_tracked_does_not_pass(script):
    done = script("with cudaspy.limit(peak_bytes=MIB): torch.Tensor(1)", CUDASPY_MEMORY=0)
    assert "BlindSpot" in done.stderr and "CUDASPY_MEMORY=0" in done.stderr


def test_the_marker_takes_a_limit_on_memory(script):
    body = """
        @pytest.mark.cudaspy_limit(peak_bytes=2 * MIB)
        @pytest.mark.parametrize("size", [MIB, 3 * MIB, 2 * MIB])
        def test_size(size):
            torch.Tensor(size)
    """
    flags = "-m pytest -q -p pytest_cudaspy -p no:cacheprovider".split()
    assert script(body, *flags, start="import pytest, torch\n").stdout.startswith(".F.")

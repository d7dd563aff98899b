"""Kills, a full disk, forks and a long run, with the ring, GPU time, graphs and regions all in use.

SOAK=10 makes the long run ten times as long.
"""

import os
import random
import re
import subprocess
import time

import pytest
from harness import SHIM, SIMULATED, after_mounting, build, environment, preload, read_report

LAUNCHES_PER_STEP = 40
MOST_PROFILE_BYTES = 10 << 20


@pytest.fixture
def host():
    return build("everything.c", *SIMULATED)


def assert_counts(report, steps):
    (region,) = report["regions"]
    assert region["entries"] == report.calls["cudaGraphLaunch"] == steps
    assert region["counts"]["launch"] == steps * (LAUNCHES_PER_STEP + 1) + -(-steps // 50)


@pytest.mark.slow
@pytest.mark.parametrize(("samples", "most_growth_kb"), [(0, 0), (1, 256)])
def test_memory_and_size_stay_flat(host, samples, most_growth_kb):
    """The watcher's tables are of a bounded size, and their pages come into use one by one."""
    steps = 100_000 * int(os.environ.get("SOAK", "1"))
    run = preload(host, str(steps), CUDASPY_HOST_SAMPLES=samples)
    assert run.returncode == 0
    for name in ("VmSize", "RssAnon"):
        early, late = map(int, re.findall(rf"{name}:\s+(\d+) kB", run.stderr))
        assert 0 <= late - early <= most_growth_kb, name
    assert run.profiles[0].stat().st_size <= MOST_PROFILE_BYTES
    assert_counts(run.report, steps)
    assert run.report["gpu"]["partial"]


@pytest.mark.slow
def test_sigkill_at_any_moment_leaves_a_profile_that_adds_up(host, tmp_path):
    chance, steps_seen = random.Random(7), []
    for case in range(40):
        folder = tmp_path / str(case)
        variables = environment(LD_PRELOAD=SHIM, CUDASPY_OUTPUT=folder)
        with subprocess.Popen([host, str(10**12)], env=variables) as process:
            while not list(folder.glob("*.cudaspy")):
                time.sleep(0.001)
            time.sleep(chance.random() ** 3 / 2)
            process.kill()
        report = read_report(folder)
        steps_seen.append(report.calls.get("cudaGraphLaunch", 0))
        entries = sum(region["entries"] for region in report["regions"])
        assert abs(entries - steps_seen[-1]) <= 1 and not report["coverage"]["dropped_calls"]
        next(folder.glob("*.cudaspy")).unlink()
    assert max(steps_seen) > 100


def test_each_forked_child_has_its_own_ring_and_regions(host):
    run = preload(host, "3000", "fork")
    assert run.returncode == 0, run.stderr
    reports = [read_report(profile) for profile in run.profiles]
    reports.sort(key=lambda report: report.calls["cudaGraphLaunch"])
    assert len(reports) == 4
    for report, steps in zip(reports, [10, 10, 10, 3000]):
        assert_counts(report, steps)
        assert report["steps"]["count"] == steps


@pytest.mark.parametrize("size", ["256k", "1m"])
def test_a_disk_that_fills_costs_only_the_older_calls(host, tmp_path, size):
    command = after_mounting(f"-t tmpfs -o size={size} none {tmp_path}", host, "10000")
    run = preload(*command, CUDASPY_OUTPUT=tmp_path, CUDASPY_REPORT="text")
    text = " ".join(run.stderr.split())
    assert run.returncode == 0 and "10,000 steps" in text and " 0 calls dropped" in text, text

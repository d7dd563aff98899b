"""Exact counts under hard conditions."""

import concurrent.futures
import random
import subprocess
import time

import pytest
from harness import (
    SHIM,
    SIMULATED,
    build,
    environment,
    plugin,
    preload,
    read_report,
    records_of,
)

ASKED = "cudaDeviceGetAttribute"
RECORD_CALLS = 9


def stress(scenario, **variables):
    run = preload(build("stress.c", *SIMULATED, "-Wl,-z,now"), scenario, **variables)
    assert run.returncode == 0, run.stderr
    assert run.report.calls[ASKED] == int(run.stdout)
    return run


@pytest.mark.parametrize(
    "scenario", "many_threads small_stacks forks_among_threads fibres deep_stacks".split()
)
def test_every_call_is_recorded(scenario):
    run = stress(scenario)
    assert run.report.api(ASKED)["timed_calls"] == int(run.stdout) and run.stderr == ""
    is_cut = any("end early" in hint for hint in run.report["coverage"]["hints"])
    assert is_cut or scenario != "deep_stacks"


@pytest.mark.slow
def test_short_lived_threads_share_their_tables():
    run = stress("short_threads")
    assert run.stdout == "100000\n" and bytes_outside_the_ring(run.profiles[0]) < 256 << 10


def test_loading_and_unloading_among_threads():
    report = stress("loads_among_threads", PLUGIN=plugin("callback.c", *SIMULATED)).report
    assert report.finding["calls"] == 200 and report.finding["site"]["function"] == "native_query"


@pytest.mark.parametrize("scenario", ["signals_among_calls", "signals_among_lookups"])
def test_calls_from_a_signal_handler_are_counted_or_reported(scenario):
    report = stress(scenario).report
    (api,) = report["apis"]
    assert api["calls"] - api["timed_calls"] == report["coverage"]["dropped_calls"] < 5000


@pytest.mark.slow
def test_past_the_limit_detail_is_dropped_and_counts_are_kept():
    run = stress("million_stacks")
    coverage = run.report["coverage"]
    assert run.report.api(ASKED)["timed_calls"] + coverage["dropped_calls"] == 1_000_000
    assert coverage["dropped_calls"] > 0 and "could not grow" in coverage["warnings"][0]
    assert run.profiles[0].stat().st_size <= 256 << 20 and run.stderr.count("\n") == 1
    run.profiles[0].unlink()


def bytes_outside_the_ring(profile):
    return sum(size for _, size, tag in records_of(profile.read_bytes()) if tag != RECORD_CALLS)


@pytest.mark.slow
def test_memory_and_size_do_not_follow_the_number_of_calls():
    run = stress("many_calls")
    at_ten_million, at_hundred_million = run.stderr.split("\n\n")[:2]
    assert run.stdout == f"{10**8}\n" and at_ten_million == at_hundred_million
    assert "RssAnon" in at_ten_million
    # A cheap call enters the ring if the scheduler makes it slow. All else has a fixed size.
    assert bytes_outside_the_ring(run.profiles[0]) < 32 << 10


@pytest.mark.slow
def test_sigkill_at_a_thousand_moments(tmp_path):
    program, chance = build("stress.c", *SIMULATED, "-Wl,-z,now"), random.Random(7)

    def kill_after(case):
        folder = tmp_path / str(case[0])
        variables = environment(LD_PRELOAD=SHIM, CUDASPY_OUTPUT=folder)
        with subprocess.Popen([program, "until_killed"], env=variables) as process:
            time.sleep(case[1])
            process.kill()
        if not list(folder.glob("*.cudaspy")):
            return False
        report = read_report(folder)
        assert all(0 <= api["calls"] - api["timed_calls"] <= 1 for api in report["apis"])
        next(folder.glob("*.cudaspy")).unlink()
        return True

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        had_profile = list(
            pool.map(kill_after, enumerate(chance.random() / 60 for _ in range(1000)))
        )
    assert sum(had_profile) > 100

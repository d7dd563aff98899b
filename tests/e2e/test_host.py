"""Samples of the host: their lines, their states and the rules that rest on them.

A busy machine turns running into waiting for a core, so most tests go by the line alone.
"""

import collections
import functools
import re
import sys

import pytest
from harness import (
    HOSTS,
    PYTHON_VERSIONS,
    SIMULATED,
    STANDIN,
    build,
    cudaspy,
    marked,
    place,
    preload,
    tool,
)


def checked(run):
    assert run.returncode == 0, run.stderr
    return run


@functools.cache
def native(scenario, level="-O2", **variables):
    return checked(preload(build("on_host.c", *SIMULATED, level), scenario, **variables))


@functools.cache
def script(scenario, python=sys.executable):
    return checked(
        preload(python, "-B", HOSTS / "on_host.py", STANDIN / "libcudart_standin.so", scenario)
    )


def in_c(mark):
    return marked("on_host.c", f"site: {mark}")


def in_python(mark):
    return marked("on_host.py", f"site: {mark}")


def finding(run, rule):
    return next(f for f in run.report["findings"] if f["rule"] == rule)


def rules(run):
    return {f["rule"] for f in run.report["findings"]}


def time_at(run, line, *states):
    return sum(
        row["ns"]
        for row in run.report["host"]["lines"]
        if line in map(place, row["stack"]) and (not states or row["state"] in states)
    )


def time_without_a_core(run):
    return sum(row["ns"] for row in run.report["host"]["lines"] if row["state"] == "runnable")


def assert_true_shares(run, line_of):
    """The margin is four times the error that chance gives so many samples. On a busy machine, the
    time spent waiting for a core may be any line's."""
    true = {name: int(ns) for name, ns in map(str.split, run.stdout.splitlines())}
    host = run.report["host"]
    assert host["samples"] >= 50
    queued_ns = time_without_a_core(run)
    for name, ns in true.items():
        share = ns / sum(true.values())
        margin = 4 * (share * (1 - share) / host["samples"]) ** 0.5 + 0.02
        least_ns = time_at(run, line_of(name)) - time_at(run, line_of(name), "runnable")
        assert least_ns / host["ns"] - margin <= share, name
        assert share <= (least_ns + queued_ns) / host["ns"] + margin, name


def assert_true_split(run, line_of):
    assert_true_shares(run, line_of)
    asleep_ns, running_ns = (time_at(run, line_of("nap"), state) for state in ("sleep", "running"))
    assert asleep_ns > max(0, running_ns - time_without_a_core(run))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.native("what a thread is blocked in")
def test_native_lines_have_their_true_shares(level):
    assert_true_split(native("split", level), in_c)


@pytest.mark.native("what a thread is blocked in")
def test_python_lines_have_their_true_shares():
    assert_true_split(script("split"), in_python)


@pytest.mark.native("what a thread is blocked in")
def test_without_gpu_time_all_time_between_calls_is_divided():
    run = native("split", CUDASPY_GPU_TIME=0)
    assert_true_split(run, in_c)
    assert re.search(r"Host .* between CUDA calls", cudaspy("report", run.folder).stdout)


@pytest.mark.native("what a thread is blocked in")
def test_a_blocked_thread_has_all_its_callers_without_its_frame_pointer():
    naps = [
        row for row in native("split", "-O0").report["host"]["lines"] if row["state"] == "sleep"
    ]
    names = [frame["function"] for frame in naps[0]["stack"] if frame["origin"] == "user"]
    assert names == ["split", "run_scenario", "main"]


def test_idle_time_still_adds_up():
    for run in native("split"), native("short_gaps"), script("split"):
        gpu = run.report["gpu"]
        assert sum(row["ns"] for row in gpu["idle"]) == gpu["idle_ns"]


@pytest.mark.parametrize("form", ["text", "markdown", "html", "perfetto"])
@pytest.mark.native("what a thread is blocked in")
def test_each_format_names_the_sampled_line(tmp_path, form):
    _, line = in_c("request")
    assert not cudaspy(
        "report", "--format", form, "-o", tmp_path / "out", native("server").folder
    ).returncode
    assert f"host.c:{line}".encode() in (tmp_path / "out").read_bytes()


@pytest.mark.native("what a thread is blocked in")
def test_folded_stacks_end_with_the_state():
    lines = cudaspy("report", "--format", "folded", script("split").folder).stdout
    assert re.search(rf";split \(on_host.py:{in_python('nap')[1]}\);.*\[host sleep\] \d+", lines)


@pytest.mark.native("what a thread is blocked in")
def test_a_diff_names_a_new_line():
    text = cudaspy("diff", native("short_gaps").folder, native("split").folder).stdout
    assert re.search(r"on_host.c:{1} +idle: sleep +- ".format(*in_c("nap")), text)
    assert (
        "fixed: gpu-starved"
        in cudaspy("diff", native("split").folder, native("server").folder).stdout
    )


def test_a_deep_line_is_named_with_a_bound():
    starved = finding(native("split"), "gpu-starved")
    assert place(starved["site"]) in (in_c("sort"), in_c("nap")) and starved["gap_start"] is None
    assert starved["saving_is_upper_bound"] and starved["gate_severity"] == "note"


def test_short_gaps_are_the_hosts_and_not_the_launches():
    run = native("short_gaps")
    idle = collections.Counter()
    for row in run.report["gpu"]["idle"]:
        idle[row["cause"], place(row["site"])] += row["ns"]
    assert idle.most_common(1)[0][0] == ("host", in_c("sort"))
    for other in run.report["findings"]:
        if other["rule"] == "launch-bound" and other["fixed_step_ns"] is not None:
            assert other["fixed_step_ns"] > 30_000


def test_work_that_hides_behind_the_gpus_is_not_blamed():
    run = native("hidden")
    assert time_at(run, in_c("exposed")) > 10 * (time_at(run, in_c("hidden")) - int(run.stdout))
    assert in_c("exposed") in [place(f["site"]) for f in run.report["findings"]]


@pytest.mark.native("what a thread is blocked in")
def test_a_rare_write_is_a_stall_at_its_line():
    run = native("checkpoint")
    stall, found = run.report["stalls"][0], finding(run, "blocking-io")
    assert (place(stall["site"]), stall["state"]) == (in_c("save"), "io")
    assert place(found["site"]) == in_c("save") and "writes it" in found["advice"]


def test_reading_a_cached_file_is_not_computing():
    found = finding(script("reads"), "blocking-io")
    assert place(found["site"]) == in_python("read") and "read ahead" in found["advice"]


@pytest.mark.native("what a thread is blocked in")
def test_a_server_without_requests_is_not_flagged():
    run = native("server")
    assert time_at(run, in_c("request"), "io") > 0.5 * run.report["host"]["ns"]
    assert not rules(run) & {"gpu-starved", "blocking-io"}


@pytest.mark.native("what a thread is blocked in")
def test_too_many_threads_for_one_core():
    found = finding(native("crowded"), "cpu-oversubscribed")
    assert "5 busy threads on 1 core" in found["evidence"] and "thread pools" in found["advice"]


def test_a_round_trip_is_not_the_turn_from_one_input_to_the_next():
    assert place(finding(native("round_trip"), "cpu-round-trip")["site"]) == in_c("download")
    assert "cpu-round-trip" not in rules(native("pipeline"))


@pytest.mark.native("what a thread is blocked in")
def test_workers_that_wait_and_workers_without_cores():
    """The number of busy threads is an estimate, which a busy machine may put off by one."""
    waiting, crowded = script("sleepy_workers"), script("many_workers")
    for run, rule, words in [
        (waiting, "gpu-starved", "waited for something else"),
        (crowded, "cpu-oversubscribed", "4 worker processes had [3-5] busy threads on 1 core"),
    ]:
        assert place(finding(run, rule)["site"]) == in_python("load")
        assert re.search(words, finding(run, rule)["evidence"])
        assert time_at(run, in_python("load"), "child")
    assert "add workers" not in finding(crowded, "cpu-oversubscribed")["advice"]


def assert_interpreter_is_read(python, has_gil=True):
    assert place(finding(script("collects", python), "gc-pause")["site"]) == in_python("collect")
    if has_gil:
        run = script("contends", python)
        assert place(finding(run, "gil-contention")["site"]) == in_python("holder")
        line = next(row for row in run.report["host"]["lines"] if row["state"] == "gil")
        assert place(line["holder"]) == in_python("holder") != place(line["site"])
    assert script("short_lived_threads", python).stdout == "done\n"


@pytest.mark.native("what a thread is blocked in")
def test_the_collector_and_the_gil():
    assert_interpreter_is_read(sys.executable)


@pytest.mark.needs("other versions of Python")
@pytest.mark.parametrize("version", PYTHON_VERSIONS)
def test_the_collector_and_the_gil_in_each_version(version):
    assert_interpreter_is_read(tool(f"python-{version}") / "bin/python", "t" not in version)


def test_switched_off_the_gap_is_named_by_its_ends(tmp_path):
    program = build("on_host.c", *SIMULATED, "-O2")
    assert not cudaspy(
        "run", "--no-host-samples", "-o", tmp_path, "--", program, "split"
    ).returncode
    run = native("split", CUDASPY_HOST_SAMPLES=0)
    assert run.report["host"] is None and finding(run, "gpu-starved")["gap_start"]
    assert '"host": null' in cudaspy("report", "--format=json", tmp_path).stdout


def test_samples_never_fail_a_baseline(tmp_path):
    cudaspy("baseline", "-o", tmp_path / "b.json", native("split", CUDASPY_HOST_SAMPLES=0).folder)
    flags = "--baseline", tmp_path / "b.json", "--fail-on", "note"
    assert cudaspy("check", *flags, native("split").folder).returncode == 0

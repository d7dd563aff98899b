"""However a process ends, it is reported and judged once, and its status is the right one."""

import os
import resource
import subprocess

import pytest
from harness import (
    CUDASPY,
    SHIM,
    SIMULATED,
    build,
    cudaspy,
    environment,
    execute,
    preload,
    unharmed,
)

GATE = {"CUDASPY_FAIL_ON": "warning", "CUDASPY_REPORT": "text"}
WAYS = ["exit", "_exit", "_Exit", "quick_exit", "syscall"]


@pytest.fixture
def host():
    return build("exits.c", *SIMULATED)


def outcome(run):
    return run.returncode, run.stderr.count("cudaspy: "), run.stderr.count("gate: failed")


@pytest.mark.parametrize(
    "ways",
    [[way] * 16 for way in WAYS] + [["return", *WAYS * 8], ["return", "exit"]],
    ids=[*WAYS, "all", "return"],
)
def test_threads_that_leave_together_give_one_report_and_its_status(host, ways):
    assert {outcome(preload(host, *ways, **GATE)) for _ in range(15)} == {(1, 1, 1)}


@pytest.mark.parametrize(
    ("way", "status", "output"),
    [("exit", 1, "buffered"), ("quick_exit", 1, ""), ("quick_failure", 7, "")],
)
def test_the_gate_replaces_only_success_and_flushes_as_the_host_would(host, way, status, output):
    run = preload(host, way, CUDASPY_FAIL_ON="warning")
    assert (run.returncode, run.stdout) == (status, output) and "gate: failed" in run.stderr


def test_an_exit_handler_may_wait_for_a_thread_that_exits(host):
    assert unharmed(host, "join_in_handler").returncode == 5


def test_calls_beneath_exit_are_recorded(host):
    report = unharmed(host, "ask_in_handler").report
    assert report.api("cudaGetDeviceProperties")["timed_calls"] == 40


@pytest.mark.parametrize("way", ["exit_group", "exec", "terminated"])
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_leader_judges_what_its_descendants_could_not(host, shell, way):
    script = f"{host} {way}; sh -c '{host} {way}; true'; true"
    run = preload(shell, "-c", script, **GATE)
    assert outcome(run) == (1, 1, 1) and "ran 40 times" in run.stderr


def test_a_leader_judges_its_own_earlier_image_in_the_default_folder(host, tmp_path):
    assert outcome(execute(host, "exec", LD_PRELOAD=SHIM, TMPDIR=tmp_path, **GATE)) == (1, 1, 1)


def test_the_leader_judges_nothing_twice_and_no_other_run(host, tmp_path):
    preload(host, "terminated", CUDASPY_OUTPUT=tmp_path)
    run = preload("sh", "-c", f"{host} exit; true", CUDASPY_OUTPUT=tmp_path, **GATE)
    assert run.stderr.count("ran 20 times") == 1 and "ran 40 times" not in run.stderr


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_job_fails_when_a_worker_does_whatever_its_launcher_makes_of_that(host, shell):
    sound = build("processes.c", *SIMULATED)
    run = preload(shell, "-c", f"{host} exit & {host} _exit & {sound} plain & wait", **GATE)
    assert run.returncode == 1 and "failed in 2 of this run's other processes" in run.stderr
    assert preload(shell, "-c", f"{sound} plain & {sound} plain & wait", **GATE).returncode == 0
    assert preload(shell, "-c", f"{host} exit; exit 9", **GATE).returncode == 9


def test_a_sound_worker_that_is_killed_passes_and_a_failing_leader_keeps_its_status(host):
    sound = build("processes.c", *SIMULATED)
    run = preload("sh", "-c", f"{sound} kill; true", **GATE)
    assert run.returncode == 0 and "gate: passed" in run.stderr
    assert outcome(preload("sh", "-c", f"{host} exit_group; exit 9", **GATE)) == (9, 1, 1)


def test_without_a_gate_a_leader_that_used_no_cuda_stays_silent(host):
    run = preload("sh", "-c", f"{host} exit_group; true", CUDASPY_REPORT="text")
    assert (run.returncode, run.stderr) == (0, "")


@pytest.fixture(params=["broken pipe", "full", "too large", "closed"])
def status_without_stderr(request, tmp_path):
    size_limit = 1 << 24
    if request.param == "broken pipe":
        reader, file = os.pipe()
        os.close(reader)
    elif request.param == "full":
        file = os.open("/dev/full", os.O_WRONLY)
    else:
        file = os.open(tmp_path / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.truncate(file, size_limit)

    def prepare():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit))
        if request.param == "closed":
            os.close(2)

    def status(*command, **variables):
        variables = environment(CUDASPY_OUTPUT=tmp_path, **variables)
        files = {"stdout": subprocess.DEVNULL, "stderr": file}
        return subprocess.run(command, env=variables, preexec_fn=prepare, **files).returncode

    yield status
    os.close(file)


@pytest.mark.parametrize(("fail_on", "status"), [("", 0), ("warning", 1)])
def test_an_unwritable_report_changes_no_status(host, status_without_stderr, fail_on, status):
    sound = [build("processes.c", *SIMULATED), "plain"]
    for command, expected in [(sound, 0), ([host, "exit"], status)]:
        assert status_without_stderr(CUDASPY, "run", *command, CUDASPY_FAIL_ON=fail_on) == expected
        assert status_without_stderr(*command, LD_PRELOAD=SHIM, CUDASPY_FAIL_ON=fail_on) == expected


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--fail-on=error"], 3)])
def test_a_damaged_profile_fails_only_a_gate(host, tmp_path, flags, status):
    script = f"{host} exit; truncate -s 300 {tmp_path}/*.cudaspy"
    done = cudaspy("run", "-o", tmp_path, *flags, "sh", "-c", script)
    assert done.returncode == status and "cut short" in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("output", "change"), [("profiles", "cd other"), ("", "export TMPDIR=$PWD/other")]
)
def test_the_leader_finds_a_worker_whose_profile_lies_elsewhere(app, tmp_path, output, change):
    (tmp_path / "other").mkdir()
    gate = {"LD_PRELOAD": SHIM, "CUDASPY_FAIL_ON": "warning", "CUDASPY_OUTPUT": output}
    for steps, status in [(100, 1), (1, 0)]:
        job = f"({change}; {app} {steps}; true); true"
        assert (
            execute("bash", "-c", job, cwd=tmp_path, TMPDIR=tmp_path, **gate).returncode == status
        )
    assert not [path for path in tmp_path.rglob("*.cudaspy") if path.is_symlink()]


@pytest.mark.parametrize(("calls", "status"), [(3, 1), (2, 0)])
def test_the_leader_judges_a_pool_as_a_whole(app, calls, status):
    pool = f"for worker in $(seq 12); do {app} {calls}; done; true"
    run = preload("bash", "-c", pool, CUDASPY_FAIL_ON="warning")
    assert (run.returncode, "gate: failed" in run.stderr) == (status, bool(status))

"""Process trees, sudden ends, and where profiles and reports go."""

import os
import pty
import shutil
import signal
import stat
import subprocess

import pytest
from harness import (
    BUILD,
    CUDASPY,
    SHIM,
    SIMULATED,
    build,
    cudaspy,
    environment,
    execute,
    preload,
    read_report,
    unharmed,
)


@pytest.fixture
def host():
    return build("processes.c", *SIMULATED)


def asked(report):
    return report.calls["cudaDeviceGetAttribute"]


def test_each_forked_child_has_its_own_profile_or_none(host):
    run = unharmed(host, "fork")
    assert sorted(asked(read_report(profile)) for profile in run.profiles) == [20, 100, 200]
    assert asked(run.report) == 320


def test_exec_keeps_both_images(host):
    folder = unharmed(host, "exec", CUDASPY_SHOW_ARGUMENTS=1).folder
    processes = read_report("--show-arguments", folder)["processes"]
    assert len({process["pid"] for process in processes}) == 1
    assert [(p["command"].split()[-1], p["finished"]) for p in processes] == [
        ("exec", False),
        ("plain", True),
    ]


@pytest.mark.parametrize(("how", "finished"), [("kill", False), ("crash", False), ("_exit", True)])
def test_sudden_end_loses_nothing(host, how, finished):
    report = unharmed(host, how).report
    assert asked(report) == report.api("cudaDeviceGetAttribute")["timed_calls"] == 1000
    assert report["processes"][0]["finished"] == finished


def test_report_at_exit_changes_nothing_else(host):
    run = preload(host, "_exit", CUDASPY_REPORT="text")
    assert (run.returncode, run.stdout) == (3, "") and "1,000 CUDA calls" in run.stderr
    assert preload(host, "sigchld", CUDASPY_REPORT="text").stdout == ""


def start(*command, **variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, env=environment(**variables), **pipes)
    assert process.stdout.readline() == "ready\n"
    return process


def test_report_on_a_running_process(host, tmp_path):
    with start(host, "wait", LD_PRELOAD=SHIM, CUDASPY_OUTPUT=tmp_path) as process:
        try:
            report = read_report(tmp_path)
        finally:
            process.kill()
    assert asked(report) == 1000 and not report["processes"][0]["finished"]


@pytest.mark.needs("mpirun")
def test_one_cause_in_four_mpi_ranks_is_one_finding(host, tmp_path):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "4", host, "slow"]
    done = cudaspy("run", "-o", tmp_path, "--", *mpirun)
    assert done.returncode == 0 and done.stderr.count("error[") == 1, done.stderr
    report = read_report(tmp_path)
    assert [process["rank"] for process in report["processes"]] == [0, 1, 2, 3]
    assert report.finding["calls"] == 200 and len(report.finding["pids"]) == 4


@pytest.mark.slow
def test_64_ranks_merge_and_never_save_more_than_the_run(host, tmp_path):
    script = f"for rank in $(seq 0 63); do SLURM_PROCID=$rank {host} slow & done; wait"
    before = os.times().elapsed
    report = preload("bash", "-c", script).report
    assert [process["rank"] for process in report["processes"]] == list(range(64))
    assert report.finding["calls"] == 3200
    assert report.finding["saving_ns"] / 1e9 < os.times().elapsed - before


def test_the_innermost_launcher_names_the_rank(host):
    (process,) = preload(host, "plain", RANK=5, SLURM_PROCID=1).report["processes"]
    assert (process["rank"], process["host"]) == (5, os.uname().nodename)


@pytest.mark.parametrize(("how", "status"), [("plain", 0), ("_exit", 3), ("crash", -6)])
def test_run_returns_the_status_and_reports_once(host, tmp_path, how, status):
    done = cudaspy("run", "--", host, how, TMPDIR=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("cudaspy: ")) == (status, "", 1)


def test_run_forwards_signals(host, tmp_path):
    with start(CUDASPY, "run", "-o", tmp_path, host, "wait") as process:
        process.terminate()
        assert "1,000 CUDA calls" in process.communicate()[1]
    assert process.returncode == -signal.SIGTERM


def in_terminal(command, keys=b"", **variables):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(command[0], command, environment(TERM="xterm", **variables))
    screen = b""
    try:
        while chunk := os.read(terminal, 4096):
            screen += chunk
            if b"ready" in chunk:
                os.write(terminal, keys)
    except OSError:  # The other side has closed.
        pass
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen.decode()


def test_run_reports_after_ctrl_c_in_colour(host, tmp_path):
    status, screen = in_terminal([CUDASPY, "run", "-o", tmp_path, host, "wait"], b"\x03")
    assert status == -signal.SIGINT and "1,000 CUDA calls" in screen and "\033[" in screen


def test_run_leaves_the_terminal_to_the_command_and_honours_no_color(host, tmp_path):
    script = f"echo ready; read -r word </dev/tty; test -t 1 && echo got $word; {host} slow"
    command = [CUDASPY, "run", "-o", tmp_path, "sh", "-c", script]
    status, screen = in_terminal(command, b"hello\n", NO_COLOR="1")
    assert status == 0 and "got hello" in screen and "error[" in screen and "\033" not in screen


def test_run_keeps_an_existing_preload(tmp_path):
    done = cudaspy("run", "-o", tmp_path, "printenv", "LD_PRELOAD", LD_PRELOAD="libm.so.6")
    assert done.stdout == f"libm.so.6:{SHIM.resolve()}\n"
    assert done.stderr == "cudaspy: no CUDA call was seen\n"


def test_run_passes_over_old_profiles(host, tmp_path):
    cudaspy("run", "-o", tmp_path, host, "slow")
    (tmp_path / "damaged.cudaspy").write_text("?")
    assert "no findings" in cudaspy("run", "-o", tmp_path, host, "plain").stderr


def test_run_of_a_missing_command():
    done = cudaspy("run", "--", "/no/such/program")
    assert done.returncode == 127 and done.stderr.count("\n") == 1


@pytest.mark.slow
def test_default_folder_is_private_and_keeps_recent_runs(host, tmp_path):
    variables = {"LD_PRELOAD": SHIM, "TMPDIR": tmp_path, "CUDASPY_REPORT": "off"}
    for _ in range(23):
        execute(host, "plain", **variables)
    execute("bash", "-c", f"{host} slow; {host} slow; true", **variables)
    (home,) = tmp_path.iterdir()
    assert len([run for run in home.iterdir() if not run.is_symlink()]) == 20
    assert {stat.S_IMODE(path.stat().st_mode) for path in [home, *home.rglob("*")]} == {
        0o700,
        0o600,
    }
    assert "ran 100 times" in cudaspy("report", TMPDIR=tmp_path).stdout


def test_installed_tree_can_be_moved(host, tmp_path):
    assert execute("cmake", "--install", BUILD, "--prefix", tmp_path / "first").returncode == 0
    moved = (tmp_path / "first").rename(tmp_path / "with space")
    done = execute(moved / "bin/cudaspy", "run", "-o", tmp_path / "out", host, "slow")
    assert "error[device-properties-in-loop]" in done.stderr
    variables = {"LD_PRELOAD": "libcudaspy.so", "LD_LIBRARY_PATH": moved / "lib"}
    assert "error[" in preload(host, "slow", CUDASPY_REPORT="text", **variables).stderr


def test_reporter_is_found_on_the_path_or_replaced_by_plain_totals(host, tmp_path):
    alone = {"LD_PRELOAD": shutil.copy(SHIM, tmp_path), "CUDASPY_REPORT": "text"}
    assert "error[" in preload(host, "slow", PATH=CUDASPY.parent, **alone).stderr
    run = preload(host, "slow", PATH="/nowhere", **alone)
    assert run.returncode == 0 and "(simulated)" in run.stderr
    assert run.stderr.splitlines()[2].split()[:2] == ["cudaGetDeviceProperties", "50"]
    assert f"cudaspy report '{run.profiles[0]}'" in run.stderr


def test_misspelt_variables_are_named(host):
    errors = preload(host, "plain", CUDASPY_REPORT="of", CUDASPY_CACHE="yes").stderr
    assert "CUDASPY_REPORT must be" in errors and "CUDASPY_CACHE must be" in errors

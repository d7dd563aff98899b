"""Which profiles a report is of, and that none is lost to a slip or to another's damage."""

import json
import os
import shutil

import pytest
from harness import (
    CUDASPY,
    SHIM,
    SIMULATED,
    Report,
    assert_refused,
    build,
    cudaspy,
    execute,
    preload,
    read_report,
    records_of,
)


@pytest.fixture
def host():
    return build("rank.c", *SIMULATED)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return {"TMPDIR": tmp_path / "home"}


def latest(home):
    done = cudaspy("report", "--format", "json", **home)
    assert done.returncode == 0, done.stderr
    return Report(json.loads(done.stdout))


def syncs(report):
    return report.calls["cudaDeviceSynchronize"]


def run_ranks(host, home, ranks, steps, launcher=(), **variables):
    variables |= {} if launcher else {"LD_PRELOAD": SHIM, "CUDASPY_REPORT": "off"}
    for rank in ranks:
        execute(*launcher, host, str(steps), "1", OMPI_COMM_WORLD_RANK=rank, **home, **variables)


def test_runs_without_cuda_neither_count_nor_become_the_latest(host, home):
    cudaspy("run", host, "7", "1", **home)
    for _ in range(25):
        cudaspy("run", "true", **home)
    assert syncs(latest(home)) == 7
    assert len(list(home["TMPDIR"].glob("*/[0-9]*"))) == 1


def test_the_latest_run_may_be_in_a_named_folder(host, home, tmp_path):
    cudaspy("run", host, "7", "1", **home)
    cudaspy("run", "-o", tmp_path / "named", host, "8", "1", **home)
    report = latest(home)
    assert syncs(report) == 8 and str(tmp_path / "named") in " ".join(report["coverage"]["hints"])
    shutil.rmtree(tmp_path / "named")
    assert_refused(cudaspy("report", **home), "named", "is gone")
    preload(host, "9", "1", **home)
    assert syncs(latest(home)) == 9


@pytest.mark.parametrize("by_run", [False, True])
def test_the_ranks_of_a_job_are_one_run_and_the_next_job_is_another(host, home, by_run):
    launcher = (CUDASPY, "run") * by_run
    run_ranks(host, home, range(24), 1, launcher)
    assert len(latest(home)["processes"]) == 24
    run_ranks(host, home, [1, 0], 5, launcher)
    assert syncs(latest(home)) == 10
    run_ranks(host, home, [2], 3, launcher, PMIX_NAMESPACE="another")
    assert syncs(latest(home)) == 3
    assert len(list(home["TMPDIR"].glob("*/job-*/*.cudaspy"))) == 27


def test_ranks_that_are_elsewhere_are_mentioned(host, home):
    run_ranks(host, home, range(2), 1, OMPI_COMM_WORLD_SIZE=8)
    assert "only 2 of the job's 8 ranks" in " ".join(latest(home)["coverage"]["hints"])


def test_a_folders_report_is_of_its_latest_run(host, tmp_path):
    for steps in ["30", "4"]:
        cudaspy("run", "-o", tmp_path, host, steps, "1")
    assert syncs(read_report(tmp_path)) == 4
    assert syncs(read_report(*tmp_path.glob("*.cudaspy"))) == 34
    cudaspy("run", "-o", tmp_path, "true")
    assert_refused(cudaspy("report", tmp_path), "made no CUDA call", "2 profiles")


def spoil_last_record(path):
    """The records before it are sound, and have been read by the time that the damage shows."""
    data = bytearray(path.read_bytes())
    *_, (at, _, _) = records_of(data)
    data[at] |= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [lambda path: os.truncate(path, 1000), lambda path: path.write_text(""), spoil_last_record],
)
def test_a_damaged_profile_is_named_and_the_others_are_reported(host, tmp_path, damage):
    run = preload("sh", "-c", f"for rank in 0 1 2; do RANK=$rank {host} 10 1; done; true")
    damage(run.profiles[1])
    for report in [run.report, read_report(*run.profiles)]:
        assert syncs(report) == 20 and len(report["processes"]) == 2
        assert run.profiles[1].name in " ".join(report["coverage"]["warnings"])
    done = cudaspy("check", run.folder)
    assert done.returncode == 3 and "1 profile could not be read" in done.stdout
    assert cudaspy("baseline", "-o", tmp_path / "baseline.json", run.folder).returncode == 3
    assert "left out" in cudaspy("diff", run.folder, run.folder).stderr


def test_a_damaged_profile_of_an_earlier_run_has_no_say(host, tmp_path):
    (tmp_path / "old.cudaspy").write_text("?")
    os.utime(tmp_path / "old.cudaspy", (1, 1))
    cudaspy("run", "-o", tmp_path, host, "1", "1")
    assert cudaspy("check", tmp_path).returncode == 0


@pytest.mark.parametrize("verb", ["report", "check", "baseline", "diff", "inspect", "run"])
def test_no_output_overwrites_what_is_worth_keeping(host, tmp_path, verb):
    (profile,) = preload(host, "1", "1").profiles
    baseline, suppressions = tmp_path / "baseline.json", tmp_path / "suppressions.txt"
    cudaspy("baseline", "-o", baseline, profile)
    suppressions.write_text("*:nothing\n")
    kept = [profile, shutil.copy(profile, tmp_path / "a.json"), shutil.copy(host, tmp_path)]
    for path in [*kept, suppressions, *[baseline] * (verb != "baseline")]:
        before = os.stat(path)
        done = cudaspy(verb, "--suppressions", suppressions, "-o", path, profile, profile)
        assert_refused(done, "would overwrite", path)
        assert os.stat(path).st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize(
    ("name", "file", "start"),
    [("html", "r.html", b"<!"), ("json", "r.json", b"{"), ("perfetto", "r.pftrace", b"\n")],
)
def test_run_writes_its_report_to_a_name_that_is_a_reports(host, home, tmp_path, name, file, start):
    done = cudaspy("run", "--format", name, "-o", tmp_path / file, host, "6", "1", **home)
    assert done.returncode == 0 and (tmp_path / file).read_bytes().startswith(start)
    assert syncs(latest(home)) == 6


def test_run_refuses_a_report_that_it_could_not_write_before_it_starts(tmp_path):
    done = cudaspy("run", "-o", tmp_path / "missing/report.html", "touch", tmp_path / "ran")
    assert_refused(done, "cannot write")
    assert not (tmp_path / "ran").exists()


def test_a_smaller_job_replaces_all_ranks_of_a_larger_one(host, tmp_path):
    for count in [4, 2]:
        for rank in range(count):
            preload(host, "10", "1", RANK=rank, WORLD_SIZE=count, CUDASPY_OUTPUT=tmp_path)
    assert [process["rank"] for process in read_report(tmp_path)["processes"]] == [0, 1]


@pytest.mark.parametrize("argument", ["--config=c.json", "-cc.json", "cat <c.json; true"])
def test_run_spares_a_file_that_is_named_within_an_argument(tmp_path, argument):
    (tmp_path / "c.json").write_text("{}")
    assert_refused(cudaspy("run", "-o", "c.json", "--", "echo", argument, cwd=tmp_path), "inputs")

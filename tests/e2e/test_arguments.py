"""Arguments may be secrets, so by default neither a profile nor a report holds them."""

import json
import os
import shutil
import sys

import pytest
from harness import ROOT, SIMULATED, build, compile_to, cudaspy, preload, read_report
from projects import PYTHON_CALL, PYTHON_START, write

SECRET = "not-a-real-key"
FORMATS = "text json html markdown sarif junit github folded perfetto".split()


@pytest.fixture
def host():
    return build("rank.c", *SIMULATED)


def formats_with_secret(folder, output, *flags):
    found = set()
    for name in FORMATS:
        done = cudaspy("report", "--all", "--format", name, "-o", output, *flags, folder)
        assert done.returncode == 0, done.stderr
        found |= {name} if SECRET.encode() in output.read_bytes() + done.stderr.encode() else set()
    return found


def test_by_default_they_are_nowhere(host, tmp_path):
    run = preload(host, "20", "1", SECRET, CUDASPY_REPORT="text")
    assert SECRET not in run.stderr and SECRET.encode() not in run.profiles[0].read_bytes()
    assert formats_with_secret(run.folder, tmp_path / "out", "--show-arguments") == set()
    assert "were not recorded" in cudaspy("report", "--show-arguments", run.folder).stdout


def test_they_are_recorded_and_shown_only_on_request(host, tmp_path):
    folder, command = tmp_path / "profiles", [host, "20", "1", SECRET]
    assert SECRET in cudaspy("run", "-o", folder, "--all", "--show-arguments", *command).stderr
    assert formats_with_secret(folder, tmp_path / "out") == set()
    shown = formats_with_secret(folder, tmp_path / "out", "--show-arguments")
    assert shown >= {"text", "json", "html", "perfetto"}
    assert SECRET in preload(*command, CUDASPY_REPORT="text", CUDASPY_SHOW_ARGUMENTS=1).stderr


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        ("train.py", "train.py"),
        ("-u -X utf8 -Wignore --check-hash-based-pycs never train.py", "train.py"),
        ("-B -- train.py", "train.py"),
        ("-m train", "-m train"),
        ("-Bumtrain", "-m train"),
        (f"-c __import__('train')#{SECRET}", "-c"),
    ],
)
def test_python_keeps_its_script_or_module(tmp_path, arguments, kept):
    write(tmp_path / "train.py", PYTHON_START + PYTHON_CALL)
    run = preload(sys.executable, *arguments.split(), "-m", SECRET, cwd=tmp_path)
    assert run.report["processes"][0]["command"] == f"{sys.executable} {kept}"


@pytest.mark.parametrize(
    ("title", "kept"), [("julia", "julia solve.jl"), (f"server --key {SECRET}", "server")]
)
def test_other_interpreters_and_titles(host, title, kept):
    run = preload("bash", "-c", f"exec -a '{title}' {host} 1 1 --key={SECRET}.jl solve.jl {SECRET}")
    assert run.report["processes"][0]["command"] == kept


def test_the_value_of_an_option_that_python_lacks_is_no_script(tmp_path):
    write(tmp_path / "app.c", "int cuInit(int); int main(void) { return cuInit(0); }")
    host = compile_to(tmp_path / "python3", tmp_path / "app.c", *SIMULATED)
    run = preload(host, "--token", SECRET)
    assert run.report["processes"][0]["command"] == str(host)


def test_a_profile_of_an_earlier_release_is_shortened_as_it_is_read():
    sample = ROOT / "tests/samples/version-1.cudaspy"
    done = cudaspy("report", "--format", "json", "--show-arguments", sample)
    python, script, *arguments = json.loads(done.stdout)["processes"][0]["command"].split()
    assert arguments and read_report(sample)["processes"][0]["command"] == f"{python} {script}"


def test_runs_with_other_arguments_still_do_not_replace_each_other(host, tmp_path):
    for steps in ["10", "20", "10"]:
        preload(host, steps, "1", CUDASPY_OUTPUT=tmp_path / "first")
    assert read_report(tmp_path / "first").calls["cudaDeviceSynchronize"] == 30
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy")
    assert len(os.listdir(copy)) == 3 and read_report(copy).calls["cudaDeviceSynchronize"] == 30


@pytest.mark.parametrize("program", ["KEY=hunter2", "./app --key hunter2"])
def test_a_command_that_cannot_run_gives_none_away(program):
    done = cudaspy("run", "--", program, "./app")
    assert done.returncode == 127 and program[:3] in done.stderr and "hunter2" not in done.stderr

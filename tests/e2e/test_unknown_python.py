"""An interpreter whose frames cannot be read is a blind spot, and the report says so."""

import pytest
from harness import SIMULATED, build, cudaspy, marked, place, preload, unharmed


@pytest.mark.parametrize(
    ("version", "flags"),
    [
        ("3.99.0", []),
        ("4.0.0", []),
        ("3.15.0b2", []),
        ("3.8.10", []),
        ("3.12.0", ["-DFREE_THREADED"]),
        ("3.14.0", ["-DWITHOUT_EVALUATION"]),
        ("2.7.18", ["-DWITHOUT_EVALUATION"]),
    ],
)
def test_unknown_version_or_build_gets_native_frames_and_a_notice(version, flags):
    program = build("other_python.c", f'-DVERSION="{version}"', *flags, "-rdynamic", *SIMULATED)
    run = unharmed(program)
    assert place(run.report.finding["site"]) == marked("other_python.c", "site: native")
    (spot,) = run.report["coverage"]["blind_spots"]
    assert "Python is unknown" in spot["reason"]
    assert "not observed: other_python: " in cudaspy("report", run.folder).stdout


def test_its_steps_are_not_guessed_and_a_gate_that_needs_them_cannot_judge(tmp_path):
    run = preload(build("other_python.c", "-rdynamic", *SIMULATED))
    assert run.report["steps"] is None
    assert cudaspy("check", "--limit=step:sync=9", run.folder).returncode == 3
    cudaspy("baseline", "-o", tmp_path / "baseline.json", run.folder)
    done = cudaspy("check", "--baseline", tmp_path / "baseline.json", run.folder)
    assert done.returncode == 3 and "frames cannot be read" in done.stdout

"""The gate: verdicts, baselines, suppressions and diffs."""

import concurrent.futures
import json
import os
import shutil
import signal
import struct
import subprocess
import sys

import pytest
from harness import (
    HOSTS,
    ROOT,
    SHIM,
    SIMULATED,
    assert_refused,
    build,
    compile_to,
    cudaspy,
    marked,
    preload,
    read_report,
)

SOURCE = (HOSTS / "service.c").read_text()
NEW_CALL = "        cudaGetDeviceProperties(&more, 0);\n"


def service(folder, source=SOURCE, *flags):
    folder.mkdir(exist_ok=True)
    (folder / "service.c").write_text(source)
    return compile_to(folder / "service", folder / "service.c", *SIMULATED, *flags)


def gate(*arguments, **variables):
    return cudaspy("check", *arguments, **variables)


def as_json(*arguments):
    return json.loads(gate("--format", "json", *arguments).stdout)


@pytest.fixture(scope="module")
def baseline(profile, tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "cudaspy.json"
    assert cudaspy("baseline", "-o", path, profile).returncode == 0
    return path


def test_the_whole_story(baseline, tmp_path):
    shifted = "\n" * 17 + SOURCE
    for level in ["-O0", "-O3"]:
        moved = service(tmp_path / f"checkout{level}", shifted, level)
        assert cudaspy("run", "--baseline", baseline, "--", moved, "100").returncode == 0

    # Above the accepted call, in the same function and with the same count.
    worse = shifted.replace("        /* a new call goes here */\n", NEW_CALL)
    run = preload(service(tmp_path / "worse", worse), "100")
    done = gate("--baseline", baseline, "--format", "github", run.folder, cwd=tmp_path / "worse")
    line = worse.splitlines(keepends=True).index(NEW_CALL) + 1
    errors = [text for text in done.stdout.splitlines() if text.startswith("::error")]
    assert done.returncode == 1 and len(errors) == 1
    assert errors[0].startswith(f"::error file=service.c,line={line},")

    better = SOURCE.replace("cudaGetDeviceProperties(&properties, 0);", "(void)properties;")
    done = cudaspy("run", "--baseline", baseline, service(tmp_path / "better", better), "100")
    assert done.returncode == 0 and "fixed: device-properties-in-loop in serve" in done.stderr


@pytest.mark.parametrize(
    ("steps", "status", "standing"), [("60", 0, "known"), ("110", 0, "known"), ("111", 1, "grown")]
)
def test_counts_may_grow_by_the_tolerance(app, baseline, steps, status, standing):
    report = as_json("--baseline", baseline, preload(app, steps).folder)
    (finding,) = [f for f in report["findings"] if f["rule"] == "device-properties-in-loop"]
    assert (report["gate"]["status"], finding["baseline"]) == (status, standing)


def test_tolerance_is_kept_when_a_baseline_is_written_anew(app, profile, tmp_path):
    path = tmp_path / "baseline.json"
    cudaspy("baseline", "--tolerance", "50%", "-o", path, profile)
    cudaspy("baseline", "-o", path, profile)
    assert gate("--baseline", path, preload(app, "150").folder).returncode == 0


def test_time_does_not_change_the_verdict(app, tmp_path):
    """With slow kernels the syncs are real waits, and with quick ones a finding."""
    waiting, tight = preload(app, "100", "500"), preload(app, "100", "0")
    rules = [{f["rule"] for f in run.report.problems} for run in (waiting, tight)]
    assert rules[1] - rules[0] == {"sync-in-loop"}
    cudaspy("baseline", "-o", tmp_path / "b.json", waiting.folder)
    assert gate("--baseline", tmp_path / "b.json", tight.folder).returncode == 0


@pytest.mark.slow
def test_one_hundred_repeats_under_load_give_one_verdict(app, baseline, tmp_path):
    load = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            command = ["run", "-o", tmp_path, "--baseline", baseline, app, "100"]
            statuses = list(pool.map(lambda _: cudaspy(*command).returncode, range(100)))
    finally:
        for process in load:
            process.kill()
            process.wait()
    assert statuses == [0] * 100


def test_baseline_is_small_and_the_same_each_time(app, baseline, tmp_path):
    cudaspy("baseline", "-o", tmp_path / "again.json", preload(app, "100").folder)
    assert (tmp_path / "again.json").read_text() == baseline.read_text()
    assert str(ROOT) not in baseline.read_text() and len(baseline.read_text()) < 4000


def test_stored_files_of_every_format_version_still_work(profile):
    samples = ROOT / "tests/samples"
    report = as_json("--baseline", samples / "baseline-1.json", profile)
    assert {finding["baseline"] for finding in report["findings"]} == {"known"}
    assert gate("--suppressions", samples / "suppressions-1.txt", profile).returncode == 0


@pytest.mark.parametrize(
    ("scenario", "statuses"),
    [("twice_per_tree", [1, 1, 1]), ("cheap_properties", [0, 1, 1]), ("small_grid", [0, 0, 1])],
)
def test_fail_on(scenario, statuses):
    folder = preload(build("wasteful.c", *SIMULATED), scenario).folder
    levels = ["error", "warning", "note"]
    assert [gate("--fail-on", level, folder).returncode for level in levels] == statuses
    assert gate(folder).returncode == statuses[1]


def test_run_gates_only_when_asked_and_the_commands_failure_comes_first(app):
    assert cudaspy("run", app, "100").returncode == 0
    assert cudaspy("run", "--fail-on=warning", app, "100").returncode == 1
    assert cudaspy("run", "--fail-on=warning", "sh", "-c", f"{app} 100; exit 9").returncode == 9


def test_no_cuda_call_is_never_a_pass(tmp_path):
    for done in [cudaspy("run", "--fail-on", "error", "true"), gate(tmp_path)]:
        assert done.returncode == 3 and "no CUDA call was seen" in done.stdout + done.stderr
    assert cudaspy("run", "--allow-empty", "true").returncode == 0
    assert gate("--allow-empty", tmp_path).returncode == 0
    assert cudaspy("baseline", "-o", tmp_path / "b.json", tmp_path).returncode == 3
    assert not (tmp_path / "b.json").exists()


def test_a_lost_profile_is_never_a_pass(tmp_path):
    clean = build("processes.c", *SIMULATED)
    for damage in [f"(ulimit -f 1; {clean} plain)", f"rm -r {tmp_path}/out"]:
        script = f"{clean} plain; {damage}"
        done = cudaspy("run", "-o", tmp_path / "out", "--allow-empty", "sh", "-c", script)
        assert done.returncode == 3 and "a profile was lost" in done.stderr


@pytest.mark.slow
def test_a_reused_folder_does_not_leak(app, baseline, tmp_path):
    for steps, status in [("500", 1), ("100", 0), ("100", 0)]:
        done = cudaspy("run", "-o", tmp_path / steps, "--baseline", baseline, app, steps)
        assert done.returncode == status
    done = gate("--baseline", baseline, tmp_path / "100")
    assert done.returncode == 0 and "1 profile from earlier runs" in done.stdout
    assert (
        cudaspy("run", "-o", tmp_path / "500", "--baseline", baseline, app, "100").returncode == 0
    )


def test_check_judges_the_latest_run_in_a_folder_whatever_its_command(app, tmp_path):
    clean = [build("processes.c", *SIMULATED), "plain"]
    for command, status in [([app, "100"], 1), (clean, 0), (["true"], 3)]:
        cudaspy("run", "-o", tmp_path, *command)
        assert gate(tmp_path).returncode == status
    assert gate(*tmp_path.glob("*.cudaspy")).returncode == 1


def judged_ranks(folder):
    return [process["rank"] for process in as_json(folder)["processes"]]


@pytest.mark.parametrize("variable", ["SLURM_PROCID", "RANK", "OMPI_COMM_WORLD_RANK"])
def test_ranks_with_their_own_run_are_one_run_until_one_comes_again(app, tmp_path, variable):
    jobs = [[0], [0], [0, 1, 2], [1, 0], [None], [3], [None], [0]]
    for steps, ranks in enumerate(jobs, 1):
        for rank in ranks:
            variables = {} if rank is None else {variable: rank}
            cudaspy("run", "-o", tmp_path, app, str(steps), **variables)
        assert judged_ranks(tmp_path) == sorted(ranks)


def test_a_command_that_ran_again_is_judged_once_with_a_rank_or_without(app, tmp_path):
    for variables in [{"SLURM_PROCID": 0}, {}, {"RANK": 0}]:
        preload(app, "1", CUDASPY_OUTPUT=tmp_path, **variables)
        assert judged_ranks(tmp_path) == [0 if variables else None]


def test_every_finding_that_fails_is_shown(tmp_path):
    names = [f"step_{number}" for number in range(30)]
    body = "{ properties_buffer p; for (int i = 0; i < 20; i++) cudaGetDeviceProperties(&p, 0); }"
    source = '#include "host.h"\n' + "".join(f"void {name}(void) {body}\n" for name in names)
    source += f"int main(void) {{ standin_set_slowness(0); {'(); '.join(names)}(); }}"
    folder = preload(service(tmp_path, source, "-O0")).folder
    for kind in ["text", "markdown"]:
        output = gate("--format", kind, folder).stdout.replace("\\", "")
        assert "failed: 30 findings" in output
        assert [name for name in names if f"{name}()" not in output] == []


def test_a_note_that_fails_is_not_called_nothing_to_fix():
    folder = preload(build("wasteful.c", *SIMULATED), "small_grid").folder
    passed, failed = (gate(*flags, folder).stdout for flags in [(), ("--fail-on", "note")])
    assert "1 note in " in passed and "gate: passed" in passed
    assert "1 note in " in failed and "nothing to fix" not in failed


def stretch_run(profile, factor):
    """Makes the process seem to have run that many times longer, with the same calls."""
    content = bytearray(profile.read_bytes())
    ticks, ns, *ends = struct.unpack_from("<6Q", content, 32)
    ends = [
        start + (end - start) * factor for start, end in zip([ticks, ns] * 2, ends, strict=True)
    ]
    struct.pack_into("<4Q", content, 48, *ends)
    profile.write_bytes(content)


def test_a_note_that_fails_against_a_baseline_is_shown_as_a_warning(baseline, tmp_path):
    (tmp_path / "site-packages").mkdir()
    flags = ("-g0", *SIMULATED)
    program = compile_to(tmp_path / "site-packages/tool", "processes.c", *flags)
    (profile,) = preload(program, "slow").profiles
    stretch_run(profile, 10_000)
    assert read_report(profile).finding["severity"] == "note"
    (finding,) = as_json("--baseline", baseline, profile)["findings"]
    assert (finding["severity"], finding["fails_gate"]) == ("warning", True)
    text = gate("--baseline", baseline, profile).stdout
    assert text.startswith("cudaspy: 1 warning in ") and "note[" not in text


@pytest.mark.slow
def test_a_process_that_outlives_the_command_is_never_a_pass(tmp_path):
    waiting = build("processes.c", *SIMULATED)
    script = f"{waiting} wait >out 2>&1 & echo $!; until grep -q ready out; do sleep 0.1; done"
    done = cudaspy("run", "--fail-on", "note", "sh", "-c", script, cwd=tmp_path)
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.returncode == 3 and "still running" in done.stderr


def test_run_takes_the_gates_variables_as_flags(app):
    assert cudaspy("run", "sh", "-c", f"{app} 100; true", CUDASPY_FAIL_ON="warning").returncode == 1
    assert cudaspy("run", "true", CUDASPY_FAIL_ON="warning").returncode == 3


def test_a_rebuilt_binary_cannot_be_compared(baseline, tmp_path):
    run = preload(service(tmp_path), "100")
    service(tmp_path, "\n" + SOURCE, "-O0")
    assert gate("--baseline", baseline, run.folder).returncode == 3
    assert cudaspy("baseline", "-o", tmp_path / "b.json", run.folder).returncode == 3


def test_gate_by_variables(app, baseline, tmp_path):
    (tmp_path / "all.txt").write_text("*:serve\n")
    assert preload(app, "100", CUDASPY_FAIL_ON="warning").returncode == 1
    assert preload(app, "100", CUDASPY_BASELINE=baseline).returncode == 0
    failed = preload(app, "200", CUDASPY_BASELINE=baseline, CUDASPY_REPORT="text")
    assert (failed.returncode, failed.stdout) == (1, "served 200\n")
    assert "grown from 100" in failed.stderr and "gate: failed" in failed.stderr
    quiet = {"CUDASPY_FAIL_ON": "note", "CUDASPY_SUPPRESSIONS": "all.txt", "cwd": tmp_path}
    passed = preload(app, "100", **quiet)
    assert (passed.returncode, passed.stderr) == (0, "")


def test_gate_by_variables_never_passes_by_accident(app, tmp_path):
    assert preload(app, "100", CUDASPY_FAIL_ON="eror").returncode == 2
    assert preload(app, "100", CUDASPY_BASELINE="/no/such.json").returncode == 2
    alone = {"LD_PRELOAD": shutil.copy(SHIM, tmp_path), "PATH": "/nowhere"}
    assert preload(app, "100", CUDASPY_FAIL_ON="error", **alone).returncode == 3
    assert preload("true", CUDASPY_FAIL_ON="note").returncode == 0
    failing = build("counts.c", *SIMULATED)
    assert preload(failing, CUDASPY_FAIL_ON="warning").returncode == 7


TYPED = [
    b"*:serve",
    b"\xef\xbb\xbf# why\r\n\r\n  Device-Properties-In-Loop : ser*  # ticket\r\nsync-in-loop:*\r\n",
    b"*:service.c\r",
    b"*:hosts/serv?ce.c\n",
    b'*\t:\t"serve()"\xc2\xa0\n',
    b"*:service\n",
    "*:main\r\n".encode("utf-16"),
]


@pytest.mark.parametrize("content", TYPED)
def test_suppressions_as_people_type_them(profile, tmp_path, content):
    (tmp_path / "s").write_bytes(content)
    done = gate("--suppressions", tmp_path / "s", profile)
    assert done.returncode == 0 and " suppressed" in done.stdout


def test_unused_suppressions_are_listed(profile, tmp_path):
    (tmp_path / "s").write_text("*:serve\n\npool-release:serve\n*:geometry::mesh<*>::{lambda#1}\n")
    hints = as_json("--suppressions", tmp_path / "s", profile)["coverage"]["hints"]
    unused = [hint.split("/s:")[1] for hint in hints if hint.startswith("unused")]
    assert unused == ["3: pool-release:serve", "4: *:geometry::mesh<*>::{lambda#1}"]


def test_suppressing_one_caller_leaves_the_others(tmp_path):
    (tmp_path / "s").write_text("*:helper_with_own_loop\n")
    for loop in ["while", "do"]:
        preload(build("loops.c", *SIMULATED), loop, CUDASPY_OUTPUT=tmp_path)
    (finding,) = as_json("--suppressions", tmp_path / "s", tmp_path)["findings"]
    assert (finding["calls"], finding["loop"]["line"]) == (20, marked("loops.c", "loop: do")[1])


@pytest.mark.parametrize(
    ("flag", "content", "cause"),
    [
        ("--suppressions", b"\n\nsync-in-lop:f", ":3: unknown rule 'sync-in-lop'"),
        ("--suppressions", b"sync-in-lop:f", "did you mean 'sync-in-loop'"),
        ("--suppressions", b"ns::function", ":1: expected RULE:PATTERN"),
        ("--suppressions", b"*:", ":1: the pattern is missing"),
        ("--suppressions", b"\x7fELF\0\0", "not a text file"),
        ("--baseline", b"", "line 1"),
        ("--baseline", b"{\n<<<<<<< HEAD\n", "merge conflict"),
        ("--baseline", b'{"schema": 1}', "not a baseline"),
        ("--baseline", b'{"cudaspy_baseline": 9}', "format version 9"),
        ("--baseline", b'{"cudaspy_baseline": 1, "findings": [{}]}', 'entry 1 of "findings"'),
    ],
)  # fmt: skip
def test_bad_files_are_refused_before_the_command_runs(tmp_path, flag, content, cause):
    (tmp_path / "f").write_bytes(content)
    assert_refused(cudaspy("run", flag, tmp_path / "f", "echo", "ran"), cause)


def test_diff(app, profile, tmp_path):
    grown = cudaspy("diff", profile, preload(app, "300").folder)
    assert grown.returncode == 0 and "300 calls, was 100" in " ".join(grown.stdout.split())
    assert ["cudaGetDeviceProperties", "100", "300"] in [
        line.split()[:3] for line in grown.stdout.splitlines()
    ]
    clean = preload(build("processes.c", *SIMULATED), "plain").folder
    assert "fixed: device-properties-in-loop" in cudaspy("diff", profile, clean).stdout
    document = json.loads(cudaspy("diff", "--format", "json", clean, profile).stdout)
    assert {finding["baseline"] for finding in document["new"]["findings"]} == {"new"}
    assert_refused(cudaspy("diff", profile), "two runs")


def test_diff_across_a_rebuild_in_place(tmp_path):
    old = preload(service(tmp_path), "100", "500")
    new = preload(service(tmp_path, "\n" + SOURCE, "-O0"), "100", "500")
    text = cudaspy("diff", old.folder, new.folder).stdout
    assert (
        "still there: " in text
        and "fixed:" not in text
        and "not by place" in " ".join(text.split())
    )

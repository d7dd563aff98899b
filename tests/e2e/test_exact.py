"""GPU times from CUPTI, on a stand-in for it. No test here depends on the host's speed."""

import functools
import json
import shutil
import sys

import pytest
from harness import (
    SIMULATED,
    STANDIN,
    assert_refused,
    build,
    cudaspy,
    marked,
    place,
    preload,
    read_report,
)

TOOLKIT = STANDIN / "toolkit"
EXACT = {"CUDASPY_GPU_TIME": "exact", "CUDA_HOME": TOOLKIT}
US = 1000

pytestmark = pytest.mark.skipif(not TOOLKIT.exists(), reason="the toolkit has no cupti.h")


@functools.cache
def run_of(scenario, **variables):
    run = preload(build("exact.c", *SIMULATED), scenario, **{**EXACT, **variables})
    assert run.returncode == 0, run.stderr
    return run


def kernels(report):
    return {kernel["name"]: kernel["gpu_ns"] for kernel in report["kernels"]}


def about(ns):
    return pytest.approx(ns, rel=0.01)


def warnings(report):
    return " ".join(report["coverage"]["warnings"])


def test_each_node_of_a_graph_has_its_time_at_its_line():
    report = run_of("graph").report
    assert report["gpu"]["exact"] and not warnings(report)
    steps = report["gpu"]["steps"]["in_windows"]
    busy = {place(row["user_site"]): row["ns"] / steps for row in report["gpu"]["busy"]}
    for mark, ns in {"first": 100 * US, "reduce": 300 * US, "second": 500 * US}.items():
        assert busy[marked("exact.c", f"site: {mark}")] == pytest.approx(ns, rel=0.05)
    assert kernels(report) == {"relax": about(200 * 600 * US), "reduce": about(200 * 300 * US)}
    assert report["graphs"][0]["gpu_ns"] == about(200 * 902 * US)
    assert [row["name"] for row in report["other_work"]] == ["fills"]


def test_the_default_needs_no_cupti_and_suggests_it_for_a_graph():
    run = run_of("graph", CUDASPY_GPU_TIME="1")
    assert not run.report["gpu"]["exact"] and not warnings(run.report)
    texts = [cudaspy("report", each.folder).stdout for each in (run, run_of("graph"))]
    assert ["--exact" in text for text in texts] == [True, False]


def test_launches_that_no_sample_would_meet_are_timed():
    assert kernels(run_of("rare").report) == {"search": about(200 * 10 * US + 4 * 1000 * US)}


def test_a_long_kernel_is_the_stall_though_the_host_never_waits():
    stall = run_of("backlog").report["stalls"][0]
    assert (stall["cause"], place(stall["user_site"])) == (
        "sync",
        marked("exact.c", "site: backlog"),
    )


def test_each_thread_keeps_its_own_work():
    report = run_of("threads").report
    assert kernels(report) == {"one": about(2000 * US), "other": about(2000 * US)}
    assert [kernel["gpu_samples"] for kernel in report["kernels"]] == [200, 200]


def test_a_run_that_outlasts_the_ring_is_scaled_from_its_end():
    report = run_of("long_run").report
    assert report["gpu"]["exact"] and report["gpu"]["partial"]
    assert kernels(report)["reduce"] == about(100_000 * 300 * US)


def test_a_process_that_skips_its_exit_handlers_keeps_its_times():
    report = run_of("abrupt").report
    assert report["gpu"]["exact"] and report["graphs"][0]["gpu_samples"] == 200


def test_the_part_since_a_copy_is_exact_too(tmp_path):
    script = f"""import ctypes
cuda = ctypes.CDLL("{STANDIN}/libcudart_standin.so")
for ns in (100000, 300000):
    cuda.standin_set_kernel_ns(ctypes.c_uint64(ns))
    for _ in range(50):
        cuda.cuLaunchKernel(b"relax", 1, 1, 1, 1, 1, 1, 0, None, None, None)
        cuda.cudaDeviceSynchronize()
    if ns == 100000:
        with open("{tmp_path}/copy", "wb") as copy:
            ctypes.CDLL(None).cudaspy_write_snapshot(copy.fileno())
"""
    run = preload(sys.executable, "-c", script, **EXACT)
    report = read_report("--since", tmp_path / "copy", *run.profiles)
    assert report["gpu"]["exact"] and kernels(report) == {"relax": about(50 * 300 * US)}


def test_the_latest_part_of_a_run_is_exact_too():
    report = read_report("--last", "120ms", run_of("graph").folder)
    (graph,) = report["graphs"]
    assert 0 < graph["launches"] < 200
    assert kernels(report)["reduce"] == about(graph["launches"] * 300 * US)


@pytest.mark.parametrize(
    ("scenario", "variables", "words"),
    [
        ("graph", {"STANDIN_CUPTI_STATUS": 39}, "another tool"),
        ("graph", {"STANDIN_CUPTI_STATUS": 15}, "would not start"),
        ("graph", {"STANDIN_CUPTI_LOSES": 1}, "are missing"),
    ],
)
def test_without_cuptis_times_the_samples_stand_in_and_the_report_says_so(
    scenario, variables, words
):
    report = run_of(scenario, **variables).report
    assert not report["gpu"]["exact"] and words in warnings(report)
    assert report["graphs"][0]["gpu_ns"]


def test_cupti_is_found_among_a_programs_wheels(tmp_path):
    packages = tmp_path / "site-packages"
    shutil.copytree(TOOLKIT / "lib64", packages / "nvidia/cuda_cupti/lib")
    shutil.copy(STANDIN / "libcudart_standin.so", packages)
    script = f"""import ctypes
cuda = ctypes.CDLL("{packages}/libcudart_standin.so")
cuda.standin_set_kernel_ns(ctypes.c_uint64(1000000))
for _ in range(20): cuda.cuLaunchKernel(b"relax", 1, 1, 1, 1, 1, 1, 0, None, None, None)
"""
    run = preload(sys.executable, "-c", script, CUDASPY_GPU_TIME="exact", CUDA_HOME=tmp_path)
    assert run.report["gpu"]["exact"]


def test_the_flag_stands_for_the_variable():
    program = build("exact.c", *SIMULATED)
    done = cudaspy("run", "--exact", "--format=json", "--", program, "graph", CUDA_HOME=TOOLKIT)
    assert json.loads(done.stderr)["gpu"]["exact"]
    assert_refused(cudaspy("run", "--exact", "--no-gpu-time", "--", program, "graph"), "--exact")


@pytest.mark.parametrize("form", ["markdown", "html", "perfetto", "folded", "sarif"])
def test_every_format_takes_an_exact_profile(form, tmp_path):
    done = cudaspy("report", "--format", form, "-o", tmp_path / "out", run_of("graph").folder)
    assert done.returncode == 0 and (tmp_path / "out").stat().st_size

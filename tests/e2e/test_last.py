"""cudaspy report --last, and the profile of a process that never ends."""

import itertools
import shutil
import struct

import pytest
from harness import ROOT, assert_refused, cudaspy, marked, place, preload, read_report
from servers import server_program, status_number

SECOND = 10**9
START_NS_OFFSET = 40  # in the profile's header: the start by the monotonic clock
LATEST_NS_OFFSETS = (56, 72)


@pytest.fixture(scope="module")
def two_phases():
    return preload(server_program(), "load:200", "light:20", "sleep:1500", "serve:40")


def last(time, *profiles):
    return read_report("--last", time, *profiles)


def kernels(report):
    return {kernel["name"].partition("<")[0]: kernel for kernel in report["kernels"]}


def rules(report):
    return [finding["rule"] for finding in report.problems]


def test_it_has_the_recent_calls_exactly_and_nothing_earlier(two_phases):
    assert rules(two_phases.report) == ["device-properties-in-loop"]
    assert two_phases.report["last"] is None
    report = last("2s", two_phases.folder)
    assert report.calls == {"cuLaunchKernel": 160, "cudaDeviceSynchronize": 40}
    assert report["last"] == {"asked_ns": 2 * SECOND, "covered_ns": 2 * SECOND}
    assert report["processes"][0]["wall_ns"] == 2 * SECOND
    assert (report["steps"]["count"], report["steps"]["warmup"]) == (40, 0)
    assert place(report["steps"]["loop"]) == marked("server.c", "loop: serve")
    assert kernels(report)["answering"]["gpu_ns"] == pytest.approx(160 * 2e6, rel=0.3)
    assert not (rules(report) or report["cuda_start"] or report["coverage"]["warnings"])


def test_a_recent_mistake_is_found_with_its_recent_calls():
    run = preload(server_program(), "load:100", "sleep:2000", "load:150")
    finding = last("1900ms", run.folder).finding
    assert (finding["rule"], finding["calls"]) == ("device-properties-in-loop", 150)
    assert place(finding["site"]) == marked("server.c", "site: load")


def test_a_region_has_its_recent_entries_or_a_warning():
    run = preload(server_program(), "mark", "light:40", "sleep:1000", "light:10")
    report = last("1s", run.folder)
    (region,) = report["regions"]
    assert (region["entries"], region["counts"]["launch"], report["steps"]["count"]) == (10, 40, 10)
    assert not report["coverage"]["warnings"]
    most = f"{run.report['processes'][0]['wall_ns'] / 1e6 - 100:.0f}ms"
    assert "only 32 entries" in last(most, run.folder)["coverage"]["warnings"][0]


def test_a_short_stretch_keeps_the_steps_of_the_whole_run():
    run = preload(server_program(), "nest:12")
    stretch = f"{3.5 * run.report['steps']['median_ns'] / 1e6:.0f}ms"
    steps = last(stretch, run.folder)["steps"]
    assert steps["count"] <= 5 and place(steps["loop"]) == marked("server.c", "loop: nest")
    assert last("20ms", run.folder)["steps"] is None


@pytest.mark.parametrize("name", ["text", "markdown", "html", "sarif", "junit", "github", "folded"])
def test_every_format_has_it_and_says_when_the_run_is_shorter(two_phases, name):
    cut, whole = (
        cudaspy("report", "--all", "--format", name, "--last", time, two_phases.folder)
        for time in ("2s", "1h")
    )
    assert (cut.returncode, whole.returncode) == (0, 0)
    words = {"folded": "load;", "html": "in load()"}.get(name, "ran 200 times")
    assert words in whole.stdout and words not in cut.stdout
    assert "the whole run is only" in whole.stdout + whole.stderr
    assert "were asked for" not in cut.stdout + cut.stderr


def test_more_than_the_run_is_the_whole_run(two_phases):
    assert last("1d", two_phases.folder)["apis"] == two_phases.report["apis"]


def test_for_a_running_process_it_ends_now(serve, tmp_path):
    server = serve("serve:12", "sleep:400", "say", "listen")
    server.hear()
    assert last("300ms", server.folder).calls == {}
    assert "no CUDA call was seen for" in cudaspy("report", "--last", "0.3", server.folder).stdout
    for name in ["html", "markdown", "folded"]:
        assert cudaspy("report", "--last", "0.3", "--format", name, server.folder).returncode == 0
    assert last("300ms", shutil.copy(server.profile, tmp_path)).calls["cuLaunchKernel"] > 0


def test_a_process_that_had_ended_is_left_out(two_phases):
    later = preload(server_program(), "sleep:600", "serve:3")
    report = last("500ms", two_phases.folder, later.folder)
    assert len(report["processes"]) == 1 and report.calls["cuLaunchKernel"] == 12


def test_no_call_is_missing_or_doubled_while_the_ring_is_overwritten(serve):
    server = serve("flood:400000", "sleep:1200", "flood:400000", "say", "flood")
    server.hear()
    # The whole ring may go while it is read, unless its process has ended.
    reports = (last("1s", server.folder) for _ in range(30))
    reports = list(itertools.islice(filter(kernels, reports), 5))
    server.process.kill()
    server.process.wait()
    for report in [*reports, last("1s", server.folder)]:
        kernel = kernels(report)["numbered"]
        assert kernel["launches"] == kernel["max_blocks"] - kernel["min_blocks"] + 1
        assert report["last"]["covered_ns"] < SECOND
        assert "keeps only the calls of the last" in report["coverage"]["warnings"][0]


def test_it_works_after_months(two_phases, tmp_path):
    """Each tick is made a million times as long."""
    data = bytearray(two_phases.profiles[0].read_bytes())
    (start_ns,) = struct.unpack_from("Q", data, START_NS_OFFSET)
    for offset in LATEST_NS_OFFSETS:
        (ns,) = struct.unpack_from("Q", data, offset)
        struct.pack_into("Q", data, offset, start_ns + (ns - start_ns) * 10**6)
    (tmp_path / "old.cudaspy").write_bytes(data)
    assert last("2000000s", tmp_path).calls == last("2s", two_phases.folder).calls


def test_a_profile_without_a_ring_says_that_it_has_no_recent_calls():
    report = last("1ms", ROOT / "tests/samples/python-1.cudaspy")
    assert report["last"]["covered_ns"] == 0
    assert any("keeps only" in warning for warning in report["coverage"]["warnings"])


def test_wrong_usage_is_refused(two_phases):
    flags = "--last", "1s", "--fail-on", "error", two_phases.folder
    assert_refused(cudaspy("report", *flags, CUDASPY_LIMITS="step:sync=1"), "whole runs")
    for time in ["0", "-5s", "s", "30x", "1e3", "inf", "0x10", "1..5s", " 3s", "10us"]:
        assert_refused(cudaspy("report", f"--last={time}", two_phases.folder), "--last", "30s")
    for flag, value in [("--since", "x"), ("--limit", "step:sync=0")]:
        assert_refused(cudaspy("report", "--last", "1s", flag, value, two_phases.folder), flag)


@pytest.mark.slow
def test_a_long_run_stops_growing_once_its_rings_are_full(serve):
    """The ring of samples is the last to fill, after forty million launches."""
    server = serve("flood:45000000", "say", "listen", "flood:45000000", "say", "listen")
    sizes, memory_kib = [], []
    for _ in range(2):
        pid = server.hear()
        sizes.append(server.profile.stat().st_size)
        memory_kib.append(status_number(pid, "RssAnon"))
        assert read_report(server.folder).calls["cuLaunchKernel"] == 45_000_000 * len(sizes)
        server.tell()
    assert sizes[0] == sizes[1] <= 10 << 20 and memory_kib[1] <= memory_kib[0] + 64

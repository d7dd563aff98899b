"""Regions, from the shim's own functions and from NVTX."""

import sys

import pytest
from harness import (
    BUILD,
    SHIM,
    SIMULATED,
    STANDIN,
    TOOLKIT_LIBRARIES,
    TOOLS,
    build,
    cudaspy,
    execute,
    plugin,
    preload,
    refuse_if_quick,
    unharmed,
)

needs_nvtx = pytest.mark.needs("nvtx")
EVERY_FORM = {
    "ex": 1,
    "wide é€😀": 2,
    "ascii": 3,
    "registered": 4,
    "start": 1,
    "start wide": 2,
    "start ex": 3,
    "registered wide": 4,
}


def regions(scenario, **variables):
    run = preload(build("regions.c", *SIMULATED), scenario, **variables)
    assert (run.returncode, run.stderr) == (0, "")
    return run


def nvtx_flags(version):
    refuse_if_quick("nvtx")
    if version == "toolkit":
        headers = TOOLKIT_LIBRARIES.parent / "include"
        if not (headers / "nvtx3").exists():
            pytest.skip("the toolkit has no NVTX")
        return (f"-I{headers}",)
    folder = next(TOOLS.glob("venv/lib/*/site-packages/nvidia/nvtx"))
    library = ("-DLEGACY", str(folder / "lib/libnvToolsExt.so.1"), f"-Wl,-rpath,{folder}/lib")
    return (f"-I{folder}/include", *(library if version == "legacy" else ()))


def ranges(version="11.8"):
    return build("ranges.c", *nvtx_flags(version), *SIMULATED)


def syncs(run):
    return {region["name"]: region["counts"]["sync"] for region in run.report["regions"]}


def summary(run):
    (region,) = run.report["regions"]
    return region["entries"], region["counts"]["sync"], region["most"]["sync"]


def says(run, words):
    return any(words in hint for hint in run.report["coverage"]["hints"])


def test_a_run_without_regions_has_an_empty_list(app):
    assert preload(app, "1").report["regions"] == []


def test_a_process_without_cuda_leaves_nothing():
    assert regions("no_cuda", CUDASPY_REPORT="").profiles == []


def test_entries_begin_before_cuda_and_end_in_any_order():
    assert syncs(regions("any_order")) == {"early": 0, "first": 3, "second": 6}


def test_only_a_thread_without_a_region_adds_to_those_of_others():
    assert syncs(regions("threads")) == {"own": 5, "main": 2}


def test_racing_threads_are_counted_exactly():
    assert summary(regions("racing")) == (80_000, 400_000, 5)


def test_the_worst_entry_outlasts_a_long_run():
    run = regions("long_run")
    assert summary(run) == (1_000_000, 1_000_008, 7)
    assert execute(BUILD / "tests/region_model", run.folder).stdout.splitlines() == [
        "worst cudaStreamSynchronize=6 cudaDeviceSynchronize=1",
        "tiers 1 1 2 1 1 1 1 1 1 1 7",
        "recent" + " 1" * 31 + " 2",
    ]


def test_a_forked_child_counts_from_zero():
    assert summary(regions("forks")) == (2, 6, 4)


def test_endless_names_are_capped_and_leave_room_for_others():
    run = regions("numbered")
    assert len(syncs(run)) == 513
    assert "late" in syncs(run)
    assert says(run, "some regions are missing")
    assert len(cudaspy("report", run.folder).stdout.splitlines()) < 30


def test_a_name_stays_text():
    folder = regions("odd_name").folder
    text = cudaspy("report", folder).stdout
    markdown = cudaspy("report", "--format", "markdown", folder).stdout
    assert "<b>|" in text
    assert "\n| \\<b\\>\\|" in markdown
    assert "\033" not in text + markdown


@needs_nvtx
@pytest.mark.parametrize("version", ["toolkit", "11.8", "legacy"])
def test_every_form_of_range_is_a_region(version):
    run = unharmed(ranges(version), "every_form")
    assert syncs(run) == EVERY_FORM
    assert "TSL 0" in run.stdout


@needs_nvtx
@pytest.mark.parametrize("version", ["toolkit", "legacy"])
def test_another_tool_keeps_its_ranges_and_its_answers(version):
    tool = plugin("nvtx_tool.c", *nvtx_flags("11.8"))
    run = unharmed(ranges(version), "every_form", NVTX_INJECTION64_PATH=tool)
    assert syncs(run) == EVERY_FORM
    for line in ("push 39", "tool: push registered in mine", "tool: end 7004 in mine", "TSL 1"):
        assert line in run.stdout.splitlines()


@needs_nvtx
@pytest.mark.parametrize("tool", ["/no/such/tool.so", "", SHIM])
def test_a_variable_that_names_no_other_tool_does_no_harm(tool):
    assert syncs(preload(ranges(), "every_form", NVTX_INJECTION64_PATH=tool)) == EVERY_FORM


@needs_nvtx
def test_the_environment_stays_as_it_is():
    assert syncs(unharmed(ranges(), "environment")) == {"open": 3}


@needs_nvtx
def test_nvtx_can_be_left_alone():
    assert syncs(unharmed(ranges(), "every_form", CUDASPY_NVTX=0)) == {}


@needs_nvtx
def test_a_range_of_a_library_does_not_hide_a_workers_calls():
    assert syncs(unharmed(ranges(), "threads")) == {"all": 2, "main": 1, "worker": 1, "CCCL": 1}


@needs_nvtx
def test_deep_nesting_stays_paired():
    run = unharmed(ranges(), "deep")
    assert syncs(run)["outer"] == 2
    assert says(run, "too many were open")


@needs_nvtx
@pytest.mark.parametrize("scenario", ["left_open", "killed"])
def test_an_entry_that_never_ends_counts(scenario):
    run = unharmed(ranges(), scenario)
    assert summary(run) == (1, 3, 3)
    assert 20e6 <= run.report["regions"][0]["total_ns"] <= run.report["processes"][0]["wall_ns"]


@needs_nvtx
def test_a_range_goes_on_in_a_forked_child():
    assert summary(unharmed(ranges(), "forks")) == (2, 6, 4)


@needs_nvtx
def test_the_python_package():
    script = f"""
import ctypes, nvtx
sync = ctypes.CDLL("{STANDIN}/libcudart_standin.so").cudaDeviceSynchronize
started = nvtx.start_range("started", domain="mine")
with nvtx.annotate("outer"):
    sync()
    with nvtx.annotate("inner", domain="mine"):
        sync()
sync()
nvtx.end_range(started)
sync()
"""
    assert syncs(unharmed(sys.executable, "-c", script)) == {"started": 3, "outer": 2, "inner": 1}


def test_counts_stay_exact_in_a_crowd_of_open_entries():
    run = regions("crowd")
    found = {region["name"]: region for region in run.report["regions"]}
    per_step = [5001 if step == 70 else 3 for step in range(100)]
    assert found["step"]["counts"]["sync"] == sum(per_step) - 100
    assert (found["step"]["most"]["sync"], found["first"]["most"]["sync"]) == (5000, sum(per_step))
    assert found["leaked"]["counts"]["sync"] == sum(sum(per_step[i:]) for i in range(1, 100))


@needs_nvtx
def test_leaked_ranges_are_exact_at_exit_and_in_doubt_after_a_kill(tmp_path):
    whole, killed = preload(ranges(), "leaked"), preload(ranges(), "leaked_and_killed")
    assert summary(whole) == (50, 2000 * sum(range(51)), 100_000)
    (tmp_path / "known").write_text("sync-in-loop:*\n")
    gate = ["check", "--suppressions", tmp_path / "known", "--limit"]
    for run, limit, status in [(whole, 100_000, 0), (whole, 99_999, 1), (killed, 100_000, 3)]:
        assert cudaspy(*gate, f"leaked:sync={limit}", run.folder).returncode == status


@needs_nvtx
def test_payload_ranges_share_the_stack_of_named_ones():
    flags = nvtx_flags("toolkit")
    if not (TOOLKIT_LIBRARIES.parent / "include/nvtx3/nvToolsExtPayload.h").exists():
        pytest.skip("the toolkit's NVTX has no payload extension")
    run = unharmed(build("ranges.c", "-DPAYLOADS", *flags, *SIMULATED), "payloads")
    assert syncs(run) == {"outer": 3}


@needs_nvtx
def test_a_limit_on_steps_that_found_no_room_does_not_pass():
    done = cudaspy("check", "--limit", "step:sync=1", preload(ranges(), "leaked_in_steps").folder)
    assert done.returncode == 3 and "may have been lost" in done.stdout

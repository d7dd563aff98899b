"""Which launches may have caused a sticky error."""

import re

from harness import SIMULATED, build, marked, place, preload, unharmed


def fault_of(run):
    finding = run.report["findings"][0]
    assert (finding["rule"], finding["severity"]) == ("kernel-fault", "error")
    return finding


def crash(scenario, **variables):
    return unharmed(build("holding.c", *SIMULATED, "-O0"), scenario, **variables)


def line(mark):
    return marked("holding.c", f"site: {mark}")


def suspects(finding):
    _, _, listed = finding["evidence"].partition("likeliest first: ")
    return [(name, int(n)) for name, n in re.findall(r"(\w+) at \S*holding.c:(\d+)", listed)]


def test_only_the_launches_that_no_wait_has_seen_finish_are_suspects():
    by_waits_alone = fault_of(crash("illegal_access", CUDASPY_GPU_TIME=0))
    assert by_waits_alone["message"].startswith("one of 3 kernels")
    finding = fault_of(crash("illegal_access"))
    assert suspects(finding) == [
        ("scale", line("latest")[1]),
        ("gather", line("other stream")[1]),
        ("scatter_gather_kernel", line("after event")[1]),
    ]
    assert finding["message"].startswith("one of 3 kernels made an illegal memory access")
    assert re.search(
        rf"surfaced in cuLaunchKernel at \S*:{line('innocent')[1]}\.", finding["evidence"]
    )


def test_an_assertion_that_names_its_kernel_leaves_one_suspect():
    finding = fault_of(crash("named_assertion"))
    assert finding["message"] == "gather failed an assertion"
    assert place(finding["site"]) == line("other stream")
    assert "`i < n`, at ops.cu:41" in finding["evidence"] and not suspects(finding)


def test_an_assertion_in_a_lambda_only_orders_the_suspects():
    finding = fault_of(crash("lambda_assertion"))
    assert place(finding["site"]) == line("after event") and len(suspects(finding)) == 3


def test_a_launch_that_blocks_reports_its_own_fault():
    finding = fault_of(crash("illegal_access", CUDA_LAUNCH_BLOCKING=1))
    assert place(finding["site"]) == line("innocent") and not suspects(finding)


def test_an_error_that_passes_is_no_fault():
    assert "kernel-fault" not in [f["rule"] for f in crash("passing_error").report["findings"]]


def test_samples_of_gpu_time_clear_the_launches_before_them():
    program = build("holding.c", *SIMULATED, "-O0")

    def in_flight(**variables):
        run = preload(program, "sampled_as_finished", CUDASPY_REPORT="text", **variables)
        return int(re.search(r"([\d,]+) launch(es)? in flight", run.stderr)[1].replace(",", ""))

    assert in_flight(CUDASPY_GPU_TIME=0) == 2000 and in_flight() < 1500

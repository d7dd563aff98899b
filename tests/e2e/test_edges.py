"""Every way to order one stream's work after another's is an edge in the model."""

import pytest
from harness import preload
from headers import against_empty_cuda

pytestmark = pytest.mark.needs("toolkit")

WAYS = (
    "captured_record captured_wait record_node wait_node any_node set_event set_exec_event "
    "attribute context_record context_wait green_record green_wait"
).split()


def report_of(way):
    return preload(against_empty_cuda("edges.c", "newest"), way).report


def overlap(report):
    """Of the two streams' work, which is equally long, and so 1 where they run side by side."""
    work_ns = sum(kernel["gpu_ns"] or 0 for kernel in report["kernels"] + report["graphs"])
    steps = report["gpu"]["steps"]["in_windows"]
    return work_ns / 20 * steps / report["gpu"]["busy_ns"] - 1


@pytest.mark.parametrize("way", WAYS)
def test_the_second_stream_follows_the_first(way):
    assert overlap(report_of(way)) < 0.3


def test_without_an_edge_the_streams_overlap():
    assert overlap(report_of("none")) > 0.7


def test_a_green_context_is_as_large_as_its_own_multiprocessors():
    assert "underfilled-grid" not in {f["rule"] for f in report_of("green_record")["findings"]}


def test_a_recapture_runs_nothing_and_replaces_the_graph():
    report = report_of("recapture")
    due = {"launch": 1, "sync": 1, "alloc": 0}
    assert due.items() <= report["steps"]["per_step"].items()
    (kernel,) = report["kernels"]
    assert kernel["launches"] == 2 * 20


@pytest.mark.parametrize(("blocks", "rules"), [(64, []), (4, ["underfilled-grid"])])
def test_a_context_under_mps_is_as_large_as_its_share(blocks, rules):
    report = preload(against_empty_cuda("shares.c", "newest"), str(blocks)).report
    assert [f["rule"] for f in report["findings"] if "grid" in f["rule"]] == rules

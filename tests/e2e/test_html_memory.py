"""The page's chart of memory and its flame graph of the peak, in headless Chromium."""

import pytest
from tensors import holding, line

pytestmark = pytest.mark.needs("chromium", "playwright")


def test_the_chart_rises_with_a_leak(open_report):
    page = open_report(holding("graphs", 200).folder)
    heights = page.locator("#memory .stretch .held").evaluate_all(
        "bars => bars.map((bar) => parseFloat(bar.style.height))"
    )
    assert heights[0] < 15 and max(heights) > 95 and len(heights) > 10
    assert "The peak was 293 MiB" in page.inner_text("#memory")
    page.locator("#memory .stretch:has(.held)").last.hover()
    assert "MiB reserved" in page.inner_text("#tip")


def test_the_flame_graph_divides_the_peak_and_zooms_by_itself(open_report):
    page = open_report(holding("spike").folder)
    box = page.locator("#peak .box", has_text="spike ({}:{})".format(*line("spike")))
    box.hover()
    assert "40 MiB · 77% of the graph · 1 block" in page.inner_text("#tip")
    box.click()
    assert page.inner_text("#peak-status") == "Zoomed to 40 MiB, 77%"
    assert page.inner_text("#flame-status") == "Click a frame to zoom"
    assert "{}:{}".format(*line("weights")) in page.inner_text("#holders")


def test_a_run_without_memory_has_neither(open_report):
    page = open_report(holding("train", CUDASPY_MEMORY=0).folder)
    assert page.is_hidden("#memory") and page.is_hidden("#peak")

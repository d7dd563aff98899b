"""The HTML report's picture of a step and its chart of step times, in headless Chromium."""

import re

import pytest
from harness import ROOT, SIMULATED, compile_to, drawn, marked, preload
from playwright.sync_api import expect
from servers import server_program

pytestmark = pytest.mark.needs("chromium", "playwright")

# For each column of pixels at a height of the canvas, whether it has exactly that colour.
HAS_COLOUR = """(canvas, [y, name]) => {
    const hex = getComputedStyle(canvas).getPropertyValue(name);
    const { data } = canvas.getContext("2d").getImageData(0, y, canvas.width, 1);
    const pixels = new DataView(data.buffer), wanted = parseInt(hex.slice(1) + "ff", 16);
    return Array.from({ length: canvas.width }, (_, x) => pixels.getUint32(4 * x) === wanted);
}"""


@pytest.fixture(scope="module")
def pausing():
    """Without samples, since those of a busy machine rightly give other findings."""
    return drawn("pausing", CUDASPY_HOST_SAMPLES=0).folder


def rows(page):
    return page.locator("#picture-names div").all_text_contents()


def row_top(page, row):
    return page.locator("#picture-names").get_by_text(row).first.bounding_box()["y"]


def painted(page, row, colour):
    """The parts of the picture's width, between 0 and 1, at which a row has a colour."""
    canvas = page.locator("#picture canvas")
    y = row_top(page, row) - canvas.bounding_box()["y"] + 1
    columns = canvas.evaluate(HAS_COLOUR, [y, f"--{colour}"])
    return [x / len(columns) for x, has in enumerate(columns) if has]


def point(page, row, part):
    box = page.locator("#picture canvas").bounding_box()
    return box["x"] + part * box["width"], row_top(page, row) + 8


def middle(page, row, colour):
    parts = painted(page, row, colour)
    return point(page, row, parts[len(parts) // 2])


def tip_at(page, place):
    page.mouse.move(*place)
    return page.inner_text("#tip")


def nanoseconds(text):
    number, unit = re.search(r"([\d.]+) (ns|µs|ms|s)\b", text).groups()
    return float(number) * 1000 ** ["ns", "µs", "ms", "s"].index(unit)


def test_the_page_opens_with_a_step_drawn_to_scale(open_report, pausing):
    page = open_report(pausing)
    assert page.locator("section").nth(1).get_attribute("id") == "picture"
    assert rows(page)[-4:] == [
        *("CPU thread 1", "its CUDA calls"),
        *("GPU 0 default stream", "GPU 0 idle"),
    ]
    kernel = painted(page, "GPU 0 default stream", "kernel")
    query, pause = (painted(page, "GPU 0 idle", cause) for cause in ["slow-call", "host"])
    assert kernel[0] < 0.05 and kernel[-1] < query[0] and query[-1] < pause[0] and pause[-1] > 0.95
    assert painted(page, "its CUDA calls", "slow-call")[0] == pytest.approx(query[0], abs=0.01)

    step_ns = nanoseconds(page.inner_text("#picture h2 small"))
    pause_ns = nanoseconds(page.locator(".cause").filter(has_text="in host code").inner_text())
    assert 4e6 <= pause_ns < step_ns < 100e6
    assert pause[-1] - pause[0] == pytest.approx(pause_ns / step_ns, abs=0.02)


def test_pointing_tells_the_line_and_that_work_is_estimated(open_report, pausing):
    page = open_report(pausing)
    line = "{}:{}".format(*marked("drawn.c", "site: sync"))
    tip = tip_at(page, middle(page, "its CUDA calls", "sync"))
    assert tip.startswith("cudaDeviceSynchronize") and f"{line}: cudaDeviceSynchronize();" in tip
    assert re.match(r"smooth\s+about ", tip_at(page, middle(page, "GPU 0 default", "kernel")))
    assert "Idle while the host ran from" in tip_at(page, middle(page, "GPU 0 idle", "host"))


def test_pointing_at_idle_time_tells_the_sampled_line(open_report):
    page = open_report(drawn("pausing").folder)
    idle = tip_at(page, middle(page, "GPU 0 idle", "host"))
    assert idle.startswith("Idle while the host was") and "standin_spend_ns(" in idle


@pytest.mark.parametrize(
    ("cause", "rule"), [("slow-call", "device-properties-in-loop"), ("host", "gpu-starved")]
)
def test_idle_time_leads_to_its_finding(open_report, pausing, cause, rule):
    for follow in [
        lambda page: page.mouse.click(*middle(page, "GPU 0 idle", cause)),
        lambda page: page.locator(".cause").get_by_role("link", name=rule).press("Enter"),
    ]:
        page = open_report(pausing)
        follow(page)
        expect(page.locator("summary:focus .rule")).to_have_text(rule)
        expect(page.locator(".finding:has(:focus) .fix")).to_be_in_viewport()


def test_it_zooms_by_dragging_and_by_keys(open_report, pausing):
    page = open_report(pausing)
    pause = painted(page, "GPU 0 idle", "host")
    page.mouse.move(*point(page, "GPU 0 idle", pause[0] + 0.02))
    page.mouse.down()
    page.mouse.move(*point(page, "GPU 0 idle", pause[-1] - 0.02))
    page.mouse.up()
    assert painted(page, "GPU 0 idle", "host")[0] == 0
    assert painted(page, "GPU 0 default stream", "kernel") == []
    page.get_by_text("Zoom out").click()
    assert painted(page, "GPU 0 idle", "host") == pause

    for key in ["+", "+", *["ArrowLeft"] * 6]:
        page.press("#picture canvas", key)
    assert painted(page, "GPU 0 default stream", "kernel")
    assert painted(page, "GPU 0 idle", "host") == []
    page.keyboard.press("Escape")
    expect(page.locator("#picture-reset")).to_be_disabled()


def test_it_is_painted_anew_for_a_theme_and_for_a_phone(open_report, pausing):
    page = open_report(pausing)
    light = painted(page, "GPU 0 idle", "host")
    page.click("#theme")
    assert painted(page, "GPU 0 idle", "host") == light
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.locator("#picture canvas")).to_have_attribute("width", re.compile(r"^[12]\d\d$"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_warm_up_and_a_stall_stand_out(open_report, pausing):
    page = open_report(pausing)
    columns = page.locator(".column")
    expect(columns).to_have_count(20)
    expect(columns.nth(0).locator(".warm-up.cut")).to_have_count(1)
    expect(columns.nth(14).locator(".stall.cut")).to_have_count(1)
    columns.nth(14).hover()
    assert page.inner_text("#tip").startswith("Step 15")
    assert nanoseconds(page.inner_text("#tip")) >= 400e6
    number = int(re.search(r"step (\d+) of 20", page.inner_text("#picture h2")).group(1))
    expect(columns.nth(number - 1).locator(".drawn")).to_have_count(1)


def test_each_process_has_its_picture_with_what_it_recorded(open_report, tmp_path):
    drawn("two_devices", RANK=0, CUDASPY_OUTPUT=tmp_path)
    drawn("many_streams", RANK=1, CUDASPY_OUTPUT=tmp_path)
    drawn("pausing", RANK=2, CUDASPY_OUTPUT=tmp_path, CUDASPY_GPU_TIME=0)
    page = open_report(tmp_path)
    expect(page.locator("#picture h2")).to_contain_text("rank 1")
    assert len([row for row in rows(page) if "stream" in row]) == 16
    expect(page.locator("#picture .remark")).to_contain_text("leaves out 5 rows")

    page.select_option("#process", index=1)
    expect(page.locator("#picture .remark")).to_contain_text("2 GPUs. No steps were found.")
    expect(page.locator("#step-chart")).to_be_hidden()
    assert [row for row in rows(page) if row != "its CUDA calls"] == [
        *("CPU thread 1", "CPU thread 2", "GPU 0 default stream", "GPU 0 idle"),
        *("GPU 1 stream 2", "GPU 1 stream 3", "GPU 1 idle"),
    ]

    page.select_option("#process", index=3)
    expect(page.locator("#picture .remark")).to_contain_text("Without GPU time")
    assert not any("GPU" in row for row in rows(page))
    assert painted(page, "its CUDA calls", "sync")
    expect(page.locator(".column")).to_have_count(20)


def test_the_recent_past_does_not_pass_for_the_run(open_report):
    page = open_report("--last", "200ms", preload(server_program(), "serve:20").folder)
    expect(page.locator("#figures")).to_contain_text("Only the last200 ms")
    expect(page.locator("#step-range")).to_have_text("in the recent past")


def test_a_profile_without_a_ring_has_no_picture(open_report):
    page = open_report(ROOT / "tests/samples/version-1.cudaspy")
    expect(page.locator("#opening")).to_be_hidden()
    expect(page.locator("#apis")).to_be_visible()


def test_many_warnings_do_not_push_it_off_the_screen(open_report, tmp_path):
    for number in range(3):  # More missing files would be one warning.
        program = compile_to(tmp_path / f"gone-{number}", "counts.c", *SIMULATED)
        preload(program, CUDASPY_OUTPUT=tmp_path)
        program.unlink()
    page = open_report(tmp_path)
    expect(page.locator("#picture canvas")).to_be_in_viewport(ratio=1)
    page.get_by_text("warnings about this report").click()
    expect(page.locator(".notice li").first).to_be_visible()


def test_a_step_of_a_full_ring_is_bundled_and_loses_no_call(open_report, tmp_path):
    page = open_report(drawn("long_steps", CUDASPY_GPU_TIME=0).folder)
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    slices = page.evaluate("pictureView.rows.find((row) => row.kind === 'thread').slices")
    assert len(slices) < 30_000 and sum(bundle["number"] for bundle in slices) == 40_002


def test_steps_that_have_left_the_ring_are_shown_as_averages(open_report):
    page = open_report(drawn("many_steps").folder)
    expect(page.locator("#step-chart .remark")).to_contain_text("only averages are left")
    averages, reached = page.locator(".column:has(.average)").count(), 0
    for column in page.locator(".column").all()[: averages + 1]:
        box = column.bounding_box()
        tip = tip_at(page, (box["x"] + box["width"] / 2, box["y"] + 5)).replace(",", "")
        first, last = re.match(r"Steps? (\d+)(?: to (\d+))?", tip).groups()
        assert int(first) == reached + 1
        reached = int(last or first)
    assert averages and "median" in tip
    assert page.locator("#step-chart .axis span").nth(1).inner_text() == "40,000"


def test_names_stay_text(open_report):
    name = "</script><img src=x onerror=alert(1)>"
    page = open_report(drawn("pausing", name).folder)
    assert name in tip_at(page, middle(page, "GPU 0 default stream", "kernel"))
    assert name in tip_at(page, middle(page, "Regions", "line"))
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)

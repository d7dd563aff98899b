"""The HTML report, used as a person would use it, in headless Chromium."""

import os
import re
import sys
import time

import pytest
from harness import (
    HOSTS,
    SIMULATED,
    build,
    compile_to,
    cudaspy,
    marked,
    plugin,
    preload,
    read_report,
    real_runtime,
)
from playwright.sync_api import expect

pytestmark = pytest.mark.needs("chromium", "playwright")


def python(script, *arguments, **variables):
    library = plugin("callback.c", *SIMULATED)
    run = preload(sys.executable, "-B", HOSTS / script, library, *arguments, **variables)
    assert run.returncode == 0, run.stderr
    return run.folder


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """Three processes, one after another, that have no finding and no kernel in common."""
    folder = tmp_path_factory.mktemp("ranks")
    preload(build("counts.c", *SIMULATED), RANK=0, CUDASPY_OUTPUT=folder, CUDASPY_GPU_TIME=0)
    python("frames.py", "two_lines", RANK=1, CUDASPY_OUTPUT=folder)
    python("call_shapes.py", "kernels", RANK=2, CUDASPY_OUTPUT=folder)
    return folder


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def column(page, section, number):
    return texts(page, f"{section} td:nth-child({number})")


def box(page, name):
    return page.locator("#flame").get_by_role("button", name=name, exact=True)


def width_share(page, name):
    whole = page.locator("#flame-graph").bounding_box()["width"]
    return box(page, name).bounding_box()["width"] / whole


def tip_at(page, locator):
    locator.hover()
    return page.locator("#tip").inner_text()


def test_the_ranks_have_a_table_with_the_slow_one_marked(open_report):
    run = preload(build("job.c", *SIMULATED), "nccl", "10", "40", "10")
    page = open_report(run.folder)
    assert [label.split()[1] for label in column(page, "#ranks", 1)] == ["0", "1", "2"]
    expect(page.locator("#ranks tr.marked")).to_contain_text(re.compile("rank 1 on .*waited for"))
    expect(page.locator("#ranks summary")).to_contain_text("wait in NCCL for rank 1")
    expect(open_report(run.profiles[0]).locator("#ranks")).to_be_hidden()


def test_a_finding_shows_its_site_and_its_loop_in_the_source(open_report):
    run = preload(build("counts.c", *SIMULATED))
    page = open_report(run.folder)
    source = (HOSTS / "counts.c").read_text().splitlines()
    lines = [marked("counts.c", mark)[1] for mark in ["site: counts", "loop: counts"]]
    assert texts(page, ".marked .number") == [str(line) for line in lines]
    shown = [text.strip() for text in texts(page, ".finding code")]
    assert shown == [source[n - 1].strip() for line in lines for n in range(line - 2, line + 3)]
    expect(page.locator(".finding .headline")).to_have_text(run.report.finding["message"])
    expect(page.locator(".fix")).to_contain_text(run.report.finding["advice"])
    page.get_by_text("Stack, ").click()
    expect(page.locator(".own").first).to_be_visible()
    expect(page.locator(".own").first).to_contain_text("in ask_properties()")


def test_a_closed_finding_opens(open_report, ranks):
    third = open_report(ranks).locator(".finding").nth(2)
    expect(third.locator(".fix")).to_have_count(0)
    third.locator(".headline").click()
    expect(third.locator(".fix")).to_be_visible()


def test_a_check_shows_its_verdict(open_report, tmp_path):
    old, new = preload(build("counts.c", *SIMULATED)).folder, python("frames.py", "sandwich")
    baseline = tmp_path / "baseline.json"
    assert cudaspy("baseline", "-o", baseline, old).returncode == 0
    page = open_report("--baseline", baseline, new, verb="check", status=1)
    expect(page.locator(".gate:not(.passed)")).to_contain_text("Fixed: device-properties-in-loop")
    expect(page.locator(".headline")).to_contain_text("(new)")
    page = open_report("--baseline", baseline, old, verb="check")
    expect(page.locator(".gate.passed")).to_be_visible()


def test_a_check_of_no_profile_still_gives_a_page(open_report, tmp_path):
    page = open_report(tmp_path, verb="check", status=3)
    expect(page.locator("h1")).to_have_text("no CUDA call was seen")
    expect(page.locator(".gate:not(.passed)")).to_be_visible()


def test_only_a_simulated_run_says_so(open_report):
    page = open_report(preload(build("counts.c", *SIMULATED)).folder)
    expect(page.locator(".notice")).to_contain_text("simulated")
    page = open_report(preload(build("counts.c", *real_runtime("toolkit", "shared"))).folder)
    assert "simulated" not in page.inner_text("body").lower() + page.title()
    expect(page.locator("#coverage")).to_contain_text("0 calls dropped")
    expect(page.locator("#process")).to_be_hidden()


def test_flame_graph_is_to_scale_and_zooms(open_report):
    folder = python("frames.py", "two_lines")
    page = open_report(folder)
    times = {
        f"two_lines (frames.py:{finding['site']['line']})": finding["total_ns"]
        for finding in read_report(folder)["findings"]
    }
    light, heavy = sorted(times, key=times.get)
    share = pytest.approx(times[heavy] / sum(times.values()), abs=0.005)
    assert width_share(page, heavy) == share
    assert "20 calls" in tip_at(page, box(page, heavy))

    box(page, heavy).click()
    assert width_share(page, heavy) == width_share(page, "cudaGetDeviceProperties") == 1
    expect(box(page, light)).to_have_count(0)
    page.get_by_text("Reset zoom").click()
    assert width_share(page, heavy) == share


def test_flame_graph_by_keyboard(open_report, ranks):
    page = open_report(ranks)
    page.focus("#flame-search")
    for key in ["Tab", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#flame-status")).to_contain_text("Zoomed")
    page.keyboard.press("Escape")
    expect(page.locator("#flame-reset")).to_be_disabled()


def test_flame_graph_searches_inverts_and_groups(open_report):
    page = open_report(python("frames.py", "sandwich"))
    page.fill("#flame-search", "NATIVE_query")
    assert texts(page, ".box:not(.unmatched)") == ["native_query"]
    expect(page.locator("#flame-status")).to_contain_text("100%")

    root, *frames = texts(page, ".box")
    assert frames[-1] == "cudaGetDeviceProperties" and "__libc_start_main" in frames
    page.get_by_label("API first").check()
    assert texts(page, ".box") == [root, *reversed(frames)]
    page.get_by_label("Group libraries").check()
    grouped = texts(page, ".box")
    assert grouped.count("libc.so.6") == 1 and "__libc_start_main" not in grouped
    assert "native_query" in grouped


def test_imports_are_grouped_as_a_library(open_report, tmp_path):
    source = "import __main__\n__main__.two_lines()\ndef query(*_): pass\n"
    (tmp_path / "vendored.py").write_text(source)
    page = open_report(python("frames.py", "through_package", PYTHONPATH=tmp_path))
    assert "<frozen importlib" in page.inner_text("#flame-graph")
    page.get_by_label("Group libraries").check()
    expect(box(page, "importlib")).to_have_count(1)
    assert "<frozen importlib" not in page.inner_text("#flame-graph")


def test_tables_sort_by_value(open_report, ranks):
    page, report = open_report(ranks), read_report(ranks)
    assert column(page, "#apis", 1) == [api["name"] for api in report["apis"]]
    calls = sorted(report.calls.values())
    for expected in [calls[::-1], calls]:
        page.locator("#apis").get_by_role("button", name="Calls").click()
        assert column(page, "#apis", 2) == [f"{number:,}" for number in expected]

    names = [f"kernel_{number:02}" for number in range(1, 21)]
    assert column(page, "#kernels", 1) == [kernel["name"] for kernel in report["kernels"]][:15]
    page.locator("#kernels").get_by_text("Show all").click()
    page.locator("#kernels").get_by_role("button", name="Grid").click()
    assert column(page, "#kernels", 1)[:20] == names


def test_times_read_as_in_the_text_report(open_report, ranks):
    cells = open_report(ranks).locator("#apis tbody tr").first.locator("td").all_inner_texts()
    row = " ".join(cells).split()
    assert row in [line.split() for line in cudaspy("report", ranks).stdout.splitlines()]


def calls_in_bars(page, section, api):
    """What the tooltip says of each bar, with the bar's place between 0 and 1."""
    plot = page.locator(f"{section} .row").filter(has_text=api).locator(".bars")
    whole = plot.bounding_box()
    return [
        (
            int(re.search(r"(\d+) calls?", tip_at(page, bar)).group(1)),
            (bar.bounding_box()["x"] - whole["x"]) / whole["width"],
        )
        for bar in plot.locator("i").all()
    ]


def test_histogram_has_every_call_and_shows_the_slow_first_one(open_report):
    page = open_report(preload(build("processes.c", *SIMULATED), "slow").folder)
    bars = [calls for calls, _ in calls_in_bars(page, "#latency", "cudaGetDeviceProperties")]
    assert sum(bars) == 50 and bars[-1] == 1
    assert re.search(r"to (\d{3} ms|[\d.]+ s)$", page.inner_text("#tip"))


def test_timeline_has_every_call_at_its_time(open_report):
    """Each process calls at its start and then sleeps for 2 s. The pause between them is cut."""
    program = build("processes.c", *SIMULATED)
    first = preload(program, "cheap-in-long-run").folder
    time.sleep(2)
    page = open_report(first, preload(program, "cheap-in-long-run").folder)
    bars = calls_in_bars(page, "#timeline", "cudaGetDeviceProperties")
    assert sum(calls for calls, place in bars if place < 0.15) == 50
    assert sum(calls for calls, place in bars if 0.4 < place < 0.62) == 50


def test_process_filter_reaches_every_view(open_report, ranks):
    page = open_report(ranks)
    everything = page.inner_text("main")

    page.select_option("#process", index=2)
    expect(page.locator("#subject")).to_contain_text("rank 1")
    assert ["frames.py" in text for text in texts(page, ".finding .cost")] == [True, True]
    assert set(texts(page, ".box.api")) <= {"cudaGetDeviceProperties", ""}
    assert "40 calls" in tip_at(page, page.locator(".box").first)
    for names in ["#latency .name", "#timeline .name", "#apis td:first-child"]:
        assert texts(page, names) == ["cudaGetDeviceProperties"]
    assert column(page, "#apis", 2) == ["40"] and column(page, "#kernels", 1) == []

    page.select_option("#process", index=3)
    launches = [str(kernel["launches"]) for kernel in read_report(ranks)["kernels"]]
    assert column(page, "#kernels", 2) == launches[:15]
    assert "cudaGetDeviceProperties" not in page.inner_text("main")

    page.select_option("#process", index=0)
    assert page.inner_text("main") == everything


def test_process_filter_tells_apart_two_images_with_one_pid(open_report):
    page = open_report(preload(build("processes.c", *SIMULATED), "exec").folder)
    for index, calls in enumerate([15, 10, 5]):
        page.select_option("#process", index=index)
        assert sum(map(int, column(page, "#apis", 2))) == calls
        assert "(starting CUDA)" in column(page, "#apis", 1)


def test_failed_calls_and_lines_are_shown(open_report):
    page = open_report(preload(build("broken_capture.c", *SIMULATED)).folder)
    expect(page.locator("#failures li").last).to_contain_text("broke the capture")
    assert any("broken_capture.c" in line for line in column(page, "#lines", 1))


def test_a_graph_lists_its_work(open_report):
    page = open_report(preload(build("graphs.c", *SIMULATED), "runtime").folder)
    page.wait_for_selector("#graphs td")
    assert texts(page, "#graphs summary")[0].startswith("Graph: 50 launches from ")
    assert column(page, "#graphs", 2) == ["150", "50", "50"]
    assert "graphs.c:" in column(page, "#graphs", 3)[0]


def test_theme_follows_the_system_and_the_button(open_report, ranks):
    page = open_report(ranks)

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour))) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#theme")).to_have_text("Light theme")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_a_phone_needs_no_sideways_scrolling(open_report, ranks):
    page = open_report(ranks)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    "name", ["</script><img src=x onerror=alert(1)>", "<!--<script>", "\"'&amp;\\u0041"]
)
def test_names_stay_text(open_report, name):
    folder = python("call_shapes.py", "named", name, CUDASPY_SHOW_ARGUMENTS=1)
    page = open_report("--show-arguments", folder)
    expect(page.locator("#subject")).to_contain_text(name)
    expect(page.locator("figcaption").first).to_contain_text(name)
    assert page.locator("#kernels td").first.get_attribute("title") == name
    page.get_by_label("API first").check()
    page.fill("#flame-search", name)
    assert name in tip_at(page, page.locator(".box:not(.unmatched)").first)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_invalid_utf8_and_markup_in_paths_and_source(open_report, tmp_path):
    source = tmp_path / os.fsdecode(b"<b>\xff.c")
    comment = b"</script><b>\xc3\xe2\x80\xae"
    source.write_bytes((HOSTS / "counts.c").read_bytes().replace(b"site: counts", comment))
    program = compile_to(tmp_path / os.fsdecode(b"<b>\xfe\x1b"), source, *SIMULATED)
    page = open_report(preload(program).folder)
    expect(page.locator("#subject")).to_contain_text("<b>??")
    expect(page.locator("figcaption").first).to_contain_text("<b>?.c:")
    expect(page.locator(".marked").first).to_contain_text("// </script><b>????")
    expect(page.locator("b")).to_have_count(0)


def test_a_run_with_no_timed_call(open_report):
    page = open_report(python("call_shapes.py", "untimed"))
    assert column(page, "#apis", 1) == ["cudaGetLastError"] and "Total" not in page.inner_text(
        "#apis"
    )
    for section in ["#flame", "#latency", "#timeline"]:
        expect(page.locator(section)).to_contain_text("No call was timed")


def test_a_large_run_stays_small_and_loses_no_call(open_report, tmp_path):
    page = open_report(python("call_shapes.py", "framework", "24"))
    assert (tmp_path / "report.html").stat().st_size < 2_000_000
    assert "72,000 calls" in tip_at(page, page.locator(".box").first)
    assert 70 < page.locator(".box").count() < 4200

    bundles = page.locator("#flame").get_by_role("button", name="narrow frames")
    bundles.last.click()
    for _ in range(3):  # The noisier the times, the more often the lightest are bundled again.
        if not page.locator(".box.api").count():
            bundles.last.click()
    assert "24 calls" in tip_at(page, page.locator(".box.api").last)

    page.select_option("#process", index=24)
    assert "3,000 calls" in tip_at(page, page.locator(".box").first)
    page.fill("#flame-search", "[lighter stacks]")
    expect(page.locator("#flame-status")).to_contain_text("Matches")


def test_the_cells_of_a_row_stand_side_by_side(open_report, profile):
    cells = open_report(profile).locator("#apis tbody tr").first.locator("td").all()
    assert len(cells) > 4 and len({cell.bounding_box()["y"] for cell in cells}) == 1

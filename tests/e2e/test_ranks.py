"""The table of ranks, for jobs of several processes on the stand-in runtime."""

import re
import socket
import struct

import pytest
from harness import SIMULATED, build, cudaspy, preload, read_report

START_UNIX_NS_OFFSET = 80  # in the profile's header


def job(meeting, *work_ms, **variables):
    run = preload(build("job.c", *SIMULATED), meeting, *map(str, work_ms), **variables)
    assert run.returncode == 0, run.stderr
    return run


@pytest.fixture(scope="module")
def uneven():
    return job("nccl", 30, 30, 60, 30)


def marks(report):
    return {rank["rank"]: rank["evidence"] for rank in report["ranks"] if rank["waited_for"]}


def per_step_ms(rank, key):
    return rank[key] / rank["window_ns"] * rank["step_ns"] / 1e6


def test_each_rank_has_its_own_work_and_its_time_in_nccl(uneven):
    report = uneven.report
    assert report["simulated"] and marks(report) == {2: "nccl"}
    ranks = report["ranks"]
    assert [(rank["rank"], rank["steps"]) for rank in ranks] == [(n, 16) for n in range(4)]
    assert [per_step_ms(r, "busy_ns") for r in ranks] == pytest.approx([30, 30, 60, 30], rel=0.25)
    assert [per_step_ms(r, "nccl_ns") for r in ranks] == pytest.approx([32, 32, 2, 32], abs=10)
    assert all(rank["step_ns"] >= 61e6 for rank in ranks)
    assert 0.5 < report["gpu"]["nccl_ns"] / sum(rank["nccl_ns"] for rank in ranks) <= 1
    assert "underfilled-grid" not in [finding["rule"] for finding in report["findings"]]


def test_text_and_markdown_mark_the_rank(uneven):
    for name, start in [("text", " "), ("markdown", r"\|")]:
        text = cudaspy("report", "--format", name, uneven.folder).stdout
        rows = re.findall(rf"^{start} rank (\d) on .*%\)(.*)", text, re.M)
        assert [(number, "waited for" in rest) for number, rest in rows] == [
            (number, number == "2") for number in "0123"
        ]
        assert "waiting for rank 2" in "".join(text.splitlines()[:2]) and "simulated" in text
        assert "The others wait in NCCL for rank 2" in text


@pytest.mark.parametrize(
    ("meeting", "work_ms", "expected"),
    [
        ("nccl", (60, 60, 60), {}),
        ("nccl", (60, 60, 20), {}),  # One that is early holds up nobody.
        ("nccl", (20, 60), {1: "nccl"}),
        ("nccl", (60, 20, 60, 20), {0: "nccl", 2: "nccl"}),
        ("apart", (20, 60, 20), {1: "step-time"}),
        ("apart", (50, 50), {}),
        ("barrier", (60, 20), {0: "gpu-work"}),
        ("barrier", (50, 50), {}),
    ],
)
def test_only_ranks_that_hold_up_the_others_are_marked(meeting, work_ms, expected):
    assert marks(job(meeting, *work_ms).report) == expected


def test_without_gpu_time_nothing_is_claimed():
    run = job("nccl", 10, 40, CUDASPY_GPU_TIME=0)
    assert marks(run.report) == {}
    assert all(r["step_ns"] and r["nccl_ns"] is r["busy_ns"] is None for r in run.report["ranks"])
    assert "Too little is known" in cudaspy("report", run.folder).stdout


def test_nccl_in_a_graph_is_unknown_and_not_zero():
    run = job("graph", 10, 30)
    assert [rank["nccl_ns"] for rank in run.report["ranks"]] == [None, None]
    assert marks(run.report) == {} and "in a graph" in cudaspy("report", run.folder).stdout


def test_one_rank_has_no_table_and_a_ranks_helper_no_row(uneven, app):
    helper = preload(app, "2", RANK=1)
    assert helper.report["ranks"] is None
    assert read_report(helper.folder, uneven.folder)["ranks"] == uneven.report["ranks"]


def test_many_ranks_fit_the_screen_with_the_marked_one_among_them():
    run = job("nccl", *[10] * 11, 50)
    for flags, numbers in [((), [*range(7), 11]), (("--all",), range(12))]:
        text = cudaspy("report", *flags, run.folder).stdout
        assert re.findall(r"^  rank (\d+) on", text, re.M) == [str(n) for n in numbers]


def test_hosts_whose_clocks_differ_give_the_same_table(uneven, tmp_path):
    name = socket.gethostname().encode()
    for number, profile in enumerate(uneven.profiles):
        data = bytearray(profile.read_bytes())
        (unix_ns,) = struct.unpack_from("Q", data, START_UNIX_NS_OFFSET)
        struct.pack_into("Q", data, START_UNIX_NS_OFFSET, unix_ns - number * 3600 * 10**9)
        string_record = b"\1\0\x08\0"
        data[data.index(string_record + name + b"\0") + len(string_record)] = b"|<_*"[number]
        (tmp_path / profile.name).write_bytes(data)
    ranks = read_report(tmp_path)["ranks"]
    assert len({rank.pop("host") for rank in ranks}) == 4
    assert ranks == [{k: v for k, v in r.items() if k != "host"} for r in uneven.report["ranks"]]
    assert marks(read_report("--last", "700ms", tmp_path)) == {2: "nccl"}
    assert " on \\|" in cudaspy("report", "--format", "markdown", tmp_path).stdout

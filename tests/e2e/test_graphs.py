"""The work in a CUDA graph gets the line that captured it, and the number of times that it ran."""

import functools

import pytest
from harness import SIMULATED, build, cudaspy, marked, place, preload, read_report, unharmed


@functools.cache
def run_of(scenario, **variables):
    return unharmed(build("graphs.c", *SIMULATED), scenario, **variables)


def at(mark):
    return marked("graphs.c", f"site: {mark}")


def runs(graph):
    return graph["work"] and {work["name"]: work["runs"] for work in graph["work"]}


def by_launches(scenario, **variables):
    graphs = run_of(scenario, **variables).report["graphs"]
    assert len({graph["launches"] for graph in graphs}) == len(graphs)
    return {graph["launches"]: graph for graph in graphs}


def test_each_line_has_its_kernels_and_only_the_whole_has_a_time():
    (graph,) = run_of("runtime").report["graphs"]
    assert (place(graph["user_site"]), graph["launches"]) == (at("runtime"), 50)
    assert graph["gpu_ns"] > 0
    rows = [
        (work["name"], work["is_kernel"], place(work["user_site"]), work["nodes"], work["runs"])
        for work in graph["work"]
    ]
    assert rows == [
        ("advance", True, at("loop"), 3, 150),
        ("fills", False, at("fill"), 1, 50),
        ("advance", True, at("last"), 1, 50),
    ]
    assert not any(key.endswith("_ns") for work in graph["work"] for key in work)


def test_the_table_of_work_counts_each_run_and_has_the_line():
    report = run_of("runtime").report
    rows = {
        row["name"]: (
            row["launches"],
            row["in_graphs"],
            place(row["user_site"]),
            row["other_lines"],
        )
        for row in report["kernels"] + report["other_work"]
    }
    assert rows == {
        "advance": (201, 200, at("loop"), 2),
        "fills": (50, 50, at("fill"), 0),
        "graph launches": (50, 0, at("runtime"), 0),
    }


@pytest.mark.parametrize("name", ["text", "markdown", "html"])
def test_formats_show_the_graph(name):
    text = cudaspy("report", "--format", name, run_of("runtime").folder).stdout
    assert "50 launches from" in text
    assert "{}:{} and 2 other lines; 200 in graphs".format(*at("loop")) in " ".join(text.split())


@pytest.mark.parametrize(
    "scenario, expected",
    [
        ("forked", {7: {"trunk": 7, "branch": 7}}),
        ("interleaved", {5: {"shared": 5}, 10: {"shared": 20}}),
        ("reused", {4: {"old": 4}, 9: {"new": 9}}),
        ("updated", {4: {"before": 4}, 105: {"after": 105}}),
        ("mixed", {2: {"there": 2, "appended": 2, "added": 2}, 3: {"captured": 3, "added": 3}}),
        ("broken", {2: {"kept": 2}}),
    ],
)
def test_launches_are_linked_to_the_right_capture(scenario, expected):
    graphs = by_launches(scenario)
    assert {launches: runs(graph) for launches, graph in graphs.items()} == expected
    assert all(graph["exact"] for graph in graphs.values())


def test_added_nodes_clones_and_children():
    graphs = by_launches("built")
    assert {launches: runs(graph) for launches, graph in graphs.items()} == {
        2: {"advance": 2},
        3: {"advance": 3, "first": 3},
        4: {"advance": 4, "second": 4, "child": 4},
    }
    lines = {work["name"]: place(work["user_site"]) for work in graphs[4]["work"]}
    assert (lines["advance"], lines["child"]) == (at("node"), at("single"))


def test_edits_that_are_not_followed_are_admitted():
    graphs = by_launches("edited")
    assert {launches for launches, graph in graphs.items() if not graph["exact"]} == {2, 3, 5}
    assert "not followed" in cudaspy("report", "--all", run_of("edited").folder).stdout


def test_a_graph_from_another_process_is_unknown():
    graphs = by_launches("inherited")
    assert (runs(graphs[2]), graphs[3]["work"], graphs[3]["exact"]) == ({"parent": 2}, None, False)


def test_counts_are_exact_after_the_ring_has_moved_on():
    run = run_of("long")
    assert [runs(graph) for graph in run.report["graphs"]] == [{"even": 150001}, {"odd": 150000}]
    assert run.report["gpu"]["partial"] and run.report["steps"]["count"] == 300001
    # The step with a sync has left the ring, and no one site has seen each step.
    assert cudaspy("check", "--limit", "step:sync=0", run.folder).returncode == 3


def test_the_recent_past_has_the_kernels_of_a_graph_that_was_captured_before_it():
    report = read_report("--last", "1ms", run_of("long").folder)
    assert {kernel["name"]: kernel["launches"] for kernel in report["kernels"]} == {
        graph["work"][0]["name"]: graph["launches"] for graph in report["graphs"]
    }


def test_a_part_of_a_run_knows_a_graph_that_was_captured_before_it(tmp_path):
    run = preload(build("graphs.c", *SIMULATED), "copied", SNAPSHOT=tmp_path / "snapshot")
    (graph,) = read_report("--since", tmp_path / "snapshot", *run.profiles)["graphs"]
    assert (runs(graph), place(graph["work"][0]["user_site"])) == ({"early": 6}, at("single"))

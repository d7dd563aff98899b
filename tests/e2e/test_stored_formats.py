"""Files from earlier releases open whole, and a profile from a later one opens as far as it can."""

import functools
import json
import operator
import struct

import pytest
from harness import ROOT, SIMULATED, assert_refused, build, cudaspy, marked, preload, read_report

SAMPLES = ROOT / "tests/samples"
USED_AT, HEADER_SIZE_AT, REQUIRED_FEATURES_AT = 16, 200, 208
ALIGNMENT = 64
SITE_TAG = 7


def assert_holds(actual, expected, where="report"):
    """Later releases may add keys, but must keep each value."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for number, pair in enumerate(zip(actual, expected)):
            assert_holds(*pair, f"{where}[{number}]")
    else:
        assert actual == expected, where


def test_a_format_1_profile_gives_the_report_that_its_release_gave():
    expected = json.loads((SAMPLES / "python-1.report.json").read_text())
    assert len(expected["findings"]) == 11
    for finding in expected["findings"]:  # The release gave these a constant for their evidence.
        if finding["rule"] in ("pageable-async-copy", "small-copies-in-loop"):
            del finding["evidence"]
    assert_holds(read_report("--show-arguments", SAMPLES / "python-1.cudaspy"), expected)


def test_pip_takes_this_version_for_later_than_the_release_of_format_1():
    version = cudaspy("--version").stdout.split()[-1]
    assert tuple(map(int, version.split("."))) > (0, 1, 0)


def test_the_first_sample_opens_whole():
    report = read_report(SAMPLES / "version-1.cudaspy")
    assert report.calls == {"cudaGetDeviceProperties": 40}
    sites = sorted(
        (f["site"]["function"], f["site"]["line"], f["calls"]) for f in report["findings"]
    )
    assert sites == [("two_lines", 16, 20), ("two_lines", 17, 20)]


@pytest.mark.parametrize("version", [1, 2])
def test_every_profile_format_meets_a_format_1_baseline_and_suppressions(version):
    profile = SAMPLES / f"python-{version}.cudaspy"
    assert struct.unpack_from("<I", profile.read_bytes(), 8) == (version,)
    assert read_report(profile).calls == read_report(SAMPLES / "python-1.cudaspy").calls
    assert cudaspy("check", profile).returncode == 1
    for flag, name in [("--baseline", "baseline.json"), ("--suppressions", "suppressions.txt")]:
        done = cudaspy("check", flag, SAMPLES / f"python-1.{name}", profile)
        assert done.returncode == 0 and "fixed:" not in done.stdout and "unused" not in done.stdout


def test_a_format_2_profile_keeps_its_steps_regions_graphs_and_gpu_time():
    """A simulated run of `hosts/everything.c` with 12 steps."""
    report = read_report(SAMPLES / "graphs-2.cudaspy")
    per_step = {"launch": 41, "sync": 2, "copy": 1, "alloc": 1}
    assert_holds(report["steps"], {"count": 12, "per_step": per_step})
    counts = {"launch": 493, "sync": 24, "copy": 12, "alloc": 12}
    region = {"name": "work", "entries": 12, "counts": counts, "most": {"launch": 42}}
    assert_holds(report["regions"], [region])
    graph = {"launches": 12, "gpu_samples": 6, "exact": True, "work": [{"runs": 12}]}
    assert_holds(report["graphs"], [{**graph, "gpu_ns": 10800}])
    assert_holds(report["kernels"], [{"launches": 493, "gpu_samples": 59}])


def test_a_format_2_profile_keeps_its_samples_of_the_host():
    """A simulated run of `hosts/on_host.py collects`, beside other processes."""
    lines = [
        {"state": "gc", "ns": 977601035, "site": {"function": "collects", "line": 57}},
        {"state": "runnable", "ns": 326515096, "site": {"function": "collects", "line": 57}},
    ]
    assert_holds(read_report(SAMPLES / "host-2.cudaspy")["host"], {"samples": 200, "lines": lines})


def test_a_format_2_profile_keeps_the_lines_that_started_its_backward_passes():
    """A simulated run of `hosts/backward.py gan` with 12 steps."""
    report = read_report(SAMPLES / "backward-2.cudaspy")
    passes = [line for line in report["lines"] if line["backward_site"]]
    calls = {line["backward_site"]["line"]: line["calls"] for line in passes}
    assert calls == {16: 72, 17: 48, 18: 108}
    assert_holds(report["steps"], {"count": 12, "per_step": {"launch": 12, "sync": 4, "query": 4}})


@pytest.mark.parametrize("version", [2, 3])
def test_a_baseline_with_steps_opens_and_judges_them(version):
    program, baseline = build("training.c", *SIMULATED), SAMPLES / f"baseline-{version}.json"
    for changes, status in [((), 0), (("sync",), 1)]:
        run = preload(program, "20", *changes)
        assert cudaspy("check", "--baseline", baseline, run.folder).returncode == status


@pytest.mark.parametrize("steps", ["45", "95", "400"])
def test_a_format_2_baseline_of_uneven_steps_passes_at_any_length(steps):
    """It is of `training.c 95 logging threads sync-in-some handle`."""
    program, baseline = build("training.c", *SIMULATED), SAMPLES / "baseline-2-uneven.json"
    for changes, status in [((), 0), (("sync",), 1), (("more-launches",), 1)]:
        run = preload(program, steps, "logging", "threads", "sync-in-some", "handle", *changes)
        done = cudaspy("check", "--format=json", "--baseline", baseline, run.folder)
        failing = [
            f["site"]["line"] for f in json.loads(done.stdout)["findings"] if f["fails_gate"]
        ]
        assert done.returncode == status
        assert failing == [marked("training.c", f"site: {change}")[1] for change in changes]


@pytest.mark.parametrize("parts", [0.5, 4])
def test_a_format_2_baseline_whose_steps_were_cut_otherwise_still_judges(tmp_path, parts):
    stored = json.loads((SAMPLES / "baseline-2.json").read_text())
    steps = stored["steps"]
    steps.update(count=int(parts * steps["count"]), steady=int(parts * steps["steady"] + 0.5))
    for line in steps["lines"]:
        line["per_step"] /= parts
    (tmp_path / "b.json").write_text(json.dumps(stored))
    for changes, status in [((), 0), (("sync",), 1)]:
        run = preload(build("training.c", *SIMULATED), "50", *changes)
        assert cudaspy("check", "--baseline", tmp_path / "b.json", run.folder).returncode == status


@pytest.mark.parametrize(
    ("version", "path", "words"),
    [
        (2, ["steps", "per_step", "sync"], "sync"),
        (2, ["steps", "lines", 0, "kind"], "kind"),
        (3, ["loops", 0, "lines", 0, "total"], "total"),
        (3, ["outside_loops"], "outside_loops"),
        (3, ["rules"], "rules"),
        (3, ["times", "lines", 0, "ns"], "times"),
    ],
)
def test_a_baseline_that_lacks_a_part_is_refused(tmp_path, version, path, words):
    document = json.loads((SAMPLES / f"baseline-{version}.json").read_text())
    del functools.reduce(operator.getitem, path[:-1], document)[path[-1]]
    (tmp_path / "b.json").write_text(json.dumps(document))
    done = cudaspy("check", "--baseline", tmp_path / "b.json", SAMPLES / "python-2.cudaspy")
    assert_refused(done, words)


@pytest.fixture
def sample():
    return bytearray((SAMPLES / "python-2.cudaspy").read_bytes())


def records(profile):
    """The offset, size, tag and fixed size of each."""
    at = -(-struct.unpack_from("<I", profile, HEADER_SIZE_AT)[0] // ALIGNMENT) * ALIGNMENT
    while at < struct.unpack_from("<I", profile, USED_AT)[0]:
        head = struct.unpack_from("<IHH", profile, at)
        yield at, *head
        at += head[0]


def saved(folder, profile):
    struct.pack_into("<I", profile, USED_AT, len(profile))
    (folder / "later.cudaspy").write_bytes(profile)
    return folder / "later.cudaspy"


def test_fields_from_a_later_release_are_skipped(profile, tmp_path):
    """Only in a profile of this release does no known field follow the stored ones."""
    sample = bytearray(next(profile.glob("*.cudaspy")).read_bytes())
    del sample[struct.unpack_from("<I", sample, USED_AT)[0] :]
    expected = read_report(saved(tmp_path, sample))
    for at, size, tag, fixed in list(records(sample)):
        body = sample[at : at + size]
        if body.endswith(bytes(16)) and fixed + 8 <= size and tag in (1, 2, 6, SITE_TAG):
            sample[at : at + size] = body[:fixed] + b"\xff" * 8 + body[fixed:-8]
            struct.pack_into("<H", sample, at + 6, fixed + 8)
    (header_size,) = struct.unpack_from("<I", sample, HEADER_SIZE_AT)
    sample[header_size : header_size + 8] = b"\xff" * 8
    struct.pack_into("<I", sample, HEADER_SIZE_AT, header_size + 8)
    sample[HEADER_SIZE_AT + 7] |= 0x80  # a feature that this release does not know
    assert read_report(saved(tmp_path, sample)) == expected


def test_records_from_a_later_release_are_skipped_with_a_warning(sample, tmp_path):
    expected = read_report(saved(tmp_path, sample))
    report = read_report(saved(tmp_path, sample + struct.pack("<IHH", 128, 999, 8) + b"\xff" * 120))
    assert "a newer cudaspy wrote 1 record" in report["coverage"]["warnings"].pop(0)
    assert report == expected


def test_a_profile_that_would_be_misread_is_refused(sample, tmp_path):
    sample[REQUIRED_FEATURES_AT + 3] |= 0x80
    assert_refused(cudaspy("report", saved(tmp_path, sample)), "needs a newer cudaspy")


@pytest.mark.parametrize("fixed_size", [0, 8, 60000])
def test_a_record_with_a_senseless_size_is_damage(sample, tmp_path, fixed_size):
    at = next(at for at, _, tag, _ in records(sample) if tag == SITE_TAG)
    struct.pack_into("<H", sample, at + 6, fixed_size)
    assert_refused(cudaspy("report", saved(tmp_path, sample)), f"damaged at byte {at}")

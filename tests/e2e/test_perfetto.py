"""The trace for Perfetto, as Perfetto's own trace processor reads it."""

import gzip
import os
import pty
import subprocess

import pytest
from harness import CUDASPY, ROOT, SIMULATED, assert_refused, build, cudaspy, drawn, marked, preload
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace
from servers import server_program
from tensors import MIB, holding
from trace_processor import TraceProcessor

pytestmark = pytest.mark.needs("chromium", "playwright", "perfetto")

SLICES = """CREATE VIEW drawn AS
    SELECT slice.id, ts, dur, depth, category, slice.name, track.name AS track, pid,
           extract_arg(slice.arg_set_id, 'debug.line') AS line, slice.arg_set_id AS arguments
    FROM slice JOIN process_track AS track ON track.id = track_id JOIN process USING (upid)"""
CAUSES = {"sync": "sync", "slow-call": "slow call", "launch": "launching", "host": "host code"}


def write_trace(path, *profiles):
    done = cudaspy("report", "--format", "perfetto", "-o", path, *profiles)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def open_trace(browser, tmp_path_factory):
    """Every trace must also load without an error, and with each slice ended and none nested."""
    context = browser.new_context(offline=True)

    def open_trace(*profiles, pack=bytes):
        path = tmp_path_factory.mktemp("trace") / "run.pftrace"
        write_trace(path, *profiles)
        query = TraceProcessor(context, pack(path.read_bytes())).query
        query(SLICES)
        assert query("SELECT name FROM stats WHERE value AND severity != 'info'") == []
        assert query("SELECT name FROM slice WHERE dur < 0 OR depth > 0") == []
        return query

    yield open_trace
    context.close()


@pytest.fixture(scope="module")
def run():
    """Without samples, since those of a busy machine rightly name other causes."""
    return drawn("pausing", CUDASPY_HOST_SAMPLES=0)


@pytest.fixture(scope="module")
def query(open_trace, run):
    return open_trace(run.folder)


def arguments(query, condition):
    """Of the last slice that meets it."""
    chosen = f"SELECT arguments FROM drawn WHERE {condition} ORDER BY ts DESC LIMIT 1"
    return dict(
        query(f"SELECT substr(key, 7), display_value FROM args WHERE arg_set_id = ({chosen})")
    )


def names(query, condition):
    return [name for (name,) in query(f"SELECT name FROM drawn WHERE {condition} ORDER BY ts")]


def test_calls_have_the_counts_and_times_of_the_report(query, run):
    calls = query("SELECT name, count(*), sum(dur) FROM drawn WHERE category = 'call' GROUP BY 1")
    for api in map(run.report.api, ["cuLaunchKernel", "cudaDeviceSynchronize", "cuModuleLoadData"]):
        assert (api["name"], api["calls"], pytest.approx(api["total_ns"], abs=20)) in calls


def test_it_may_be_packed(open_trace, query, run):
    packed = open_trace(run.folder, pack=gzip.compress)
    assert names(packed, "category = 'call'") == names(query, "category = 'call'")


def test_a_call_has_its_line_and_its_finding(query):
    found = arguments(query, "name = 'cudaGetDeviceProperties'")
    assert found["line"].endswith("{}:{}".format(*marked("drawn.c", "site: query")))
    assert found["source"] == "cudaGetDeviceProperties(&properties, 0); // site: query"
    assert found["finding"] == "device-properties-in-loop"


def test_an_arrow_goes_from_each_launch_to_its_own_kernel(query):
    launches = query("SELECT id FROM drawn WHERE name = 'cuLaunchKernel' ORDER BY ts")
    kernels = query("SELECT id FROM drawn WHERE category = 'work' ORDER BY ts")
    pairs = [launch + kernel for launch, kernel in zip(launches, kernels, strict=True)]
    assert len(pairs) == 20 and sorted(query("SELECT slice_out, slice_in FROM flow")) == pairs
    found = arguments(query, "category = 'work'")
    assert (found["kernel"], found["blocks"]) == ("smooth", "1024")


def test_what_comes_from_the_model_says_so_and_nothing_else_does(query):
    assert set(
        query("""SELECT category, track LIKE '% (estimated)', extract_arg(arguments, 'debug.timing')
                 FROM drawn""")
    ) == {
        *((category, 0, None) for category in ["note", "step", "region", "call"]),
        *((category, 1, "estimated") for category in ["work", "idle"]),
    }
    assert names(query, "category = 'note'")[0].startswith("simulated")
    assert query("SELECT name FROM process WHERE pid")[0][0].startswith("[simulated] ")


def test_idle_stretches_add_up_to_the_report_and_lie_between_the_work(query, run):
    gpu = run.report["gpu"]
    stalls, start = run.report["stalls"], gpu["start_up_ns"]
    end, totals = start + gpu["window_ns"] + sum(stall["ns"] for stall in stalls), {}
    for idle in gpu["idle"] + stalls:
        totals[CAUSES[idle["cause"]]] = totals.get(CAUSES[idle["cause"]], 0) + idle["ns"]
    within = f"category = 'idle' AND ts >= {start} AND ts < {end}"
    drawn = dict(query(f"SELECT name, sum(dur) FROM drawn WHERE {within} GROUP BY 1"))
    # What a stalled step has beyond the usual one goes whole to its largest cause.
    assert drawn == pytest.approx(totals, abs=end / 100)
    assert not query("""SELECT 1 FROM drawn AS idle, drawn AS work
                        WHERE idle.category = 'idle' AND work.category = 'work'
                        AND idle.ts < work.ts + work.dur AND work.ts < idle.ts + idle.dur""")
    slow = "name = 'slow call' AND line LIKE '%{}:{}'".format(*marked("drawn.c", "site: query"))
    assert arguments(query, slow)["finding"] == "device-properties-in-loop"
    # The first step's long pause is explained too, though the report leaves it out.
    assert query(f"SELECT 1 FROM drawn WHERE name = 'host code' AND ts < {start} AND dur > 1.9e8")


def test_each_step_and_region_holds_its_launch(query):
    steps = names(query, "category = 'step'")
    assert steps[0] == "step 1 (warm-up)" and steps[-1] == "step 20" and len(steps) == 20
    held = query("""SELECT around.category, count(*) FROM drawn AS around, drawn AS launch
                    WHERE around.category IN ('step', 'region') AND launch.name = 'cuLaunchKernel'
                    AND launch.ts + launch.dur / 2 BETWEEN around.ts AND around.ts + around.dur
                    GROUP BY 1""")
    assert dict(held) == {"step": 20, "region": 40}


def test_threads_streams_and_processes_with_one_pid_stay_apart(open_trace, tmp_path):
    first = drawn("two_devices").profiles[0]
    without_gpu_time = drawn("two_devices", CUDASPY_GPU_TIME=0).profiles[0].read_bytes()
    pid = slice(20, 24)  # in struct profile_header
    twin = bytearray(without_gpu_time)
    twin[pid] = first.read_bytes()[pid]
    (tmp_path / "twin.cudaspy").write_bytes(twin)
    query = open_trace(first, tmp_path)

    (earlier, end), (later, start) = query("""
        SELECT pid, iif(pid < 1e7, max(ts), min(ts)) FROM drawn GROUP BY 1 ORDER BY 1""")
    assert later == earlier + 10_000_000 and start > end

    def tracks(pid):
        found = query(f"SELECT track FROM drawn WHERE pid = {pid} AND category != 'note'")
        return {track.removesuffix(" (estimated)") for (track,) in found}

    assert tracks(later) == {"CPU thread 1", "CPU thread 2"}
    assert tracks(earlier) - tracks(later) == {
        *("GPU 0 default stream", "GPU 0 idle"),
        *("GPU 1 stream 2", "GPU 1 stream 3", "GPU 1 idle"),
    }
    assert names(query, "track LIKE 'GPU 1 stream 3%'") == ["copy to the device"]
    assert arguments(query, "name = 'copy to the device'")["bytes"] == "1024"


def test_a_graph_names_its_kernels_and_their_lines(open_trace):
    query = open_trace(preload(build("graphs.c", *SIMULATED), "runtime").folder)
    first = arguments(query, "name = 'graph'")["kernel"].split(", ")[0]
    assert first.startswith("3 × advance at ")
    assert first.endswith("{}:{}".format(*marked("graphs.c", "site: loop")))


def test_names_stay_text(open_trace):
    name = os.fsdecode(b'\n\x12"&b\xff\x1b[2J' + "é".encode() * 300)
    query = open_trace(drawn("pausing", name).folder)
    (kernel,) = set(names(query, "category = 'work'"))
    assert kernel.endswith('"&b??[2J' + "é" * 300) and kernel.isprintable()
    assert kernel.startswith(names(query, "category = 'region' AND name != 'inner'")[0][:40])


def events_of(path):
    """With Perfetto's protos alone, which is quick: the names of the slices, by category."""
    texts, events = {}, {}
    for packet in Trace.FromString(path.read_bytes()).packet:
        if packet.HasField("interned_data"):
            data = packet.interned_data
            texts.update((t.iid, t.name) for t in [*data.event_names, *data.event_categories])
        elif packet.track_event.name_iid:
            event = packet.track_event
            events.setdefault(texts[event.category_iids[0]], []).append(texts[event.name_iid])
    return events


def test_a_ring_that_has_lost_calls_says_so_and_keeps_the_numbers_of_steps(tmp_path):
    write_trace(tmp_path / "trace", drawn("many_steps").folder)
    events = events_of(tmp_path / "trace")
    assert f"the profile keeps only the last {len(events['call']):,} calls" in events["note"]
    assert 200_000 < len(events["call"]) < 300_000
    assert events["step"][-1] == "step 40,000" and len(events["step"]) < 30_000


def test_the_recent_past_is_not_blamed_on_the_ring(tmp_path):
    run = preload(server_program(), "serve:20", "sleep:100")
    write_trace(tmp_path / "trace", "--last", "300ms", run.folder)
    events = events_of(tmp_path / "trace")
    assert len(events["call"]) < 100
    assert any("only the last 300 ms" in note for note in events["note"])
    assert "none from that time" in write_trace(tmp_path / "t", "--last", "1ms", run.folder).stderr


def test_a_profile_without_a_ring_says_so(tmp_path):
    done = write_trace(tmp_path / "trace", ROOT / "tests/samples/version-1.cudaspy")
    events = events_of(tmp_path / "trace")
    assert list(events) == ["note"] and "kept only their totals" in events["note"][-1]
    assert "the trace has no calls" in done.stderr


def test_run_wants_a_file_for_it(tmp_path, app):
    assert_refused(cudaspy("run", "--format", "perfetto", "--", "echo"), "-o run.pftrace")
    done = cudaspy("run", "--format", "perfetto", "-o", "run.pftrace", app, "10", cwd=tmp_path)
    assert done.returncode == 0
    assert events_of(tmp_path / "run.pftrace")["call"]


def test_it_does_not_go_to_a_terminal(run):
    terminal = pty.openpty()
    command = [CUDASPY, "report", "--format", "perfetto", run.folder]
    done = subprocess.run(command, stdout=terminal[1], stderr=subprocess.PIPE, text=True)
    for end in terminal:
        os.close(end)
    assert done.returncode == 2 and "-o run.pftrace" in done.stderr
    assert Trace.FromString(subprocess.check_output(command)).packet


def test_memory_is_a_counter_for_each_device(open_trace):
    run = holding("two_devices", 5)
    peaks = open_trace(run.folder)(
        """SELECT name, unit, CAST(MAX(value) AS INT) AS most FROM counter
           JOIN counter_track ON counter_track.id = track_id GROUP BY name ORDER BY name"""
    )
    assert peaks == [
        ("Memory held on device 0", "bytes", int(run.stdout.split()[0])),
        ("Memory held on device 1", "bytes", 40 * MIB),
    ]

"""The reporter's memory and open files stay in proportion to its input."""

import json
import shutil
import sys

import pytest
from harness import CUDASPY, SIMULATED, build, cudaspy, execute, preload
from projects import LIBRARY, PYTHON_START, gcc, python, write

PEAK = """\
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10, file=sys.stderr)
"""
SITES, MOST_MIB = 1000, 100
QUERY = "int cudaMemGetInfo(long *, long *);\nstatic long bytes;\n"
CALL = "cudaMemGetInfo(&bytes, &bytes);"
PYTHON_CALL = "runtime.cudaMemGetInfo(properties, properties)"


def report_within_memory(run):
    done = execute(sys.executable, "-c", PEAK, CUDASPY, "report", "--format", "json", run.folder)
    assert int(done.stderr) < MOST_MIB
    return json.loads(done.stdout)["findings"]


def record_native(folder, body):
    source = write(folder / "a.c", f"{QUERY}int main(void) {{\n{body}}}\n")
    return preload(gcc(folder / "a", source))


def test_many_loops_in_one_function(tmp_path):
    run = record_native(tmp_path, f"for (int i = 0; i < 9; i++)\n{CALL}\n" * SITES)
    lines = [(found["loop"]["line"], found["site"]["line"]) for found in report_within_memory(run)]
    assert sorted(lines) == [(line, line + 1) for line in range(4, 4 + 2 * SITES, 2)]


def test_many_ways_out_of_one_loop(tmp_path):
    calls = f"if ({CALL[:-1]}) return 1;\n" * SITES
    run = record_native(tmp_path, f"for (int i = 0; i < 9; i++) {{\n{calls}}}\n")
    assert [found["loop"]["line"] for found in report_within_memory(run)] == [4] * SITES


def test_many_loops_in_one_python_file(tmp_path):
    loop = f"for i in range(9):\n    {PYTHON_CALL}; " + "'a', " * 20 + "\n"
    run = python(write(tmp_path / "a.py", PYTHON_START + loop * SITES))
    lines = [(found["loop"]["line"], found["site"]["line"]) for found in report_within_memory(run)]
    assert sorted(lines) == [(line, line + 1) for line in range(4, 4 + 2 * SITES, 2)]


@pytest.mark.parametrize("debug", ["-g0", "-g", "-gsplit-dwarf"])
def test_more_libraries_than_descriptors(tmp_path, debug):
    library = gcc(tmp_path / "ops.so", write(tmp_path / "a.c", LIBRARY), "-shared", "-fPIC", debug)
    copies = [shutil.copy(library, tmp_path / f"ops{number}.so") for number in range(100)]
    run = python("-c", "import ctypes, sys\nfor p in sys.argv[1:]: ctypes.CDLL(p).run()", *copies)
    script = 'ulimit -n 32; exec "$0" report --format json "$1"'
    done = execute("sh", "-c", script, CUDASPY, run.folder)
    findings = json.loads(done.stdout)["findings"]
    assert done.stderr == "" and {found["site"]["function"] for found in findings} == {"run"}


@pytest.mark.slow
def test_memory_follows_one_rank_and_not_all(tmp_path):
    for rank in range(12):
        preload(
            build("rank.c", *SIMULATED), "1000", "99", RANK=rank, CUDASPY_OUTPUT=tmp_path / "all"
        )
    one, baseline = next(tmp_path.glob("all/*")), tmp_path / "baseline.json"
    cudaspy("baseline", "-o", baseline, one)

    def peak_mib(profiles, *arguments):
        command = [CUDASPY, *arguments, "-o", tmp_path / "out", profiles]
        return int(execute(sys.executable, "-c", PEAK, *command).stderr.split()[-1])

    gate = ["--baseline", baseline, "--limit=step:sync=1"]
    for flags in [gate, ["--last=1h"], *(["--format", f] for f in ["json", "html", "perfetto"])]:
        assert peak_mib(tmp_path / "all", "report", *flags) < 1.5 * peak_mib(one, "report", *flags)
    in_memory = cudaspy("report", "--format=json", tmp_path / "all", TMPDIR="/no/such/folder")
    assert cudaspy("report", "--format=json", tmp_path / "all").stdout == in_memory.stdout != ""

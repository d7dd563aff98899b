"""Exact counts against NVIDIA's own runtimes. Without a device, every call fails at once."""

import re
import shutil
import subprocess

import pytest
from harness import (
    HOSTS,
    ROOT,
    TOOLKIT_LIBRARIES,
    build,
    execute,
    marked,
    place,
    plugin,
    preload,
    real_runtime,
    runtime_file,
    tool,
    unharmed,
)
from headers import api_table

pytestmark = pytest.mark.needs("toolkit")

COUNTS = {
    "cudaGetDevice": 1,
    "cudaGetDeviceProperties": 100,
    "cudaDeviceGetAttribute": 7,
    "cudaMalloc": 1,
    "cudaMemcpy": 2,
    "cudaFree": 1,
    "cudaDeviceSynchronize": 1,
    "cudaGetLastError": 2,
    "cudaRuntimeGetVersion": 1,
}
RUNTIMES = [("11.8", "shared")] + [
    (version, link) for version in ["12.0", "12.9", "toolkit"] for link in ["shared", "static"]
]


def runtime_calls(run):
    return {name: calls for name, calls in run.report.calls.items() if name.startswith("cuda")}


def times(factor):
    return {name: calls * factor for name, calls in COUNTS.items()}


def counting_plugin(version, link="shared", *flags):
    return plugin("counts.c", *real_runtime(version, link), *flags)


def assert_complete(run):
    assert runtime_calls(run) == COUNTS
    assert run.report.api("cudaGetDeviceProperties")["errors"] == 100
    finding = run.report.finding
    assert (finding["rule"], finding["severity"]) == ("device-properties-in-loop", "warning")
    assert place(finding["site"]) == marked("counts.c", "site: counts")
    assert place(finding["loop"]) == marked("counts.c", "loop: counts")
    assert run.report["coverage"]["blind_spots"] == []
    assert not run.report["simulated"]


@pytest.mark.parametrize(("version", "link"), RUNTIMES)
def test_program(version, link):
    run = unharmed(build("counts.c", *real_runtime(version, link)))
    assert run.returncode == 7 and "errno 33" in run.stdout
    assert_complete(run)
    (runtime,) = run.report["coverage"]["runtimes"]
    assert runtime["static"] == (link == "static")
    assert re.fullmatch(r"\d\d\.\d" if version == "toolkit" else version, runtime["version"])


@pytest.mark.parametrize("how", ["now", "lazy", "now,global", "now,deep", "lazy,deep"])
@pytest.mark.parametrize(("version", "link"), RUNTIMES)
def test_plugin(version, link, how):
    assert_complete(unharmed(build("loader.c"), how, counting_plugin(version, link)))


@pytest.mark.parametrize(
    "flags", ["-no-pie -fno-pie", "-fno-plt -Wl,-z,now", "-Wl,--hash-style=sysv", "-flto"]
)
@pytest.mark.parametrize("link", ["shared", "static"])
def test_link_options(link, flags):
    assert_complete(unharmed(build("counts.c", *real_runtime("toolkit", link), *flags.split())))


@pytest.mark.parametrize("how", ["now", "lazy", "now,global", "lazy,global", "now,deep"])
def test_each_caller_reaches_its_own_runtime(how):
    plugins = [counting_plugin(version) for version in ["11.8", "12.9", "toolkit"]]
    run = unharmed(build("loader.c"), how, *plugins, counting_plugin("12.0", "static"))
    assert runtime_calls(run) == times(4)
    assert len({runtime["version"] for runtime in run.report["coverage"]["runtimes"]}) >= 3


@pytest.mark.parametrize("how", ["now", "now,global", "now,deep"])
def test_renamed_runtime_beside_another_of_its_version(tmp_path, how):
    renamed = tmp_path / "libcudart-1a2b3c.so.12"
    shutil.copy(runtime_file("12.0", "shared"), renamed)
    subprocess.run(["patchelf", "--set-soname", renamed.name, renamed], check=True)
    flags = ["-DGET_PROPERTIES=cudaGetDeviceProperties_v2", renamed, f"-Wl,-rpath,{tmp_path}"]
    run = unharmed(build("loader.c"), how, counting_plugin("12.9"), plugin("counts.c", *flags))
    assert runtime_calls(run) == times(2)


@pytest.mark.parametrize("link", ["shared", "static"])
def test_unloading_and_loading_again(link):
    plugins = [counting_plugin("12.0", link), counting_plugin("toolkit", link)]
    run = unharmed(build("loader.c"), "now,close", *plugins * 40)
    assert runtime_calls(run) == times(80)
    assert sorted(finding["calls"] for finding in run.report["findings"]) == [80, 8000]
    assert run.report["coverage"]["blind_spots"] == []


def test_a_program_that_hides_its_loading(tmp_path):
    """With -pg, the program's own __gmon_start__ gets the news of each new module."""
    plugins = [counting_plugin("12.9"), counting_plugin("toolkit")]
    hidden = counting_plugin("12.0", "static")
    run = unharmed(build("loader.c", "-pg", "-rdynamic"), "now", *plugins, hidden, cwd=tmp_path)
    assert runtime_calls(run) == times(2)
    (spot,) = run.report["coverage"]["blind_spots"]
    assert spot["module"] == str(hidden) and "unnoticed" in spot["reason"]


@pytest.mark.parametrize("link", ["static", "shared"])
@pytest.mark.parametrize("version", ["12.9", "toolkit"])
def test_plain_nvcc(tmp_path, version, link):
    nvcc, libraries = ["nvcc"], TOOLKIT_LIBRARIES
    if version != "toolkit":
        target = tool(f"cuda-{version}") / "targets/x86_64-linux"
        libraries = target / "lib"
        nvcc = [target.parents[1] / "bin/nvcc", "-ccbin", "g++", f"-I{target}/include"]
    app = tmp_path / "app"
    flags = ["-g", "-cudart", link, f"-L{libraries}", "-Wno-deprecated-gpu-targets"]
    subprocess.run([*nvcc, *flags, "-o", app, HOSTS / "chevrons.cu"], check=True)
    report = unharmed(app, LD_LIBRARY_PATH=libraries).report
    assert report.calls["cudaLaunchKernel"] == report.calls["cudaGetDeviceProperties"] == 20
    assert place(report.finding["site"]) == marked("chevrons.cu", "site: chevrons")
    (kernel,) = report["kernels"]
    assert kernel["name"] == "physics::advance<3>"
    assert (kernel["launches"], kernel["grid"], kernel["block"]) == (20, [8, 2, 1], [64, 1, 1])


def test_stripped_runtime_is_a_blind_spot():
    hidden = counting_plugin("toolkit", "static", "-s")
    run = unharmed(build("loader.c"), "now", counting_plugin("toolkit"), hidden)
    (spot,) = run.report["coverage"]["blind_spots"]
    assert spot["module"] == str(hidden) and "stripped" in spot["reason"]


def test_odd_prologue_is_left_alone_and_reported():
    run = preload(build("odd_runtime.c", "-O0"), CUDASPY_REPORT="text")
    assert run.stdout == "42 43\n"
    assert run.report.calls == {"cudaDeviceSynchronize": 1}
    assert "not observed: odd_runtime: some functions" in run.stderr


def test_churn_is_told_from_growth_although_every_allocation_fails():
    findings = unharmed(
        build("failing_allocations.c", *real_runtime("toolkit", "shared"))
    ).report.problems
    marks = [marked("failing_allocations.c", f"site: {name}") for name in ["first", "second"]]
    assert sorted(place(finding["site"]) for finding in findings) == marks


def exported(library):
    lines = execute("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {line.split()[-1].split("@")[0] for line in lines}


def test_table_has_every_abi_name_of_its_apis():
    libraries = [runtime_file(version, "shared") for version in ["11.8", "12.0", "12.9", "toolkit"]]
    for name in "stubs/libcuda cublas cublasLt cudnn cufft curand cusolver cusparse nvrtc".split():
        libraries += TOOLKIT_LIBRARIES.glob(f"{name if '/' in name else 'lib' + name}.so")
    table = "".join(path.read_text() for path in (ROOT / "shim/common/api").glob("*.def"))
    apis = set(re.findall(r"^API\((\w+)", table, re.M))
    real = set().union(*map(exported, libraries))
    spellings = {n for n in real if re.sub(r"^__|(_v\d|_ptds|_ptsz)+$", "", n) in apis}
    assert len(spellings) > 400
    # The API from before cuBLAS 4 has these names for functions with other parameters.
    legacy = {f"cublas{kind}{product}" for kind in "SDCZ" for product in ("gemm", "gemv")}
    assert spellings - api_table().keys() == legacy & real
    real |= exported(next(tool("cuda-newest").glob("nvidia/*/lib/libcudart.so.*")))
    assert {name for name in api_table().keys() - real if re.match("_*cuda", name)} == set()

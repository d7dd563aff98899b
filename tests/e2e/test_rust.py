"""A Rust function is known by its name, whatever hashes its symbol holds."""

import json
import shutil
import subprocess

import pytest
from harness import STANDIN, cudaspy, preload
from projects import write

pytestmark = pytest.mark.needs("rustc")

PROGRAM = """\
extern "C" { fn cudaGetDeviceProperties(properties: *mut u8, device: i32) -> i32; }
struct Gpu<T>(T);
trait Ask { fn ask(&self) -> i32; }
impl<T> Ask for Gpu<T> {
    fn ask(&self) -> i32 { unsafe { cudaGetDeviceProperties([0u8; 4096].as_mut_ptr(), 0) } }
}
fn main() { (0..20).for_each(|_| { Gpu(1u8).ask(); }); }
"""


def record(folder, *options):
    if not shutil.which("rustc"):
        pytest.skip("rustc is not installed")
    source = write(folder / "app.rs", PROGRAM)
    links = [f"-L{STANDIN}", "-lcudart_standin", f"-Clink-arg=-Wl,-rpath,{STANDIN}"]
    subprocess.run(["rustc", "-g", *options, *links, "-o", folder / "app", source], check=True)
    return preload(folder / "app")


@pytest.mark.parametrize("option", ["-Cmetadata=2", "-Csymbol-mangling-version=v0"])
def test_baseline_and_suppression_outlast_another_hash(tmp_path, option):
    baseline = tmp_path / "b.json"
    cudaspy("baseline", "-o", baseline, record(tmp_path / "old").folder)
    run = record(tmp_path / "new", option)
    assert cudaspy("check", "--baseline", baseline, run.folder).returncode == 0
    for name in ["ask", "app::main::{{closure}}"]:
        suppressions = write(tmp_path / "s.txt", f"*:{name}")
        assert cudaspy("check", "--suppressions", suppressions, run.folder).returncode == 0
    mine = [frame for frame in run.report.finding["stack"] if frame["origin"] == "user"]
    assert {frame["file"] for frame in mine} - {None} == {str(tmp_path / "new/app.rs")}


@pytest.mark.parametrize(("function", "status"), [("h0123456789abcdef", 0), ("other", 1)])
def test_a_baseline_that_names_a_hash_still_passes(tmp_path, function, status):
    run = record(tmp_path)
    baseline = json.loads(cudaspy("baseline", "-o", "-", run.folder).stdout)
    for entry in baseline["findings"] + baseline["watched"]:
        entry.update(function=function, fingerprint="0" * 16, code="")
    path = write(tmp_path / "b.json", json.dumps({**baseline, "cudaspy_baseline": 1}))
    assert cudaspy("check", "--baseline", path, run.folder).returncode == status

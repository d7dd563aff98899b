"""The shim builds without anything that the reporter needs."""

import pytest
from harness import ROOT, SIMULATED, build, execute, preload

pytestmark = pytest.mark.slow


def test_it_needs_only_a_c_compiler_and_its_profile_is_read_elsewhere(tmp_path):
    folder, prefix = tmp_path / "build", tmp_path / "prefix"
    for arguments in [
        ["-S", ROOT, "-B", folder, "-DCUDASPY_REPORTER=OFF"],
        ["--build", folder],
        ["--install", folder, "--prefix", prefix],
    ]:
        done = execute("cmake", *arguments, PKG_CONFIG_LIBDIR="/nowhere", CXX="/nowhere")
        assert done.returncode == 0, done.stderr
    shim = prefix / "lib/libcudaspy.so"
    assert [path for path in prefix.rglob("*") if path.is_file()] == [shim]
    assert preload(build("holding.c", *SIMULATED), "leak", LD_PRELOAD=shim).report["memory"]

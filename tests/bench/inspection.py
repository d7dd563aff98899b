"""The time and memory that `cudaspy inspect` takes, as the PTX grows."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from tools import BUILD, HERE

MB = 1_000_000


def many_kernels(file, size):
    """The tests' kernels over and over under new names, so that the findings grow too."""
    command = ["nvcc", "-std=c++17", "-ptx", "-lineinfo", "-arch=sm_90", "-o", file.name + ".1"]
    subprocess.run([*command, HERE.parent / "kernels/slow.cu"], check=True)
    text = Path(file.name + ".1").read_text()
    start, end = text.index(".visible .entry"), re.search(r"^\s*\.file", text, re.M).start()
    file.write(text[:start])
    for copy in range(size // (end - start) + 1):
        file.write(re.sub(r"\b_Z(?=\d)", f"copy{copy}_", text[start:end]))
    file.write(text[end:])


def one_kernel(file, size):
    """A row of loops, each with a branch and an access that differs from lane to lane."""
    file.write(".version 8.0\n.entry k(.param .u64 out) {\n")
    file.write("ld.param.u64 %rd0, [out];\nmov.u32 %r0, %tid.x;\n")
    while (n := file.tell()) < size:
        file.write(
            f"mov.u32 %r{n}, 0;\n$L{n}:\nmad.wide.u32 %rd{n}, %r0, 24, %rd0;\n"
            f"st.global.u32 [%rd{n}+{n}], %r{n};\nadd.s32 %r{n}, %r{n}, 1;\n"
            f"setp.lt.s32 %p{n}, %r{n}, 8;\n@%p{n} bra $L{n};\n"
        )
    file.write("ret;\n}\n")


def measure(write, size):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernels.ptx"
        with path.open("w") as file:
            write(file, size)
        command = [BUILD / "bin/cudaspy", "inspect", "-o", path.with_suffix(".txt"), path]
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
        outcome = path.with_suffix(".txt").read_text().split(" in ")[0]
        assert status == 0 and "warning" in outcome, outcome
        megabytes, seconds = path.stat().st_size / MB, usage.ru_utime + usage.ru_stime
    print(
        f"{write.__name__:<14}{megabytes:6.0f} MB{seconds:7.2f} s{megabytes / seconds:6.0f} MB/s"
        f"{usage.ru_maxrss * 1024 / MB:6.0f} MB of memory   {outcome}"
    )


def inspection():
    for size in (20, 80, 320):
        measure(many_kernels, size * MB)
    for size in (1, 4, 12):
        measure(one_kernel, size * MB)

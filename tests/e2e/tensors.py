"""Installs an imitation of PyTorch's tensors, for the programs that hold memory."""

import functools
import sys
import tempfile
from pathlib import Path

from harness import HOSTS, SCRATCH, SIMULATED, compile_to, marked, preload

KIB, MIB = 1 << 10, 1 << 20
MODULE = """
import ctypes, os

libc = ctypes.CDLL(None)
libc.dlopen.restype = ctypes.c_void_p
path = os.path.join(os.path.dirname(__file__), "libc10_cuda.so")
cuda = ctypes.CDLL("", handle=libc.dlopen(path.encode(), os.RTLD_LAZY))
cuda.tensor_new.restype = cuda.standin_kernel.restype = ctypes.c_void_p
cuda.standin_set_slowness(ctypes.c_double(float(os.environ.get("SLOWNESS", 0))))
kernel = ctypes.c_void_p(cuda.standin_kernel(b"fill"))


def variable(name, kind=ctypes.c_size_t):
    return kind.in_dll(cuda, name)


class Tensor:
    def __init__(self, size, device=0, is_loaded=False):
        self.block = cuda.tensor_new(ctypes.c_size_t(size), device)
        if not self.block:
            raise MemoryError
        if not is_loaded:
            cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)

    def __del__(self, free=cuda.tensor_free, pointer=ctypes.c_void_p):
        if self.block:
            free(pointer(self.block))
"""


@functools.cache
def packages():
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "site-packages"
    folder.mkdir()
    shared = ("allocator.c", "-shared", "-fPIC", "-g0")
    core = compile_to(folder / "libc10.so", *shared, "-DCORE")
    compile_to(folder / "libc10_cuda.so", *shared, core, "-Wl,--no-as-needed", *SIMULATED)
    (folder / "torch.py").write_text(MODULE)
    return folder


def holding(scenario, *arguments, status=0, **variables):
    command = [sys.executable, "-B", HOSTS / "holding.py", scenario, *map(str, arguments)]
    run = preload(*command, PYTHONPATH=packages(), **variables)
    assert run.returncode == status, run.stderr
    return run


def line(mark):
    return marked("holding.py", f"site: {mark}")

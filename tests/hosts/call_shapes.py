"""Makes the stacks that flame graphs must cope with: call_shapes.py LIBRARY SCENARIO [ARGUMENT]."""

import ctypes
import os
import sys

cuda = ctypes.CDLL(sys.argv[1])
buffer = ctypes.create_string_buffer(4096)
cuda.standin_set_slowness(ctypes.c_double(0))


def launch(name, blocks=1000):
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    cuda.cuModuleLoadData(ctypes.byref(module), b"image")
    cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name)
    return lambda: cuda.cuLaunchKernel(kernel, blocks, 1, 1, 32, 1, 1, 0, None, None, None)


def named(name):
    """The argument becomes the name of a function, of its file and of a kernel."""

    def hot():
        for _ in range(20):
            cuda.cudaGetDeviceProperties(buffer, 0)

    text = os.fsencode(name).decode(errors="replace")
    hot.__code__ = hot.__code__.replace(co_name=text, co_filename=text)
    hot()
    launch(os.fsencode(name))()


def untimed():
    cuda.cudaGetLastError()


def kernels():
    for number in range(1, 21):
        kernel = launch(b"kernel_%02d" % number, blocks=50 * (41 - number))
        for _ in range(number):
            kernel()


def framework(processes):
    """In each process 3,000 sites, 100 frames deep, whose innermost 30 frames are their own."""
    source = "def layer_0(): cuda.cudaStreamQuery(None)\n"
    for depth in range(1, 30):
        source += f"def layer_{depth}(): layer_{depth - 1}()\n"
    source += "def layer_30():\n" + "    layer_29()\n" * 3000
    for depth in range(31, 100):
        source += f"def layer_{depth}(): layer_{depth - 1}()\n"
    scope = {"cuda": cuda}
    exec(compile(source, "layers.py", "exec"), scope)
    for _ in range(int(processes)):
        if os.fork() == 0:
            scope["layer_99"]()
            sys.exit()
        os.wait()


if __name__ == "__main__":
    globals()[sys.argv[2]](*sys.argv[3:])

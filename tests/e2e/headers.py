"""What CUDA's headers declare, and programs that are built against them."""

import functools
import json
import re
import subprocess
import tempfile
from pathlib import Path

from harness import HOSTS, ROOT, SCRATCH, TOOLKIT_LIBRARIES, build, execute, tool

PER_THREAD = ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]


def include_folder(version):
    if version == "toolkit":
        return TOOLKIT_LIBRARIES.parent / "include"
    if version == "newest":
        return next(tool("cuda-newest").glob("nvidia/*/include"))
    return tool(f"cuda-{version}") / "targets/x86_64-linux/include"


@functools.cache
def declarations(version, *flags):
    """The types of each function's parameters, by its ABI name."""
    listing = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "declared"
    headers = "#include <cuda.h>\n#include <cuda_runtime_api.h>\n"
    command = ["gcc", "-w", f"-I{include_folder(version)}", *flags, "-fsyntax-only"]
    subprocess.run([*command, "-aux-info", listing, "-xc", "-"], input=headers.encode(), check=True)
    found = re.findall(r"extern (?:CUresult|cudaError_t) (\w+) \((.*)\);", listing.read_text())
    return {name: [t for t in types.split(", ") if t != "void"] for name, types in found}


@functools.cache
def sizes_of(version, types):
    source = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "sizes.c"
    prints = "".join(f'printf("%zu ", sizeof({name}));\n' for name in types)
    headers = "".join(f"#include <{name}.h>\n" for name in ["stdio", "cuda", "cuda_runtime_api"])
    source.write_text(f"{headers}int main(void) {{\n{prints}}}\n")
    printed = execute(build(source, "-w", f"-I{include_folder(version)}")).stdout
    return dict(zip(types, map(int, printed.split())))


def enumeration(version, header, name):
    text = (include_folder(version) / header).read_text()
    body = re.search(rf"enum (?:__device_builtin__ )?{name}\s*\{{(.*?)\n\}}", text, re.S)[1]
    body = re.sub(r"/\*.*?\*/|//.*?\n", "", body, flags=re.S)
    return {int(value, 0): name for name, value in re.findall(r"(\w+)\s*=\s*(\d\w*)", body)}


@functools.cache
def api_table():
    program = build("api_table.c", f"-I{ROOT}/shim", ROOT / "shim/common/api.c")
    return json.loads(execute(program).stdout)


@functools.cache
def against_empty_cuda(source, version, *flags, link="shared"):
    """A program whose CUDA has every function of the headers, and does what empty_cuda.c does."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    stub = "__attribute__((weak)) int {}(void) {{ volatile int status = 0; return status; }}\n"
    (folder / "stubs.c").write_text("".join(map(stub.format, declarations(version, *flags))))
    parts = [folder / "stubs.c", HOSTS / "empty_cuda.c"]
    if link == "shared":
        library = ["-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libcuda.so.1"]
        subprocess.run(["gcc", *library, "-o", folder / "libcuda.so.1", *parts], check=True)
        parts = [folder / "libcuda.so.1", f"-Wl,-rpath,{folder}"]
    return build(source, "-O0", "-w", f"-I{include_folder(version)}", *flags, *parts)

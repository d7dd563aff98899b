"""Every form of product is read as cuBLAS's own headers declare it."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import DRIVER, SCRATCH, TOOLKIT_LIBRARIES, build, cudaspy, execute, plugin, unharmed
from headers import api_table, include_folder

pytestmark = pytest.mark.needs("toolkit")

M, N, K, BATCH = 24, 40, 56, 3
NUMBERS = {"m": M, "n": N, "k": K, "batchCount": BATCH, "group_size": BATCH, "group_count": 2}
TYPES = {"H": "fp16", "S": "fp32", "C": "fp32", "D": "fp64", "Z": "fp64", "G": "bf16"}
LEFT_OUT = re.compile(r"cublas(Xt|Uint8|Cgemm3m[BES]|[CZ]gemv\w*Batched|[HT]S[HST]gemv)")


@functools.cache
def prototypes():
    """The type and the name of each parameter, by the function's ABI name."""
    command = ["g++", "-E", "-P", "-w", f"-I{include_folder('toolkit')}", "-xc++", "-"]
    text = subprocess.check_output(command, input="#include <cublas_v2.h>", text=True)
    found = re.findall(r"cublasStatus_t\s+(cublas\w*[Gg]em[mv]\w*)\(([^)]*)\);", text)
    return {
        name: [
            (f"{kind}{'*' * bool(array)}", parameter)
            for kind, parameter, array in re.findall(r"\s*([^,]*?)(\w+)(\[\])?(?:,|$)", parameters)
        ]
        for name, parameters in found
    }


def hooked():
    return {name: parameters for name, parameters in prototypes().items() if name in api_table()}


def argument(function, kind, name, position, odd):
    plain = name.removesuffix("_array")
    value = NUMBERS.get(plain, 0 if plain.startswith("trans") else 4096 + 16 * position)
    if re.fullmatch("[ABC]type", name):
        value = {"S": "CUDA_R_32F", "C": "CUDA_C_32F"}.get(function[6], "CUDA_R_16BF")
    if name == "computeType":
        value = "CUBLAS_COMPUTE_32F"
    if plain == odd:
        value += 1
    if name.endswith("_array") and plain not in ("alpha", "beta") or name == "group_size":
        return f"twice<{kind.rstrip('* ')}>({value})"
    return f"({kind}){value}"


@functools.cache
def program(odd=None, link="shared"):
    """Calls each function once. Those only print their arguments, so none launches anything."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    library = ["#include <cublas_v2.h>\n#include <cstdio>"]
    calls = ["#include <cublas_v2.h>"]
    calls.append("template <class T> T *twice(long value) { return new T[2]{T(value), T(value)}; }")
    calls.append("int main() {")
    for function, parameters in hooked().items():
        head = ", ".join(f"{kind} {name}" for kind, name in parameters)
        shown = (name for kind, name in parameters if not re.search("_array|group_size", name))
        body = "".join(f'printf("%lld ", (long long){name});' for name in shown)
        library.append(f"cublasStatus_t {function}({head}) {{ {body} return {{}}; }}")
        values = (argument(function, *parameter, n, odd) for n, parameter in enumerate(parameters))
        calls.append(f"({function})({', '.join(values)});")
    library.append("cublasStatus_t cublasGetMathMode(cublasHandle_t, cublasMath_t *mode) {")
    library.append("*mode = CUBLAS_TF32_TENSOR_OP_MATH; return {}; }")
    (folder / "library.cpp").write_text("\n".join(library))
    (folder / "calls.cpp").write_text("\n".join([*calls, "}"]))
    flags = ["-O0", "-w", "-fpermissive", f"-I{include_folder('toolkit')}"]
    parts = [folder / "library.cpp"]
    if link == "shared":
        parts = [build(folder / "library.cpp", "-shared", "-fPIC", *flags, compiler="g++")]
    return build(folder / "calls.cpp", *flags, *parts, compiler="g++")


def products(*arguments):
    names = list(hooked())
    matmuls = unharmed(program(*arguments)).report["matmuls"]
    return {names[product["site"]["line"] - 4]: product for product in matmuls}


def test_the_table_has_the_common_forms_with_all_their_arguments():
    missing = {name for name in prototypes().keys() - hooked().keys() if not LEFT_OUT.match(name)}
    assert len(hooked()) > 60 and missing == set()
    assert all(api_table()[name]["words"] == len(types) for name, types in hooked().items())


@pytest.mark.parametrize("link", ["shared", "static"])
def test_each_form_has_its_shape_type_and_flops(link):
    found = products(None, link)
    assert found.keys() == hooked().keys()
    for name, product in found.items():
        sizes = (M, 1, N) if "gemv" in name else (M, N, K)
        batch, calls = BATCH if "Batched" in name else 1, 2 if "Grouped" in name else 1
        flops = (8 if name[6] in "CZ" else 2) * sizes[0] * sizes[1] * sizes[2] * batch * calls
        kind = TYPES[name[6]].replace("fp32", "fp32" if "gemv" in name else "tf32")
        keys = ["m", "n", "k", "batch", "type", "calls", "flops", "gpu_ns", "aligned"]
        assert [product[key] for key in keys] == [*sizes, batch, kind, calls, flops, None, True], (
            name
        )


@pytest.mark.parametrize("odd", ["m", "k", "lda", "ldb", "ldc", "A", "B", "C", "n"])
def test_each_form_shows_what_is_odd(odd):
    """With nothing transposed, n lies along memory in no matrix."""
    for name, product in products(odd).items():
        if "gemv" not in name and name[6] in "HSG":
            has_it = any(p.removesuffix("_array") == odd for _, p in hooked()[name])
            assert product["aligned"] == (odd == "n" or not has_it), name


def with_descriptors(*flags):
    real = [f"-L{TOOLKIT_LIBRARIES}", f"-Wl,-rpath,{TOOLKIT_LIBRARIES}", "-lcublasLt"]
    front = plugin("descriptors.c", *flags, *DRIVER)
    return build("descriptors.c", "-Wl,--no-as-needed", front, *real)


@pytest.mark.parametrize(
    ("given", "kind", "is_aligned"),
    [
        ((64, 33, 128, 5, 14, 68, 0, 0), "bf16", True),
        ((64, 33, 128, 1, 14, 68, 0, 1), "bf16", False),
        ((33, 64, 128, 1, 2, 68, 1, 0), "fp16", False),
        ((33, 64, 128, 1, 2, 68, 0, 1), "fp16", True),
        ((64, 32, 100, 1, 0, 77, 1, 0), "tf32", True),
        ((64, 32, 128, 1, 0, 68, 1, 0), "fp32", True),
        ((64, 32, 136, 1, 28, 68, 1, 0), "fp8", False),
        ((64, 32, 128, 1, 3, 72, 1, 0), "int8", True),
    ],
)
def test_the_real_descriptors_of_cublaslt_are_read(given, kind, is_aligned):
    (product,) = unharmed(with_descriptors(), *map(str, given)).report["matmuls"]
    keys = ["m", "n", "k", "batch", "type", "aligned", "calls"]
    assert [product[key] for key in keys] == [*given[:4], kind, is_aligned, 3]


def test_descriptors_that_cannot_be_read_are_said_and_pass_no_baseline(tmp_path):
    words = ["64", "64", "64", "1", "2", "68", "0", "0"]
    assert execute(with_descriptors(), *words).returncode == 0
    seen = unharmed(with_descriptors(), *words)
    blind = unharmed(with_descriptors("-DWITHOUT_GETTERS"), *words)
    assert "matrix products" in [s["module"] for s in blind.report["coverage"]["blind_spots"]]
    assert cudaspy("baseline", "-o", tmp_path / "b.json", seen.folder).returncode == 0
    assert cudaspy("check", "--baseline", tmp_path / "b.json", blind.folder).returncode == 3

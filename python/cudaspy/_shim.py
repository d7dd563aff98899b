"""Loads the shim, unless it is there already, and declares its functions."""

import ctypes
import gc
from ctypes import POINTER, c_bool, c_char_p, c_int, c_uint, c_uint64, c_void_p

from ._installation import installed

KINDS = ("launch", "sync", "copy", "alloc", "query", "compile")
Counts = c_uint64 * len(KINDS)

_SIGNATURES = {
    "cudaspy_attach": (c_bool, []),
    "cudaspy_wrap_pointer": (None, [c_void_p]),
    "cudaspy_sweep_pointers": (None, []),
    "cudaspy_blind_spot": (c_char_p, [c_uint]),
    "cudaspy_has_cuda": (c_bool, []),
    "cudaspy_dropped_calls": (c_uint64, []),
    "cudaspy_watch_memory": (c_uint64, [c_uint64]),
    "cudaspy_memory_blind_spot": (c_char_p, []),
    "cudaspy_write_snapshot": (c_int, [c_int]),
    "cudaspy_region_begin": (c_void_p, []),
    "cudaspy_region_counts": (None, [c_void_p, POINTER(c_uint64)]),
    "cudaspy_region_set_aside": (None, [c_void_p, c_bool]),
    "cudaspy_region_end": (None, [c_void_p, c_char_p]),
}


def _load() -> ctypes.CDLL:
    program = ctypes.CDLL(None)
    if hasattr(program, "cudaspy_attach"):
        return program
    # The shim learns of libraries by this name, and only its first definition is called.
    if hasattr(program, "__gmon_start__"):
        raise ImportError(
            "cudaspy cannot be loaded beside an older libcudaspy.so or a program built with -pg; "
            f"preload {installed('lib/libcudaspy.so')}, or nothing"
        )
    return ctypes.CDLL(str(installed("lib/libcudaspy.so")), ctypes.RTLD_GLOBAL)


def _take_over_earlier_pointers() -> None:
    """Those in ctypes objects lie on the heap, where the shim changes nothing by itself."""
    holders = (ctypes.CFUNCTYPE(None).__mro__[1], c_void_p)
    for candidate in gc.get_objects():
        # A view may outlive the memory that it shows.
        if issubclass(type(candidate), holders) and candidate._b_needsfree_:
            shim.cudaspy_wrap_pointer(ctypes.addressof(candidate))
    shim.cudaspy_sweep_pointers()


shim = _load()
for _name, (_result, _arguments) in _SIGNATURES.items():
    getattr(shim, _name).restype = _result
    getattr(shim, _name).argtypes = _arguments
if shim.cudaspy_attach():
    _take_over_earlier_pointers()

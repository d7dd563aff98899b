"""The marker cudaspy_limit. pytest imports this in every run, so it lies outside the package that
loads the shim."""

from __future__ import annotations

import importlib
import unittest

import pytest

MARKER = "cudaspy_limit"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}(launch=N, sync=N, copy=N, alloc=N, query=N, compile=N, peak_bytes=N): "
        "fail if the test makes more CUDA calls of a kind, or the GPU holds more memory",
    )


def pytest_collection_finish(session: pytest.Session) -> None:
    if any(item.get_closest_marker(MARKER) for item in session.items):
        importlib.import_module("cudaspy")  # before any fixture uses CUDA


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Fixtures lie outside the limit. For each kind, the closest marker decides."""
    markers = list(item.iter_markers(MARKER))
    if not markers:
        return
    if any(marker.args for marker in markers):
        raise TypeError(f"{MARKER} takes only keywords, as in {MARKER}(sync=0)")
    import cudaspy

    most = {kind: n for marker in reversed(markers) for kind, n in marker.kwargs.items()}
    # For unittest, runtest() also holds setUp and tearDown.
    case = getattr(item, "instance", None)
    is_unittest = isinstance(case, unittest.TestCase)
    attribute = "obj" if is_unittest else "runtest"
    if hasattr(getattr(item, attribute), MARKER):  # A test may be run again.
        return
    limited = cudaspy.limit(**most)(getattr(item, attribute))
    setattr(limited, MARKER, most)
    setattr(item, attribute, limited)
    if is_unittest:
        setattr(case, item.name, limited)

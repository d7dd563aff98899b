"""cudaspy.region()."""

from collections.abc import Iterator
from contextlib import contextmanager

from ._block import Block
from ._entry import Entry


def region(name: str) -> Block:
    """Names a block or a function, for reports and for the gate's --limit."""
    if not isinstance(name, str):
        raise TypeError(f"a region's name is a string, not {name!r}")
    if not name or "\0" in name:
        raise ValueError(f"{name!r} cannot be a region's name")
    encoded = name.encode()
    return Block(lambda: _entry(encoded))


@contextmanager
def _entry(name: bytes) -> Iterator[None]:
    entry = Entry()
    try:
        yield
    finally:
        entry.end(name)
